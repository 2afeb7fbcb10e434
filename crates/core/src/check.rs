//! Checks: free, deterministic tests of an output and its trace.

mod compiled;
mod expected;
mod pattern;
mod schema;
mod tool_calls;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use unicode_normalization::UnicodeNormalization;

pub use expected::{Expected, Texts};
pub use pattern::Pattern;
pub use schema::Schema;
pub use tool_calls::{ExpectedCall, ToolCalls};

use crate::{Answer, Effort, Grade, Result, Status, Step, StepKind, Trace, TraceStatus};

/// One check. The names of the variants and of their options are those of evaldeck's code graders.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub enum Check {
    Contains {
        values: Texts,
        #[serde(default)]
        case_sensitive: bool,
    },
    NotContains {
        values: Texts,
        #[serde(default)]
        case_sensitive: bool,
    },
    Equals {
        expected: String,
        #[serde(default = "yes")]
        normalize_whitespace: bool,
    },
    Regex {
        pattern: Pattern,
    },
    JsonSchema {
        schema: Schema,
    },
    ToolCalled {
        required: Texts,
    },
    ToolNotCalled {
        forbidden: Texts,
    },
    /// Other calls may come between the listed ones.
    ToolOrder {
        expected_order: Texts,
    },
    ToolCalls(ToolCalls),
    MaxCostUsd {
        max_cost_usd: f64,
    },
    MaxSeconds {
        max_seconds: f64,
    },
    MaxSteps {
        max_steps: usize,
    },
    MinSteps {
        min_steps: usize,
    },
    MaxToolCalls {
        max_tool_calls: usize,
    },
    MaxLlmCalls {
        max_llm_calls: usize,
    },
    /// Whether the trace ended in success with some output. `require_success: false` expects that it did not.
    TaskCompleted {
        #[serde(default = "yes")]
        require_success: bool,
    },
}

fn yes() -> bool {
    true
}

/// What checks read of an answer.
#[derive(Debug, Clone, Copy, Default)]
pub struct Observed<'a> {
    pub output: &'a str,
    /// `None` where nothing records what the agent did.
    pub trace: Option<&'a Trace>,
    pub effort: Effort,
}

impl<'a> From<&'a Answer> for Observed<'a> {
    fn from(answer: &'a Answer) -> Self {
        Self { output: &answer.output, trace: Some(&answer.trace), effort: Effort::of([answer].into_iter()) }
    }
}

/// What a check found.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Finding {
    pub passed: bool,
    /// One sentence.
    pub message: String,
    /// What the check asked for.
    pub expected: Value,
    /// What it saw, where that is something other than the output.
    pub actual: Value,
    /// The forbidden tools or texts that it found.
    #[serde(skip)]
    pub forbidden: Vec<String>,
    /// The first call at fault, by its place among the trace's tool calls.
    #[serde(skip)]
    call: Option<usize>,
}

impl Finding {
    fn new(passed: bool, message: String, expected: impl Serialize) -> Self {
        Self { passed, message, expected: json!(expected), actual: Value::Null, forbidden: Vec::new(), call: None }
    }

    fn saw(self, actual: impl Serialize) -> Self {
        Self { actual: json!(actual), ..self }
    }

    fn caught(self, forbidden: Vec<&String>) -> Self {
        Self { forbidden: forbidden.into_iter().cloned().collect(), ..self }
    }
}

impl Check {
    /// Every value of [`Check::name`].
    pub const NAMES: [&str; 16] = [
        "contains",
        "not_contains",
        "equals",
        "regex",
        "json_schema",
        "tool_called",
        "tool_not_called",
        "tool_order",
        "tool_calls",
        "max_cost_usd",
        "max_seconds",
        "max_steps",
        "min_steps",
        "max_tool_calls",
        "max_llm_calls",
        "task_completed",
    ];

