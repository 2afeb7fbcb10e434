//! One interface to every judge: providers, the embedded model, pacing and prices.

mod batch;
mod budget;
mod catalog;
mod endpoint;
mod fault;
mod http;
mod judge;
mod kind;
mod limits;
mod listing;
mod pace;
mod price;
mod probe;
mod provider;
mod remote;
mod settings;
mod throttle;
mod tokens;
mod wire;

pub mod embedded;

pub use batch::{Batches, Parcel, Polled, Unsubmitted};
pub use budget::{Account, Budget};
pub use fault::{Failure, Fault, Notice};
pub use futures::future::BoxFuture;
pub use http::http_builder;
pub use judge::Judge;
pub use kind::Kind;
pub use limits::{Limiter, Limits};
pub use listing::{Listing, allowed, available};
pub use price::Rates;
pub use remote::Backend;
pub use settings::{JudgeSettings, Settings};
pub use wire::BatchState;
