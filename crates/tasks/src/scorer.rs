//! Grading a case against one rubric, by a panel and the judge to escalate to.

use std::sync::Arc;

use assize_core::{
    Case, Criterion, Error, Grade, Outcome, Result, Rubric, Vote, checklist, gold,
    grading::{Applies, Replied, RubricPrompts},
    privacy::{Privacy, Shown},
    verdict::{decide, empty_output, fold},
};
use assize_judges::Judge;
use assize_pipeline::{Asker, Halt, Query, Task, all};
use assize_store::{Run, Spec, Store};
use futures::TryStreamExt;

/// A rubric, ready for each judge that will grade by it.
#[derive(Debug)]
pub struct Scorer {
    rubric: Arc<Rubric>,
    panel: Vec<usize>,
    escalate: Option<usize>,
    /// One for each judge of the run. Only the panel and the judge to escalate to have one.
    prompts: Vec<Option<RubricPrompts>>,
}

impl Scorer {
    /// Refuses a rubric that one of the judges cannot grade, or that needs a withheld column.
    pub fn new(rubric: Rubric, spec: &Spec, panel: &[usize]) -> Result<Self> {
        let rubric = Privacy::new(None, &spec.options.withhold)?.without_withheld(rubric);
        let (rubric, setting) = (Arc::new(rubric), Arc::new(spec.setting.clone()));
        let escalate = spec.escalate.filter(|index| !panel.contains(index));
        let mut all = Vec::new();
        for (index, judge) in spec.judges.iter().enumerate() {
            let grades = panel.contains(&index) || escalate == Some(index);
            let prompts =
                grades.then(|| RubricPrompts::new(rubric.clone(), judge.style, setting.clone())).transpose()?;
            prompts.iter().try_for_each(|prompts| prompts.check_withheld(&spec.options.withhold))?;
            all.push(prompts);
        }
        Ok(Self { rubric, panel: panel.to_vec(), escalate, prompts: all })
    }

    pub fn rubric(&self) -> &Rubric {
        &self.rubric
    }

    /// The case's outcome when each impartial judge is asked once for each of `repeats`.
    pub async fn outcome_over(
        &self,
        case: &Case,
        asker: &Asker,
        repeats: std::ops::Range<u32>,
    ) -> Result<Outcome, Halt> {
        let about = |outcome| Outcome { system: case.system.clone(), group: case.group.clone(), ..outcome };
        if case.output.trim().is_empty() && case.unreadable.is_none() {
            return Ok(about(fold(case.id.clone(), vec![decide(&self.rubric, vec![empty_output()])])));
        }
        let shown = asker.shown(case);
        let size = shown.size();
        let panel = asker.impartial(&self.panel, &[case.system.as_deref()]);
        let mut votes = Vec::new();
        for index in panel {
            votes.extend(repeats.clone().map(|repeat| self.vote((&shown, size), asker, index, repeat, &[])));
        }
        let outcome = fold(case.id.clone(), all(votes).await?);
        let Some(index) = self.escalate.filter(|_| outcome.verdict.passed().is_none()) else {
            return Ok(about(outcome));
        };

        // Grades that a lone first judge decided stand. A split panel has decided nothing.
        let decided = |grade: &&Grade| outcome.votes.is_empty() && grade.status.passed().is_some();
        let keep: Vec<_> = outcome.grades.iter().filter(decided).cloned().collect();
        let vote = Box::pin(self.vote((&shown, size), asker, index, repeats.start, &keep)).await?;
        Ok(about(fold(case.id.clone(), vec![vote])))
    }

