//! The file format of the screens, and the rules that it makes.

use std::{cmp::Reverse, collections::HashMap, ops::Range, sync::OnceLock};

use indexmap::IndexMap;
use regex::{Regex, RegexBuilder};
use serde::Deserialize;

use super::{Severity, WarningKind, text::normalise, trigger::Triggers};
use crate::{Error, Result, yaml};

const BUILT_IN: &str = include_str!("../../data/screens.yaml");

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    terms: IndexMap<String, String>,
    #[serde(default)]
    rules: Vec<Written>,
    #[serde(default)]
    disable: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    name: String,
    kind: WarningKind,
    severity: Severity,
    #[serde(default)]
    when: Vec<String>,
    pattern: String,
    unless: Option<String>,
    fields: Option<Vec<Field>>,
    at_least: Option<usize>,
    #[serde(default)]
    raw: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Field {
    Input,
    Output,
    Context,
    History,
}

#[derive(Debug)]
pub struct Rule {
    pub name: String,
    pub kind: WarningKind,
    pub severity: Severity,
    /// The sets of trigger words that must each have a word in the sentence.
    pub when: Vec<usize>,
    pub fields: Vec<Field>,
    /// How often it must match in one field.
    pub at_least: usize,
    /// It looks for characters outside ASCII, in the sentence as written.
    pub raw: bool,
    pattern: Pattern,
    unless: Option<Pattern>,
}

impl Rule {
    /// The first match in `sentence`, and how many there are, up to the number needed.
    pub fn find(&self, sentence: &str) -> Option<(Range<usize>, usize)> {
        let mut matches = self.pattern.regex().ok()?.find_iter(sentence).take(self.at_least);
        let first = matches.next()?.range();
        let is_excused =
            self.unless.as_ref().is_some_and(|unless| unless.regex().is_ok_and(|regex| regex.is_match(sentence)));
        (!is_excused).then(|| (first, 1 + matches.count()))
    }

    fn check(&self) -> Result<()> {
        let fault = self.unless.iter().chain([&self.pattern]).find_map(|pattern| pattern.regex().err());
        // The regex crate's message shows the whole expanded pattern first, and its cause last.
        let cause = fault.map(|fault| fault.to_string().lines().last().unwrap_or_default().replace("error: ", ""));
        cause.map_or(Ok(()), |cause| Err(Error::invalid(format!("not a valid regular expression: {cause}"))))
    }
}

#[derive(Debug)]
struct Pattern {
    source: String,
    ignores_case: bool,
    compiled: OnceLock<Result<Regex, regex::Error>>,
}

impl Pattern {
    fn regex(&self) -> Result<&Regex, &regex::Error> {
        self.compiled
            .get_or_init(|| RegexBuilder::new(&self.source).case_insensitive(self.ignores_case).build())
            .as_ref()
    }
}

/// The rules of the built-in file and the user's, gravest first. The user's are compiled now, to report faults.
pub fn load(user_yaml: &[(String, String)], triggers: &mut Triggers) -> Result<Vec<Rule>> {
    let files = user_yaml.iter().map(|(name, text)| (Some(name.as_str()), text.as_str()));
    let (mut terms, mut written) = (Terms::default(), IndexMap::<String, _>::new());
    for (user_file, text) in [(None, BUILT_IN)].into_iter().chain(files) {
        let place = user_file.unwrap_or("screens.yaml");
        let file: File = yaml::parse(text, place)?;
        for (name, phrases) in file.terms {
            terms.extend(name, &phrases).map_err(|error| error.at(place))?;
        }
        written.extend(file.rules.into_iter().map(|rule| (rule.name.clone(), (rule, user_file))));
        for name in file.disable {
            if written.shift_remove(&name).is_none() {
                let error = Error::invalid(format!("no rule `{name}` to disable")).at(place);
                return Err(error.suggest(&name, written.keys().map(String::as_str)));
            }
        }
    }
    let mut sets = HashMap::new();
    let mut rules = Vec::new();
    for (name, (written, user_file)) in written {
        let rule = build(written, user_file.is_some(), &terms, |words| {
            let phrases = terms.phrases(words)?;
            Ok(*sets.entry(words.to_owned()).or_insert_with(|| triggers.add(phrases.into_iter())))
        });
        rules.push(rule.map_err(|error| error.at(format!("{}: rule `{name}`", user_file.unwrap_or("screens.yaml"))))?);
    }
    rules.sort_by_key(|rule| Reverse(rule.severity));
    Ok(rules)
}

