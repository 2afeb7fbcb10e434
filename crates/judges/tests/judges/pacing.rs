//! Many calls against a provider that limits or fails them. The gate's own tests do this in simulated time.

use std::time::{Duration, Instant};

use assize_core::Key;
use assize_mock::RateLimit;

use super::*;

fn too_many() -> Answer {
    error(429, json!({"code": "rate_limit_exceeded"}))
}

#[tokio::test]
async fn no_call_is_lost_when_one_in_five_gets_a_429_or_a_500() {
    let mock = Mock::start(|call| match Key::of([call.number.to_le_bytes()]).0[0] {
        0..26 => too_many(),
        26..52 => error(500, json!({})),
        _ => Answer::text("ok"),
    });
    assert!(ask_many(&open(&mock, "openai"), 300, None).await.iter().all(Result::is_ok));
    assert!(mock.count() > 340);
}

#[tokio::test]
async fn a_server_that_takes_five_at_once_answers_all_and_waiting_is_not_timing_out() {
    let mock = Mock::start(|call| match call.in_flight {
        ..=5 => Answer::text("ok").after(Duration::from_millis(20)),
        _ => too_many().header("retry-after", "1"),
    });
    let judge = open_with(&mock, "openai", json!({"openai": {"timeout": 0.9}}), None);
    assert!(ask_many(&judge, 20, None).await.iter().all(Result::is_ok));
}

#[tokio::test]
async fn the_users_own_limits_a_minute_slow_the_calls() {
    for limit in [json!({"requests_per_minute": 1200}), json!({"tokens_per_minute": 360_000})] {
        let (mock, start) = (Mock::passing(), Instant::now());
        let judge = open_with(&mock, "openai", json!({"openai": limit}), None);
        assert!(ask_many(&judge, 12, None).await.iter().all(Result::is_ok));
        assert!(start.elapsed() > Duration::from_millis(450));
    }
}

#[tokio::test]
async fn a_given_concurrency_is_never_passed() {
    let mock = Mock::start(|_| Answer::text("ok").after(Duration::from_millis(30)));
    ask_many(&open_with(&mock, "openai", json!({}), Some(3)), 20, None).await;
    assert!(mock.peak_in_flight() <= 3 && mock.count() == 20);
}

#[tokio::test]
#[ignore = "needs 40 seconds of wall time"]
async fn two_thousand_calls_at_fifty_a_second_take_little_longer_than_they_must() {
    let (limit, latency) = (RateLimit::new(50.0), Duration::from_millis(200));
    let mock = Mock::start(move |_| if limit.admits() { Answer::text("ok").after(latency) } else { too_many() });
    let start = Instant::now();
    assert!(ask_many(&open(&mock, "openai"), 2000, None).await.iter().all(Result::is_ok));
    let (seconds, refused) = (start.elapsed().as_secs_f64(), 1.0 - 2000.0 / mock.count() as f64);
    assert!(seconds < 40.0 * 1.15 && refused < 0.1, "{seconds} s, {refused} refused");
}
