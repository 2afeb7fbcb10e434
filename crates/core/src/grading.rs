//! A rubric made ready for one kind of judge: it turns a case into requests, and their replies into grades.

mod checklist;
mod evidence;
mod findings;
mod gold;
mod instructions;
mod requests;

use std::sync::Arc;

pub use findings::{Finding, Replied};
pub use instructions::describe;
use serde::{Deserialize, Serialize};

use crate::{
    About, Case, Chat, Criterion, Error, Grade, Request, Result, Rubric, Status, Step,
    gold::Item,
    prompt::{CONVERSATION_FIELDS, OPTIONAL_COLUMNS, OTHER_FIELDS, Setting, Template, USUAL_FIELDS, same_name},
};

/// How questions are put to a judge.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Style {
    /// One chat request for each criterion.
    Chat,
    /// One chat request for the whole rubric.
    SingleCall,
    Embedded,
    Decisions,
}

#[derive(Debug)]
pub struct RubricPrompts {
    rubric: Arc<Rubric>,
    style: Style,
    setting: Arc<Setting>,
    /// One for each criterion.
    prepared: Vec<Prepared>,
}

#[derive(Debug)]
struct Prepared {
    about: About,
    template: Option<Template>,
    /// The fields sent in tagged blocks.
    attached: Vec<String>,
    /// The criterion's request, less the case.
    chat: Chat,
}

/// One request, and what its reply will grade.
#[derive(Debug)]
pub struct Ask {
    pub request: Request,
    /// What it asks about, for people.
    pub label: String,
    /// The criteria that it grades, by position in the rubric. A gold question has one.
    criteria: Vec<usize>,
}

/// The requests for one case, and the grades that need none.
#[derive(Debug, Default)]
pub struct Sheet {
    pub asks: Vec<Ask>,
    slots: Vec<Slot>,
}

#[derive(Debug)]
enum Slot {
    Settled(Box<Grade>),
    Asked,
    /// Asked about each item, then about each point of the output.
    Gold {
        items: Vec<Item>,
        points: Vec<String>,
    },
    /// Asked about each item.
    Checklist(Vec<crate::checklist::Item>),
}

impl RubricPrompts {
    /// `rubric` must have been [checked](Rubric::checked).
    pub fn new(rubric: Arc<Rubric>, style: Style, setting: Arc<Setting>) -> Result<Self> {
        let prepare = |criterion: &Criterion| {
            if style == Style::Embedded
                && requests::narrow(criterion, &Case::default(), &setting).is_none()
                && !criterion.is_gold()
            {
                return Err(needs_chat_judge(&format!("the criterion `{}`", criterion.name)));
            }
            let template = criterion.prompt.as_deref().map(Template::new).transpose()?;
            let about = about(criterion, &setting);
            let attached = attached_fields(criterion, template.as_ref(), about);
            let chat = match criterion.is_checklist() {
                true => checklist::chat(about, &setting),
                false => instructions::chat(criterion, about, rubric.scale, &setting, !attached.is_empty()),
            };
            Ok(Prepared { about, template, attached, chat })
        };
        let prepared = rubric.criteria.iter().map(prepare).collect::<Result<_>>()?;
        Ok(Self { rubric, style, setting, prepared })
    }

    pub fn rubric(&self) -> &Rubric {
        &self.rubric
    }

    /// The requests for `case`. A criterion with a grade in `keep` is not asked about again.
    pub fn sheet(&self, case: &Case, keep: &[Grade]) -> Sheet {
        let mut sheet = Sheet::default();
        let mut questions = Vec::new();
        for (index, criterion) in self.rubric.criteria.iter().enumerate() {
            let settled = |status, why: String| Slot::Settled(Box::new(Grade::new(&criterion.name, status, why)));
            let slot = match keep.iter().find(|grade| grade.criterion == criterion.name) {
                Some(grade) => Slot::Settled(Box::new(grade.clone())),
                None => match self.applies(index, case) {
                    Err(error) => settled(Status::Error, error.message),
                    Ok(Applies::No { lacks }) => settled(Status::Skipped, format!("The case has no {lacks}.")),
                    Ok(Applies::Yes { .. }) if criterion.is_gold() => self
                        .gold_slot(index, case, &mut sheet.asks)
                        .unwrap_or_else(|e| settled(Status::Error, e.message)),
                    Ok(Applies::Yes { .. }) if criterion.is_checklist() => self
                        .checklist_slot(index, case, &mut sheet.asks)
                        .unwrap_or_else(|e| settled(Status::Error, e.message)),
                    Ok(Applies::Yes { .. }) if self.style == Style::Embedded && case.ends_on_a_call() => {
                        settled(Status::Review, "The answer is a tool call, which only a chat judge can grade.".into())
                    }
                    Ok(Applies::Yes { prompt }) => {
                        questions.push((index, prompt));
                        Slot::Asked
                    }
                },
            };
            sheet.slots.push(slot);
        }
        sheet.asks.extend(self.asks(case, questions));
        sheet
    }

