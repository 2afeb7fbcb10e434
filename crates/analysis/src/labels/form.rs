//! What people are asked about a run's cases, and the hashes that their answers are kept under.

use assize_core::{
    About, Case, Criterion, Error, Key, Message, Result, Rubric, Scale, checklist,
    grading::{about, describe},
    pairwise::{self, Winner},
    prompt::{Template, USUAL_FIELDS, same_name},
};
use assize_stats::agreement::Level;
use assize_store::{Kind, Run, Store};
use indexmap::IndexSet;
use serde::Serialize;
use serde_json::json;

use super::{Column, header, words::Word};
use crate::suite::SuitePlan;

/// A scale with more scores than this is typed, not chosen from a list.
const MAX_CHOICES: i64 = 11;

/// People are asked the same of every suite's answers, whatever graded them, so those labels share one key.
const SUITE_QUESTION: Key = Key([0; 16]);

/// The questions that people can answer about a run's cases.
#[derive(Debug)]
pub struct Form<'a> {
    pub store: &'a Store,
    pub run: &'a Run,
    /// The whole case or pair, then each criterion.
    pub questions: Vec<LabelQuestion>,
    /// The columns that the judge sees besides the usual fields.
    extra: Vec<String>,
    /// The columns of the run's file that hold ratings, each with its rater.
    pub(super) raters: Vec<(String, Column)>,
    /// Whether stored labels are left out.
    pub(super) columns_only: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct LabelQuestion {
    /// `label` for the whole case or pair, or else the criterion's name.
    pub name: String,
    /// What the judge was told, less the form of its reply.
    pub instructions: String,
    pub kind: Answers,
    /// The answers to choose from. Empty on a wide scale.
    pub choices: Vec<String>,
    #[serde(skip)]
    pub key: Key,
}

/// The answers that a question takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Answers {
    PassFail,
    Pair,
    Range { low: i32, high: i32 },
}

impl<'a> Form<'a> {
    pub async fn of(store: &'a Store, run: &'a Run) -> Result<Self> {
        let spec = &run.spec;
        let mut questions = match (run.kind, &spec.rubric) {
            (Kind::Compare, _) => {
                let asked = spec.task::<pairwise::PairQuestion>()?.instructions(&spec.setting.phrases);
                vec![LabelQuestion::new(header::LABEL, asked, Answers::Pair, spec.questions)]
            }
            (_, Some(rubric)) => run.require_verdicts().map(|()| questions(rubric, run))?,
            (_, None) => {
                run.require_verdicts()?;
                let asked = "Pass the output if it does what the input asks, correctly and completely. Otherwise fail it. \
                     In a conversation, a fault of the assistant's in any turn fails it too.";
                vec![LabelQuestion::new(header::LABEL, asked.into(), Answers::PassFail, SUITE_QUESTION)]
            }
        };
        let keys: IndexSet<_> = questions.iter().map(|question| question.key).collect();
        let originals = store.originals(&Vec::from_iter(keys)).await?;
        for question in &mut questions {
            question.key = *originals.get(&question.key).unwrap_or(&question.key);
        }
        let mut extra = IndexSet::new();
        for criterion in spec.rubric.iter().flat_map(|rubric| &rubric.criteria) {
            let template = criterion.prompt.as_deref().map(Template::new).transpose()?;
            let named = template.iter().flat_map(Template::variables).chain(&criterion.fields);
            let is_extra = |name: &&str| !USUAL_FIELDS.contains(name) && !["references", "today_date"].contains(name);
            extra.extend(named.map(|name| spec.setting.field(name)).filter(is_extra).map(str::to_owned));
        }
        let criteria = || spec.rubric.iter().flat_map(|rubric| &rubric.criteria);
        if criteria().any(Criterion::is_checklist) {
            extra.extend([checklist::COLUMN, checklist::OTHER_COLUMN].map(String::from));
        }
        let has_users = run.kind == Kind::Suite && !spec.task::<SuitePlan>()?.players.is_empty();
        if has_users || criteria().any(|criterion| about(criterion, &spec.setting) == About::Conversation) {
            extra.insert("goal".to_owned());
        }
        extra.retain(|name| name != "conversation");
        extra.sort_unstable();
        Ok(Self {
            store,
            run,
            questions,
            extra: extra.into_iter().collect(),
            raters: Column::of_raters(run),
            columns_only: false,
        })
    }

