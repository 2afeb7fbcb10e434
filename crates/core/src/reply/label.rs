//! What a label, such as `Final verdict` or the JSON key `relevance_score`, says about the value after it.

use super::{
    claim::Rank,
    value::Ask,
    words::{among, words},
};
use crate::Scale;

const SCORE: &str = "score|rating|grade|bewertung|punktzahl|puntuación|puntuacion|puntaje|calificación|nota|punteggio|\
    pontuação|оценка|评分|分数|得分|評分|スコア|評価|点数|점수";
const VERDICT: &str = "verdict|judgment|judgement|decision|ruling|urteil|veredicto|veredito|verdetto|вердикт|判定|\
    裁决|结论|판정";
const PASS: &str = "pass|passed|passes|pass fail|pass or fail";
const WINNER: &str = "winner|preference|preferred|choice|better|best|winning";
const SIDE: &str = "response|answer|output|assistant|model|option|one";
/// These also introduce things that are not grades, such as the result of a sum.
const LOOSE: &str = "answer|result|outcome|conclusion|status|evaluation|assessment|label|points|stars|ergebnis|\
    resultado|résultat|结果|結果";
/// Only qualities of which more is better, so that `toxic: true` is never a pass.
const QUALITY: &str = "relevance|relevancy|relevant|accuracy|accurate|correctness|correct|faithfulness|faithful|\
    groundedness|grounded|supported|helpfulness|helpful|quality|clarity|coherence|completeness|fluency|consistency|\
    safety|safe|acceptable|valid|meets criteria|meets criterion";
const FINAL: &str = "final|overall|total|revised|corrected|updated|gesamt|finale";
const FILLER: &str = "my|our|the|a|is|here|s|so|therefore|thus|hence|i|give|it|this|numeric|numerical";
/// Numbers that sit beside a grade and are not one.
const OTHER_FIGURE: &str = "confidence|max|maximum|min|minimum|threshold|passing|possible|scale|previous|original|\
    initial|draft|preliminary|tentative|example|expected|reference|claimed|self|target|weight|format|maybe|ideal|perfect";
const CONNECTIVE: &str = "so|to|therefore|thus|hence|and|with|is|my";
const EXPLANATION: &str = "explanation|reason|reasoning|justification|rationale|feedback|analysis|reasons|comment|\
    comments|critique";
const ISSUES: &str = "issues|issue|problems|issues found";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Noun {
    Score,
    Verdict,
    Pass,
    Winner,
    /// A word that often introduces something else.
    Loose,
    /// A word that names no grade.
    Other,
}

#[derive(Debug, Clone, Copy)]
pub struct Label {
    pub noun: Noun,
    pub rank: Rank,
}

impl Label {
    /// Reads lower-case `text`. `None` when what follows is surely not the grade.
    pub fn read(text: &str) -> Option<Self> {
        let label = |noun, rank| Some(Self { noun, rank });
        match text {
            "score" => return label(Noun::Score, Rank::Plain),
            "verdict" => return label(Noun::Verdict, Rank::Plain),
            "winner" => return label(Noun::Winner, Rank::Plain),
            _ => {}
        }
        let text = text.split_once('(').filter(|(name, _)| name.len() > 2).map_or(text, |(name, _)| name);
        let all: Vec<_> = words(text).skip_while(|word| word.bytes().all(|byte| byte.is_ascii_digit())).collect();
        if all.iter().rev().take(4).any(|word| among(word, OTHER_FIGURE)) {
            return None;
        }
        let is_final = all.len() <= 6 && all.iter().any(|word| among(word, FINAL) || word.starts_with("最终"));
        let mut core: Vec<_> = all.iter().map(|word| word.trim_start_matches("最终")).collect();
        core.retain(|word| !among(word, FILLER) && !among(word, FINAL));
        if matches!(core[..], [first, second] if among(first, WINNER) && among(second, SIDE)) {
            core.pop();
        }
        let name = core.join(" ");
        let introduced = all.len() > 1 && among(all[all.len() - 2], CONNECTIVE);
        match (noun(&name), noun(core.last().unwrap_or(&""))) {
            // A bare total may be that of a sum.
            _ if core.is_empty() && !all.iter().any(|word| among(word, "overall|final")) => {
                label(Noun::Other, Rank::Hint)
            }
            _ if core.is_empty() => label(Noun::Verdict, Rank::Final).filter(|_| is_final),
            (Noun::Loose, _) => label(Noun::Loose, if is_final { Rank::Aside } else { Rank::Weak }),
            (Noun::Other, _) if among(&name, QUALITY) => label(Noun::Other, Rank::Weak),
            (Noun::Other, Noun::Other | Noun::Loose | Noun::Pass) => label(Noun::Other, Rank::Hint),
            (Noun::Other, last) if is_final && core.len() == 2 && core[0] == "quality" => label(last, Rank::Final),
            (Noun::Other, last) if introduced => label(last, Rank::Aside),
            (Noun::Other, last) => label(last, if core.len() <= 3 { Rank::Weak } else { Rank::Hint }),
            (noun, _) => label(noun, if is_final { Rank::Final } else { Rank::Plain }),
        }
    }

    /// The label's rank for this question, if it can introduce the answer to it.
    pub fn rank_for(self, ask: Ask) -> Option<Rank> {
        match (self.noun, ask) {
            (Noun::Pass, Ask::Winner | Ask::Grade(Scale::Range { .. })) | (Noun::Winner, Ask::Grade(_)) => None,
            (Noun::Score | Noun::Other, Ask::Winner) => Some(Rank::Hint),
            // `Verdict: 1` beside `Score: 4` is a pass, not a second score.
            (Noun::Verdict, Ask::Grade(Scale::Range { .. })) if self.rank == Rank::Plain => Some(Rank::Weak),
            _ => Some(self.rank),
        }
    }
}

fn noun(name: &str) -> Noun {
    let lists = [
        (SCORE, Noun::Score),
        (VERDICT, Noun::Verdict),
        (PASS, Noun::Pass),
        (WINNER, Noun::Winner),
        (LOOSE, Noun::Loose),
    ];
    lists.into_iter().find(|(list, _)| among(name, list)).map_or(Noun::Other, |(_, noun)| noun)
}

/// Whether lower-case `text` is a label of a grade and nothing more.
pub fn names_grade(text: &str) -> bool {
    text.len() < 60 && Label::read(text).is_some_and(|label| label.rank >= Rank::Plain || label.noun == Noun::Loose)
}

pub fn names_explanation(text: &str) -> bool {
    among(text, EXPLANATION)
}

pub fn names_issues(text: &str) -> bool {
    among(text, ISSUES)
}
