//! The Decisions endpoints of OpenAI and Gemini, which answer several questions with probabilities and no text.

use assize_core::{Decision, DecisionQuestion, Finish, Reply, Request, Result, Usage};
use reqwest::Url;
use serde_json::{Value, json};

use super::{Content, Dropped, Extra, Protocol, Unread, gemini, wrong_kind};
use crate::{Kind, endpoint::Endpoint};

/// Questions go by their place, since a criterion's name may hold anything.
fn id(index: usize) -> String {
    format!("q{index}")
}

pub(super) struct OpenAi;

impl Protocol for OpenAi {
    fn url(&self, endpoint: &Endpoint) -> Url {
        endpoint.url(["decisions"])
    }

    fn body(&self, endpoint: &Endpoint, request: &Request, _: Dropped) -> Result<Vec<u8>> {
        let Request::Decide(decide) = request else { return Err(wrong_kind()) };
        let question = |(index, DecisionQuestion { instructions, levels, .. }): (usize, &DecisionQuestion)| {
            if levels.is_empty() {
                return json!({"type": "predicate", "name": id(index), "instructions": instructions});
            }
            let levels =
                levels.iter().enumerate().map(|(level, text)| json!({"label": level.to_string(), "description": text}));
            json!({"type": "score", "name": id(index), "instructions": instructions, "levels": levels.collect::<Value>()})
        };
        let questions: Value = decide.questions.iter().enumerate().map(question).collect();
        let text = |text: &str| json!({"type": "input_text", "text": text});
        let input = match Content::new(
            &decide.input,
            &decide.images,
            text,
            |image, _| json!({"type": "input_image", "image_url": image.url()}),
        ) {
            Content::Text(text) => json!(text),
            parts => json!([{"role": "user", "content": parts}]),
        };
        Ok(json!({"model": endpoint.model, "input": input, "questions": questions}).to_string().into_bytes())
    }

    fn reply(&self, request: &Request, body: &[u8]) -> Result<Reply, Unread> {
        let Request::Decide(decide) = request else { return Err(Unread::Malformed) };
        let body: Value = serde_json::from_slice(body)?;
        let answers = body["answers"].as_array().ok_or(Unread::Malformed)?;
        let decisions = decide.questions.iter().enumerate().map(|(index, question)| {
            let unnamed = || answers.get(index).filter(|answer| answer["name"].is_null());
            let answer = answers.iter().find(|answer| answer["name"] == id(index)).or_else(unnamed)?;
            if answer["type"] == "refusal" {
                return Some(Decision::Refused);
            }
            let level = |level: usize| {
                let label = level.to_string();
                let entry = answer["probabilities"].as_array()?.iter().find(|entry| entry["label"] == label)?;
                entry["probability"].as_f64()
            };
            decision(question, &answer["probability"], level)
        });
        let count = |place| body["usage"].pointer(place).and_then(Value::as_u64).unwrap_or(0);
        let usage = Usage {
            input: count("/input_tokens"),
            cached: count("/input_tokens_details/cached_tokens"),
            cache_written: count("/input_tokens_details/cache_write_tokens"),
            output: count("/output_tokens"),
            reasoning: count("/output_tokens_details/reasoning_tokens"),
        };
        Ok(reply(decisions.collect(), usage, &body))
    }

    fn can_drop(&self, _: Extra) -> bool {
        false
    }

    fn kind(&self) -> Kind {
        Kind::Decisions
    }
}

pub(super) struct Gemini;

impl Protocol for Gemini {
    fn url(&self, endpoint: &Endpoint) -> Url {
        endpoint.url([gemini::version(endpoint), "decisions"])
    }

    fn headers<'a>(&self, endpoint: &'a Endpoint) -> Vec<(&'a str, String)> {
        gemini::Gemini.headers(endpoint)
    }

    fn body(&self, endpoint: &Endpoint, request: &Request, _: Dropped) -> Result<Vec<u8>> {
        let Request::Decide(decide) = request else { return Err(wrong_kind()) };
        let question = |DecisionQuestion { instructions, levels, .. }: &DecisionQuestion| match levels.as_slice() {
            [] => json!({"type": "noul", "instructions": instructions}),
            levels => json!({"type": "score", "instructions": instructions, "criteria": levels}),
        };
        let questions: Value =
            decide.questions.iter().enumerate().map(|(index, asked)| (id(index), question(asked))).collect();
        let image =
            |_: &_, (media_type, data): (&str, &str)| json!({"type": "image", "mime_type": media_type, "data": data});
        let input = Content::new(&decide.input, &decide.images, |text| json!({"type": "text", "text": text}), image);
        Ok(json!({"model": endpoint.model, "input": input, "questions": questions}).to_string().into_bytes())
    }

    fn reply(&self, request: &Request, body: &[u8]) -> Result<Reply, Unread> {
        let Request::Decide(decide) = request else { return Err(Unread::Malformed) };
        let body: Value = serde_json::from_slice(body)?;
        let count = |name| body["usage"][name].as_u64().unwrap_or(0);
        let usage =
            Usage { input: count("total_input_tokens"), cached: count("total_cached_tokens"), ..Usage::default() };
        if let Some(reason) = body["prompt_feedback"]["block_reason"].as_str() {
            return Ok(Reply {
                finish: Finish::Refused(format!("the prompt was blocked: {reason}")),
                usage,
                ..Reply::default()
            });
        }
        let answers = body.get("answers").ok_or(Unread::Malformed)?;
        let decisions = decide.questions.iter().enumerate().map(|(index, question)| {
            let answer = &answers[id(index)];
            decision(question, &answer["noul"], |level| answer["probabilities"][level.to_string()].as_f64())
        });
        Ok(reply(decisions.collect(), usage, &body))
    }

    fn can_drop(&self, _: Extra) -> bool {
        false
    }

    fn kind(&self) -> Kind {
        Kind::Decisions
    }
}

/// `None` unless the numbers are probabilities, and those of the levels sum to one. A level left out has none.
fn decision(question: &DecisionQuestion, yes: &Value, level: impl Fn(usize) -> Option<f64>) -> Option<Decision> {
    let is_probability = |p: &f64| (0.0..=1.0).contains(p);
    if question.levels.is_empty() {
        return yes.as_f64().filter(is_probability).map(Decision::Yes);
    }
    let levels: Vec<_> = (0..question.levels.len()).map(|index| level(index).unwrap_or(0.0)).collect();
    let is_whole = levels.iter().all(is_probability) && (levels.iter().sum::<f64>() - 1.0).abs() < 0.05;
    is_whole.then_some(Decision::Levels(levels))
}

fn reply(decisions: Option<Vec<Decision>>, usage: Usage, body: &Value) -> Reply {
    let (text, finish) = match decisions {
        Some(decisions) => (json!(decisions).to_string(), Finish::Stop),
        None => (body["answers"].to_string(), Finish::Other("a question has no valid answer".into())),
    };
    Reply { text, finish, usage, model: body["model"].as_str().unwrap_or_default().into(), cost_usd: None }
}