    /// The question about the whole case or pair.
    pub fn whole(&self) -> &LabelQuestion {
        &self.questions[0]
    }

    /// The question with this name, in any letter case.
    pub fn question(&self, name: &str) -> Result<&LabelQuestion> {
        let exact = self.questions.iter().find(|question| question.name == name);
        let sole = self.run.spec.rubric.as_ref().filter(|rubric| is_one_question(rubric));
        let whole = sole.filter(|rubric| same_name(&rubric.criteria[0].name, name)).map(|_| self.whole());
        exact.or(whole).or_else(|| self.questions.iter().find(|question| same_name(&question.name, name))).ok_or_else(
            || {
                Error::invalid(format!("the run has no criterion `{name}`"))
                    .suggest(name, self.questions.iter().map(|question| question.name.as_str()))
            },
        )
    }

    /// The names of what a person is shown of a case, in reading order.
    pub(super) fn field_names(&self) -> impl Iterator<Item = &str> {
        let outputs: &[&str] = if self.run.kind == Kind::Compare { &["output_a", "output_b"] } else { &["output"] };
        let shared = USUAL_FIELDS.into_iter().filter(|name| *name != "output");
        shared.chain(self.extra.iter().map(String::as_str)).chain(outputs.iter().copied()).chain(["closing"])
    }

    /// What the judge was given of `case`. An output is there even when it is empty.
    pub(super) fn fields(&self, case: &Case) -> Vec<(String, String)> {
        let text = |name| match name {
            "output" | "output_a" => Some(case.output.clone()),
            "output_b" => Some(case.rival.as_ref()?.output.clone()),
            "closing" if !case.closing.is_empty() => {
                Some(case.closing.iter().map(Message::text).collect::<Vec<_>>().join("\n"))
            }
            "closing" if !self.extra.iter().any(|column| column == name) => None,
            "trace"
                if self.run.kind == Kind::Compare && case.steps().iter().any(|step| step.earlier_turn.is_some()) =>
            {
                None
            }
            name => self.run.spec.setting.text(case, name).map(Into::into),
        };
        self.field_names().filter_map(|name| Some((name.to_owned(), text(name)?))).collect()
    }

    pub fn content(&self, case: &Case) -> Key {
        Key::of(self.fields(case).iter().flat_map(|(name, text)| [name, text]))
    }

    /// Stands for the run's rubric in every detail, or for all of a suite's.
    pub fn rubric_key(&self) -> Key {
        self.run.spec.rubric.as_ref().map_or(self.run.spec.questions, |rubric| Key::of([json!(rubric).to_string()]))
    }

    /// Whether the run's rubric may descend from a tuning. One that was tuned first is known not to.
    pub async fn may_be_tuned(&self) -> Result<bool> {
        let question = self.whole().key;
        Ok(!self.store.tuned(question).await?.is_empty() && !self.store.is_untuned(question, self.rubric_key()).await?)
    }

    /// Each question of `tuned`, a reworded form of this run's rubric, with the one here that it stands for.
    pub fn rewordings(&self, tuned: &Rubric) -> Vec<(Key, Key)> {
        let pairs = questions(tuned, self.run).into_iter().zip(&self.questions);
        pairs.map(|(new, old)| (new.key, old.key)).filter(|(new, old)| new != old).collect()
    }
}

/// Whether grading the only criterion is grading the case.
fn is_one_question(rubric: &Rubric) -> bool {
    rubric.scale == Scale::PassFail && rubric.criteria.len() == 1
}

