//! Tables, documents and traces into cases.
//!
//! Every format is first read as [`Row`]s ([`read_rows`]); [`read_cases`] then finds each field's column and
//! builds the cases. Both block, and push to a callback, so that memory does not grow with the file.

mod cases;
mod chat;
mod columns;
mod document;
mod edits;
mod fields;
mod grid;
mod layout;
pub mod limits;
mod path;
mod reading;
mod reshape;
mod row;
mod sink;
mod source;
mod spans;
mod table;

pub use cases::{Options, Shape, choices, read_cases};
pub use chat::{image_beside, read_reply};
pub use columns::find_column;
pub use edits::{Edit, Edits};
pub use fields::field_of;
pub use layout::{Choices, Layout};
pub use reading::Table;
pub use row::Row;
pub use source::Source;
pub use spans::cases_from_spans;
pub use table::read_rows;
