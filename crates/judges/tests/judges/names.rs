//! From a judge's name and settings to its provider, its key and its fingerprint.

use assize_judges::allowed;

use super::*;

#[test]
fn a_bare_provider_takes_its_default_and_a_bare_model_finds_its_provider() {
    let mock = Mock::passing();
    for (given, full) in [
        ("openai", "openai:gpt-6-luna"),
        ("gpt-9", "openai:gpt-9"),
        ("claude-opus-5-6", "anthropic:claude-opus-5-6"),
        ("gemini-decision-2", "gemini-decisions:gemini-decision-2"),
        ("deepseek-v4-pro", "deepseek:deepseek-v4-pro"),
    ] {
        assert_eq!(open(&mock, given).name(), full);
    }
}

#[test]
fn a_name_that_opens_no_judge_says_how_to_write_it() {
    for (name, help) in [("opnai", "`openai`"), ("ollama", "`ollama:MODEL`"), ("gpt-oss:20b", "`ollama:gpt-oss:20b`")] {
        let error = Judge::open_with(name, &Settings::default(), None, &|_| None).unwrap_err();
        assert!(error.to_string().contains(help), "{error}");
    }
}

#[tokio::test]
async fn a_providers_key_is_not_lent_to_an_endpoint_of_the_users_own() {
    let mock = Mock::passing();
    let judge = open_with(&mock, "house", json!({"house": {"base_url": mock.url(), "model": "m"}}), None);
    ask(&judge).await.unwrap();
    assert_eq!(mock.calls()[0].header("authorization"), None);
}

#[test]
fn the_fingerprint_follows_the_model_the_address_and_the_parameters_but_not_the_key() {
    let (mock, other) = (Mock::passing(), Mock::passing());
    let base = open(&mock, "openai").fingerprint();
    assert_eq!(open(&mock, "openai").with_api_key("another").fingerprint(), base);
    let warm = open_with(&mock, "openai", json!({"openai": {"temperature": 1}}), None);
    for changed in [open(&mock, "gpt-6.2-sol"), open(&other, "openai"), warm] {
        assert_ne!(changed.fingerprint(), base);
    }
}

#[test]
fn an_allowed_name_covers_only_its_own_provider() {
    let mock = Mock::passing();
    let allows = |name: &str, judge| allowed(&open(&mock, judge), &[name.to_owned()]);
    assert!(allows("openai", "gpt-6.2-sol") && allows("gpt-6-luna", "openai") && allows("openai:gpt-6*", "openai"));
    assert!(!allows("gpt-6-luna", "azure:gpt-6-luna") && !allows("openai", "openrouter:openai/gpt-6-luna"));
}
