//! What the user narrowed a run to, so that a baseline's other cases are not taken to be missing from it.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use assize_core::test::Test;
use serde::{Deserialize, Serialize};

/// An empty list restricts nothing.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Scope {
    pub paths: Vec<String>,
    /// The data files that `paths` read, each with what its cases' ids start with, since several files may share one.
    pub data: BTreeSet<(String, String)>,
    pub suites: Vec<String>,
    pub tags: Vec<String>,
    pub agents: Vec<String>,
    /// The ids of tests that were picked one by one.
    pub tests: BTreeSet<String>,
    /// The config file, where one was named.
    pub config: Option<String>,
}

impl Scope {
    /// The scope of a run of `paths`, in which `tests` were found.
    pub fn of(paths: &[PathBuf], tests: &[Test]) -> Self {
        let paths: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
        let rows = tests.iter().filter(|test| !paths.is_empty() && !paths.iter().any(|path| lies_in(&test.file, path)));
        let data = rows.flat_map(|test| {
            test.sources.iter().map(move |file| (file.display().to_string(), parent(&test.id).to_owned()))
        });
        let data = data.collect();
        Self { paths, data, ..Self::default() }
    }

    /// Whether a case of another run would have been selected, were it still as that run records it.
    pub fn covers(&self, test: &str, agent: Option<&str>, tags: &[String], place: Option<&str>) -> bool {
        let any = |wanted: &[String], holds: &dyn Fn(&String) -> bool| wanted.is_empty() || wanted.iter().any(holds);
        let is_row = |place: &str| self.data.iter().any(|(file, start)| start == parent(test) && lies_in(place, file));
        any(&self.suites, &|suite| within(test, suite))
            && any(&self.tags, &|tag| tags.contains(tag))
            && any(&self.agents, &|name| agent.is_none_or(|agent| agent == name))
            && any(&self.paths, &|path| place.is_none_or(|place| lies_in(place, path) || is_row(place)))
            && (self.tests.is_empty() || self.tests.contains(test))
    }
}

fn parent(id: &str) -> &str {
    id.rsplit_once('/').map_or("", |(parent, _)| parent)
}

/// A place is a file's path, which its line or row may follow.
fn lies_in(place: &str, path: &str) -> bool {
    let whole = |path: &str| {
        let whole = std::path::absolute(Path::new(path)).unwrap_or_else(|_| path.into());
        whole.components().collect::<PathBuf>().display().to_string()
    };
    let (place, path) = (whole(place), whole(path));
    place.strip_prefix(&path).is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '\\', ',', ':', ' ']))
}

/// Whether `suite` is the one called `name`, or lies below it.
pub fn within(suite: &str, name: &str) -> bool {
    suite.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
