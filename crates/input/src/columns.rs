//! Finds the column that holds a field, or says why it cannot be told.

use assize_core::{Error, Result, nearest, text::shorten};

use crate::{
    fields::may_be_gold,
    row::{position, same_name},
};

/// The header that holds `field`: the one that `overrides` (field, header) gives it, or else the only one that is
/// called `field` or one of `usual_names`. An override with an empty header says that no column holds the field.
pub fn find_column(
    headers: &[String],
    field: &str,
    usual_names: &[&str],
    overrides: &[(String, String)],
) -> Result<Option<String>> {
    let column = match given(overrides, field)? {
        Some("") => None,
        Some(header) => Some(position(headers, header).ok_or_else(|| unknown_header(headers, field, header))?),
        None => only(headers, field, &candidates(headers, &[&[field], usual_names].concat(), overrides))?,
    };
    Ok(column.map(|column| headers[column].clone()))
}

/// The header that the user named for `field`.
pub(crate) fn given<'a>(overrides: &'a [(String, String)], field: &str) -> Result<Option<&'a str>> {
    let mut headers = overrides.iter().filter(|(name, _)| same_name(name, field)).map(|(_, header)| header.as_str());
    let first = headers.next();
    if headers.any(|other| Some(other) != first) {
        return Err(Error::invalid(format!("--column names two headers for `{field}`")));
    }
    Ok(first)
}

/// The columns that have one of `names`, less those that the user gave to some field.
pub(crate) fn candidates(headers: &[String], names: &[&str], overrides: &[(String, String)]) -> Vec<usize> {
    let taken: Vec<_> = overrides.iter().filter_map(|(_, header)| position(headers, header)).collect();
    let named = |header: &str| names.iter().any(|name| same_name(header.strip_suffix(" (2)").unwrap_or(header), name));
    (0..headers.len()).filter(|column| !taken.contains(column) && named(&headers[*column])).collect()
}

pub(crate) fn only(headers: &[String], field: &str, candidates: &[usize]) -> Result<Option<usize>> {
    let [first, _, ..] = candidates else { return Ok(candidates.first().copied()) };
    let rivals: Vec<_> = candidates.iter().map(|&column| format!("`{}`", headers[column])).collect();
    let message = format!("{} could each be the {field}; {}", rivals.join(" and "), listing(headers));
    // Advice that is pasted must not have the right answers judged.
    let is_safe = |column: &&usize| !may_be_gold(&headers[**column]) && !headers[**column].starts_with("inputs.");
    let example = candidates.iter().find(is_safe).filter(|_| field == "output").unwrap_or(first);
    Err(Error::invalid(message).help(format!("choose one, as in {}", flag(field, &headers[*example]))))
}

pub(crate) fn missing(headers: &[String], field: &str, usual_names: &[&str]) -> Error {
    let usual = usual_names[..usual_names.len().min(4)].join(", ");
    Error::invalid(format!("no column holds the {field}; {}", listing(headers)))
        .help(format!("name it with --column {field}=HEADER, or give it a usual header: {usual}"))
}

pub(crate) fn unknown_header(headers: &[String], field: &str, header: &str) -> Error {
    let error = Error::invalid(format!("{} names no column; {}", flag(field, header), listing(headers)));
    match nearest(header, headers.iter().map(String::as_str)) {
        Some(near) => error.help(format!("did you mean {}?", flag(field, near))),
        None => error,
    }
}

/// The option as it is typed in a shell.
fn flag(field: &str, header: &str) -> String {
    if header.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c)) {
        format!("--column {field}={header}")
    } else {
        format!("--column '{field}={}'", header.replace('\'', r"'\''"))
    }
}

fn listing(headers: &[String]) -> String {
    const SHOWN: usize = 40;
    let shown: Vec<_> = headers.iter().take(SHOWN).map(|header| format!("`{}`", shorten(header, 60))).collect();
    match headers.len() {
        0 => "there are no headers".into(),
        1..=SHOWN => format!("the headers are {}", shown.join(", ")),
        all => format!("the headers are {} and {} more", shown.join(", "), all - SHOWN),
    }
}

pub(crate) type Columns = Vec<(String, String)>;
