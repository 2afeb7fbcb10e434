//! What a reply says beside its grade: the explanation, the issues and any other fields.

use std::collections::HashSet;

use super::{
    Reading,
    claim::{Claim, Rank},
    json::{Json, Object},
    label::{Label, names_explanation, names_grade, names_issues},
    page::{Line, OBJECT, Page, Setting},
    value::{self, Ask},
    words::{among, spaced, words},
};

/// The fields around the deciding claim. The score is left for the caller.
pub fn around(decider: &Claim, claims: &[Claim], page: &Page, ask: Ask) -> Reading {
    let mut reading = Reading::default();
    if let Some(object) = decider.object {
        from_object(object, ask, &mut reading);
        // A nested grade may have its explanation one level up.
        if let ([outer], "") = (page.objects.as_slice(), reading.explanation.as_str()) {
            reading.explanation = outer
                .iter()
                .find(|(key, _)| names_explanation(&spaced(key)))
                .map(|(_, text)| text.text())
                .unwrap_or_default();
        }
    }
    if reading.explanation.is_empty() {
        from_lines(page, decider, claims, &mut reading);
    }
    reading
}

fn from_object(object: &Object, ask: Ask, reading: &mut Reading) {
    let items = |json: &Json| match json {
        Json::List(items) => items.iter().map(Json::text).collect(),
        _ => vec![json.text()],
    };
    for (key, json) in object {
        let name = spaced(key);
        let is_grade = || {
            Label::read(&name).and_then(|label| label.rank_for(ask)) >= Some(Rank::Weak)
                && (name == ask.noun()
                    || json.scalar().is_some_and(|text| value::stated(&text.to_lowercase(), ask).is_some()))
        };
        if names_explanation(&name) && reading.explanation.is_empty() {
            reading.explanation = if let Json::Text(text) = json { text.clone() } else { items(json).join("\n") };
        } else if names_issues(&name) {
            reading.issues.extend(items(json).into_iter().filter(|issue| is_issue(issue)));
        } else if !is_grade() {
            reading.extra.insert(key.clone(), json.text());
        }
    }
}

fn from_lines(page: &Page, decider: &Claim, claims: &[Claim], reading: &mut Reading) {
    let mut in_issues = false;
    let mut explanation = String::new();
    let grades = claims.iter().filter(|claim| claim.fills_line && claim.rank >= decider.rank);
    let grade_lines: HashSet<_> = grades.map(|claim| claim.line).collect();
    for line in &page.lines {
        let heading = line.plain.trim_end_matches(':');
        let mut text = line.raw.as_str();
        if grade_lines.contains(&line.index)
            || names_grade(heading)
            || names_explanation(heading)
            || names_issues(heading)
        {
            in_issues = names_issues(heading);
            continue;
        }
        if in_issues && let Some(item) = list_item(text) {
            reading.issues.extend(is_issue(item).then(|| item.into()));
            continue;
        }
        in_issues = false;
        match field(line) {
            Some((key, value)) if names_explanation(&spaced(key)) => text = value,
            Some((key, value)) if names_issues(&spaced(key)) => {
                reading
                    .issues
                    .extend(value.split(';').map(str::trim).filter(|issue| is_issue(issue)).map(String::from));
                continue;
            }
            Some((key, value)) if line.index != decider.line => {
                reading.extra.insert(key.into(), value.into());
                // A key in ordinary case may be part of the prose, so it stays there too.
                if !key.contains(char::is_lowercase) {
                    continue;
                }
            }
            _ => {}
        }
        explanation.extend([if line.opens_paragraph { "\n\n" } else { "\n" }, text]);
    }
    reading.explanation = explanation.replace(OBJECT, if decider.object.is_some() { "" } else { "{…}" }).trim().into();
}

/// The key and value of a `KEY: value` line, as written.
fn field(line: &Line) -> Option<(&str, &str)> {
    let (key, value) = line.raw.split_once([':', '：']).filter(|_| line.setting == Setting::Open)?;
    let (key, value) = (key.trim_matches(['*', '#', ' ']), value.trim_start_matches(['*', ' ']));
    let is_key = key.starts_with(char::is_alphabetic) && key.chars().all(|c| c.is_alphanumeric() || " _-".contains(c));
    (is_key && words(key).count() <= 3 && !value.is_empty() && !value.starts_with("//")).then_some((key, value))
}

fn list_item(line: &str) -> Option<&str> {
    let unnumbered = line.trim_start().trim_start_matches(|c: char| c.is_ascii_digit());
    unnumbered.strip_prefix(['-', '*', '•', '.', ')'])?.strip_prefix(' ')
}

fn is_issue(text: &str) -> bool {
    text.len() > 16
        || !among(text.trim().trim_end_matches('.').to_lowercase().as_str(), "|none|null|n/a|[]|no issues|none found")
}
