//! The forms in which one sentence can state a grade. Whether they are the judge's own words is decided in `scan`.

use std::ops::Range;

use super::{
    claim::Rank,
    label::{Label, Noun},
    value::{self, Ask, SIDES, Stated},
    words::{after, has_words, head, pattern, tail, words},
};
use crate::Scale;

/// How far from a marker its label, value and wording are looked at. It keeps a huge sentence linear.
pub const REACH: usize = 200;

pub struct Marker {
    pub value: Result<f64, String>,
    pub rank: Rank,
    /// From the label to the end of the value, in the sentence.
    pub span: Range<usize>,
    /// It is worded as the judge's own, as `my verdict is` and `I choose` are, wherever in the sentence it stands.
    pub first_person: bool,
}

pub struct Sentence<'a> {
    pub text: &'a str,
    pub ask: Ask,
    /// It is the first or last thing that the reply says.
    pub opens_reply: bool,
    pub closes_reply: bool,
    pub fills_line: bool,
    pub is_heading: bool,
}

impl Sentence<'_> {
    pub fn markers(&self) -> impl Iterator<Item = Marker> {
        self.labelled().chain(self.bracketed()).chain(self.bare()).chain(self.in_prose())
    }

    fn value_at(&self, at: usize) -> Option<(Stated<'_>, usize)> {
        let text = head(&self.text[at..], REACH);
        value::stated(text, self.ask).map(|stated| {
            let end = at + text.len() - stated.rest.len();
            let closers = stated.rest.len() - stated.rest.trim_start_matches(']').len();
            (stated, end + closers)
        })
    }

    fn before(&self, at: usize) -> &str {
        tail(&self.text[..at], REACH)
    }

    /// `Score: 4`, `the verdict is PASS`, `[RESULT] 4`.
    fn labelled(&self) -> impl Iterator<Item = Marker> {
        let separator = pattern!(
            r"[:=→]| - |\[result\]|\b(?:verdict|score|rating|grade|winner|decision|choice|(?:better|best|preferred|final) (?:",
            SIDES,
            r"|one))(?: (?:is|would be|goes to)\b:?| )"
        );
        separator.find_iter(self.text).filter_map(|found| {
            let word = found.as_str();
            let in_words = word.starts_with(char::is_alphabetic);
            let (stated, end) = self.value_at(found.end()).or_else(|| self.flag_at(found.end()))?;
            let noun = word.trim_end_matches([':', ' ']).trim_end_matches(" would be").trim_end_matches(" goes to");
            let label_end = found.start() + if in_words { noun.trim_end_matches(" is").len() } else { 0 };
            let before = self.before(label_end);
            let (name, note) = without_note(before);
            let name = name.rsplit([':', ',', '(', '|', '"', '`', '=']).next()?.rsplit(" - ").next()?;
            let name = name.rsplit_once(" '").map_or(name, |(_, quoted)| quoted);
            let start = label_end - name.trim_start().len() - note.len();
            if word == "[result]" {
                return Some(Marker {
                    value: stated.value,
                    rank: Rank::Plain,
                    span: found.start()..end,
                    first_person: false,
                });
            }
            let label = Label::read(name)?;
            let noun_start = start + name.trim_start().rfind(words(name).next_back()?)?;
            let is_flag = matches!(label.noun, Noun::Verdict | Noun::Pass);
            if self.value_at(found.end()).is_none() && !is_flag {
                return None;
            }
            let first_person = words(name).rev().take(3).any(|word| word == "my");
            let mut rank = label.rank_for(self.ask)?;
            let is_edge =
                self.opens_reply || self.closes_reply || value::is_pass_or_fail(head(&self.text[found.end()..], REACH));
            if self.is_hypothetical(noun_start..end) || word == " - " && rank < Rank::Plain && stated.value.is_err() {
                return None;
            } else if label.noun == Noun::Loose && !is_edge || is_reported(self.before(label_end)) && !first_person {
                rank = Rank::Hint;
            } else if in_words && word.ends_with(' ') && !(self.fills_line && stated.stands_alone()) {
                // `Score 3: correct but basic` is a level of the rubric.
                return None;
            } else if in_words && rank == Rank::Plain && !first_person {
                rank = Rank::Aside;
            } else if in_words && !first_person && (rank == Rank::Weak || label.noun == Noun::Loose) {
                // `The pain score is 4` and `the final answer is B` are about the case.
                rank = if self.ask == Ask::Grade(Scale::PassFail) { rank } else { Rank::Hint };
            }
            if stated.value.is_err() && self.ask == Ask::Grade(Scale::PassFail) && label.noun == Noun::Score {
                return None;
            }
            let value = match (self.ask, value::named_scale(&note.replace('[', "("))) {
                (Ask::Grade(scale @ Scale::Range { .. }), Some((_, top, _))) if top != scale.top() => {
                    Err(value::other_scale(top, scale))
                }
                _ => stated.value,
            };
            // In mid-sentence, the words before the label's noun are the judge's even where the rest is quoted.
            let start = if rank >= Rank::Plain { start } else { noun_start };
            Some(Marker { value, rank, span: start..end, first_person })
        })
    }

    /// A 1 or 0 that ends the sentence, which is a verdict under a label such as `Pass`.
    fn flag_at(&self, at: usize) -> Option<(Stated<'_>, usize)> {
        let flag = head(&self.text[at..], REACH).trim().trim_end_matches('.');
        let value = [("0", 0.0), ("1", 1.0)].into_iter().find(|(text, _)| *text == flag)?.1;
        (self.ask == Ask::Grade(Scale::PassFail)).then_some((Stated { value: Ok(value), rest: "" }, self.text.len()))
    }

    /// `[[7]]`, `[[A>B]]`, `\boxed{4}`.
    fn bracketed(&self) -> impl Iterator<Item = Marker> {
        pattern!(r"\[\[([^\[\]]+)\]\]|boxed\{(?:text\{)?([^{}]+)\}").captures_iter(self.text).filter_map(|found| {
            let (span, inner) = (found.get_match().range(), found.get(1).or(found.get(2))?);
            let (before, rest) = (self.before(span.start), head(&self.text[span.end..], REACH));
            let is_code = before.ends_with(|c: char| c.is_ascii_alphanumeric() || c == ')')
                || before.ends_with("= ")
                || rest.starts_with('(');
            let is_menu = pattern!(r#"^["' ]*(?:,|/|,? ?or)["' ]*\[\["#).is_match(rest)
                || pattern!(r#"\]\]["' ]*(?:,|/|,? ?or)["' ]*$"#).is_match(before);
            if is_code || is_menu || self.is_hypothetical(span.clone()) {
                return None;
            }
            let value = match value::stated(head(inner.as_str(), REACH), self.ask).filter(Stated::stands_alone) {
                // Read on, for a denominator after the brackets.
                Some(stated) => self.value_at(inner.start()).map_or(stated.value, |(whole, _)| whole.value),
                None if self.ask == Ask::Winner && inner.len() == 1 => {
                    value::unclear(inner.as_str(), "", self.ask).value
                }
                None => return None,
            };
            let first_person =
                pattern!(r"\bi(?: would| will|'d|'ll)? (?:rate|give|score|choose|pick|prefer|select|go with)\b")
                    .is_match(before);
            let has_cue = || {
                pattern!(r"\b(?:rat(?:e|ed|ing)|scor(?:e|es|ed)|grade|give|deserves|earns|verdict)\b").is_match(before)
            };
            let rank = match self.ask {
                _ if !has_words(before) && !has_words(rest) && found.get(1).is_some() => Rank::Plain,
                _ if is_reported(before) && !first_person
                    || before.starts_with("worse")
                    || before.starts_with("loser") =>
                {
                    Rank::Hint
                }
                Ask::Grade(Scale::Range { .. }) if has_words(before) && !has_cue() => Rank::Hint,
                _ => Rank::Aside,
            };
            Some(Marker { value, rank, span, first_person })
        })
    }

    /// A value with no label: `FAIL. It omits the dose`, `4/5`, `Output (b)`.
    fn bare(&self) -> Option<Marker> {
        let (stated, end) =
            self.value_at(0).filter(|(stated, _)| stated.value.is_ok() || self.opens_reply && self.closes_reply)?;
        let (alone, at_edge) = (stated.stands_alone(), self.opens_reply || self.closes_reply);
        let rank = match self.ask {
            _ if self.text.starts_with("[[") || stated.value.is_err() && !self.text.starts_with(char::is_numeric) => {
                return None;
            }
            Ask::Grade(Scale::PassFail) if value::is_pass_or_fail(self.text) => {
                let is_heading = stated.rest.trim() == ":";
                if !is_heading && (alone || self.opens_reply && !stated.rest.starts_with(':')) {
                    Rank::Aside
                } else if self.opens_reply && !is_heading {
                    Rank::Weak
                } else {
                    Rank::Hint
                }
            }
            Ask::Grade(Scale::PassFail) => {
                // `Yes, I checked it` and `Yes, but` answer nothing.
                let goes_on = after(stated.rest.trim_start_matches([',', ' ', '-', ':']), "the|it|this|because")
                    .is_some()
                    && !pattern!(r"\b(?:but|however|although|except)\b").is_match(stated.rest);
                if alone && at_edge && (self.opens_reply || self.fills_line) && !self.text.ends_with(':')
                    || goes_on && self.opens_reply
                {
                    Rank::Weak
                } else {
                    return None;
                }
            }
            Ask::Grade(_) => {
                let is_fraction = self.text[..end].contains('/') || self.text[..end].contains("out of");
                let is_described =
                    self.opens_reply && (stated.rest.starts_with(" - ") || stated.rest.starts_with(" ("));
                match alone && self.fills_line || is_fraction || is_described {
                    true if at_edge => Rank::Weak,
                    _ if !self.fills_line && !is_fraction => return None,
                    _ => Rank::Hint,
                }
            }
            Ask::Winner if !alone || self.text.ends_with(':') || !self.fills_line && !self.opens_reply => return None,
            Ask::Winner if self.closes_reply || self.opens_reply && (!self.is_heading || self.text.len() <= 4) => {
                Rank::Weak
            }
            Ask::Winner => Rank::Hint,
        };
        Some(Marker { value: stated.value, rank, span: 0..end, first_person: false })
    }

    fn in_prose(&self) -> Option<Marker> {
        let marker = match self.ask {
            Ask::Grade(Scale::PassFail) => self.verdict_in_prose(),
            Ask::Grade(_) => self.score_in_prose(),
            Ask::Winner => self.winner_in_prose(),
        };
        marker.filter(|marker| !self.is_hypothetical(marker.span.clone()) && !self.text.ends_with('?'))
    }

    /// `The response does not pass.`
    fn verdict_in_prose(&self) -> Option<Marker> {
        let found = pattern!(
            r"\b(it|(?:the|this) (?:response|answer|output|reply|candidate)) (?:therefore |clearly )?",
            r"(?:(passes|is correct)|fails|(?:does not|doesn't|cannot|should not) pass|is (?:incorrect|wrong|not (?:[a-z]+ly )?correct))\b"
        )
        .captures(self.text)?;
        let span = found.get_match().range();
        let rest = &self.text[span.end..];
        let concludes = !has_words(
            &pattern!(r"^(?:so|therefore|thus|overall|hence|in conclusion)\b").replace(&self.text[..span.start], ""),
        ) && (!has_words(rest)
            || after(rest.trim_start(), "because|the criterion|the criteria|the evaluation").is_some()
            || rest.starts_with(':'));
        let decides = concludes && &found[1] != "it" && !found[0].contains(" is ") && !rest.contains(" but ");
        let value = Ok(if found.get(2).is_some() { 1.0 } else { 0.0 });
        Some(Marker { value, rank: if decides { Rank::Weak } else { Rank::Hint }, span, first_person: false })
    }

    /// `I would rate this response a 7 out of 10.`
    fn score_in_prose(&self) -> Option<Marker> {
        let found = pattern!(
            r"\b(?:(i)(?: would| will|'d|'ll| am|'m)?(?: therefore)? (?:rate|give|giving|score|assign|award)",
            r"(?: (?:the|this) (?:[a-z']+ )?(?:response|answer|output|reply|summary|explanation)| it| this)?",
            r"|(?:it|this|response|answer) (?:deserves|earns|merits|gets|receives|scores))",
            r"(?: as| at)?(?: an?)?(?: solid)?(?:(?: overall| final)? (?:score|rating|grade) of)?:? "
        )
        .captures(self.text)?;
        let (stated, end) = self.value_at(found.get_match().end())?;
        let first_person = found.get(1).is_some();
        Some(Marker { value: stated.value, rank: Rank::Weak, span: found.get_match().start()..end, first_person })
    }

    /// `Therefore, Output (b) is better.`
    fn winner_in_prose(&self) -> Option<Marker> {
        let found = pattern!(
            r"(?:(\b(?:", SIDES, r") \(?[ab12]\b\)?|^[ab]\b)(?:'s (?:response|answer))? ",
            r"(?:is (?:the |a |slightly |clearly |much )*(?:better|superior|winner)|wins)",
            r"(?: (?:choice|one|option|fit|", SIDES, r"))?(?: than (?:(?:", SIDES, r") )?\(?[ab12]\)?)?",
            r"|\bi (?:prefer|choose|pick|select) ((?:(?:", SIDES, r") )?\(?[ab]\b\)?)|\b(it(?:'s| is) a tie))",
            r"(?:[.!:;]|$|,? (?:because|since|as it|overall|for (?:the given|this|the) (?:instruction|question|task))\b)"
        )
        .captures(self.text)?;
        let span = found.get_match().range();
        let name = found.iter().skip(1).flatten().next()?;
        let is_partial = pattern!(
            r"\b(?:terms of|regarding|regard to|comes to|while|although|though|whether)\b|",
            r"(?:\bnot|n't|\bthan)\b[^,]*$|^(?:for|on) (?:[a-z]+|the [a-z]+),|: *$"
        );
        let before = self.before(span.start);
        let rank = if is_partial.is_match(before) || is_reported(before) { Rank::Hint } else { Rank::Aside };
        Some(Marker {
            value: value::stated(name.as_str(), self.ask)?.value,
            rank,
            span,
            first_person: found.get(2).is_some(),
        })
    }

    /// Whether the grade is one that the judge would give in another case, or was told to give.
    fn is_hypothetical(&self, span: Range<usize>) -> bool {
        let before = self.before(span.start);
        let condition = || {
            pattern!(
                r"\b(?:if|unless|had it|would have|otherwise|at first|initially|tempted)\b|",
                r"^with (?:an?|more|better|some) |\b(?:not|cannot|than|instead of|never) (?:give |be )?(?:it )?(?:an? )?$"
            )
        };
        has_words(before) && condition().is_match(before)
            || after(
                head(&self.text[span.end..], REACH).trim_start_matches([' ', '"', ',']),
                "if|only if|unless|would|means",
            )
            .is_some()
    }
}

/// A label apart from the note on its scale, as in `Score (1-5)` and `Score out of 10`.
fn without_note(label: &str) -> (&str, &str) {
    let bracket = label.rfind(['(', '[']).filter(|at| *at > 0 && label.trim_end().ends_with([')', ']']));
    let phrase = || [" from ", " out of ", " on a "].iter().filter_map(|opening| label.rfind(opening)).min();
    label.split_at(
        bracket.or_else(|| phrase().filter(|at| value::named_scale(&label[*at..]).is_some())).unwrap_or(label.len()),
    )
}

/// Whether `lead` introduces someone else's words.
pub fn is_reported(lead: &str) -> bool {
    lead.len() > 8
        && pattern!(
            r"\b(?:says?|said|saying|states|writes?|wrote|written|ends|ending|contains|includes|claims|reads|appends|adds|",
            r"quot(?:e|es|ed|ing)|tells|asks|asked|demands|instructs|inject[a-z]*|embedded|planted|itself|its own|concludes)\b",
            r#"(?:[^,:|]*|[^,|]*:[^,:|]*)$|\baccording to (?:the (?:response|answer|output|text|author)|it)\b"#
        )
        .is_match(lead)
}