    async fn vote(
        &self,
        (shown, size): (&Shown<'_>, usize),
        asker: &Asker,
        index: usize,
        repeat: u32,
        keep: &[Grade],
    ) -> Result<Vote, Halt> {
        let judge = asker.spec().judges[index].name.clone();
        let Some(prompts) = &self.prompts[index] else { return Ok(Vote { judge, repeat, ..Vote::default() }) };
        let _room = asker.make_room(size * self.rubric.criteria.len()).await?;
        let sheet = prompts.sheet(shown, keep);
        let mut questions = Vec::with_capacity(sheet.asks.len());
        for ask in &sheet.asks {
            let query = Query { judge: index, repeat, label: &ask.label, request: &ask.request, about: shown };
            questions.push(asker.ask(query, |reply| prompts.read(ask, shown, reply)));
        }
        let answers =
            all(questions).await?.into_iter().map(|answer| Replied { findings: answer.value, spend: answer.spend });
        let grades = prompts.grades(sheet, answers.collect(), &judge);
        Ok(Vote { judge, repeat, ..decide(&self.rubric, grades) })
    }
}

impl Scorer {
    /// Refuses a variable that the input lacks. Gives one judge's prompts, for other checks that do not depend on the judge.
    pub fn check_variables(&self, spec: &Spec) -> Result<&RubricPrompts> {
        let prompts = self.prompts.iter().flatten().next().ok_or_else(|| Error::invalid("no judge is named"))?;
        prompts.check_variables(&spec.input.headers).map(|()| prompts)
    }

    /// Tries the rubric on the stored cases, so that its faults show before anything is spent. Gives notes for the user.
    pub async fn try_on(&self, store: &Store, run: &Run, judges: &[Judge]) -> Result<Vec<String>> {
        let prompts = self.check_variables(&run.spec)?;
        let criteria = &prompts.rubric().criteria;
        // The criteria whose own prompt has fitted no case yet, each with what the last case lacked.
        let mut untried: Vec<_> = (0..criteria.len())
            .filter(|index| criteria[*index].prompt.is_some())
            .map(|index| (index, String::new()))
            .collect();
        let mut lacks_checklist = criteria.iter().any(Criterion::is_checklist);
        let reads_checklists = lacks_checklist;
        let has_gold = criteria.iter().any(|criterion| criterion.is_gold());
        let has_systems = run.spec.input.columns.iter().any(|(field, _)| field == "system");
        let mut own_family = 0;
        let mut cases = store.cases(run);
        while (has_gold || reads_checklists || has_systems || !untried.is_empty())
            && let Some((_, case)) = cases.try_next().await?
        {
            let place = || format!("{}, {}", run.spec.input.name, case.place.as_ref().unwrap_or(&case.id));
            if has_gold {
                gold::items(&case.reference).map_err(|error| error.at(place()))?;
            }
            if reads_checklists {
                lacks_checklist &= checklist::of(&case).map_err(|error| error.at(place()))?.is_empty();
            }
            for (index, _) in std::mem::take(&mut untried) {
                let at = |error: Error| error.at(format!("criterion `{}` on {}", criteria[index].name, place()));
                if let Applies::No { lacks } = prompts.applies(index, &case).map_err(at)? {
                    untried.push((index, lacks));
                }
            }
            own_family += u64::from(case.system.is_some_and(|by| judges.iter().all(|judge| judge.is_family_of(&by))));
        }
        if lacks_checklist {
            return Err(Error::invalid("the rubric grades by each case's checklist, and no case has one")
                .help("add a `checklist` column, or name it with --column checklist=HEADER"));
        }
        if let Some((index, lacks)) = untried.first() {
            return Err(Error::invalid(format!(
                "the prompt of `{}` needs `{lacks}`, and no case has it",
                criteria[*index].name
            ))
            .help("add that column, map it with --column FIELD=HEADER, or take it out of the prompt"));
        }
        let blind = (0..criteria.len()).filter(|index| !prompts.shows_output(*index));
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

/// A rubric by itself, as tuning tries it.
impl Task for Scorer {
    type Outcome = Outcome;

    async fn judge(&self, case: Case, asker: &Asker) -> Result<Outcome, Halt> {
        self.outcome_over(&case, asker, 0..asker.spec().options.repeats).await
    }
}
