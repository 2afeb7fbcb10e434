//! The four responses to a provider's error: retry, adapt the request, fail the case, stop the run.

use std::{sync::Mutex, time::Duration};

use assize_judges::Notice;
use assize_mock::KEY;

use super::*;

/// The waits before each retry, when `first` is the answer to the first call alone.
async fn waits_after(provider: &str, first: Answer) -> Vec<Duration> {
    let mock = Mock::start(move |call| if call.number == 0 { first.clone() } else { Answer::pass(call) });
    let waits = Mutex::new(Vec::new());
    let note = |notice| {
        if let Notice::Retry { wait, .. } = notice {
            waits.lock().unwrap().push(wait);
        }
    };
    open(&mock, provider).ask(&chat(SYSTEM, USER), None, &note).await.unwrap();
    waits.into_inner().unwrap()
}

#[tokio::test]
async fn a_passing_fault_is_retried_after_the_wait_that_the_provider_names() {
    let faults = [
        ("openai", 408, json!({})),
        ("openai", 409, json!({})),
        ("openai", 429, json!({"code": "rate_limit_exceeded"})),
        ("openai", 429, json!({"code": "slow_down"})),
        ("openai", 500, json!({"code": 500})),
        ("openai", 503, json!({"code": "server_is_overloaded"})),
        ("anthropic", 429, json!({"type": "rate_limit_error", "details": {"error_code": "ramp_limit_exceeded"}})),
        ("anthropic", 429, json!({"details": {"error_code": "schema_compilation_rate_limit_exceeded"}})),
        ("anthropic", 529, json!({"type": "overloaded_error"})),
        ("gemini", 502, json!({})),
        ("gemini", 504, json!({"code": 504, "status": "DEADLINE_EXCEEDED"})),
        ("deepseek", 503, json!({})),
        ("openrouter:some/model", 524, json!({"code": 524})),
        ("openrouter:some/model", 402, json!({"metadata": {"reason": "in_flight_budget_exhausted"}})),
        ("openrouter:some/model", 200, json!({"code": 429})),
    ];
    let named = [Duration::from_millis(7)];
    for (provider, status, body) in faults {
        let fault = error(status, body).header("retry-after-ms", "7");
        assert_eq!(waits_after(provider, fault).await, named, "{provider} {status}");
    }
    let info = json!({"code": 429, "details": [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "0.007s"}]});
    assert_eq!(waits_after("gemini", error(429, info)).await, named);
    let told = error(400, json!({})).header("x-should-retry", "true").header("retry-after", "0.007");
    assert_eq!(waits_after("openai", told).await, named);
}

#[tokio::test]
async fn a_fault_that_every_call_would_meet_stops_the_run_and_says_what_to_do() {
    let mut faults = vec![
        ("openai", 401, json!({"message": format!("Incorrect API key provided: {KEY}")}), "OPENAI_API_KEY"),
        ("openai", 403, json!({}), "OPENAI_API_KEY"),
        ("anthropic", 401, json!({"type": "authentication_error"}), "ANTHROPIC_API_KEY"),
        ("gemini", 400, json!({"code": 400, "details": [{"reason": "API_KEY_INVALID"}]}), "GOOGLE_API_KEY"),
        ("openai", 429, json!({"type": "insufficient_quota"}), "out of credit"),
        ("gemini", 429, json!({"details": [{"violations": [{"quotaId": "RequestsPerDayPerProject"}]}]}), "day's quota"),
        ("openai:gpt-nope", 404, json!({"code": "model_not_found"}), "no model `gpt-nope`"),
        ("openai:gpt-4", 404, json!({"code": "model_not_found"}), "successor is `openai:gpt-6-luna`"),
        ("claude-sonnet-4-5-20250929", 404, json!({"type": "not_found_error"}), "claude-sonnet-5-6"),
        ("gemini-2.5-pro", 404, json!({"status": "NOT_FOUND"}), "gemini-4-hydrogen"),
        ("deepseek-chat", 400, json!({"message": "Model Not Exist"}), "deepseek-flash"),
        ("gpt-4o", 410, json!({"message": "Gone"}), "gpt-6-luna"),
        ("gpt-5", 400, json!({"message": "The model `gpt-5` has been deprecated."}), "gpt-6.2-sol"),
    ];
    for code in [
        "credit_balance_exhausted",
        "billing_not_active",
        "project_spend_limit_exceeded",
        "api_key_spend_limit_exceeded",
    ] {
        faults.push(("openai", 429, json!({"code": code}), "out of credit"));
    }
    for code in ["enforced_spend_limit_reached", "contract_spend_limit_reached"] {
        faults.push(("anthropic", 429, json!({"details": {"error_code": code}}), "out of credit"));
    }
    faults.extend(
        ["anthropic", "gemini", "deepseek", "openrouter:a/b"].map(|name| (name, 402, json!({}), "out of credit")),
    );
    for (provider, status, body, advice) in faults {
        let (outcome, calls) = given(provider, error(status, body)).await;
        let message = stop_message(outcome);
        assert!(message.contains(advice) && !message.contains(KEY) && calls == 1, "{provider} {status}: {message}");
    }
}

