//! From replies to grades.

use super::{Ask, RubricPrompts, Sheet, Slot, checklist, evidence, requests::decision_levels};
use crate::{
    About, Bands, Case, Criterion, Decision, Evidence, Finish, Grade, Narrow, Reply, Request, Rubric, Scale, Spend,
    Status,
    prompt::Phrases,
    reply::{Reading, Unreadable, read_grade, read_grades},
    verdict::reaches,
};

/// Where a Decisions endpoint's probability of yes decides, unless the criterion has bands of its own.
const DECISION_BANDS: Bands = Bands { fail: 0.2, pass: 0.8 };

/// What a reply says about one criterion or gold item.
#[derive(Debug, Clone)]
pub struct Finding(pub(super) Grade);

/// How one [`Ask`] ended: a finding for each thing asked, or the cause of the failure.
#[derive(Debug)]
pub struct Replied {
    pub findings: Result<Vec<Finding>, String>,
    pub spend: Spend,
}

impl Finding {
    fn scored(reading: Reading) -> Self {
        let Reading { score, explanation, issues, extra } = reading;
        Self(Grade { status: Status::Pass, score: Some(score), explanation, issues, extra, ..Grade::default() })
    }

    fn probable(evidence: Evidence, scale: Scale, bands: Option<Bands>) -> Self {
        let Evidence { explanation, issues, probability, passes } = evidence;
        let passes = bands.map_or(passes, |bands| bands.passes(probability));
        let score = passes.map(|passes| if passes { scale.top() } else { scale.bottom() });
        let status = passes.map_or(Status::Review, Status::of);
        Self(Grade { status, score, explanation, issues, probability: Some(probability), ..Grade::default() })
    }

    /// Takes the turn that the judge named, if the assistant had such a turn.
    fn with_turn(mut self, case: &Case) -> Self {
        let key = self.0.extra.keys().position(|key| key.eq_ignore_ascii_case("turn"));
        let named = key.and_then(|key| self.0.extra.shift_remove_index(key)).map(|(_, turn)| turn).unwrap_or_default();
        let turns = 1..=case.last_turn();
        self.0.turn =
            named.trim_matches(|c: char| !c.is_ascii_digit()).parse().ok().filter(|turn| turns.contains(turn));
        self
    }

    fn failed(cause: &str) -> Self {
        Self(Grade::new("", Status::Error, cause))
    }
}

impl RubricPrompts {
    /// Reads the reply to `ask`.
    pub fn read(&self, ask: &Ask, case: &Case, reply: &Reply) -> Result<Vec<Finding>, Unreadable> {
        let criteria = || ask.criteria.iter().map(|index| &self.rubric.criteria[*index]);
        let first = &self.rubric.criteria[ask.criteria[0]];
        let scale = if first.is_gold() || first.is_checklist() { Scale::PassFail } else { self.rubric.scale };
        match &ask.request {
            Request::Narrow(Narrow::Faithfulness { .. }) => {
                let Finding(grade) = Finding::probable(own_json(reply)?, scale, first.bands);
                Ok(vec![Finding(evidence::trusted(grade, case, &self.setting))])
            }
            Request::Narrow(_) => Ok(vec![Finding::probable(own_json(reply)?, scale, first.bands)]),
            Request::Decide(_) => {
                let decisions: Vec<Decision> = own_json(reply)?;
                if decisions.len() != ask.criteria.len() {
                    return Err(Unreadable { cause: "the judge left a question unanswered".into(), ask_again: true });
                }
                Ok(criteria()
                    .zip(decisions)
                    .map(|(criterion, decision)| {
                        decided(&self.rubric, criterion, scale, &self.setting.phrases, decision)
                    })
                    .collect())
            }
            Request::Chat(_) => {
                let names = ask.criteria.iter().flat_map(|index| self.named(*index).chain(self.fields(*index, case)));
                let texts = self.setting.texts(case, names);
                let judged: Vec<&str> = texts.iter().map(|(_, text)| text.as_ref()).collect();
                if first.is_checklist() {
                    return Ok(vec![checklist::read(reply, &judged)?]);
                }
                let scored = |reading| match self.prepared[ask.criteria[0]].about {
                    About::Output => Finding::scored(reading),
                    About::Conversation => Finding::scored(reading).with_turn(case),
                };
                if ask.criteria.len() == 1 {
                    return Ok(vec![scored(read_grade(reply, scale, &judged)?)]);
                }
                let names: Vec<_> = criteria().map(|criterion| criterion.name.as_str()).collect();
                read_grades(reply, &names, scale, &judged).into_iter().map(|reading| reading.map(scored)).collect()
            }
        }
    }

