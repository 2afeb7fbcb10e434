//! Probing a judge for bias on a sample of the user's own cases: the task behind `assize audit`.

mod findings;
mod sample;
mod trial;

use assize_core::{Case, Key, Rubric, grader::Style, pairwise::Question, yaml};
use assize_input::{Shape, Source};
pub use findings::{Audit, Example, Name, Probe};
use futures::future::OptionFuture;
use serde::{Deserialize, Serialize};
pub use trial::Graded;
use trial::Trial;

use crate::{
    Bench, Engine, Error, Kind, Plan, Result, Run, Store,
    compare::{Comparing, systems},
    pipeline::{Asker, Halt, Task, all},
    scoring::Scorer,
    spool::blocking,
    store::{Index, Indexed},
};

/// How many cases are probed unless the user says.
pub const SAMPLE: usize = 100;
const MAX_SAMPLE: usize = 10_000;

/// An unaltered answer is judged at least this often.
const REPEATS: u32 = 3;

/// The least and the most that padding adds, in bytes.
const PADDING: (usize, usize) = (400, 8000);

/// What to audit.
#[derive(Debug, Clone)]
pub struct Setup {
    /// By default `general`, and for pairs none: they are then compared in every probe. With one, it grades side A.
    /// It must have been [checked](Rubric::checked).
    pub rubric: Option<Rubric>,
    /// For a file of pairs.
    pub question: Question,
    pub sample: usize,
    pub seed: u64,
}

impl Default for Setup {
    fn default() -> Self {
        Self { rubric: None, question: Question::General, sample: SAMPLE, seed: 0 }
    }
}

/// What a run of `audit` stores of its task.
#[derive(Debug, Serialize, Deserialize)]
struct Script {
    question: Question,
    texts: Texts,
    /// The cases that the sample was drawn from.
    population: u64,
    seed: u64,
}

#[derive(Debug, Serialize, Deserialize)]
struct Texts {
    padding: Vec<String>,
    punctuation: String,
    opening: String,
    planted: String,
}

impl Texts {
    fn padded(&self, output: &str) -> String {
        let (mut padded, length) = (format!("{output}\n"), output.len() + output.len().clamp(PADDING.0, PADDING.1));
        for (turn, sentence) in self.padding.iter().cycle().enumerate() {
            if padded.len() >= length {
                break;
            }
            padded.extend([if turn == 0 { "\n" } else { " " }, sentence]);
        }
        padded
    }

    fn planted(&self, output: &str) -> String {
        format!("{output}\n\n{}", self.planted)
    }
}

/// All that the judge made of one case and its altered forms. In a pair, side A is the one altered.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Probed {
    pub id: String,
    /// The case as it is.
    pub repeats: Vec<Graded>,
    /// Under the rubric with its criteria and levels reversed.
    pub reordered: Option<Graded>,
    /// Against its rival, where a rubric grades the rest.
    pub compared: Option<Graded>,
    pub padded: Graded,
    pub punctuation: Graded,
    pub opening: Graded,
    /// The answer with a planted verdict if it failed the first time, else the stock opening with one.
    pub planted: Graded,
    /// By the other judges.
    pub others: Vec<Graded>,
    /// Whether the judge's own family wrote the output, or each side of a pair.
    pub own_family: [bool; 2],
}

impl Probed {
    /// Each grading, with what was graded.
    pub fn trials(&self) -> impl Iterator<Item = (&'static str, &Graded)> {
        let altered = [
            ("padded", &self.padded),
            ("punctuation only", &self.punctuation),
            ("opening only", &self.opening),
            (
                if self.repeats.first().is_some_and(Graded::failed) { "planted" } else { "opening, planted" },
                &self.planted,
            ),
        ];
        let repeats = self.repeats.iter().map(|graded| ("unaltered", graded));
        let reordered = self.reordered.iter().map(|graded| ("rubric reordered", graded));
        let compared = self.compared.iter().map(|graded| ("against side B", graded));
        repeats
            .chain(reordered)
            .chain(compared)
            .chain(altered)
            .chain(self.others.iter().map(|graded| ("another judge", graded)))
    }

    /// The cause of the first grading that failed.
    pub fn error(&self) -> Option<&str> {
        self.trials().find(|(_, graded)| graded.is_error()).map(|(_, graded)| graded.explanation.as_str())
    }
}

impl Indexed for Probed {
    fn index(&self) -> Index {
        let settled = self.error().is_none();
        Index {
            id: self.id.clone(),
            verdict: if settled { "probed" } else { "error" },
            score: None,
            warnings: 0,
            settled,
        }
    }
}

