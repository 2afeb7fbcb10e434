//! The pages, and what they share: the shell, report blocks as HTML, and our words in the reader's.

pub(crate) mod activity;
pub(crate) mod criteria;
pub(crate) mod history;
pub(crate) mod label;
pub(crate) mod model;
pub(crate) mod results;
pub(crate) mod review;
pub(crate) mod rubrics;
pub(crate) mod run;
pub(crate) mod session;
pub(crate) mod upload;
pub(crate) mod weights;
pub(crate) mod wizard;

use askama::Template;
use assize_report::{Block, figures::count, html::Blocks};
use axum::{
    Extension,
    http::StatusCode,
    response::{Html, IntoResponse, Redirect, Response},
};

use crate::{
    Role, assets,
    fault::{Answer, Fault},
    form::encode,
    who::Who,
};

const TIME: &str = "%-d %b %Y, %H:%M UTC";

/// The part of the top bar that a page belongs to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Section {
    New,
    History,
    Rubrics,
    Activity,
    None,
}

/// A page's own content. The guard puts it in the shell, which shows who is signed in.
#[derive(Debug, Clone)]
pub(crate) struct Page {
    title: String,
    section: Section,
    body: String,
    status: StatusCode,
}

#[derive(Template)]
#[template(path = "shell.html")]
struct Shell<'a> {
    page: &'a Page,
    links: Vec<(&'static str, &'static str, bool)>,
    signed_in: bool,
    /// The name that the identity provider vouched for.
    person: Option<&'a str>,
    version: &'a str,
}

#[derive(Template)]
#[template(path = "failure.html")]
struct Failure<'a> {
    title: &'a str,
    fault: Option<&'a Fault>,
}

impl Page {
    fn new(section: Section, title: impl Into<String>, body: &impl Template) -> Answer<Self> {
        Ok(Self { title: title.into(), section, body: body.render()?, status: StatusCode::OK })
    }

    /// Gives the page the status of the fault that it shows, if any.
    fn after(self, fault: Option<&Fault>) -> Self {
        Self { status: fault.map_or(self.status, |fault| fault.status), ..self }
    }

    pub fn of_fault(fault: Fault) -> Self {
        let title = match fault.status.as_u16() {
            404 => "Not found",
            401 | 403 => "Not allowed",
            500.. => "Something went wrong",
            _ => "That did not work",
        };
        // The page's own buttons do what such a command would.
        let fault = Fault {
            help: fault.help.filter(|help| !help.contains("`assize ") || fault.status.as_u16() != 404),
            ..fault
        };
        let body = Failure { title, fault: Some(&fault) }.to_string();
        Self { title: title.to_owned(), section: Section::None, body, status: fault.status }
    }

    pub fn write(&self, who: Option<&Who>) -> Response {
        let links = [
            (Role::Reviewer, Section::New, "/", "New evaluation"),
            (Role::Viewer, Section::History, "/runs", "History"),
            (Role::Viewer, Section::Rubrics, "/rubrics", "Rubrics"),
            (Role::Admin, Section::Activity, "/activity", "Activity"),
        ];
        let allowed = links.into_iter().filter(|(needs, ..)| who.map_or(Role::Reviewer, |who| who.role) >= *needs);
        let links = allowed.map(|(_, section, href, name)| (href, name, section == self.section)).collect();
        let signed_in = who.is_some_and(|who| who.signed_in);
        let person = who.and_then(Who::verified);
        Html(Shell { page: self, links, signed_in, person, version: &assets::VERSION }.to_string()).into_response()
    }
}

impl IntoResponse for Page {
    fn into_response(self) -> Response {
        (self.status, Extension(self)).into_response()
    }
}

fn go(to: impl AsRef<str>) -> Answer {
    Ok(Redirect::to(to.as_ref()).into_response())
}

fn case_link(run: &str, id: &str) -> String {
    format!("/runs/{run}/case?id={}", encode(id))
}

/// Blocks as HTML, with headings at `level`. Case ids link to their pages in `run`.
fn html(blocks: &[Block], level: u8, run: &str) -> String {
    let relabelled = |block: &Block| match block {
        Block::Quotes(quotes) => {
            Block::Quotes(quotes.iter().map(|(label, text)| (field_words(label), text.clone())).collect())
        }
        other => other.clone(),
    };
    Blocks { blocks: &blocks.iter().map(relabelled).collect::<Vec<_>>(), level, link: &|id| case_link(run, id) }
        .to_string()
}

/// A label that starts with a field of a case, such as `Output (alpha)`, as a reviewer says it.
fn field_words(label: &str) -> String {
    let (field, rest) = label.split_at(label.find(' ').unwrap_or(label.len()));
    let words = match field.to_lowercase().as_str() {
        "input" => "Question",
        "output" => "Answer",
        "output_a" => "Answer A",
        "output_b" => "Answer B",
        "context" => "Source text",
        "reference" => "Reference answer",
        _ => return titled(field) + rest,
    };
    format!("{words}{rest}")
}

/// A message of the service's, as a sentence whose `quoted` words stand out.
#[derive(Template)]
#[template(path = "prose.html")]
pub(crate) struct Prose {
    /// Every second one was quoted.
    parts: Vec<String>,
}

impl Prose {
    pub fn of(message: &str) -> Self {
        let mut parts: Vec<_> = message.split('`').map(str::to_owned).collect();
        // A file's name keeps its letter case.
        if let Some((first, rest)) =
            parts[0].split_once(' ').filter(|(first, _)| first.chars().all(char::is_alphabetic))
        {
            parts[0] = format!("{} {rest}", titled(first));
        }
        Self { parts }
    }
}

/// A verdict, or a pair's winner, as a reviewer says it.
fn verdict_words(verdict: &str) -> String {
    let words = match verdict {
        "pass" => "Passed",
        "fail" => "Failed",
        "review" => "Needs review",
        "error" => "Rejected: not judged",
        "a" => "A wins",
        "b" => "B wins",
        other => return titled(other),
    };
    words.to_owned()
}

/// A name such as `harmful_advice`, as `Harmful advice`.
fn titled(name: &str) -> String {
    let mut letters = name.chars().map(|c| if c == '_' { ' ' } else { c });
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// Where a page stands in a long list, and the links to its neighbours.
#[derive(Template)]
#[template(path = "pager.html")]
struct Pager {
    place: String,
    previous: Option<String>,
    next: Option<String>,
}

impl Pager {
    /// `link` gives the address of the page that starts at an offset.
    fn new(offset: u64, size: u64, total: u64, link: impl Fn(u64) -> String) -> Self {
        let end = total.min(offset + size);
        Self {
            place: if offset < end {
                format!("{} to {} of {}", count(offset + 1), count(end), count(total))
            } else {
                String::new()
            },
            previous: (offset > 0).then(|| link(offset.min(total).saturating_sub(size))),
            next: (end < total).then(|| link(end)),
        }
    }
}
