//! The view of agreement with people.
