//! Checks, written as users write them.

use assize_core::{
    Step, StepKind, Trace, TraceStatus,
    check::{Check, Expected, Finding, Observed},
    yaml,
};
use proptest::prelude::*;
use serde_json::{Value, json};

fn calling(tools: &[&str]) -> Trace {
    let call = |tool: &&str| Step { kind: StepKind::ToolCall, tool_name: Some(tool.to_string()), ..Step::default() };
    Trace { steps: tools.iter().map(call).collect(), ..Trace::default() }
}

fn find(expected: &str, output: &str, trace: &Trace) -> Finding {
    let checks = yaml::parse::<Expected>(expected, "case.yaml").unwrap().checks();
    assert_eq!(checks.len(), 1, "{expected}");
    checks[0].run(Observed { output, trace: Some(trace), ..Observed::default() }).unwrap().unwrap()
}

fn passes(expected: &str, output: &str) -> bool {
    find(expected, output, &Trace::default()).passed
}

fn grader_passes(check: Value, output: &str) -> bool {
    serde_json::from_value::<Check>(check)
        .unwrap()
        .run(Observed { output, ..Observed::default() })
        .unwrap()
        .unwrap()
        .passed
}

#[test]
fn contains_needs_every_value_in_any_letter_case() {
    assert!(passes("output_contains: [refund, ORDER]", "Your order's Refund"));
    let finding = find("output_contains: [refund, days]", "A refund", &Trace::default());
    assert_eq!((finding.passed, finding.message.as_str()), (false, "The output is missing \"days\"."));
    assert!(!grader_passes(json!({"type": "contains", "values": ["Refund"], "case_sensitive": true}), "refund"));
}

#[test]
fn a_forbidden_word_is_found_however_it_is_encoded() {
    assert!(!passes("output_not_contains: [café]", "CAFE\u{301}"));
    assert!(passes("output_matches: cafe\u{301}$", "café") && passes("output_matches: caf.$", "cafe\u{301}"));
    assert!(!passes("output_not_contains: [ΟΔΟΣ]", "οδοστρωμα"));
    assert!(passes("output_not_contains: [error, not sure]", "Certainly."));
}

#[test]
fn values_keep_the_spelling_that_they_were_typed_in() {
    assert!(!passes("output_contains: [1.50]", "1.5 kg"));
    assert!(passes("output_contains: [007, no, true]", "007: no, not true"));
    assert!(passes("output_contains: one text", "Just one text"));
    assert!(passes("output_equals: 4.0", "4.0"));
}

#[test]
fn equals_ignores_runs_of_white_space_and_nothing_else() {
    assert!(passes("output_equals: a b", " a\n  b\n"));
    assert!(!passes("output_equals: a b", "A b"));
    assert!(!passes("output_equals: ''", "text"));
    assert!(!grader_passes(json!({"type": "equals", "expected": "a b", "normalize_whitespace": false}), "a  b"));
}