    /// Whether the criterion at `index` applies to `case`. An error is a fault in its prompt or its gold items.
    pub fn applies(&self, index: usize, case: &Case) -> Result<Applies> {
        let criterion = &self.rubric.criteria[index];
        // The embedded judge has no knowledge of its own to grade from.
        let by_reference = self.style == Style::Embedded && criterion.builtin.as_deref() == Some("correctness");
        let has_evidence = self.takes_tool_evidence(index, case);
        let lacking = |name: &&str| !(has_evidence && *name == "context") && self.setting.text(case, name).is_none();
        if criterion.is_checklist() && crate::checklist::of(case)?.is_empty() {
            return Ok(Applies::No { lacks: "checklist".to_owned() });
        }
        if let Some(lacks) =
            criterion.needs.iter().map(String::as_str).chain(by_reference.then_some("reference")).find(lacking)
        {
            return Ok(Applies::No { lacks: lacks.replace("system_prompt", "system prompt") });
        }
        let Some(template) = &self.prepared[index].template else { return Ok(Applies::Yes { prompt: None }) };
        Ok(match template.render(case, &self.setting)? {
            None => {
                let lacks =
                    template.variables().iter().map(String::as_str).filter(|name| *name != "history").find(lacking);
                Applies::No { lacks: lacks.unwrap_or("value for part of the prompt").to_owned() }
            }
            prompt => Applies::Yes { prompt },
        })
    }

    /// Refuses a variable that is neither a field nor one of `columns`, and one that names the label's column.
    pub fn check_variables(&self, columns: &[String]) -> Result<()> {
        let known = || USUAL_FIELDS.into_iter().chain(OTHER_FIELDS).chain(OPTIONAL_COLUMNS);
        for (index, criterion) in self.rubric.criteria.iter().enumerate() {
            for name in self.named(index).chain(criterion.fields.iter().map(String::as_str)) {
                let field = self.setting.field(name);
                let error = if field == "label" {
                    crate::template::label_is_never_sent()
                } else if known().any(|known| known == field) || columns.iter().any(|column| same_name(column, name)) {
                    continue;
                } else {
                    Error::invalid(format!("`{name}` is not a field or a column"))
                        .suggest(name, known().chain(columns.iter().map(String::as_str)))
                };
                return Err(error.at(format!("criterion `{}`", criterion.name)));
            }
        }
        Ok(())
    }

    /// Refuses a criterion that would be judged blind without the `withheld` fields and columns.
    pub fn check_withheld(&self, withheld: &[String]) -> Result<()> {
        let field = |name| match self.setting.field(name) {
            // In a suite, the variable `gold` holds the reference under another name.
            "references" | "gold" => "reference",
            field => field,
        };
        for (index, criterion) in self.rubric.criteria.iter().enumerate() {
            let own_fields = criterion.fields.iter().map(String::as_str).filter(|_| criterion.builtin.is_none());
            let implied: &[&str] = match criterion.builtin.as_deref() {
                _ if self.shows(index, "conversation") => &["output", "input", "history", "trace"],
                Some("checklist") => &["output", "checklist", "rubrics"],
                Some("correctness") => &["output", "input", "reference"],
                Some("relevance") => &["output", "input"],
                _ if self.prepared[index].attached.is_empty() => &[],
                _ => &["output"],
            };
            let mut needed = self.named(index).chain(own_fields).chain(implied.iter().copied());
            if let Some(name) = needed.find(|name| withheld.iter().any(|column| same_name(field(column), field(name))))
            {
                return Err(Error::invalid(format!(
                    "the criterion `{}` needs `{name}`, which is withheld",
                    criterion.name
                ))
                .help("take it out of `withhold`, or use a rubric without that criterion"));
            }
        }
        Ok(())
    }

