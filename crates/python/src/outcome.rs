//! A command's report, which Python renders and saves on demand.

use std::{path::PathBuf, sync::Arc};

use assize_core::{Error, Result};
use assize_report::{
    Format,
    html::{Blocks, STYLESHEET},
};
use pyo3::prelude::*;
use serde_json::Value;

use crate::{
    refusal,
    stores::{Lease, runtime},
};

/// A command's report.
#[pyclass(frozen, module = "assize._native")]
pub struct Report {
    report: assize_report::Report,
    /// The stores that it was made from. The last holds its run.
    leases: Vec<Arc<Lease>>,
}

impl Report {
    pub fn new(report: assize_report::Report, leases: Vec<Arc<Lease>>) -> Self {
        Self { report, leases }
    }

    /// The id of its run, and the store that holds it.
    pub fn stored(&self) -> Option<(String, Arc<Lease>)> {
        Some((self.report.json.get("run")?.as_str()?.to_owned(), self.leases.last()?.clone()))
    }
}

#[pymethods]
impl Report {
    /// The JSON report without its cases.
    fn head(&self) -> String {
        Value::from(self.report.json_head()).to_string()
    }

    fn has_cases(&self) -> bool {
        self.report.cases.is_some()
    }

    fn exit_code(&self) -> u8 {
        self.report.standing().exit_code()
    }

    /// The figures and charts as a page, without the cases.
    fn summary_html(&self) -> String {
        let blocks = [self.report.gated_summary(), self.report.more.clone()].concat();
        let blocks = Blocks { blocks: &blocks, level: 3, link: &|_| "about:srcdoc#".to_owned() };
        format!("<style>{STYLESHEET}</style>{blocks}")
    }

    /// The report in a format that is text.
    fn render(&self, py: Python<'_>, format: &str) -> PyResult<String> {
        let render = || -> Result<String> {
            let mut bytes = Vec::new();
            runtime()?.block_on(self.report.write(format.parse()?, &mut bytes))?;
            String::from_utf8(bytes).map_err(|_| Error::invalid(format!("{format} is not text; save it to a file")))
        };
        py.detach(render).map_err(refusal)
    }

    /// Writes a file in `format`, or else in the one that its extension names.
    fn save(&self, py: Python<'_>, path: PathBuf, format: Option<String>) -> PyResult<()> {
        let save = || -> Result<()> {
            let format = format.as_deref().map_or_else(|| Format::of(&path), str::parse)?;
            runtime()?.block_on(self.report.save(format, &path))
        };
        py.detach(save).map_err(refusal)
    }
}
