//! `assize judges`.

use std::time::Instant;

use assize_config::Config;
use assize_core::{Options, Result};
use assize_judges::{Judge, Listing, allowed, available};
use assize_pipeline::JudgeSet;
use assize_report::{Block, Cell, Report, Tone, figures::money};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{Context, Request};

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema, clap::Args)]
#[serde(default)]
pub struct Judges {
    /// The judges to show, as --judge takes them [default: all]
    #[arg(value_name = "NAME")]
    pub names: Vec<String>,
    /// Make one small call to each judge that is named, or else to each that is ready but embedded
    #[arg(long = "try")]
    pub attempt: bool,
}

/// What one small call came to.
type Trial = std::result::Result<String, String>;

impl Request for Judges {
    async fn run(self, context: &mut Context) -> Result<Report> {
        let config = context.config()?;
        let all = available(&config.judges);
        let listings = if self.names.is_empty() {
            let is_listed = |name: &&String| all.iter().any(|listing| listing.name == **name);
            let chosen = config.judge.as_slice().iter().filter(|name| !is_listed(name));
            let chosen: Vec<_> = chosen.map(|name| Listing::of(name, &config.judges)).collect();
            all.into_iter().chain(chosen).collect()
        } else {
            let listing = |name: &String| match all.iter().find(|listing| listing.name == *name) {
                Some(listing) => Ok(listing.clone()),
                None => Judge::open(name, &config.judges, None).map(|_| Listing::of(name, &config.judges)),
            };
            self.names.iter().map(listing).collect::<Result<Vec<_>>>()?
        };
        let trial = async |listing: &Listing| {
            // Trying the embedded judge would download its model.
            let is_usable = listing.ready && listing.address.is_some() && is_allowed(listing, &config);
            if !self.attempt || (self.names.is_empty() && !is_usable) {
                return None;
            }
            let options = Options { judges: vec![listing.name.clone()], ..Options::default() };
            Some(match JudgeSet::open(&config, options, Vec::new()) {
                Ok(judges) => attempt(judges.get(0)).await,
                Err(error) => Err(error.to_string()),
            })
        };
        let trials = futures::future::join_all(listings.iter().map(trial)).await;
        Ok(self.report(&listings, &trials, &config))
    }
}

impl Judges {
    fn report(&self, listings: &[Listing], trials: &[Option<Trial>], config: &Config) -> Report {
        let row = |listing: &Listing| {
            let state =
                if is_allowed(listing, config) { listing.enable.as_deref() } else { Some("not in `allowed_judges`") };
            let place = listing.address.as_deref().filter(|_| listing.ready);
            let place = place.unwrap_or(if listing.hosted { "hosted" } else { "this machine" });
            let cells = [&listing.name, listing.model.as_deref().unwrap_or_default(), place, state.unwrap_or("ready")];
            cells.map(Cell::from).into()
        };
        let mut report = Report::new("Judges");
        report.summary.push(Block::table(&["Judge", "Model", "Cases go to", "State"], listings.iter().map(row)));
        let mut judges = Vec::new();
        for (listing, trial) in listings.iter().zip(trials) {
            let note = |tone, text: &String| Block::Note(tone, format!("{}: {text}", listing.name));
            report.summary.extend(listing.shutdown.iter().map(|warning| note(Tone::Unsure, warning)));
            report.summary.extend(trial.iter().map(|trial| match trial {
                Ok(detail) => note(Tone::Plain, detail),
                Err(cause) => note(Tone::Error, cause),
            }));
            report.errors += u64::from(matches!(trial, Some(Err(_))));
            let mut fields = json!(listing);
            fields["allowed"] = is_allowed(listing, config).into();
            fields["works"] = trial.as_ref().map(Trial::is_ok).into();
            fields["error"] = trial.clone().and_then(Trial::err).into();
            judges.push(fields);
        }
        report.set("judges", judges);
        if !self.attempt {
            report.next.push(("Try those that are ready".to_owned(), "assize judges --try".to_owned()));
        } else if trials.iter().all(Option::is_none) {
            report.summary.push(Block::Note(Tone::Unsure, "No provider is ready, so none was tried.".to_owned()));
        }
        report.next.push(("Judge a file".to_owned(), "assize judge FILE --judge NAME".to_owned()));
        report
    }
}

fn is_allowed(listing: &Listing, config: &Config) -> bool {
    let open = |name: &str| Judge::open(name, &config.judges, None);
    let judge = open(&listing.name).or_else(|_| open(&format!("{}:MODEL", listing.name)));
    config.allowed_judges.as_ref().is_none_or(|names| judge.is_ok_and(|judge| allowed(&judge, names)))
}

async fn attempt(judge: &Judge) -> Trial {
    let start = Instant::now();
    let reply = judge.probe().await.map_err(|failure| failure.to_string())?;
    Ok(format!("answered in {} ms; cost {}", start.elapsed().as_millis(), money(reply.cost_usd)))
}