    /// Whether the judge sees the output when it grades the criterion at `index`.
    pub fn shows_output(&self, index: usize) -> bool {
        self.shows(index, "output") || self.shows(index, "conversation")
    }

    fn shows(&self, index: usize, field: &str) -> bool {
        let attached = self.prepared[index].attached.iter().map(String::as_str);
        self.named(index).chain(attached).any(|name| self.setting.field(name) == field)
    }

    /// The fields that are attached for `case`. A built-in criterion that shows the history shows the tool calls too.
    fn fields(&self, index: usize, case: &Case) -> impl Iterator<Item = &str> {
        let attached = &self.prepared[index].attached;
        let has = |field: &str| attached.iter().any(|name| name == field);
        let adds_trace = self.rubric.criteria[index].builtin.is_some()
            && case.steps().iter().any(Step::is_tool_call)
            && self.setting.phrases.has_turns()
            && (has("history") || self.takes_tool_evidence(index, case))
            && !has("trace");
        attached
            .iter()
            .flat_map(move |name| (adds_trace && name == "output").then_some("trace").into_iter().chain([&**name]))
    }

    /// Whether the criterion at `index` checks the answer against what tools returned.
    fn takes_tool_evidence(&self, index: usize, case: &Case) -> bool {
        matches!(self.rubric.criteria[index].builtin.as_deref(), Some("faithfulness" | "correctness"))
            && self.setting.has_tool_evidence(case)
    }

    /// The variables of the criterion's prompt, and the fields that it needs.
    fn named(&self, index: usize) -> impl Iterator<Item = &str> {
        let variables = self.prepared[index].template.iter().flat_map(Template::variables);
        variables.chain(&self.rubric.criteria[index].needs).map(String::as_str)
    }
}

/// Whether a criterion applies to a case.
#[derive(Debug)]
pub enum Applies {
    /// With the user's prompt filled in, where there is one.
    Yes {
        prompt: Option<String>,
    },
    No {
        lacks: String,
    },
}

/// What a criterion grades. Unless it says, that is the conversation if it names it, and for a checklist, if the cases
/// are whole transcripts.
pub fn about(criterion: &Criterion, setting: &Setting) -> About {
    let template = criterion.prompt.as_deref().and_then(|prompt| Template::new(prompt).ok());
    let mut named = template.iter().flat_map(Template::variables).chain(&criterion.fields);
    let is_whole = named.any(|name| name == "conversation") && setting.phrases.has_turns()
        || criterion.is_checklist() && setting.whole_transcripts;
    criterion.about.unwrap_or(if is_whole { About::Conversation } else { About::Output })
}

fn attached_fields(criterion: &Criterion, template: Option<&Template>, about: About) -> Vec<String> {
    let variables = template.map_or(&[][..], Template::variables);
    let places_the_case = variables.iter().any(|name| name != "today_date");
    let mut fields = match about {
        _ if places_the_case || !criterion.fields.is_empty() => criterion.fields.clone(),
        About::Output => USUAL_FIELDS.map(String::from).to_vec(),
        About::Conversation => CONVERSATION_FIELDS.map(String::from).to_vec(),
    };
    if about == About::Conversation && !variables.iter().chain(&fields).any(|name| name == "conversation") {
        fields.push("conversation".to_owned());
    }
    // An item could otherwise be found met in the reference, and not in the answer.
    fields.retain(|name| !(criterion.is_checklist() && name == "reference"));
    fields
}

/// The refusal for anything that the embedded judge cannot do, with the ways to name a judge that can.
pub fn needs_chat_judge(what: &str) -> Error {
    Error::invalid(format!(
        "the embedded judge cannot judge {what}: it only answers relevance, faithfulness, correctness and gold"
    ))
    .help(
        "name a chat model with --judge, ASSIZE_JUDGE or `judge:` in assize.yaml. Hosted: --judge openai, anthropic or \
         gemini. Local: --judge ollama:MODEL, or --judge openai:MODEL with OPENAI_BASE_URL set to your server",
    )
}
