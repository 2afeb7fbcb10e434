//! Other tools' files. `scripts/providers/capture_tools.py` has the tools write those in `fixtures/tools`.

use assize_core::{Case, LeftoverKind};
use assize_input::{Options, Shape};
use serde_json::{Value, json};

use crate::{
    Read,
    chat::{names, one, said},
    fixture, read, read_with, refused,
};

fn captured(name: &str) -> Vec<Case> {
    let mut cases = read(name, fixture(&format!("tools/{name}"))).cases;
    cases.sort_by_key(|case| ["violin", "Peru"].iter().position(|word| case.input.contains(word)).unwrap_or(2));
    cases
}

fn verdicts(cases: &[Case]) -> Vec<&str> {
    cases.iter().map(|case| case.column("tool_verdict").and_then(Value::as_str).unwrap_or("none")).collect()
}

#[test]
fn what_each_tool_wrote_gives_the_same_cases() {
    let names = "promptfoo.json promptfoo.jsonl inspect.json inspect.eval deepeval-run.json deepeval-goldens.json \
        deepeval-goldens.csv ragas.jsonl ragas.csv";
    for name in names.split(' ') {
        let cases = captured(name);
        assert_eq!((cases.len(), &*cases[0].output, &*cases[1].output), (3, "Four strings.", "Cusco."), "{name}");
        assert!(cases[0].input.contains("How many strings has a violin?") && cases[0].history.is_empty(), "{name}");
        assert_eq!(cases[1].reference, ["Lima"], "{name}");
        if !name.starts_with("inspect") {
            assert_eq!(cases[0].context_text().unwrap(), "A violin has four strings.", "{name}");
        }
    }
}

#[test]
fn a_tools_verdict_is_kept_and_its_failed_call_is_no_answer() {
    for name in ["promptfoo.json", "promptfoo.jsonl", "inspect.json", "inspect.eval"] {
        let cases = captured(name);
        assert_eq!(verdicts(&cases), ["pass", "fail", "none"], "{name}");
        assert!(cases[1].unreadable.is_none() && cases[2].unreadable.as_ref().unwrap().contains("recorded no answer"));
    }
    assert_eq!(verdicts(&captured("deepeval-run.json"))[..2], ["pass", "fail"]);
    assert_eq!(captured("deepeval-run.json")[0].effort().cost_usd, None, "the judge's cost is not the answer's");
}

#[test]
fn providers_and_epochs_of_one_test_are_a_group() {
    for name in ["promptfoo-two-providers.json", "inspect-epochs.json"] {
        let cases = captured(name);
        assert!(cases[0].id != cases[1].id && cases[0].group.is_some() && cases[0].group == cases[1].group, "{name}");
    }
}

#[test]
fn the_conversations_that_tools_wrote_keep_their_calls() {
    for name in ["deepeval-conversations.json", "ragas-multi-turn.jsonl"] {
        assert_eq!(names(&read(name, fixture(&format!("tools/{name}"))).cases[0]), ["search"], "{name}");
    }
}

#[test]
fn an_inspect_log_of_a_run_that_stopped_counts_as_incomplete() {
    let output = json!({"choices": [{"message": said("assistant", "Six.")}]});
    let messages = [said("user", "Sides of a cube?"), said("assistant", "Six.")];
    let sample = json!({"id": 1, "epoch": 1, "input": "Sides?", "target": "6", "messages": messages, "output": output});
    for (status, left_out) in [("success", 0), ("cancelled", 1)] {
        let read = read("a.json", json!({"status": status, "samples": [sample]}).to_string());
        assert_eq!((read.pairs(), read.reading.cases_left_out), (vec![("Sides of a cube?", "Six.")], left_out));
        assert!(read.cases[0].history.is_empty());
    }
}

#[test]
fn exports_of_tools_with_a_server_are_read_by_their_documented_shapes() {
    let (question, answer) = (json!({"question": "Q"}), json!({"answer": "A"}));
    let lm_eval = json!({"doc_id": 0, "doc": {"question": "X", "answer": "X"}, "target": "R", "resps": [["A"]],
        "arguments": {"gen_args_0": {"arg_0": "Q"}}, "filtered_resps": ["X"], "filter": "none", "exact_match": 0.0});
    assert_eq!(verdicts(&[one(lm_eval.clone())]), ["fail"]);
    for (row, reference) in [
        (lm_eval, "R"),
        (json!({"sessionId": null, "bookmarked": false, "input": question.to_string(), "output": "A"}), ""),
        (json!({"traceId": "t", "startTime": "", "input": [said("user", "Q")], "output": said("assistant", "A")}), ""),
        (json!({"inputs.question": "Q", "outputs.answer": "A", "reference.answer": "R", "feedback.answer": 1}), "R"),
        (json!({"inputs": {"text": "Q"}, "outputs": answer, "reference_outputs": {"answer": "R"}}), "R"),
        (json!({"run_type": "chain", "inputs": question, "outputs": {"result": "A"}, "error": null}), ""),
        (
            json!({"inputs.query": "Q", "outputs.response": "A", "inputs.ground_truth": "R", "outputs.f1.f1_score": 1}),
            "R",
        ),
    ] {
        let case = one(row.clone());
        assert_eq!((&*case.input, &*case.output, &*case.reference.concat()), ("Q", "A", reference), "{row}");
    }
    let failed = json!({"inputs": question, "outputs": "", "reference_outputs": answer, "error": "Timeout"});
    assert!(one(failed).unreadable.unwrap().contains("Timeout"));
    let example = json!({"dataset_id": "d", "inputs": question, "outputs": answer}).to_string();
    refused("a.jsonl", &example, "no column holds the output");
    let inputs = read_with("a.jsonl", example, &Options { shape: Shape::Inputs, ..Options::default() }).unwrap();
    assert_eq!(inputs.cases[0].reference, ["A"]);
    let choices = json!({"doc_id": 0, "doc": {}, "resps": [[["-1.2", "False"]]], "filtered_resps": []});
    refused("a.jsonl", choices.to_string(), "log-likelihoods");
}

