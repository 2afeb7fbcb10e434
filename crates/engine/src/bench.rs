//! The judges of one run, opened and checked against the config.

use std::sync::Arc;

use assize_core::grader::Style;
use assize_judges::Judge;

use crate::{Config, Error, Options, Result, Seat, Spec};

/// The judges that a run may call. A judge is known by its seat: its position here.
#[derive(Clone)]
pub struct Bench {
    pub(crate) config: Arc<Config>,
    pub(crate) options: Options,
    pub(crate) judges: Vec<Judge>,
    pub(crate) panel: Vec<usize>,
    pub(crate) escalate: Option<usize>,
}

impl Bench {
    /// Seats the panel and the judge to escalate to. `given` are judges that the caller built; they join the panel.
    pub fn open(config: &Arc<Config>, options: Options, given: Vec<Judge>) -> Result<Self> {
        let config = &Arc::new(config.current()?);
        let only_given = options.judges.is_empty() && !given.is_empty();
        let mut options = options.resolved(config)?;
        if only_given {
            // The environment's judge is a default, which must not see cases that were meant for another.
            options.judges.clear();
        }
        let mut bench = Self { config: config.clone(), options, judges: Vec::new(), panel: Vec::new(), escalate: None };
        let names = match (bench.options.judges.as_slice(), config.judge.as_slice()) {
            ([], _) if !given.is_empty() => Vec::new(),
            ([], []) => vec![config.graders.judge().map_or_else(|| "embedded".to_owned(), |name| name.to_string())],
            ([], names) | (names, _) => names.to_vec(),
        };
        let named = names.iter().map(|name| bench.open_judge(name)).collect::<Result<Vec<_>>>()?;
        bench.options.judges.extend(given.iter().map(|judge| judge.name().to_owned()));
        for judge in named.into_iter().chain(given) {
            let name = judge.name().to_owned();
            let seat = bench.seat_judge(judge)?;
            if bench.panel.contains(&seat) {
                return Err(Error::invalid(format!("the judge `{name}` is named twice"))
                    .help("to ask one judge several times, use --repeats"));
            }
            bench.panel.push(seat);
        }
        if let Some(name) = bench.options.escalate.clone() {
            let seat = bench.seat(&name)?;
            if bench.panel.contains(&seat) {
                return Err(Error::invalid(format!("`{name}` cannot be escalated to: it already judges every case")));
            }
            bench.escalate = Some(seat);
        }
        Ok(bench)
    }

    /// The judges of a stored run, which must still be the ones that it began with.
    pub fn reopen(config: &Arc<Config>, spec: &Spec) -> Result<Self> {
        let (options, panel) = (spec.options.clone(), spec.panel.clone());
        let mut bench =
            Self { config: Arc::new(config.current()?), options, judges: Vec::new(), panel, escalate: spec.escalate };
        for seat in &spec.judges {
            let index = bench.seat(&seat.name)?;
            if bench.judges[index].fingerprint() != seat.fingerprint {
                return Err(Error::invalid(format!(
                    "the endpoint or settings of `{}` have changed since this run began",
                    seat.name
                ))
                .help("restore them, or start a new run"));
            }
        }
        Ok(bench)
    }

    /// The seat of the judge called `name`, which is opened if it has none yet.
    pub fn seat(&mut self, name: &str) -> Result<usize> {
        self.seat_judge(self.open_judge(name)?)
    }

    pub fn seat_judge(&mut self, judge: Judge) -> Result<usize> {
        if let Some(seat) = self.judges.iter().position(|seated| seated.name() == judge.name()) {
            return Ok(seat);
        }
        if let Some(allowed) = self.config.allowed_judges.as_ref().filter(|list| !assize_judges::allowed(&judge, list))
        {
            return Err(Error::invalid(format!("the config does not allow the judge `{}`", judge.name()))
                .help(format!("`allowed_judges` lists: {}", allowed.join(", "))));
        }
        if self.options.budget.is_some() && !judge.priced() {
            return Err(Error::invalid(format!("a budget cannot be kept: the price of `{}` is unknown", judge.name()))
                .help("give it a `price` under `judges:` in assize.yaml, or drop the budget"));
        }
        self.judges.push(judge);
        Ok(self.judges.len() - 1)
    }

    fn open_judge(&self, name: &str) -> Result<Judge> {
        Judge::open(name, &self.config.judges, self.options.concurrency)
    }

    /// The options, with what the environment and the config add.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The seats of the judges that grade every case.
    pub fn panel(&self) -> &[usize] {
        &self.panel
    }

    pub fn judge(&self, seat: usize) -> &Judge {
        &self.judges[seat]
    }

    pub fn seats(&self) -> Vec<Seat> {
        let seat = |judge: &Judge| Seat {
            name: judge.name().to_owned(),
            fingerprint: judge.fingerprint(),
            hosted: judge.hosted(),
            unnamed: judge.is_unnamed(),
            style: match judge.kind() {
                assize_judges::Kind::Embedded => Style::Embedded,
                assize_judges::Kind::Decisions => Style::Decisions,
                assize_judges::Kind::Chat if self.options.single_call => Style::SingleCall,
                assize_judges::Kind::Chat => Style::Chat,
            },
        };
        self.judges.iter().map(seat).collect()
    }
}

/// The most calls that any one of `judges` may have in flight.
pub(crate) fn window(judges: &[Judge]) -> usize {
    judges.iter().map(Judge::window).max().unwrap_or(1)
}
