//! Matrix products, where nearly all the time goes: weights packed once, in 32 or 8 bits.

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, GemmUninitOptions, PackedBMatrix, QuantParams};
use rten_simd::{
    Isa, SimdOp,
    ops::{BitOps, NumOps},
};
use rten_tensor::{Matrix, MatrixLayout};
use rten_vecmath::MinMax;

use crate::Result;

thread_local! {
    static FLOATS: GemmExecutor = GemmExecutor::new();
    static BYTES: GemmExecutor<u8, i8, i32> = GemmExecutor::new();
}

/// The byte that stands for zero in quantised inputs.
const ZERO: u8 = 128;
/// How far from zero a quantised value can lie.
const LARGEST: f32 = 127.0;

/// The arithmetic of the large matrix products.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Precision {
    Float32,
    Int8,
}

impl Precision {
    /// 8 bits where the CPU has instructions that multiply and add bytes. Elsewhere they are no faster.
    pub fn fastest() -> Self {
        let native = BYTES.with(|gemm| ["avx", "dot", "i8mm"].iter().any(|name| gemm.kernel_name().contains(name)));
        if native { Self::Int8 } else { Self::Float32 }
    }
}

/// A layer without a bias: `output = input × weightsᵀ`.
pub enum Linear {
    Float32(PackedBMatrix<f32>),
    Int8 { weights: PackedBMatrix<i8>, scales: Vec<f32> },
}

impl Linear {
    /// `rows` holds a row of `inputs` weights for each output.
    pub fn new(mut rows: Vec<f32>, inputs: usize, precision: Precision) -> Self {
        match precision {
            Precision::Float32 => Self::float(matrix(&rows, inputs).transposed()),
            Precision::Int8 => {
                // Without VNNI, x86 adds each two products in 16 bits, which hold 2 × 255 × 64 and no more.
                let largest = if BYTES.with(GemmExecutor::may_saturate) { 64.0 } else { LARGEST };
                let (bytes, mut scales) = quantise(&mut rows, inputs, largest);
                // Mixing both sides multiplies each product by the number of values mixed.
                let gain = mixing_strides(inputs).map(|_| 2.0).product::<f32>();
                scales.iter_mut().for_each(|scale| *scale /= gain);
                let signed: Vec<_> = bytes.into_iter().map(|byte| byte.wrapping_sub(ZERO).cast_signed()).collect();
                Self::Int8 { weights: BYTES.with(|gemm| gemm.prepack_b(matrix(&signed, inputs).transposed())), scales }
            }
        }
    }

    /// From a matrix with a row for each input.
    pub fn float(weights: Matrix) -> Self {
        Self::Float32(FLOATS.with(|gemm| gemm.prepack_b(weights)))
    }

    /// Applies the layer to each row of `input`, which it uses up as scratch space.
    pub fn apply(&self, input: &mut [f32], output: &mut Vec<f32>) -> Result<()> {
        match self {
            Self::Float32(weights) => {
                let input = matrix(input, weights.rows());
                output.resize(input.rows() * weights.cols(), 0.0);
                let (input, weights) = (GemmInputA::Unpacked(input), GemmInputB::Packed(weights));
                FLOATS.with(|gemm| gemm.gemm(output, input, weights, GemmOptions::default()))?;
            }
            Self::Int8 { weights, scales } => {
                let (bytes, row_scales) = quantise(input, weights.rows(), LARGEST);
                let size = row_scales.len() * weights.cols();
                let mut sums = Vec::with_capacity(size);
                let zero_point = &vec![ZERO; row_scales.len()];
                let options = GemmUninitOptions { a_quant: Some(QuantParams { zero_point }), ..Default::default() };
                let (input, weights) =
                    (GemmInputA::Unpacked(matrix(&bytes, weights.rows())), GemmInputB::Packed(weights));
                let sums = BYTES
                    .with(|gemm| gemm.gemm_uninit(&mut sums.spare_capacity_mut()[..size], input, weights, options))?;
                output.resize(size, 0.0);
                vectorised(
                    #[inline(always)]
                    || rescale(sums, &row_scales, scales, output),
                );
            }
        }
        Ok(())
    }
}

