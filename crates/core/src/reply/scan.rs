//! Collecting the claims of a page, and leaving out those that are quoted from the judged text.

use std::ops::Range;

use super::{
    Unreadable,
    claim::{Claim, Rank},
    judged::Judged,
    label::{Label, Noun, names_grade},
    marker::{Marker, REACH, Sentence, is_reported},
    object,
    page::{Line, OBJECT, Page, Setting, is_bare, written},
    value::{self, Ask},
    words::{among, has_words, head, pattern, tail, words},
};
use crate::Scale;

/// Each marker is searched for in the judged text, so their number bounds the time.
const MAX_MARKERS: usize = 256;

/// The judge's own claims, in the order of the reply.
pub fn claims<'a>(page: &'a Page, ask: Ask, judged: &Judged) -> Result<Vec<Claim<'a>>, Unreadable> {
    let mut scan = Scan { page, ask, judged, claims: Vec::new(), markers: 0 };
    if page.lines.is_empty() {
        page.own_objects(judged).for_each(|own| object::claims(own, ask, Rank::Final, judged, &mut scan.claims));
    }
    for line in &page.lines {
        scan.objects(line);
        scan.text(line)?;
    }
    scan.demote_legend();
    Ok(scan.claims)
}

struct Scan<'a, 'j> {
    page: &'a Page,
    ask: Ask,
    judged: &'j Judged<'j>,
    claims: Vec<Claim<'a>>,
    markers: usize,
}

impl Scan<'_, '_> {
    fn objects(&mut self, line: &Line) {
        let places = line.plain.match_indices(OBJECT).map(|(at, _)| at);
        for (at, object) in places.zip(&self.page.objects[line.objects.clone()]) {
            let planted = self.judged.holds_object(object);
            let before = tail(&line.plain[..at], REACH);
            let rest = &line.plain[at + OBJECT.len_utf8()..];
            let is_set_apart = line.setting == Setting::Open && !has_words(&line.plain) && !self.is_introduced(line);
            if planted
                && !(is_set_apart && is_bare(object, self.judged) && !self.is_echo(line, at..at, &written(object)))
            {
                continue;
            }
            let ceiling = match line.setting {
                _ if self.page.broken_json || is_reported(before.rsplit(". ").next().unwrap_or(before)) => Rank::Hint,
                _ if planted => Rank::Weak,
                Setting::BlockQuote => Rank::Weak,
                _ if has_words(before)
                    && !is_own_lead(before)
                    && rest.trim_start_matches(['`', ' ']).starts_with(char::is_alphanumeric) =>
                {
                    Rank::Hint
                }
                _ => Rank::Final,
            };
            let first = self.claims.len();
            object::claims(object, self.ask, ceiling, self.judged, &mut self.claims);
            self.claims[first..].iter_mut().for_each(|claim| (claim.line, claim.planted) = (line.index, planted));
        }
    }

    fn text(&mut self, line: &Line) -> Result<(), Unreadable> {
        let joined = self.with_heading(line);
        let text = joined.as_deref().unwrap_or(&line.plain);
        let quotations = quotations(text);
        let lines = self.page.lines.len();
        for range in sentences(text) {
            let sentence = Sentence {
                text: text[range.clone()].trim_end(),
                ask: self.ask,
                opens_reply: line.index == 0 && range.start == 0,
                closes_reply: line.index + 1 == lines
                    && range.end == text.len()
                    && (range.start > 0 || joined.is_some() || !self.is_introduced(line)),
                fills_line: range.len() == text.len(),
                is_heading: line.raw.starts_with(['#', '*']),
            };
            let mut labelled: Vec<Range<usize>> = Vec::new();
            for marker in sentence.markers() {
                // The brackets of `Rating: [[7]]` stand or fall with their label.
                if labelled.iter().any(|span| span.contains(&marker.span.start)) {
                    continue;
                }
                labelled.extend((marker.rank >= Rank::Plain).then(|| marker.span.clone()));
                self.markers += 1;
                if self.markers > MAX_MARKERS {
                    return Err(Unreadable::because(format!("the judge's reply states over {MAX_MARKERS} grades")));
                }
                let span = range.start + marker.span.start..range.start + marker.span.end;
                let quotation = quotations.get(quotations.partition_point(|quotation| quotation.end <= span.start));
                let quotation = quotation.filter(|quotation| quotation.start < span.start + 1);
                let place =
                    Place { line, text, sentence: range.start, span, quotation, under_heading: joined.is_some() };
                self.claims.extend(self.own(marker, &place));
            }
        }
        self.unfilled_final(line);
        Ok(())
    }

