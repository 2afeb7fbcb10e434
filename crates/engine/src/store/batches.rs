//! Submitted batches in the store.
