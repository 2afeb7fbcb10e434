//! Grading cases against a rubric: the task behind `assize judge`, and the part that suites and audits reuse.

use std::sync::Arc;

use assize_core::{
    Case, Grade, Outcome, Rubric, Status, Verdict, Vote, gold,
    grader::{Applies, Grader, Marked},
    privacy::{Privacy, Shown},
    verdict::{decide, empty_output, fold},
};
use assize_input::Source;
use futures::TryStreamExt;

use crate::{
    Bench, Engine, Error, Kind, Plan, Result, Run, Spec, Store,
    pipeline::{Asker, Halt, Query, Task, all},
    summary::Summary,
};

/// A rubric, ready for each judge that will grade by it.
#[derive(Debug)]
pub struct Scorer {
    rubric: Arc<Rubric>,
    panel: Vec<usize>,
    escalate: Option<usize>,
    /// By seat. Only the panel and the judge to escalate to have one.
    graders: Vec<Option<Grader>>,
}

impl Scorer {
    /// Refuses a rubric that one of the judges cannot grade, or that needs a withheld column.
    pub fn new(rubric: Rubric, spec: &Spec, panel: &[usize]) -> Result<Self> {
        let rubric = Privacy::new(None, &spec.options.withhold)?.without_withheld(rubric);
        let (rubric, setting) = (Arc::new(rubric), Arc::new(spec.setting.clone()));
        let escalate = spec.escalate.filter(|seat| !panel.contains(seat));
        let mut graders = Vec::new();
        for (seat, judge) in spec.judges.iter().enumerate() {
            let grades = panel.contains(&seat) || escalate == Some(seat);
            let grader = grades.then(|| Grader::new(rubric.clone(), judge.style, setting.clone())).transpose()?;
            grader.iter().try_for_each(|grader| grader.check_withheld(&spec.options.withhold))?;
            graders.push(grader);
        }
        Ok(Self { rubric, panel: panel.to_vec(), escalate, graders })
    }

    pub fn rubric(&self) -> &Rubric {
        &self.rubric
    }

    /// One of the graders, for the checks that do not depend on the judge.
    pub fn grader(&self) -> Result<&Grader> {
        self.graders.iter().flatten().next().ok_or_else(|| Error::invalid("no judge is named"))
    }

    /// The case's outcome over all of the run's repeats. It carries no warnings: see [`Asker::screen`].
    pub async fn outcome(&self, case: &Case, asker: &Asker) -> Result<Outcome, Halt> {
        self.outcome_over(case, asker, 0..asker.spec().options.repeats).await
    }

    /// The case's outcome when each sitting judge is asked once for each of `repeats`.
    pub async fn outcome_over(
        &self,
        case: &Case,
        asker: &Asker,
        repeats: std::ops::Range<u32>,
    ) -> Result<Outcome, Halt> {
        let about = |outcome| Outcome { system: case.system.clone(), group: case.group.clone(), ..outcome };
        if case.output.trim().is_empty() {
            return Ok(about(fold(case.id.clone(), vec![decide(&self.rubric, vec![empty_output()])])));
        }
        let shown = asker.shown(case);
        let sitting = asker.sitting(&self.panel, &[case.system.as_deref()]);
        let mut votes = Vec::new();
        for seat in sitting {
            votes.extend(repeats.clone().map(|repeat| self.vote(&shown, asker, seat, repeat, &[])));
        }
        let outcome = fold(case.id.clone(), all(votes).await?);
        let Some(seat) = self.escalate.filter(|_| outcome.verdict.passed().is_none()) else {
            return Ok(about(outcome));
        };

        // Grades that a lone first judge decided stand. A split panel has decided nothing.
        let decided = |grade: &&Grade| outcome.votes.is_empty() && grade.status.passed().is_some();
        let keep: Vec<_> = outcome.grades.iter().filter(decided).cloned().collect();
        let vote = Box::pin(self.vote(&shown, asker, seat, repeats.start, &keep)).await?;
        Ok(about(fold(case.id.clone(), vec![vote])))
    }

    async fn vote(
        &self,
        shown: &Shown<'_>,
        asker: &Asker,
        seat: usize,
        repeat: u32,
        keep: &[Grade],
    ) -> Result<Vote, Halt> {
        let judge = asker.spec().judges[seat].name.clone();
        let Some(grader) = &self.graders[seat] else { return Ok(Vote { judge, repeat, ..Vote::default() }) };
        let sheet = grader.sheet(shown, keep);
        let mut questions = Vec::with_capacity(sheet.asks.len());
        for ask in &sheet.asks {
            let query = Query { seat, repeat, label: &ask.label, request: &ask.request, about: shown };
            questions.push(asker.ask(query, |reply| grader.read(ask, shown, reply)));
        }
        let answers =
            all(questions).await?.into_iter().map(|answer| Marked { marks: answer.value, spend: answer.spend });
        let grades = grader.grades(sheet, answers.collect(), &judge);
        Ok(Vote { judge, repeat, ..decide(&self.rubric, grades) })
    }
}