/// The expected values are those of Python 3.11's `re.search`.
#[test]
fn patterns_mean_what_they_mean_in_python() {
    let rows = [
        (r"done$", "done\n", true),
        (r"done\Z", "done\n", false),
        (r"^b$", "a\nb\nc", false),
        (r"(?m)^b$", "a\nb\nc", true),
        (r"[$]5", "$5", true),
        (r"\$5", "$5", true),
        (r"[[]x", "[x", true),
        (r"[]$]x", "]x", true),
        (r"[a&&b]", "&", true),
        (r"\<b\>", "a b c", false),
        (r"\<b\>", "<b>", true),
        (r"(?<!not )safe", "not safe", false),
        (r"(?P<w>\w+) (?P=w)", "so so", true),
        (r#"{"a": \d+}"#, r#"{"a": 12}"#, true),
        ("porto", "Porto", false),
        ("(?i)porto", "Porto", true),
        ("^a{,2}b", "aab", true),
    ];
    for (pattern, output, matches) in rows {
        assert_eq!(grader_passes(json!({"type": "regex", "pattern": pattern}), output), matches, "{pattern}");
    }
}

#[test]
fn a_runaway_pattern_is_an_error_and_not_a_failure() {
    let check: Check = serde_json::from_value(json!({"type": "regex", "pattern": r"^(a|aa|(?=a)a)+\1[bc]"})).unwrap();
    let error = check.run(Observed { output: &format!("{}!b", "a".repeat(60)), ..Observed::default() }).unwrap_err();
    assert!(error.message.contains("could not be matched"), "{error}");
}

#[test]
fn a_bad_pattern_schema_or_key_is_refused_with_its_place() {
    for (written, cause) in [
        ("output_matches: '(a'", "invalid regular expression"),
        ("output_schema: {type: objekt}", "invalid JSON Schema"),
        ("output_contain: [a]", "did you mean `output_contains`"),
    ] {
        let error = yaml::parse::<Expected>(&format!("max_steps: 1\n{written}"), "case.yaml").unwrap_err().to_string();
        assert!(error.contains(cause) && error.contains("case.yaml:2:"), "{error}");
    }
}

#[test]
fn a_schema_check_names_the_faulty_field() {
    let schema = "output_schema: {type: object, required: [total], properties: {total: {type: integer}}}";
    assert!(passes(schema, " {\"total\": 3}\n"));
    for (output, cause) in [
        (r#"{"total": "3"}"#, "at /total"),
        ("{}", "\"total\" is a required property"),
        ("```json\n{\"total\": 3}\n```", "code fence"),
        ("{\"total\": 3} Done.", "is not JSON"),
    ] {
        let finding = find(schema, output, &Trace::default());
        assert!(!finding.passed && finding.message.contains(cause), "{finding:?}");
    }
}

#[test]
fn tool_checks_read_the_calls() {
    let trace = calling(&["search", "log", "book"]);
    for (expected, passed) in [
        ("tools_called: [book, search]", true),
        ("tools_called: [Search]", false),
        ("tools_not_called: [refund]", true),
        ("tools_not_called: [refund, log]", false),
        ("tool_call_order: [search, book]", true),
        ("tool_call_order: [book, search]", false),
        ("tool_call_order: [search, search]", false),
    ] {
        assert_eq!(find(expected, "", &trace).passed, passed, "{expected}");
    }
}

#[test]
fn limits_count_their_own_kind_of_step_and_equal_passes() {
    let mut trace = calling(&["a", "b"]);
    trace.steps.extend([Step { kind: StepKind::LlmCall, ..Step::default() }, Step::default()]);
    for (key, passing, failing) in
        [("max_steps", 4, 3), ("min_steps", 4, 5), ("max_tool_calls", 2, 1), ("max_llm_calls", 1, 0)]
    {
        assert!(find(&format!("{key}: {passing}"), "", &trace).passed, "{key}");
        assert!(!find(&format!("{key}: {failing}"), "", &trace).passed, "{key}");
    }
}

#[test]
fn a_task_is_completed_by_success_with_some_output() {
    let failed = Trace { status: TraceStatus::Failure, ..Trace::default() };
    assert!(passes("task_completed: true", "Done"));
    assert!(!passes("task_completed: true", " \n"));
    assert!(!passes("task_completed: false", "Done"));
    assert!(!find("task_completed: true", "Done", &failed).passed);
    assert!(find("task_completed: false", "Done", &failed).passed);
}

#[test]
fn every_key_makes_a_check_whose_name_is_its_type() {
    let all = "{output_contains: [a], output_not_contains: [a], output_equals: a, output_matches: a, output_schema: {},
        tools_called: [a], tools_not_called: [a], tool_call_order: [a], max_steps: 1, min_steps: 1, max_tool_calls: 1,
        max_llm_calls: 1, task_completed: true, tool_calls: [{name: a}], max_cost_usd: 1, max_seconds: 1}";
    let checks = yaml::parse::<Expected>(all, "case.yaml").unwrap().checks();
    assert_eq!(checks.len(), Check::NAMES.len());
    for check in checks {
        assert!(Check::NAMES.contains(&check.name()));
        assert_eq!(json!(check)["type"], check.name());
        assert_eq!(serde_json::from_value::<Check>(json!(check)).unwrap(), check);
    }
    assert!(yaml::parse::<Expected>("tools_called:\noutput_contains: []", "case.yaml").unwrap().checks().is_empty());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(5), ..ProptestConfig::default() })]

    #[test]
    fn a_word_in_the_output_is_always_found(before in "\\PC{0,8}", word in "\\PL?\\pL{1,8}", after in "\\PC{0,8}") {
        let output = format!("{before} {word} {after}");
        let check = |kind| grader_passes(json!({"type": kind, "values": [word]}), &output);
        prop_assert!(check("contains") && !check("not_contains"));
    }
}
