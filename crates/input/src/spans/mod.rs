//! OpenTelemetry spans into cases with traces: one case for each trace.

mod attributes;
mod span;
mod step;

use std::collections::{HashMap, HashSet};

use assize_core::{Case, Message, Passages, Result, Step, Trace, TraceStatus};
use attributes::Side;
use serde_json::Value;
use span::Kind;

use crate::chat::{Event, Found, Transcript};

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

    let mut found = Found::default();
    let input = root.and_then(attributes::question).or_else(|| models().find_map(attributes::question));
    let output = root
        .and_then(|root| attributes::answer(root, &mut found))
        .or_else(|| attributes::answer(models().max_by_key(|span| span.end).filter(|_| !failed)?, &mut found));
    let passages: Vec<_> = spans.iter().flat_map(|span| attributes::passages(span)).collect();
    let inner = &spans[usize::from(root.is_some())..];
    let recorded = output.is_some() || failed;
    let cost = |span: &Span| span.text(&["llm.cost.total", "gen_ai.usage.cost"])?.parse::<f64>().ok();
    let cost_usd = models().map(cost).sum::<Option<f64>>().filter(|_| models().next().is_some());
    let mut case = Case {
        id: first.trace.clone(),
        output: output.unwrap_or_default(),
        context: Passages::of(distinct(passages)),
        group: spans.iter().find_map(|span| span.text(&["session.id", "gen_ai.conversation.id"])),
        trace: Some(Box::new(Trace {
            status: if failed { TraceStatus::Error } else { TraceStatus::Success },
            steps: steps(inner),
            duration_ms: span::milliseconds(first.start, last.end),
            ..Trace::default()
        })),
        extra: cost_usd.map(|cost| ("cost_usd".to_owned(), cost.into())).into_iter().collect(),
        ..Case::default()
    };
    case.input = input.unwrap_or_default();
    // An agent's span often has only the question, where its first call of a model has all that came before.
    let model = models().find(|span| attributes::question(span).is_some_and(|asked| asked.contains(&case.input)));
    add_earlier_turns(&mut case, &root.into_iter().chain(model).collect::<Vec<_>>(), &mut found);
    found.give_to(&mut case);
    Some(Run { case, recorded })
}

/// Adds the system prompt and the turns before the question, from whichever of `askers` records the most.
fn add_earlier_turns(case: &mut Case, askers: &[&Span], found: &mut Found<'_>) {
    let recorded = askers.iter().map(|span| attributes::events(span, Side::Input, found));
    let transcript = Transcript::new(recorded.max_by_key(Vec::len).unwrap_or_default());
    let asked = transcript.last_asked();
    // The model's question may have images that the agent's span leaves out.
    let question = asked.and_then(|(_, turn)| turn.question.as_deref()).unwrap_or_default();
    for marker in found.markers().filter(|marker| question.contains(marker)) {
        if !case.input.contains(&marker) {
            case.input.extend(["\n", &marker]);
        }
    }
    let (mut earlier, asked) = (Case::default(), asked.map(|(number, _)| number));
    transcript.add_to(&mut earlier, asked);
    let steps = earlier.steps().iter().filter(|step| step.earlier_turn.is_some()).cloned();
    case.trace.get_or_insert_default().steps.splice(..0, steps);
    let prompt = askers.iter().find_map(|span| attributes::system_prompt(span, found));
    let prompt = prompt.filter(|_| !earlier.history.iter().any(Message::is_instruction));
    case.history = prompt.map(|prompt| Message::new("system", prompt)).into_iter().chain(earlier.history).collect();
}

/// A step for each span. Where only the calls of a model were traced, their messages are all that shows of its tools.
fn steps(spans: &[&Span]) -> Vec<Step> {
    let own: Vec<_> = spans.iter().map(|span| step::step(span)).collect();
    let traced: HashSet<_> = own.iter().filter_map(|step| step.tool_name.clone()).collect();
    let models: Vec<_> = spans.iter().filter(|span| span.kind() == Some(Kind::Model)).collect();
    let mut later = models.iter().skip(1);
    let mut steps = Vec::new();
    for (span, step) in spans.iter().zip(own) {
        steps.push(step);
        if span.kind() != Some(Kind::Model) {
            continue;
        }
        // The results come back at the end of the next call's messages.
        let next = later.next().map(|next| attributes::events(next, Side::Input, &mut Found::default()));
        let mut results = next.unwrap_or_default();
        results
            .drain(..results.iter().rposition(|event| !matches!(event, Event::Result(_))).map_or(0, |last| last + 1));
        let reply = attributes::events(span, Side::Output, &mut Found::default());
        let calls = Transcript::new(reply.into_iter().chain(results)).into_last().steps.into_iter();
        steps.extend(calls.filter(|call| call.tool_name.as_ref().is_some_and(|name| !traced.contains(name))));
    }
    steps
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