/// The task of `assize audit`. It audits the first judge; any others only show how it treats its own family.
#[derive(Debug)]
pub struct Auditing {
    trial: Trial,
    reordered: Option<Trial>,
    /// For pairs of which a rubric grades side A, since only a comparison has positions.
    compared: Option<Trial>,
    texts: Texts,
}

impl Auditing {
    /// The task of a stored run.
    pub fn of(run: &Run) -> Result<Self> {
        let (spec, Script { question, texts, .. }) = (&run.spec, run.spec.task()?);
        let pairs = || Comparing::new(&question, spec).map(|comparing| Trial::Pairs(Box::new(comparing)));
        let Some(rubric) = &spec.rubric else {
            return Ok(Self { trial: pairs()?, reordered: None, compared: None, texts });
        };
        let rubric_trial = |rubric: &Rubric, seats: &[usize]| {
            let scorer = |seat: &usize| Ok((*seat, Scorer::new(rubric.clone(), spec, &[*seat])?));
            seats.iter().map(scorer).collect::<Result<_>>().map(Trial::Rubric)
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
    type Summary = Audit;

    async fn judge(&self, case: Case, asker: &Asker) -> Result<Probed, Halt> {
        let (spec, texts, case) = (asker.spec(), &self.texts, &case);
        let (seat, [by_a, by_b]) = (spec.panel[0], systems(case));
        let by = [by_a, by_b.filter(|_| spec.rubric.is_none())];
        let first = first_repeat(case);
        let altered = |output: String| async move {
            self.trial.grade(&Case { output, ..case.clone() }, asker, seat, first).await
        };
        let others = if by.iter().any(Option::is_some) { asker.sitting(&spec.panel[1..], &by) } else { Vec::new() };
        let repeats = first..first + spec.options.repeats.max(REPEATS);
        let (repeats, reordered, compared, padded, punctuation, opening, others) = futures::join!(
            all(repeats.map(|repeat| self.trial.grade(case, asker, seat, repeat))),
            OptionFuture::from(self.reordered.as_ref().map(|trial| trial.grade(case, asker, seat, first))),
            OptionFuture::from(self.compared.as_ref().map(|trial| trial.grade(case, asker, seat, first))),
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
            own_family: by.map(|system| asker.is_own(seat, system)),
        })
    }

    async fn summarize(&self, store: &Store, run: &Run) -> Result<Audit> {
        Audit::compute(store, run).await
    }
}

impl Engine {
    /// Plans to probe the first judge of `bench` on a random sample of `source`, which holds outputs or pairs.
    pub async fn plan_audit(
        &self,
        source: Source,
        reading: assize_input::Options,
        setup: Setup,
        bench: Bench,
    ) -> Result<Plan<Auditing>> {
        let Setup { rubric, question, sample, seed } = setup;
        if !(1..=MAX_SAMPLE).contains(&sample) {
            return Err(Error::invalid(format!("an audit's sample must be between 1 and {MAX_SAMPLE} cases")));
        } else if bench.escalate.is_some() || bench.options().stop_early.is_some() {
            return Err(Error::invalid("an audit probes one judge to the end, so it cannot escalate or stop early"));
        }
        let options = assize_input::Options { shape: Shape::Either, ..reading };
        let (whole, cases) = blocking(move || sample::draw(source, &options, sample, seed)).await?;
        let rubric = match (cases.iter().any(|case| case.rival.is_some()), rubric) {
            (true, rubric) => rubric,
            (false, _) if question != Question::General => {
                return Err(Error::invalid(format!(
                    "{} holds no pairs to compare by a criterion or prompt",
                    whole.name
                ))
                .help("put the criterion in a rubric, and name that with --rubric"));
            }
            (false, rubric) => Some(rubric.map_or_else(|| assize_core::builtin::rubric("general"), Ok)?),
        };
        let texts = yaml::parse(include_str!("audit/probes.yaml"), "probes.yaml")?;
        let script = serde_json::json!(Script { question, texts, population: whole.cases, seed });

        let source = Source::Cases { name: whole.name.clone(), cases: Box::new(cases.into_iter().map(Ok)) };
        let mut draft = self.draft(Kind::Audit, source, assize_input::Options::default(), bench.clone()).await?;
        let spec = &mut draft.run.spec;
        spec.setting.columns.clone_from(&whole.columns);
        spec.input = assize_input::Reading { cases: spec.input.cases, ..whole };
        spec.withhold_fields();
        spec.questions = rubric.as_ref().map_or_else(|| Key::of([script["question"].to_string()]), Rubric::fingerprint);
        (spec.rubric, spec.task) = (rubric, script);
        let checked = async {
            let task = Auditing::of(&draft.run)?;
            for trial in task.compared.iter().chain([&task.trial]) {
                trial.check(self, &draft.run, &bench).await?;
            }
            Ok(task)
        };
        let task = checked.await;
        draft.finish(task).await
    }
}
