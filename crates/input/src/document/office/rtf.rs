//! Marks the raised, lowered, hidden and deleted text of an RTF file.

use crate::document::notation::{CLOSER, Effect};

/// The least shift that makes a script of text, in half points. Less only aligns it.
const SHIFT: i64 = 2;

#[derive(Clone, Copy, Default)]
struct Group {
    script: Option<Effect>,
    is_deleted: bool,
    is_hidden: bool,
    /// Whether it holds names, codes or a formula, and no running text.
    is_data: bool,
}

impl Group {
    fn effect(self) -> Option<Effect> {
        if self.is_deleted || self.is_hidden { Some(Effect::Struck) } else { self.script }.filter(|_| !self.is_data)
    }

    fn apply(&mut self, word: &[u8], number: Option<i64>) {
        let is_on = number != Some(0);
        match word {
            b"super" => self.script = is_on.then_some(Effect::Raised),
            b"sub" => self.script = is_on.then_some(Effect::Lowered),
            b"up" if number.is_none_or(|shift| shift >= SHIFT) => self.script = Some(Effect::Raised),
            b"dn" if number.is_none_or(|shift| shift >= SHIFT) => self.script = Some(Effect::Lowered),
            b"up" | b"dn" | b"nosupersub" => self.script = None,
            b"deleted" | b"mvf" => self.is_deleted = is_on,
            b"v" => self.is_hidden = is_on,
            b"plain" | b"footnote" => *self = Self { is_data: self.is_data, ..Self::default() },
            b"stylesheet" | b"listtable" | b"fldinst" | b"bkmkstart" | b"pict" | b"objdata" | b"mmath" => {
                self.is_data = true;
            }
            _ => {}
        }
    }
}

pub(super) fn mark(mut rest: &[u8]) -> Vec<u8> {
    let mut marked = Vec::with_capacity(rest.len());
    let (mut group, mut outer, mut open) = (Group::default(), Vec::new(), None);
    while let [first, ..] = rest {
        let (length, word, number) = token(rest);
        let is_text = match word {
            b"" => !b"{}".contains(first) && !rest.starts_with(br"\*"),
            _ => matches!(word, b"u" | b"endash" | b"emdash" | b"lquote" | b"rquote" | b"ldblquote" | b"rdblquote"),
        };
        let effect = group.effect().filter(|_| is_text);
        if effect != open && !b"\r\n".contains(first) {
            for mark in open.map(|_| CLOSER).into_iter().chain(effect.map(Effect::opener)) {
                marked.extend(format!(r"{{\uc0\u{} }}", mark as u16 as i16).bytes());
            }
            open = effect;
        }
        match first {
            b'{' => outer.push(group),
            b'}' => group = outer.pop().unwrap_or_default(),
            _ => group.apply(word, number),
        }
        marked.extend(&rest[..length]);
        rest = &rest[length..];
    }
    marked
}

/// The length of the first token, and its word and number if it is a control word.
fn token(bytes: &[u8]) -> (usize, &[u8], Option<i64>) {
    let Some(control) = bytes.strip_prefix(br"\") else { return (1, b"", None) };
    let (word, rest) = control.split_at(control.iter().take_while(|byte| byte.is_ascii_alphabetic()).count());
    if word.is_empty() {
        return (bytes.len().min(2), b"", None);
    }
    let sign = usize::from(matches!(rest, [b'-', b'0'..=b'9', ..]));
    let (digits, rest) = rest.split_at(sign + rest[sign..].iter().take_while(|byte| byte.is_ascii_digit()).count());
    let number = str::from_utf8(digits).ok().and_then(|digits| digits.parse().ok());
    let data = number.filter(|_| word == b"bin").map_or(0, |length: i64| length.max(0) as usize);
    let length = bytes.len() - rest.len() + usize::from(rest.starts_with(b" "));
    (length.saturating_add(data).min(bytes.len()), word, number)
}
