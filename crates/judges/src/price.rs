//! What tokens cost. Our own list has the current models; `genai-prices`, which is slow to load, has the rest.

use assize_core::Usage;
use chrono::{DateTime, Datelike, Timelike, Utc, Weekday};
use genai_prices::{PriceRequest, UsageKey};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{catalog::CATALOG, endpoint::Endpoint};

/// No provider charges extra for a prompt shorter than this.
const SHORT_PROMPT: u64 = 32_000;

/// US dollars a million tokens.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rates {
    pub input: f64,
    pub output: f64,
    /// For input read from the provider's cache. By default, the same as `input`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cached: Option<f64>,
    /// For input written to the provider's cache. By default, the same as `input`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cache_write: Option<f64>,
}

impl Rates {
    pub(crate) fn is_valid(self) -> bool {
        let rates = [self.input, self.output].into_iter().chain(self.cached).chain(self.cache_write);
        rates.into_iter().all(|rate| rate.is_finite() && rate >= 0.0)
    }

    /// The cost of the input and of the output.
    fn apply(self, usage: Usage) -> (f64, f64) {
        let fresh = usage.input.saturating_sub(usage.cached).saturating_sub(usage.cache_written);
        let input = fresh as f64 * self.input
            + usage.cached as f64 * self.cached.unwrap_or(self.input)
            + usage.cache_written as f64 * self.cache_write.unwrap_or(self.input);
        (input / 1e6, usage.output as f64 * self.output / 1e6)
    }

    fn cost(self, usage: Usage) -> f64 {
        let (input, output) = self.apply(usage);
        input + output
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Listed {
    list: String,
    model: String,
    rates: Rates,
    long: Option<Surcharge>,
    /// Outside these UTC hours of a weekday, the price is halved.
    peak_hours: Option<Vec<u32>>,
}

/// What the rates are multiplied by for a prompt of more than `above` tokens.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Surcharge {
    above: u64,
    input: f64,
    output: f64,
}

#[derive(Debug)]
pub(crate) enum Price {
    Flat(Rates),
    Listed(&'static Listed),
    Library { list: &'static str, model: String, short: Rates },
}

impl Price {
    pub fn of(endpoint: &Endpoint) -> Option<Self> {
        let model = &endpoint.model;
        if let Some(rates) = endpoint.settings.price {
            return Some(Self::Flat(rates));
        }
        if endpoint.vendor.local && !endpoint.hosted() {
            return Some(Self::Flat(Rates::default()));
        }
        let list = endpoint.vendor.prices.as_deref()?;
        if let Some(listed) = CATALOG.prices.iter().find(|listed| listed.list == list && listed.model == *model) {
            return Some(Self::Listed(listed));
        }
        if !endpoint.hosted() && CATALOG.vendor_of(model).is_none() {
            return None;
        }
        let rate = |usage| Some(look_up(list, model, usage)? * 1e3);
        let input = Usage { input: 1000, ..Usage::default() };
        let short = Rates {
            input: rate(input)?,
            output: rate(Usage { output: 1000, ..Usage::default() })?,
            cached: rate(Usage { cached: 1000, ..input }),
            cache_write: rate(Usage { cache_written: 1000, ..input }),
        };
        // An entry with no token prices is a model that is billed in some other way, not a free one.
        (short.input > 0.0 || model.ends_with(":free")).then(|| Self::Library { list, model: model.clone(), short })
    }

    pub fn is_free(&self) -> bool {
        matches!(self, Self::Flat(rates) if rates.input == 0.0 && rates.output == 0.0)
    }

    /// The cost at the full rate, whatever the hour.
    pub fn full(&self, usage: Usage) -> f64 {
        match self {
            Self::Flat(rates) => rates.cost(usage),
            Self::Listed(listed) => {
                let (input, output) = listed.rates.apply(usage);
                let long = listed.long.as_ref().filter(|long| usage.input > long.above);
                long.map_or(input + output, |long| input * long.input + output * long.output)
            }
            Self::Library { list, model, short } => {
                let long = (usage.input > SHORT_PROMPT).then(|| look_up(list, model, usage)).flatten();
                long.unwrap_or_else(|| short.cost(usage))
            }
        }
    }

    /// The cost of a call made now.
    pub fn now(&self, usage: Usage) -> f64 {
        match self {
            Self::Listed(Listed { peak_hours: Some(hours), .. }) if !is_peak(hours, Utc::now()) => {
                self.full(usage) / 2.0
            }
            _ => self.full(usage),
        }
    }
}

fn is_peak(hours: &[u32], time: DateTime<Utc>) -> bool {
    !matches!(time.weekday(), Weekday::Sat | Weekday::Sun) && hours.contains(&time.hour())
}

fn look_up(list: &str, model: &str, usage: Usage) -> Option<f64> {
    let usage = genai_prices::Usage::from([
        (UsageKey::INPUT_TOKENS, usage.input as f64),
        (UsageKey::CACHE_READ_TOKENS, usage.cached as f64),
        (UsageKey::CACHE_WRITE_TOKENS, usage.cache_written as f64),
        (UsageKey::OUTPUT_TOKENS, usage.output as f64),
    ]);
    Some(genai_prices::calculate(&PriceRequest::new(model, &usage).with_provider_id(list)).ok()?.total_price)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn our_list_agrees_with_the_library_on_the_models_that_both_have() {
        let mut compared = 0;
        for listed in CATALOG.prices.iter().filter(|listed| listed.peak_hours.is_none()) {
            for input in [5_000, 150_000, 300_000] {
                let usage = Usage { input, cached: 1_000, cache_written: 500, output: 700, reasoning: 0 };
                let Some(theirs) = look_up(&listed.list, &listed.model, usage) else { continue };
                let ours = Price::Listed(listed).full(usage);
                assert!((ours - theirs).abs() < 1e-9, "{} at {input}: {ours} against {theirs}", listed.model);
                compared += 1;
            }
        }
        assert!(compared >= 18);
    }

    #[test]
    fn peak_hours_fall_on_weekdays_only() {
        let peak = |time: &str| is_peak(&[1, 2, 3], time.parse().unwrap());
        assert!(peak("2027-01-04T03:59:00Z"));
        assert!(!peak("2027-01-04T04:00:00Z"));
        assert!(!peak("2027-01-02T02:00:00Z"));
    }
}
