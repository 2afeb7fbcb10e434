//! Views of a run, and the formats that they are written in.
//!
//! Each command describes its result once, as a [`Report`] made of [`Block`]s. Each [`Format`] renders any report.

mod csv;
mod format;
mod json;
mod junit;
mod listing;
mod log_safe;
mod markdown;
mod panel;
mod report;
mod reviews;
mod spool;
mod texts;
mod view;
mod xlsx;

pub mod agree;
pub mod audit;
pub mod compare;
pub mod diff;
pub mod figures;
pub mod html;
pub mod labels;
pub mod reading;
pub mod runs;
pub mod sheet;
pub mod stored;
pub mod suite;
pub mod team;
pub mod terminal;
pub mod verdicts;

pub use format::{Format, check_writable};
pub use listing::{Brief, Entry, JunitName, Listing};
pub use log_safe::{LogSafe, log_safe};
pub use report::Report;
pub use texts::{conversation, images, texts};
pub use view::{Block, Cell, Chart, Matrix, Table, Tone};
