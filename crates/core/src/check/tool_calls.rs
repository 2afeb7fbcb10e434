//! The check `tool_calls`: each expected call must be met by a successful call of its own.

use std::{borrow::Cow, fmt};

use schemars::JsonSchema;
use serde::{
    Deserialize, Deserializer, Serialize,
    de::{
        self, MapAccess, SeqAccess, Visitor,
        value::{MapAccessDeserializer, SeqAccessDeserializer},
    },
};
use serde_json::{Map, Value};

use super::{Finding, Texts, calls};
use crate::{
    Step, StepStatus, Trace,
    text::{decoded, shorten, text},
    yaml,
};

/// How many differences a message names, and how much of a value it shows.
const DIFFERENCES: usize = 5;
const VALUE_CHARS: usize = 120;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ToolCalls {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<ExpectedCall>,
    /// A call may have no argument but the listed ones.
    #[serde(deserialize_with = "yaml::switch", skip_serializing_if = "std::ops::Not::not")]
    pub exact_args: bool,
    /// The calls come in the listed order, with any others between them.
    #[serde(deserialize_with = "yaml::switch", skip_serializing_if = "std::ops::Not::not")]
    pub in_order: bool,
    /// The agent makes no other call. A failed try at a listed tool is allowed.
    #[serde(deserialize_with = "yaml::switch", skip_serializing_if = "std::ops::Not::not")]
    pub no_other_calls: bool,
    /// Tools that do not count on either side, such as those that only look things up.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ignore: Texts,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a call, such as `{name: refund, args: {order: 1042}}`")]
pub struct ExpectedCall {
    pub name: String,
    /// The call has each of these, with an equal value.
    #[serde(default, alias = "arguments", alias = "kwargs")]
    pub args: Map<String, Value>,
}

/// The two ways to write it, for editors.
#[derive(JsonSchema)]
#[serde(untagged, rename = "ToolCallsOrList")]
#[expect(dead_code, reason = "only its schema is used")]
pub(super) enum Written {
    Listed(Vec<ExpectedCall>),
    Whole(ToolCalls),
}

/// Reads the list of calls alone, or with options. An empty list asks for nothing.
pub(super) fn listed_or_whole<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<ToolCalls>, D::Error> {
    struct Either;

    impl<'de> Visitor<'de> for Either {
        type Value = ToolCalls;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a list of calls, such as `[{name: refund, args: {order: 1042}}]`")
        }

        fn visit_unit<E: de::Error>(self) -> Result<ToolCalls, E> {
            Ok(ToolCalls::default())
        }

        fn visit_seq<A: SeqAccess<'de>>(self, calls: A) -> Result<ToolCalls, A::Error> {
            Ok(ToolCalls { calls: Vec::deserialize(SeqAccessDeserializer::new(calls))?, ..ToolCalls::default() })
        }

        fn visit_map<A: MapAccess<'de>>(self, keys: A) -> Result<ToolCalls, A::Error> {
            ToolCalls::deserialize(MapAccessDeserializer::new(keys))
        }
    }

    Ok(Some(deserializer.deserialize_any(Either)?).filter(|expected| *expected != ToolCalls::default()))
}

/// A call that the agent made.
struct Made<'a> {
    /// Its place among all the tool calls of the trace.
    position: usize,
    step: &'a Step,
    name: &'a str,
    args: Cow<'a, Value>,
    is_done: bool,
}

impl ToolCalls {
    fn expected(&self) -> Vec<&ExpectedCall> {
        self.calls.iter().filter(|call| !self.ignore.contains(&call.name)).collect()
    }

    pub(super) fn is_vacuous(&self) -> bool {
        self.expected().is_empty() && !self.no_other_calls
    }

    pub(super) fn check(&self, trace: &Trace) -> Finding {
        let made = trace.tool_calls().enumerate().map(|(position, step)| Made::new(position, step));
        let made: Vec<_> = made.filter(|call| !self.ignore.iter().any(|name| name == call.name)).collect();
        let fault = self.fault(&self.expected(), &made);
        let names: Vec<_> = trace.tools_called().collect();
        let (passed, (message, call)) = (fault.is_none(), fault.unwrap_or_else(|| (self.success(), None)));
        Finding { call, ..Finding::new(passed, message, &self.calls).saw(names) }
    }

