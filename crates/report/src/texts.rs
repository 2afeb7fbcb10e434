//! What a case says, as blocks: a question and its answer, or a conversation turn by turn.

use assize_core::{Case, Event, Grade, Status, Step, StepKind, text::text};
use serde_json::Value;

use crate::{
    Block,
    figures::excerpt,
    view::{Line, Turn},
};

/// How much of a tool call shows while it is folded.
const FOLDED_CHARS: usize = 100;

/// All of a case's texts and images. A failed one of `grades` marks the turn that it names.
pub fn texts(case: &Case, grades: &[Grade]) -> Vec<Block> {
    if !case.is_conversation() {
        return [last_turn(case), images(case)].concat();
    }
    let goal = case.column("goal").and_then(Value::as_str).map(|goal| Block::quote("Goal", goal));
    let ending = match case.extra.get("ending").and_then(Value::as_str) {
        Some("goal_met") => Some("The simulated user ended the conversation, and took the goal to be met."),
        Some("gave_up") => Some("The simulated user gave up."),
        Some("out_of_turns") => Some("The simulated user had no turn left."),
        _ => None,
    };
    let facts = [("Written by", &case.system), ("From", &case.place)]
        .map(|(name, text)| (name, text.clone().unwrap_or_default()));
    let mut blocks = Vec::from_iter(facts.iter().any(|(_, text)| !text.is_empty()).then(|| Block::facts(facts)));
    blocks.extend(
        goal.into_iter().chain([conversation(case, grades)]).chain(ending.map(|text| Block::Text(text.into()))),
    );
    blocks.extend(case.rival.is_some().then(|| outputs(case)));
    blocks.extend(context(case).into_iter().chain(reference(case)));
    // The turns leave out the calls of a model.
    blocks.extend(trace(case).filter(|_| case.steps().iter().any(|step| step.kind == StepKind::LlmCall)));
    [blocks, images(case)].concat()
}

/// The input, context, output and references, and what an agent did on the way.
pub(crate) fn last_turn(case: &Case) -> Vec<Block> {
    let input = (!case.input.is_empty()).then(|| Block::quote(labelled("Input", &case.place), &case.input));
    [input, context(case), Some(outputs(case)), reference(case), trace(case)].into_iter().flatten().collect()
}

fn labelled(label: &str, with: &Option<String>) -> String {
    with.as_ref().map_or(label.to_owned(), |with| format!("{label} ({with})"))
}

fn outputs(case: &Case) -> Block {
    match &case.rival {
        None => Block::quote(labelled("Output", &case.system), &case.output),
        Some(rival) => Block::Quotes(vec![
            (labelled("Output A", &case.system), case.output.clone()),
            (labelled("Output B", &rival.system), rival.output.clone()),
        ]),
    }
}

fn context(case: &Case) -> Option<Block> {
    case.context_text().map(|context| Block::quote("Context", context))
}

fn reference(case: &Case) -> Option<Block> {
    (!case.reference.is_empty()).then(|| Block::quote("Reference", case.reference.join("\n")))
}

fn trace(case: &Case) -> Option<Block> {
    case.trace.as_ref().filter(|trace| !trace.steps.is_empty()).map(|trace| Block::quote("Trace", trace.to_string()))
}

pub fn images(case: &Case) -> Vec<Block> {
    Vec::from_iter((!case.images.is_empty()).then(|| Block::Images(case.images.clone())))
}

/// In a pair, the last turn is left without its answer, since it has two.
pub fn conversation(case: &Case, grades: &[Grade]) -> Block {
    Block::Conversation(turns(case, grades))
}

pub(crate) fn turns(case: &Case, grades: &[Grade]) -> Vec<Turn> {
    let mut faults = std::collections::HashMap::<u32, Vec<String>>::new();
    for grade in grades.iter().filter(|grade| grade.status == Status::Fail) {
        grade.turn.into_iter().for_each(|turn| faults.entry(turn).or_default().push(grade.criterion.clone()));
    }
    let last = case.last_turn();
    let turn = |assize_core::Turn { number, events }| {
        let is_answer = |event: &Event| number == last && matches!(event, Event::Said { role: "assistant", .. });
        let line = |event: &Event| match event {
            Event::Said { text, .. } if is_answer(event) && last > 1 => Line::said("Assistant (the output)", text),
            _ => line(event),
        };
        let lines = events.iter().filter(|event| case.rival.is_none() || !is_answer(event)).map(line);
        Turn { number, faults: faults.remove(&number).unwrap_or_default(), lines: lines.collect() }
    };
    case.turns().into_iter().map(turn).collect()
}

fn line(event: &Event<'_>) -> Line {
    match event {
        Event::Said { role: "system" | "developer", text } => {
            Line { folded: Some(excerpt(text, FOLDED_CHARS)), ..Line::said("System prompt", text) }
        }
        Event::Said { role: "user", text } => Line::said("User", text),
        Event::Said { role: "assistant", text } => Line::said("Assistant", text),
        Event::Said { role, text } => Line::said(role, text),
        Event::Did(step) if step.is_tool_call() => tool_call(step),
        Event::Did(step) if step.kind == StepKind::HumanInput => {
            Line::said("User", step.input.as_deref().unwrap_or_default())
        }
        Event::Did(step) => Line::said("Assistant, on the way", step.reasoning_text.as_deref().unwrap_or_default()),
    }
}

fn tool_call(step: &Step) -> Line {
    let name = step.tool_name.as_deref().unwrap_or_default();
    let call = format!("{name}({})", step.tool_args.clone().map(text).unwrap_or_default());
    let result = step.tool_result.clone().map(|result| format!("\n\nResult: {}", text(result)));
    let error = step.error.as_ref().map(|error| format!("\n\nError: {error}"));
    Line {
        speaker: if step.failed() { "Failed tool call" } else { "Tool call" }.to_owned(),
        folded: Some(excerpt(&call, FOLDED_CHARS)),
        failed: step.failed(),
        text: [call].into_iter().chain(result).chain(error).collect(),
    }
}
