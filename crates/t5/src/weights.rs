//! Reads a checkpoint one tensor at a time, so that the whole file is never in memory.

use std::{
    fs::{self, File},
    io::{self, Read, Seek, SeekFrom},
    ops::Range,
    path::{Path, PathBuf},
};

use safetensors::{Dtype, tensor::Metadata};
use serde::Deserialize;

use crate::{Error, Precision, Result, linear::Linear};

/// The part of `config.json` that shapes the model.
#[derive(Debug, Deserialize)]
pub struct Config {
    pub d_model: usize,
    pub d_kv: usize,
    pub d_ff: usize,
    pub num_heads: usize,
    pub num_layers: usize,
    pub num_decoder_layers: usize,
    pub vocab_size: usize,
    pub decoder_start_token_id: usize,
    pub relative_attention_num_buckets: usize,
    pub relative_attention_max_distance: usize,
    pub layer_norm_epsilon: f32,
    feed_forward_proj: String,
}

impl Config {
    /// The width of all heads side by side.
    pub fn d_heads(&self) -> usize {
        self.num_heads * self.d_kv
    }
}

pub struct Weights {
    pub config: Config,
    precision: Precision,
    path: PathBuf,
    tensors: Metadata,
    data_start: u64,
}

impl Weights {
    pub fn open(folder: &Path, precision: Precision) -> Result<Self> {
        let path = folder.join("config.json");
        let config = read_config(&path).map_err(|cause| Error::at(&path, cause))?;
        let path = folder.join("model.safetensors");
        let (tensors, data_start) = read_header(&path).map_err(|cause| Error::at(&path, cause))?;
        Ok(Self { config, precision, path, tensors, data_start })
    }

    /// A whole tensor, which must have this shape.
    pub fn tensor(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        self.read(name, shape, 0..shape.iter().product())
    }

    /// One token's row of the embedding or of the output head.
    pub fn token_row(&self, name: &str, token: usize) -> Result<Vec<f32>> {
        let Config { vocab_size, d_model, .. } = self.config;
        self.read(name, &[vocab_size, d_model], token * d_model..(token + 1) * d_model)
    }

    /// The layers `names` under `prefix` as one, with their outputs side by side.
    pub fn linear(&self, prefix: &str, names: &[&str], [outputs, inputs]: [usize; 2]) -> Result<Linear> {
        let mut rows = Vec::new();
        for name in names {
            let name = format!("{prefix}.{name}.weight");
            self.append(&name, &[outputs, inputs], 0..outputs * inputs, &mut rows)?;
        }
        Ok(Linear::new(rows, inputs, self.precision))
    }

    fn read(&self, name: &str, shape: &[usize], range: Range<usize>) -> Result<Vec<f32>> {
        let mut values = Vec::new();
        self.append(name, shape, range, &mut values)?;
        Ok(values)
    }

    fn append(&self, name: &str, shape: &[usize], range: Range<usize>, values: &mut Vec<f32>) -> Result<()> {
        let fits = |dtype, found: &[usize]| {
            dtype == Dtype::F32 && found == shape && !range.is_empty() && range.end <= shape.iter().product()
        };
        let Some(info) = self.tensors.info(name).filter(|info| fits(info.dtype, &info.shape)) else {
            return Err(Error::at(&self.path, format_args!("no 32-bit tensor `{name}` of shape {shape:?}")));
        };
        let start = self.data_start + (info.data_offsets.0 + 4 * range.start) as u64;
        read_floats(&self.path, start, range.len(), values).map_err(|cause| Error::at(&self.path, cause))
    }
}

fn read_config(path: &Path) -> io::Result<Config> {
    let config: Config = serde_json::from_slice(&fs::read(path)?)?;
    if config.feed_forward_proj != "gated-gelu" {
        return Err(io::Error::other("not a T5 1.1 or FLAN-T5 model"));
    }
    Ok(config)
}

/// The table of tensors, and where their data starts.
fn read_header(path: &Path) -> io::Result<(Metadata, u64)> {
    let mut file = File::open(path)?;
    let mut length = [0; 8];
    file.read_exact(&mut length)?;
    let length = u64::from_le_bytes(length);
    let size = file.metadata()?.len();
    let damaged = || io::Error::other("the file is cut short or is not in the safetensors format");
    if length >= size {
        return Err(damaged());
    }
    let tensors: Metadata = serde_json::from_reader(io::BufReader::new(file.take(length)))?;
    if (8 + length).checked_add(tensors.data_len() as u64) != Some(size) {
        return Err(damaged());
    }
    Ok((tensors, 8 + length))
}

fn read_floats(path: &Path, start: u64, count: usize, values: &mut Vec<f32>) -> io::Result<()> {
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(start))?;
    values.reserve_exact(count);
    let mut buffer = [[0; 4]; 16 * 1024];
    let mut left = count;
    while left > 0 {
        let size = left.min(buffer.len());
        file.read_exact(buffer[..size].as_flattened_mut())?;
        values.extend(buffer[..size].iter().map(|bytes| f32::from_le_bytes(*bytes)));
        left -= size;
    }
    Ok(())
}
