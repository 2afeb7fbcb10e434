//! Asking which of two outputs is better, in both orders: the task behind `assize compare`.

mod join;
mod summary;

use std::sync::Arc;

use assize_core::{
    Case, Key,
    grader::{Style, needs_chat_judge},
    pairwise::{Comparer, Order, PairOutcome, PairVote, Pick, Question, Winner, outputs},
    privacy::Shown,
};
use assize_input::{Shape, Source};
use futures::{TryStreamExt, future::ready};
pub use summary::Comparison;

use crate::{
    Bench, Engine, Error, Kind, Plan, Result, Run, Spec, Store,
    pipeline::{Asker, Halt, Query, Task, all},
    spool::blocking,
    store::{Index, Indexed},
};

/// The task of `assize compare`.
#[derive(Debug)]
pub struct Comparing(Comparer);

impl Indexed for PairOutcome {
    fn index(&self) -> Index {
        let settled = self.votes.iter().all(|vote| vote.winner != Winner::Error);
        let (id, warnings) = (self.id.clone(), self.warnings.len());
        Index { id, verdict: self.winner.name(), score: self.winner.score(), warnings, settled }
    }
}

impl Comparing {
    /// The task of a stored run.
    pub fn of(run: &Run) -> Result<Self> {
        Self::new(&run.spec.task()?, &run.spec)
    }

    /// Refuses a judge that cannot compare, and a question that needs a withheld column.
    pub(crate) fn new(question: &Question, spec: &Spec) -> Result<Self> {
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

    /// What the judge in `seat` makes of a pair, as [`Asker::shown`] gives it, in both orders.
    pub(crate) async fn vote(
        &self,
        shown: &Shown<'_>,
        asker: &Asker,
        seat: usize,
        repeat: u32,
    ) -> Result<PairVote, Halt> {
        let pick = |order: Order| async move {
            let failed = |explanation| Pick { winner: Winner::Error, explanation };
            let request = match self.0.request(shown, order) {
                Ok(request) => request,
                Err(error) => return Ok(failed(error.message)),
            };
            let label = if order == Order::AFirst { "A first" } else { "B first" };
            let query = Query { seat, repeat, label, request: &request, about: shown };
            Ok(asker.ask(query, |reply| self.0.read(shown, order, reply)).await?.value.unwrap_or_else(failed))
        };
        let (a_first, b_first) = futures::join!(pick(Order::AFirst), pick(Order::BFirst));
        Ok(PairVote::new(asker.spec().judges[seat].name.clone(), repeat, [a_first?, b_first?]))
    }

    async fn outcome(&self, case: &Case, asker: &Asker) -> Result<PairOutcome, Halt> {
        let ([a, b], spec) = (outputs(case), asker.spec());
        if a == b {
            return Ok(PairOutcome::fold(case, Vec::new()));
        }
        let (shown, mut votes) = (asker.shown(case), Vec::new());
        for seat in asker.sitting(&spec.panel, &systems(case)) {
            for repeat in 0..spec.options.repeats {
                votes.push(self.vote(&shown, asker, seat, repeat));
            }
        }
        let outcome = PairOutcome::fold(case, all(votes).await?);
        match spec.escalate.filter(|_| matches!(outcome.winner, Winner::Flipped | Winner::Error)) {
            Some(seat) => Ok(PairOutcome::fold(case, vec![Box::pin(self.vote(&shown, asker, seat, 0)).await?])),
            None => Ok(outcome),
        }
    }

    /// Tries the user's prompt on every pair, and notes those that the judges' own family had a hand in.
    pub(crate) async fn check(&self, store: &Store, run: &Run, bench: &Bench) -> Result<Vec<String>> {
        let (mut cases, mut own_family) = (store.cases(run), 0);
        while let Some((_, case)) = cases.try_next().await? {
            if self.0.has_prompt() {
                let place = || format!("{}, {}", run.spec.input.name, case.place.as_ref().unwrap_or(&case.id));
                self.0.request(&case, Order::AFirst).map_err(|error| error.at(place()))?;
            }
            let related =
                |seat: &usize| systems(&case).into_iter().flatten().any(|by| bench.judge(*seat).is_family_of(by));
            own_family += u64::from(bench.panel().iter().all(related));
        }
        let note = format!(
            "In {own_family} pairs, every judge is of the model family that wrote one of the outputs, which judges \
             tend to favour. Add a judge of another family, and the others will sit out for those pairs."
        );
        Ok((own_family > 0).then_some(note).into_iter().collect())
    }
}

/// Who wrote each side of a pair.
pub(crate) fn systems(case: &Case) -> [Option<&str>; 2] {
    [case.system.as_deref(), case.rival.as_ref().and_then(|rival| rival.system.as_deref())]
}

/// The side that a person chose, where the pair has a label that names one.
pub(crate) fn labelled_winner(case: &Case) -> Option<Winner> {
    let label = case.label.as_ref()?;
    let text = label.as_str().map_or_else(|| label.to_string(), str::to_owned);
    Winner::read(&text, systems(case).map(Option::unwrap_or_default))
}

impl Task for Comparing {
    type Outcome = PairOutcome;
    type Summary = Comparison;

