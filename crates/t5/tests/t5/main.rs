//! Tests on a tiny model with seeded weights. The real model is tested with the judge that uses it.

mod model;
mod tiny;
