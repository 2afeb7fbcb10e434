//! Filtering, sorting and searching the cases of a run.