/// The task of `assize judge`.
#[derive(Debug)]
pub struct Scoring(Scorer);

impl Scoring {
    /// The task of a stored run.
    pub fn of(run: &Run) -> Result<Self> {
        let rubric = run.spec.rubric.clone().ok_or_else(|| Error::invalid(format!("run {} has no rubric", run.id)))?;
        Scorer::new(rubric, &run.spec, &run.spec.panel).map(Self)
    }
}

impl Task for Scoring {
    type Outcome = Outcome;
    type Summary = Summary;

    async fn judge(&self, case: Case, asker: &Asker) -> Result<Outcome, Halt> {
        Ok(Outcome { warnings: asker.screen(&case), ..self.0.outcome(&case, asker).await? })
    }

    async fn summarize(&self, store: &Store, run: &Run) -> Result<Summary> {
        Summary::compute(store, run).await
    }
}

impl Engine {
    /// Plans to grade each case of `source` against `rubric`, which must have been [checked](Rubric::checked).
    pub async fn plan_judge(
        &self,
        source: Source,
        reading: assize_input::Options,
        rubric: Rubric,
        bench: Bench,
    ) -> Result<Plan<Scoring>> {
        let judges: Vec<_> = bench.panel().iter().map(|seat| bench.judge(*seat).clone()).collect();
        let mut draft = self.draft(Kind::Judge, source, reading, bench).await?;
        draft.run.spec.questions = rubric.fingerprint();
        draft.run.spec.rubric = Some(rubric);
        let checked = async {
            let task = Scoring::of(&draft.run)?;
            let notes = self.check_rubric(&draft.run, task.0.grader()?, &judges).await?;
            Ok((task, notes))
        };
        let task = checked.await.map(|(task, notes)| {
            draft.run.spec.notes = notes;
            task
        });
        draft.finish(task).await
    }

    /// Tries the rubric on the stored cases, so that its faults show before anything is spent. Gives notes for the user.
    pub async fn check_rubric(
        &self,
        run: &Run,
        grader: &Grader,
        judges: &[assize_judges::Judge],
    ) -> Result<Vec<String>> {
        grader.check_variables(&run.spec.input.headers)?;
        let criteria = &grader.rubric().criteria;
        // The criteria whose own prompt has fitted no case yet, each with what the last case lacked.
        let mut untried: Vec<_> = (0..criteria.len())
            .filter(|index| criteria[*index].prompt.is_some())
            .map(|index| (index, String::new()))
            .collect();
        let has_gold = criteria.iter().any(|criterion| criterion.is_gold());
        let has_systems = run.spec.input.columns.iter().any(|(field, _)| field == "system");
        let mut own_family = 0;
        let mut cases = self.store.cases(run);
        while (has_gold || has_systems || !untried.is_empty())
            && let Some((_, case)) = cases.try_next().await?
        {
            let place = || format!("{}, {}", run.spec.input.name, case.place.as_ref().unwrap_or(&case.id));
            if has_gold {
                gold::items(&case.reference).map_err(|error| error.at(place()))?;
            }
            for (index, _) in std::mem::take(&mut untried) {
                let at = |error: Error| error.at(format!("criterion `{}` on {}", criteria[index].name, place()));
                if let Applies::No { lacks } = grader.applies(index, &case).map_err(at)? {
                    untried.push((index, lacks));
                }
            }
            own_family += u64::from(case.system.is_some_and(|by| judges.iter().all(|judge| judge.is_family_of(&by))));
        }
        if let Some((index, lacks)) = untried.first() {
            return Err(Error::invalid(format!(
                "the prompt of `{}` needs `{lacks}`, and no case has it",
                criteria[*index].name
            ))
            .help("add that column, map it with --column FIELD=HEADER, or take it out of the prompt"));
        }
        let blind = (0..criteria.len()).filter(|index| !grader.shows_output(*index));
        let mut notes: Vec<_> = blind
            .map(|index| format!("The judge does not see the output when it grades {}.", criteria[index].name))
            .collect();
        if own_family > 0 {
            notes.push(format!(
                "{own_family} outputs were written by the judge's own model family, which judges tend to favour. \
                 Add a judge of another family, and this one will sit out for them."
            ));
        }
        Ok(notes)
    }
}

/// Whether an outcome is in review because nothing could check that its answer is right.
pub(crate) fn accuracy_unchecked(rubric: &Rubric, outcome: &Outcome) -> bool {
    let sufficient =
        |grade: &Grade| rubric.criteria.iter().any(|c| c.name == grade.criterion && c.sufficient != Some(false));
    outcome.verdict == Verdict::Review
        && outcome.grades.iter().all(|grade| grade.status == Status::Skipped || !sufficient(grade))
}
