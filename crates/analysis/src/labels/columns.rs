//! The columns of a run's own file that hold people's ratings, or that part its cases.

use assize_core::{Case, Error, Result, pairwise::Winner, prompt::same_name};
use assize_store::{Kind, Run};
use serde_json::Value;

use super::{
    Form, header,
    words::{Word, several},
};

/// After `label`, these words say something about the label, and name no rater.
const ABOUT_LABELS: [&str; 18] = [
    "by",
    "comment",
    "comments",
    "confidence",
    "count",
    "date",
    "explanation",
    "id",
    "name",
    "note",
    "notes",
    "rationale",
    "reason",
    "reasoning",
    "source",
    "text",
    "time",
    "type",
];

/// The rater in a header such as `label ann`.
pub(super) fn rater_in(header: &str) -> Option<&str> {
    let (first, rest) = header.trim().split_once([' ', '_', '-', '('])?;
    let rater = rest.trim_matches([' ', '(', ')', '-']);
    // After a colon comes a criterion. One of another rubric must not pass for a rater.
    let is_rater =
        !rater.is_empty() && !header.contains(':') && !ABOUT_LABELS.iter().any(|word| same_name(word, rater));
    (same_name(first, header::LABEL) && is_rater).then_some(rater)
}

#[derive(Debug)]
pub struct Column {
    pub(super) header: String,
    /// The field of a case that it was read into, if any.
    field: Option<String>,
}

impl Column {
    fn new(run: &Run, header: &str) -> Self {
        let field = run.spec.input.columns.iter().find(|(_, from)| from == header).map(|(field, _)| field.clone());
        Self { header: header.to_owned(), field }
    }

    /// The column of the run's file with this name, in any letter case.
    pub fn named(run: &Run, name: &str) -> Result<Self> {
        let headers = || run.spec.input.headers.iter().map(String::as_str);
        let found =
            headers().find(|header| *header == name).or_else(|| headers().find(|header| same_name(header, name)));
        found
            .map(|header| Self::new(run, header))
            .ok_or_else(|| Error::invalid(format!("run {} has no column `{name}`", run.id)).suggest(name, headers()))
    }

    /// The `label` column and those such as `label ann`, each with its rater.
    pub(super) fn of_raters(run: &Run) -> Vec<(String, Self)> {
        // The cases of a suite or a comparison may have labels, though they come from no one file.
        let mapped = run.spec.input.columns.iter().find(|(field, _)| field == header::LABEL);
        let label = mapped.map(|(_, from)| from.as_str()).or((run.kind != Kind::Judge).then_some(header::LABEL));
        let label = label.map(|from| Self { header: from.to_owned(), field: Some(header::LABEL.into()) });
        let named = run
            .spec
            .input
            .headers
            .iter()
            .filter_map(|header| Some((rater_in(header)?.to_owned(), Self::new(run, header))));
        label
            .map(|label| (header::LABEL.to_owned(), label))
            .into_iter()
            .chain(named.filter(|(_, column)| column.field.is_none()))
            .collect()
    }

    pub fn text(&self, run: &Run, case: &Case) -> Option<String> {
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        match self.field.as_deref() {
            Some(header::LABEL) => case.label.as_ref().map(text),
            Some("id") => Some(case.id.clone()),
            Some("system") => case.system.clone(),
            Some("group") => case.group.clone(),
            Some(field) => run.spec.setting.text(case, field).map(Into::into),
            None => case.extra.get(&self.header).filter(|value| !value.is_null()).map(text),
        }
    }

    /// The ratings of `rater` in the case's cell. In a pair, a system's name stands for its side.
    pub(super) fn written(&self, run: &Run, rater: &str, case: &Case) -> Vec<Written> {
        let Some(text) = self.text(run, case) else { return Vec::new() };
        let mut ratings = match several(&text) {
            Some(list) => {
                list.into_iter().map(|(each, text)| Written { rater: format!("{rater} {each}"), text }).collect()
            }
            None => vec![Written { rater: rater.to_owned(), text }],
        };
        ratings.retain(|rating| !Word::new(&rating.text).is_undecided());
        if let Some(rival) = &case.rival {
            let systems = [&case.system, &rival.system].map(|system| system.as_deref().unwrap_or_default());
            for Written { text, .. } in &mut ratings {
                *text = Winner::read(text, systems).map_or_else(|| text.clone(), |winner| winner.name().to_owned());
            }
        }
        ratings
    }
}

/// A rating as it stands in the run's file.
#[derive(Debug)]
pub(super) struct Written {
    pub rater: String,
    pub text: String,
}

impl Form<'_> {
    /// Takes people's ratings from these columns of the run's file, and from nowhere else.
    pub fn rate_by(&mut self, names: &[String]) -> Result<()> {
        (self.raters, self.columns_only) = (Vec::new(), true);
        for name in names {
            let column = Column::named(self.run, name.trim())?;
            if self.raters.iter().any(|(rater, _)| *rater == column.header) {
                return Err(Error::invalid(format!("--human names `{name}` twice")));
            }
            self.raters.push((column.header.clone(), column));
        }
        Ok(())
    }
}