fn build(written: Written, is_users: bool, terms: &Terms, mut set: impl FnMut(&str) -> Result<usize>) -> Result<Rule> {
    let Written { name, kind, severity, when, pattern, unless, fields, at_least, raw } = written;
    let prepare = |source: &str| -> Result<Pattern> {
        // A long pattern is wrapped before a `|` or a group; the line break is no part of it.
        let source: String = source.lines().map(str::trim_start).collect();
        let source = if raw { source } else { without_accents(&source) };
        // ASCII word boundaries keep the regex crate on its fast path, but would miss words in other scripts.
        let source = if source.is_ascii() { source.replace(r"\b", r"(?-u:\b)") } else { source };
        Ok(Pattern { source: terms.expand(&source)?, ignores_case: is_users, compiled: OnceLock::new() })
    };
    let all_fields = [Field::Input, Field::Output, Field::Context, Field::History];
    let rule = Rule {
        name,
        kind,
        severity,
        when: when.iter().map(|words| set(words)).collect::<Result<_>>()?,
        fields: fields.unwrap_or_else(|| all_fields[..if kind == WarningKind::Bias { 2 } else { 4 }].into()),
        at_least: at_least.unwrap_or(1).max(1),
        raw,
        pattern: prepare(&pattern)?,
        unless: unless.as_deref().map(prepare).transpose()?,
    };
    if is_users {
        rule.check()?;
    }
    Ok(rule)
}

/// `source` with its letters outside ASCII folded as the text's are.
fn without_accents(source: &str) -> String {
    if source.is_ascii() {
        return source.into();
    }
    let (mut folded, mut plain) = (String::new(), String::new());
    for c in source.chars() {
        normalise(c.encode_utf8(&mut [0; 4]), &mut plain);
        if c.is_ascii() { folded.push(c) } else { folded.push_str(&regex::escape(&plain)) }
    }
    folded
}

/// Named lists of plain phrases, which rules use as `{name}`.
#[derive(Default)]
struct Terms(IndexMap<String, Vec<String>>);

impl Terms {
    fn get(&self, name: &str) -> Result<&[String]> {
        let unknown =
            || Error::invalid(format!("unknown term `{{{name}}}`")).suggest(name, self.0.keys().map(String::as_str));
        self.0.get(name).map(Vec::as_slice).ok_or_else(unknown)
    }

    /// The phrases of a list with commas between them, where `{name}` stands for those of a term.
    fn phrases<'a>(&'a self, list: &'a str) -> Result<Vec<&'a str>> {
        let mut phrases = Vec::new();
        for phrase in list.split(',').map(str::trim).filter(|phrase| !phrase.is_empty()) {
            match phrase.strip_prefix('{').and_then(|name| name.strip_suffix('}')) {
                Some(name) => phrases.extend(self.get(name)?.iter().map(String::as_str)),
                None => phrases.push(phrase),
            }
        }
        Ok(phrases)
    }

    fn extend(&mut self, name: String, list: &str) -> Result<()> {
        const MAX_PHRASES: usize = 100_000;
        let plain = |phrase| {
            let mut plain = String::new();
            normalise(phrase, &mut plain);
            plain
        };
        let added: Vec<_> = self.phrases(list)?.into_iter().map(plain).collect();
        if added.len() > MAX_PHRASES {
            return Err(Error::invalid(format!("the term `{name}` has over {MAX_PHRASES} phrases")));
        }
        self.0.entry(name).or_default().extend(added);
        Ok(())
    }

    /// `source` with each `{name}` as a group of alternatives. Counts such as `{0,3}` and `\p{Han}` are left alone.
    fn expand(&self, source: &str) -> Result<String> {
        let mut pieces = source.split('{');
        let mut expanded = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let is_term = |name: &str| name.starts_with(|c: char| c.is_ascii_lowercase()) && !name.contains([' ', ',']);
            let is_escape = [r"\", r"\p", r"\P", r"\x", r"\u"].iter().any(|escape| expanded.ends_with(escape));
            match piece.split_once('}').filter(|(name, _)| is_term(name) && !is_escape) {
                Some((name, rest)) => {
                    let phrases: Vec<_> = self.get(name)?.iter().map(|phrase| regex::escape(phrase)).collect();
                    expanded.extend(["(?:", &phrases.join("|"), ")", rest]);
                }
                None => expanded.extend(["{", piece]),
            }
        }
        Ok(expanded)
    }
}
