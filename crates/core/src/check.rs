//! Free, deterministic tests of a case.