/// A question's hash covers what people are told. Weights, minimums, the threshold and worked examples only fit the
/// judge to people, so changing them keeps the labels.
fn questions(rubric: &Rubric, run: &Run) -> Vec<LabelQuestion> {
    let (scale, setting) = (rubric.scale, &run.spec.setting);
    let is_whole = |criterion: &Criterion| about(criterion, setting) == About::Conversation;
    let key = |criterion: &Criterion| {
        let told = json!([criterion.description, criterion.prompt, criterion.levels, scale]).to_string();
        Key::of([told.as_str()].into_iter().chain(is_whole(criterion).then_some("conversation")))
    };
    let told = |criterion: &Criterion| {
        let prompt = criterion.prompt.iter().map(|prompt| format!("\n{}", prompt.trim()));
        describe(criterion, scale, &run.spec.setting.phrases) + &prompt.collect::<String>()
    };
    let single = |name: &str, criterion| {
        let wording = setting.wording_about(about(criterion, setting));
        let (kind, scoring) = match scale {
            Scale::PassFail => (Answers::PassFail, wording.pass_fail.clone()),
            Scale::Range { low, high } => (
                Answers::Range { low, high },
                wording.range.replace("LOW", &low.to_string()).replace("HIGH", &high.to_string()),
            ),
        };
        LabelQuestion::new(name, format!("{}\n\n{}\n\n{scoring}", wording.role, told(criterion)), kind, key(criterion))
    };
    if is_one_question(rubric) {
        return vec![single(header::LABEL, &rubric.criteria[0])];
    }
    let mut keys: Vec<_> = rubric.criteria.iter().map(|criterion| key(criterion).0).collect();
    keys.sort_unstable();
    let rule = match scale {
        Scale::PassFail => {
            "Give \"pass\" only if the output meets every criterion that applies to it, and otherwise \"fail\"."
        }
        Scale::Range { .. } => {
            "Give \"pass\" if by these criteria the output is good enough to rely on, and otherwise \"fail\"."
        }
    };
    let all: Vec<_> = rubric.criteria.iter().map(told).collect();
    let (graded, rule) = match rubric.criteria.iter().any(is_whole) {
        true => (About::Conversation, rule.replace("the output", "the conversation")),
        false => (About::Output, rule.to_owned()),
    };
    let whole = format!("{}\n\n{}\n\n{rule}", setting.wording_about(graded).role, all.join("\n\n"));
    let whole = LabelQuestion::new(header::LABEL, whole, Answers::PassFail, Key::of(keys));
    [whole].into_iter().chain(rubric.criteria.iter().map(|criterion| single(&criterion.name, criterion))).collect()
}

impl LabelQuestion {
    fn new(name: &str, instructions: String, kind: Answers, key: Key) -> Self {
        let choices = match kind {
            Answers::PassFail => ["pass", "fail"].map(String::from).into(),
            Answers::Pair => ["A", "B", "tie"].map(String::from).into(),
            Answers::Range { low, high } if i64::from(high) - i64::from(low) < MAX_CHOICES => {
                (low..=high).map(|score| score.to_string()).collect()
            }
            Answers::Range { .. } => Vec::new(),
        };
        Self { name: name.to_owned(), instructions, kind, choices, key }
    }
}

impl Answers {
    /// A rating as a person typed it, as the number that [`Level`] takes. `None` where they gave none.
    pub fn read(self, text: &str) -> Result<Option<f64>> {
        let word = Word::new(text);
        let rating = match self {
            _ if word.is_undecided() => return Ok(None),
            Self::PassFail => word.pass_fail(),
            Self::Pair => word.side().or_else(|| side(Winner::read(text, ["", ""])?)),
            Self::Range { low, high } => word.number().filter(|score| Scale::Range { low, high }.contains(*score)),
        };
        rating.map(Some).ok_or_else(|| {
            let shown: String = text.trim().chars().take(60).collect();
            Error::invalid(format!("`{shown}` is not {}", self.expected())).help("correct it, or leave it blank")
        })
    }

    pub fn expected(self) -> String {
        match self {
            Self::PassFail => "pass or fail".to_owned(),
            Self::Pair => "A, B or tie".to_owned(),
            Self::Range { low, high } => format!("a score from {low} to {high}"),
        }
    }

    pub fn level(self) -> Level {
        match self {
            Self::PassFail => Level::PassFail,
            Self::Pair => Level::Pairwise,
            Self::Range { low, high } if i64::from(high) - i64::from(low) < MAX_CHOICES => Level::Ordinal,
            Self::Range { .. } => Level::Interval,
        }
    }
}

/// A winner as the number that [`Level::Pairwise`] takes.
pub(super) fn side(winner: Winner) -> Option<f64> {
    [Winner::A, Winner::B, Winner::Tie].iter().position(|side| *side == winner).map(|side| side as f64)
}
