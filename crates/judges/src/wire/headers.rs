//! What a provider's headers say about waiting and about its limits.

use std::time::Duration;

use assize_core::Usage;
use chrono::{DateTime, FixedOffset, Utc};
use reqwest::header::HeaderMap;

/// The headers for a limit, what remains of it, and when it is whole again.
const REQUEST_LIMITS: [[&str; 3]; 2] = [
    ["x-ratelimit-limit-requests", "x-ratelimit-remaining-requests", "x-ratelimit-reset-requests"],
    [
        "anthropic-ratelimit-requests-limit",
        "anthropic-ratelimit-requests-remaining",
        "anthropic-ratelimit-requests-reset",
    ],
];
const TOKEN_LIMITS: [[&str; 3]; 2] = [
    ["x-ratelimit-limit-tokens", "x-ratelimit-remaining-tokens", "x-ratelimit-reset-tokens"],
    ["anthropic-ratelimit-tokens-limit", "anthropic-ratelimit-tokens-remaining", "anthropic-ratelimit-tokens-reset"],
];

pub(super) fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    Some(headers.get(name)?.to_str().ok()?.trim())
}

/// The wait that the headers name, in the order that the official SDKs read them.
pub(super) fn wait(headers: &HeaderMap) -> Option<Duration> {
    let milliseconds = text(headers, "retry-after-ms").and_then(|text| seconds(text.parse::<f64>().ok()? / 1e3));
    milliseconds.or_else(|| duration(text(headers, "retry-after")?))
}

/// The calls a second at which a limit refills, once nine tenths of it are used. `usage` is that of a typical call.
pub(crate) fn ceiling(headers: &HeaderMap, usage: Usage) -> Option<f64> {
    let refill = |[limit, remaining, reset]: [&str; 3]| {
        let (limit, remaining): (f64, f64) =
            (text(headers, limit)?.parse().ok()?, text(headers, remaining)?.parse().ok()?);
        // A limit that takes longer than a minute to refill is a quota, which no pace would help with.
        let reset = duration(text(headers, reset)?).filter(|reset| !reset.is_zero() && reset.as_secs() <= 61)?;
        (limit > 0.0 && (0.0..=limit / 10.0).contains(&remaining)).then(|| (limit - remaining) / reset.as_secs_f64())
    };
    let tokens = usage.input.saturating_add(usage.output).max(1) as f64;
    let by_tokens = TOKEN_LIMITS.into_iter().filter_map(refill).map(|rate| rate / tokens);
    REQUEST_LIMITS.into_iter().filter_map(refill).chain(by_tokens).reduce(f64::min)
}

/// Reads seconds (`1.5`), units (`6m0s`, `20ms`) or a date.
pub(super) fn duration(text: &str) -> Option<Duration> {
    let until = |date: DateTime<FixedOffset>| (date.to_utc() - Utc::now()).to_std().unwrap_or_default();
    let date = || DateTime::parse_from_rfc2822(text).or_else(|_| DateTime::parse_from_rfc3339(text)).ok().map(until);
    text.parse().ok().or_else(|| in_units(text)).and_then(seconds).or_else(date)
}

fn in_units(text: &str) -> Option<f64> {
    let numbers = text.split(char::is_alphabetic).filter(|part| !part.is_empty());
    let units = text.split(|c: char| !c.is_alphabetic()).filter(|part| !part.is_empty());
    let part = |(number, unit): (&str, &str)| {
        let (_, size) =
            [("ms", 1e-3), ("s", 1.0), ("m", 60.0), ("h", 3600.0)].into_iter().find(|(name, _)| *name == unit)?;
        Some(number.parse::<f64>().ok()? * size)
    };
    numbers.zip(units).map(part).reduce(|sum, part| Some(sum? + part?))?
}

fn seconds(seconds: f64) -> Option<Duration> {
    Duration::try_from_secs_f64(seconds).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn headers(pairs: &[(&'static str, &str)]) -> HeaderMap {
        pairs.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect()
    }

    #[test]
    fn a_wait_is_read_in_every_form_that_providers_write() {
        for (text, milliseconds) in [("2", 2000), ("0.25", 250), ("38s", 38_000), ("6m0s", 360_000), ("20ms", 20)] {
            assert_eq!(duration(text), Some(Duration::from_millis(milliseconds)), "{text}");
        }
        let later = Utc::now() + Duration::from_secs(3600);
        for date in [later.to_rfc3339(), later.format("%a, %d %b %Y %T GMT").to_string()] {
            assert!((3000..=3600).contains(&duration(&date).unwrap().as_secs()), "{date}");
        }
        for text in ["", "soon", "-1", "NaN", "1e999", "3 days"] {
            assert_eq!(duration(text), None, "{text}");
        }
        let both = headers(&[("retry-after", "9"), ("retry-after-ms", "150")]);
        assert_eq!(wait(&both), Some(Duration::from_millis(150)));
    }

    #[test]
    fn a_nearly_used_limit_gives_the_rate_at_which_it_refills() {
        let usage = Usage { input: 900, output: 100, ..Usage::default() };
        let tokens = |remaining, reset| {
            let [limit, left, whole] = TOKEN_LIMITS[0];
            ceiling(&headers(&[(limit, "600000"), (left, remaining), (whole, reset)]), usage)
        };
        assert_eq!(tokens("30000", "57s"), Some(10.0));
        assert_eq!(tokens("300000", "30s"), None);
        assert_eq!(tokens("30000", "23h"), None);
    }
}
