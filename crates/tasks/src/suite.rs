//! Loading YAML suites into tests: [`discover`] and [`TestCase::parse`] read cases as written, and [`Loader::test`]
//! makes one ready to run.

mod data;
mod discover;
mod file;
mod graders;
mod prompt;
pub mod scaffold;
mod test;

pub use discover::{Selection, discover};
pub use file::TestCase;
pub use graders::Loader;
pub use test::Found;
