//! Requests and replies as a provider's API writes them, in a file and from an agent.

use assize_core::Answer;
use assize_input::read_reply;
use serde_json::{Value, json};

use crate::{
    chat::{called, names, one, said},
    read,
};

/// Each provider's reply with the same reasoning and words, and with `refund` called before them if it `calls`.
fn replies(calls: bool) -> Vec<Value> {
    let with = |before: Value, call: Value, words: Value| -> Value {
        [before].into_iter().chain(calls.then_some(call)).chain([words]).collect()
    };
    let blocks = with(
        json!({"type": "thinking", "thinking": "SECRET", "signature": "x"}),
        json!({"type": "tool_use", "id": "1", "name": "refund", "input": {}}),
        json!({"type": "text", "text": "Done", "citations": null}),
    );
    let parts = with(
        json!({"text": "SECRET", "thought": true}),
        json!({"functionCall": {"name": "refund", "args": {}}}),
        json!({"text": "Done"}),
    );
    let converse = with(
        json!({"reasoningContent": {"reasoningText": {"text": "SECRET"}}}),
        json!({"toolUse": {"toolUseId": "1", "name": "refund", "input": {}}}),
        json!({"text": "Done"}),
    );
    let items = with(
        json!({"type": "reasoning", "summary": [{"type": "summary_text", "text": "SECRET"}]}),
        json!({"type": "function_call", "call_id": "1", "name": "refund", "arguments": "{}"}),
        json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done"}]}),
    );
    let tool_calls = calls.then(|| called("1", "refund")["tool_calls"].clone());
    let message = json!({"role": "assistant", "content": "Done", "thinking": "SECRET", "tool_calls": tool_calls});
    let completion = json!({"object": "chat.completion", "choices": [{"message": message}]});
    vec![
        json!({"type": "message", "role": "assistant", "content": blocks, "stop_reason": "end_turn"}),
        json!({"candidates": [{"content": {"role": "model", "parts": parts}}]}),
        json!({"output": {"message": {"role": "assistant", "content": converse}}, "stopReason": "end_turn"}),
        json!({"object": "response", "output": items, "error": null}),
        json!({"model": "m", "message": message, "done": true}),
        json!({"status_code": 200, "body": completion}),
        json!({"type": "ai", "content": blocks}),
        json!({"messages": [said("user", "Refund 1"), message]}),
        completion,
        blocks,
        message,
    ]
}

fn from_agent(fields: Value) -> assize_core::Result<Answer> {
    read_reply(Answer::from_json(serde_json::from_value(fields).unwrap())?)
}

#[test]
fn a_reply_gives_its_words_and_its_calls_wherever_it_stands() {
    let asked = json!([said("user", "Refund 1")]);
    for calls in [false, true] {
        for reply in replies(calls) {
            let rows = [
                json!({"input": "Refund 1", "output": reply}),
                json!({"messages": asked, "response": reply.to_string()}),
                json!({"request": {"model": "m", "messages": asked}, "response": reply}),
            ];
            for case in rows.map(one) {
                assert_eq!((&*case.input, &case.unreadable), ("Refund 1", &None), "{reply}");
                assert!(case.output.starts_with("Done") && (calls || case.output == "Done"), "{}", case.output);
                assert_eq!(names(&case), if calls { &["refund"][..] } else { &[] }, "{reply}");
                assert!(!json!(case).to_string().contains("SECRET") && case.transcript.is_some(), "{reply}");
            }
            let answer = from_agent(json!({"output": reply})).unwrap();
            assert_eq!(answer.trace.tools_called().count(), usize::from(calls), "{reply}");
            assert!(answer.output.starts_with("Done"), "{}", answer.output);
        }
    }
}

#[test]
fn a_row_that_is_a_request_and_its_reply_is_not_judged_on_an_earlier_answer() {
    for mut row in [replies(true).remove(0), replies(true).remove(1), replies(true).remove(8)] {
        row["messages"] = json!([said("user", "Refund 1"), said("assistant", "Sure?"), said("user", "Yes")]);
        let case = one(row);
        assert_eq!((&*case.input, names(&case)), ("Yes", vec!["refund"]));
    }
}