#[test]
fn chosen_and_rejected_are_a_pair_that_side_a_won() {
    let chat = |answer: &str| json!([said("user", "Q"), said("assistant", answer)]);
    for row in [
        json!({"prompt": "Q", "chosen": "A", "rejected": "B"}),
        json!({"chosen": "Q A", "rejected": "Q B"}),
        json!({"chosen": "\n\nHuman: Q\n\nAssistant: A", "rejected": "\n\nHuman: Q\n\nAssistant: B"}),
        json!({"prompt": "Q", "chosen": chat("A"), "rejected": chat("B"), "messages": chat("A")}),
        json!({"prompt": [said("user", "Q")], "chosen": [said("assistant", "A")], "rejected": [said("assistant", "B")]}),
        json!({"conversations": [{"from": "human", "value": "Q"}],
            "chosen": {"from": "gpt", "value": "A"}, "rejected": {"from": "gpt", "value": "B"}}),
    ] {
        let options = Options { shape: Shape::Pair, ..Options::default() };
        let case = read_with("a.jsonl", row.to_string(), &options).unwrap().cases.remove(0);
        let sides = (case.output.trim(), case.rival.as_ref().unwrap().output.trim());
        assert_eq!((&*case.input, sides, case.history.len()), ("Q", ("A", "B"), 0), "{row}");
        assert_eq!(case.label.unwrap(), "A");
    }
}

fn lines(rows: &[Value]) -> String {
    rows.iter().map(|row| format!("{row}\n")).collect()
}

fn joined(answers: &[Value], questions: &[Value]) -> assize_core::Result<Read> {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("questions.jsonl");
    std::fs::write(&file, lines(questions)).unwrap();
    read_with("answers.jsonl", lines(answers), &Options { questions: Some(file), ..Options::default() })
}

#[test]
fn mt_bench_gives_a_case_for_each_turn() {
    let questions = [
        json!({"question_id": 1, "turns": ["Q1", "Q2"], "reference": ["R1", "R2"]}),
        json!({"question_id": 2, "turns": ["Q3", "Q4"]}),
    ];
    let answers = [json!({"question_id": 1, "model_id": "m", "choices": [{"index": 0, "turns": ["A1", "A2"]}]})];
    let read = joined(&answers, &questions).unwrap();
    assert_eq!(read.pairs(), [("Q1", "A1"), ("Q2", "A2")]);
    let last = &read.cases[1];
    assert_eq!((&*last.id, &*last.reference[0], &*last.history[1].text()), ("1/2", "R2", "A1"));
    assert_eq!((read.reading.cases_left_out, read.left(LeftoverKind::Unanswered)), (1, vec!["question 2"]));
    refused("a.jsonl", lines(&answers), "--questions FILE");
}

#[test]
fn a_batchs_results_join_its_requests_in_any_order() {
    let body = |question: &str| json!({"model": "m", "messages": [said("user", question)]});
    let completion = json!({"model": "m", "choices": [{"message": said("assistant", "A")}]});
    let openai = [
        json!({"id": "x", "custom_id": "b", "response": null, "error": {"message": "expired"}}),
        json!({"id": "y", "custom_id": "a", "response": {"status_code": 200, "body": completion}, "error": null}),
    ];
    let anthropic = [
        json!({"custom_id": "b", "result": {"type": "expired"}}),
        json!({"custom_id": "a", "result": {"type": "succeeded", "message": said("assistant", "A")}}),
    ];
    for (answers, key) in [(openai, "body"), (anthropic, "params")] {
        let requests = [json!({"custom_id": "a", key: body("Qa")}), json!({"custom_id": "b", key: body("Qb")})];
        let read = joined(&answers, &requests).unwrap();
        assert_eq!((read.pairs(), &*read.cases[1].id), (vec![("Qb", ""), ("Qa", "A")], "a"));
        assert!(read.cases[0].unreadable.as_ref().unwrap().contains("expired"));
    }
}

#[test]
fn an_answer_beside_its_question_is_the_reference_and_a_doubtful_join_is_refused() {
    let (question, answer) = (json!({"id": 7, "question": "Q", "answer": "R"}), json!({"id": "7", "answer": "A"}));
    let read = joined(std::slice::from_ref(&answer), std::slice::from_ref(&question)).unwrap();
    assert_eq!((read.pairs(), &*read.cases[0].reference[0]), (vec![("Q", "A")], "R"));
    for (answer, questions, words) in [
        (json!({"id": 8, "answer": "A"}), vec![question.clone()], "no question with the id `8`"),
        (json!({"n": 7, "answer": "A"}), vec![question.clone()], "shares no column of ids"),
        (json!({"id": 7, "question": "Other", "answer": "A"}), vec![question.clone()], "its question differs"),
        (
            json!({"id": 7, "ours": "A"}),
            vec![json!({"id": 7, "question": "Q", "answers": ["R"]})],
            "no column holds the output",
        ),
        (answer, vec![question.clone(), question], "two questions with the id `7`"),
    ] {
        assert!(joined(&[answer], &questions).err().unwrap().message.contains(words), "{words}");
    }
}
