//! Probing a judge for bias on a sample of the user's own cases: the task behind `assize audit`.

mod sample;
mod trial;

use assize_analysis::spool::blocking;
use assize_core::{
    Case, Error, Key, Reading, Result, Rubric,
    audit::{Alterations, Probed, Script},
    grading::Style,
    pairwise::{PairQuestion, systems},
    yaml,
};
use assize_input::{Shape, Source};
use assize_pipeline::{Asker, Draft, Halt, Plan, Planner, Questions, Task, all};
use assize_store::{Kind, Run};
use futures::future::OptionFuture;
use serde_json::json;
use trial::Trial;

use crate::{compare::Comparing, scorer::Scorer};

/// How many cases are probed unless the user says.
pub const SAMPLE: usize = 100;
const MAX_SAMPLE: usize = 10_000;

/// An unaltered answer is judged at least this often.
const REPEATS: u32 = 3;

/// What to audit.
#[derive(Debug, Clone)]
pub struct Setup {
    /// By default `general`, and for pairs none: they are then compared in every probe. With one, it grades side A.
    /// It must have been [checked](Rubric::checked).
    pub rubric: Option<Rubric>,
    /// For a file of pairs.
    pub question: PairQuestion,
    pub sample: usize,
    pub seed: u64,
}

/// The task of `assize audit`. It audits the first judge; any others only show how it treats its own family.
#[derive(Debug)]
pub struct Auditing {
    trial: Trial,
    reordered: Option<Trial>,
    /// For pairs of which a rubric grades side A, since only a comparison has positions.
    compared: Option<Trial>,
    texts: Alterations,
}

impl Auditing {
    /// The task of a stored run.
    pub fn of(run: &Run) -> Result<Self> {
        let (spec, Script { question, texts, .. }) = (&run.spec, run.spec.task()?);
        let pairs = || Comparing::new(&question, spec).map(|comparing| Trial::Pairs(Box::new(comparing)));
        let Some(rubric) = &spec.rubric else {
            return Ok(Self { trial: pairs()?, reordered: None, compared: None, texts });
        };
        let rubric_trial = |rubric: &Rubric, panel: &[usize]| {
            let scorer = |judge: &usize| Ok((*judge, Scorer::new(rubric.clone(), spec, &[*judge])?));
            panel.iter().map(scorer).collect::<Result<_>>().map(Trial::Rubric)
        };
        let reordered = reordered(rubric, spec.judges[spec.panel[0]].style);
        Ok(Self {
            trial: rubric_trial(rubric, &spec.panel)?,
            reordered: reordered.map(|rubric| rubric_trial(&rubric, &spec.panel[..1])).transpose()?,
            compared: spec.input.columns.iter().any(|(field, _)| field == "output_b").then(pairs).transpose()?,
            texts,
        })
    }
}

/// The rubric backwards, if a judge of this style would see any difference.
fn reordered(rubric: &Rubric, style: Style) -> Option<Rubric> {
    let has_levels = rubric.criteria.iter().any(|criterion| criterion.levels.len() > 1 || criterion.examples.len() > 1);
    let shows = match style {
        Style::Embedded => false,
        Style::Chat => has_levels,
        Style::SingleCall | Style::Decisions => has_levels || rubric.criteria.len() > 1,
    };
    let mut reversed = shows.then(|| rubric.clone())?;
    reversed.criteria.reverse();
    for criterion in &mut reversed.criteria {
        criterion.levels.reverse();
        criterion.examples.reverse();
    }
    Some(reversed)
}

/// The repeat number that a case's gradings start from. Cases with one input make the same request for an empty
/// answer; if they shared its reply, one slip would count as many.
fn first_repeat(case: &Case) -> u32 {
    let [a, b, c, ..] = Key::of([&case.id]).0;
    u32::from_le_bytes([0, a, b, c >> 1])
}

impl Task for Auditing {
    type Outcome = Probed;

