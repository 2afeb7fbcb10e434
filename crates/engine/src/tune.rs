//! Improving a rubric from labels.
