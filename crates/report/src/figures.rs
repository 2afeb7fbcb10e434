//! Numbers as people read them, the same way in every view.

use std::borrow::Cow;

use assize_analysis::{gate::Range, summary::Lead};
use assize_core::{Spend, show_score};
use assize_stats::Estimate;

/// A count with its thousands marked.
pub fn count(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", count(number / 1000), number % 1000),
    }
}

/// `1 case`, `2 cases`.
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

/// A fraction as a percentage. Only all shows as 100%, and only none as 0%.
pub fn percent(rate: f64) -> String {
    let tenths = (rate * 1000.0).round();
    let partial = 1e-9 < rate && rate < 1.0 - 1e-9;
    format!("{}%", if partial { tenths.clamp(1.0, 999.0) } else { tenths } / 10.0 + 0.0)
}

/// A difference between two fractions, in percentage points and with its sign.
pub fn points(difference: f64) -> String {
    match (difference * 1000.0).round() / 10.0 {
        0.0 => "0".to_owned(),
        points => format!("{points:+}"),
    }
}

/// An estimate with its interval, each number as `show` writes it.
pub fn interval(estimate: Estimate, show: impl Fn(f64) -> String) -> String {
    format!("{} ({} to {})", show(estimate.value), show(estimate.low), show(estimate.high))
}

/// A rate with its interval, or nothing.
pub fn rate(estimate: Option<Estimate>) -> String {
    estimate.map(|estimate| interval(estimate, percent)).unwrap_or_default()
}

/// A mean score with its interval, or nothing.
pub fn mean(estimate: Option<Estimate>) -> String {
    estimate.map(|estimate| interval(estimate, show_score)).unwrap_or_default()
}

/// A rate as a headline states it.
pub fn headline_rate(name: &str, rate: Estimate) -> String {
    format!("{name} {} (95% interval {} to {})", percent(rate.value), percent(rate.low), percent(rate.high))
}

/// The ends of a range, with `word` between them.
pub fn range(range: Range, word: &str) -> String {
    format!("{} {word} {}", percent(range.low), percent(range.high))
}

/// A leading figure without its interval, for a list of runs.
pub fn listed(lead: Lead) -> String {
    match lead {
        Lead::Rate(rate) | Lead::Corrected(rate) => percent(rate.value),
        Lead::Range(all) => range(all, "to"),
    }
}

/// A leading figure to draw, and in words. The dot of a range marks the cases that surely passed.
pub fn plotted(lead: Lead) -> (Estimate, String) {
    match lead {
        Lead::Rate(estimate) | Lead::Corrected(estimate) => (estimate, rate(Some(estimate))),
        Lead::Range(all) => {
            (Estimate { value: all.low, low: all.low, high: all.high }, format!("between {}", range(all, "and")))
        }
    }
}

/// US dollars. An unknown price is never shown as zero.
pub fn money(usd: Option<f64>) -> String {
    match usd {
        None => "unknown".to_owned(),
        Some(0.0) => "$0".to_owned(),
        Some(..0.0001) => "under $0.0001".to_owned(),
        Some(usd @ ..1.0) => format!("${usd:.4}"),
        Some(usd) => format!("${usd:.2}"),
    }
}

pub fn tokens(spend: &Spend) -> String {
    format!("{} in, {} out", count(spend.tokens.input), count(spend.tokens.output))
}

/// The start of `text` on one line, of at most `characters`.
pub fn excerpt(text: &str, characters: usize) -> String {
    let mut words = text.split_whitespace().flat_map(|word| [" ", word]).skip(1).flat_map(str::chars);
    let start: String = words.by_ref().take(characters).collect();
    if words.next().is_some() { start + "…" } else { start }
}

/// `text`, or where it has more than `units` of UTF-16, its start and a remark that it was cut.
pub fn cut(text: &str, units: usize) -> Cow<'_, str> {
    if text.len() <= units {
        return text.into();
    }
    let mut used = 0;
    let end = text.find(|c: char| {
        used += c.len_utf16();
        used > units
    });
    end.map_or(text.into(), |end| format!("{}… [cut; the JSON report has it whole]", &text[..end]).into())
}

/// A file's name as it is typed in a shell.
pub fn shell_word(name: &str) -> String {
    match name.chars().all(|c| c.is_alphanumeric() || "-_./".contains(c)) {
        true => name.to_owned(),
        false => format!("'{}'", name.replace('\'', r"'\''")),
    }
}
