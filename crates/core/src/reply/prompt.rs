//! What a user's own prompt says about the reply that it wants.

use super::words::{narrow, pattern};
use crate::Scale;

/// Whether a user's prompt says how to reply, so that no schema should be imposed on it.
pub fn states_reply_format(prompt: &str) -> bool {
    pattern!(
        // A line to fill in: `SCORE: <number>`, `Answer: VERDICT: PASS or FAIL`. Not `Score: {{ human_score }}`.
        r#"(?m)(?:^[-*# ]*|: |["'`]|\b(?:with|as|write|format|line|output|print|say) )(?:(?:final|overall|total)[ _])?"#,
        r"(?:verdict|score|rating|grade|winner|result|decision)(?: \([^)\n]*\))?\** ?:\** *(?:$|[^@ \n*])",
        r#"|\[\[ ?(?:[a-z]+|[0-9.]+|[ab][<>=]+[ab]) ?\]\]|\[result\]|boxed\{|<(?:verdict|score|rating|grade|winner)>"#,
        r#"|["'](?:[a-z_]*score|verdict|rating|grade|winner|pass|passed)["'] ?:"#,
        r"|(?:^[-* ]*|[.:,?] |\b(?:please|only|and|then|must|always) )(?:respond|reply|answer|return|output|give|provide|format)",
        r"(?: (?:only|strictly|your|the|answer|reply|response|",
        r"result|verdict|evaluation|it))*(?: (?:in|as|with|using))?(?: (?:a|an|only|valid|single|this|the following))* json\b",
        r#"|\b(?:answer|reply|respond|say|output|return|write|print)\b[^.?\n]*\b(?:pass\b[^?\n]*\bfail|yes["'`* ]*(?:or|/)["'`* ]*no|"#,
        r#"true["'`* ]*(?:or|/)["'`* ]*false|a\)?["'`,* ]*(?:or|/|,)["'`* ]*(?:output \()?b)\b"#,
        r#"|\b(?:answer|reply|respond|say|output|return) (?:with )?["'`]?(?:yes|pass)["'`]? if\b|\(?\b(?:pass ?/ ?fail|pass or fail|yes ?/ ?no|yes or no)\b[)?.:]"#,
        r"|\b(?:(?:answer|reply|respond) with|output|return|give) (?:only|just) (?:a|an|the|one) (?:single )?(?:number|integer|digit|score|rating|word|letter)\b",
        r"|\b(?:(?:answer|reply|respond) (?:only )?with|output|return) (?:a|an|the|one) (?:single )?(?:number|integer|digit)\b|\b(?:number|integer|score) only\b"
    )
    .is_match(&wording(prompt))
}

/// The range of scores that a user's prompt states, if it states exactly one.
pub fn stated_scale(prompt: &str) -> Option<Scale> {
    let wording = wording(prompt);
    let range = pattern!(
        r"(?:^|[^0-9.a-z-])(-?[0-9]+)(?:\.0)?(?: \([^)\n]*\))?(?: ?- ?| to | through |\.\.| (and) )\+?(-?[0-9]+)(?:\.0)?\b",
        r"|\bout of ([0-9]+)\b|\b([0-9]+)[- ]point scale"
    );
    let cue = pattern!(r"\b(?:scale|scores?|rate|rating|grade|integer|number)\b");
    let counts_things = pattern!(
        r"^(?:\.[0-9]| ?[:=] ?[a-z]| (?:short |brief )?(?:sentences?|words?|paragraphs?|lines?|bullets?|items?|examples?|reasons?|",
        r"steps?|days?|weeks?|months?|years?|hours?|minutes?|times|claims?|issues?|questions?|people|characters|if|means|is|for)\b)"
    );
    let (mut ranges, mut tops) = (Vec::new(), Vec::new());
    for sentence in wording.split('\n').flat_map(|line| line.split(". ")).filter(|sentence| cue.is_match(sentence)) {
        for found in range.captures_iter(sentence) {
            let whole = found.get_match();
            let number = |group| found.get(group).and_then(|digits| digits.as_str().parse::<i32>().ok());
            let is_list = found.get(2).is_some() && !sentence[..whole.start()].ends_with("between");
            if is_list || counts_things.is_match(&sentence[whole.end()..]) {
                continue;
            }
            ranges.extend(number(1).zip(number(3)).filter(|(low, high)| low < high));
            ranges.extend(number(5).filter(|points| (2..=7).contains(points) && ranges.is_empty()).map(|top| (1, top)));
            tops.extend(number(4));
        }
    }
    // `Out of 10` leaves the bottom open. Zero is the reading under which no score of the judge's is refused.
    let from_top = tops.first().filter(|top| **top > 0).map(|top| (0, *top));
    let (low, high) =
        ranges.iter().copied().max_by_key(|(low, high)| i64::from(*high) - i64::from(*low)).or(from_top)?;
    // Bands such as `score 1-3 when wrong` lie inside the scale, and are several; one other range is a second scale.
    let others = ranges.iter().filter(|range| **range != (low, high));
    let has_bands = others.clone().count() != 1 && others.clone().all(|(from, to)| *from >= low && *to <= high);
    (has_bands && low <= 1 && high >= 1 && tops.iter().all(|top| *top == high)).then_some(Scale::Range { low, high })
}

/// The prompt in lower case, with `@` for each template variable.
fn wording(prompt: &str) -> String {
    let narrowed: String = prompt.chars().map(|c| if c == '\n' { c } else { narrow(c) }).collect();
    pattern!(r"\{\{ *[a-z_][a-z0-9_. |]*\}\}|\{[a-z_]+\}").replace_all(&narrowed.to_lowercase(), "@").into()
}
