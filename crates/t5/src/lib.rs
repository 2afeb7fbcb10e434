//! Next-token probabilities from a T5 model, on the CPU.