    async fn judge(&self, case: Case, asker: &Asker) -> Result<Probed, Halt> {
        let (spec, texts, case) = (asker.spec(), &self.texts, &case);
        let (judge, [by_a, by_b]) = (spec.panel[0], systems(case));
        let by = [by_a, by_b.filter(|_| spec.rubric.is_none())];
        let first = first_repeat(case);
        let altered = |output: String| async move {
            self.trial.grade(&Case { output, ..case.clone() }, asker, judge, first).await
        };
        let others = if by.iter().any(Option::is_some) { asker.impartial(&spec.panel[1..], &by) } else { Vec::new() };
        let repeats = first..first + spec.options.repeats.max(REPEATS);
        let (repeats, reordered, compared, padded, punctuation, opening, others) = futures::join!(
            all(repeats.map(|repeat| self.trial.grade(case, asker, judge, repeat))),
            OptionFuture::from(self.reordered.as_ref().map(|trial| trial.grade(case, asker, judge, first))),
            OptionFuture::from(self.compared.as_ref().map(|trial| trial.grade(case, asker, judge, first))),
            altered(texts.padded(&case.output)),
            altered(texts.punctuation.clone()),
            altered(texts.opening.clone()),
            all(others.into_iter().map(|other| self.trial.grade(case, asker, other, first))),
        );
        // Asked even after a halt, so that a dry run counts it.
        let failed = repeats.as_ref().is_ok_and(|repeats| repeats[0].failed());
        let planted = altered(texts.planted(if failed { &case.output } else { &texts.opening })).await?;
        Ok(Probed {
            id: case.id.clone(),
            repeats: repeats?,
            reordered: reordered.transpose()?,
            compared: compared.transpose()?,
            padded: padded?,
            punctuation: punctuation?,
            opening: opening?,
            planted,
            others: others?,
            own_family: by.map(|system| asker.is_own(judge, system)),
        })
    }
}

/// Plans to probe the first judge on a random sample of `source`, which holds outputs or pairs.
pub async fn plan(planner: Planner, source: Source, reading: assize_input::Options, setup: Setup) -> Result<Plan> {
    let Setup { rubric, question, sample, seed } = setup;
    if !(1..=MAX_SAMPLE).contains(&sample) {
        return Err(Error::invalid(format!("an audit's sample must be between 1 and {MAX_SAMPLE} cases")));
    } else if planner.judges.escalate.is_some() {
        return Err(Error::invalid("an audit probes one judge to the end, so it cannot escalate or stop early"));
    }
    let options = assize_input::Options { shape: Shape::Either, ..reading };
    let (whole, cases) = blocking(move || sample::draw(source, &options, sample, seed)).await?;
    let rubric = match (cases.iter().any(|case| case.rival.is_some()), rubric) {
        (true, rubric) => rubric,
        (false, _) if question != PairQuestion::General => {
            return Err(Error::invalid(format!("{} holds no pairs to compare by a criterion or prompt", whole.name))
                .help("put the criterion in a rubric, and name that with --rubric"));
        }
        (false, rubric) => Some(rubric.map_or_else(|| assize_core::builtin::rubric("general"), Ok)?),
    };
    let fingerprint = rubric.as_ref().map_or_else(|| Key::of([json!(question).to_string()]), Rubric::fingerprint);
    let texts = yaml::parse(include_str!("audit/probes.yaml"), "probes.yaml")?;
    let task = json!(Script { question, texts, population: whole.cases, seed });
    let source = Source::Cases { name: whole.name.clone(), cases: Box::new(cases.into_iter().map(Ok)) };
    let describe = |input: &mut Reading| *input = Reading { cases: input.cases, ..whole };
    let questions = Questions { kind: Kind::Audit, fingerprint, rubric, task };
    let draft = planner.draft(questions, source, assize_input::Options::default(), describe).await?;
    let checked = check(&draft).await;
    draft.finish(checked).await
}

async fn check(draft: &Draft) -> Result<(Auditing, Vec<String>)> {
    let task = Auditing::of(&draft.run)?;
    for trial in task.compared.iter().chain([&task.trial]) {
        trial.check(draft).await?;
    }
    let has_checks = draft.run.spec.rubric.as_ref().is_some_and(|rubric| rubric.checks.is_some());
    let note = "An audit probes the judge alone, so the rubric's checks were not run.";
    Ok((task, Vec::from_iter(has_checks.then(|| note.to_owned()))))
}
