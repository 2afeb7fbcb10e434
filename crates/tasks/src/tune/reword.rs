//! The changes to a rubric that a chat judge must try out: worked examples, and clearer wording that it proposes.

use std::sync::Arc;

use assize_analysis::labels::Form;
use assize_config::Config;
use assize_core::{
    Chat, Criterion, Error, Example, Grade, Outcome, Request, Result, Rubric, Scale, Status, Verdict,
    grading::{Style, describe},
    privacy::Shown,
    prompt::{USUAL_FIELDS, blocks},
    reply::{Unreadable, read_object},
    verdict::reaches,
};
use assize_judges::Judge;
use assize_pipeline::{Asker, Halt, JudgeSet, Query, Session, Watch, add_privacy, judge_all};
use assize_store::{Kind, Run, Spec, Store};
use serde_json::json;

use super::{Candidate, LabelledCase, accuracy, refit::refit};
use crate::scorer::Scorer;

/// Every later call carries the examples, so they are few and short.
const MAX_EXAMPLES: usize = 4;
const MAX_EXAMPLE_BYTES: usize = 4000;
/// What the judge reads when it rewords a criterion.
const MAX_SHOWN: usize = 12;
const MAX_SHOWN_BYTES: usize = 8000;
const MAX_DESCRIPTION_BYTES: usize = 2000;
/// With more errors than one case in this many, a trial says nothing about a rubric.
const ERRORS_ONE_IN: usize = 10;

/// Whether every judge reads a criterion's wording.
pub(super) fn reads_wording(spec: &Spec) -> bool {
    spec.panel
        .iter()
        .chain(&spec.escalate)
        .all(|index| matches!(spec.judges[*index].style, Style::Chat | Style::SingleCall))
}

/// The judges of a run, at work on its rubric. Their replies are kept for as long as that run is.
pub(super) struct Reworder {
    pub session: Arc<Session>,
    /// Whether the judge saw more of some cases in the run than it may now, so that its explanations could quote that.
    withholds_more: bool,
}

/// A labelled case that the judge got wrong, as a judge may see it.
struct Miss<'a> {
    index: usize,
    shown: Shown<'a>,
    labelled: &'a LabelledCase,
    outcome: &'a Outcome,
}

impl Reworder {
    pub async fn open(
        store: &Store,
        config: &Config,
        run: &Run,
        mut spec: Spec,
        given: &[Judge],
        watch: &Watch,
    ) -> Result<Self> {
        add_privacy(&mut spec, &config.current()?.privacy());
        let judges = JudgeSet::reopen(config, &spec, given)
            .map_err(|error| error.help("restore the judge, or fit only the threshold with --no-calls"))?;
        let withholds_more = spec.options.withhold != run.spec.options.withhold || !run.spec.earlier_privacy.is_empty();
        Ok(Self {
            session: Session::open_unlisted(store, Kind::Tune, spec, judges, Some(run), watch).await?,
            withholds_more,
        })
    }

    fn spec(&self) -> &Spec {
        &self.session.run().spec
    }

    /// The candidate that beats `base` most on `fit`, with its outcomes on `held`. `None` if none beats it.
    pub async fn improve(
        &self,
        base: &Candidate,
        fit: &[LabelledCase],
        held: &[LabelledCase],
        form: &Form<'_>,
        notes: &mut Vec<String>,
    ) -> Result<Option<Candidate>> {
        let asker = Asker::new(&self.session);
        let wrong = fit.iter().zip(&base.outcomes).enumerate();
        let misses: Vec<_> = wrong
            .filter(|(_, (labelled, outcome))| outcome.verdict.passed() == Some(!labelled.passed))
            .map(|(index, (labelled, outcome))| Miss { index, shown: asker.shown(&labelled.case), labelled, outcome })
            .collect();
        let (with_examples, shown) = add_examples(base, &misses, form, self.spec());
        let reworded = self.reword(&with_examples, &misses, notes).await?;
        let (mut most, mut best, mut tried) = (accuracy(fit, &base.outcomes, &shown), None, &base.rubric);
        for candidate in [&with_examples, &reworded] {
            if candidate.rubric == *tried || most == 1.0 {
                continue;
            }
            tried = &candidate.rubric;
            let outcomes = self.judge(&candidate.rubric, fit, "trying a new rubric").await?;
            let candidate = refit(Candidate { outcomes, ..candidate.clone() }, fit, form);
            let agreed = accuracy(fit, &candidate.outcomes, &shown);
            if agreed > most {
                (most, best) = (agreed, Some(candidate));
            }
        }
        let Some(best) = best else {
            notes
                .extend((*tried != base.rubric).then(|| "Examples and new wording did not help the judge.".to_owned()));
            return Ok(None);
        };
        Ok(Some(Candidate { outcomes: self.judge(&best.rubric, held, "measuring on held-out labels").await?, ..best }))
    }

