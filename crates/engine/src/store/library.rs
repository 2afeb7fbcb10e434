//! Saved rubrics and drafts in the store.
