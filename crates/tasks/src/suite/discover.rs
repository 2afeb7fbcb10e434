//! Finds the test cases of a project. Nothing is passed over in silence, and selecting nothing is an error.

use assize_analysis::suite::within;
use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    fs,
    path::{Path, PathBuf},
};

use assize_config::{Config, read_text};
use assize_core::{Error, Result};
use rayon::prelude::*;

use super::{data, file::TestCase, test::Found};

/// The suite of the files that lie directly in the test folder.
const DEFAULT_SUITE: &str = "default";
const CONFIG_NAMES: [&str; 2] = ["assize", "evaldeck"];
const MOST_DEPTH: usize = 32;

/// Which cases to run. An empty list restricts nothing.
#[derive(Debug, Clone, Default)]
pub struct Selection {
    /// Files and folders, relative to the working directory.
    pub paths: Vec<PathBuf>,
    pub suites: Vec<String>,
    /// A case is kept if it has any of them.
    pub tags: Vec<String>,
}

/// A folder or file whose cases form a suite, with a suite more for each folder below it.
struct Home<'a> {
    path: PathBuf,
    name: Option<String>,
    tags: &'a [String],
}

impl Home<'_> {
    fn suite_of(&self, file: &Path) -> Option<String> {
        let below = file.strip_prefix(&self.path).ok()?.parent().unwrap_or(Path::new(""));
        let parts: Vec<_> =
            self.name.iter().cloned().chain(below.iter().map(|part| part.to_string_lossy().into())).collect();
        Some(if parts.is_empty() { DEFAULT_SUITE.to_owned() } else { parts.join("/") })
    }
}

/// The selected cases, in the order of their suites and files.
pub fn discover(config: &Config, selection: &Selection) -> Result<Vec<Found>> {
    let files = files(config, selection)?;
    let loaded: Vec<_> = files.par_iter().map(|(path, suite, tags)| load(path, suite, tags)).collect();
    let mut cases: Vec<_> = loaded.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
    refuse_twins(&cases)?;
    let suites: BTreeSet<_> = cases.iter().map(|found| found.suite.as_str()).collect();
    if let Some(name) = selection.suites.iter().find(|name| !suites.iter().any(|suite| within(suite, name))) {
        return Err(Error::invalid(format!("there is no suite `{name}`")).suggest(name, suites));
    }
    let tags: BTreeSet<_> = cases.iter().flat_map(|found| found.case.tags.iter()).map(String::as_str).collect();
    if let Some(tag) = selection.tags.iter().find(|tag| !tags.contains(tag.as_str())) {
        let error = Error::invalid(format!("no case has the tag `{tag}`"));
        return Err(if tags.is_empty() { error } else { error.suggest(tag, tags) });
    }
    cases.retain(|found| {
        (selection.suites.is_empty() || selection.suites.iter().any(|name| within(&found.suite, name)))
            && (selection.tags.is_empty() || selection.tags.iter().any(|tag| found.case.tags.contains(tag)))
    });
    match cases.is_empty() {
        true if files.is_empty() || selection.tags.is_empty() => Err(Error::invalid("the files hold no test case")),
        true => Err(Error::invalid("no case of those suites has any of those tags")),
        false => Ok(cases),
    }
}

