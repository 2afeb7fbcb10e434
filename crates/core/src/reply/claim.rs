//! A claim is one place where a reply states a grade. This module chooses among them.

use super::{
    Unreadable,
    json::Object,
    page::{BROKEN_JSON, Line, Page, Setting},
    value::Ask,
    words::{head, pattern},
};

/// How plainly a claim gives the judge's grade for the whole question.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    /// Never decides, but stops a `Weak` claim that it contradicts: `Dosage: FAIL`.
    Hint,
    /// Decides when nothing contradicts it: `Relevance score: 3`, `Yes.`
    Weak,
    /// Unlabelled or in mid-sentence. It also stops a plainer claim that it follows and contradicts.
    Aside,
    /// `SCORE: 4`, `[[A]]`, a JSON key.
    Plain,
    /// `Final verdict: FAIL`, which overrides what came before it.
    Final,
}

pub struct Claim<'a> {
    pub value: Result<f64, String>,
    pub rank: Rank,
    /// The index of the line that it is on.
    pub line: usize,
    /// The judged text holds the same words, so the claim may be a quotation that we could not tell.
    pub planted: bool,
    /// The line says nothing else.
    pub fills_line: bool,
    /// The JSON object that it is an entry of.
    pub object: Option<&'a Object>,
}

/// The claim that stands. `claims` are in the order of the reply.
pub fn decide<'c, 'a>(claims: &'c [Claim<'a>], page: &Page, ask: Ask) -> Result<&'c Claim<'a>, Unreadable> {
    let noun = ask.noun();
    let top =
        claims.iter().enumerate().filter(|(_, claim)| claim.rank > Rank::Hint).max_by_key(|(_, claim)| claim.rank);
    let Some((place, decider)) = top else {
        return Err(Unreadable::because(match page.lines.first() {
            _ if page.broken_json => BROKEN_JSON.into(),
            Some(line) if page.objects.is_empty() => {
                format!("the judge's reply gives no {noun} of its own; it begins {:?}", head(line.raw.trim(), 100))
            }
            _ => format!("the judge's reply gives no {noun} of its own"),
        }));
    };
    let contests = |(at, other): (usize, &Claim)| {
        let counts = other.rank == decider.rank
            || decider.rank == Rank::Weak
            || other.rank >= Rank::Aside && (at > place || decider.planted && !other.planted);
        counts && other.value != decider.value
    };
    if decider.value.is_ok() && claims.iter().enumerate().any(contests) {
        return Err(Unreadable::because(format!("the judge's reply gives more than one {noun}")));
    }
    if page.lines.iter().skip(decider.line).any(|line| takes_back(line, line.index == decider.line, noun)) {
        return Err(Unreadable::because(format!("the judge took back its {noun} and gave no other")));
    }
    Ok(decider)
}

/// Whether `line`, which holds or follows the deciding claim, withdraws it.
fn takes_back(line: &Line, holds_claim: bool, noun: &str) -> bool {
    let retraction = pattern!(
        r"(?:^|[.!] )(?:(?:but |oh,? |no,? |hmm,? )?wait[,.!:]|correction:|on second thought|on reflection|scratch that|actually,? no)",
        r"|^actually,|\bi (?:withdraw|retract|take (?:that|it|this) back|(?:must |need to )?(?:change|revise) (?:my|that))\b"
    );
    let rest = retraction.find_iter(&line.plain).last().map(|found| &line.plain[found.end()..]);
    // In `On reflection, my verdict is FAIL`, the claim is the correction.
    line.setting == Setting::Open
        && rest.is_some_and(|rest| {
            !(holds_claim && (rest.contains(noun) || rest.contains("[[") || rest.contains("verdict")))
        })
}
