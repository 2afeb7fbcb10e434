//! Chat transcripts. `scripts/providers/capture_transcripts.py` makes those in `fixtures/transcripts` from each SDK's types.

use assize_core::{Case, Step, StepStatus};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::{fixture, read, seeded};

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

pub fn one(row: Value) -> Case {
    read("a.jsonl", row.to_string()).cases.remove(0)
}

pub fn said(role: &str, content: impl Into<Value>) -> Value {
    json!({"role": role, "content": content.into()})
}

pub fn called(id: &str, name: &str) -> Value {
    json!({"role": "assistant", "tool_calls": [{"id": id, "function": {"name": name, "arguments": "{}"}}]})
}

fn returned(id: &str, result: &str) -> Value {
    json!({"role": "tool", "tool_call_id": id, "content": result})
}

fn calls(case: &Case) -> Vec<&Step> {
    case.steps().iter().filter(|step| step.is_tool_call() && step.tool_name.as_deref() != Some("retriever")).collect()
}

pub fn names(case: &Case) -> Vec<&str> {
    calls(case).iter().map(|call| call.tool_name.as_deref().unwrap()).collect()
}

fn captured(form: &str) -> Case {
    let mut cases = read("a.jsonl", fixture(&format!("transcripts/{form}.jsonl"))).cases;
    assert_eq!((cases.len(), &cases[0].unreadable), (1, &None), "{form}");
    cases.remove(0)
}