/// Each selected file, with its suite and the suite's tags. A file's suite does not depend on how it was selected,
/// so that a run of one file can be compared with a run of all.
fn files<'a>(config: &'a Config, selection: &Selection) -> Result<Vec<(PathBuf, String, &'a [String])>> {
    let test_dir = config.root().join(config.test_dir.as_deref().unwrap_or(Path::new("tests/evals")));
    let suites = config.suites.iter().map(|suite| Home {
        path: config.root().join(&suite.path),
        name: Some(suite.name.clone()),
        tags: &suite.tags,
    });
    let mut homes: Vec<_> = suites.chain([Home { path: test_dir, name: None, tags: &[] }]).collect();
    let starts: Vec<_> = match selection.paths.is_empty() {
        true => homes.iter().take(config.suites.len().max(1)).map(|home| home.path.clone()).collect(),
        false => selection.paths.clone(),
    };
    homes.iter_mut().for_each(|home| home.path = real(&home.path));
    homes.sort_by_key(|home| std::cmp::Reverse(home.path.components().count()));
    let (mut files, mut seen) = (Vec::new(), BTreeSet::new());
    for start in starts.iter().map(|start| start.strip_prefix(".").ok().filter(|rest| rest.exists()).unwrap_or(start)) {
        let whole = real(start);
        let folder = if whole.is_dir() { &whole } else { whole.parent().unwrap_or(&whole) };
        let name =
            folder.file_name().filter(|_| folder != real(config.root())).map(|name| name.to_string_lossy().into());
        let elsewhere = Home { path: folder.to_owned(), name, tags: &[] };
        for file in yaml_files(start)? {
            let place = whole.join(file.strip_prefix(start).unwrap_or(&file));
            let suite = homes.iter().chain([&elsewhere]).find_map(|home| Some((home.suite_of(&place)?, home.tags)));
            files.extend(suite.filter(|_| seen.insert(place)).map(|(suite, tags)| (file, suite, tags)));
        }
    }
    Ok(files)
}

fn real(path: &Path) -> PathBuf {
    Path::new(".").join(path).canonicalize().unwrap_or_else(|_| path.to_owned())
}

fn yaml_files(start: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    match fs::metadata(start) {
        Ok(found) if found.is_dir() => walk(start, 0, &mut files)?,
        Ok(_) => files.push(start.to_owned()),
        Err(error) => {
            return Err(unreadable(start, &error).help(
                "name a file or folder of test cases, set `test_dir` in assize.yaml, or start with `assize init`",
            ));
        }
    }
    match files.is_empty() {
        true => Err(Error::invalid(format!("there is no .yaml file of test cases in {}", start.display()))),
        false => Ok(files),
    }
}

fn walk(folder: &Path, depth: usize, files: &mut Vec<PathBuf>) -> Result<()> {
    if depth > MOST_DEPTH {
        return Err(Error::invalid(format!("{} is more than {MOST_DEPTH} folders deep", folder.display())));
    }
    // In evaldeck's order: `.yaml` files, `.yml` files, then folders.
    let mut entries = BTreeMap::new();
    for entry in fs::read_dir(folder).map_err(|error| unreadable(folder, &error))? {
        let entry = entry.map_err(|error| unreadable(folder, &error))?;
        let name = entry.file_name().to_string_lossy().to_lowercase();
        let rank = match name.rsplit_once('.') {
            _ if name.starts_with(['_', '.']) => continue,
            Some((stem, "yaml" | "yml")) if CONFIG_NAMES.contains(&stem) => continue,
            Some((_, "yaml")) => 0,
            Some((_, "yml")) => 1,
            _ if entry.path().is_dir() => 2,
            _ => continue,
        };
        entries.insert((rank, entry.file_name()), entry.path());
    }
    for ((rank, _), path) in entries {
        match rank {
            2 => walk(&path, depth + 1, files)?,
            _ => files.push(path),
        }
    }
    Ok(())
}

fn unreadable(path: &Path, error: &std::io::Error) -> Error {
    Error::invalid(format!("cannot read {}: {error}", path.display()))
}

/// The most that the keys which a file's cases share may come to, once each case has its own copy.
const MOST_SHARED_MB: usize = 256;

fn load(path: &Path, suite: &str, tags: &[String]) -> Result<Vec<Found>> {
    let mut shared =
        Found { suite: suite.to_owned(), folder: path.parent().unwrap_or(path).to_owned(), ..Found::default() };
    shared.case.sources.push(path.to_owned());
    shared.case.tags.0.extend_from_slice(tags);
    let (mut found, mut copied) = (Vec::new(), 0);
    for case in TestCase::parse(&read_text(path)?, &path.display().to_string())? {
        expand(case, &shared, &mut found, &mut copied)?;
    }
    Ok(found)
}

