//! Each command as a typed request that gives a report. This is the Rust API of assize.
//!
//! A front makes a [`Request`] from a command line, or from [keywords](take_keywords), and runs it in a [`Context`].
//! The fields of a request are its options everywhere, and their comments are its help.

mod context;
mod keywords;
mod offer;
mod output;
mod project;
mod redacted;
pub mod requests;
pub mod setup;

pub use context::{Context, Given, Location};
pub use keywords::{Keyword, keywords, take_keywords};
pub use offer::{Offer, Offered};
pub use output::Output;
pub use project::Project;
pub use requests::Request;
