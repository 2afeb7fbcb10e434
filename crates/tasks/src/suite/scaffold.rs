//! Starting points: a new project, a new test case, and the JSON Schemas that editors complete them from.

use std::{
    fs,
    path::{Path, PathBuf},
};

use assize_config::{Config, FILE_NAMES};
use assize_core::{
    Error, Result,
    check::{Expected, Texts},
    yaml,
};
use schemars::{JsonSchema, generate::SchemaSettings};
use serde::Serialize;

use super::TestCase;

/// A file of test cases: one, or a list.
#[derive(JsonSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "it exists for its schema")]
enum CaseFile {
    One(Box<TestCase>),
    Several(Vec<TestCase>),
}

/// Writes a project that runs as it is, and gives each file with whether it was written.
///
/// Without `force` no file is replaced, and a folder that has a config gets only the schemas, which are always renewed.
pub fn init(folder: &Path, force: bool) -> Result<Vec<(PathBuf, bool)>> {
    let has_config = FILE_NAMES.iter().any(|name| folder.join(name).exists());
    let example = [
        ("assize.yaml", include_str!("../../data/init/assize.yaml")),
        ("example_agent.py", include_str!("../../data/init/example_agent.py")),
        ("tests/evals/example.yaml", include_str!("../../data/init/example.yaml")),
    ];
    let (config, cases) = (schema::<Config>("assize config"), schema::<CaseFile>("assize test cases"));
    let is_ours = |path: &Path| fs::read_to_string(path).is_ok_and(|text| text.contains(r#""title": "assize "#));
    let mut files = Vec::new();
    let example = example.into_iter().filter(|_| force || !has_config);
    for (name, text) in
        example.chain([("schemas/config.json", config.as_str()), ("schemas/cases.json", cases.as_str())])
    {
        let path = folder.join(name);
        let writes = force || !path.exists() || is_ours(&path);
        if writes {
            let written = fs::create_dir_all(path.parent().unwrap_or(folder)).and_then(|()| fs::write(&path, text));
            written.map_err(|error| Error::unavailable(format!("cannot write {}: {error}", path.display())))?;
        }
        files.push((PathBuf::from(name), writes));
    }
    Ok(files)
}

/// In draft 7, which is the newest that every editor reads.
fn schema<T: JsonSchema>(title: &str) -> String {
    let mut schema = SchemaSettings::draft07().into_generator().into_root_schema_for::<T>();
    schema.insert("title".to_owned(), title.into());
    format!("{:#}\n", schema.as_value())
}

/// The YAML of a test case of one turn.
pub fn create(name: &str, input: &str, output_contains: Vec<String>, tools_called: Vec<String>) -> Result<String> {
    #[derive(Serialize)]
    struct NewTurn<'a> {
        user: &'a str,
        expected: Expected,
    }
    #[derive(Serialize)]
    struct Case<'a> {
        name: &'a str,
        turns: [NewTurn<'a>; 1],
    }
    if name.trim().is_empty() {
        return Err(Error::invalid("a case needs a name"));
    }
    let task_completed = (output_contains.is_empty() && tools_called.is_empty()).then_some(true);
    let (output_contains, tools_called) = (Texts(output_contains), Texts(tools_called));
    let expected = Expected { output_contains, tools_called, task_completed, ..Expected::default() };
    yaml::write(&Case { name, turns: [NewTurn { user: input, expected }] })
}