/// Adds `case`, or the cases that it stands for, each with what it takes from `shared`. `copied` counts those bytes.
fn expand(mut case: TestCase, shared: &Found, found: &mut Vec<Found>, copied: &mut usize) -> Result<()> {
    let mut own = case.cases.take();
    if let Some(file) = case.data.take() {
        case.sources.push(shared.folder.join(&file));
        let rows = data::read(&shared.folder.join(file), &case.columns).map_err(|error| error.at(&case.place))?;
        own.get_or_insert_default().extend(rows);
    } else if !case.columns.is_empty() {
        return Err(Error::invalid("it has `columns` but no `data`").at(case.place));
    }
    let mut next = Found {
        case: inherit(case, &shared.case),
        shared: shared.shared.clone(),
        suite: shared.suite.clone(),
        folder: shared.folder.clone(),
    };
    let Some(own) = own else {
        if next.case.name.as_ref().is_none_or(|name| name.trim().is_empty() || Some(name) == shared.case.name.as_ref())
        {
            return Err(Error::invalid("a case has no `name`").at(next.case.place));
        }
        found.push(next);
        return Ok(());
    };
    if own.is_empty() {
        return Err(Error::invalid("its list of cases is empty").at(next.case.place));
    }
    next.shared.extend(next.case.expected.take());
    *copied += own.len() * serde_json::to_vec(&(&next.case, &next.shared)).map_or(0, |json| json.len());
    if *copied > MOST_SHARED_MB << 20 {
        let message = format!(
            "with a copy of the shared keys in each, its cases are larger than the limit of {MOST_SHARED_MB} MB"
        );
        return Err(Error::invalid(message)
            .help("give each case only the part of the context that it needs")
            .at(next.case.place));
    }
    own.into_iter().try_for_each(|case| expand(case, &next, found, copied))
}

/// Tags, graders, checklists and metadata add up, and a name goes in front. For any other key, the case's own value wins.
fn inherit(mut case: TestCase, shared: &TestCase) -> TestCase {
    fn or<T: Clone>(own: &mut Option<T>, shared: &Option<T>) {
        *own = own.take().or_else(|| shared.clone());
    }
    case.name = [shared.name.clone(), case.name.map(|name| name.trim().to_owned())]
        .into_iter()
        .flatten()
        .reduce(|shared, own| format!("{shared}/{own}"));
    let tags: indexmap::IndexSet<_> = shared.tags.iter().cloned().chain(case.tags.0).collect();
    case.tags.0 = tags.into_iter().collect();
    case.graders = Some(shared.graders.iter().flatten().cloned().chain(case.graders.into_iter().flatten()).collect());
    case.checklist =
        shared.checklist.clone().into_iter().chain(case.checklist).reduce(|shared, own| [shared, own].concat());
    case.metadata = Some(shared.metadata.clone().into_iter().chain(case.metadata).flatten().collect());
    or(&mut case.description, &shared.description);
    or(&mut case.input, &shared.input);
    or(&mut case.turns, &shared.turns);
    or(&mut case.user, &shared.user);
    or(&mut case.closing, &shared.closing);
    or(&mut case.history, &shared.history);
    or(&mut case.gold, &shared.gold);
    or(&mut case.context, &shared.context);
    or(&mut case.output, &shared.output);
    or(&mut case.trace, &shared.trace);
    or(&mut case.group, &shared.group);
    or(&mut case.critical, &shared.critical);
    or(&mut case.timeout, &shared.timeout);
    or(&mut case.retries, &shared.retries);
    for (own, shared) in [
        (&mut case.reference_output, &shared.reference_output),
        (&mut case.reference_tools, &shared.reference_tools),
        (&mut case.images, &shared.images),
    ] {
        if own.is_empty() {
            own.clone_from(shared);
        }
    }
    case.sources.extend_from_slice(&shared.sources);
    if case.place.is_empty() {
        case.place.clone_from(&shared.place);
    }
    case
}

fn refuse_twins(cases: &[Found]) -> Result<()> {
    let mut places = HashMap::new();
    for found in cases {
        if let Some(first) = places.insert(found.id(), &found.case.place) {
            let places =
                if *first == found.case.place { first.clone() } else { format!("{first} and {}", found.case.place) };
            return Err(Error::invalid(format!("two cases have the id `{}`, in {places}", found.id()))
                .help("rename one: runs are compared by id"));
        }
    }
    Ok(())
}
