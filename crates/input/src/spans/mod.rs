//! OpenTelemetry spans into cases with traces: one case for each trace.

mod attributes;
mod span;
mod step;

use std::collections::{HashMap, HashSet};

use assize_core::{Case, Message, Passages, Result, Trace, TraceStatus};
use serde_json::Value;
use span::Kind;

pub(crate) use span::{Span, collect, is_export};

/// The cases in OTLP JSON: an export, a span, or a list of either. A span's attributes may also be a plain object.
/// Each trace gives a case, in order of its start. One with no recorded output has an empty one.
pub fn cases_from_spans(otlp: &Value) -> Result<Vec<Case>> {
    let mut spans = Vec::new();
    collect(otlp, &mut spans)?;
    Ok(traces(spans).iter().filter_map(|spans| Some(run(spans)?.case)).collect())
}

/// The spans of each trace in order of their start. An exporter that retries sends a span twice.
pub(crate) fn traces(mut spans: Vec<Span>) -> Vec<Vec<Span>> {
    spans.sort_by_key(Span::order);
    let mut seen = HashSet::new();
    spans.retain(|span| span.id.is_empty() || seen.insert((span.trace.clone(), span.id.clone())));
    let mut positions = HashMap::new();
    let mut traces: Vec<Vec<Span>> = Vec::new();
    for span in spans {
        let position = *positions.entry(span.trace.clone()).or_insert(traces.len());
        traces.resize_with(traces.len().max(position + 1), Vec::new);
        traces[position].push(span);
    }
    traces
}

pub(crate) struct Run {
    pub case: Case,
    /// Whether the spans tell how it ended, by an output or an error.
    pub recorded: bool,
}

/// `None` when no span is about a model, a tool or an agent.
pub(crate) fn run(all: &[Span]) -> Option<Run> {
    let spans: Vec<_> = all.iter().filter(|span| span.kind().is_some()).collect();
    let (first, last) = (*spans.first()?, *spans.iter().max_by_key(|span| span.end)?);
    let root = Some(first).filter(|first| first.kind() == Some(Kind::Chain) && encloses(first, all, &spans));
    let models = || spans.iter().copied().filter(|span| span.kind() == Some(Kind::Model));
    let failed = root.unwrap_or(last).error.is_some();

    let asked = root.and_then(attributes::question).or_else(|| models().find_map(attributes::question));
    let (input, history): (String, Vec<Message>) = asked.unwrap_or_default();
    let last_reply = || models().max_by_key(|span| span.end).filter(|_| !failed).and_then(attributes::answer);
    let output = root.and_then(attributes::answer).or_else(last_reply);
    let passages: Vec<_> = spans.iter().flat_map(|span| attributes::passages(span)).collect();
    let steps = spans.iter().skip(usize::from(root.is_some())).map(|span| step::step(span)).collect();
    let status = if failed { TraceStatus::Error } else { TraceStatus::Success };
    let recorded = output.is_some() || failed;
    let case = Case {
        id: first.trace.clone(),
        input,
        output: output.unwrap_or_default(),
        history,
        context: Passages::of(distinct(passages)),
        group: spans.iter().find_map(|span| span.text(&["session.id", "gen_ai.conversation.id"])),
        trace: Some(Box::new(Trace {
            status,
            steps,
            duration_ms: span::milliseconds(first.start, last.end),
            ..Trace::default()
        })),
        ..Case::default()
    };
    Some(Run { case, recorded })
}

/// Whether `root` is the whole run, and not the first of several steps: no other span stands beside it.
fn encloses(root: &Span, all: &[Span], spans: &[&Span]) -> bool {
    let has_no_parent = !all.iter().any(|span| span.id == root.parent);
    let siblings = spans.iter().filter(|span| span.parent == root.parent).count();
    siblings == 1 && (has_no_parent || spans.iter().all(|span| span.end <= root.end))
}

fn distinct(mut texts: Vec<String>) -> Vec<String> {
    let mut seen = HashSet::new();
    texts.retain(|text| seen.insert(text.clone()));
    texts
}
