//! From review to gold: the cases that people decided, as a suite that holds later answers to their word.

use assize_core::{Error, Outcome, Result, yaml};
use assize_store::{Run, Store};
use serde::Serialize;
use serde_json::{Value, json};

use super::{Collected, Form, Labelled, Unused};

/// A suite file, and how many cases of each kind it has.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Gold {
    #[serde(skip)]
    pub yaml: String,
    /// People passed the output, which becomes a reference.
    pub approved: u64,
    /// People wrote a better answer, which becomes the reference.
    pub corrected: u64,
    /// People failed the output. The case keeps its own reference, and their reason becomes a grader.
    pub rejected: u64,
    /// Failed with no reference, answer or reason, so that nothing says what a right answer is.
    pub left_out: u64,
    /// The columns of the run's file that were not taken as labels, and why.
    pub notes: Vec<String>,
}

pub async fn gold(store: &Store, run: &Run) -> Result<Gold> {
    run.require_verdicts()?;
    let Collected { labelled: mut decided, unused, .. } = Form::of(store, run).await?.collect().await?;
    decided.retain(|case| case.passed().is_some());
    let (mut gold, mut cases) =
        (Gold { notes: unused.iter().map(Unused::to_string).collect(), ..Gold::default() }, Vec::new());
    for page in decided.chunks(256) {
        let positions: Vec<_> = page.iter().map(|case| case.position).collect();
        for (row, people) in store.rows_at::<Outcome>(run, &positions).await?.into_iter().zip(page) {
            cases.extend(gold.add(row.case, people, run));
        }
    }
    if cases.is_empty() {
        let error = Error::invalid(format!("nobody has approved or corrected a case of run {}", run.id));
        return Err(Unused::explain(&unused, error)
            .help(format!("review some in `assize serve`, or label some with `assize label {}`", run.id)));
    }
    gold.yaml = yaml::write(&json!({ "cases": cases }))?;
    Ok(gold)
}

impl Gold {
    fn add(&mut self, case: assize_core::Case, people: &Labelled, run: &Run) -> Option<Value> {
        let (passed, history) = (people.passed()?, case.history_with_tools());
        let agreeing = || people.remarks().filter(|label| (label.rating == 1.0) == passed);
        let fault = agreeing().find_map(|label| label.note.as_ref()).filter(|_| !passed);
        let (tag, count, reference) = match agreeing().find_map(|label| label.answer.clone()) {
            Some(answer) => ("corrected", &mut self.corrected, vec![answer]),
            None if passed && !case.output.trim().is_empty() => {
                ("approved", &mut self.approved, [case.output].into_iter().chain(case.reference).collect())
            }
            None if fault.is_some() || !case.reference.is_empty() => ("rejected", &mut self.rejected, case.reference),
            None => {
                self.left_out += 1;
                return None;
            }
        };
        *count += 1;
        let avoids = fault.map(|fault| {
            let task = format!("The output is free of this fault, which a person found in an earlier answer: {fault}");
            json!({"type": "llm", "name": "known_fault", "task": task})
        });
        let matches = (!reference.is_empty()).then(|| json!({"type": "correctness"}));
        let raters: Vec<_> = agreeing().map(|label| label.rater.as_str()).collect();
        let mut written = json!({
            "name": case.id,
            "description": format!("From run {}, {tag} by {}.", run.id, raters.join(", ")),
            "tags": [tag],
            "group": case.group,
            "context": case.context,
            "history": history,
        "images": case.images,
            "input": case.input,
            "reference_output": reference,
            "graders": matches.into_iter().chain(avoids).collect::<Vec<_>>(),
        });
        written.as_object_mut()?.retain(|_, value| !value.is_null() && *value != json!([]));
        Some(written)
    }
}
