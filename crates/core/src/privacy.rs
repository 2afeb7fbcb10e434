//! What may leave the machine: a case without its withheld parts, and a request without private values.
//!
//! [`Privacy::show`] prepares a case, where each value's field is still known. [`Privacy::seal`] then goes over all
//! the text of each request, wherever it came from. Both name every field, so a new one cannot be forgotten.

use std::{borrow::Cow, ops::Deref};

use serde_json::{Map, Value, value::to_raw_value};

use crate::{
    Case, Chat, Decide, DecisionQuestion, Narrow, Request, Result, Rubric, builtin,
    conversation::SYSTEM_PROMPT_COLUMNS,
    image, literal,
    prompt::same_name,
    redact::{Names, Redactor},
    text::each_string,
};

/// A shorter withheld value, such as `no`, is too common to be looked for in other texts.
const SHORTEST_QUOTE: usize = 4;

pub const NO_IMAGES: &str = "the case has an image, and the judge takes none";
const CANNOT_REDACT: &str = "the case has an image, which redaction cannot read";

#[derive(Debug, Clone, Default)]
pub struct Privacy {
    redactor: Option<Redactor>,
    withheld: Vec<String>,
}

/// A case as it may be seen, with what is needed to treat other texts about it alike.
#[derive(Debug, Clone, Default)]
pub struct Shown<'a> {
    case: Cow<'a, Case>,
    names: Names,
    /// The texts that were taken out.
    withheld: Vec<String>,
}

impl Deref for Shown<'_> {
    type Target = Case;

    fn deref(&self) -> &Case {
        &self.case
    }
}

impl Shown<'_> {
    /// `request` with the images that its text marks. An error is why this case cannot be put to a judge.
    pub fn with_images<'r>(&self, mut request: Cow<'r, Request>) -> Result<Cow<'r, Request>, String> {
        if let Some(cause) = &self.unreadable {
            return Err(cause.clone());
        }
        if self.images.is_empty() {
            return Ok(request);
        }
        let (Request::Chat(Chat { user: text, images, .. }) | Request::Decide(Decide { input: text, images, .. })) =
            request.to_mut()
        else {
            return Err(NO_IMAGES.to_owned());
        };
        *images = self.images.iter().filter(|image| text.contains(&image.marker())).cloned().collect();
        images.iter().find_map(crate::Image::why_unseen).map_or(Ok(request), Err)
    }

    /// An answer to this case, with the values put back for its placeholders.
    pub fn restore(&self, text: &str) -> String {
        self.names.restore(text)
    }
}

impl Privacy {
    /// `redact` turns redaction on, with the user's own patterns. `withheld` names fields, columns and keys in them.
    pub fn new(redact: Option<&[String]>, withheld: &[String]) -> Result<Self> {
        Ok(Self { redactor: redact.map(Redactor::new).transpose()?, withheld: withheld.to_vec() })
    }

    pub fn withholds_anything(&self) -> bool {
        !self.withheld.is_empty()
    }

    pub fn withholds(&self, name: &str) -> bool {
        self.withheld.iter().any(|withheld| same_name(withheld, name))
    }

    pub fn withholds_images(&self) -> bool {
        image::INPUT_COLUMNS.iter().chain(&image::OUTPUT_COLUMNS).any(|name| self.withholds(name))
    }

