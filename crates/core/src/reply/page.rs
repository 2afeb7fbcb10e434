//! A reply laid out for reading: its lines without markup, and its JSON objects.

use std::ops::Range;

use super::{
    Unreadable,
    json::{self, Json, Object},
    judged::Judged,
    markup,
    words::{has_words, head, narrow, pattern},
};

pub const BROKEN_JSON: &str = "the judge's reply holds JSON that is malformed or incomplete";
/// Stands in a line for a JSON object.
pub const OBJECT: char = '\u{FFFC}';
/// Each object is searched for in the judged text, so their number bounds the time.
const MAX_OBJECTS: usize = 128;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Setting {
    Open,
    Fenced,
    BlockQuote,
}

/// A line that says something.
#[derive(Debug, Clone)]
pub struct Line {
    pub index: usize,
    pub raw: String,
    /// In lower case, without emphasis, bullets or typographic characters.
    pub plain: String,
    pub setting: Setting,
    pub opens_paragraph: bool,
    /// Its objects, as indexes into the page's.
    pub objects: Range<usize>,
}

#[derive(Debug, Default)]
pub struct Page {
    /// Empty when the reply is one JSON object.
    pub lines: Vec<Line>,
    pub objects: Vec<Object>,
    /// An object of the judge's own did not parse, so those that did may be pieces of it.
    pub broken_json: bool,
    /// The objects are parts of one that is known to be the judge's own.
    pub vouched: bool,
}

impl Page {
    pub fn new(text: &str, judged: &Judged) -> Result<Self, Unreadable> {
        let text = text.trim_start_matches('\u{FEFF}').trim();
        if let (Some(object), read) = json::object(text)
            && read == text.len()
        {
            return Ok(Self { objects: vec![object], ..Self::default() });
        }
        let mut page = Self::default();
        let text = page.take_objects(&markup::without_thinking(text, judged)?.replace(OBJECT, ""), judged)?;
        page.take_lines(&markup::tables_as_labels(markup::tags_as_labels(text), judged));
        match page.lines.as_slice() {
            [] => return Err(Unreadable::because("the judge's reply is empty")),
            [only]
                if only.setting == Setting::Open
                    && !only.objects.is_empty()
                    && page.objects.len() == 1
                    && !has_words(&only.plain) =>
            {
                page.lines.clear()
            }
            _ => {}
        }
        Ok(page)
    }

    /// The objects that the judge wrote itself. A bare grade that is the whole reply is its own, whoever else wrote one.
    pub fn own_objects(&self, judged: &Judged) -> impl Iterator<Item = &Object> {
        self.objects.iter().filter(|object| {
            self.vouched || !judged.holds_object(object) || self.lines.is_empty() && is_bare(object, judged)
        })
    }

    /// Moves the objects of `text` into the page, and leaves a mark for each.
    fn take_objects(&mut self, text: &str, judged: &Judged) -> Result<String, Unreadable> {
        let (mut out, mut rest, mut tried) = (String::new(), text, 0);
        while rest.contains('{')
            && let Some(start) = pattern!(r#"\{\s*(?://.*\s*)?(?:["'“][^\n"'{}]*["'”]|[A-Za-z_]+) *:"#).find(rest)
        {
            tried += 1;
            if tried > MAX_OBJECTS {
                return Err(Unreadable::because(format!("the judge's reply holds over {MAX_OBJECTS} JSON objects")));
            }
            out.push_str(&rest[..start.start()]);
            rest = &rest[start.start()..];
            let (object, read) = json::object(rest);
            if let Some(object) = object {
                self.objects.push(object);
                out.push(OBJECT);
            } else {
                let opening = head(rest[..read].lines().take(2).last().unwrap_or_default(), 24);
                let is_own =
                    start.as_str().contains(['"', '\'', '“']) && !(judged.holds_exactly("{") && judged.holds(opening));
                if is_own && !has_words(&out.replace("json", "")) {
                    return Err(Unreadable::because(BROKEN_JSON));
                }
                self.broken_json |= is_own;
                out.push_str(&rest[..read]);
            }
            rest = &rest[read..];
        }
        // An unescaped quotation can close an object early, and leave its real grade behind.
        self.broken_json |=
            !self.objects.is_empty() && rest.contains('}') && pattern!(r#"" *:[^{}]*\}"#).is_match(rest);
        Ok(out + rest)
    }

    fn take_lines(&mut self, text: &str) {
        let (mut fenced, mut opens_paragraph, mut objects) = (false, true, 0);
        for raw in text.lines().flat_map(|line| line.split('\r')) {
            let trimmed = raw.trim();
            let marks = raw.matches(OBJECT).count();
            let is_fence =
                (trimmed.starts_with("```") || trimmed.starts_with("~~~")) && !trimmed.contains([' ', ':', OBJECT]);
            fenced ^= is_fence;
            if is_fence || !has_words(raw) && marks == 0 {
                opens_paragraph = true;
                continue;
            }
            let setting = match (trimmed.starts_with('>'), fenced) {
                (true, _) => Setting::BlockQuote,
                (_, true) => Setting::Fenced,
                _ => Setting::Open,
            };
            let (index, plain, raw) = (self.lines.len(), plain(trimmed), raw.trim_end().into());
            self.lines.push(Line { index, raw, plain, setting, opens_paragraph, objects: objects..objects + marks });
            objects += marks;
            opens_paragraph = false;
        }
        // A fence around the whole reply quotes nothing.
        if self.lines.iter().all(|line| line.setting == Setting::Fenced) {
            self.lines.iter_mut().for_each(|line| line.setting = Setting::Open);
        }
    }
}

/// Whether an object holds a grade and no words of explanation, and is not all that a judged text says.
pub fn is_bare(object: &Object, judged: &Judged) -> bool {
    let is_short = |value: &Json| match value {
        Json::Object(inner) => is_bare(inner, judged),
        Json::List(items) => items.is_empty(),
        Json::Text(text) | Json::Bare(text) => !text.contains(' ') && text.len() <= 6,
    };
    object.iter().all(|(_, value)| is_short(value)) && !judged.is(&written(object))
}

/// The keys and values of an object, run together.
pub fn written(object: &Object) -> String {
    object.iter().map(|(key, value)| format!("{key} {} ", value.text())).collect()
}

fn plain(line: &str) -> String {
    let mut line = line.trim_start_matches(['#', '>', '•', ' ']).trim_start_matches("- ").to_owned();
    if line.contains(['<', '~']) {
        line = pattern!(r"~~[^~]+~~|</?(?:b|i|em|strong|p|br ?/?)>|<\|[a-z_]+\|>|</s>").replace_all(&line, "").into();
    }
    let mut text = String::with_capacity(line.len());
    let mut chars = line.chars().map(narrow).peekable();
    while let Some(c) = chars.next() {
        match c {
            '*' if text.ends_with(char::is_numeric) && chars.peek().is_some_and(|next| next.is_numeric()) => {
                text.push(c)
            }
            '*' | '\\' | '\u{200B}' | '\u{FE0F}' => {}
            ' ' | '_' if text.is_empty() || text.ends_with(' ') => {}
            '_' => text.push(' '),
            '—' => text.push_str(if text.ends_with(' ') { "- " } else { " - " }),
            '。' => text.push_str(". "),
            _ if c.is_ascii() => text.push(c.to_ascii_lowercase()),
            _ => text.extend(c.to_lowercase()),
        }
    }
    text.truncate(text.trim_end().len());
    text
}
