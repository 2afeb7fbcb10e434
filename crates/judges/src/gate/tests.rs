//! The gate against simulated providers, in simulated time.