#[test]
fn a_requests_system_prompt_is_read() {
    let asked = json!([said("user", "Hi")]);
    for request in [
        json!({"model": "m", "system": "Be kind.", "messages": asked}),
        json!({"instructions": "Be kind.", "input": "Hi"}),
        json!({"contents": [{"parts": [{"text": "Hi"}]}], "systemInstruction": {"parts": [{"text": "Be kind."}]}}),
    ] {
        let case = one(json!({"request": request, "response": "Hello"}));
        assert_eq!((&*case.input, &*case.history[0].text(), &*case.output), ("Hi", "Be kind.", "Hello"));
    }
}

#[test]
fn a_reply_with_no_answer_is_not_graded() {
    for (reply, cause) in [
        (json!({"error": {"message": "Rate limit", "type": "requests"}}), "Rate limit"),
        (json!({"status_code": 400, "body": {"error": {"message": "Too long", "type": "invalid"}}}), "Too long"),
        (json!({"promptFeedback": {"blockReason": "SAFETY"}}), "SAFETY"),
        (json!({"candidates": [{"finishReason": "RECITATION"}]}), "RECITATION"),
        (json!([{"choices": [{"delta": {"content": "Do"}}]}]), "stream"),
    ] {
        assert!(one(json!({"input": "Hi", "output": reply})).unreadable.unwrap().contains(cause), "{reply}");
        assert!(from_agent(json!({"output": reply})).unwrap_err().message.contains(cause), "{reply}");
    }
}

#[test]
fn a_structured_answer_is_judged_as_its_json() {
    for answer in [
        json!({"choices": ["red", "blue"], "answer": 1}),
        json!({"choices": [{"text": "red"}]}),
        json!({"error": "No such order"}),
        json!({"error": {"code": 4, "message": "No such order"}, "order": 7}),
        json!({"candidates": [{"name": "Ada", "content": "CV"}]}),
        json!({"message": "Hello", "role": "greeting"}),
        json!({"speaker": "agent", "content": "Hello", "sentiment": 1}),
        json!({"response": "Hello", "model": "T"}),
        json!([{"type": "text", "text": "Name", "required": true}]),
        json!([said("user", "A made-up dialogue"), said("assistant", "Yes")]),
    ] {
        assert_eq!(one(json!({"input": "Hi", "output": answer})).output, answer.to_string());
        assert_eq!(from_agent(json!({"output": answer})).unwrap().output, answer.to_string());
    }
}

#[test]
fn both_sides_of_a_pair_are_unwrapped() {
    let row = json!({"input": "Hi", "output_a": replies(false)[0], "output_b": replies(false)[1]});
    let options = assize_input::Options { shape: assize_input::Shape::Pair, ..Default::default() };
    let case = crate::read_with("a.jsonl", row.to_string(), &options).unwrap().cases.remove(0);
    assert_eq!((&*case.output, &*case.rival.unwrap().output), ("Done", "Done"));
}

#[test]
fn calls_beside_an_output_are_its_steps() {
    let call = called("1", "refund");
    let tagged = r#"<tool_call>{"name": "refund", "arguments": {}}</tool_call>"#;
    for fields in [
        json!({"output": "Hi", "tool_calls": [{"name": "refund", "args": {}}]}),
        json!({"output": "Hi", "tool_calls": ["refund"]}),
        json!({"output": "Hi", "messages": [said("user", "a"), called("0", "find"), said("user", "b"), call]}),
        json!({"output": "Hi", "choices": [{"message": call}]}),
        json!({"output": tagged}),
    ] {
        let answer = from_agent(fields.clone()).unwrap();
        assert_eq!(
            (answer.trace.tools_called().collect(), json!(answer.output)),
            (vec!["refund"], fields["output"].clone())
        );
    }
    let case = one(json!({"input": "Hi", "output": "Done", "tool_calls": call["tool_calls"]}));
    assert_eq!((names(&case), &*case.output), (vec!["refund"], "Done"));
    // These may be the calls that are expected.
    let row = json!({"input": "Hi", "output": "Done", "tool_calls": [{"name": "refund", "args": {}}]});
    assert_eq!(read("a.jsonl", row.to_string()).cases[0].trace, None);
}
