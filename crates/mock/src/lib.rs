//! A scripted judge on loopback, for tests and benchmarks.
