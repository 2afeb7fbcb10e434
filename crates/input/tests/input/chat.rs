//! Chat transcripts.

use serde_json::json;

use crate::{read, refused};

#[test]
fn earlier_turns_become_the_history() {
    let turns =
        [("system", "Be brief."), ("user", "Hi"), ("assistant", "Hello"), ("user", "Why?"), ("assistant", "So.")];
    let openai = turns.map(|(role, text)| json!({"role": role, "content": text}));
    let blocks = turns.map(|(role, text)| json!({"role": role, "content": [{"type": "text", "text": text}]}));
    let sharegpt = turns
        .map(|(role, text)| json!({"from": role.replace("user", "human").replace("assistant", "gpt"), "value": text}));
    for row in [json!({"messages": openai}), json!({"messages": blocks}), json!({"conversations": sharegpt})] {
        let read = read("a.jsonl", row.to_string());
        let texts: Vec<_> = read.cases[0].history.iter().map(|turn| (turn.role.as_str(), turn.text())).collect();
        let history: Vec<_> = texts.iter().map(|(role, text)| (*role, &**text)).collect();
        assert_eq!((read.pairs(), history.as_slice()), (vec![("Why?", "So.")], &turns[..3]), "{row}");
    }
}

#[test]
fn tool_calls_before_the_answer_become_the_trace() {
    let call = json!({"id": "1", "function": {"name": "weather", "arguments": r#"{"city": "Oslo"}"#}});
    let messages = json!([
        {"role": "user", "content": "Rain?"},
        {"role": "assistant", "content": null, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "wet"},
        {"role": "assistant", "content": "Yes."},
    ]);
    let read = read("a.jsonl", json!({"messages": messages}).to_string());
    let step = &read.cases[0].trace.as_ref().unwrap().steps[0];
    assert_eq!(read.pairs(), [("Rain?", "Yes.")]);
    assert_eq!((&step.tool_args, &step.tool_result), (&Some(json!({"city": "Oslo"})), &Some(json!("wet"))));
}

#[test]
fn a_transcript_with_no_answer_is_refused() {
    refused(
        "a.jsonl",
        r#"{"messages": [{"role": "user", "content": "Why?"}]}"#,
        "does not end in an assistant's answer",
    );
}
