//! Labels and reviews in the store.
