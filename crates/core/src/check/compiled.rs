//! Compiles a pattern or a schema once, however many cases state it.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use crate::lock;

/// Below this many, those that no case holds any longer are kept too.
const ALWAYS_KEPT: usize = 64;

pub(super) struct Compiled<T>(Mutex<BTreeMap<String, Arc<T>>>);

impl<T> Compiled<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }

    pub fn get<E>(&self, source: &str, compile: impl FnOnce() -> Result<T, E>) -> Result<Arc<T>, E> {
        if let Some(known) = lock(&self.0).get(source) {
            return Ok(Arc::clone(known));
        }
        let compiled = Arc::new(compile()?);
        let mut all = lock(&self.0);
        all.insert(source.to_owned(), Arc::clone(&compiled));
        if all.len() >= ALWAYS_KEPT && all.len().is_power_of_two() {
            all.retain(|_, kept| Arc::strong_count(kept) > 1);
        }
        Ok(compiled)
    }
}
