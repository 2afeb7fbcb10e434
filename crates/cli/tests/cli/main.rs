//! The real binary, run in a scratch folder against a mock on loopback.

#![allow(clippy::unwrap_used, clippy::panic)]

mod harness;
mod postgres;

mod access;
mod audit;
mod compare;
mod conversations;
mod diff;
mod embedded;
mod exports;
mod formats;
mod gates;
mod judge;
mod labels;
mod operations;
mod privacy;
mod providers;
mod read;
mod reports;
mod rubrics;
mod serve;
mod stopping;
mod store;
mod suites;
mod team;
