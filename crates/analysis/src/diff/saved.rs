//! Reading a saved JSON report one case at a time, in a single pass, so that it may come through a pipe.

use std::{
    collections::{BTreeSet, HashSet},
    fmt,
    fs::File,
    io::BufReader,
};

use assize_core::{Error, Result};
use assize_store::{Kind, REPORT_VERSION, Spec};
use indexmap::IndexSet;
use serde::{
    Deserialize, Deserializer,
    de::{Error as _, SeqAccess, Visitor},
};
use serde_json::value::RawValue;

use super::{
    Snapshot,
    provenance::Provenance,
    snapshot::{CaseResult, Judged, Texts},
};
use crate::{spool::Spooler, suite::AskedAgain};

#[derive(Deserialize)]
#[serde(expecting = "an object with `cases`")]
struct Report {
    format_version: Option<u32>,
    run: Option<String>,
    kind: Option<Kind>,
    spec: Option<Spec>,
    #[serde(default)]
    summary: Answerers,
    #[serde(default)]
    asked_again: Vec<AskedAgain>,
    cases: Cases,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Answerers {
    models: BTreeSet<String>,
}

struct Cases {
    criteria: IndexSet<String>,
    results: Vec<CaseResult>,
    texts: Spooler,
}

impl<'de> Deserialize<'de> for Cases {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self { criteria: IndexSet::new(), results: Vec::new(), texts: Spooler::default() })
    }
}

impl<'de> Visitor<'de> for Cases {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of cases")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut cases: A) -> Result<Self, A::Error> {
        while let Some(json) = cases.next_element::<Box<RawValue>>()? {
            let position = self.results.len() as u64;
            let judged: Judged = serde_json::from_str(json.get()).map_err(|error| {
                // The error's own line counts from the start of the case; the file's is added to this message.
                let cause = error.to_string();
                A::Error::custom(format!(
                    "case {}: {}",
                    position + 1,
                    cause.split(" at line ").next().unwrap_or(&cause)
                ))
            })?;
            self.results.push(judged.case(position, &mut self.criteria));
            self.texts.push(json.get().as_bytes()).map_err(A::Error::custom)?;
        }
        Ok(self)
    }
}

pub(super) fn read(name: String) -> Result<Snapshot> {
    let file = File::open(&name).map_err(|error| Error::invalid(format!("cannot read {name}: {error}")))?;
    // PowerShell's `>` saves UTF-16.
    let text = encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
    let Report { format_version, run, kind, spec, summary, asked_again, cases: Cases { criteria, results, texts } } =
        serde_json::from_reader(BufReader::with_capacity(1 << 16, text)).map_err(|error| {
            Error::invalid(format!("{name} is not a JSON report of `judge` or `run`: {error}"))
                .help("save one with `assize report RUN --output-file baseline.json`")
        })?;
    if format_version.is_some_and(|version| version > REPORT_VERSION) {
        return Err(Error::invalid(format!("{name} was saved by a newer version of assize")).help("upgrade assize"));
    }
    let provenance = kind.zip(spec).map(|(kind, spec)| Provenance { run, kind, spec, models: summary.models });
    let mut ids = HashSet::with_capacity(results.len());
    if let Some(repeated) = results.iter().find(|case| !ids.insert(case.id.as_str())) {
        return Err(Error::invalid(format!("{name}: two cases have the id `{}`", repeated.id)));
    }
    drop(ids);
    Ok(Snapshot { name, provenance, criteria, results, asked_again, texts: Texts::Saved(texts.finish()?) })
}