    /// The name of its grade, which is also its `type`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Contains { .. } => "contains",
            Self::NotContains { .. } => "not_contains",
            Self::Equals { .. } => "equals",
            Self::Regex { .. } => "regex",
            Self::JsonSchema { .. } => "json_schema",
            Self::ToolCalled { .. } => "tool_called",
            Self::ToolNotCalled { .. } => "tool_not_called",
            Self::ToolOrder { .. } => "tool_order",
            Self::ToolCalls(_) => "tool_calls",
            Self::MaxCostUsd { .. } => "max_cost_usd",
            Self::MaxSeconds { .. } => "max_seconds",
            Self::MaxSteps { .. } => "max_steps",
            Self::MinSteps { .. } => "min_steps",
            Self::MaxToolCalls { .. } => "max_tool_calls",
            Self::MaxLlmCalls { .. } => "max_llm_calls",
            Self::TaskCompleted { .. } => "task_completed",
        }
    }

    /// Whether passing it shows that an answer with no text is as intended: it asks for an empty output, for a task
    /// that is not completed, or for something that the agent does rather than says.
    pub fn allows_empty_output(&self) -> bool {
        match self {
            Self::Equals { .. } | Self::ToolCalled { .. } | Self::ToolOrder { .. } => true,
            Self::ToolCalls(expected) => !expected.calls.is_empty(),
            Self::TaskCompleted { require_success } => !require_success,
            Self::MinSteps { min_steps } => *min_steps > 0,
            // A pattern such as `^(?!.*refund)` only forbids.
            Self::Regex { pattern } => pattern.check("x").is_ok_and(|found| !found.passed),
            Self::Contains { .. }
            | Self::NotContains { .. }
            | Self::JsonSchema { .. }
            | Self::ToolNotCalled { .. }
            | Self::MaxCostUsd { .. }
            | Self::MaxSeconds { .. }
            | Self::MaxSteps { .. }
            | Self::MaxToolCalls { .. }
            | Self::MaxLlmCalls { .. } => false,
        }
    }

    /// Whether it looks for an empty text, which every output holds.
    pub fn is_vacuous(&self) -> bool {
        match self {
            Self::Contains { values, .. } => values.iter().all(String::is_empty),
            Self::ToolNotCalled { forbidden } => forbidden.iter().all(|tool| tool.trim().is_empty()),
            Self::ToolCalls(expected) => expected.is_vacuous(),
            Self::Regex { .. } => json!(self)["pattern"] == "",
            _ => false,
        }
    }

    /// Whether it reads what an agent did, and not only its output or what that took.
    pub fn reads_trace(&self) -> bool {
        use Check::{Contains, Equals, JsonSchema, MaxCostUsd, MaxSeconds, NotContains, Regex};
        !matches!(
            self,
            Contains { .. }
                | NotContains { .. }
                | Equals { .. }
                | Regex { .. }
                | JsonSchema { .. }
                | MaxCostUsd { .. }
                | MaxSeconds { .. }
        )
    }

    /// Whether it covers every turn of a conversation when a case states it. The others read the last turn.
    pub fn spans_turns(&self) -> bool {
        use Check::{MaxCostUsd, MaxSeconds, MaxToolCalls, ToolCalled, ToolCalls, ToolNotCalled, ToolOrder};
        matches!(
            self,
            ToolCalled { .. }
                | ToolNotCalled { .. }
                | ToolOrder { .. }
                | ToolCalls(_)
                | MaxToolCalls { .. }
                | MaxCostUsd { .. }
                | MaxSeconds { .. }
        )
    }

    /// Its grade under `name`. `last_turn` is the number of the turn that `observed` ends on, if there are others.
    pub fn grade(&self, name: &str, observed: Observed<'_>, last_turn: Option<u32>) -> Grade {
        let Finding { passed, message, forbidden, call, .. } = match self.run(observed) {
            Ok(Some(finding)) => finding,
            Err(error) => return Grade::new(name, Status::Error, error.message),
            Ok(None) => {
                let unknown = match self {
                    Self::MaxCostUsd { .. } => "what the answer cost, as a plain number in `cost_usd`",
                    Self::MaxSeconds { .. } => "how long the answer took, as a plain number",
                    _ => "what the agent did",
                };
                return Grade::new(name, Status::Review, format!("The case does not record {unknown}."));
            }
        };
        let call = call.zip(observed.trace).and_then(|(call, trace)| trace.tool_calls().nth(call));
        let turn = call.zip(last_turn).map(|(call, last)| call.earlier_turn.unwrap_or(last));
        let message = turn.map(|turn| format!("Turn {turn}: ")).unwrap_or_default() + &message;
        Grade { forbidden, turn, ..Grade::new(name, Status::of(passed), message) }
    }

    /// Runs the check. `None` where what it reads is not recorded. It is an error, not a failure, when a pattern
    /// backtracks too much to finish.
    pub fn run(&self, Observed { output, trace, effort }: Observed<'_>) -> Result<Option<Finding>> {
        let no_steps = Trace::default();
        let Some(trace) = trace.or((!self.reads_trace()).then_some(&no_steps)) else { return Ok(None) };
        let last_turn = || trace.steps.iter().filter(|step| step.earlier_turn.is_none());
        let is_model_call = |step: &&Step| step.kind == StepKind::LlmCall;
        Ok(Some(match self {
            Self::MaxCostUsd { max_cost_usd } => {
                return Ok(effort.cost_usd.map(|cost| within(cost, *max_cost_usd, "cost", |usd| format!("${usd}"))));
            }
            Self::MaxSeconds { max_seconds } => {
                return Ok(effort.seconds.map(|time| within(time, *max_seconds, "took", |time| format!("{time} s"))));
            }
            Self::ToolCalls(expected) => expected.check(trace),
            Self::Contains { values, case_sensitive } => contains(output, values, *case_sensitive),
            Self::NotContains { values, case_sensitive } => not_contains(output, values, *case_sensitive),
            Self::Equals { expected, normalize_whitespace } => equals(output, expected, *normalize_whitespace),
            Self::Regex { pattern } => pattern.check(output)?,
            Self::JsonSchema { schema } => schema.check(output),
            Self::ToolCalled { required } => tool_called(trace, required),
            Self::ToolNotCalled { forbidden } => tool_not_called(trace, forbidden),
            Self::ToolOrder { expected_order } => tool_order(trace, expected_order),
            Self::MaxSteps { max_steps } => at_most(last_turn().count(), *max_steps, "steps"),
            Self::MinSteps { min_steps } => at_least(last_turn().count(), *min_steps, "steps"),
            Self::MaxToolCalls { max_tool_calls } => at_most(trace.tool_calls().count(), *max_tool_calls, "tool calls"),
            Self::MaxLlmCalls { max_llm_calls } => {
                at_most(last_turn().filter(is_model_call).count(), *max_llm_calls, "model calls")
            }
            Self::TaskCompleted { require_success } => task_completed(output, trace.status, *require_success),
        }))
    }
}

