//! Tokens, the audit record and shared limits in the store.
