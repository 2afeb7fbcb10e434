//! Replaces private values in a case with placeholders, before a judge sees it.
//!
//! Placeholders are numbered within the case, not hashed, since a hash of a phone number can be reversed by trying
//! them all. The same value gets the same one in every field, so the judge can still tell a match from a mismatch.

mod rules;

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
    sync::LazyLock,
};

use regex::Regex;
use serde_json::{Map, Value};

use crate::{Case, Error, Message, Result, Rival, Step, Trace};

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| rules::compile(r"\[[A-Z]+_[0-9]+\]"));

/// A placeholder, or the end of a tag from [`crate::prompt::blocks`].
static KEPT: LazyLock<Regex> = LazyLock::new(|| rules::compile(r"\[[A-Z]+_[0-9]+\]|-[0-9a-f]{8}>"));

/// The kind of a match of one of the user's patterns.
const OWN_PATTERN: &str = "PRIVATE";

/// Finds the built-in kinds of private value, and the user's own patterns.
#[derive(Debug, Clone)]
pub struct Redactor {
    patterns: Vec<Regex>,
}

/// A private value in a text.
struct Found {
    span: Range<usize>,
    kind: &'static str,
    /// The value without its layout, so that two spellings of it are one.
    value: String,
}

/// The placeholders of one case.
#[derive(Debug, Clone, Default)]
pub(crate) struct Names {
    by_value: HashMap<String, String>,
    /// Each placeholder with the first text that it replaced.
    spellings: HashMap<String, String>,
    counts: HashMap<&'static str, usize>,
    /// What already looks like a placeholder in the case, and so must not come to stand for a value.
    taken: HashSet<String>,
}

impl Redactor {
    /// `user_patterns` are regular expressions, whose matches are replaced too.
    pub fn new(user_patterns: &[String]) -> Result<Self> {
        let compile = |pattern: &String| {
            Regex::new(pattern).map_err(|error| Error::invalid(format!("bad pattern to redact `{pattern}`: {error}")))
        };
        Ok(Self { patterns: user_patterns.iter().map(compile).collect::<Result<_>>()? })
    }

    /// Replaces each private value in every field, and gives the placeholders that it used.
    pub(crate) fn redact_case(&self, case: &mut Case) -> Names {
        let mut names = Names::default();
        visit(case, &mut |text| names.reserve(text));
        let mut found = Vec::new();
        visit(case, &mut |text| found.push(self.find(text)));
        found.iter().flatten().for_each(|found| names.add(found));
        answers_to_questions(case).iter().for_each(|found| names.add(found));
        if !names.by_value.is_empty() {
            let mut found = found.into_iter();
            visit(case, &mut |text| names.replace(text, found.next().unwrap_or_default(), |_| false));
        }
        names
    }

    /// Redacts a text that may hold parts of a redacted case, under that case's `names`. Placeholders and the codes
    /// in tags stay whole, and so does a match that `is_public`.
    pub(crate) fn redact_text(&self, text: &str, names: &mut Names, is_public: fn(&str) -> bool) -> String {
        names.reserve(text);
        let (mut redacted, mut done) = (String::with_capacity(text.len()), 0);
        for kept in KEPT.find_iter(text).map(|kept| kept.range()).chain(std::iter::once(text.len()..text.len())) {
            let mut part = text[done..kept.start].to_owned();
            let found = self.find(&part);
            names.replace(&mut part, found, is_public);
            redacted.extend([&part, &text[kept.clone()]]);
            done = kept.end;
        }
        redacted
    }

    fn find(&self, text: &str) -> Vec<Found> {
        let matches =
            self.patterns.iter().flat_map(|pattern| pattern.find_iter(text)).filter(|found| !found.is_empty());
        let own = matches.map(|found| Found { span: found.range(), kind: OWN_PATTERN, value: found.as_str().into() });
        merge(own.chain(rules::find(text)).collect())
    }
}

/// The values that one message gives when the one before it asked for them, as in `Your PIN?` and then `4821`.
fn answers_to_questions(case: &Case) -> Vec<Found> {
    /// A label is no further than this from the end of its message, nor a value from the start of the next.
    const NEAR: usize = 200;
    let last = [&case.input].into_iter().chain((!case.closing.is_empty()).then_some(&case.output));
    let messages = case.history.iter().map(Message::text).chain(last.map(Into::into));
    let messages: Vec<_> = messages.chain(case.closing.iter().map(Message::text)).collect();
    let found = messages.array_windows().flat_map(|[question, answer]| {
        let question = question[question.ceil_char_boundary(question.len().saturating_sub(NEAR))..].trim_end();
        let answer = &answer[..answer.floor_char_boundary(NEAR)];
        let is_whole = move |found: &Found| answer.len() < NEAR - 3 || found.span.end < question.len() + answer.len();
        let found = rules::find(&format!("{question}\nanswer: {answer}"));
        found.into_iter().filter(move |found| found.span.start > question.len() && is_whole(found))
    });
    found.collect()
}

/// Sorts `found` and joins what overlaps, so that no part of either value is left.
fn merge(mut found: Vec<Found>) -> Vec<Found> {
    found.sort_by_key(|found| (found.span.start, std::cmp::Reverse(found.span.end)));
    found.dedup_by(|next, last| {
        let overlaps = next.span.start < last.span.end;
        if overlaps && next.span.end > last.span.end {
            last.span.end = next.span.end;
            last.value.push_str(&next.value);
        }
        overlaps
    });
    found
}

