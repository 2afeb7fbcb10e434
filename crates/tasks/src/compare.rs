//! Asking which of two outputs is better, in both orders: the task behind `assize compare`.

mod join;

use std::sync::Arc;

use assize_analysis::spool::blocking;
use assize_core::{
    Case, Error, Key, Result,
    grading::{Style, needs_chat_judge},
    pairwise::{Comparer, Order, PairOutcome, PairQuestion, PairVote, Pick, Winner, outputs, systems},
    privacy::Shown,
};
use assize_input::{Shape, Source};
use assize_pipeline::{Asker, Draft, Halt, JudgeSet, Plan, Planner, Query, Questions, Task, all};
use assize_store::{Kind, Run, Spec, Store};
use futures::{TryStreamExt, future::ready};
use serde_json::json;

/// The task of `assize compare`.
#[derive(Debug)]
pub struct Comparing(Comparer);

impl Comparing {
    /// The task of a stored run.
    pub fn of(run: &Run) -> Result<Self> {
        Self::new(&run.spec.task()?, &run.spec)
    }

    /// Refuses a judge that cannot compare, and a question that needs a withheld column.
    pub(crate) fn new(question: &PairQuestion, spec: &Spec) -> Result<Self> {
        for judge in &spec.judges {
            match judge.style {
                Style::Chat | Style::SingleCall => {}
                Style::Embedded => return Err(needs_chat_judge("which of two outputs is better")),
                Style::Decisions => {
                    return Err(Error::invalid(format!("`{}` grades one output, and cannot compare two", judge.name))
                        .help("name a chat model with --judge"));
                }
            }
        }
        let comparer = Comparer::new(question, Arc::new(spec.setting.clone()), &spec.input.headers)?;
        comparer.check_withheld(&spec.options.withhold).map(|()| Self(comparer))
    }

    /// What one judge makes of a pair, as [`Asker::shown`] gives it, in both orders.
    pub(crate) async fn vote(
        &self,
        shown: &Shown<'_>,
        asker: &Asker,
        index: usize,
        repeat: u32,
    ) -> Result<PairVote, Halt> {
        let _room = asker.make_room(2 * shown.size()).await?;
        let pick = |order: Order| async move {
            let failed = |explanation| Pick { winner: Winner::Error, explanation };
            let request = match self.0.request(shown, order) {
                Ok(request) => request,
                Err(error) => return Ok(failed(error.message)),
            };
            let label = if order == Order::AFirst { "A first" } else { "B first" };
            let query = Query { judge: index, repeat, label, request: &request, about: shown };
            Ok(asker.ask(query, |reply| self.0.read(shown, order, reply)).await?.value.unwrap_or_else(failed))
        };
        let (a_first, b_first) = futures::join!(pick(Order::AFirst), pick(Order::BFirst));
        Ok(PairVote::new(asker.spec().judges[index].name.clone(), repeat, [a_first?, b_first?]))
    }

    async fn outcome(&self, case: &Case, asker: &Asker) -> Result<PairOutcome, Halt> {
        let ([a, b], spec) = (outputs(case), asker.spec());
        if a == b && case.unreadable.is_none() {
            return Ok(PairOutcome::fold(case, Vec::new()));
        }
        let (shown, mut votes) = (asker.shown(case), Vec::new());
        for index in asker.impartial(&spec.panel, &systems(case)) {
            for repeat in 0..spec.options.repeats {
                votes.push(self.vote(&shown, asker, index, repeat));
            }
        }
        let outcome = PairOutcome::fold(case, all(votes).await?);
        match spec.escalate.filter(|_| matches!(outcome.winner, Winner::Flipped | Winner::Error)) {
            Some(index) => Ok(PairOutcome::fold(case, vec![Box::pin(self.vote(&shown, asker, index, 0)).await?])),
            None => Ok(outcome),
        }
    }

    /// Tries the user's prompt on every pair, and notes those that the judges' own family had a hand in.
    pub(crate) async fn check(&self, store: &Store, run: &Run, judges: &JudgeSet) -> Result<Vec<String>> {
        let (mut cases, mut own_family) = (store.cases(run), 0);
        while let Some((_, case)) = cases.try_next().await? {
            if self.0.has_prompt() {
                let place = || format!("{}, {}", run.spec.input.name, case.place.as_ref().unwrap_or(&case.id));
                self.0.request(&case, Order::AFirst).map_err(|error| error.at(place()))?;
            }
            let related =
                |index: &usize| systems(&case).into_iter().flatten().any(|by| judges.get(*index).is_family_of(by));
            own_family += u64::from(judges.panel.iter().all(related));
        }
        let note = format!(
            "In {own_family} pairs, every judge is of the model family that wrote one of the outputs, which judges \
             tend to favour. Add a judge of another family, and the others will sit out for those pairs."
        );
        Ok((own_family > 0).then_some(note).into_iter().collect())
    }
}

impl Task for Comparing {
    type Outcome = PairOutcome;

    async fn judge(&self, case: Case, asker: &Asker) -> Result<PairOutcome, Halt> {
        Ok(PairOutcome { warnings: asker.screen(&case), ..self.outcome(&case, asker).await? })
    }
}

/// Plans to compare the two outputs in each row of one source, or the outputs of several, one for each system.
pub async fn plan(
    planner: Planner,
    sources: Vec<Source>,
    reading: assize_input::Options,
    question: PairQuestion,
) -> Result<Plan> {
    let (source, mut joined) = match <[Source; 1]>::try_from(sources) {
        Ok([source]) => (source, join::Joined::default()),
        Err(sources) => {
            let options = assize_input::Options { shape: Shape::Single, ..reading.clone() };
            blocking(move || join::join(sources, &options)).await?
        }
    };
    let task = json!(question);
    let questions = Questions { kind: Kind::Compare, fingerprint: Key::of([task.to_string()]), rubric: None, task };
    let reading = assize_input::Options { shape: Shape::Pair, ..reading };
    let mut draft = planner.draft(questions, source, reading, |input| joined.describe(input)).await?;
    draft.run.spec.notes.append(&mut joined.notes);
    draft.run.spec.setting.columns.extend(joined.shared_columns());
    let checked = check(&draft).await;
    draft.finish(checked).await
}

async fn check(Draft { store, judges, run }: &Draft) -> Result<(Comparing, Vec<String>)> {
    let task = Comparing::of(run)?;
    let notes = task.check(store, run, judges).await?;
    if run.spec.gates.min_win_rate.is_some() && side_b_varies(store, run).await? {
        return Err(Error::invalid("the gate is on B's win rate, but side B is not the same system in every pair")
            .help("compare two systems: the present one as A, and the candidate as B"));
    }
    Ok((task, notes))
}

async fn side_b_varies(store: &Store, run: &Run) -> Result<bool> {
    let side_b = |(_, case): (u64, Case)| case.rival.and_then(|rival| rival.system);
    let first = store.cases(run).map_ok(side_b).try_next().await?.flatten();
    store.cases(run).map_ok(side_b).try_any(|system| ready(system != first)).await
}
