//! A report as one JSON object, or as JSON Lines. Cases stream out, one to a line.

use std::{borrow::Cow, io::Write};

use assize_core::Result;
use assize_store::REPORT_VERSION;
use futures::TryStreamExt;
use serde_json::{Map, Value, json};

use crate::{Listing, Report, spool::unwritten};

impl Report {
    /// The JSON report without its `cases`.
    pub fn json_head(&self) -> Map<String, Value> {
        let mut head = Map::from_iter([("format_version".to_owned(), json!(REPORT_VERSION))]);
        head.extend(self.json.clone());
        head.insert("gates".to_owned(), json!(self.gates));
        head
    }
}

pub(crate) async fn whole(report: &Report, out: &mut (impl Write + Send)) -> Result<()> {
    let head = escaped(&format!("{:#}", Value::from(report.json_head()))).into_owned();
    let Some(cases) = &report.cases else { return writeln!(out, "{head}").map_err(unwritten) };
    write!(out, "{},\n  \"cases\": [", head.trim_end_matches('}').trim_end()).map_err(unwritten)?;
    each_case(cases, |position, case| write!(out, "{}\n    {case}", if position == 0 { "" } else { "," })).await?;
    writeln!(out, "\n  ]\n}}").map_err(unwritten)
}

pub(crate) async fn lines(report: &Report, out: &mut (impl Write + Send)) -> Result<()> {
    match &report.cases {
        Some(cases) => each_case(cases, |_, case| writeln!(out, "{case}")).await,
        None => writeln!(out, "{}", escaped(&Value::from(report.json_head()).to_string())).map_err(unwritten),
    }
}

async fn each_case(cases: &Listing, mut write: impl FnMut(u64, &str) -> std::io::Result<()>) -> Result<()> {
    let (mut entries, mut position) = (cases.entries(), 0);
    while let Some(entry) = entries.try_next().await? {
        write(position, &escaped(&entry.json().map_err(unwritten)?)).map_err(unwritten)?;
        position += 1;
    }
    Ok(())
}

/// JSON may hold the controls U+0080 to U+009F as they are, and some terminals obey them.
fn escaped(json: &str) -> Cow<'_, str> {
    let is_control = |c: char| ('\u{80}'..='\u{9f}').contains(&c);
    if json.is_ascii() || !json.contains(is_control) {
        return json.into();
    }
    json.chars().map(|c| if is_control(c) { format!("\\u{:04x}", u32::from(c)) } else { c.to_string() }).collect()
}
