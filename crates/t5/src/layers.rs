//! The layers that the encoder and the decoder share. All work on rows of `d_model` values, a row a token.

use rten_simd::{SimdOp, SimdUnaryOp};
use rten_vecmath::{ApproxGelu, Softmax, SumSquare};

use crate::{
    Result,
    linear::{Linear, vectorised},
    weights::{Config, Weights},
};

/// Buffers that the layers of one pass reuse.
#[derive(Default)]
pub struct Scratch {
    pub narrow: Vec<f32>,
    pub wide: Vec<f32>,
    pub inner: Vec<f32>,
}

/// T5's layer norm: it scales by the root mean square and has no bias.
pub struct Norm {
    gains: Vec<f32>,
    epsilon: f32,
}

impl Norm {
    pub fn load(weights: &Weights, name: &str) -> Result<Self> {
        let gains = weights.tensor(&format!("{name}.weight"), &[weights.config.d_model])?;
        Ok(Self { gains, epsilon: weights.config.layer_norm_epsilon })
    }

    pub fn apply(&self, input: &[f32], output: &mut Vec<f32>) {
        output.clear();
        for row in input.chunks_exact(self.gains.len()) {
            let scale = (SumSquare::new(row).dispatch() / row.len() as f32 + self.epsilon).sqrt().recip();
            output.extend(row.iter().zip(&self.gains).map(|(value, gain)| value * scale * gain));
        }
    }
}

/// The gated feed-forward layer, with its norm.
pub struct FeedForward {
    norm: Norm,
    gate_and_value: Linear,
    output: Linear,
    d_ff: usize,
}

impl FeedForward {
    pub fn load(weights: &Weights, layer: &str) -> Result<Self> {
        let Config { d_model, d_ff, .. } = weights.config;
        let dense = format!("{layer}.DenseReluDense");
        Ok(Self {
            norm: Norm::load(weights, &format!("{layer}.layer_norm"))?,
            gate_and_value: weights.linear(&dense, &["wi_0", "wi_1"], [d_ff, d_model])?,
            output: weights.linear(&dense, &["wo"], [d_model, d_ff])?,
            d_ff,
        })
    }

    pub fn add_to(&self, hidden: &mut [f32], scratch: &mut Scratch) -> Result<()> {
        self.norm.apply(hidden, &mut scratch.narrow);
        self.gate_and_value.apply(&mut scratch.narrow, &mut scratch.wide)?;
        scratch.inner.clear();
        for row in scratch.wide.chunks_exact_mut(2 * self.d_ff) {
            let (gates, values) = row.split_at_mut(self.d_ff);
            ApproxGelu {}.map_mut(gates);
            scratch.inner.extend(gates.iter().zip(values).map(|(gate, value)| gate * *value));
        }
        self.output.apply(&mut scratch.inner, &mut scratch.narrow)?;
        add(hidden, &scratch.narrow);
        Ok(())
    }
}

pub fn add(sums: &mut [f32], terms: &[f32]) {
    vectorised(
        #[inline(always)]
        || sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term),
    );
}

pub fn softmax_rows(scores: &mut [f32], width: usize) {
    for row in scores.chunks_exact_mut(width) {
        Softmax::new_mut(row).dispatch();
    }
}
