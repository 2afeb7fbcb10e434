//! Asking which of two outputs is better, and folding both orders into one result.
