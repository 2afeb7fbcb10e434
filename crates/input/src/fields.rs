//! The fields of a case, and their usual headers.

mod guess;

use assize_core::{Error, Result};
pub(crate) use guess::{may_be_gold, qualified_field, suspected_field, tells_nothing};

use crate::{
    columns::{Columns, candidates, given, missing, unknown_header},
    row::{position, same_name},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Field {
    Id,
    /// Stands before the input, in data sets that split the task from its material.
    Instruction,
    Input,
    Output,
    OutputA,
    OutputB,
    Messages,
    Reference,
    Context,
    History,
    Trace,
    System,
    SystemA,
    SystemB,
    Group,
    Label,
    Checklist,
    Images,
    OutputImages,
}

/// A field's headers. Two `usual` ones in one file are ambiguous, even when one is the field's own name: beside
/// `output`, `answer` may be the expected answer or the final one. A `loose` one counts only where no usual one is.
pub(crate) struct Names {
    pub field: Field,
    /// The first is the field's own name.
    pub usual: &'static [&'static str],
    pub loose: &'static [&'static str],
}

#[rustfmt::skip]
pub(crate) const NAMES: [Names; 18] = [
    Names { field: Field::Id, usual: &["id"],
        loose: &["case_id", "test_id", "test_case_id", "sample_id", "example_id", "item_id", "row_id", "uid", "uuid"] },
    Names { field: Field::Input,
        usual: &["input", "question", "prompt", "query", "user_input", "user_question", "user_prompt", "user_query",
            "user_message", "question_text", "input_text"],
        loose: &["instruction", "questions", "inputs", "prompts", "request", "problem", "q", "origin_prompt"] },
    Names { field: Field::Output,
        usual: &["output", "answer", "response", "completion", "prediction", "actual_output", "actual_answer",
            "actual_response", "model_output", "model_answer", "model_response", "generated_answer", "generated_text",
            "generated_response", "generation", "predicted_answer", "ai_answer", "ai_response", "ai_output",
            "llm_answer", "llm_response", "llm_output", "bot_answer", "bot_response", "chatbot_response",
            "assistant_response", "answer_text", "output_text", "response_text"],
        loose: &["answers", "outputs", "responses", "reply", "actual", "a", "pred", "predict"] },
    Names { field: Field::OutputA,
        usual: &["output_a", "answer_a", "response_a", "completion_a", "output_1", "answer_1", "response_1"], loose: &[] },
    Names { field: Field::OutputB,
        usual: &["output_b", "answer_b", "response_b", "completion_b", "output_2", "answer_2", "response_2"], loose: &[] },
    Names { field: Field::Messages, usual: &["messages", "conversation", "conversations"], loose: &[] },
    Names { field: Field::Reference,
        usual: &["reference", "references", "expected", "gold", "ground_truth", "ground_truths", "expected_output",
            "expected_answer", "expected_response", "reference_answer", "reference_answers", "reference_output",
            "gold_answer", "gold_answers", "golden_answer", "gold_standard", "ground_truth_answer", "correct_answer",
            "correct_answers", "ideal", "ideal_answer"],
        loose: &["target", "targets", "reference_response", "gt", "gt_answer"] },
    Names { field: Field::Context,
        usual: &["context", "contexts", "retrieved_context", "retrieved_contexts", "retrieval_context", "passage",
            "passages", "source_text", "source_document", "source_documents"],
        loose: &["source", "sources", "document", "documents"] },
    Names { field: Field::History, usual: &["history", "chat_history", "conversation_history"], loose: &[] },
    Names { field: Field::Trace, usual: &["trace"], loose: &[] },
    Names { field: Field::System, usual: &["system"], loose: &["model", "model_name", "system_name"] },
    Names { field: Field::SystemA, usual: &["system_a"], loose: &["model_a", "system_1", "model_1"] },
    Names { field: Field::SystemB, usual: &["system_b"], loose: &["model_b", "system_2", "model_2"] },
    Names { field: Field::Group, usual: &["group"], loose: &["group_id"] },
    Names { field: Field::Label, usual: &["label"], loose: &["human_label"] },
    Names { field: Field::Checklist, usual: &["checklist"], loose: &[] },
    Names { field: Field::Images, usual: &["images"], loose: &[] },
    Names { field: Field::OutputImages, usual: &["output_images"], loose: &[] },
];

impl Names {
    pub fn name(&self) -> &'static str {
        self.usual[0]
    }

    pub fn applies(&self, pair: bool) -> bool {
        match self.field {
            Field::Output | Field::System => !pair,
            Field::OutputA | Field::OutputB | Field::SystemA | Field::SystemB => pair,
            _ => true,
        }
    }

    /// The columns that could hold it, of those that the file has so far. Where `own_names` holds, the field's own name
    /// settles any doubt.
    pub fn find(&self, headers: &[String], overrides: &Columns, own_names: bool) -> Result<Vec<usize>> {
        if let Some(header) = given(overrides, self.name())? {
            return Ok(Vec::from_iter(position(headers, header).filter(|_| !header.is_empty())));
        }
        let usual = candidates(headers, if own_names { &self.usual[..1] } else { self.usual }, overrides);
        if own_names || !usual.is_empty() {
            return Ok(usual);
        }
        let mut loose = candidates(headers, self.loose, overrides);
        // `outputs` is no field where `outputs.answer` is one.
        let holds_a_field = |outer: &str| {
            let is_inside = |header: &str| header.strip_prefix(outer).is_some_and(|rest| rest.starts_with('.'));
            headers.iter().any(|header| is_inside(header) && qualified_field(header) == Some(self.field))
        };
        loose.retain(|column| !holds_a_field(&headers[*column]));
        let is_free = |column: &usize| !overrides.iter().any(|(_, header)| position(headers, header) == Some(*column));
        let qualified = (0..headers.len()).filter(|column| qualified_field(&headers[*column]) == Some(self.field));
        Ok(if loose.is_empty() { qualified.filter(is_free).collect() } else { loose })
    }

    pub fn missing(&self, headers: &[String], overrides: &Columns) -> Error {
        match given(overrides, self.name()) {
            Ok(Some(header)) if !header.is_empty() => unknown_header(headers, self.name(), header),
            _ => missing(headers, self.name(), self.usual),
        }
    }
}

pub(crate) fn names(field: Field) -> &'static Names {
    NAMES.iter().find(|names| names.field == field).unwrap_or(&NAMES[1])
}

pub(crate) fn check_overrides(overrides: &Columns) -> Result<()> {
    for (field, header) in overrides {
        if !NAMES.iter().any(|names| same_name(names.name(), field)) {
            let error = Error::invalid(format!("`{field}` in --column {field}={header} is not a field of a case"));
            return Err(match NAMES.iter().find(|names| names.usual.iter().any(|usual| same_name(usual, field))) {
                Some(names) => error.help(format!("did you mean `{}`? The form is FIELD=HEADER", names.name())),
                None => error.suggest(field, NAMES.iter().map(Names::name)),
            });
        }
    }
    Ok(())
}

/// The field that `header` is a name for, by its own name.
pub fn field_of(header: &str) -> Option<&'static str> {
    NAMES
        .iter()
        .find(|names| names.usual.iter().chain(names.loose).any(|name| same_name(name, header)))
        .map(Names::name)
}

/// The same, for a usual name only.
pub(crate) fn usual_field(header: &str) -> Option<&'static str> {
    NAMES.iter().find(|names| names.usual.iter().any(|name| same_name(name, header))).map(Names::name)
}
