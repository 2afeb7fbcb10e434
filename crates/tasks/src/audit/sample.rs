//! Drawing the cases to probe, in one pass and with only the sample in memory.

use std::collections::BTreeMap;

use assize_core::{Case, Error, Key, Reading, Result};
use assize_input::{Options, Source, read_cases};

/// The `size` cases whose ids hash lowest, in the file's order. A larger sample therefore holds a smaller one, and
/// reuses its replies. An empty output fails without a call, so it would say nothing about the judge.
pub(super) fn draw(source: Source, options: &Options, size: usize, seed: u64) -> Result<(Reading, Vec<Case>)> {
    let (mut drawn, mut position) = (BTreeMap::new(), 0_u64);
    let reading = read_cases(source, options, &mut |case| {
        position += 1;
        let identical = case.rival.as_ref().is_some_and(|rival| rival.output == case.output);
        if !case.output.trim().is_empty() && !identical {
            drawn.insert((Key::of([&seed.to_le_bytes(), case.id.as_bytes()]), position), case);
        }
        if drawn.len() > size {
            drawn.pop_last();
        }
        Ok(())
    })?;
    if drawn.is_empty() {
        return Err(
            Error::invalid("no case needs a judge: each output is empty, or equal to its rival").at(reading.name)
        );
    }
    let in_order: BTreeMap<_, _> = drawn.into_iter().map(|((_, position), case)| (position, case)).collect();
    Ok((reading, in_order.into_values().collect()))
}