    async fn judge(&self, rubric: &Rubric, cases: &[LabelledCase], doing: &str) -> Result<Vec<Outcome>> {
        let scorer = Scorer::new(rubric.clone().checked()?, self.spec(), &self.spec().panel)?;
        let cases = cases.iter().map(|labelled| labelled.case.clone()).collect();
        let outcomes = judge_all(Arc::new(scorer), &self.session, cases, doing).await?;
        match outcomes.iter().filter(|outcome| outcome.verdict == Verdict::Error).nth(outcomes.len() / ERRORS_ONE_IN) {
            Some(failed) => Err(Error::unavailable(format!("case `{}`: {}", failed.id, failed.because))
                .help("run the same command again, which asks only what failed, or use --no-calls")),
            None => Ok(outcomes),
        }
    }

    /// The candidate with each described criterion as the judge would reword it, having seen where it went wrong.
    async fn reword(&self, candidate: &Candidate, misses: &[Miss<'_>], notes: &mut Vec<String>) -> Result<Candidate> {
        let (mut candidate, asker) = (candidate.clone(), Asker::new(&self.session));
        let scale = candidate.rubric.scale;
        for criterion in candidate.rubric.criteria.iter_mut().filter(|c| c.prompt.is_none() && !c.is_gold()) {
            let suspect = |miss: &&Miss<'_>| {
                miss.grade(criterion).is_some_and(|grade| grade.status == miss.outcome.verdict.into())
            };
            let cases = misses.iter().filter(suspect).map(|miss| self.retell(miss, criterion));
            let cases: Vec<_> = cases.filter(|text| text.len() <= MAX_SHOWN_BYTES).take(MAX_SHOWN).collect();
            if cases.is_empty() {
                continue;
            }
            let described =
                describe(&Criterion { examples: Vec::new(), ..criterion.clone() }, scale, &self.spec().setting.phrases);
            let judged: Vec<_> = cases.iter().map(String::as_str).collect();
            let texts: Vec<_> =
                [("criterion", &*described)].into_iter().chain(judged.iter().map(|case| ("case", *case))).collect();
            let request = Request::Chat(Chat {
                images: Vec::new(),
                system: include_str!("reword.txt").trim().into(),
                user: blocks(&texts),
                schema: schema(),
            });
            let query = Query {
                judge: self.spec().panel[0],
                repeat: 0,
                label: &criterion.name,
                request: &request,
                about: &Shown::default(),
            };
            let answer = asker.ask(query, |reply| {
                let object = read_object(reply, &judged)?;
                let text = object.get("description").and_then(|text| text.as_str()).unwrap_or_default().trim();
                let unusable = || Unreadable { cause: "its reply holds no usable description".into(), ask_again: true };
                (1..=MAX_DESCRIPTION_BYTES).contains(&text.len()).then(|| text.to_owned()).ok_or_else(unusable)
            });
            match answer.await.map_err(|Halt| self.session.halted())?.value {
                Ok(text) if Some(text.as_str()) == criterion.description.as_deref().map(str::trim) => {}
                Ok(text) => {
                    candidate.changes.push(format!("Reworded {}: {text}", criterion.name));
                    (criterion.description, criterion.builtin) = (Some(text), None);
                }
                Err(cause) => notes.push(format!("The judge proposed no wording for {}: {cause}", criterion.name)),
            }
        }
        Ok(candidate)
    }

    /// A miss in words: the fields that `criterion` shows the judge, then both verdicts with their reasons.
    fn retell(&self, miss: &Miss<'_>, criterion: &Criterion) -> String {
        let own: Vec<_> = criterion.fields.iter().map(String::as_str).collect();
        let fields = self.spec().setting.texts(&miss.shown, if own.is_empty() { USUAL_FIELDS.to_vec() } else { own });
        let (people, judge) = (Status::of(miss.labelled.passed), miss.outcome.verdict);
        let reason = miss.grade(criterion).filter(|_| !self.withholds_more).map_or("", |grade| &grade.explanation);
        let reason = Asker::new(&self.session).privacy().hide_in(reason, &mut miss.shown.clone());
        let note = miss.note(self.spec()).unwrap_or_default();
        format!("{}\n\nThe grader's verdict: {judge}. {reason}\nPeople's verdict: {people}. {note}", blocks(&fields))
    }
}

