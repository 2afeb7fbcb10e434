//! The ways in which a call can go wrong, and what is reported while it is under way.

use std::{fmt, time::Duration};

use assize_core::Error;

/// Why a call gave no reply, after any retries.
#[derive(Debug, Clone, PartialEq)]
pub enum Failure {
    /// This case cannot be judged, for this cause. Others can.
    Case(String),
    /// No call will work until someone acts.
    Stop(Error),
    /// The call could pass the budget.
    Budget,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Case(cause) => f.write_str(cause),
            Self::Stop(error) => error.fmt(f),
            Self::Budget => f.write_str("the budget is spent"),
        }
    }
}

/// Why one attempt gave no reply.
#[derive(Debug, Clone, PartialEq)]
pub enum Fault {
    /// Too many requests: slow down and try again, after `wait` if the provider names one.
    RateLimited { cause: String, wait: Option<Duration> },
    /// The server failed: try again, some times.
    Transient { cause: String, wait: Option<Duration> },
    /// The request went out and no usable answer came back, so it may be billed. Try again, some times.
    Lost(String),
    /// No connection, which is never the case's fault: try again until the provider counts as down.
    Unreachable(String),
    /// Fail this case.
    Case(String),
    /// Stop the run.
    Stop(Error),
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::RateLimited { cause, .. }
            | Self::Transient { cause, .. }
            | Self::Lost(cause)
            | Self::Unreachable(cause)
            | Self::Case(cause) => f.write_str(cause),
            Self::Stop(error) => error.fmt(f),
        }
    }
}

/// What happens to a call before it ends.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Notice {
    /// An attempt is leaving for the judge.
    Sent,
    /// That attempt got no usable answer, and may be billed all the same.
    Lost,
    Retry {
        cause: String,
        wait: Duration,
    },
    /// Bytes of the embedded model.
    Download {
        done: u64,
        total: u64,
    },
}

pub(crate) type Notify<'a> = &'a (dyn Fn(Notice) + Sync);
