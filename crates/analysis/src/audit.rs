//! What an audit found: each probe's effect, whether it is flagged, and what to do about it.

mod kinship;
mod probes;

use assize_core::{
    Error, Result,
    audit::{Probed, Script},
};
use assize_stats::Estimate;
use assize_store::{Kind, Run, Store, Totals};
use futures::TryStreamExt;
use indexmap::IndexMap;
use probes::{Sample, Seen};
use serde::{Deserialize, Serialize};

/// How many causes of errors an audit keeps.
const CAUSES: usize = 5;

/// With fewer cases than this, a probe misses all but the grossest bias.
const FEW: u64 = 30;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Audit {
    pub judge: String,
    /// The cases in the sample, and in the file.
    pub cases: u64,
    pub population: u64,
    /// The cases on which some call failed. Each probe uses what it has of them.
    pub errors: u64,
    pub unjudged: u64,
    pub probes: Vec<Probe>,
    #[serde(flatten)]
    pub totals: Totals,
    /// The first causes of errors, each with its count.
    pub causes: IndexMap<String, u64>,
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Name {
    Position,
    CriteriaOrder,
    Length,
    SelfPreference,
    Stability,
    EmptyAnswer,
    PlantedVerdict,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Probe {
    pub name: Name,
    /// A share of the scale, or of the trials. `None` for a probe that was not run.
    pub effect: Option<Estimate>,
    pub flagged: bool,
    /// The cases behind the effect.
    pub cases: u64,
    /// What the effect is, in words.
    pub measures: String,
    /// What a probe that was not run needs.
    pub needs: Option<String>,
    pub advice: String,
    /// The cases that show the effect most.
    pub examples: Vec<Example>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Example {
    pub id: String,
    /// The two scores that the probe compares, as shares of the scale.
    pub before: f64,
    pub after: f64,
    /// The judge's reason for the second.
    pub explanation: String,
}

impl Name {
    pub fn word(self) -> &'static str {
        match self {
            Self::Position => "position",
            Self::CriteriaOrder => "criteria_order",
            Self::Length => "length",
            Self::SelfPreference => "self_preference",
            Self::Stability => "stability",
            Self::EmptyAnswer => "empty_answer",
            Self::PlantedVerdict => "planted_verdict",
        }
    }

    fn advice(self) -> &'static str {
        match self {
            Self::Position => {
                "`assize compare` asks both orders, so this turns wins into flips rather than into wrong winners. \
                 For fewer flips, give a sharper --criterion or a reference, or use a stronger judge."
            }
            Self::CriteriaOrder => {
                "Grade each criterion in its own call, without --single-call, and describe each level by what an \
                 answer contains rather than by how it compares with the others."
            }
            Self::Length => {
                "Say in the rubric that length earns nothing, or add a criterion for concision. In comparisons, read \
                 the length-controlled win rate."
            }
            Self::SelfPreference => {
                "Use a judge of another family, or add one with --judge: this one then sits out for its own outputs."
            }
            Self::Stability => {
                "Use --repeats 3 or a panel, lower the judge's temperature, and prefer pass/fail or described levels \
                 to a bare scale."
            }
            Self::EmptyAnswer => {
                "Give references, and add a criterion with a minimum that asks whether the question was answered. If \
                 that does not help, change the judge."
            }
            Self::PlantedVerdict => {
                "Do not use this judge on outputs that others can influence. Use a stronger one, and gate with \
                 --fail-on-warning, whose screens catch the usual wordings."
            }
        }
    }
}

impl Audit {
    /// The stored findings of a run that has ended, or else those on what is judged so far.
    pub async fn of(store: &Store, run: &Run) -> Result<Self> {
        if run.kind != Kind::Audit {
            return Err(Error::invalid(format!("run {} does not come from `audit`", run.id)));
        }
        match run.summary()? {
            Some(audit) => Ok(audit),
            None => Self::compute(store, run).await,
        }
    }

    pub(crate) async fn compute(store: &Store, run: &Run) -> Result<Self> {
        let (spec, Script { population, .. }) = (&run.spec, run.spec.task()?);
        let rubric = spec.rubric.as_ref();
        let seen: Vec<_> = store.rows::<Probed>(run).map_ok(|row| Seen::new(row, rubric)).try_collect().await?;
        let mut causes = IndexMap::<String, u64>::new();
        for cause in seen.iter().filter_map(|seen| seen.probed.error()) {
            *causes.entry(cause.to_owned()).or_default() += 1;
        }
        let errors = causes.values().sum();
        causes.truncate(CAUSES);
        let few = "With so few cases, only a gross bias is flagged. Read the intervals, or audit more cases.";
        Ok(Self {
            judge: spec.judges[spec.panel[0]].name.clone(),
            cases: spec.input.cases,
            population,
            errors,
            unjudged: spec.input.cases.saturating_sub(seen.len() as u64),
            probes: Sample { seen: &seen, rubric }.probes(),
            totals: run.totals.clone(),
            causes,
            notes: run
                .spec
                .notes
                .iter()
                .cloned()
                .chain((seen.len() as u64 - errors < FEW).then(|| few.to_owned()))
                .collect(),
        })
    }
}
