//! What to ask about a case, and how to fold the replies: evaluating, comparing, auditing and tuning.

pub mod audit;
pub mod compare;
pub mod evaluate;
mod scorer;
pub mod suite;
pub mod themes;
pub mod tune;