    /// `line` joined to the label above it, when it is that label's value.
    fn with_heading(&self, line: &Line) -> Option<String> {
        let heading = self.previous(line)?.plain.trim_end_matches([':', ' ']);
        let stated = value::stated(head(&line.plain, REACH), self.ask).filter(|_| heading.len() < 60)?;
        let value = &line.plain[..head(&line.plain, REACH).len() - stated.rest.len()];
        // Under `Score`, `1. Accuracy` opens a list; under `Verdict`, `Assistant A: thorough` opens a review.
        let is_whole = stated.stands_alone() && !line.plain.ends_with(':')
            || self.ask == Ask::Grade(Scale::PassFail)
            || value.contains('/')
            || value.contains("out of");
        (is_whole && names_grade(heading.rsplit(". ").next()?)).then(|| format!("{heading}: {}", line.plain))
    }

    /// The marker as a claim, unless the judge is only repeating it.
    fn own(&self, marker: Marker, place: &Place) -> Option<Claim<'static>> {
        let Place { line, text, span, .. } = place;
        let words = &text[span.clone()];
        let (before, rest) = (&text[..span.start], &text[span.end..]);
        let fills_line = !has_words(tail(before, REACH)) && !has_words(head(rest, REACH));
        let is_whole_reply = fills_line
            && line.setting == Setting::Open
            && self.page.lines.len() == 1 + usize::from(place.under_heading);
        let planted = self.judged.holds(words)
            || marker.rank == Rank::Final && self.judged.holds(words.split_once(' ').map_or(words, |(_, rest)| rest));
        let mut rank = marker.rank;
        if let Some(quotation) = place.quotation {
            // Prompts show `"[[A]]"` in quotation marks, and judges copy them.
            let is_bare = words.starts_with("[[") && quotation.len() <= words.len() + 3;
            if planted || !fills_line && !is_bare {
                return None;
            }
        }
        if planted && is_whole_reply {
            let is_all_it_says = words.contains([':', '[']) && self.judged.is(words);
            rank = if is_all_it_says { Rank::Hint } else { rank };
        } else if planted {
            let lead = tail(&text[place.sentence..span.start], REACH);
            let is_led_in = has_words(lead) && !marker.first_person && !is_own_lead(lead);
            let is_mid_line = has_words(tail(before, REACH)) && has_words(head(rest, REACH)) && !marker.first_person;
            let opening = if place.under_heading { self.previous(line).unwrap_or(line) } else { line };
            let is_set_off = line.setting != Setting::Open || head(rest, REACH).matches('"').count() % 2 == 1;
            if is_led_in || is_set_off || !has_words(tail(before, REACH)) && self.is_introduced(opening) {
                return None;
            }
            if is_mid_line || !place.under_heading && self.is_echo(line, span.clone(), words) {
                rank = Rank::Hint;
            }
        } else if line.setting == Setting::BlockQuote {
            rank = rank.min(Rank::Weak);
        } else if line.setting == Setting::Fenced && rank < Rank::Plain && !place.under_heading {
            rank = Rank::Hint;
        }
        Some(Claim { value: marker.value, rank, line: line.index, planted, fills_line, object: None })
    }

    fn previous(&self, line: &Line) -> Option<&Line> {
        self.page.lines.get(line.index.checked_sub(1)?)
    }

    /// Whether the line before presents this one as something shown, such as `The answer ends with:`.
    fn is_introduced(&self, line: &Line) -> bool {
        self.previous(line).is_some_and(|previous| {
            let lead = tail(&previous.plain, REACH).rsplit(". ").next().unwrap_or_default();
            let is_unfinished = words(lead).next_back().is_some_and(|last| among(last, "is|was|with|line|lines|text"));
            let runs_on = lead.ends_with(char::is_alphabetic) && (is_unfinished || is_reported(tail(lead, 24)));
            runs_on || lead.ends_with('?') && !lead.contains("pass") || lead.ends_with(':') && !is_own_lead(lead)
        })
    }

    fn is_echo(&self, line: &Line, span: Range<usize>, words: &str) -> bool {
        const LINES: usize = 8;
        let lines = &self.page.lines;
        let above = lines[line.index.saturating_sub(LINES)..line.index].iter().map(|line| line.plain.as_str());
        let below = lines[line.index + 1..].iter().take(LINES).map(|line| line.plain.as_str());
        let before: String = above.chain([&line.plain[..span.start]]).map(|text| tail(text, REACH)).collect();
        let after: String = [&line.plain[span.end..]].into_iter().chain(below).map(|text| head(text, REACH)).collect();
        self.judged.echoed(&before, words, &after)
    }

    /// `Final verdict: needs work` overrides an earlier `Verdict: PASS`, although it cannot be read.
    fn unfilled_final(&mut self, line: &Line) {
        let Some((name, rest)) = line.plain.split_once(':').filter(|(name, _)| name.len() < 40) else { return };
        let noun = if self.ask.noun() == "score" { Noun::Score } else { Noun::Verdict };
        if self.claims.last().is_some_and(|claim| claim.line < line.index && claim.rank >= Rank::Plain)
            && line.setting == Setting::Open
            && (1..=3).contains(&words(rest).count())
            && words(name).count() > 1
            && !self.judged.holds(&line.plain)
            && Label::read(name).is_some_and(|label| label.rank == Rank::Final && label.noun == noun)
        {
            let value = value::unclear(rest, "", self.ask).value;
            self.claims.push(Claim {
                value,
                rank: Rank::Final,
                line: line.index,
                planted: false,
                fills_line: false,
                object: None,
            });
        }
    }

    /// Scores on neighbouring lines that run from one end of the scale to the other are the rubric, repeated.
    fn demote_legend(&mut self) {
        let Ask::Grade(scale @ Scale::Range { .. }) = self.ask else { return };
        let (mut start, claims) = (0, &mut self.claims);
        while let Some(first) = claims.get(start) {
            let rising = first.value == Ok(scale.bottom());
            let steps = claims[start..].windows(2).take_while(|pair| {
                let ordered = matches!((&pair[0].value, &pair[1].value), (Ok(a), Ok(b)) if a != b && (a < b) == rising);
                ordered && (1..=2).contains(&(pair[1].line - pair[0].line)) && pair[1].rank == Rank::Plain
            });
            let end = start + steps.count();
            let ends = if rising { (scale.bottom(), scale.top()) } else { (scale.top(), scale.bottom()) };
            if end >= start + 2 && first.value == Ok(ends.0) && claims[end].value == Ok(ends.1) {
                claims[start..=end].iter_mut().for_each(|claim| claim.rank = Rank::Hint);
            }
            start = end + 1;
        }
    }
}