    fn success(&self) -> String {
        let others = if self.no_other_calls { ", and no other" } else { "" };
        format!("The agent made every expected call{}{others}.", if self.in_order { ", in order" } else { "" })
    }

    /// The first thing that is wrong, and the position of the call that shows it.
    fn fault(&self, expected: &[&ExpectedCall], made: &[Made<'_>]) -> Option<(String, Option<usize>)> {
        let fitting = |wanted: &&ExpectedCall| {
            let fits =
                |call: &Made| call.is_done && call.name == wanted.name && self.differences(wanted, call).is_empty();
            (0..made.len()).filter(|index| fits(&made[*index])).collect()
        };
        let fitting: Vec<Vec<_>> = expected.iter().map(fitting).collect();
        let mut taken_by = vec![None; made.len()];
        let unmet: Vec<_> =
            (0..expected.len()).filter(|wanted| !assign(*wanted, &fitting, &mut taken_by, &mut Vec::new())).collect();
        let spare: Vec<_> = made.iter().zip(&taken_by).filter(|(_, by)| by.is_none()).map(|(call, _)| call).collect();
        if let [first, more @ ..] = unmet.as_slice() {
            let (how, call) = self.nearest(expected[*first], &spare, made);
            let more = if more.is_empty() {
                String::new()
            } else {
                format!(" {} more of the expected calls are missing too.", more.len())
            };
            return Some((format!("The agent did not complete {}. {how}{more}", expected[*first]), call));
        }
        if self.in_order {
            let mut from = 0;
            for (index, fits) in fitting.iter().enumerate() {
                let Some(next) = fits.iter().find(|call| **call >= from) else {
                    let message = format!("The agent did not call {} after {}.", expected[index], expected[index - 1]);
                    return Some((message, fits.last().map(|call| made[*call].position)));
                };
                from = next + 1;
            }
        }
        let is_retried = |call: &Made| !call.is_done && expected.iter().any(|wanted| wanted.name == call.name);
        let other = spare.iter().find(|call| self.no_other_calls && !is_retried(call))?;
        let message =
            format!("The agent also called {}({}), and no other call is allowed.", other.name, show(&other.args));
        Some((message, Some(other.position)))
    }

    /// How the spare call that is most like `wanted` differs from it, and its position.
    fn nearest(&self, wanted: &ExpectedCall, spare: &[&Made<'_>], made: &[Made<'_>]) -> (String, Option<usize>) {
        let is_same_tool = |call: &Made| call.name == wanted.name;
        let similar = crate::nearest(&wanted.name, spare.iter().map(|call| call.name));
        let candidates = spare.iter().filter(|call| is_same_tool(call) || Some(call.name) == similar);
        let nearest = candidates
            .map(|call| (call, self.differences(wanted, call)))
            .min_by_key(|(call, differences)| (!is_same_tool(call), differences.len(), !call.is_done));
        let Some((call, mut differences)) = nearest else {
            let how = match made.iter().any(is_same_tool) {
                true => "Each of its calls to that tool meets another of the expected calls.".to_owned(),
                false => format!("Instead, {}.", calls(&made.iter().map(|call| call.name).collect::<Vec<_>>())),
            };
            return (how, None);
        };
        if differences.len() > DIFFERENCES {
            let more = differences.drain(DIFFERENCES..).count();
            differences.push(format!("{more} more arguments differ"));
        }
        if !call.is_done {
            let cause = call.step.error.clone().or_else(|| call.step.tool_result.clone().map(text)).unwrap_or_default();
            let ending = if call.step.failed() { "it failed" } else { "it did not finish" };
            differences.push(if cause.is_empty() {
                ending.into()
            } else {
                format!("{ending}: {}", shorten(&cause, VALUE_CHARS))
            });
        }
        let tool = (!is_same_tool(call)).then(|| format!("the tool is {}", call.name));
        let differences: Vec<_> = tool.into_iter().chain(differences).collect();
        (format!("In the nearest call, {}.", differences.join("; ").trim_end_matches('.')), Some(call.position))
    }

    fn differences(&self, wanted: &ExpectedCall, call: &Made<'_>) -> Vec<String> {
        let mut found = Vec::new();
        for (name, value) in &wanted.args {
            compare(name, Some(value), call.args.get(name), &mut found);
        }
        let given = call.args.as_object().into_iter().flatten().filter(|_| self.exact_args);
        for (name, value) in given.filter(|(name, _)| !wanted.args.contains_key(*name)) {
            compare(name, None, Some(value), &mut found);
        }
        if self.exact_args && !call.args.is_object() && !call.args.is_null() && *call.args != "" {
            found.push(format!("the arguments are {}", show(&call.args)));
        }
        found
    }
}

impl<'a> Made<'a> {
    fn new(position: usize, step: &'a Step) -> Self {
        let args = match &step.tool_args {
            Some(args @ Value::Object(_)) => Cow::Borrowed(args),
            other => Cow::Owned(decoded(other.clone().into())),
        };
        let is_done = !step.failed() && step.status != StepStatus::Pending;
        Self { position, step, name: step.tool_name.as_deref().unwrap_or_default(), args, is_done }
    }
}

/// Finds the expected call `wanted` a call of its own, moving others to calls that also fit them (Kuhn's algorithm).
/// Taking the first that fits would let an expected call with few arguments use up the only match of another.
fn assign(wanted: usize, fitting: &[Vec<usize>], taken_by: &mut [Option<usize>], tried: &mut Vec<usize>) -> bool {
    tried.push(wanted);
    let free = fitting[wanted].iter().find(|call| taken_by[**call].is_none());
    let found = free.or_else(|| {
        fitting[wanted].iter().find(|call| {
            // One that fits the very same calls has nowhere else to go.
            let can_move = |other: &usize| !tried.contains(other) && fitting[*other] != fitting[wanted];
            taken_by[**call].filter(can_move).is_some_and(|other| assign(other, fitting, taken_by, tried))
        })
    });
    found.map(|call| taken_by[*call] = Some(wanted)).is_some()
}

/// Adds each place under `path` where the values differ. Numbers are equal by value, so 5 is 5.0, but is not "5".
fn compare(path: &str, wanted: Option<&Value>, given: Option<&Value>, found: &mut Vec<String>) {
    match (wanted, given) {
        (Some(Value::Object(wanted)), Some(Value::Object(given))) => {
            for key in wanted.keys().chain(given.keys().filter(|key| !wanted.contains_key(*key))) {
                compare(&format!("{path}.{key}"), wanted.get(key), given.get(key), found);
            }
        }
        (Some(Value::Array(wanted)), Some(Value::Array(given))) if wanted.len() == given.len() => {
            for (index, (wanted, given)) in wanted.iter().zip(given).enumerate() {
                compare(&format!("{path}.{index}"), Some(wanted), Some(given), found);
            }
        }
        (Some(Value::Number(a)), Some(Value::Number(b))) if (a.is_f64() || b.is_f64()) && a.as_f64() == b.as_f64() => {}
        // A strict schema, and a Parquet file, give null for an argument that was left out.
        (None, Some(Value::Null)) => {}
        _ if wanted == given => {}
        (Some(wanted), Some(given)) => found.push(format!("`{path}` is {}, not {}", show(given), show(wanted))),
        (_, Some(given)) => found.push(format!("`{path}` is {}, and is not expected", show(given))),
        (_, None) => found.push(format!("`{path}` is missing")),
    }
}

fn show(value: &Value) -> String {
    shorten(&value.to_string(), VALUE_CHARS)
}

impl fmt::Display for ExpectedCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}({})",
            self.name,
            if self.args.is_empty() { String::new() } else { show(&self.args.clone().into()) }
        )
    }
}
