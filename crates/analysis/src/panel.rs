//! The figures of a panel: how far its judges agree, which of them is lenient, and what their votes are worth.

use assize_core::{Outcome, Verdict};
use assize_stats::comparison::{Ballots, Concord, Leaning, mean};
use assize_store::Spec;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Panel {
    #[serde(flatten)]
    pub concord: Concord,
    pub judges: Vec<Member>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Member {
    pub judge: String,
    /// The cases that it left to the others, since its own model family wrote the output.
    pub sat_out: u64,
    #[serde(flatten)]
    pub leaning: Leaning,
}

/// A panel's figures in the making.
#[derive(Debug)]
pub struct PanelTally {
    /// Each judge, with the cases that it sat out.
    judges: Vec<(String, u64)>,
    ballots: Ballots,
}

impl PanelTally {
    /// `None` for a lone judge. Also where split cases are escalated: their votes are replaced, and the rest would
    /// show an agreement that the panel does not have.
    pub fn of(spec: &Spec) -> Option<Self> {
        let judges: Vec<_> = spec.panel_names().into_iter().map(|name| (name.to_owned(), 0)).collect();
        (judges.len() > 1 && spec.escalate.is_none()).then(|| Self { ballots: Ballots::new(judges.len()), judges })
    }

    pub fn add_outcome(&mut self, outcome: &Outcome, cluster: Option<u64>) {
        let value = |verdict: Verdict| verdict.passed().map(f64::from);
        // Where one judge sat alone there are no votes, and its name is on the grades.
        let alone = outcome.grades.iter().find_map(|grade| grade.judge.as_deref()).filter(|_| outcome.votes.is_empty());
        let votes = outcome.votes.iter().map(|vote| (vote.judge.as_str(), value(vote.verdict)));
        self.add(&votes.chain(alone.map(|judge| (judge, value(outcome.verdict)))).collect::<Vec<_>>(), cluster);
    }

    /// Adds a case's votes, each with its judge. A judge's repeats make one vote: that of most of them.
    pub fn add(&mut self, votes: &[(&str, Option<f64>)], cluster: Option<u64>) {
        if !votes.iter().any(|(name, _)| self.judges.iter().any(|(judge, _)| judge == name)) {
            return;
        }
        let ballot = |(judge, sat_out): &mut (String, u64)| {
            let own: Vec<_> = votes.iter().filter(|(name, _)| name == judge).map(|(_, vote)| *vote).collect();
            *sat_out += u64::from(own.is_empty());
            mean(own.into_iter().flatten()).map(|vote| if vote == 0.5 { vote } else { vote.round() })
        };
        self.ballots.add(&self.judges.iter_mut().map(ballot).collect::<Vec<_>>(), cluster);
    }

    pub fn finish(self) -> Panel {
        let members = self.judges.into_iter().zip(self.ballots.leanings());
        let judges = members.map(|((judge, sat_out), leaning)| Member { judge, sat_out, leaning }).collect();
        Panel { concord: self.ballots.concord(), judges }
    }
}
