//! OpenTelemetry exports.

use assize_core::{LeftoverKind, TraceStatus};
use serde_json::{Value, json};

use crate::{read, refused};

/// A span whose id is its start, in milliseconds. The parent 0 is none.
fn span(trace: &str, (start, end): (u64, u64), parent: u64, attributes: &[(&str, &str)]) -> Value {
    let attributes: Vec<_> =
        attributes.iter().map(|(key, text)| json!({"key": key, "value": {"stringValue": text}})).collect();
    json!({
        "traceId": trace, "spanId": start.to_string(), "name": "work", "attributes": attributes,
        "parentSpanId": if parent == 0 { String::new() } else { parent.to_string() },
        "startTimeUnixNano": format!("{start}000000"), "endTimeUnixNano": format!("{end}000000"),
    })
}

fn export(spans: &[Value]) -> String {
    json!({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}).to_string()
}

const KIND: &str = "openinference.span.kind";

#[test]
fn openinference_spans_in_any_order_and_batch_make_one_case() {
    let agent = span("t", (1, 9), 0, &[(KIND, "AGENT"), ("input.value", "Rain?"), ("output.value", "Yes.")]);
    let search = span("t", (2, 3), 1, &[(KIND, "RETRIEVER"), ("retrieval.documents.0.document.content", "It rains.")]);
    let tool =
        span("t", (4, 5), 1, &[(KIND, "TOOL"), ("tool.name", "weather"), ("input.value", r#"{"city": "Oslo"}"#)]);
    let model =
        span("t", (6, 8), 1, &[(KIND, "LLM"), ("llm.token_count.prompt", "5"), ("llm.token_count.completion", "2")]);
    let read = read("a.jsonl", [export(&[model, tool.clone()]), export(&[tool, agent, search])].join("\n"));
    let (case, trace) = (&read.cases[0], read.cases[0].trace.as_ref().unwrap());
    assert_eq!((read.pairs(), case.context_text().as_deref()), (vec![("Rain?", "Yes.")], Some("It rains.")));
    assert_eq!(trace.tools_called().collect::<Vec<_>>(), ["retriever", "weather"]);
    assert_eq!((trace.total_tokens(), trace.duration_ms), (7, Some(8.0)));
}

#[test]
fn genai_messages_give_the_input_and_output_and_other_traces_are_reported() {
    let said = |role, text| json!([{"role": role, "parts": [{"type": "text", "content": text}]}]).to_string();
    let (asked, answered) = (said("user", "Why?"), said("assistant", "So."));
    let attributes =
        [("gen_ai.operation.name", "chat"), ("gen_ai.input.messages", &asked), ("gen_ai.output.messages", &answered)];
    let read = read("a.json", export(&[span("t", (1, 2), 0, &attributes), span("health", (3, 4), 0, &[])]));
    assert_eq!(read.pairs(), [("Why?", "So.")]);
    assert_eq!(read.left(LeftoverKind::Unread), ["it has no OpenInference or GenAI span"]);
}

#[test]
fn a_failed_run_is_a_case_and_an_unrecorded_one_is_not() {
    let mut agent = span("t", (1, 2), 0, &[(KIND, "AGENT"), ("input.value", "Why?")]);
    refused("a.json", export(std::slice::from_ref(&agent)), "no trace in this OpenTelemetry export records an output");
    agent["status"] = json!({"code": 2, "message": "timed out"});
    assert_eq!(read("a.json", export(&[agent])).cases[0].trace.as_ref().unwrap().status, TraceStatus::Error);
}

#[test]
fn tool_calls_are_found_where_only_the_model_was_traced() {
    let question = json!({"role": "user", "parts": [{"type": "text", "content": "Pay Bo."}]});
    let call =
        json!({"role": "assistant", "parts": [{"type": "tool_call", "id": "1", "name": "pay", "arguments": {}}]});
    let result = json!({"role": "tool", "parts": [{"type": "tool_call_response", "id": "1", "response": "paid"}]});
    let answer = json!({"role": "assistant", "parts": [{"type": "text", "content": "Done."}]});
    let chat = |times, asked: Value, answered: &Value| {
        let (asked, answered) = (asked.to_string(), json!([answered]).to_string());
        let messages = [("gen_ai.input.messages", &*asked), ("gen_ai.output.messages", &answered)];
        span("t", times, 0, &[("gen_ai.operation.name", "chat"), messages[0], messages[1]])
    };
    let spans = [chat((1, 2), json!([question]), &call), chat((3, 4), json!([question, call, result]), &answer)];
    let read = read("a.json", export(&spans));
    let calls: Vec<_> = read.cases[0].trace.as_ref().unwrap().tool_calls().collect();
    assert_eq!((read.pairs(), calls.len()), (vec![("Pay Bo.", "Done.")], 1));
    assert_eq!((calls[0].tool_name.as_deref(), &calls[0].tool_result), (Some("pay"), &Some(json!("paid"))));
}