#[test]
fn every_sdks_form_of_one_conversation_gives_the_same_case() {
    let forms = "openai-chat openai-responses anthropic gemini gemini-snake bedrock sharegpt langchain-dump \
        langchain-dict langchain-dumpd otel-genai openinference";
    for form in forms.split(' ') {
        let case = captured(form);
        let history: Vec<_> = case.history.iter().map(|said| format!("{}: {}", said.role, said.text())).collect();
        let before = [
            "system: Never quote a price that a tool did not give.",
            "user: What does a ticket to Bergen cost?",
            "assistant: It costs 410 kroner.",
        ];
        assert_eq!(history, before, "{form}");
        assert_eq!(case.images.len(), usize::from(form != "sharegpt"), "{form}");
        let image = case.images.first().map(|image| format!("\n{}", image.marker())).unwrap_or_default();
        assert_eq!((&case.input, &*case.output), (&format!("Book it.{image}"), "Sorry, it is sold out."), "{form}");
        let [fare, book] = calls(&case)[..] else { panic!("{form}: {:?}", names(&case)) };
        assert_eq!(
            (fare.call_text(), fare.earlier_turn),
            (r#"Tool call: fare({"to":"Bergen"})"#.into(), Some(1)),
            "{form}"
        );
        assert_eq!((&fare.tool_result, fare.failed()), (&Some(json!({"kroner": 410})), false), "{form}");
        let arguments = Some(json!({"to": "Bergen", "seats": 1}));
        assert_eq!((&book.tool_args, book.earlier_turn, book.failed()), (&arguments, None, true), "{form}");
        let whole = json!(case).to_string();
        assert!(!whole.contains("I should look it up") && !whole.contains("It did not work"), "{form}: {whole}");
        if form.starts_with("otel") || form == "openinference" {
            assert_eq!(case.context_text().as_deref(), Some("Trains to Bergen leave hourly."));
        }
        let again = one(case.to_row().into());
        assert_eq!(Case { place: None, ..again }, Case { place: None, ..case }, "{form} does not read back");
    }
}

#[test]
fn every_tool_that_a_provider_runs_is_a_call_with_its_result() {
    for (form, count, failing) in [("anthropic-server-tools", 14, "web_fetch"), ("openai-hosted-tools", 16, "delays")] {
        let case = captured(form);
        assert_eq!((&*case.output, calls(&case).len()), ("Yes, it is open.", count));
        assert!(calls(&case).iter().all(|call| call.tool_result.is_some()), "{form}");
        let failed: Vec<_> =
            calls(&case).into_iter().filter(|call| call.failed()).flat_map(|call| &call.tool_name).collect();
        assert_eq!(failed, [failing]);
        let trace = case.trace.unwrap().to_string();
        assert!(!trace.contains("iVBOR") && !trace.contains("encrypted_content"), "{trace}");
    }
}

#[test]
fn a_text_under_value_is_read_without_the_reasoning_beside_it() {
    let part = |kind, value| json!({"type": kind, "value": value});
    let reply = json!([part("reasoning", "They mean today."), part("text", "Until six.")]);
    let case = one(json!({"messages": [said("user", json!([part("text", "Open?")])), said("assistant", reply)]}));
    assert_eq!((&*case.input, &*case.output), ("Open?", "Until six."));
}

#[test]
fn reasoning_before_an_answer_is_dropped_wherever_the_answer_stands() {
    let answers = [
        ("<think>Oslo? No.</think>Bergen.", "Bergen."),
        ("\n<Thinking>\nOslo?\n</Thinking>\n\nBergen.", "Bergen."),
        ("Oslo? No.\n</think>\n\nBergen.", "Bergen."),
        ("<think>Oslo? Or", ""),
        ("Close it with </think>, as in <think>a</think>.", "Close it with </think>, as in <think>a</think>."),
    ];
    for (written, answer) in answers {
        assert_eq!(one(json!({"input": "Where?", "output": written})).output, answer);
        assert_eq!(one(json!({"messages": [said("user", "Where?"), said("assistant", written)]})).output, answer);
    }
}

#[test]
fn a_transcript_may_end_on_the_user_a_call_or_a_result() {
    let start = [said("user", "Lock up."), called("1", "lock")];
    for end in [vec![], vec![returned("1", "done")]] {
        let case = one(json!({"messages": ([&start[..], &end].concat())}));
        assert_eq!((&*case.output, case.ends_on_a_call()), ("Tool call: lock({})", true));
    }
    let end = [returned("1", "done"), said("assistant", "Locked."), said("user", "Thanks.")];
    let case = one(json!({"any_header": ([&start[..], &end].concat()), "id": 1, "traj": 2}));
    assert_eq!((&*case.input, &*case.output, &*case.closing[0].text()), ("Lock up.", "Locked.", "Thanks."));
}

#[test]
fn a_last_question_is_the_input_when_another_column_answers_it() {
    let messages = json!([said("user", "Hi"), said("assistant", "Hello"), said("user", "Why?")]);
    let case = one(json!({"messages": messages, "response": "So."}));
    assert_eq!((&*case.input, &*case.output, case.history.len()), ("Why?", "So.", 2));
    let prompt_alone = one(json!({"prompt": messages}));
    assert!(prompt_alone.unreadable.unwrap().contains("no answer to the user's last message"));
}

#[test]
fn what_is_not_understood_marks_its_case_and_no_other() {
    let faults = [
        (json!([{"type": "input_audio", "input_audio": {"data": "UklGRgAA"}}]), "a part of the type `input_audio`"),
        (json!([{"type": "hologram", "text": "Hello"}]), "a part of the type `hologram`"),
        (json!([{"inlineData": {"mimeType": "application/pdf", "data": "JVBERi0x"}}]), "`application/pdf`"),
        (
            json!([{"type": "document", "source": {"type": "base64", "data": "JVBERi0x"}}]),
            "a document that is not text",
        ),
        (json!([{"video": {"format": "mp4", "source": {"bytes": "JVBERi0x"}}}]), "a part of the type `video`"),
        (json!("<tool_call>lock(door)</tool_call>"), "a tool call that is not JSON"),
    ];
    for (content, words) in faults {
        let row = |content: Value| json!({"messages": [said("user", "Hi"), said("assistant", content)]});
        let read = read("a.jsonl", format!("{}\n{}", row(content), row("Hello".into())));
        let cause = read.cases[0].unreadable.as_deref().unwrap();
        assert!(cause.contains(words) && cause.contains("message 2"), "{cause}");
        assert_eq!((&*read.cases[0].output, &read.cases[1].unreadable, read.reading.unreadable), ("", &None, 1));
    }
}

#[test]
fn calls_that_are_written_as_text_are_calls() {
    let from = |who, value| json!({"from": who, "value": value});
    let parallel = from("function_call", r#"[{"name": "a", "arguments": {}}, {"name": "b", "arguments": {}}]"#);
    let tagged = from("gpt", "One moment.\n<tool_call>\n{\"name\": \"c\", \"arguments\": {}}\n</tool_call>");
    let response = from("human", "<tool_response>\n7\n</tool_response>");
    let answer = "Write `<tool_call>` to call one.";
    let turns = [from("human", "Go"), parallel, from("observation", "ok"), tagged, response, from("gpt", answer)];
    let case = one(json!({"conversations": turns}));
    assert_eq!((names(&case), &*case.input, &*case.output), (vec!["a", "b", "c"], "Go", answer));
    assert_eq!(calls(&case)[2].tool_result, Some(json!("7")));
}

#[test]
fn a_system_column_is_a_prompt_or_a_name() {
    let row = |system| one(json!({"system": system, "messages": [said("user", "Hi"), said("assistant", "Hello")]}));
    for name in ["gpt-4o", "baseline v2", "Llama 3 70B (RAG)"] {
        assert_eq!((row(name).system.as_deref(), row(name).history.len()), (Some(name), 0));
    }
    for prompt in ["Be brief.", "You are a helpful assistant"] {
        assert_eq!((row(prompt).system, &*row(prompt).history[0].text()), (None, prompt));
    }
}

#[test]
fn calls_are_found_in_a_string_an_object_and_other_kits_keys() {
    let call = &called("1", "refund")["tool_calls"];
    for message in [
        json!({"role": "assistant", "content": "", "tool_calls": call.to_string()}),
        json!({"role": "assistant", "content": "", "tool_calls": call[0]}),
        json!({"role": "assistant", "content": "Done", "toolInvocations": [{"toolName": "refund", "args": {}, "result": "ok"}]}),
        said("assistant", r#"<functioncall> {"name": "refund", "arguments": '{"order": 1}'} <|endoftext|>"#),
        said("assistant", json!([{"type": "tool_use", "id": "1", "name": "refund", "input": {}}]).to_string()),
    ] {
        assert_eq!(names(&one(json!({"messages": [said("user", "Hi"), message]}))), ["refund"], "{message}");
    }
}

#[test]
fn harmonys_analysis_is_reasoning() {
    let channel = |name: &str| json!({"role": "assistant", "channel": name, "content": name});
    assert_eq!(one(json!({"messages": [said("user", "Hi"), channel("analysis"), channel("final")]})).output, "final");
}

#[test]
fn a_result_tells_whether_its_call_failed() {
    let failed = |result: &str| {
        calls(&one(json!({"messages": [said("user", "Hi"), called("1", "refund"), returned("1", result)]})))[0].failed()
    };
    for result in [
        "{'error': 'no'}",
        "{'success': False}",
        "{'error': 'no', 'at': datetime(2020, 1, 1)}",
        "requests.exceptions.HTTPError: 500",
        "<tool_use_error>no</tool_use_error>",
        r#"{"status": "ERROR"}"#,
        r#"{"status": "failed", "reason": "no"}"#,
        r#"{"errors": [{"message": "no"}], "data": null}"#,
        r#"[{"error": "no"}]"#,
        r#""Error: no""#,
        "ERROR - no",
    ] {
        assert!(failed(result), "{result}");
    }
    for result in ["{'error': None}", r#"{"payment": 7, "status": "failed"}"#, r#"{"errors": []}"#, "Error-free"] {
        assert!(!failed(result), "{result}");
    }
}

#[test]
fn a_call_that_got_no_result_did_not_finish_where_results_are_recorded() {
    let (user, done) = (said("user", "Hi"), said("assistant", "Done"));
    let unfinished = |messages: Value| -> Vec<bool> {
        calls(&one(json!({"messages": messages}))).iter().map(|call| call.status == StepStatus::Pending).collect()
    };
    assert_eq!(unfinished(json!([user, called("1", "a"), user, done])), [true]);
    assert_eq!(unfinished(json!([user, called("1", "a"), called("2", "b"), returned("2", "ok"), done])), [true, false]);
    assert_eq!(unfinished(json!([user, called("1", "a"), returned("1", "ok"), called("2", "b")])), [false, false]);
    assert_eq!(unfinished(json!([user, called("1", "a"), user, called("2", "b")])), [false, false]);
    assert_eq!(unfinished(json!([user, called("1", "a"), done])), [false]);
}

#[test]
fn one_observation_answers_parallel_calls_in_order() {
    let made = json!([{"name": "find", "arguments": {}}, {"name": "refund", "arguments": {}}]).to_string();
    let turns = [("human", "Hi"), ("function_call", &made), ("observation", r#"[{"total": 3}, {"error": "no"}]"#)];
    let case = one(json!({"conversations": turns.map(|(from, value)| json!({"from": from, "value": value}))}));
    assert_eq!(calls(&case).iter().map(|call| call.failed()).collect::<Vec<_>>(), [false, true]);
}

#[test]
fn a_later_system_message_keeps_its_place_and_its_role() {
    let (user, done, rule) = (said("user", "Hi"), said("assistant", "Done"), said("system", "No refunds."));
    let roles = |case: Case| case.history.into_iter().map(|message| message.role).collect::<Vec<_>>();
    assert_eq!(roles(one(json!({"messages": [user, done, rule, user, done]}))), ["user", "assistant", "system"]);
    let case = one(json!({"messages": [user, called("1", "a"), returned("1", "ok"), rule, done]}));
    assert_eq!(case.steps().len(), 1);
    assert_eq!(roles(case), ["system"]);
}

#[test]
fn a_short_system_prompt_is_no_name() {
    for (system, is_prompt) in
        [("Never refund", true), ("未经用户确认不得退款", true), ("Claude Sonnet", false), ("通义千问", false)]
    {
        let case = one(json!({"system": system, "messages": [said("user", "Hi"), said("assistant", "Done")]}));
        assert_eq!((case.history.len(), case.system.is_none()), (usize::from(is_prompt), is_prompt), "{system}");
    }
}

#[test]
fn base64_is_never_left_as_text() {
    let png = format!("iVBORw0KGgo{}", "A".repeat(189));
    let wrapped = format!("data:image/png;base64,{}\n{}\n{}\nWhat is it?", &png[..76], &png[76..152], &png[152..]);
    let mcp = json!({"content": [{"type": "image", "data": png, "mimeType": "image/png"}]}).to_string();
    for row in [
        json!({"input": "Draw", "output": png}),
        json!({"input": wrapped, "output": "A dot"}),
        json!({"messages": [said("user", "Hi"), called("1", "look"), returned("1", &mcp), said("assistant", "A dot")]}),
    ] {
        let mut case = one(row);
        assert_eq!(std::mem::take(&mut case.images)[0].data().unwrap().1, png);
        assert!(!json!(case).to_string().contains("AAAA"));
    }
    let case = one(json!({"input": "Say it", "output": format!("data:audio/wav;base64,{}", "A".repeat(200))}));
    assert!(case.unreadable.unwrap().contains("audio/wav"));
}

#[test]
fn cited_parts_join_within_their_sentence() {
    let parts = json!([
        {"type": "text", "text": "It opens "},
        {"type": "text", "text": "at nine", "citations": [{"type": "char_location"}]},
        {"type": "text", "text": "."},
    ]);
    assert_eq!(one(json!({"messages": [said("user", "When?"), said("assistant", parts)]})).output, "It opens at nine.");
}

proptest! {
    #![proptest_config(seeded(128))]

    /// Each turn has some calls, whose results come in reverse, and may have an answer.
    #[test]
    fn every_call_keeps_its_turn_and_its_result(turns in prop::collection::vec((0..4_usize, any::<bool>()), 1..6)) {
        let (mut messages, mut expected) = (vec![said("user", "Hi"), said("assistant", "Hello")], Vec::new());
        for (turn, (count, answers)) in (2_u32..).zip(turns) {
            messages.push(said("user", format!("question {turn}")));
            messages.extend((0..count).map(|call| called(&format!("id{call}"), &format!("tool {turn} {call}"))));
            messages.extend((0..count).rev().map(|call| returned(&format!("id{call}"), &format!("of tool {turn} {call}"))));
            messages.extend(answers.then(|| said("assistant", "Done.")));
            expected.extend((0..count).map(|call| (turn, format!("tool {turn} {call}"))));
        }
        let case = one(json!({"messages": messages}));
        let found: Vec<_> = calls(&case).iter().map(|call| (call.earlier_turn.unwrap_or(case.last_turn()), call.tool_name.clone().unwrap())).collect();
        prop_assert_eq!(found, expected);
        for call in calls(&case) {
            prop_assert_eq!(&call.tool_result, &Some(json!(format!("of {}", call.tool_name.as_ref().unwrap()))));
        }
    }
}