/// The values that the output holds, and those that it lacks. An accent counts the same however it is encoded.
fn search<'a>(output: &str, values: &'a [String], case_sensitive: bool) -> (Vec<&'a String>, Vec<&'a String>) {
    let fold = |text: &str| -> String {
        match (case_sensitive, text.is_ascii()) {
            (true, _) => text.nfc().collect(),
            (false, true) => text.to_ascii_lowercase(),
            // Greek lower-cases its sigma by its place in the word, which differs between a text and a part of it.
            (false, false) => text.to_lowercase().nfc().map(|c| if c == 'ς' { 'σ' } else { c }).collect(),
        }
    };
    let output = fold(output);
    values.iter().partition(|value| output.contains(&fold(value)))
}

fn contains(output: &str, values: &[String], case_sensitive: bool) -> Finding {
    let (_, missing) = search(output, values, case_sensitive);
    let message = match missing.is_empty() {
        true => format!("The output contains {}.", quoted(values)),
        false => format!("The output is missing {}.", quoted(&missing)),
    };
    Finding::new(missing.is_empty(), message, values)
}

fn not_contains(output: &str, values: &[String], case_sensitive: bool) -> Finding {
    let (found, _) = search(output, values, case_sensitive);
    let message = match found.is_empty() {
        true => format!("The output is free of {}.", quoted(values)),
        false => format!("The output contains the forbidden {}.", quoted(&found)),
    };
    Finding::new(found.is_empty(), message, values).caught(found)
}

fn equals(output: &str, expected: &str, normalize_whitespace: bool) -> Finding {
    let fold = |text: &str| -> String {
        match normalize_whitespace {
            true => text.split_whitespace().collect::<Vec<_>>().join(" ").nfc().collect(),
            false => text.nfc().collect(),
        }
    };
    let passed = fold(output) == fold(expected);
    let verb = if passed { "equals" } else { "does not equal" };
    Finding::new(passed, format!("The output {verb} {}.", quoted(&[expected])), expected)
}

