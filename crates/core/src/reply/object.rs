//! The claims that a JSON object makes.

use super::{
    claim::{Claim, Rank},
    json::{Json, Object},
    judged::Judged,
    label::{Label, Noun, names_explanation, names_issues},
    value::{self, Ask},
    words::{among, narrow, spaced},
};
use crate::Scale;

/// Keys under which models nest the object that was asked for.
const WRAPPERS: &str =
    "data|properties|arguments|parameters|scores|results|evaluations|grades|grading|review|response|output";
const TOP: &str = "max|max score|maximum|out of|scale max";

/// Adds the claims of `object`, none ranked above `ceiling`.
pub fn claims<'a>(object: &'a Object, ask: Ask, ceiling: Rank, judged: &Judged, found: &mut Vec<Claim<'a>>) {
    let (first, mut names_top) = (found.len(), false);
    for (key, json) in object {
        let key = spaced(key);
        if names_explanation(&key) || names_issues(&key) {
            continue;
        }
        names_top |= among(&key, TOP);
        let Some(label) = Label::read(&key) else { continue };
        let rank = label.rank_for(ask).map(|rank| rank.min(ceiling));
        let inner = match json {
            Json::Object(_) => std::slice::from_ref(json),
            Json::List(items) => items,
            Json::Text(text) | Json::Bare(text) => {
                found.extend(rank.and_then(|rank| entry(text, label, rank, ask, object)));
                continue;
            }
        };
        for inner in inner {
            let Json::Object(inner) = inner else { continue };
            let value = inner.iter().find(|(key, _)| key == "value").and_then(|(_, value)| value.scalar());
            if let Some(claim) = rank.zip(value).and_then(|(rank, text)| entry(text, label, rank, ask, object)) {
                found.push(Claim { value: scale_fault(inner, ask).map_or(claim.value, Err), ..claim });
            }
            let wraps = object.len() == 1 || label.rank > Rank::Hint || among(&key, WRAPPERS);
            let ceiling = match label.rank {
                _ if !wraps || object.len() > 1 && judged.holds_object(inner) => Rank::Hint,
                Rank::Plain | Rank::Final => ceiling,
                _ => ceiling.min(Rank::Weak),
            };
            claims(inner, ask, ceiling, judged, found);
        }
    }
    if names_top && let Some(cause) = scale_fault(object, ask) {
        found[first..].iter_mut().for_each(|claim| claim.value = Err(cause.clone()));
    }
    // The order of keys means nothing, so `overall_score` overrides `score` from either side.
    found[first..].sort_by_key(|claim| claim.rank);
}

/// The fault of an object that names another top than the scale's, as `"max": 10` does on 0 to 100.
fn scale_fault(object: &Object, ask: Ask) -> Option<String> {
    let Ask::Grade(scale @ Scale::Range { .. }) = ask else { return None };
    let (_, top) = object.iter().find(|(key, _)| among(&spaced(key), TOP))?;
    top.scalar()?.parse().ok().filter(|top| *top != scale.top()).map(|top| value::other_scale(top, scale))
}

fn entry<'a>(text: &str, label: Label, rank: Rank, ask: Ask, object: &'a Object) -> Option<Claim<'a>> {
    let text: String = text.chars().take(200).map(narrow).flat_map(char::to_lowercase).collect();
    let is_flag = ask == Ask::Grade(Scale::PassFail) && matches!(label.noun, Noun::Verdict | Noun::Pass);
    let value = match text.as_str() {
        "1" if is_flag => Ok(1.0),
        "0" if is_flag => Ok(0.0),
        _ => match value::stated(&text.replace('_', " "), ask) {
            Some(stated) if rank >= Rank::Plain || stated.stands_alone() => stated.value,
            // The key that was asked for, with something else in it, leaves no room for a lesser key to decide.
            None if rank >= Rank::Plain && is_flag && text.len() < 24 => value::unclear(&text, "", ask).value,
            _ => return None,
        },
    };
    // `"score": null` beside a verdict says only that there is no score.
    let is_blank = value.is_err() && ask == Ask::Grade(Scale::PassFail) && label.noun == Noun::Score;
    (!is_blank).then_some(Claim { value, rank, line: 0, planted: false, fills_line: false, object: Some(object) })
}
