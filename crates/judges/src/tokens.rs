//! Token counts without a tokenizer: what to expect, the most there can be, and the sign of a cut prompt.

use assize_core::{Request, Usage};

/// Roles, separators and what a provider adds to enforce a schema.
const FRAMING: u64 = 16;
const MOST_FRAMING: u64 = 512;
/// A short explanation and a score, with a little hidden reasoning.
const REPLY: u64 = 250;
/// An image of the usual size, and the largest on the model that counts the most for one (gpt-4o-mini).
const IMAGE: u64 = 1_500;
const MOST_IMAGE: u64 = 50_000;

fn texts(request: &Request) -> Vec<&str> {
    match request {
        Request::Chat(chat) => vec![&chat.system, &chat.user, chat.schema.as_ref().map_or("", |schema| schema.get())],
        Request::Decide(decide) => {
            let questions =
                decide.questions.iter().flat_map(|question| question.levels.iter().chain([&question.instructions]));
            questions.chain([&decide.input]).map(String::as_str).collect()
        }
        Request::Narrow(_) => Vec::new(),
    }
}

fn bytes(request: &Request) -> u64 {
    texts(request).iter().map(|text| text.len() as u64).sum()
}

fn output(request: &Request, tokens: u64) -> u64 {
    if matches!(request, Request::Chat(_)) { tokens } else { 0 }
}

pub(crate) fn expected(request: &Request) -> Usage {
    let input = bytes(request) / 4 + FRAMING + IMAGE * request.images().len() as u64;
    Usage { input, output: output(request, REPLY), ..Usage::default() }
}

/// No token is shorter than a byte, and writing to the cache is the dearest kind of input.
pub(crate) fn most(request: &Request, max_tokens: u32) -> Usage {
    let input = bytes(request) + MOST_FRAMING + MOST_IMAGE * request.images().len() as u64;
    Usage { input, cache_written: input, output: output(request, max_tokens.into()), ..Usage::default() }
}

/// Whether a server that counted `counted` prompt tokens has dropped part of the prompt without saying so.
///
/// Ollama does that at the edge of its context, so there a count that sits on such an edge is a sign too.
pub(crate) fn was_cut(request: &Request, counted: u64, cuts_at_context: bool) -> bool {
    let Request::Chat(chat) = request else { return false };
    let bytes = (chat.system.len() + chat.user.len()) as u64;
    // A count this small is a stand-in's constant: no context is so short.
    if counted < 256 || counted >= bytes / 4 {
        return false;
    }
    let on_edge = counted >= 2048 && (counted..=counted + 1).any(u64::is_power_of_two);
    // Tokenizers do not merge across words, or across more than a few Chinese or Japanese characters.
    let pieces = |text: &str| text.split_whitespace().count() + text.chars().filter(|c| *c >= '\u{3040}').count() / 3;
    let falls_short = |fewest: u64| fewest >= 1500 && counted < fewest * 9 / 10;
    (cuts_at_context && on_edge)
        || (falls_short(bytes / 5) && falls_short((pieces(&chat.system) + pieces(&chat.user)) as u64))
}
