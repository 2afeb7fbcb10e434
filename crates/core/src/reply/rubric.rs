//! Finding one criterion's part of a reply that grades several.

use super::{
    claim::Rank,
    json::{Json, Object},
    judged::Judged,
    label::{Label, names_explanation, names_grade, names_issues},
    page::{Line, Page, Setting},
    words::{after, among, spaced, squash},
};

const NAME_KEYS: &str = "criterion|criteria|name|criterion name|dimension";

/// The part of `page` that is about `name`, as a page of its own.
pub fn part(page: &Page, name: &str, names: &[&str], judged: &Judged) -> Option<Page> {
    let mut objects = Vec::new();
    if !page.broken_json {
        page.own_objects(judged).for_each(|object| collect(object, name, names, &mut objects));
    }
    if !objects.is_empty() {
        // As one object, so that two grades for the criterion contradict each other.
        return Some(Page { objects: vec![objects.concat()], vouched: true, ..Page::default() });
    }
    let mut lines = section(page, name, names, judged);
    lines.iter_mut().enumerate().for_each(|(index, line)| line.index = index);
    (!lines.is_empty()).then(|| Page {
        lines,
        objects: page.objects.clone(),
        broken_json: page.broken_json,
        vouched: false,
    })
}

fn collect(object: &Object, name: &str, names: &[&str], found: &mut Vec<Object>) {
    // Names that differ only in case or punctuation are matched exactly.
    let is_name = |key: &str| key == name || !names.contains(&key) && squash(key) == squash(name);
    let names_it =
        |(key, value): &(String, Json)| among(&spaced(key), NAME_KEYS) && value.scalar().is_some_and(is_name);
    if object.iter().any(names_it) {
        found.push(object.iter().filter(|entry| !names_it(entry)).cloned().collect());
        return;
    }
    let prefix = spaced(name) + " ";
    for (key, json) in object {
        match json {
            Json::Object(inner) if is_name(key) => found.push(inner.clone()),
            _ if is_name(key) => found.push(vec![("score".into(), json.clone())]),
            _ if names.contains(&key.as_str()) => {}
            Json::Object(inner) => collect(inner, name, names, found),
            Json::List(items) => items.iter().for_each(|item| {
                if let Json::Object(inner) = item {
                    collect(inner, name, names, found);
                }
            }),
            _ => found.extend(
                spaced(key)
                    .strip_prefix(&prefix)
                    .filter(|field| is_field(field))
                    .map(|field| vec![(field.into(), json.clone())]),
            ),
        }
    }
}

fn is_field(name: &str) -> bool {
    names_grade(name) || names_explanation(name) || names_issues(name)
}

/// The lines from each heading that names the criterion to the next heading or total.
fn section(page: &Page, name: &str, names: &[&str], judged: &Judged) -> Vec<Line> {
    let mut spellings: Vec<_> = names.iter().map(|other| (spaced(other), *other == name)).collect();
    spellings.sort_by_key(|(spelling, _)| std::cmp::Reverse(spelling.len()));
    let (mut lines, mut inside) = (Vec::new(), false);
    for line in &page.lines {
        let plain = line.plain.trim_start_matches(|c: char| c.is_ascii_digit() || ".) ".contains(c));
        let declared = after(plain, "criterion")
            .map(|rest| rest.trim_start_matches(|c: char| c.is_ascii_digit() || ": \"[".contains(c)));
        let title = declared.unwrap_or(plain);
        let unhyphenated = title.replace('-', " ");
        let heading = spellings.iter().find_map(|(spelling, is_ours)| {
            let rest = unhyphenated
                .starts_with(spelling)
                .then(|| title[spelling.len()..].trim_start_matches(['"', ']', ' ']))?;
            let opens_field = rest.split_once(':').is_some_and(|(field, _)| is_field(field));
            (opens_field || !rest.starts_with(char::is_alphanumeric)).then_some((*is_ours, rest, opens_field))
        });
        let is_quoted =
            || line.setting == Setting::BlockQuote || line.setting == Setting::Fenced && judged.holds(&line.plain);
        match heading.filter(|_| !is_quoted()) {
            Some((is_ours, rest, opens_field)) => {
                inside = is_ours;
                let rest = rest.trim_start_matches([':', '|', ',', '(', ' ']).trim_start_matches("- ");
                if inside && !rest.is_empty() {
                    let is_labelled = opens_field || rest.split_once(':').is_some_and(|(field, _)| is_field(field));
                    let plain = if is_labelled { rest.into() } else { format!("score: {rest}") };
                    lines.push(Line { plain, ..line.clone() });
                }
            }
            None if declared.is_some() && line.setting == Setting::Open || ends_section(line) => inside = false,
            None if inside => lines.push(line.clone()),
            None => {}
        }
    }
    lines
}

fn ends_section(line: &Line) -> bool {
    let label = line.plain.split(':').next().unwrap_or_default();
    let is_heading = line.raw.starts_with('#')
        || line.raw.starts_with("**") && line.raw.ends_with("**") && !line.plain.contains(": ");
    let is_total = label.len() < 40
        && !label.starts_with("final")
        && Label::read(label).is_some_and(|label| label.rank == Rank::Final);
    let is_last_word = label.starts_with("final") && line.opens_paragraph;
    line.setting == Setting::Open && (is_total || label == "total" || is_last_word || is_heading && !is_field(label))
}
