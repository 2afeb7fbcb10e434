//! Next-token scores from a T5 model, on the CPU.
//!
//! A judge needs only the first token of the model's answer, and only for a few words such as "yes" and "no". So the
//! decoder runs for one step, and only those words' rows of the output head are read.

mod decoder;
mod encoder;
mod layers;
mod linear;
mod pool;
mod tokenizer;
mod weights;

use std::{fmt, path::Path};

pub use linear::Precision;
pub use pool::Pool;
pub use tokenizer::Tokenizer;

use crate::{decoder::Decoder, encoder::Encoder, weights::Weights};

/// The most tokens in one prompt: the length that the model was trained on.
pub const WINDOW: usize = 512;

/// Why a model could not be loaded or run.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error(String);

impl Error {
    fn at(path: &Path, cause: impl fmt::Display) -> Self {
        Self(format!("{}: {cause}", path.display()))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

impl From<rten_gemm::GemmError> for Error {
    fn from(error: rten_gemm::GemmError) -> Self {
        Self(format!("a matrix product failed: {error}"))
    }
}

pub type Result<T> = std::result::Result<T, Error>;

/// A T5 1.1 model, such as FLAN-T5, that scores a fixed list of answers.
pub struct Model {
    encoder: Encoder,
    decoder: Decoder,
}

impl Model {
    /// Reads `config.json` and `model.safetensors` in `folder`. `answers` are the tokens to score.
    pub fn load(folder: &Path, answers: &[u32], precision: Precision) -> Result<Self> {
        let weights = Weights::open(folder, precision)?;
        let (encoder, decoder) = rayon::join(|| Encoder::load(&weights), || Decoder::load(&weights, answers));
        Ok(Self { encoder: encoder?, decoder: decoder? })
    }

    /// For each prompt, the logit of each answer. A prompt's logits are the same to the bit in any batch.
    pub fn logits(&self, prompts: &[&[u32]]) -> Result<Vec<Vec<f32>>> {
        prompts.iter().try_for_each(|prompt| self.encoder.check(prompt))?;
        if prompts.is_empty() {
            return Ok(Vec::new());
        }
        let lengths: Vec<_> = prompts.iter().map(|prompt| prompt.len()).collect();
        let encoded = self.encoder.run(&prompts.concat(), &lengths)?;
        self.decoder.first_step(&encoded, &lengths)
    }
}
