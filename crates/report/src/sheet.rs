//! The sheet that people label.