    /// The case's grades in the rubric's order, given how each of the sheet's asks ended.
    pub fn grades(&self, sheet: Sheet, answers: Vec<Replied>, judge: &str) -> Vec<Grade> {
        let mut findings = vec![(Vec::new(), Spend::default()); sheet.slots.len()];
        for (ask, answer) in sheet.asks.iter().zip(answers) {
            let read = answer.findings.unwrap_or_else(|cause| vec![Finding::failed(&cause); ask.criteria.len()]);
            // A call that grades several criteria is charged to the first.
            findings[ask.criteria[0]].1 += answer.spend;
            ask.criteria.iter().zip(read).for_each(|(index, finding)| findings[*index].0.push(finding));
        }
        let grade = |((slot, criterion), (mut findings, spend)): ((Slot, &Criterion), (Vec<Finding>, Spend))| {
            let mut grade = match slot {
                Slot::Settled(grade) => return *grade,
                Slot::Gold { items, points } => self.gold_grade(criterion, items, points, &findings),
                Slot::Checklist(items) => self.checklist_grade(criterion, items, findings),
                Slot::Asked => findings.pop().unwrap_or_else(|| Finding::failed("the judge was not asked")).0,
            };
            if let (Some(score), None) = (grade.score, &grade.gold) {
                grade.status = Status::of(reaches(score, self.rubric.bar(criterion)));
            }
            Grade { criterion: criterion.name.clone(), judge: Some(judge.to_owned()), spend: Some(spend), ..grade }
        };
        sheet.slots.into_iter().zip(&self.rubric.criteria).zip(findings).map(grade).collect()
    }
}

/// A reply whose text our own adapter wrote.
fn own_json<T: serde::de::DeserializeOwned>(reply: &Reply) -> Result<T, Unreadable> {
    let cause = match (&reply.finish, serde_json::from_str(&reply.text)) {
        (Finish::Stop, Ok(value)) => return Ok(value),
        (Finish::Refused(why), _) => format!("the judge refused: {why}"),
        _ => "the judge's answer was incomplete".to_owned(),
    };
    Err(Unreadable { cause, ask_again: !matches!(reply.finish, Finish::Refused(_)) })
}

fn decided(rubric: &Rubric, criterion: &Criterion, scale: Scale, phrases: &Phrases, decision: Decision) -> Finding {
    match decision {
        Decision::Refused => Finding::failed("the judge refused this question"),
        Decision::Yes(probability) if (0.0..=1.0).contains(&probability) => {
            let explanation = format!("The judge puts the chance that it is met at {:.0}%.", probability * 100.0);
            let evidence = Evidence { explanation, issues: Vec::new(), probability, passes: None };
            Finding::probable(evidence, scale, criterion.bands.or(Some(DECISION_BANDS)))
        }
        Decision::Levels(chances) => {
            let levels = decision_levels(criterion, scale, phrases);
            let Some(Finding(grade)) = median_level(&levels, &chances) else { return Finding::failed(NOT_CHANCES) };
            let passing = levels.iter().zip(&chances).filter(|((score, _), _)| reaches(*score, rubric.bar(criterion)));
            let probability = passing.map(|(_, chance)| chance).sum::<f64>() / chances.iter().sum::<f64>();
            // Where this grade alone can fail the case, a toss-up is for a person or a stronger judge.
            let decides = criterion.min.is_some() || rubric.criteria.len() == 1;
            let grade = Grade { probability: Some(probability), ..grade };
            match criterion.bands.unwrap_or(DECISION_BANDS).passes(probability) {
                None if decides => Finding(Grade { status: Status::Review, score: None, ..grade }),
                _ => Finding(grade),
            }
        }
        Decision::Yes(_) => Finding::failed(NOT_CHANCES),
    }
}

const NOT_CHANCES: &str = "the judge's probabilities do not fit the question";

/// The median, not the mean: it reaches a minimum exactly when the true level more likely than not does.
fn median_level(levels: &[(f64, String)], chances: &[f64]) -> Option<Finding> {
    let total: f64 = chances.iter().sum();
    if levels.len() != chances.len() || !(0.9..=1.1).contains(&total) {
        return None;
    }
    let mut below = 0.0;
    let (score, _) = levels.iter().zip(chances).find_map(|(level, chance)| {
        below += chance;
        (below >= total / 2.0).then_some(level)
    })?;
    let likely = levels.iter().zip(chances).filter(|(_, chance)| **chance >= 0.05);
    let likely: Vec<_> = likely.map(|((score, _), chance)| format!("{score} ({:.0}%)", chance * 100.0)).collect();
    let explanation = format!("The median of the judge's likely scores: {}.", likely.join(", "));
    Some(Finding(Grade { score: Some(*score), ..Grade::new("", Status::Pass, explanation) }))
}
