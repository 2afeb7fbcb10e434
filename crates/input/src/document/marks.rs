//! The marks by which writers set off questions and answers: labels, numbers, bullets and question marks.

use super::notation;

const QUESTION_MARKS: [char; 3] = ['?', '？', '؟'];
const BULLETS: [char; 9] = ['-', '*', '+', '•', '◦', '▪', '●', '–', '\u{f0b7}'];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Question,
    /// `User:` and the like, which mark questions only in a document that has no plainer label.
    Speaker,
    Answer,
    Reference,
    Context,
}

/// In bytes.
const LONGEST_LABEL: usize = 24;
/// Longer labels stand before those that they begin with.
#[rustfmt::skip]
const LABELS: [(Role, &[&str]); 5] = [
    (Role::Reference, &["expected answer", "reference answer", "gold answer", "ideal answer", "ground truth"]),
    (Role::Question, &["question", "q", "frage", "pregunta", "pergunta", "domanda", "vraag", "fråga", "spørsmål",
        "spørgsmål", "kysymys", "pytanie", "otázka", "kérdés", "întrebare", "pitanje", "soru", "pertanyaan", "soalan",
        "câu hỏi", "ερώτηση", "вопрос", "питання", "запитання", "въпрос", "שאלה", "السؤال", "سؤال", "سوال", "प्रश्न",
        "คำถาม", "질문", "質問", "问题", "問題", "问", "問"]),
    (Role::Speaker, &["user", "prompt", "query", "human", "customer"]),
    (Role::Answer, &["ai answer", "ai response", "model answer", "answer", "ans", "assistant", "ai", "a", "response",
        "chatbot", "bot", "antwort", "respuesta", "réponse", "reponse", "rép", "resposta", "risposta", "r", "antwoord",
        "svar", "vastaus", "odpowiedź", "odpověď", "odpoveď", "válasz", "răspuns", "odgovor", "cevap", "yanıt",
        "jawaban", "jawapan", "trả lời", "απάντηση", "ответ", "відповідь", "отговор", "תשובה", "الجواب", "الإجابة",
        "جواب", "پاسخ", "उत्तर", "คำตอบ", "답변", "답", "回答", "答案", "答え", "答"]),
    (Role::Context, &["context"]),
];

/// A label such as `Q:`, `**Answer 3.**` or `## Question 2`.
#[derive(Debug, Clone)]
pub(super) struct Label {
    pub role: Role,
    /// `Q` or `A`, which also name quarters and choices.
    pub is_letter: bool,
    pub is_numbered: bool,
    /// What ends it, unless that is just a space or the end of the line.
    pub stop: Option<char>,
    pub rest: String,
}

pub(super) fn label(text: &str) -> Option<Label> {
    let text = bullet(text).unwrap_or(text).trim_start_matches(['#', '>', ' ', '\t']);
    let text = number(text).map_or(text, |(_, rest)| rest);
    let body = text.trim_start_matches(['*', '_']);
    let emphasis = &text[..text.len() - body.len()];
    let body = number(body).map_or(body, |(_, rest)| rest);
    let mut words = LABELS.iter().flat_map(|(role, words)| words.iter().map(move |word| (*role, *word)));
    let opening = body[..body.floor_char_boundary(LONGEST_LABEL)].to_lowercase();
    let (role, word) = words.find(|(_, word)| {
        opening.starts_with(word) && body.get(word.len()..).is_some_and(|rest| !rest.starts_with(char::is_alphabetic))
    })?;

    let after_word = &body[word.len()..];
    let digits = after_word.trim_start_matches([' ', '\u{a0}', '#']);
    let digits =
        digits.strip_prefix('.').filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit())).unwrap_or(digits);
    let after_number = skip_number(digits);
    let is_numbered = after_number.len() < digits.len();
    let rest = if is_numbered { after_number } else { after_word };
    // The emphasis closes before the stop, after it, or later in the line.
    let rest = if emphasis.is_empty() { rest.to_owned() } else { rest.replacen(emphasis, "", 1) };
    let spaced = rest.trim_start();
    let is_stop = |stop: &char| match stop {
        ':' | '：' => true,
        '.' | ')' | '-' | '–' | '—' => spaced[stop.len_utf8()..].chars().next().is_none_or(char::is_whitespace),
        _ => false,
    };
    let stop = spaced.chars().next().filter(is_stop);
    let rest = spaced[stop.map_or(0, char::len_utf8)..].trim().to_owned();
    let is_letter = word.len() == 1;
    let is_label = match (stop, role) {
        (Some(':' | '：'), _) => true,
        // `R - a language`, or a regulation's `R2`.
        _ if word == "r" && !matches!(stop, Some('.' | ')')) => false,
        (_, Role::Speaker | Role::Context) => false,
        (Some(_), _) => true,
        (None, _) if rest.is_empty() => !is_letter || is_numbered,
        (None, role) => is_numbered && role == Role::Question && asks(&rest),
    };
    is_label.then_some(Label { role, is_letter, is_numbered, stop, rest })
}

