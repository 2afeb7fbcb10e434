//! Text into the model's tokens.

use std::path::Path;

use tokenizers::EncodeOptions;

use crate::{Error, Result};

/// Every T5 vocabulary starts with padding, end of text, and this.
const UNKNOWN: u32 = 2;
const END: u32 = 1;

pub struct Tokenizer {
    inner: tokenizers::Tokenizer,
    options: EncodeOptions,
}

impl Tokenizer {
    /// Reads `tokenizer.json` in `folder`.
    pub fn load(folder: &Path) -> Result<Self> {
        let path = folder.join("tokenizer.json");
        let inner = tokenizers::from_file(&path).map_err(|cause| Error::at(&path, cause))?;
        let options =
            EncodeOptions::no_specials().with_encode_special_tokens(true).without_padding().without_truncation();
        Ok(Self { inner, options })
    }

    /// The tokens of `text`. Text that spells a control token, such as `</s>`, does not become one.
    pub fn tokens(&self, text: &str) -> Result<Vec<u32>> {
        let encodings = self.inner.encode(text, &self.options).wait().map_err(|cause| Error(cause.to_string()))?;
        Ok(encodings.iter().flat_map(|encoding| encoding.ids()).map(|&id| id.max(UNKNOWN)).collect())
    }

    /// The tokens of `text` and the mark that ends a prompt.
    pub fn prompt(&self, text: &str) -> Result<Vec<u32>> {
        let mut tokens = self.tokens(text)?;
        tokens.push(END);
        Ok(tokens)
    }
}
