//! What tools returned, as evidence for the embedded judge.
//!
//! Its model was fitted on prose, and doubts nearly every right answer that rests on a tool's raw result. So its doubt
//! sends such an answer to review, and fails it only where the one figure that the tools gave is plainly misstated.

use std::sync::LazyLock;

use regex::Regex;

use super::instructions::paragraphs;
use crate::{
    Case, Grade, Status, Step,
    prompt::Setting,
    text::{decoded, text},
};

/// A stated figure within this share of the true one may only be rounded.
const ROUNDING: f64 = 0.05;

/// The calls whose results the context does not already stand for.
fn calls<'a>(case: &'a Case, setting: &Setting) -> Vec<&'a Step> {
    let fetches_context = |step: &Step| {
        let name = step.tool_name.as_deref().unwrap_or_default().to_lowercase();
        case.context.is_some() && ["retriev", "rerank", "embedding"].iter().any(|word| name.contains(word))
    };
    let steps = if setting.has_tool_evidence(case) { case.steps() } else { &[] };
    steps.iter().filter(|step| step.is_evidence() && !fetches_context(step)).collect()
}

fn result(call: &Step) -> String {
    call.tool_result.clone().map(text).into_iter().chain(call.error.clone()).collect::<Vec<_>>().join("\n")
}

/// All that may support the answer, as paragraphs: the context, and each tool call with its result.
pub(super) fn passages(case: &Case, setting: &Setting) -> String {
    let calls =
        calls(case, setting).into_iter().map(|call| format!("{}\n{}", call.action_in(&setting.phrases), result(call)));
    paragraphs(&case.context_text().map(String::from).into_iter().chain(calls).collect::<Vec<_>>())
}

/// The embedded judge's grade of faithfulness, as far as it can be trusted on this case.
pub(super) fn trusted(grade: Grade, case: &Case, setting: &Setting) -> Grade {
    let calls = calls(case, setting);
    if grade.status != Status::Fail || calls.is_empty() || misstates_the_figure(case, &calls) {
        return grade;
    }
    let explanation = format!(
        "The embedded judge cannot be sure of what a tool's result supports; name a chat judge. {}",
        grade.explanation
    );
    Grade { status: Status::Review, score: None, explanation, ..grade }
}

/// Whether the tools gave one new figure, and the answer has only figures that are found nowhere. From several, a right
/// answer could have worked out another.
fn misstates_the_figure(case: &Case, calls: &[&Step]) -> bool {
    let said = case
        .history
        .iter()
        .map(|message| message.text())
        .chain([case.input.as_str().into()])
        .chain(case.context_text());
    let said = said.map(String::from).chain(calls.iter().map(|call| call.call_text()));
    let known: Vec<_> = said.flat_map(|text| figures(&text)).collect();
    // Spaced out, so that `[152,103]` is not read as one figure.
    let results = calls.iter().filter_map(|call| Some(format!("{:#}", decoded(call.tool_result.clone()?))));
    let mut given: Vec<_> =
        results.flat_map(|result| figures(&result)).filter(|figure| !known.contains(figure)).collect();
    given.dedup();
    let [given] = given[..] else { return false };
    // As in cents for dollars, or a share for a percentage.
    let is_given = |stated: &f64| (-6..=6).any(|power| (stated * 10_f64.powi(power) - given).abs() <= ROUNDING * given);
    let stated: Vec<_> = figures(&case.output).into_iter().filter(|figure| !known.contains(figure)).collect();
    !stated.is_empty() && !stated.iter().any(is_given)
}

fn figures(text: &str) -> Vec<f64> {
    static FIGURE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"[0-9]+(,[0-9]{3})*(\.[0-9]+)?").expect("the pattern is valid"));
    FIGURE.find_iter(text).filter_map(|figure| figure.as_str().replace(',', "").parse().ok()).collect()
}
