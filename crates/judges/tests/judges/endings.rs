//! How a reply ends, and what it used.

use assize_core::{Finish, Usage};

use super::*;

async fn reply_to(provider: &str, body: Value) -> Reply {
    given(provider, Answer::status(200, body)).await.0.unwrap()
}

#[tokio::test]
async fn only_a_reply_that_ended_by_itself_can_become_a_grade() {
    for (provider, kind, reasons) in [
        ("openai", "stop", "stop"),
        ("openai", "length", "length"),
        ("openai", "refused", "content_filter"),
        ("openai", "other", "tool_calls new_reason"),
        ("anthropic", "stop", "end_turn stop_sequence"),
        ("anthropic", "length", "max_tokens model_context_window_exceeded"),
        ("anthropic", "refused", "refusal"),
        ("anthropic", "other", "schema_enforcement_failed pause_turn tool_use new_reason"),
        ("gemini", "stop", "STOP"),
        ("gemini", "length", "MAX_TOKENS CONTINUATION"),
        ("gemini", "refused", "SAFETY RECITATION BLOCKLIST PROHIBITED_CONTENT SPII"),
        ("gemini", "other", "MALFORMED_RESPONSE LANGUAGE OTHER ESCALATION PUP_LIMITED_DISABLED NEW_REASON"),
    ] {
        for reason in reasons.split(' ') {
            let (reply, calls) = given(provider, Answer::text("VERDICT: PASS").finish(reason)).await;
            let found = match reply.unwrap().finish {
                Finish::Stop => "stop",
                Finish::Length => "length",
                Finish::Refused(_) => "refused",
                Finish::Other(name) if name == reason => "other",
                other => panic!("{other:?}"),
            };
            assert_eq!((found, calls), (kind, 1), "{provider} {reason}");
        }
    }
}

#[tokio::test]
async fn a_refusal_carries_the_providers_reason() {
    for (provider, reason, body) in [
        (
            "openai",
            "I cannot",
            json!({"choices": [{"message": {"content": null, "refusal": "I cannot"}, "finish_reason": "stop"}]}),
        ),
        ("anthropic", "bio", json!({"content": [], "stop_reason": "refusal", "stop_details": {"category": "bio"}})),
        ("gemini", "SAFETY", json!({"promptFeedback": {"blockReason": "SAFETY"}})),
    ] {
        let finish = reply_to(provider, body).await.finish;
        assert!(matches!(&finish, Finish::Refused(cause) if cause.contains(reason)), "{finish:?}");
    }
}

#[tokio::test]
async fn a_reply_that_the_provider_broke_off_is_asked_for_again() {
    for (name, reason) in [("deepseek", "insufficient_system_resource"), ("openrouter:some/model", "error")] {
        let mock =
            Mock::start(move |call| Answer::text("whole").finish(if call.number == 0 { reason } else { "stop" }));
        assert_eq!((ask(&open(&mock, name)).await.unwrap().finish, mock.count()), (Finish::Stop, 2));
    }
}

#[tokio::test]
async fn usage_means_the_same_for_every_provider_and_thinking_is_not_text() {
    let openai = json!({"choices": [{"message": {"content": "ok", "reasoning_content": "hm"}, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 1000, "prompt_tokens_details": {"cached_tokens": 600, "cache_write_tokens": 100},
            "completion_tokens": 200, "completion_tokens_details": {"reasoning_tokens": 150}}});
    let anthropic = json!({"content": [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "ok"}],
        "stop_reason": "end_turn", "usage": {"input_tokens": 300, "cache_read_input_tokens": 600,
            "cache_creation_input_tokens": 100, "output_tokens": 200, "output_tokens_details": {"thinking_tokens": 150}}});
    let gemini = json!({"candidates": [{"content": {"parts": [{"text": "hm", "thought": true}, {"text": "ok"}]},
        "finishReason": "STOP"}], "usageMetadata": {"promptTokenCount": 1000, "cachedContentTokenCount": 600,
            "candidatesTokenCount": 50, "thoughtsTokenCount": 150}});
    // Millionths of a dollar: fresh, cached and written input, and output, each at its list price.
    for (provider, body, cache_written, micros) in [
        ("openai", openai, 100, 30.0 + 6.0 + 12.5 + 100.0),
        ("anthropic", anthropic, 100, 30.0 + 6.0 + 12.5 + 100.0),
        ("gemini", gemini, 0, 120.0 + 18.0 + 500.0),
    ] {
        let reply = reply_to(provider, body).await;
        assert_eq!(reply.text, "ok");
        assert_eq!(reply.usage, Usage { input: 1000, cached: 600, cache_written, output: 200, reasoning: 150 });
        assert!((reply.cost_usd.unwrap() * 1e6 - micros).abs() < 1e-6, "{provider}: {reply:?}");
    }
}

#[tokio::test]
async fn an_unknown_price_or_missing_usage_is_never_zero_dollars() {
    assert_eq!(given("openai:unheard-of", Answer::text("ok")).await.0.unwrap().cost_usd, None);
    let silent = json!({"choices": [{"message": {"content": "ok"}, "finish_reason": "stop"}]});
    assert_eq!(reply_to("openai", silent).await.cost_usd, None);
}

#[tokio::test]
async fn a_prompt_that_the_server_cut_is_noticed() {
    let request = chat(SYSTEM, &"one more word ".repeat(2000));
    for (counted, finish) in [(2048, Finish::PromptCut), (4096, Finish::PromptCut), (6100, Finish::Stop)] {
        let mock = Mock::start(move |call| Answer::pass(call).tokens(counted, 20));
        assert_eq!(open(&mock, "ollama:small").ask(&request, None, &|_| {}).await.unwrap().finish, finish);
    }
}