/// `values` as a matrix with this many columns.
pub fn matrix<T>(values: &[T], columns: usize) -> Matrix<'_, T> {
    Matrix::from_data([values.len() / columns, columns], values)
}

/// `output = a × b + keep × output`, for matrices that are used once.
pub fn multiply(a: Matrix, b: Matrix, keep: f32, output: &mut [f32]) -> Result<()> {
    let options = GemmOptions { beta: keep, ..Default::default() };
    Ok(FLOATS.with(|gemm| gemm.gemm(output, GemmInputA::Unpacked(a), GemmInputB::Unpacked(b), options))?)
}

/// Mixes each row, then rounds it to bytes. Every row has its own scale, so none affects another.
fn quantise(rows: &mut [f32], width: usize, largest: f32) -> (Vec<u8>, Vec<f32>) {
    // Adding 1.5 × 2²³ rounds a float to a whole number and leaves that in its low bits. Unlike a cast, it vectorises.
    const ROUND: f32 = 12_582_912.0 + ZERO as f32;
    let (mut bytes, mut scales) = (vec![0; rows.len()], vec![0.0; rows.len() / width]);
    vectorised(
        #[inline(always)]
        || {
            for ((row, bytes), scale) in
                rows.chunks_exact_mut(width).zip(bytes.chunks_exact_mut(width)).zip(&mut scales)
            {
                Mix(row).dispatch();
                let (min, max) = MinMax::new(row).dispatch();
                *scale = max.max(-min).max(1e-20) / largest;
                let inverse = scale.recip();
                for (byte, value) in bytes.iter_mut().zip(row) {
                    *byte = (*value * inverse + ROUND).to_bits() as u8;
                }
            }
        },
    );
    (bytes, scales)
}

/// A Walsh-Hadamard transform. T5 has a few activations hundreds of times the rest, which would round the rest to
/// zero. Mixing spreads them out, and as weights are mixed alike, dot products keep their value.
struct Mix<'a>(&'a mut [f32]);

impl SimdOp for Mix<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let ops = isa.f32();
        for stride in mixing_strides(self.0.len()) {
            for pair in self.0.chunks_exact_mut(2 * stride) {
                let (low, high) = pair.split_at_mut(stride);
                for (low, high) in low.chunks_exact_mut(ops.len()).zip(high.chunks_exact_mut(ops.len())) {
                    let (a, b) = (ops.load(low), ops.load(high));
                    ops.store(ops.add(a, b), low);
                    ops.store(ops.sub(a, b), high);
                }
            }
        }
    }
}

/// Half the width, a quarter and so on, while they are whole vectors of 16.
#[inline(always)]
fn mixing_strides(width: usize) -> impl Iterator<Item = usize> {
    (1..=width.trailing_zeros().saturating_sub(4)).map(move |step| width >> step)
}

#[inline(always)]
fn rescale(sums: &[i32], row_scales: &[f32], scales: &[f32], output: &mut [f32]) {
    let rows = output.chunks_exact_mut(scales.len()).zip(sums.chunks_exact(scales.len()));
    for ((output, sums), row_scale) in rows.zip(row_scales) {
        for ((output, sum), scale) in output.iter_mut().zip(sums).zip(scales) {
            *output = *sum as f32 * scale * row_scale;
        }
    }
}

/// Runs plain loops compiled for the widest vectors that this CPU has. They must be inlined into `work`.
#[inline(always)]
pub fn vectorised(work: impl FnOnce()) {
    struct Work<F>(F);
    impl<F: FnOnce()> SimdOp for Work<F> {
        type Output = ();

        #[inline(always)]
        fn eval<I: Isa>(self, _: I) {
            self.0();
        }
    }
    Work(work).dispatch();
}
