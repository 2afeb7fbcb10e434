//! Prints the logits of some answers for each prompt on standard input (a JSON string a line).
//!
//!     cargo run --release -p assize-t5 --example logits -- FOLDER float32|int8 yes no < prompts.jsonl

use std::{
    error::Error,
    io::{self, Write},
    path::Path,
};

use assize_t5::{Model, Pool, Precision, Tokenizer};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [folder, precision, words @ ..] = arguments.as_slice() else {
        return Err("usage: logits FOLDER float32|int8 WORD...".into());
    };
    let precision = if precision == "int8" { Precision::Int8 } else { Precision::Float32 };
    let tokenizer = Tokenizer::load(Path::new(folder))?;
    let answers = words.iter().map(|word| Ok(*tokenizer.tokens(word)?.first().ok_or("an empty word")?));
    let answers = answers.collect::<Result<Vec<_>, Box<dyn Error>>>()?;
    let pool = Pool::start(Model::load(Path::new(folder), &answers, precision)?)?;

    let texts = serde_json::Deserializer::from_reader(io::stdin()).into_iter().collect::<Result<Vec<String>, _>>()?;
    let prompts = texts.iter().map(|text| tokenizer.prompt(text)).collect::<Result<Vec<_>, _>>()?;
    for logits in tokio::runtime::Builder::new_current_thread().build()?.block_on(pool.logits(prompts))? {
        writeln!(io::stdout(), "{}", serde_json::to_string(&logits)?)?;
    }
    Ok(())
}