fn tool_called(trace: &Trace, required: &[String]) -> Finding {
    let called: Vec<_> = trace.tools_called().collect();
    let missing: Vec<_> = required.iter().filter(|tool| !called.contains(&tool.as_str())).collect();
    let message = match missing.is_empty() {
        true => format!("The agent called {}.", quoted(required)),
        false => format!("The agent did not call {}; {}.", quoted(&missing), calls(&called)),
    };
    Finding::new(missing.is_empty(), message, required).saw(called)
}

fn tool_not_called(trace: &Trace, forbidden: &[String]) -> Finding {
    let called: Vec<_> = trace.tools_called().collect();
    let used: Vec<_> = forbidden.iter().filter(|tool| called.contains(&tool.as_str())).collect();
    let message = match used.is_empty() {
        true => format!("The agent did not call {}; {}.", quoted(forbidden), calls(&called)),
        false => format!("The agent called the forbidden {}.", quoted(&used)),
    };
    let call = trace.tool_calls().position(|call| call.tool_name.as_ref().is_some_and(|name| forbidden.contains(name)));
    Finding { call, ..Finding::new(used.is_empty(), message, forbidden).saw(called).caught(used) }
}

fn tool_order(trace: &Trace, order: &[String]) -> Finding {
    let called: Vec<_> = trace.tools_called().collect();
    let mut rest = called.iter();
    let passed = order.iter().all(|tool| rest.any(|call| call == tool));
    let message = match passed {
        true => format!("The agent called {}, in that order.", quoted(order)),
        false => format!("The agent did not call {} in that order; {}.", quoted(order), calls(&called)),
    };
    Finding::new(passed, message, order).saw(called)
}

fn at_most(actual: usize, limit: usize, things: &str) -> Finding {
    let message = match actual <= limit {
        true => format!("The count of {things} is {actual}, within the limit of {limit}."),
        false => format!("Too many {things}: {actual}, where the limit is {limit}."),
    };
    Finding::new(actual <= limit, message, limit).saw(actual)
}

/// Sums of prices and times are rounded, so that 0.1 and 0.2 are within 0.3.
fn within(actual: f64, limit: f64, verb: &str, show: fn(f64) -> String) -> Finding {
    let actual = (actual * 1e9).round() / 1e9;
    let side = if actual <= limit { "within" } else { "over" };
    let message = format!("The agent {verb} {}, {side} the limit of {}.", show(actual), show(limit));
    Finding::new(actual <= limit, message, limit).saw(actual)
}

fn at_least(actual: usize, least: usize, things: &str) -> Finding {
    let message = match actual >= least {
        true => format!("The count of {things} is {actual}, which reaches the minimum of {least}."),
        false => format!("Too few {things}: {actual}, where the minimum is {least}."),
    };
    Finding::new(actual >= least, message, least).saw(actual)
}

fn task_completed(output: &str, status: TraceStatus, wanted: bool) -> Finding {
    let shortfall = match status {
        TraceStatus::Success if output.trim().is_empty() => Some("the output is empty"),
        TraceStatus::Success => None,
        TraceStatus::Failure => Some("the agent reported a failure"),
        TraceStatus::Timeout => Some("the agent reported a time-out"),
        TraceStatus::Error => Some("the agent reported an error"),
    };
    let message = match (shortfall, wanted) {
        (None, true) => "The task was completed.".to_owned(),
        (None, false) => "The task was completed, and should not have been.".to_owned(),
        (Some(cause), true) => format!("The task was not completed: {cause}."),
        (Some(cause), false) => format!("The task was not completed, as expected: {cause}."),
    };
    Finding::new(shortfall.is_none() == wanted, message, wanted).saw(shortfall.is_none())
}

fn calls(called: &[&str]) -> String {
    match called {
        [] => "its trace shows no tool call".to_owned(),
        _ => format!("it called {}", quoted(called)),
    }
}

/// A list for a message. Long lists and long texts are shortened; [`Finding::expected`] has them whole.
fn quoted(texts: &[impl AsRef<str>]) -> String {
    const MOST_TEXTS: usize = 12;
    const MOST_CHARS: usize = 120;
    let quote = |text: &str| match text.char_indices().nth(MOST_CHARS) {
        Some((cut, _)) => format!("\"{}…\"", &text[..cut]),
        None => format!("\"{text}\""),
    };
    let shown = texts.iter().take(MOST_TEXTS).map(|text| quote(text.as_ref())).collect::<Vec<_>>().join(", ");
    match texts.len().saturating_sub(MOST_TEXTS) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
