//! The embedded judge: a small model, run in process, that answers narrow questions.
