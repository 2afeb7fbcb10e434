//! Our requests beside those of the official SDKs, as `scripts/providers/capture_sdks.py` recorded them.

use assize_core::{Decide, Decision, DecisionQuestion, Key};
use assize_judges::BatchState;
use assize_mock::Call;

use super::*;

const HEADERS: [&str; 6] =
    ["authorization", "api-key", "x-api-key", "x-goog-api-key", "anthropic-version", "anthropic-beta"];

fn recorded(name: &str) -> Value {
    serde_json::from_str::<Value>(include_str!("fixtures/sdk_requests.json")).unwrap()[name].take()
}

/// `call` in the form of a recording, where the body of a form is the names of its fields.
fn as_recorded(call: &Call) -> Value {
    let headers: Value = HEADERS.into_iter().filter_map(|name| Some((name, call.header(name)?))).collect();
    let mut fields: Vec<_> =
        call.raw.split("form-data; name=\"").skip(1).filter_map(|part| part.split('"').next()).collect();
    fields.sort_unstable();
    let body = if fields.is_empty() { call.body.clone() } else { json!(fields) };
    json!({"method": call.method, "path": call.path, "headers": headers, "body": body})
}

#[tokio::test]
async fn a_chat_request_is_what_the_official_sdk_sends() {
    let long = SYSTEM.repeat(150);
    for (name, system, recording) in [
        ("openai", SYSTEM, "openai chat"),
        ("openai", &long, "openai long prefix"),
        ("azure:gpt-6-luna", SYSTEM, "azure chat"),
        ("anthropic", SYSTEM, "anthropic chat"),
        ("gemini", SYSTEM, "gemini chat"),
    ] {
        let mock = Mock::passing();
        let judge = open_with(&mock, name, json!({"azure": {"api_version": "2026-06-01"}}), None);
        judge.ask(&chat(system, USER), None, &|_| {}).await.unwrap();
        let call = &mock.calls()[0];
        assert_eq!(as_recorded(call), recorded(recording));
        assert!(call.raw.find("\"explanation\"").unwrap() < call.raw.find("\"pass\"").unwrap());
    }
}

#[tokio::test]
async fn a_decisions_request_is_what_the_official_sdk_sends_and_gives_probabilities() {
    let question = |instructions: &str, levels: &[&str]| DecisionQuestion {
        name: "any name / at all".into(),
        instructions: instructions.into(),
        levels: levels.iter().map(ToString::to_string).collect(),
    };
    let questions = vec![question("Is it true?", &[]), question("How clear is it?", &["bad", "good"])];
    let request = Request::Decide(Decide { images: Vec::new(), input: USER.into(), questions });
    for provider in ["openai", "gemini"] {
        let mock = Mock::start(|_| Answer::probability(0.75));
        let reply = open(&mock, &format!("{provider}-decisions")).ask(&request, None, &|_| {}).await.unwrap();
        assert_eq!(as_recorded(&mock.calls()[0]), recorded(&format!("{provider} decisions")));
        let decisions: Vec<Decision> = serde_json::from_str(&reply.text).unwrap();
        assert_eq!(decisions, [Decision::Yes(0.75), Decision::Levels(vec![0.25, 0.75])]);
    }
}

#[tokio::test]
async fn each_step_of_a_batch_is_what_the_official_sdk_sends() {
    let openai = ["upload", "create", "list", "poll", "results", "delete input", "delete output"];
    let others = ["create", "list", "poll", "delete"];
    for (provider, steps) in [("openai", &openai[..]), ("anthropic", &others), ("gemini", &others)] {
        let mock = Mock::start(|call| Answer::pass(call).tokens(1000, 100));
        let (judge, key) = (open(&mock, provider), Key([7; 16]));
        let api = judge.batches().unwrap();
        let parcel = api.pack("label", api.entry(key, &chat(SYSTEM, USER)).unwrap()).await.unwrap();
        let id = api.submit(parcel).await.unwrap();
        assert_eq!(api.find("label", 1, chrono::Utc::now()).await.unwrap(), std::slice::from_ref(&id));
        let polled = api.poll(&id).await.unwrap();
        assert!(api.erase(&polled).await);

        // Anthropic's SDK takes the address of the results from the batch, so there is no recording of it.
        let ours: Vec<_> =
            mock.batch_requests().iter().filter(|call| !call.path.ends_with("/results")).map(as_recorded).collect();
        assert_eq!(ours, steps.iter().map(|step| recorded(&format!("{provider} {step}"))).collect::<Vec<_>>());
        assert_eq!(mock.calls()[0].body, recorded(&format!("{provider} chat"))["body"]);
        let plain = ask(&judge).await.unwrap();
        let halved = Reply { cost_usd: Some(plain.cost_usd.unwrap() / 2.0), ..plain };
        assert_eq!((polled.state, polled.results), (BatchState::Over, vec![(key, Ok(halved))]));
    }
}

#[tokio::test]
async fn each_dialect_of_openai_gets_its_own_path_and_parameters() {
    let mock = Mock::passing();
    for name in ["deepseek", "ollama:qwen3:8b", "openrouter:some/model", "azure:mine"] {
        ask(&open(&mock, name)).await.unwrap();
    }
    let [deepseek, ollama, openrouter, azure] = &mock.calls()[..] else { panic!("one call each") };
    assert_eq!(deepseek.body["response_format"], json!({"type": "json_object"}));
    assert!(deepseek.prompt().contains("JSON") && deepseek.prompt().contains("\"explanation\""));
    assert_eq!((ollama.path.as_str(), ollama.model()), ("/v1/chat/completions", "qwen3:8b"));
    assert_eq!((&ollama.body["max_tokens"], ollama.header("authorization")), (&json!(4096), None));
    assert_eq!(openrouter.body["provider"]["data_collection"], "deny");
    assert_eq!((azure.path.as_str(), &azure.body["store"]), ("/openai/v1/chat/completions", &json!(false)));
    assert!(mock.calls().iter().all(|call| !call.raw.contains("temperature") && !call.raw.contains("null")));
}
