//! What `assize read` shows: the cases as understood, and the text that is in none.

use assize_core::{Case, LeftoverKind, Message, Reading, conversation::turns_in};

use crate::{
    Block, Cell, Tone,
    figures::{count, counted, excerpt},
    runs,
    view::Turn,
};

/// How many characters of each end of a long text are shown. The end tells whether an answer was cut at the right place.
const ENDS: usize = 160;

/// One case under its id. Unless `whole`, each text is on one line and without its middle.
pub fn case(case: &Case, whole: bool) -> Vec<Block> {
    let blocks = if whole { crate::texts(case, &[]) } else { crate::texts::last_turn(case) };
    let quotes = blocks.into_iter().flat_map(|block| match block {
        Block::Quotes(quotes) | Block::Facts(quotes) => quotes,
        Block::Conversation(turns) => Turn::quotes(&turns),
        _ => Vec::new(),
    });
    let quotes = quotes.filter(|(label, _)| whole || label != "Trace" || case.history.is_empty());
    let mut texts: Vec<_> = case.unreadable.iter().map(|cause| ("Unreadable".into(), cause.clone())).collect();
    if case.is_conversation() && !whole {
        let turns = counted((case.last_turn() + turns_in(&case.closing)).into(), "turn");
        let calls = counted(case.steps().iter().filter(|step| step.is_tool_call()).count() as u64, "tool call");
        let prompt = if case.history.iter().any(Message::is_instruction) { "A system prompt, " } else { "" };
        texts.push(("Conversation".into(), format!("{prompt}{turns} and {calls}")));
    }
    texts.extend(quotes);
    texts.extend(case.group.clone().map(|group| ("Group".into(), group)));
    texts.extend(
        case.label.as_ref().map(|label| ("Label".into(), label.as_str().map_or_else(|| label.to_string(), Into::into))),
    );
    let shown = |(label, text): (String, String)| match text {
        _ if text.trim().is_empty() => (label, "(empty)".into()),
        _ if whole => (label, text),
        _ => (label, ends(&text)),
    };
    vec![Block::heading(format!("Case {}", case.id)), Block::Facts(texts.into_iter().map(shown).collect())]
}

fn ends(text: &str) -> String {
    let line: Vec<_> = excerpt(text, usize::MAX).chars().collect();
    match line.len().checked_sub(2 * ENDS).filter(|&middle| middle > ENDS / 2) {
        Some(middle) => {
            let (start, end) = (String::from_iter(&line[..ENDS]), String::from_iter(&line[ENDS + middle..]));
            format!("{start} [… {} …] {end}", counted(middle as u64, "character"))
        }
        None => String::from_iter(line),
    }
}

/// How many cases there are, and which columns gave them.
pub fn summary(reading: &Reading) -> Vec<Block> {
    let is_used = |header: &&String| *header == "place" || reading.columns.iter().any(|(_, used)| used == *header);
    let others: Vec<_> = reading.headers.iter().filter(|header| !is_used(header)).map(String::as_str).collect();
    let facts = [
        ("From", reading.tool.clone()),
        ("Sheet", reading.sheet.clone()),
        ("Encoding", reading.encoding.as_ref().map(|encoding| format!("{encoding} (guessed)"))),
        ("With images", (reading.with_images > 0).then(|| counted(reading.with_images, "case"))),
        ("Unreadable", unreadable(reading)),
        ("Columns", Some(runs::columns(reading))),
        ("Other columns", (!others.is_empty()).then(|| excerpt(&others.join(", "), 2 * ENDS))),
    ];
    let head = [
        Block::heading(format!("{} in {}", counted(reading.cases, "case"), reading.name)),
        Block::facts(facts.into_iter().filter_map(|(name, value)| Some((name, value?)))),
    ];
    head.into_iter().chain(reading.notes(|_| false).into_iter().map(Block::Text)).collect()
}

/// How many cases will be errors, if any.
pub fn unreadable(reading: &Reading) -> Option<String> {
    (reading.unreadable > 0).then(|| format!("{}, which will not be graded", counted(reading.unreadable, "case")))
}

/// The text that is in no case, if there is any.
pub fn leftovers(reading: &Reading) -> Vec<Block> {
    if reading.leftovers.is_empty() {
        return Vec::new();
    }
    let rows = reading.leftovers.iter().map(|leftover| {
        let tone = if leftover.kind == LeftoverKind::Title { Tone::Plain } else { Tone::Unsure };
        let kind = Cell::toned(tone, leftover.kind.to_string());
        vec![leftover.place.as_str().into(), kind, excerpt(&leftover.text, ENDS).into()]
    });
    let unlisted = reading.leftover_count - reading.leftovers.len() as u64;
    let more = (unlisted > 0).then(|| Block::Text(format!("And {} more.", count(unlisted))));
    [Block::heading("Left out"), Block::table(&["Place", "Kind", "Text"], rows)].into_iter().chain(more).collect()
}
