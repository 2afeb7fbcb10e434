//! The view of an audit.