    /// The case with what is withheld removed, and private values replaced.
    pub fn show<'a>(&self, case: &'a Case) -> Shown<'a> {
        let mut shown = Shown { case: Cow::Borrowed(case), ..Shown::default() };
        if self.withholds_anything() {
            shown.withheld = self.withhold(shown.case.to_mut());
        }
        if let Some(redactor) = &self.redactor {
            let case = shown.case.to_mut();
            if !std::mem::take(&mut case.images).is_empty() {
                case.unreadable.get_or_insert_with(|| CANNOT_REDACT.to_owned());
            }
            shown.names = redactor.redact_case(case);
        }
        shown
    }

    /// A rubric's worked examples are parts of other cases, as `tune` copied them.
    pub fn without_withheld(&self, mut rubric: Rubric) -> Rubric {
        for example in rubric.criteria.iter_mut().flat_map(|criterion| &mut criterion.examples) {
            example.context.take_if(|_| self.withholds("context"));
            example.reference.take_if(|_| self.withholds("reference"));
            if self.withholds("input") {
                example.input.clear();
            }
        }
        rubric
    }

    /// Gives the texts that it took out, the longest first.
    fn withhold(&self, case: &mut Case) -> Vec<String> {
        fn take<T: Default + serde::Serialize>(field: &mut T, withheld: bool, taken: &mut Vec<Value>) {
            taken.extend(withheld.then(|| serde_json::json!(std::mem::take(field))));
        }
        if self.withholds_images() {
            withhold_images(case);
        }
        let ends_on_a_call = case.ends_on_a_call();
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
            label,
            rival,
            extra,
            test,
            closing,
            transcript: _,
            images: _,
            unreadable: _,
            place: _,
        } = case;
        *test = None;
        let mut taken = Vec::new();
        take(id, self.withholds("id"), &mut taken);
        take(input, self.withholds("input"), &mut taken);
        take(output, self.withholds("output"), &mut taken);
        take(rival, self.withholds("output") || self.withholds("output_b"), &mut taken);
        take(reference, self.withholds("reference"), &mut taken);
        take(context, self.withholds("context"), &mut taken);
        take(system, self.withholds("system"), &mut taken);
        take(group, self.withholds("group"), &mut taken);
        // Their roles, statuses and grades are common words, which are not to be looked for elsewhere.
        take(history, self.withholds("history"), &mut Vec::new());
        take(closing, self.withholds("history") || self.withholds("closing"), &mut Vec::new());
        take(trace, self.withholds("trace"), &mut Vec::new());
        if self.withholds("history") {
            trace.iter_mut().for_each(|trace| trace.steps.retain(|step| step.earlier_turn.is_none()));
        }
        if SYSTEM_PROMPT_COLUMNS.iter().any(|name| self.withholds(name)) {
            history.retain(|message| !message.is_instruction());
            let holds_it = |header: &str| SYSTEM_PROMPT_COLUMNS.iter().any(|name| same_name(name, header));
            let mut take_from = |columns: &mut Map<String, Value>| {
                taken.extend(columns.iter().filter(|(header, _)| holds_it(header)).map(|(_, prompt)| prompt.clone()));
                columns.retain(|header, _| !holds_it(header));
            };
            take_from(extra);
            extra.get_mut("config").and_then(Value::as_object_mut).into_iter().for_each(take_from);
        }
        take(label, self.withholds("label"), &mut Vec::new());
        self.withhold_keys(extra, &mut taken);
        // The outputs and references are what is being judged, so they stay whole, unless the output is a tool call.
        let mut shown: Vec<_> = [input]
            .into_iter()
            .chain(ends_on_a_call.then_some(output))
            .chain(context.iter_mut().flat_map(|context| &mut context.0))
            .collect();
        for message in history.iter_mut().chain(closing) {
            message.edit(
                &mut taken,
                |taken, text| self.withhold_in_text(text, taken),
                |taken, value| self.withhold_within(value, taken),
            );
        }
        trace.iter_mut().for_each(|trace| self.withhold_keys(&mut trace.metadata, &mut taken));
        for step in trace.iter_mut().flat_map(|trace| &mut trace.steps) {
            self.withhold_keys(&mut step.metadata, &mut taken);
            let values = [&mut step.tool_args, &mut step.tool_result].into_iter().flatten();
            values.for_each(|value| self.withhold_within(value, &mut taken));
            shown.extend([&mut step.input, &mut step.output, &mut step.error].into_iter().flatten());
        }
        shown.into_iter().for_each(|text| self.withhold_in_text(text, &mut taken));
        // An answer may quote any paragraph.
        let mut texts = Vec::new();
        let mut keep = |text: &mut String| texts.extend(text.split("\n\n").map(str::to_owned));
        taken.iter_mut().for_each(|value| each_string(value, &mut keep));
        texts.retain(|text| text.trim().len() >= SHORTEST_QUOTE);
        texts.sort_by_key(|text| std::cmp::Reverse(text.len()));
        texts
    }

    fn withhold_keys(&self, fields: &mut Map<String, Value>, taken: &mut Vec<Value>) {
        fields.retain(|key, value| {
            let withheld = self.withholds(key) || key.split('.').any(|part| self.withholds(part));
            if withheld {
                taken.push(value.take())
            } else {
                self.withhold_within(value, taken)
            }
            !withheld
        });
    }

    fn withhold_within(&self, value: &mut Value, taken: &mut Vec<Value>) {
        match value {
            Value::Object(fields) => self.withhold_keys(fields, taken),
            Value::Array(items) => items.iter_mut().for_each(|item| self.withhold_within(item, taken)),
            Value::String(text) => self.withhold_in_text(text, taken),
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }

    /// Transcripts hold a tool's arguments and result as JSON within text, or as Python prints them. An object that loses no key is untouched.
    fn withhold_in_text(&self, text: &mut String, taken: &mut Vec<Value>) {
        if let Some(mut whole) = literal::parse(text).filter(|_| text.contains('\'')) {
            let before = taken.len();
            self.withhold_within(&mut whole, taken);
            if taken.len() > before {
                *text = whole.to_string();
            }
            return;
        }
        let (mut kept, mut copied, mut from) = (String::new(), 0, 0);
        while let Some(start) = text[from..].find('{').map(|offset| from + offset) {
            let mut objects = serde_json::Deserializer::from_str(&text[start..]).into_iter::<Map<String, Value>>();
            let Some(Ok(mut fields)) = objects.next() else {
                from = start + 1;
                continue;
            };
            from = start + objects.byte_offset();
            let before = taken.len();
            self.withhold_keys(&mut fields, taken);
            if taken.len() > before {
                kept.extend([&text[copied..start], &Value::from(fields).to_string()]);
                copied = from;
            }
        }
        text.replace_range(..copied, &kept);
    }

    /// A text that may quote the case, such as the reason for its verdict, with those quotes hidden too.
    pub fn hide_in(&self, text: &str, about: &mut Shown<'_>) -> String {
        let text = about.withheld.iter().fold(text.to_owned(), |text, quote| text.replace(quote.trim(), "[WITHHELD]"));
        match &self.redactor {
            Some(redactor) => redactor.redact_text(&text, &mut about.names, |_| false),
            None => text,
        }
    }

    /// The request as it may be sent. A private value gets the placeholder that it has in the case it is `about`.
    pub fn seal<'r>(&self, request: &'r Request, about: &Shown<'_>) -> Cow<'r, Request> {
        let Some(redactor) = &self.redactor else { return Cow::Borrowed(request) };
        let (mut request, mut names) = (request.clone(), about.names.clone());
        let mut edit = |text: &mut String| *text = redactor.redact_text(text, &mut names, is_instruction);
        match &mut request {
            Request::Chat(Chat { system, user, schema, images }) => {
                images.clear();
                edit(user);
                let mut shared = system.to_string();
                edit(&mut shared);
                *system = shared.into();
                if let Some(before) = schema.as_ref().and_then(|raw| serde_json::from_str::<Value>(raw.get()).ok()) {
                    let mut after = before.clone();
                    each_string_and_key(&mut after, &mut edit);
                    if after != before {
                        *schema = to_raw_value(&after).ok().map(Into::into);
                    }
                }
            }
            Request::Narrow(
                Narrow::Relevance { input, references, output } | Narrow::Correctness { input, references, output },
            ) => [input, output].into_iter().chain(references).for_each(edit),
            Request::Narrow(Narrow::Faithfulness { input, context, output }) => {
                [input, context, output].into_iter().for_each(edit);
            }
            Request::Narrow(Narrow::Conveys { output, item }) => [output, item].into_iter().for_each(edit),
            Request::Decide(Decide { input, questions, images }) => {
                images.clear();
                edit(input);
                for DecisionQuestion { instructions, levels, name: _ } in questions {
                    [instructions].into_iter().chain(levels).for_each(&mut edit);
                }
            }
        }
        Cow::Owned(request)
    }
}