#[tokio::test]
async fn a_fault_of_one_case_fails_it_after_one_request() {
    let azure = json!({"code": "content_filter", "innererror": {"code": "ResponsibleAIPolicyViolation"}});
    for (provider, answer, cause) in [
        ("azure:mine", error(400, azure), "content filter"),
        ("openrouter:a/b", error(403, json!({"message": "a/b requires moderation"})), "content filter"),
        ("openai", error(400, json!({"code": "context_length_exceeded"})), "too long"),
        ("openai", error(400, json!({"code": 400, "type": "exceed_context_size_error"})), "too long"),
        ("anthropic", error(413, json!({"type": "request_too_large"})), "too long"),
        ("gemini", error(400, json!({"message": "Odd\ninput."})), "HTTP 400: Odd input."),
        ("openai", Answer::status(422, "<html>no</html>"), "HTTP 422"),
        ("anthropic", error(500, json!({})).header("x-should-retry", "false"), "HTTP 500"),
    ] {
        let (outcome, calls) = given(provider, answer).await;
        assert!(matches!(&outcome, Err(Failure::Case(found)) if found.contains(cause)) && calls == 1, "{outcome:?}");
    }
}

fn rejecting(parameter: &'static str) -> Mock {
    Mock::start(move |call| match call.raw.contains(&format!("\"{parameter}\"")) {
        true => error(400, json!({"message": format!("Unsupported parameter: '{parameter}'."), "param": parameter})),
        false => Answer::text("ok"),
    })
}

#[tokio::test]
async fn a_default_parameter_that_is_rejected_is_left_out_from_then_on() {
    for (provider, parameter) in [
        ("openai", "store"),
        ("openai", "reasoning_effort"),
        ("openai", "max_completion_tokens"),
        ("openai", "prompt_cache_options"),
        ("openai", "json_schema"),
        ("anthropic", "effort"),
        ("anthropic", "cache_control"),
        ("gemini", "thinking_level"),
        ("gemini", "responseJsonSchema"),
    ] {
        let mock = rejecting(parameter);
        let judge = open(&mock, provider);
        for calls in [2, 3] {
            ask(&judge).await.unwrap();
            assert_eq!(mock.count(), calls, "{provider} {parameter}");
        }
        assert!(mock.calls()[2].raw.contains("explanation"), "the shape of the reply is still asked for");
    }
}

#[tokio::test]
async fn a_value_that_the_user_set_is_never_dropped() {
    for (setting, value, parameter) in
        [("temperature", json!(0), "temperature"), ("effort", json!("high"), "reasoning_effort")]
    {
        let mock = rejecting(parameter);
        let message = stop_message(ask(&open_with(&mock, "openai", json!({"openai": {setting: value}}), None)).await);
        assert!(message.contains(&format!("`{setting}` that you set")) && mock.count() == 1, "{message}");
    }
}

#[tokio::test]
async fn a_key_that_a_server_echoes_is_removed_from_its_reply() {
    for provider in CHAT_PROVIDERS {
        assert_eq!(given(provider, Answer::text(format!("sent {KEY}"))).await.0.unwrap().text, "sent [key]");
    }
}
