//! The judges of one run, opened and checked against the config.

use std::sync::Arc;

use assize_config::Config;
use assize_core::{Error, Options, Result, grading::Style, privacy::Privacy};
use assize_judges::Judge;
use assize_store::{RunJudge, Spec};

/// The judges that a run may call. A judge is known by its index here.
#[derive(Clone)]
pub struct JudgeSet {
    pub config: Arc<Config>,
    pub options: Options,
    pub all: Vec<Judge>,
    /// The judges that grade every case.
    pub panel: Vec<usize>,
    pub escalate: Option<usize>,
}

impl JudgeSet {
    /// Opens the panel and the judge to escalate to. `given` are judges that the caller built; they join the panel.
    pub fn open(config: &Config, mut options: Options, given: Vec<Judge>) -> Result<Self> {
        let config = &Arc::new(config.current()?);
        options.check()?;
        options.add_privacy(&config.privacy());
        // The environment's judge is a default, which must not see cases that were meant for another.
        if options.judges.is_empty() && given.is_empty() {
            let named = std::env::var("ASSIZE_JUDGE").unwrap_or_default();
            options.judges = named.split(',').map(str::trim).filter(|name| !name.is_empty()).map(Into::into).collect();
        }
        let mut set = Self { config: config.clone(), options, all: Vec::new(), panel: Vec::new(), escalate: None };
        let names = match (set.options.judges.as_slice(), config.judge.as_slice()) {
            ([], _) if !given.is_empty() => Vec::new(),
            ([], []) => vec![config.graders.judge().map_or_else(|| "embedded".to_owned(), |name| name.to_string())],
            ([], names) | (names, _) => names.to_vec(),
        };
        let named = names.iter().map(|name| set.open_judge(name)).collect::<Result<Vec<_>>>()?;
        set.options.judges.extend(given.iter().map(|judge| judge.name().to_owned()));
        for judge in named.into_iter().chain(given) {
            let name = judge.name().to_owned();
            let index = set.add_judge(judge)?;
            if set.panel.contains(&index) {
                return Err(Error::invalid(format!("the judge `{name}` is named twice"))
                    .help("to ask one judge several times, use --repeats"));
            }
            set.panel.push(index);
        }
        if let Some(name) = set.options.escalate.clone() {
            let index = set.add(&name)?;
            if set.panel.contains(&index) {
                return Err(Error::invalid(format!("`{name}` cannot be escalated to: it already judges every case")));
            }
            set.escalate = Some(index);
        }
        Ok(set)
    }

    /// The judges of a stored run, which must still be the ones that it began with.
    pub fn reopen(config: &Config, spec: &Spec, given: &[Judge]) -> Result<Self> {
        let (options, panel) = (spec.options.clone(), spec.panel.clone());
        let mut set =
            Self { config: Arc::new(config.current()?), options, all: Vec::new(), panel, escalate: spec.escalate };
        for recorded in &spec.judges {
            let index = match given.iter().find(|judge| judge.name() == recorded.name) {
                Some(judge) => set.add_judge(judge.clone())?,
                None => set.add(&recorded.name)?,
            };
            if set.all[index].fingerprint() != recorded.fingerprint {
                return Err(Error::invalid(format!(
                    "the endpoint or settings of `{}` have changed since this run began",
                    recorded.name
                ))
                .help("restore them, or start a new run"));
            }
        }
        Ok(set)
    }

    /// The index of the judge called `name`, which is added if it is new.
    pub fn add(&mut self, name: &str) -> Result<usize> {
        self.add_judge(self.open_judge(name)?)
    }

    pub fn add_judge(&mut self, judge: Judge) -> Result<usize> {
        if let Some(index) = self.all.iter().position(|known| known.name() == judge.name()) {
            return Ok(index);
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
        self.all.push(judge);
        Ok(self.all.len() - 1)
    }

    fn open_judge(&self, name: &str) -> Result<Judge> {
        Judge::open(name, &self.config.judges, self.options.concurrency)
    }

    pub fn get(&self, index: usize) -> &Judge {
        &self.all[index]
    }

    /// Refuses to show images to these judges, if one takes none or all that they get must be redacted.
    pub fn check_images(&self, judges: impl IntoIterator<Item = usize>) -> Result<()> {
        const WITHOUT: &str = "to judge the text alone, pass --withhold images";
        if Privacy::new(None, &self.options.withhold)?.withholds_images() {
            return Ok(());
        }
        judges.into_iter().map(|index| self.get(index)).try_for_each(|judge| match judge.takes_images() {
            _ if self.options.redact.is_some() => {
                Err(Error::invalid("there are images, and redaction cannot read an image").help(WITHOUT))
            }
            true => Ok(()),
            false => Err(Error::invalid(format!("there are images, and the judge `{}` takes none", judge.name()))
                .help(format!("name a model that does, as with --judge openai, anthropic or gemini; or {WITHOUT}"))),
        })
    }

    pub fn records(&self) -> Vec<RunJudge> {
        let record = |judge: &Judge| RunJudge {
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
        self.all.iter().map(record).collect()
    }

    /// The judges that grade every case.
    pub fn panel(&self) -> impl Iterator<Item = &Judge> {
        self.panel.iter().map(|index| &self.all[*index])
    }
}

/// The most calls that any one of `judges` may have in flight.
pub fn window(judges: &[Judge]) -> usize {
    judges.iter().map(Judge::window).max().unwrap_or(1)
}
