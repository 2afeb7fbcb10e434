//! The judges that a server offers. A request chooses among these, and can never name an address or a file.

use std::sync::Arc;

use assize_config::Config;
use assize_core::{Error, Options, Result};
use assize_judges::{Judge, Kind, Listing, allowed, available};
use assize_pipeline::JudgeSet;
use serde::Serialize;

const EMBEDDED: &str = "embedded";

/// The judges that requests may choose.
#[derive(Debug, Clone)]
pub struct Offer {
    config: Arc<Config>,
    /// What every run gets. Its `judges` are those that the operator listed, if any.
    options: Options,
    /// The judges of a run that names none.
    defaults: Vec<String>,
    judges: Vec<Offered>,
    /// Held open so that the model, once a run has loaded it, stays loaded for the next.
    _embedded: Vec<Judge>,
}

/// A judge as a browser may see it: no address and no key.
#[derive(Debug, Clone, Serialize)]
pub struct Offered {
    pub name: String,
    pub model: Option<String>,
    pub embedded: bool,
    /// Whether it gives its reasons in words.
    pub explains: bool,
    /// Whether cases would leave the server.
    pub hosted: bool,
    /// How the operator can enable it. `None` when it can be chosen.
    pub enable: Option<String>,
}

impl Offer {
    /// Offers `options.judges` and the embedded judge. With none listed: every judge that has its key and a model.
    pub fn new(config: &Arc<Config>, options: Options) -> Result<Self> {
        let first = Options { judges: options.judges.iter().take(1).cloned().collect(), ..options.clone() };
        let defaults: Vec<_> =
            JudgeSet::open(config, first, Vec::new())?.panel().map(|judge| judge.name().to_owned()).collect();
        for name in &options.judges {
            Judge::open(name, &config.judges, None)?;
        }
        let named = defaults.iter().chain(&options.judges).map(|name| (true, Listing::of(name, &config.judges)));
        let mut judges: Vec<Offered> = Vec::new();
        for (chosen, listing) in named.chain(available(&config.judges).into_iter().map(|listing| (false, listing))) {
            let judge = Judge::open(&listing.name, &config.judges, None).ok();
            let embedded = listing.kind == Kind::Embedded;
            let barred = config.allowed_judges.as_ref().zip(judge.as_ref()).is_some_and(|(list, j)| !allowed(j, list));
            let enable = if barred {
                Some("add it to `allowed_judges` in assize.yaml".to_owned())
            } else if !listing.ready {
                listing.enable
            } else {
                (!(chosen || embedded || options.judges.is_empty()))
                    .then(|| format!("start the server with `--judge {}`", listing.name))
            };
            let name = judge.filter(|_| enable.is_none()).map_or(listing.name, |judge| judge.name().to_owned());
            if judges.iter().all(|known| known.name != name) {
                let (hosted, explains) = (listing.hosted, listing.kind == Kind::Chat);
                judges.push(Offered { name, model: listing.model, embedded, explains, hosted, enable });
            }
        }
        let embedded = judges.iter().filter(|judge| judge.embedded);
        let _embedded = embedded.filter_map(|judge| Judge::open(&judge.name, &config.judges, None).ok()).collect();
        Ok(Self { config: config.clone(), options, defaults, judges, _embedded })
    }

    /// Every judge, with the defaults first.
    pub fn judges(&self) -> &[Offered] {
        &self.judges
    }

    /// The options of a request as the server will run them: with judges on offer, and within its own limits.
    pub(crate) fn limit(&self, mut asked: Options) -> Result<Options> {
        if asked.distribute {
            return Err(Error::invalid("`distribute` is not for a server, which hands runs to its workers by itself"));
        }
        asked.judges.iter_mut().for_each(|name| *name = name.trim().to_owned());
        asked.judges.iter().chain(&asked.escalate).try_for_each(|name| self.check(name))?;
        if asked.judges.is_empty() {
            asked.judges.clone_from(&self.defaults);
        }
        let budget = asked.budget.into_iter().chain(self.options.budget).reduce(f64::min);
        Ok(Options {
            budget,
            concurrency: asked.concurrency.into_iter().chain(self.options.concurrency).min(),
            ..asked
        })
    }

    /// Refuses a name that is not on offer. Unless the operator listed the judges, a provider offers all its models.
    pub fn check(&self, name: &str) -> Result<()> {
        let ready = || self.judges.iter().filter(|judge| judge.enable.is_none());
        if ready().any(|judge| judge.name == name) {
            return Ok(());
        }
        // Opening `embedded:FOLDER` would read that folder, so the name is refused unopened.
        let plain = is_plain(name) && !provider(name).eq_ignore_ascii_case(EMBEDDED);
        let judge = plain.then(|| Judge::open(name, &self.config.judges, None).ok()).flatten();
        let covers = |offered: &Offered, full: &str| {
            offered.name == full || (self.options.judges.is_empty() && provider(&offered.name) == provider(full))
        };
        if judge.is_some_and(|judge| ready().any(|offered| covers(offered, judge.name()))) {
            return Ok(());
        }
        let names: Vec<_> = ready().map(|judge| judge.name.as_str()).collect();
        Err(Error::invalid(format!("this server does not offer the judge `{name}`"))
            .help(format!("it offers {}", names.join(", "))))
    }
}

fn provider(name: &str) -> &str {
    name.split(':').next().unwrap_or(name)
}

/// Whether `name` is words joined by single `:` or `/`, as model names are and URLs, paths and commands are not.
fn is_plain(name: &str) -> bool {
    let word = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_alphanumeric())
            && word.chars().all(|c| c.is_ascii_alphanumeric() || "._-@".contains(c))
    };
    name.len() <= 200 && name.split([':', '/']).all(word)
}
