//! Prints what the embedded model sees in each question on standard input, for `scripts/embedded/calibrate.py`.
//!
//!     cargo run --release -p assize-judges --example readings -- [FOLDER] < questions.jsonl

use std::{
    error::Error,
    io::{self, Write},
};

use assize_core::Narrow;
use assize_judges::embedded::Embedded;
use futures::{StreamExt, stream};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(remote = "Narrow", tag = "criterion", rename_all = "snake_case")]
enum Fields {
    Relevance {
        input: String,
        #[serde(default)]
        references: Vec<String>,
        output: String,
    },
    Faithfulness {
        input: String,
        context: String,
        output: String,
    },
    Correctness {
        input: String,
        references: Vec<String>,
        output: String,
    },
    Conveys {
        output: String,
        item: String,
    },
}

#[derive(Deserialize)]
struct Line(#[serde(with = "Fields")] Narrow);

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let judge = Embedded::open(std::env::args_os().nth(1).map(Into::into))?;
    let lines = serde_json::Deserializer::from_reader(io::stdin()).into_iter().collect::<Result<Vec<Line>, _>>()?;
    let mut readings = stream::iter(&lines).map(|line| judge.read(&line.0)).buffered(64);
    while let Some(reading) = readings.next().await {
        writeln!(io::stdout(), "{}", serde_json::to_string(&reading?)?)?;
    }
    Ok(())
}