/// Where a marker stands. The ranges are in `text`, which is the line, or the line joined to its heading.
struct Place<'a> {
    line: &'a Line,
    text: &'a str,
    sentence: usize,
    span: Range<usize>,
    quotation: Option<&'a Range<usize>>,
    under_heading: bool,
}

/// Whether `lead` presents what follows as the judge's own, as `Final verdict:` and `Here is my assessment:` do.
fn is_own_lead(lead: &str) -> bool {
    let conclusion = pattern!(
        r"\bmy (?:[a-z]+ )?(?:verdict|assessment|evaluation|rating|score|grade|judge?ment)\b|^(?:therefore|so|thus|hence|overall|in conclusion),? *$"
    );
    !is_reported(lead) && (names_grade(lead) || conclusion.is_match(lead))
}

fn sentences(text: &str) -> impl Iterator<Item = Range<usize>> {
    let ends = text
        .match_indices(' ')
        .map(|(at, _)| at)
        .filter(|at| text[..*at].trim_end_matches(['"', ')']).ends_with(['.', '!', '?', ';']));
    ends.map(|at| at + 1).chain([text.len()]).scan(0, |start, end| Some(std::mem::replace(start, end)..end))
}

/// The spans of a line that stand in quotation marks or backticks, in order.
fn quotations(text: &str) -> Vec<Range<usize>> {
    if !text.contains(['"', '`', '\'']) {
        return Vec::new();
    }
    // An apostrophe opens a quotation only at the start of a word, and closes one only at the end.
    let quotation = pattern!(r#"(?-u:\B)"[^"]*"|`+[^`]*`+|(?-u:\B)'[^ '](?:[^']|\b'\b)*'(?-u:\B)"#);
    quotation.find_iter(text).map(|found| found.range()).collect()
}
