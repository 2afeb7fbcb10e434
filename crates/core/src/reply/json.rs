//! JSON as models write it: single quotes, bare keys, raw line breaks, comments and trailing commas are taken.
//! Nothing is completed or guessed, and a repeated key is kept, since it may hold a second verdict.

use serde_json::{Map, Number, Value};

const MAX_DEPTH: usize = 32;

pub type Object = Vec<(String, Json)>;

#[derive(Debug, Clone, PartialEq)]
pub enum Json {
    Text(String),
    /// A number, constant or other unquoted value, as written.
    Bare(String),
    List(Vec<Json>),
    Object(Object),
}

impl Json {
    pub fn scalar(&self) -> Option<&str> {
        match self {
            Self::Text(text) | Self::Bare(text) => Some(text),
            _ => None,
        }
    }

    /// The value as a person would read it.
    pub fn text(&self) -> String {
        let nested = || self.to_value().map(|value| value.to_string()).unwrap_or_default();
        self.scalar().map_or_else(nested, String::from)
    }

    fn to_value(&self) -> Result<Value, &str> {
        Ok(match self {
            Self::Text(text) => text.as_str().into(),
            Self::Bare(word) => match word.as_str() {
                "true" | "True" => true.into(),
                "false" | "False" => false.into(),
                "null" | "None" => Value::Null,
                _ => word.parse::<Number>().map_or_else(|_| word.as_str().into(), Value::Number),
            },
            Self::List(items) => Value::Array(items.iter().map(Self::to_value).collect::<Result<_, _>>()?),
            Self::Object(object) => Value::Object(to_map(object)?),
        })
    }
}

/// Fails with a key that has two different values.
pub fn to_map(object: &Object) -> Result<Map<String, Value>, &str> {
    let mut map = Map::new();
    for (key, value) in object {
        let value = value.to_value()?;
        if map.get(key).is_some_and(|earlier| *earlier != value) {
            return Err(key);
        }
        map.insert(key.clone(), value);
    }
    Ok(map)
}

/// Parses the object that `text` opens with. Also gives the bytes read, whether or not they made an object.
pub fn object(text: &str) -> (Option<Object>, usize) {
    let mut parser = Parser { rest: text };
    (parser.object(0), text.len() - parser.rest.len())
}

struct Parser<'a> {
    rest: &'a str,
}

impl Parser<'_> {
    fn skip_blanks(&mut self) {
        self.rest = self.rest.trim_start();
        while self.rest.starts_with("//") {
            self.rest = self.rest.split_once('\n').map_or("", |(_, rest)| rest.trim_start());
        }
    }

    fn eat(&mut self, c: char) -> bool {
        self.skip_blanks();
        self.rest.strip_prefix(c).map(|rest| self.rest = rest).is_some()
    }

    fn object(&mut self, depth: usize) -> Option<Object> {
        self.eat('{').then_some(())?;
        let mut object = Vec::new();
        while !self.eat('}') {
            let key = self.string(|_| true).or_else(|| self.bare(|c| c.is_alphanumeric() || c == '_'))?;
            self.eat(':').then_some(())?;
            object.push((key, self.value(depth + 1)?));
            self.eat(',');
        }
        Some(object)
    }

    fn value(&mut self, depth: usize) -> Option<Json> {
        self.skip_blanks();
        match self.rest.chars().next().filter(|_| depth < MAX_DEPTH)? {
            '{' => self.object(depth).map(Json::Object),
            '[' => {
                self.eat('[');
                let mut items = Vec::new();
                while !self.eat(']') {
                    items.push(self.value(depth + 1)?);
                    self.eat(',');
                }
                Some(Json::List(items))
            }
            '"' | '\'' | '“' => self.string(ends_value).map(Json::Text),
            _ => self.bare(|c| c.is_alphanumeric() || "+-./%_".contains(c)).map(Json::Bare),
        }
    }

    fn bare(&mut self, allowed: impl Fn(char) -> bool) -> Option<String> {
        let (word, rest) = self.rest.split_at(self.rest.find(|c| !allowed(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        (!word.is_empty()).then(|| word.into())
    }

    /// A quotation mark ends the string only where `ends` accepts what follows: models forget to escape inner ones.
    fn string(&mut self, ends: fn(&str) -> bool) -> Option<String> {
        let open = self.rest.chars().next().filter(|c| matches!(c, '"' | '\'' | '“'))?;
        let close = if open == '“' { '”' } else { open };
        let body = &self.rest[open.len_utf8()..];
        self.rest = "";
        let (end, _) = body.match_indices(close).find(|(at, _)| {
            let escaped = body[..*at].bytes().rev().take_while(|byte| *byte == b'\\').count() % 2 == 1;
            !escaped && ends(&body[at + close.len_utf8()..])
        })?;
        self.rest = &body[end + close.len_utf8()..];
        Some(unescape(&body[..end]))
    }
}

fn ends_value(rest: &str) -> bool {
    let next = rest.trim_start();
    match next.strip_prefix(',').map(str::trim_start) {
        Some(next) => {
            let past_word = next.trim_start_matches(|c: char| c.is_alphanumeric() || "_.-".contains(c));
            next.starts_with(['"', '\'', '“', '{', '[', '/'])
                || past_word.trim_start().starts_with([':', ',', ']', '}'])
        }
        None => {
            next.starts_with(['}', ']']) || next.starts_with("//") || rest.starts_with('\n') && next.starts_with('"')
        }
    }
}

fn unescape(body: &str) -> String {
    if !body.contains('\\') {
        return body.into();
    }
    let strict = serde_json::from_str(&format!("\"{body}\""));
    strict.unwrap_or_else(|_| body.replace("\\\"", "\"").replace("\\'", "'").replace("\\n", "\n"))
}
