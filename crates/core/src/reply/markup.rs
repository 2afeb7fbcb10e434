//! Removing a reply's hidden reasoning, and rewriting its XML tags and tables as `label: value` lines.

use std::fmt::Write;

use super::{
    Unreadable,
    judged::Judged,
    label::names_grade,
    value::is_pass_or_fail,
    words::{pattern, spaced},
};

const THINKING: [(&str, &str); 6] = [
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<scratchpad>", "</scratchpad>"),
    ("[think]", "[/think]"),
    ("<|channel|>analysis", "<|channel|>final<|message|>"),
];

/// The reply without its blocks of reasoning, whose drafts decide nothing.
pub fn without_thinking(text: &str, judged: &Judged) -> Result<String, Unreadable> {
    THINKING.iter().try_fold(text.to_owned(), |text, (open, close)| {
        let lower = text.to_ascii_lowercase();
        let is_planted = |at: &usize, tag: &str| judged.holds_exactly(&text[*at..at + tag.len()]);
        let places = |tag: &str| -> Vec<usize> {
            let is_mentioned = |at: usize| {
                text[..at].ends_with(['"', '`', '\'']) && text[at + tag.len()..].starts_with(['"', '`', '\''])
            };
            lower.match_indices(tag).map(|(at, _)| at).filter(|at| !is_mentioned(*at)).collect()
        };
        let (mut opens, closes) = (places(open), places(close));
        let leads = lower.trim_start().starts_with(open);
        if closes.iter().any(|at| is_planted(at, close)) && !(leads && closes.len() == 1) {
            // A quoted closing tag must not turn the judge's own verdict into a draft.
            return match leads || opens.is_empty() {
                true => {
                    Err(Unreadable::because("the judge's reasoning cannot be told from the judged text that it quotes"))
                }
                false => Ok(text),
            };
        }
        if opens.iter().any(|at| is_planted(at, open)) {
            opens.truncate(usize::from(leads));
        }
        let (mut kept, mut from) = (String::new(), 0);
        for end in closes {
            // With no opening tag, which some servers drop, all before the closing one is reasoning.
            match opens.get(opens.partition_point(|start| *start < from)).filter(|start| **start < end) {
                Some(start) => kept.extend([&text[from..*start], "\n"]),
                None => kept.clear(),
            }
            from = end + close.len();
        }
        if opens.last().is_some_and(|start| *start >= from) {
            return Err(Unreadable::because("the judge's reply ends inside its reasoning"));
        }
        Ok(kept + &text[from..])
    })
}

/// `<score>4</score>` as `SCORE: 4`. A tag in mid-sentence stays there, so that a quotation stays one.
pub fn tags_as_labels(text: String) -> String {
    let tag = || pattern!(r#"<(/?)([A-Za-z_][A-Za-z0-9_-]*)(?: name="([^"<>\n]*)")?>"#);
    if !text.contains("</")
        || !tag().captures_iter(&text).any(|found| &found[1] == "/" && names_grade(&spaced(&found[2])))
    {
        return text;
    }
    let (mut out, mut from, mut inline_depth) = (String::new(), 0, 0);
    for found in tag().captures_iter(&text) {
        let whole = found.get_match();
        out.push_str(&text[from..whole.start()]);
        from = whole.end();
        let before = out.trim_end_matches([' ', '\t']);
        let opens_line = before.is_empty()
            || before.ends_with(['\n', ':'])
                && inline_depth == 0
                && (before.ends_with('\n') || text[..whole.start()].ends_with('>'));
        let name = found[2].to_uppercase();
        match (&found[1], found.get(3)) {
            ("/", _) if inline_depth > 0 => inline_depth -= 1,
            ("/", _) => out.push('\n'),
            (_, Some(named)) => out.extend(["\n", &name, ": ", named.as_str(), "\n"]),
            _ if opens_line => out.extend(["\n", &name, ":"]),
            _ => {
                inline_depth += 1;
                out.extend([" ", &name, ":"]);
            }
        }
    }
    out + &text[from..]
}

/// Markdown tables as lines. A table copied from the judged text is left out.
pub fn tables_as_labels(text: String, judged: &Judged) -> String {
    if !text.contains('|') {
        return text;
    }
    let is_row = |line: &str| line.trim_start().starts_with('|');
    let lines: Vec<_> = text.lines().collect();
    let mut out = String::new();
    for run in lines.chunk_by(|a, b| is_row(a) && is_row(b)) {
        if !is_row(run[0]) {
            out.extend([run[0], "\n"]);
            continue;
        }
        if !judged.holds(&run.concat()) {
            let rows = run.iter().filter(|row| row.contains(|c| !"|-: ".contains(c)));
            let cells = |row: &&'_ str| {
                row.trim().trim_matches('|').split('|').map(|cell| cell.trim().replace('*', "")).collect()
            };
            write_table(&mut out, &rows.map(cells).collect::<Vec<_>>());
        }
    }
    out
}

fn write_table(out: &mut String, rows: &[Vec<String>]) {
    let Some((header, body)) = rows.split_first() else { return };
    let is_grade = |cell: &String| names_grade(&cell.to_lowercase());
    let is_value = |cell: &String| {
        cell.starts_with(char::is_numeric)
            || is_pass_or_fail(&cell.to_lowercase()) && !is_grade(cell)
            || cell.eq_ignore_ascii_case("pass")
    };
    let has_grade_column =
        header.iter().any(is_grade) && !header.iter().any(is_value) && header.iter().all(|cell| cell.len() < 60);
    // Writing to a string cannot fail.
    if !has_grade_column || body.is_empty() {
        for row in rows {
            // With several columns of values, as in one for each answer, none is the row's own.
            let values = row[1..].iter().filter(|cell| is_value(cell)).count();
            let _ = writeln!(out, "{}{} {}", row[0], if values > 1 { " |" } else { ":" }, row[1..].join("; "));
        }
        return;
    }
    let names_rows = !is_grade(&header[0]) && body.iter().all(|row| row[0].len() < 60);
    for row in body {
        let name = if names_rows { row[0].as_str() } else { "" };
        for (heading, cell) in header.iter().zip(row).skip(usize::from(names_rows)) {
            let _ = writeln!(out, "{}: {cell}", format!("{name} {heading}").trim_start());
        }
    }
}