/// An answer that is only an image leaves nothing to grade.
fn withhold_images(case: &mut Case) {
    const WITHHELD: &str = "[an image, withheld]";
    let markers: Vec<_> = std::mem::take(&mut case.images).iter().map(crate::Image::marker).collect();
    case.edit_texts(&mut |text| markers.iter().for_each(|marker| *text = text.replace(marker, WITHHELD)));
    let is_only_images = |output: &str| output.contains(WITHHELD) && output.replace(WITHHELD, "").trim().is_empty();
    if is_only_images(&case.output) || case.rival.as_ref().is_some_and(|rival| is_only_images(&rival.output)) {
        case.unreadable.get_or_insert_with(|| "the answer is only an image, and images are withheld".to_owned());
    }
}

/// A broad pattern, such as `\d+`, also matches the scale and the wording that tell a judge how to reply. The case's
/// own fields are redacted by then, whatever they hold.
fn is_instruction(text: &str) -> bool {
    (text.len() <= 3 && text.bytes().all(|byte| byte.is_ascii_digit())) || builtin::uses_words(text)
}

fn each_string_and_key(value: &mut Value, edit: &mut dyn FnMut(&mut String)) {
    let Value::Object(fields) = value else { return each_string(value, edit) };
    let edited = std::mem::take(fields).into_iter().map(|(mut key, mut field)| {
        edit(&mut key);
        each_string_and_key(&mut field, edit);
        (key, field)
    });
    *fields = edited.collect();
}