    async fn judge(&self, case: Case, asker: &Asker) -> Result<PairOutcome, Halt> {
        Ok(PairOutcome { warnings: asker.screen(&case), ..self.outcome(&case, asker).await? })
    }

    async fn summarize(&self, store: &Store, run: &Run) -> Result<Comparison> {
        Comparison::compute(store, run).await
    }
}

impl Plan<Comparing> {
    /// Refuses to gate B's win rate where side B is not one system, before anything is spent.
    pub async fn for_gate(self, store: &Store) -> Result<Self> {
        let side_b = |(_, case): (u64, Case)| case.rival.and_then(|rival| rival.system);
        let first = store.cases(&self.run).map_ok(side_b).try_next().await?.flatten();
        let differs = |system: Option<String>| ready(system != first);
        if !store.cases(&self.run).map_ok(side_b).try_any(differs).await? {
            return Ok(self);
        }
        self.discard().await?;
        Err(Error::invalid("the gate is on B's win rate, but side B is not the same system in every pair")
            .help("compare two systems: the present one as A, and the candidate as B"))
    }
}

impl Engine {
    /// Plans to compare the two outputs in each row of one source, or the outputs of several, one for each system.
    pub async fn plan_compare(
        &self,
        sources: Vec<Source>,
        reading: assize_input::Options,
        question: Question,
        bench: Bench,
    ) -> Result<Plan<Comparing>> {
        if bench.options().stop_early.is_some() {
            return Err(Error::invalid("a comparison cannot stop early: it has no pass rate"));
        }
        let (source, joined) = match <[Source; 1]>::try_from(sources) {
            Ok([source]) => (source, None),
            Err(sources) => {
                let options = assize_input::Options { shape: Shape::Single, ..reading.clone() };
                blocking(move || join::join(sources, &options)).await.map(|(source, joined)| (source, Some(joined)))?
            }
        };
        let reading = assize_input::Options { shape: Shape::Pair, ..reading };
        let mut draft = self.draft(Kind::Compare, source, reading, bench.clone()).await?;
        let spec = &mut draft.run.spec;
        joined.into_iter().for_each(|joined| joined.record(spec));
        spec.withhold_fields();
        spec.task = serde_json::json!(question);
        spec.questions = Key::of([spec.task.to_string()]);
        let checked = async {
            let task = Comparing::of(&draft.run)?;
            task.check(&self.store, &draft.run, &bench).await.map(|notes| (task, notes))
        };
        let task = checked.await.map(|(task, notes)| {
            draft.run.spec.notes.extend(notes);
            task
        });
        draft.finish(task).await
    }
}
