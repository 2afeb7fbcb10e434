//! The request that asks which output is better, and the reading of its reply.

use std::{borrow::Cow, sync::Arc};

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Order, Pick, Winner, outputs};
use crate::{
    Case, Chat, Criterion, Error, Reply, Request, Result, Rubric,
    prompt::{Phrases, Setting, Template, blocks, same_name},
    reply::{Choice, Unreadable, read_preference, states_reply_format},
    template::label_is_never_sent,
};

/// The fields that both outputs share, in the order that a judge reads them.
const SHARED: [&str; 4] = ["context", "history", "input", "reference"];
const SIDES: [&str; 2] = ["output_a", "output_b"];

/// What makes one output better than another.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PairQuestion {
    /// It does what was asked, and is true.
    #[default]
    General,
    /// The user's description of a good output.
    Criterion(String),
    /// The user's own prompt. Unless it places `output_a` and `output_b` itself, the case follows it.
    Prompt(String),
}

impl PairQuestion {
    /// The question of which output better meets a rubric's criteria, taken together. Its scale plays no part.
    pub fn of_rubric(rubric: &Rubric) -> Result<Self> {
        if rubric.checks.is_some() {
            return Err(
                Error::invalid("a comparison cannot apply a rubric's `checks`").help("use a rubric without them")
            );
        }
        let describe = |criterion: &Criterion| match (&criterion.description, &criterion.prompt) {
            (Some(text), None) => Ok(format!("- {} (weight {}): {}", criterion.name, criterion.weight(), text.trim())),
            _ => Err(Error::invalid(format!("the criterion `{}` is a prompt about one output", criterion.name))
                .help("give it a `description` instead, or write a prompt about two and name it with --prompt")),
        };
        match rubric.criteria.as_slice() {
            [Criterion { prompt: Some(prompt), .. }] => Ok(Self::Prompt(prompt.clone())),
            criteria => {
                let lines = criteria.iter().map(describe).collect::<Result<Vec<_>>>()?;
                Ok(Self::Criterion(format!("Those of these that apply, by their weights.\n{}", lines.join("\n"))))
            }
        }
    }

    /// What the judge is told, less the form of its reply, for people who answer the same question.
    pub fn instructions(&self, phrases: &Phrases) -> String {
        let asked = match self {
            Self::General => phrases.get("pair_criterion"),
            Self::Criterion(text) | Self::Prompt(text) => text,
        };
        format!("{}\n\n{}", phrases.get("pair_role"), phrases.fill("criterion", &[asked.trim()]))
    }
}

/// A question made ready to ask.
#[derive(Debug)]
pub struct Comparer {
    setting: Arc<Setting>,
    template: Option<Template>,
    /// Whether the case is sent in tagged blocks, rather than placed by the template.
    attaches: bool,
    /// The request, less the case.
    chat: Chat,
}

impl Comparer {
    /// `headers` are those of the file, which a prompt may name.
    pub fn new(question: &PairQuestion, setting: Arc<Setting>, headers: &[String]) -> Result<Self> {
        let phrases = &setting.phrases;
        let (criterion, prompt) = match question {
            PairQuestion::Criterion(text) | PairQuestion::Prompt(text) if text.trim().is_empty() => {
                return Err(Error::invalid("the criterion or prompt is empty"));
            }
            PairQuestion::General => (Some(phrases.get("pair_criterion")), None),
            PairQuestion::Criterion(text) => (Some(text.as_str()), None),
            PairQuestion::Prompt(text) => (None, Some(text.as_str())),
        };
        let template = prompt.map(Template::new).transpose()?;
        let attaches = !template.as_ref().map_or(Ok(false), |template| places_outputs(template, &setting, headers))?;

        let criterion = criterion.map(|text| phrases.fill("criterion", &[text.trim()]));
        let our_format = !prompt.is_some_and(states_reply_format);
        let parts = [
            our_format.then_some(phrases.get("pair_role")),
            attaches.then_some(phrases.get("pair_tags")),
            Some(phrases.get("pair_guard")),
            criterion.as_deref(),
            our_format.then_some(phrases.get("pair_reply")),
        ];
        let system = parts.into_iter().flatten().collect::<Vec<_>>().join("\n\n").into();
        // The explanation comes first, so that the winner follows from it.
        let schema = json!({
            "type": "object",
            "properties": {"explanation": {"type": "string"}, "winner": {"type": "string", "enum": ["A", "B", "tie"]}},
            "required": ["explanation", "winner"],
            "additionalProperties": false,
        });
        let schema = serde_json::value::to_raw_value(&schema).ok().filter(|_| our_format).map(Arc::from);
        Ok(Self { setting, template, attaches, chat: Chat { system, schema, ..Chat::default() } })
    }

