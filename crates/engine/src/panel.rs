//! How the judges of a panel agree.