/// Past `12`, `2.1` or `10,000`.
pub(super) fn skip_number(text: &str) -> &str {
    let is_digit = |c: char| c.is_ascii_digit();
    let mut rest = text.trim_start_matches(is_digit);
    let is_thousands = |more: &&str| more.len() - more.trim_start_matches(is_digit).len() == 3;
    while rest.len() < text.len()
        && let Some(more) = rest
            .strip_prefix('.')
            .filter(|more| more.starts_with(is_digit))
            .or(rest.strip_prefix(',').filter(is_thousands))
    {
        rest = more.trim_start_matches(is_digit);
    }
    rest
}

/// The last part of a number such as `3.`, `3)`, `(3)` or `2.3`, and the text after it.
pub(super) fn number(text: &str) -> Option<(u32, &str)> {
    let text = text.trim_start();
    let text = text.strip_prefix('(').unwrap_or(text);
    let rest = skip_number(text);
    let digits = &text[..text.len() - rest.len()];
    // Many digits after a point are a fraction.
    let longest = if digits.contains('.') { 4 } else { 9 };
    let value = digits.rsplit('.').next().filter(|last| last.len() <= longest)?.replace(',', "").parse().ok()?;
    // `2.3 How…` is a number, and `2.3 million` is not.
    let bare = || Some(rest).filter(|rest| digits.contains('.') && rest.trim_start().starts_with(char::is_uppercase));
    let rest = rest.strip_prefix(['.', ')', '、']).or_else(bare)?;
    (!rest.trim().is_empty()).then_some((value, rest.trim_start()))
}

/// The text after a bullet.
pub(super) fn bullet(text: &str) -> Option<&str> {
    text.trim_start().strip_prefix(BULLETS).filter(|rest| rest.starts_with(char::is_whitespace)).map(str::trim_start)
}

/// Whether a line starts something of its own, and so is not the rest of the line before it.
pub(super) fn is_marked(text: &str) -> bool {
    let is_choice = matches!(text.trim_start().as_bytes(), [b'a'..=b'h' | b'A'..=b'H', b'.' | b')', b' ', ..]);
    let mut letters = text.trim_start().chars();
    let is_initial = letters.next().is_some_and(char::is_uppercase) && letters.next() == Some(':');
    is_choice || is_initial || bullet(text).is_some() || number(text).is_some() || label(text).is_some()
}

pub(super) fn indent(text: &str) -> usize {
    text.len() - text.trim_start().len()
}

/// Without Markdown's heading marks, bold, and italics around the whole.
pub(super) fn plain(text: &str) -> String {
    let text = text.trim().trim_start_matches(['#', '>']).trim_end_matches('#').trim();
    let text = bullet(text).unwrap_or(text);
    let lead = text.len() - number(text).map_or(text, |(_, rest)| rest).len();
    let (number, mut text) = text.split_at(lead);
    while let Some(inner) = ['*', '_'].iter().find_map(|&mark| text.strip_prefix(mark)?.strip_suffix(mark)) {
        text = inner;
    }
    format!("{number}{}", text.trim())
}

/// A question's own words: no label, number, bullet or line wraps.
pub(super) fn question_text(text: &str) -> String {
    let text = label(text)
        .filter(|label| matches!(label.role, Role::Question | Role::Speaker))
        .map_or(text.into(), |label| label.rest);
    let text = plain(&text);
    plain(number(&text).map_or(&text, |(_, rest)| rest)).lines().map(str::trim).collect::<Vec<_>>().join(" ")
}

/// Whether the text ends in a question mark.
pub(super) fn asks(text: &str) -> bool {
    notation::before_notes(text)
        .trim_end_matches(|c: char| c.is_whitespace() || "*_#\"”’')".contains(c))
        .ends_with(QUESTION_MARKS)
}

/// Where the first question in the text ends, if more text follows. The mark in a web address does not count.
pub(super) fn first_question_end(text: &str) -> Option<usize> {
    let ends = text.match_indices(QUESTION_MARKS).map(|(at, mark)| (at + mark.len(), mark));
    let mut ends = ends.filter(|(end, mark)| *mark != "?" || text[*end..].starts_with(char::is_whitespace));
    ends.next().map(|(end, _)| end).filter(|&end| !text[end..].trim().is_empty())
}

pub(super) fn holds_question(text: &str) -> bool {
    asks(text) || first_question_end(text).is_some()
}

/// Whether the text reads as something to be answered, even with no question mark: `Explain…`, `I forgot my password`.
pub(super) fn prompts(text: &str) -> bool {
    const OPENINGS: &str = "what how why when where who which can could should is are do does i my we explain describe \
        list summarize summarise compare define write draft calculate name give tell outline identify provide discuss \
        translate suggest please";
    let text = question_text(text);
    let (first, _) = text.split_once([' ', '\'', '’']).unwrap_or_default();
    holds_question(&text) || !text.ends_with(':') && OPENINGS.split(' ').any(|word| word.eq_ignore_ascii_case(first))
}

pub(super) fn ends_sentence(text: &str) -> bool {
    asks(text)
        || notation::before_notes(text)
            .trim_end_matches(|c: char| c.is_whitespace() || "*_\"”’')".contains(c))
            .ends_with(['.', '!', ':', '。', '！', '：'])
}