    /// Whether the user wrote the prompt, which may then not fit every case.
    pub fn has_prompt(&self) -> bool {
        self.template.is_some()
    }

    /// Refuses a question that would be asked blind without the `withheld` fields and columns.
    pub fn check_withheld(&self, withheld: &[String]) -> Result<()> {
        let named = self.template.iter().flat_map(Template::variables).map(String::as_str);
        let mut needed = named.chain(SIDES).chain(["output"]).chain(self.attaches.then_some("input"));
        let field = |name| self.setting.field(name);
        match needed.find(|name| withheld.iter().any(|column| same_name(field(column), field(name)))) {
            Some(name) => Err(Error::invalid(format!("the comparison needs `{name}`, which is withheld"))
                .help("take it out of `withhold`")),
            None => Ok(()),
        }
    }

    /// The request for one order. It never names the systems.
    pub fn request(&self, case: &Case, order: Order) -> Result<Request> {
        let [a, b] = outputs(case);
        let shown = if order == Order::AFirst { [a, b] } else { [b, a] };
        let mut parts = Vec::new();
        if let Some(template) = &self.template {
            let side = |name: &str| SIDES.iter().position(|side| *side == self.setting.field(name));
            let given: Vec<_> =
                template.variables().iter().filter_map(|name| Some((name.as_str(), shown[side(name)?]))).collect();
            parts.push(template.render_with(case, &self.setting, &given)?.ok_or_else(|| {
                let lacking = |name: &&String| side(name).is_none() && self.setting.text(case, name).is_none();
                let name = template.variables().iter().find(lacking).map_or("a value", String::as_str);
                Error::invalid(format!("the prompt prints `{name}`, which this case lacks"))
                    .help(format!("put that part between {{% if {name} %}} and {{% endif %}}"))
            })?);
        }
        if self.attaches {
            let mut texts = self.setting.texts(case, SHARED);
            texts.extend(SIDES.into_iter().zip(shown.map(Cow::from)));
            parts.push(blocks(&texts));
        }
        Ok(Request::Chat(Chat { user: parts.join("\n\n"), ..self.chat.clone() }))
    }

    /// Reads the reply to [`Comparer::request`], and maps its winner back to the sides of the file.
    pub fn read(&self, case: &Case, order: Order, reply: &Reply) -> Result<Pick, Unreadable> {
        let named = self.template.iter().flat_map(Template::variables).map(String::as_str);
        let texts = self.setting.texts(case, SHARED.into_iter().chain(named));
        let judged: Vec<&str> = outputs(case).into_iter().chain(texts.iter().map(|(_, text)| &**text)).collect();
        let preference = read_preference(reply, &judged)?;
        let winner = match (preference.winner, order) {
            (Choice::A, Order::AFirst) | (Choice::B, Order::BFirst) => Winner::A,
            (Choice::B, Order::AFirst) | (Choice::A, Order::BFirst) => Winner::B,
            (Choice::Tie, _) => Winner::Tie,
        };
        Ok(Pick { winner, explanation: preference.explanation })
    }
}

/// Whether the template places the two outputs itself. It is refused if it names anything that is unknown, or that
/// would tell the judge which side is which.
fn places_outputs(template: &Template, setting: &Setting, headers: &[String]) -> Result<bool> {
    let known = || SIDES.into_iter().chain(SHARED).chain(["references", "today_date", "id", "group"]);
    let fields: Vec<_> = template.variables().iter().map(|name| setting.field(name)).collect();
    for &field in &fields {
        let refusal = match field {
            "label" | "winner" => label_is_never_sent(),
            "system" | "system_a" | "system_b" => Error::invalid(format!("the prompt names `{field}`"))
                .help("leave it out: a judge that knows who wrote an output is swayed by the name"),
            "output" | "trace" => Error::invalid(format!("the prompt names `{field}`, but a pair has two sides"))
                .help("write {{ output_a }} and {{ output_b }}"),
            _ if known().any(|name| name == field) || headers.iter().any(|header| same_name(header, field)) => continue,
            _ => Error::invalid(format!("the prompt names `{field}`, which is not a field or a column"))
                .suggest(field, known().chain(headers.iter().map(String::as_str))),
        };
        return Err(refusal);
    }
    match SIDES.map(|side| fields.contains(&side)) {
        [a, b] if a == b => Ok(a),
        _ => Err(Error::invalid("the prompt shows only one of the two outputs")
            .help("write both {{ output_a }} and {{ output_b }}, or neither to have the case added after the prompt")),
    }
}