impl Names {
    fn reserve(&mut self, text: &str) {
        self.taken.extend(PLACEHOLDER.find_iter(text).map(|found| found.as_str().to_owned()));
    }

    /// The text with the values put back for these placeholders.
    pub(crate) fn restore(&self, text: &str) -> String {
        let spelling =
            |name: &regex::Captures<'_>| self.spellings.get(&name[0]).map_or(&name[0], String::as_str).to_owned();
        PLACEHOLDER.replace_all(text, spelling).into_owned()
    }

    fn add(&mut self, Found { kind, value, .. }: &Found) {
        let count = self.counts.entry(kind).or_default();
        while !self.by_value.contains_key(value) {
            *count += 1;
            let name = format!("[{kind}_{count}]");
            if !self.taken.contains(&name) {
                self.by_value.insert(value.clone(), name);
            }
        }
    }

    fn replace(&mut self, text: &mut String, mut found: Vec<Found>, is_public: fn(&str) -> bool) {
        found.retain(|found| found.kind != OWN_PATTERN || !is_public(&text[found.span.clone()]));
        // A number that only its label gave away in one place is private everywhere in the case.
        let is_known =
            |number: &Found| self.by_value.contains_key(&number.value) && !is_public(&text[number.span.clone()]);
        found.extend(rules::numbers(text).filter(is_known));
        let mut redacted = String::with_capacity(text.len());
        let mut done = 0;
        for found in merge(found) {
            self.add(&found);
            let name = &self.by_value[&found.value];
            self.spellings.entry(name.clone()).or_insert_with(|| text[found.span.clone()].to_owned());
            redacted.extend([&text[done..found.span.start], name]);
            done = found.span.end;
        }
        redacted.push_str(&text[done..]);
        *text = redacted;
    }
}

/// Calls `edit` on each text of the case, always in the same order. Every field is named, so that the compiler asks
/// about a new one.
fn visit(case: &mut Case, edit: &mut dyn FnMut(&mut String)) {
    let Case {
        id,
        input,
        output,
        reference,
        context,
        history,
        trace,
        system,
        group,
        rival,
        extra,
        label,
        place,
        test,
        closing,
        transcript: _,
        unreadable,
        images: _,
    } = case;
    *test = None;
    let passages = context.iter_mut().flat_map(|context| &mut context.0);
    [input].into_iter().chain(passages).chain(reference).chain([output]).for_each(&mut *edit);
    for message in history.iter_mut().chain(closing) {
        message.edit(edit, |edit, text| edit(text), |edit, value| visit_json("", value, edit));
    }
    rival.iter_mut().flat_map(|Rival { output, system }| [output].into_iter().chain(system)).for_each(&mut *edit);
    let mut unsent = Vec::new();
    if let Some(Trace { steps, metadata, status: _, duration_ms: _ }) = trace.as_deref_mut() {
        unsent.push(metadata);
        for step in steps {
            let Step {
                input,
                output,
                reasoning_text,
                error,
                tool_name,
                tool_args,
                tool_result,
                model,
                metadata,
                kind: _,
                earlier_turn: _,
                status: _,
                tokens: _,
                duration_ms: _,
            } = step;
            [input, output, reasoning_text, error, tool_name, model].into_iter().flatten().for_each(&mut *edit);
            [tool_args, tool_result].into_iter().flatten().for_each(|value| visit_json("", value, edit));
            unsent.push(metadata);
        }
    }
    extra.iter_mut().for_each(|(header, value)| visit_json(header, value, edit));
    [id].into_iter().chain(system).chain(group).for_each(&mut *edit);
    // These come last, so that text which is in no prompt does not renumber the placeholders that are.
    history.iter_mut().map(|message| &mut message.role).chain(place).chain(unreadable).for_each(&mut *edit);
    unsent.into_iter().flatten().for_each(|(key, value)| visit_json(key, value, edit));
    label.iter_mut().for_each(|label| visit_json("", label, edit));
}

fn is_label(name: &str) -> bool {
    !rules::as_label(name).is_empty()
}

/// An object of just a year, a month and a day, as one date.
fn date_in_parts(fields: &Map<String, Value>) -> Option<String> {
    let part = |key| fields.get(key).map(|part| part.to_string().replace('"', "")).filter(|_| fields.len() == 3);
    Some(format!("{}-{}-{}", part("year")?, part("month")?, part("day")?))
}

fn visit_json(name: &str, value: &mut Value, edit: &mut dyn FnMut(&mut String)) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| visit_json(name, item, edit)),
        Value::Object(fields) if let Some(date) = date_in_parts(fields).filter(|_| is_label(name)) => {
            *value = date.into();
            visit_json(name, value, edit);
        }
        Value::Object(fields) => {
            let entries = std::mem::take(fields).into_iter().map(|(mut key, mut value)| {
                // As in `{"account": {"number": …}}`, a label may span two keys.
                let path = format!("{name} {key}");
                visit_json(if is_label(&key) || !is_label(&path) { &key } else { &path }, &mut value, edit);
                edit(&mut key);
                (key, value)
            });
            *fields = entries.collect();
        }
        Value::String(_) | Value::Number(_) => {
            // A field's name, such as `ssn`, labels its value just as a word in front of it would.
            let label = rules::as_label(name);
            let before = format!("{label}{}", value.as_str().map_or_else(|| value.to_string(), str::to_owned));
            let mut after = before.clone();
            edit(&mut after);
            if after != before {
                *value = after.strip_prefix(label).unwrap_or(&after).into();
            }
        }
        Value::Null | Value::Bool(_) => {}
    }
}
