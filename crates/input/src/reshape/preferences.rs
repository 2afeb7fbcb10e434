//! A row of `chosen` and `rejected`, as a pair that people decided for side A.

use assize_core::text::decoded;
use serde_json::{Map, Value, json};

use crate::chat::is_transcript;

const SPEAKERS: [(&str, &str); 2] = [("\n\nHuman:", "user"), ("\n\nAssistant:", "assistant")];

/// Takes both sides out of `row`. What they share at their start is the prompt.
pub(super) fn pair(row: &mut Map<String, Value>) -> Map<String, Value> {
    let [mut a, mut b] = ["chosen", "rejected"].map(|side| {
        let key = row.keys().find(|key| key.eq_ignore_ascii_case(side)).cloned().unwrap_or_default();
        messages(row.shift_remove(&key).unwrap_or_default())
    });
    let mut pair = Map::new();
    let has_prompt =
        row.keys().any(|key| crate::field_of(key).is_some_and(|field| ["input", "messages"].contains(&field)));
    match (&mut a, &mut b) {
        (Value::Array(a), Value::Array(b)) => {
            let shared = a.iter().zip(&*b).take_while(|(a, b)| a == b).count();
            let shared = shared.min(a.len().min(b.len()).saturating_sub(1));
            let prompt: Value = a.drain(..shared).collect();
            b.drain(..shared);
            if shared > 0 {
                row.retain(|key, _| crate::field_of(key) != Some("input"));
                pair.insert("messages".to_owned(), prompt);
            }
            if a.iter().chain(&*b).any(|message| message["role"] == "user") {
                pair.insert("unreadable".to_owned(), "the two conversations differ before their last answer".into());
            }
        }
        (Value::String(a), Value::String(b)) if !has_prompt => {
            let shared = a.char_indices().zip(b.chars()).take_while(|((_, a), b)| a == b);
            let end = shared.filter(|((_, letter), _)| letter.is_whitespace()).last().map_or(0, |((at, _), _)| at);
            pair.insert("input".to_owned(), a.drain(..end).collect::<String>().into());
            b.drain(..end);
        }
        _ => {}
    }
    pair.extend([("output_a".to_owned(), a), ("output_b".to_owned(), b), ("label".to_owned(), "A".into())]);
    pair
}

/// A side as a list of messages, where it is one: as JSON, as one message, or as the text of Anthropic's hh-rlhf.
fn messages(side: Value) -> Value {
    match decoded(side.clone()) {
        list if is_transcript(&list) => list,
        one @ Value::Object(_) if is_transcript(&json!([one])) => json!([one]),
        Value::String(text) if text.trim_start().starts_with("Human:") && text.contains(SPEAKERS[1].0) => {
            let text = format!("\n\n{}", text.trim_start());
            let mut starts: Vec<_> = SPEAKERS
                .iter()
                .flat_map(|(mark, role)| text.match_indices(mark).map(move |(at, mark)| (at, mark.len(), role)))
                .collect();
            starts.sort_unstable();
            let ends = starts.iter().skip(1).map(|(at, ..)| *at).chain([text.len()]);
            let said = starts
                .iter()
                .zip(ends)
                .map(|((at, mark, role), end)| json!({"role": role, "content": text[at + mark..end].trim()}));
            said.collect()
        }
        _ => side,
    }
}
