//! One interface to every judge: providers, the embedded model, pacing and prices.

pub mod embedded;
