//! The activity record and the tokens, as tables.

use assize_store::{access::Grant, activity::Entry};

use crate::{Block, Cell, Report, runs::DATE};

/// A word of the JSON report, such as `saved_rubric`, as people write it.
fn words(value: impl serde::Serialize) -> String {
    serde_json::json!(value).as_str().unwrap_or_default().replace('_', " ")
}

pub fn activity(entries: &[Entry]) -> Report {
    let row = |entry: &Entry| {
        let via = words(entry.actor.via) + if entry.imported { ", imported" } else { "" };
        let time = entry.time.format("%Y-%m-%d %H:%M:%S").to_string();
        let texts = [time, entry.actor.who.clone(), via, words(entry.action), entry.subject.clone()];
        texts.into_iter().chain([entry.detail.clone()]).map(Cell::from).collect()
    };
    let mut report = Report::new("Activity, newest first");
    report.summary.push(match entries {
        [] => Block::Text("No entry matches.".to_owned()),
        _ => Block::table(&["Time (UTC)", "Who", "Via", "Did", "What", "Detail"], entries.iter().map(row)),
    });
    report.set("activity", entries);
    report
}

pub fn tokens(tokens: &[Grant]) -> Report {
    let row = |token: &Grant| {
        vec![token.name.as_str().into(), token.role.name().into(), token.expires.format(DATE).to_string().into()]
    };
    let mut report = Report::new("Tokens");
    if tokens.is_empty() {
        report.summary.push(Block::Text("This store has no tokens.".to_owned()));
        report.next.push(("Make one".to_owned(), "assize token create NAME --role reviewer".to_owned()));
    } else {
        report.summary.push(Block::table(&["Name", "Role", "Expires"], tokens.iter().map(row)));
    }
    report.set("tokens", tokens);
    report
}
