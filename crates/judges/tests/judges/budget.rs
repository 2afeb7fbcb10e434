//! A budget with many calls in flight.

use std::time::Duration;

use super::*;

#[tokio::test]
async fn a_budget_holds_with_256_calls_in_flight_that_each_cost_nearly_their_worst() {
    let mock = Mock::start(|call| {
        Answer::text("ok").tokens(50, 4096).after(Duration::from_secs(if (1..=256).contains(&call.number) {
            4
        } else {
            0
        }))
    });
    let (judge, budget) = (open_with(&mock, "openai", json!({}), Some(256)), Budget::new(0.7));
    let outcomes = ask_many(&judge, 500, Some(&budget)).await;
    let billed = mock.count() as f64 * (50.0 * 0.1 + 4096.0 * 0.5) / 1e6;
    assert!(billed <= 0.7 && billed > 0.69 && (budget.spent() - billed).abs() < 1e-9, "{billed}");
    assert_eq!(mock.peak_in_flight(), 256);
    assert_eq!(outcomes.iter().filter(|outcome| **outcome == Err(Failure::Budget)).count(), 500 - mock.count());
}

#[tokio::test]
async fn a_call_that_timed_out_counts_at_its_worst_since_it_may_be_billed() {
    let mock = Mock::start(|_| Answer::hang());
    let (judge, budget) = (open_with(&mock, "openai", json!({"openai": {"timeout": 0.05}}), None), Budget::new(0.003));
    assert_eq!(ask_many(&judge, 1, Some(&budget)).await, [Err(Failure::Budget)]);
    assert!(budget.spent() > 0.002);
}

#[tokio::test]
async fn a_server_that_ignores_the_cap_has_more_set_aside_for_each_later_call() {
    for concurrency in [Some(1), None, Some(256)] {
        let mock = Mock::start(|_| Answer::text("ok").tokens(0, 20_000));
        ask_many(&open_with(&mock, "openai", json!({}), concurrency), 50, Some(&Budget::new(0.105))).await;
        assert_eq!(mock.count(), 10);
    }
}
