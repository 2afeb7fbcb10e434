//! Comparing systems and judges.
