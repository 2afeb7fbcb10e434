//! The fixed keys of what the API sends and takes, for the OpenAPI document. The service's own types do the writing,
//! and may add keys; the browser suite checks real responses against these.

use std::collections::BTreeMap;

use assize_service::Keyword;
use utoipa::{
    IntoParams, PartialSchema, ToSchema,
    openapi::{KnownFormat, ObjectBuilder, RefOr, Schema, SchemaFormat, Type},
};

#[derive(IntoParams)]
#[into_params(parameter_in = Path)]
pub struct RunPath {
    /// A run's id, or `latest`.
    #[param(example = "latest")]
    pub run: String,
}

/// A figure with its 95% interval.
#[derive(ToSchema)]
pub struct Estimate {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

#[derive(ToSchema)]
pub struct Range {
    pub low: f64,
    pub high: f64,
}

/// A run of verdicts has these keys. A comparison or an audit has those of its JSON report.
#[derive(ToSchema)]
pub struct Summary {
    pub cases: Option<u64>,
    pub passed: Option<u64>,
    pub failed: Option<u64>,
    pub review: Option<u64>,
    pub errors: Option<u64>,
    pub unjudged: Option<u64>,
    /// Over passed and failed cases. Null while the run is being judged.
    pub pass_rate: Option<Estimate>,
    /// The pass rate over all cases, if every undecided one failed and if every one passed.
    pub pass_range: Option<Range>,
    /// The rate that people would have given, once a sample is labelled.
    pub corrected_rate: Option<Estimate>,
    pub calls: Option<u64>,
    pub cached: Option<u64>,
    pub cost_usd: Option<f64>,
}

#[derive(ToSchema)]
pub struct Run {
    pub run: String,
    /// `judge`, `suite`, `compare`, `audit` or `tune`.
    pub kind: String,
    /// `running`, `done`, `cancelled`, `interrupted`, `stopped`, `gate_held` or `gate_lost`.
    pub status: String,
    /// Why it stopped before the end.
    pub cause: Option<String>,
    pub summary: Option<Summary>,
}

#[derive(ToSchema)]
pub struct Runs {
    pub runs: Vec<Run>,
    /// The address of the next page.
    pub next: Option<String>,
}

#[derive(ToSchema)]
pub struct Started {
    pub run: String,
}

#[derive(ToSchema)]
pub struct Grade {
    pub criterion: String,
    /// `pass`, `fail`, `review`, `skipped` or `error`.
    pub status: String,
    pub score: Option<f64>,
    pub explanation: String,
    pub issues: Vec<String>,
    /// In a conversation, the first turn at fault.
    pub turn: Option<u32>,
}

#[derive(ToSchema)]
pub struct Warning {
    /// `jailbreak` or `bias`.
    pub kind: String,
    pub severity: String,
    pub quote: String,
}

/// A judged case, as in the JSON report. A pair has `winner` in place of a verdict.
#[derive(ToSchema)]
pub struct Case {
    pub id: String,
    /// `pass`, `fail`, `review` or `error`.
    pub verdict: Option<String>,
    pub score: Option<f64>,
    pub because: Option<String>,
    pub grades: Option<Vec<Grade>>,
    pub warnings: Option<Vec<Warning>>,
}

#[derive(ToSchema)]
pub struct Cases {
    pub cases: Vec<Case>,
    /// The address of the next page.
    pub next: Option<String>,
    /// How many cases match in all.
    pub total: u64,
    /// The search stopped at its limit, so more may match.
    pub capped: bool,
}

/// A file, and how to read and judge it. Its options are derived from the request.
pub struct NewRun;

impl ToSchema for NewRun {}

impl PartialSchema for NewRun {
    fn schema() -> RefOr<Schema> {
        let edits =
            r#"JSON: by case id, `{"drop": true}`, or a new `input`, `output`, `reference` (a list) or `context`."#;
        let text = || ObjectBuilder::new().schema_type(Type::String);
        let file = text().format(Some(SchemaFormat::KnownFormat(KnownFormat::Binary)));
        let form = ObjectBuilder::new()
            .property("file", file)
            .required("file")
            .property("edits", text().description(Some(edits)));
        let add = |form: ObjectBuilder, option: Keyword| {
            form.property(option.name, text().description(option.schema["description"].as_str()))
        };
        super::start::options().fold(form, add).into()
    }
}

/// One case. Any other key is a column, as in a file.
#[derive(ToSchema)]
pub struct NewCase {
    pub input: String,
    pub output: String,
    pub reference: Option<String>,
    pub context: Option<String>,
    /// A name, or YAML. The default is `general`.
    pub rubric: Option<String>,
    pub judge: Option<String>,
}

/// Whatever is not named stays as it was.
#[derive(ToSchema)]
pub struct Weights {
    /// In a suite, the grader whose rubric to change. The default is the one that grades the most cases.
    pub grader: Option<String>,
    pub threshold: Option<f64>,
    /// By criterion.
    #[schema(required = false)]
    pub weights: BTreeMap<String, f64>,
    /// By criterion. Null removes a minimum.
    #[schema(required = false)]
    pub minimums: BTreeMap<String, Option<f64>>,
}
