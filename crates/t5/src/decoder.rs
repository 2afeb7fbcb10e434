//! The decoder's first step, a row for each prompt.
//!
//! With one token, self-attention has nothing to choose from and is just its value projection. Cross-attention would
//! project every encoded token to a key and a value. Here the key projection is applied to the one query instead, and
//! the value projection after the weighted sum: the same result for a fraction of the work.

use rayon::prelude::*;
use rten_tensor::prelude::*;

use crate::{
    Result,
    layers::{FeedForward, Norm, Scratch, add, softmax_rows},
    linear::{Linear, matrix, multiply},
    weights::{Config, Weights},
};

pub struct Decoder {
    start: Vec<f32>,
    blocks: Vec<Block>,
    norm: Norm,
    /// The output head's row for each answer.
    answers: Vec<Vec<f32>>,
}

struct Block {
    self_norm: Norm,
    self_value: Linear,
    self_output: Linear,
    cross_norm: Norm,
    cross_query: Linear,
    cross_attention: CrossAttention,
    cross_output: Linear,
    feed_forward: FeedForward,
}

struct CrossAttention {
    /// For each head, its key projection transposed: from a query to a probe of the encoded tokens.
    probes: Vec<Linear>,
    /// For each head, its value projection.
    values: Vec<Linear>,
    d_model: usize,
    d_kv: usize,
}

impl Decoder {
    pub fn load(weights: &Weights, answers: &[u32]) -> Result<Self> {
        let blocks = (0..weights.config.num_decoder_layers).into_par_iter().map(|index| Block::load(weights, index));
        let answers = answers.iter().map(|token| weights.token_row("lm_head.weight", *token as usize));
        Ok(Self {
            start: weights.token_row("shared.weight", weights.config.decoder_start_token_id)?,
            blocks: blocks.collect::<Result<_>>()?,
            norm: Norm::load(weights, "decoder.final_layer_norm")?,
            answers: answers.collect::<Result<_>>()?,
        })
    }

    /// The logit of each answer, for each of the prompts that lie end to end in `encoded`.
    pub fn first_step(&self, encoded: &[f32], lengths: &[usize]) -> Result<Vec<Vec<f32>>> {
        let mut hidden = self.start.repeat(lengths.len());
        let mut scratch = Scratch::default();
        for block in &self.blocks {
            block.self_norm.apply(&hidden, &mut scratch.narrow);
            block.self_value.apply(&mut scratch.narrow, &mut scratch.inner)?;
            block.self_output.apply(&mut scratch.inner, &mut scratch.narrow)?;
            add(&mut hidden, &scratch.narrow);

            block.cross_norm.apply(&hidden, &mut scratch.narrow);
            block.cross_query.apply(&mut scratch.narrow, &mut scratch.inner)?;
            let mut attended = block.cross_attention.apply(&scratch.inner, encoded, lengths)?;
            block.cross_output.apply(&mut attended, &mut scratch.narrow)?;
            add(&mut hidden, &scratch.narrow);

            block.feed_forward.add_to(&mut hidden, &mut scratch)?;
        }
        self.norm.apply(&hidden, &mut scratch.narrow);
        let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum();
        let rows = scratch.narrow.chunks_exact(self.start.len());
        Ok(rows.map(|row| self.answers.iter().map(|answer| dot(row, answer)).collect()).collect())
    }
}

impl Block {
    fn load(weights: &Weights, index: usize) -> Result<Self> {
        let (d_model, d_heads) = (weights.config.d_model, weights.config.d_heads());
        let layer = format!("decoder.block.{index}.layer");
        let (own, cross) = (format!("{layer}.0.SelfAttention"), format!("{layer}.1.EncDecAttention"));
        Ok(Self {
            self_norm: Norm::load(weights, &format!("{layer}.0.layer_norm"))?,
            self_value: weights.linear(&own, &["v"], [d_heads, d_model])?,
            self_output: weights.linear(&own, &["o"], [d_model, d_heads])?,
            cross_norm: Norm::load(weights, &format!("{layer}.1.layer_norm"))?,
            cross_query: weights.linear(&cross, &["q"], [d_heads, d_model])?,
            cross_attention: CrossAttention::load(weights, &cross)?,
            cross_output: weights.linear(&cross, &["o"], [d_model, d_heads])?,
            feed_forward: FeedForward::load(weights, &format!("{layer}.2"))?,
        })
    }
}

impl CrossAttention {
    fn load(weights: &Weights, name: &str) -> Result<Self> {
        let Config { d_model, d_kv, .. } = weights.config;
        let tensor = |part| weights.tensor(&format!("{name}.{part}.weight"), &[weights.config.d_heads(), d_model]);
        let (keys, values) = (tensor("k")?, tensor("v")?);
        let heads = |all| <[f32]>::chunks_exact(all, d_kv * d_model).map(|head| matrix(head, d_model));
        Ok(Self {
            probes: heads(&keys).map(Linear::float).collect(),
            values: heads(&values).map(|head| Linear::float(head.transposed())).collect(),
            d_model,
            d_kv,
        })
    }

    fn apply(&self, queries: &[f32], encoded: &[f32], lengths: &[usize]) -> Result<Vec<f32>> {
        let mut probes = by_head(&self.probes, queries, self.d_kv, self.d_model)?;
        let mut start = 0;
        for (probes, &length) in probes.chunks_exact_mut(self.probes.len() * self.d_model).zip(lengths) {
            let tokens = matrix(&encoded[start * self.d_model..][..length * self.d_model], self.d_model);
            // Tokens go on the left, where they need no packing.
            let mut scores = vec![0.0; length * self.probes.len()];
            multiply(tokens, matrix(probes, self.d_model).transposed(), 0.0, &mut scores)?;
            let mut scores = matrix(&scores, self.probes.len()).transposed().to_vec();
            softmax_rows(&mut scores, length);
            // The weighted sums take the place of the probes.
            multiply(matrix(&scores, length), tokens, 0.0, probes)?;
            start += length;
        }
        by_head(&self.values, &probes, self.d_model, self.d_kv)
    }
}

/// Applies each head's layer to that head's `inputs` values of every row, giving `outputs` values in their place.
fn by_head(layers: &[Linear], rows: &[f32], inputs: usize, outputs: usize) -> Result<Vec<f32>> {
    let mut result = vec![0.0; rows.len() / inputs * outputs];
    let (mut input, mut output) = (Vec::new(), Vec::new());
    for (head, layer) in layers.iter().enumerate() {
        input.clear();
        rows.chunks_exact(inputs).skip(head).step_by(layers.len()).for_each(|part| input.extend_from_slice(part));
        layer.apply(&mut input, &mut output)?;
        let places = result.chunks_exact_mut(outputs).skip(head).step_by(layers.len());
        places.zip(output.chunks_exact(outputs)).for_each(|(place, part)| place.copy_from_slice(part));
    }
    Ok(result)
}
