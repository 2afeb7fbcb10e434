//! What a header that is no usual name says of its column.

use super::{Field, names, usual_field};
use crate::row::same_name;

/// Words that make a column a figure or a remark about a field, and not the field.
#[rustfmt::skip]
const ABOUT: &[&str] = &[
    "score", "scores", "metric", "metrics", "rating", "grade", "grading", "verdict", "label", "feedback", "judge", "eval",
    "evaluation", "reason", "reasoning", "explanation", "comment", "comments", "notes", "relevance", "relevancy",
    "correctness", "faithfulness", "precision", "recall", "similarity", "accuracy", "quality", "confidence", "usage",
    "token", "tokens", "length", "len", "count", "words", "chars", "time", "date", "ms", "seconds", "latency", "cost", "id",
    "ids", "index", "type", "format", "status", "language", "config", "settings", "template", "hash", "url", "urls", "is",
    "has", "num", "model", "name", "contains", "equals", "matches", "schema",
];
const OF_REFERENCE: &[&str] =
    &["reference", "references", "gold", "golden", "expected", "truth", "ideal", "target", "gt"];
const OF_CONTEXT: &[&str] = &[
    "context",
    "contexts",
    "passage",
    "passages",
    "chunk",
    "chunks",
    "retrieved",
    "documents",
    "docs",
    "evidence",
    "snippets",
];
#[rustfmt::skip]
const OF_OUTPUT: &[&str] = &[
    "answer", "answers", "response", "output", "completion", "prediction", "predicted", "generation", "generated", "reply",
    "outputs", "pred", "preds", "predict", "chatbot", "copilot",
    "gpt", "chatgpt", "claude", "llama", "gemini", "mistral", "qwen", "deepseek",
];

/// A header's words in lower case, also where only capitals or digits part them.
fn words(header: &str) -> Vec<String> {
    let (mut words, mut last) = (vec![String::new()], ' ');
    for letter in header.chars() {
        if !letter.is_alphabetic()
            || letter.is_uppercase() && last.is_lowercase()
            || letter.is_ascii() != last.is_ascii()
        {
            words.push(String::new());
        }
        words.last_mut().into_iter().for_each(|word| word.extend(letter.to_lowercase().filter(|c| c.is_alphabetic())));
        last = letter;
    }
    words.retain(|word| !word.is_empty());
    words
}

fn has_word(text: &str, among: &[&str]) -> bool {
    words(text).iter().any(|word| among.contains(&word.as_str()))
}

/// The field whose usual name stands behind a prefix, as in `inputs.query`, or beside its translation, as in
/// `Frage / Question`.
pub(crate) fn qualified_field(header: &str) -> Option<Field> {
    const FOUND: [Field; 7] = [
        Field::Input,
        Field::Output,
        Field::OutputA,
        Field::OutputB,
        Field::Messages,
        Field::Reference,
        Field::Context,
    ];
    let field = |part: &str| FOUND.into_iter().find(|field| usual_field(part) == Some(names(*field).name()));
    let underscored =
        || header.split_once('_').filter(|(prefix, _)| ["input", "inputs", "output", "outputs"].contains(prefix));
    let (field, rest) = match header.rsplit_once('.').or_else(underscored).filter(|_| !header.contains(' ')) {
        Some((prefix, last)) => (field(last).filter(|_| prefix.matches('.').count() < 2)?, prefix.to_owned()),
        None => {
            let apart = |letter: char| "/|()[]:–—".contains(letter) || letter > '\u{24f}';
            let parts: Vec<_> = header.split(apart).flat_map(|part| part.split(" - ")).collect();
            let at = parts.iter().position(|part| field(part).is_some()).filter(|_| parts.len() > 1)?;
            // Two fields in one header, as in `Question / Answer`, are neither.
            if parts
                .iter()
                .filter_map(|part| field(part))
                .any(|other| Some(other) != field(parts[at]) && other != Field::Reference)
            {
                return None;
            }
            (field(parts[at])?, [&parts[..at], &parts[at + 1..]].concat().join(" "))
        }
    };
    match field {
        _ if words(&rest).iter().any(|word| word != "model" && ABOUT.contains(&word.as_str())) => None,
        Field::Output
            if has_word(&rest, OF_REFERENCE) || has_word(&rest, &["correct"]) || is_translated_reference(header) =>
        {
            Some(Field::Reference)
        }
        field => Some(field),
    }
}

/// Whether a header says "expected", "right" or "reference" in a language other than English.
fn is_translated_reference(header: &str) -> bool {
    #[rustfmt::skip]
    const STEMS: &[&str] = &[
        "erwartet", "richtig", "muster", "referenz", "attendu", "référence", "esperad", "correct", "referencia", "referência",
        "attesa", "verwacht", "эталон", "ожидаем", "правильн", "标准", "標準", "参考", "參考", "正确", "期望", "正解", "정답",
    ];
    let header = header.to_lowercase();
    STEMS.iter().any(|stem| header.contains(stem))
}

/// Azure's `outputs.EVALUATOR.METRIC`.
fn is_an_evaluators(header: &str) -> bool {
    header.starts_with("outputs.") && header.matches('.').count() > 1 && qualified_field(header).is_none()
}

/// Whether a header says nothing of its column, as a system's own name does not.
pub(crate) fn tells_nothing(header: &str) -> bool {
    #[rustfmt::skip]
    const OF_THE_CASE: &[&str] = &[
        "category", "topic", "subject", "domain", "title", "tag", "tags", "difficulty", "level", "split", "dataset", "task",
        "source", "link", "file", "author", "user", "email", "rater", "reviewer", "timestamp", "created", "version",
        "description", "question", "input", "options", "choices", "checklist", "image", "images", "expected", "tool", "tools",
    ];
    !has_word(header, ABOUT)
        && !has_word(header, OF_THE_CASE)
        && !is_an_evaluators(header)
        && super::field_of(header).is_none()
}

/// The field that a column could hold, by the words of its header.
pub(crate) fn suspected_field(header: &str) -> Option<Field> {
    let last = words(header).pop()?;
    let is_named_last = [OF_OUTPUT, OF_CONTEXT].concat().contains(&last.as_str());
    let is_about = |word: &String| ABOUT.contains(&word.as_str()) && !(word == "model" && is_named_last);
    if words(header).iter().any(is_about) || last == "correct" || is_an_evaluators(header) {
        return None;
    }
    let kinds = [(Field::Context, OF_CONTEXT), (Field::Reference, OF_REFERENCE), (Field::Output, OF_OUTPUT)];
    kinds.into_iter().find(|(_, words)| has_word(header, words)).map(|(field, _)| field)
}

/// Whether a header is just `answer`, which in many data sets is the right answer and not the one to judge.
pub(crate) fn may_be_gold(header: &str) -> bool {
    let name = header
        .rsplit_once('.')
        .filter(|(prefix, _)| !has_word(prefix, OF_OUTPUT) && !has_word(prefix, &["model"]))
        .map_or(header, |(_, name)| name);
    ["answer", "answers"].iter().any(|gold| same_name(gold, name))
}
