//! Summing up judged pairs: who won, how sure that is, and how far the judge's habits could explain it.

use assize_core::is_zero;
use assize_core::{
    Case, Error, Result,
    pairwise::{PairOutcome, Winner, labelled_winner, outputs, systems},
    show_score,
};
use assize_stats::{
    Clustered, Estimate,
    comparison::{Wins, mean},
};
use assize_store::{Kind, Run, Store, Totals};
use futures::TryStreamExt;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::{
    gate::{Gate, Range, Standing},
    panel::{Panel, PanelTally},
    rank::{Leaderboard, Tournament, question},
    summary::cluster,
};

/// How many causes of errors a summary keeps.
const CAUSES: usize = 5;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Comparison {
    /// All pairs, judged or not.
    pub cases: u64,
    pub a: u64,
    pub b: u64,
    pub tie: u64,
    pub flipped: u64,
    pub errors: u64,
    pub unjudged: u64,
    /// Questions that only one side answers. They are not among `cases`, and the gate counts them.
    #[serde(skip_serializing_if = "is_zero")]
    pub left_out: u64,
    /// Pairs with a warning from the screens.
    pub warned: u64,
    /// The ties that needed no call.
    pub identical: u64,
    /// Set when every pair has the same two systems on the same sides.
    pub system_a: Option<String>,
    pub system_b: Option<String>,
    /// B's share of the wins, with a tie or a flip as half.
    pub win_rate: Option<Estimate>,
    /// The same had both outputs been equally long.
    pub length_controlled_win_rate: Option<Estimate>,
    pub conclusion: String,
    /// How often the two orders agreed.
    pub consistency: Option<Estimate>,
    /// Of the replies that chose a side, the share that chose the output shown first.
    pub first_position_rate: Option<Estimate>,
    /// Of the wins between outputs of unequal length, the share that went to the longer.
    pub longer_win_rate: Option<Estimate>,
    /// How often a reply, in either order, matched the pair's label.
    pub accuracy: Option<Estimate>,
    pub panel: Option<Panel>,
    /// Set when the pairs are between several systems.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub leaderboard: Option<Leaderboard>,
    #[serde(flatten)]
    pub totals: Totals,
    /// The first causes of errors, each with its count.
    pub causes: IndexMap<String, u64>,
    pub notes: Vec<String>,
}

impl Comparison {
    /// The stored summary of a run that has ended, or else one of what is judged so far.
    pub async fn of(store: &Store, run: &Run) -> Result<Self> {
        if run.kind != Kind::Compare {
            return Err(Error::invalid(format!("run {} does not come from `compare`", run.id)));
        }
        match run.summary()? {
            Some(summary) => Ok(summary),
            None => Self::compute(store, run).await,
        }
    }

    pub(crate) async fn compute(store: &Store, run: &Run) -> Result<Self> {
        let mut tally = Tally { panel: PanelTally::of(&run.spec), ..Tally::default() };
        let mut rows = store.rows::<PairOutcome>(run);
        while let Some(row) = rows.try_next().await? {
            tally.add(&row.case, &row.outcome);
        }
        Ok(tally.finish(run))
    }

    /// The questions that have no result.
    pub fn undecided(&self) -> u64 {
        self.errors + self.unjudged + self.left_out
    }

    fn mostly_flipped(&self) -> bool {
        self.flipped > self.a + self.b + self.tie
    }

    /// B's win rate over all questions.
    fn range(&self) -> Range {
        let won = self.b as f64 + (self.tie + self.flipped) as f64 / 2.0;
        Range::new(won, self.undecided(), self.cases + self.left_out)
    }

    /// The range to lead with, where so many questions have no result that the win rate would mislead.
    pub fn leading_range(&self) -> Option<Range> {
        let is_needed = Range::is_needed(self.undecided(), self.cases + self.left_out);
        (is_needed && self.win_rate.is_some() && self.leaderboard.is_none()).then(|| self.range())
    }

    /// How B's win rate stands against the least that it must be.
    pub fn gate(&self, bar: f64) -> Gate {
        let (range, open) = (self.range(), self.undecided());
        let mut standing = Standing::between(range.low, range.high, bar);
        let without_flips = range.low - self.flipped as f64 / 2.0 / (self.cases + self.left_out) as f64;
        // A judge that follows the order of the outputs gives every system 50%, which is no evidence.
        let rests_on_flips = self.mostly_flipped() && Standing::between(without_flips, range.high, bar) > standing;
        let [worst, best, bar] = [range.low, range.high, bar].map(|rate| show_score(rate * 100.0));
        let because = match standing {
            _ if rests_on_flips => {
                standing = Standing::Unclear;
                format!("B's win rate reaches {bar}% only by the {} pairs in which the choice flipped", self.flipped)
            }
            _ if open > 0 => {
                format!("with {open} undecided, B's win rate could be {worst}% to {best}%, against a gate of {bar}%")
            }
            Standing::Holds => format!("B's win rate of {worst}% reaches {bar}%"),
            _ => format!("B's win rate of {worst}% is below {bar}%"),
        };
        Gate { name: "min_win_rate".into(), standing, because }
    }

