//! The mock as a program, for benchmarks and for tests in other languages.

use std::{
    io::{self, Write},
    time::Duration,
};

use assize_mock::{Answer, Mock, RateLimit};
use clap::Parser;

/// A judge on loopback that passes everything. Prints its URL; `GET /stats` counts the calls.
#[derive(Parser)]
struct Options {
    /// The port; by default, any free one
    #[arg(long, default_value_t = 0)]
    port: u16,
    /// Milliseconds before each reply
    #[arg(long, default_value_t = 0)]
    latency_ms: u64,
    /// The text of every reply, in place of one built from the request's schema
    #[arg(long)]
    reply: Option<String>,
    /// Give the worst grade to a prompt that contains this text
    #[arg(long, value_name = "TEXT")]
    fail_if: Option<String>,
    /// Requests a second, beyond which the answer is 429
    #[arg(long)]
    rate_limit: Option<f64>,
}

fn main() -> io::Result<()> {
    let Options { port, latency_ms, reply, fail_if, rate_limit } = Options::parse();
    let limit = rate_limit.map(RateLimit::new);
    let mock = Mock::serve(port, false, move |call| {
        if limit.as_ref().is_some_and(|limit| !limit.admits()) {
            return Answer::status(429, r#"{"error":{"message":"Rate limit reached.","code":"rate_limit_exceeded"}}"#);
        }
        let answer = match &reply {
            Some(text) => Answer::text(text),
            None => Answer::grade(call, !fail_if.as_ref().is_some_and(|text| call.prompt().contains(text))),
        };
        answer.after(Duration::from_millis(latency_ms))
    })?;
    writeln!(io::stdout(), "{}", mock.url())?;
    loop {
        std::thread::park();
    }
}
