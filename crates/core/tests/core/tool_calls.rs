//! The check `tool_calls`.

use assize_core::{
    Grade, Status, Trace,
    check::{Expected, Observed},
    yaml,
};
use proptest::prelude::*;
use serde_json::{Value, json};

fn call(name: &str, args: Value) -> Value {
    json!({"type": "tool_call", "tool_name": name, "tool_args": args})
}

fn refund(order: impl Into<Value>) -> Value {
    call("refund", json!({"order": order.into(), "reason": "late"}))
}

fn with(mut call: Value, key: &str, value: Value) -> Value {
    call[key] = value;
    call
}

fn grade(expected: &str, steps: &[Value]) -> Grade {
    let trace: Trace = serde_json::from_value(json!({"steps": steps})).unwrap();
    let checks = yaml::parse::<Expected>(&format!("tool_calls: {expected}"), "case.yaml").unwrap().checks();
    checks[0].grade("tool_calls", Observed { trace: Some(&trace), ..Observed::default() }, Some(3))
}

fn passes(expected: &str, steps: &[Value]) -> bool {
    grade(expected, steps).status == Status::Pass
}

#[track_caller]
fn fails(expected: &str, steps: &[Value], words: &str) {
    let Grade { status, explanation, .. } = grade(expected, steps);
    assert!(status == Status::Fail && explanation.contains(words), "{status}: {explanation}");
}

const REFUND: &str = "[{name: refund, args: {order: 1042}}]";

#[test]
fn listed_arguments_must_be_equal_and_others_may_be_there() {
    assert!(passes(REFUND, &[call("find", json!({})), refund(1042)]));
    assert!(passes(REFUND, &[refund(1042.0)]));
    assert!(passes(REFUND, &[call("refund", json!(r#"{"order": 1042}"#))]));
    fails(REFUND, &[refund("1042")], r#"`order` is "1042", not 1042"#);
    fails(REFUND, &[call("refund", json!({}))], "`order` is missing");
    fails("[{name: refund, args: {order: 9007199254740993}}]", &[refund(9_007_199_254_740_992_u64)], "`order` is");
}

#[test]
fn a_failure_shows_the_nearest_call_its_turn_and_how_it_differs() {
    let expected = "[{name: book, args: {to: Oslo, legs: [{seat: 4}]}}]";
    let near = with(call("book", json!({"to": "Oslo", "legs": [{"seat": 5}]})), "earlier_turn", json!(2));
    let steps = [call("book", json!({"to": "Rome", "legs": []})), near];
    fails(expected, &steps, "In the nearest call, `legs.0.seat` is 5, not 4.");
    assert_eq!(grade(expected, &steps).turn, Some(2));
    fails(REFUND, &[call("refunds", json!({"order": 1042}))], "the tool is refunds");
    fails(REFUND, &[call("find", json!({}))], r#"it called "find""#);
}

#[test]
fn a_call_that_failed_is_not_done() {
    let failures = [
        ("status", json!("failure")),
        ("error", json!("declined")),
        ("tool_result", json!("Error: declined")),
        ("tool_result", json!("ValueError: declined")),
        ("tool_result", json!({"error": "declined"})),
        ("tool_result", json!(r#"{"success": false}"#)),
    ];
    for (key, value) in failures {
        let failed = with(refund(1042), key, value);
        fails(REFUND, std::slice::from_ref(&failed), "it failed");
        assert!(passes(&format!("{{calls: {REFUND}, no_other_calls: true}}"), &[failed, refund(1042)]));
    }
    fails(REFUND, &[with(refund(1042), "status", json!("pending"))], "it did not finish");
    for result in [json!({"error": null, "ok": true}), json!("Errors found: none"), json!({"errors": 0})] {
        assert!(passes(REFUND, &[with(refund(1042), "tool_result", result)]));
    }
}

#[test]
fn each_expected_call_needs_a_call_of_its_own() {
    fails("[{name: refund}, {name: refund}]", &[refund(1)], "meets another of the expected calls");
    assert!(passes("[{name: refund}, {name: refund, args: {order: 1}}]", &[refund(1), refund(2)]));
}

#[test]
fn options_ask_for_exact_arguments_an_order_and_no_other_call() {
    fails(
        &format!("{{calls: {REFUND}, exact_args: true}}"),
        &[refund(1042)],
        "`reason` is \"late\", and is not expected",
    );
    let (find, both) = (call("find", json!({})), "[{name: find}, {name: refund}]");
    assert!(passes(both, &[refund(1), find.clone()]));
    fails(
        &format!("{{calls: {both}, in_order: true}}"),
        &[refund(1), find.clone()],
        "did not call refund() after find()",
    );
    let steps = [find, refund(1042)];
    fails(&format!("{{calls: {REFUND}, no_other_calls: true}}"), &steps, "also called find({})");
    assert!(passes(&format!("{{calls: {REFUND}, no_other_calls: true, ignore: [find]}}"), &steps));
    fails(&format!("{{calls: {REFUND}, no_other_calls: true}}"), &[refund(1042), refund(1042)], "also called refund");
}

/// Tries every way of giving each expected call a call of its own.
fn can_be_met(expected: &[u8], made: &[u8]) -> bool {
    let Some((wanted, rest)) = expected.split_first() else { return true };
    (0..made.len()).any(|at| made[at] & wanted == *wanted && can_be_met(rest, &[&made[..at], &made[at + 1..]].concat()))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(5), ..ProptestConfig::default() })]

    /// Each bit of a number stands for an argument.
    #[test]
    fn the_matching_is_found_whenever_there_is_one(
        expected in prop::collection::vec(0..8_u8, 1..6),
        made in prop::collection::vec(0..8_u8, 0..7),
    ) {
        let args = |bits: &u8| (0..3).filter(|bit| bits >> bit & 1 == 1).map(|bit| (format!("a{bit}"), true)).collect::<Value>();
        let listed: Value = expected.iter().map(|bits| json!({"name": "t", "args": args(bits)})).collect();
        let steps: Vec<_> = made.iter().map(|bits| call("t", args(bits))).collect();
        prop_assert_eq!(passes(&listed.to_string(), &steps), can_be_met(&expected, &made));
    }
}