    fn conclude(&self) -> String {
        if let Some(leaderboard) = &self.leaderboard {
            return leaderboard.conclusion();
        }
        let named = |side: &str, system: &Option<String>| match system {
            Some(system) => format!("{side} ({system}) is better"),
            None => format!("{side} is better"),
        };
        let (better, sign) = match self.win_rate {
            None => return "Cannot tell yet: no pair was judged.".to_owned(),
            Some(rate) if rate.low > 0.5 => (named("B", &self.system_b), 1.0),
            Some(rate) if rate.high < 0.5 => (named("A", &self.system_a), -1.0),
            Some(_) if self.identical == self.cases + self.left_out => {
                return "The outputs are identical in every pair.".to_owned();
            }
            Some(_) if self.mostly_flipped() => {
                return "Cannot tell yet: in most pairs the choice changed with the order or the judge.".to_owned();
            }
            Some(_) => return "Cannot tell yet which is better.".to_owned(),
        };
        match self.length_controlled_win_rate {
            _ if self.undecided() >= self.a.abs_diff(self.b) => {
                format!("Cannot tell yet: {better} so far, but the pairs with no result could reverse that.")
            }
            Some(rate) if (rate.value - 0.5) * sign <= 0.0 => format!("{better}, but not once length is held equal."),
            _ => format!("{better}."),
        }
    }
}

#[derive(Default)]
struct Tally {
    summary: Comparison,
    /// Clustered by group, and by question: the latter is for pairs between several systems.
    rates: [Rates; 2],
    panel: Option<PanelTally>,
    tournament: Tournament,
    too_many: Option<Error>,
    sides: Option<[Option<String>; 2]>,
    mixed: bool,
}

#[derive(Default)]
struct Rates {
    wins: Wins,
    consistency: Clustered,
    first: Clustered,
    longer: Clustered,
    accuracy: Clustered,
}

impl Rates {
    fn add(&mut self, case: &Case, outcome: &PairOutcome, cluster: Option<u64>) {
        let add =
            |rate: &mut Clustered, value: Option<f64>| value.into_iter().for_each(|value| rate.add(value, cluster));
        let whole = || outcome.votes.iter().filter(|vote| vote.winner != Winner::Error);
        add(&mut self.consistency, mean(whole().map(|vote| f64::from(vote.winner != Winner::Flipped))));
        let [first, second] = [0, 1].map(|place| whole().filter_map(|v| Some(v.by_position()?[place])).sum::<f64>());
        add(&mut self.first, (first + second > 0.0).then(|| first / (first + second)));
        let picks = whole().flat_map(|vote| [vote.a_first.winner, vote.b_first.winner]);
        let picks = picks.chain(outcome.votes.is_empty().then_some(Winner::Tie));
        add(&mut self.accuracy, labelled_winner(case).and_then(|label| mean(picks.map(|p| f64::from(p == label)))));

        let Some(score) = outcome.winner.score() else { return };
        let [a, b] = outputs(case).map(|output| output.chars().count() as f64);
        self.wins.add(score, b - a, cluster);
        add(&mut self.longer, (score != 0.5 && a != b).then(|| f64::from((score > 0.5) == (b > a))));
    }
}

impl Tally {
    fn add(&mut self, case: &Case, outcome: &PairOutcome) {
        let summary = &mut self.summary;
        *match outcome.winner {
            Winner::A => &mut summary.a,
            Winner::B => &mut summary.b,
            Winner::Tie => &mut summary.tie,
            Winner::Flipped => &mut summary.flipped,
            Winner::Error => &mut summary.errors,
        } += 1;
        summary.warned += u64::from(!outcome.warnings.is_empty());
        summary.identical += u64::from(outcome.votes.is_empty());
        let causes = &mut summary.causes;
        if outcome.winner == Winner::Error && (causes.len() < CAUSES || causes.contains_key(&outcome.because)) {
            *causes.entry(outcome.because.clone()).or_default() += 1;
        }
        let group = cluster(case.group.as_deref());
        self.rates[0].add(case, outcome, group);
        if let Some(panel) = &mut self.panel {
            panel.add(&outcome.votes.iter().map(|v| (v.judge.as_str(), v.winner.score())).collect::<Vec<_>>(), group);
        }

        let names = systems(case);
        let sides = self.sides.get_or_insert_with(|| names.map(|name| name.map(str::to_owned)));
        self.mixed |= sides.each_ref().map(Option::as_deref) != names;
        if let [Some(a), Some(b)] = names {
            let question = question(case.group.as_deref(), [&case.input, ""]);
            self.rates[1].add(case, outcome, question);
            self.too_many = self.tournament.add([a, b], outcome.winner, question).err().or(self.too_many.take());
        }
    }

    fn finish(self, run: &Run) -> Comparison {
        let mut summary = self.summary;
        summary.cases = run.spec.input.cases;
        let judged = summary.a + summary.b + summary.tie + summary.flipped + summary.errors;
        summary.unjudged = summary.cases.saturating_sub(judged);
        summary.left_out = run.spec.input.cases_left_out;
        summary.totals = run.totals.clone();
        summary.notes = run.spec.notes.clone();
        summary.panel = self.panel.map(PanelTally::finish);
        if self.mixed {
            match self.too_many.map_or_else(|| self.tournament.finish(), Err) {
                Ok(leaderboard) => summary.leaderboard = Some(leaderboard),
                Err(error) => summary.notes.push(format!("The systems are not ranked: {}.", error.message)),
            }
        } else {
            [summary.system_a, summary.system_b] = self.sides.unwrap_or_default();
        }
        let [by_group, by_question] = self.rates;
        let all_ranked = summary.leaderboard.as_ref().is_some_and(|board| board.votes + board.skipped == judged);
        let rates = if all_ranked { by_question } else { by_group };
        summary.win_rate = rates.wins.rate();
        summary.length_controlled_win_rate = rates.wins.length_controlled();
        summary.consistency = rates.consistency.rate();
        summary.first_position_rate = rates.first.rate();
        summary.longer_win_rate = rates.longer.rate();
        summary.accuracy = rates.accuracy.rate();
        summary.conclusion = summary.conclude();
        summary
    }
}
