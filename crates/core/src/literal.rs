//! Lists and objects that are written out as text, in JSON or as Python prints them.

use serde_json::Value;

/// The most values that one text is parsed into.
pub const MOST_VALUES: usize = 2_000_000;

/// Tells the bytes of JSON that are within a string from those that are not.
#[derive(Default)]
pub struct Strings {
    is_inside: bool,
    is_escaped: bool,
}

impl Strings {
    pub fn is_outside(&mut self, byte: u8) -> bool {
        let was_escaped = std::mem::replace(&mut self.is_escaped, false);
        match byte {
            b'"' if !was_escaped => self.is_inside = !self.is_inside,
            b'\\' if !was_escaped => self.is_escaped = self.is_inside,
            _ => return !self.is_inside,
        }
        false
    }
}

/// Whether `json` holds more than about `limit` values, told without parsing it.
pub fn has_more_values(json: &str, limit: usize) -> bool {
    let mut strings = Strings::default();
    let mut marks = json.bytes().filter(|byte| strings.is_outside(*byte) && b",[{".contains(byte));
    json.len() > limit && marks.nth(limit).is_some()
}

/// The list or the object that is the whole of `text`.
pub fn parse(text: &str) -> Option<Value> {
    let text = Some(text.trim()).filter(|text| text.starts_with(['[', '{']) && text.ends_with([']', '}']))?;
    if has_more_values(text, MOST_VALUES) {
        return None;
    }
    serde_json::from_str(text).ok().or_else(|| serde_json::from_str(&python_to_json(text)?).ok())
}

/// Respells a Python literal, as pandas writes into a CSV file and `str` into a log.
fn python_to_json(literal: &str) -> Option<String> {
    let mut json = String::with_capacity(literal.len());
    let mut rest = literal;
    while let Some(open) = rest.find(['\'', '"']) {
        let between = &rest[..open];
        // NumPy prints an array's items with no commas.
        let comma = if between.trim().is_empty() { "," } else { "" };
        json += &(constants(between) + comma);
        let (text, after) = python_string(&rest[open..])?;
        json += &Value::from(text).to_string();
        rest = after;
    }
    Some(json + &constants(rest))
}

fn constants(code: &str) -> String {
    code.replace("None", "null").replace("True", "true").replace("False", "false")
}

/// The string literal at the start of `code`, and what follows it.
fn python_string(code: &str) -> Option<(String, &str)> {
    let mut chars = code.chars();
    let quote = chars.next()?;
    let mut text = String::new();
    loop {
        text.push(match chars.next()? {
            '\\' => match chars.next()? {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                'x' => code_point(&mut chars, 2)?,
                'u' => code_point(&mut chars, 4)?,
                'U' => code_point(&mut chars, 8)?,
                escaped @ ('\\' | '\'' | '"') => escaped,
                _ => return None,
            },
            end if end == quote => return Some((text, chars.as_str())),
            other => other,
        });
    }
}

fn code_point(chars: &mut std::str::Chars, digits: usize) -> Option<char> {
    char::from_u32(u32::from_str_radix(&chars.take(digits).collect::<String>(), 16).ok()?)
}
