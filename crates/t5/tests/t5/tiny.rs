//! Writes a checkpoint of two small layers, filled from a formula that `scripts/embedded/pytorch.py` shares.

use std::fs;

use safetensors::{Dtype, tensor::TensorView};
use serde_json::json;
use tempfile::TempDir;

pub const VOCABULARY: u32 = 50;

fn shapes() -> Vec<(String, Vec<usize>)> {
    let mut shapes = vec![
        ("shared".into(), vec![50, 64]),
        ("lm_head".into(), vec![50, 64]),
        ("encoder.block.0.layer.0.SelfAttention.relative_attention_bias".into(), vec![32, 3]),
    ];
    for (stack, attentions) in [("encoder", &["SelfAttention"][..]), ("decoder", &["SelfAttention", "EncDecAttention"])]
    {
        shapes.push((format!("{stack}.final_layer_norm"), vec![64]));
        for block in 0..2 {
            let mut add =
                |layer, name: &str, shape| shapes.push((format!("{stack}.block.{block}.layer.{layer}.{name}"), shape));
            for (layer, attention) in attentions.iter().enumerate() {
                add(layer, "layer_norm", vec![64]);
                add(layer, &format!("{attention}.o"), vec![64, 48]);
                for part in ["q", "k", "v"] {
                    add(layer, &format!("{attention}.{part}"), vec![48, 64]);
                }
            }
            add(attentions.len(), "layer_norm", vec![64]);
            add(attentions.len(), "DenseReluDense.wi_0", vec![96, 64]);
            add(attentions.len(), "DenseReluDense.wi_1", vec![96, 64]);
            add(attentions.len(), "DenseReluDense.wo", vec![64, 96]);
        }
    }
    shapes
}

fn values(name: &str, shape: &[usize]) -> Vec<u8> {
    let next = |state: u32, term: u32| state.wrapping_mul(1_664_525).wrapping_add(term);
    let mut state = name.bytes().map(u32::from).fold(0, next);
    let (centre, spread) = match shape {
        [_] => (1.0, 0.5),
        [_, 3] => (0.0, 4.0),
        _ => (0.0, 0.3),
    };
    let value = |_| {
        state = next(state, 1_013_904_223);
        ((centre + spread * (f64::from(state) / 2f64.powi(32) - 0.5)) as f32).to_le_bytes()
    };
    (0..shape.iter().product::<usize>()).flat_map(value).collect()
}

#[cfg(test)]
pub fn checkpoint() -> TempDir {
    let folder = TempDir::new().unwrap();
    let config = json!({
        "d_model": 64, "d_kv": 16, "d_ff": 96, "num_heads": 3, "num_layers": 2, "num_decoder_layers": 2,
        "vocab_size": VOCABULARY, "decoder_start_token_id": 0, "relative_attention_num_buckets": 32,
        "relative_attention_max_distance": 128, "layer_norm_epsilon": 1e-6, "feed_forward_proj": "gated-gelu",
    });
    fs::write(folder.path().join("config.json"), config.to_string()).unwrap();
    let tensors: Vec<_> = shapes().into_iter().map(|(name, shape)| (values(&name, &shape), name, shape)).collect();
    let views = tensors.iter().map(|(bytes, name, shape)| {
        (format!("{name}.weight"), TensorView::new(Dtype::F32, shape.clone(), bytes).unwrap())
    });
    fs::write(folder.path().join("model.safetensors"), safetensors::serialize(views, None).unwrap()).unwrap();
    folder
}
