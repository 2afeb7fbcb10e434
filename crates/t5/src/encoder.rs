//! The encoder. Prompts lie end to end with no padding; only attention knows where each one stops.

use rayon::prelude::*;
use rten_tensor::MatrixLayout;

use crate::{
    Error, Result, WINDOW,
    layers::{FeedForward, Norm, Scratch, add, softmax_rows},
    linear::{Linear, matrix, multiply},
    weights::{Config, Weights},
};

pub struct Encoder {
    embeddings: Vec<f32>,
    blocks: Vec<Block>,
    norm: Norm,
    /// For each head, the bias of a key that is `index - WINDOW` places after its query.
    position_biases: Vec<Vec<f32>>,
    d_model: usize,
    d_kv: usize,
}

struct Block {
    norm: Norm,
    query_key_value: Linear,
    output: Linear,
    feed_forward: FeedForward,
}

impl Block {
    fn load(weights: &Weights, index: usize) -> Result<Self> {
        let (d_model, d_heads) = (weights.config.d_model, weights.config.d_heads());
        let layer = format!("encoder.block.{index}.layer");
        let attention = format!("{layer}.0.SelfAttention");
        Ok(Self {
            norm: Norm::load(weights, &format!("{layer}.0.layer_norm"))?,
            query_key_value: weights.linear(&attention, &["q", "k", "v"], [d_heads, d_model])?,
            output: weights.linear(&attention, &["o"], [d_model, d_heads])?,
            feed_forward: FeedForward::load(weights, &format!("{layer}.1"))?,
        })
    }
}

impl Encoder {
    pub fn load(weights: &Weights) -> Result<Self> {
        let Config { d_model, d_kv, vocab_size, num_layers, .. } = weights.config;
        Ok(Self {
            embeddings: weights.tensor("shared.weight", &[vocab_size, d_model])?,
            blocks: (0..num_layers).into_par_iter().map(|index| Block::load(weights, index)).collect::<Result<_>>()?,
            norm: Norm::load(weights, "encoder.final_layer_norm")?,
            position_biases: position_biases(weights)?,
            d_model,
            d_kv,
        })
    }

    pub fn check(&self, prompt: &[u32]) -> Result<()> {
        if !(1..=WINDOW).contains(&prompt.len()) {
            return Err(Error(format!("a prompt has {} tokens; the model reads 1 to {WINDOW}", prompt.len())));
        }
        match prompt.iter().find(|token| **token as usize >= self.embeddings.len() / self.d_model) {
            Some(token) => Err(Error(format!("token {token} is not in the model's vocabulary"))),
            None => Ok(()),
        }
    }

    /// A row of `d_model` values for each token.
    pub fn run(&self, tokens: &[u32], lengths: &[usize]) -> Result<Vec<f32>> {
        let mut hidden = Vec::with_capacity(tokens.len() * self.d_model);
        for token in tokens {
            hidden.extend_from_slice(&self.embeddings[*token as usize * self.d_model..][..self.d_model]);
        }
        let d_heads = self.position_biases.len() * self.d_kv;
        let mut scratch = Scratch::default();
        let (mut projected, mut attended) = (Vec::new(), vec![0.0; tokens.len() * d_heads]);
        for block in &self.blocks {
            block.norm.apply(&hidden, &mut scratch.narrow);
            block.query_key_value.apply(&mut scratch.narrow, &mut projected)?;
            let mut start = 0;
            for length in lengths {
                let projected = &projected[start * 3 * d_heads..][..length * 3 * d_heads];
                self.attend(projected, &mut attended[start * d_heads..][..length * d_heads])?;
                start += length;
            }
            block.output.apply(&mut attended, &mut scratch.narrow)?;
            add(&mut hidden, &scratch.narrow);
            block.feed_forward.add_to(&mut hidden, &mut scratch)?;
        }
        self.norm.apply(&hidden, &mut scratch.narrow);
        Ok(scratch.narrow)
    }

    /// Self-attention within one prompt. Each row of `projected` is a token's queries, keys and values.
    fn attend(&self, projected: &[f32], attended: &mut [f32]) -> Result<()> {
        let d_heads = self.position_biases.len() * self.d_kv;
        let projected = matrix(projected, 3 * d_heads);
        let length = projected.rows();
        let (mut scores, mut mixed) = (Vec::with_capacity(length * length), vec![0.0; length * self.d_kv]);
        for (head, biases) in self.position_biases.iter().enumerate() {
            let [queries, keys, values] = [0, 1, 2].map(|part| {
                let start = part * d_heads + head * self.d_kv;
                projected.slice((.., start..start + self.d_kv))
            });
            scores.clear();
            (0..length).for_each(|query| scores.extend_from_slice(&biases[WINDOW - query..][..length]));
            multiply(queries, keys.transposed(), 1.0, &mut scores)?;
            softmax_rows(&mut scores, length);
            multiply(matrix(&scores, length), values, 0.0, &mut mixed)?;
            for (row, mixed) in attended.chunks_exact_mut(d_heads).zip(mixed.chunks_exact(self.d_kv)) {
                row[head * self.d_kv..][..self.d_kv].copy_from_slice(mixed);
            }
        }
        Ok(())
    }
}

fn position_biases(weights: &Weights) -> Result<Vec<Vec<f32>>> {
    let config = &weights.config;
    let name = "encoder.block.0.layer.0.SelfAttention.relative_attention_bias.weight";
    let table = weights.tensor(name, &[config.relative_attention_num_buckets, config.num_heads])?;
    let bias =
        |head, index: usize| table[bucket(config, index.abs_diff(WINDOW), index > WINDOW) * config.num_heads + head];
    Ok((0..config.num_heads).map(|head| (0..2 * WINDOW).map(|index| bias(head, index)).collect()).collect())
}

/// Each direction has half the buckets: one for each short distance, then logarithmically wider ones.
fn bucket(config: &Config, distance: usize, forward: bool) -> usize {
    let half = config.relative_attention_num_buckets / 2;
    let exact = half / 2;
    let octaves = |distance: usize| (distance as f64 / exact as f64).log2();
    let far = octaves(distance) / octaves(config.relative_attention_max_distance) * (half - exact) as f64;
    let bucket =
        if distance < exact { distance } else { exact.saturating_add(far as usize).min(half.saturating_sub(1)) };
    bucket + if forward { half } else { 0 }
}