fn schema() -> Option<Arc<serde_json::value::RawValue>> {
    let schema = json!({
        "type": "object",
        "properties": {"explanation": {"type": "string"}, "description": {"type": "string"}},
        "required": ["explanation", "description"],
        "additionalProperties": false,
    });
    serde_json::value::to_raw_value(&schema).ok().map(Arc::from)
}

impl Miss<'_> {
    fn grade(&self, criterion: &Criterion) -> Option<&Grade> {
        self.outcome.grades.iter().find(|grade| grade.criterion == criterion.name && grade.score.is_some())
    }

    /// People's reason. They saw the whole case, so under redaction or with withheld columns, no judge reads it.
    fn note(&self, spec: &Spec) -> Option<&str> {
        let private = spec.options.redact.is_some() || !spec.options.withhold.is_empty();
        let mut agreeing = self.labelled.people.remarks().filter(|label| (label.rating == 1.0) == self.labelled.passed);
        agreeing.find_map(|label| label.note.as_deref()).filter(|_| !private)
    }

    /// The score that people's word implies for the criterion at `index`, where the judge's is on the wrong side.
    /// A failure of the whole case is put down to a criterion only when it clearly is the weakest.
    fn right_score(&self, rubric: &Rubric, index: usize, form: &Form<'_>) -> Option<f64> {
        let criterion = &rubric.criteria[index];
        let (given, bar) = (self.grade(criterion)?.score?, rubric.bar(criterion));
        let others =
            rubric.criteria.iter().filter(|other| other.name != criterion.name && other.sufficient != Some(false));
        let weakest = others.filter_map(|other| self.grade(other)?.score).all(|other| other > given);
        let implied = match (rubric.scale, self.labelled.passed) {
            (_, false) if !weakest => None,
            (Scale::PassFail, passed) => Some(passed.into()),
            (scale, true) => Some(bar.midpoint(scale.top()).ceil()),
            (scale, false) => Some(bar.midpoint(scale.bottom()).floor()),
        };
        let score = self.labelled.people.score(form, index).or(implied)?;
        (reaches(score, bar) != reaches(given, bar)).then_some(score)
    }

    /// `None` where an example could not hold all that the judge saw.
    fn example(&self, criterion: &Criterion, score: f64, spec: &Spec) -> Option<Example> {
        let sees = |field: &str| criterion.fields.is_empty() || criterion.fields.iter().any(|own| own == field);
        let text = |field| spec.setting.text(&self.shown, field).filter(|_| sees(field)).map(String::from);
        let example = Example {
            input: text("input").unwrap_or_default(),
            context: text("context"),
            reference: text("reference"),
            output: text("output")?,
            score,
            explanation: self.note(spec).map(str::to_owned),
        };
        let whole = text("history").or(text("trace")).is_none()
            && criterion.fields.iter().all(|field| USUAL_FIELDS.contains(&field.as_str()));
        (whole && json!(example).to_string().len() <= MAX_EXAMPLE_BYTES).then_some(example)
    }
}

/// The candidate with worked examples from the misses, and the cases that they show.
fn add_examples(base: &Candidate, misses: &[Miss<'_>], form: &Form<'_>, spec: &Spec) -> (Candidate, Vec<usize>) {
    let (mut candidate, mut shown) = (base.clone(), Vec::new());
    // A user's prompt may keep parts of a case from the judge, which an example would give away.
    let open = candidate.rubric.criteria.iter_mut().enumerate().filter(|(_, c)| c.prompt.is_none() && !c.is_gold());
    for (index, criterion) in open {
        let example = |miss: &Miss<'_>| {
            let score = miss.right_score(&base.rubric, index, form)?;
            Some((miss.index, miss.example(criterion, score, spec)?))
        };
        let (cases, examples): (Vec<_>, Vec<_>) = misses.iter().filter_map(example).take(MAX_EXAMPLES).unzip();
        if !examples.is_empty() {
            let plural = if examples.len() == 1 { "" } else { "s" };
            candidate.changes.push(format!("Gave {} {} worked example{plural}.", criterion.name, examples.len()));
        }
        criterion.examples.extend(examples);
        shown.extend(cases);
    }
    (candidate, shown)
}
