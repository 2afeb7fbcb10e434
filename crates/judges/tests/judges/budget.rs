//! A budget with many calls in flight.

use std::time::Duration;

use super::*;

#[tokio::test]
async fn a_budget_holds_with_256_calls_in_flight_that_each_cost_nearly_their_worst() {
    let mock = Mock::start(|_| Answer::text("ok").tokens(50, 4096).after(Duration::from_millis(1500)));
    let (judge, budget) = (open_with(&mock, "openai", json!({}), Some(256)), Budget::new(0.7));
    let outcomes = ask_many(&judge, 500, Some(&budget)).await;
    let billed = mock.count() as f64 * (50.0 * 0.1 + 4096.0 * 0.5) / 1e6;
    assert!(billed <= 0.7 && billed > 0.69 && (budget.spent() - billed).abs() < 1e-9, "{billed}");
    assert!(mock.count() > 256 && mock.peak_in_flight() <= 256);
    assert_eq!(outcomes.iter().filter(|outcome| **outcome == Err(Failure::Budget)).count(), 500 - mock.count());
}

#[tokio::test]
async fn a_call_that_timed_out_counts_at_its_worst_since_it_may_be_billed() {
    let mock = Mock::start(|_| Answer::hang());
    let (judge, budget) = (open_with(&mock, "openai", json!({"openai": {"timeout": 0.05}}), None), Budget::new(0.003));
    assert_eq!(ask_many(&judge, 1, Some(&budget)).await, [Err(Failure::Budget)]);
    assert!(budget.spent() > 0.002);
}
