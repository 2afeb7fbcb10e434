//! The `checklist` criterion: one question for each item of the case's own list.

use serde_json::{Value, json};

use super::{
    Ask, Finding, RubricPrompts, Slot, Style,
    instructions::{object, paragraphs, request},
};
use crate::{
    About, Case, Chat, Criterion, Decide, DecisionQuestion, Grade, Reply, Request, Result, Scale, Status,
    checklist::{self, Checked, Item},
    prompt::{Setting, blocks},
    reply::{Unreadable, read_object},
    show_score,
    verdict::reaches,
};

fn question(about: About, setting: &Setting) -> String {
    let (wording, phrases) = (setting.wording_about(about), &setting.phrases);
    paragraphs(&[
        phrases.about(about, "checklist_output"),
        phrases.get("checklist_rule"),
        &wording.tags,
        &wording.guard,
    ])
}

/// The request about any item, with its user text left empty. It asks whether the item is `met`, since a judge that is
/// asked for a verdict fails a bad thing whether or not the item names it.
pub(super) fn chat(about: About, setting: &Setting) -> Chat {
    let properties = [("explanation".into(), json!({"type": "string"})), ("met".into(), json!({"type": "boolean"}))];
    let parts = [&question(about, setting), setting.phrases.get("checklist_reply")];
    request(&parts, Some(object(properties.into_iter().collect())))
}

pub(super) fn read(reply: &Reply, judged: &[&str]) -> Result<Finding, Unreadable> {
    let object = read_object(reply, judged)?;
    let met = match object.get("met") {
        Some(Value::Bool(met)) => *met,
        Some(Value::String(word)) if let Ok(met) = word.to_lowercase().parse() => met,
        _ => return Err(Unreadable { cause: "the judge did not say whether the item is met".into(), ask_again: true }),
    };
    let explanation = object.get("explanation").and_then(Value::as_str).unwrap_or_default();
    Ok(Finding(Grade { score: Some(met.into()), ..Grade::new("", Status::Pass, explanation) }))
}

impl RubricPrompts {
    pub(super) fn checklist_slot(&self, index: usize, case: &Case, asks: &mut Vec<Ask>) -> Result<Slot> {
        let (items, prepared) = (checklist::of(case)?, &self.prepared[index]);
        let mut texts = self.setting.texts(case, self.fields(index, case));
        for item in &items {
            texts.push(("item", item.text.as_str().into()));
            let input = blocks(&texts);
            texts.pop();
            let request = match self.style {
                Style::Decisions => {
                    let instructions = question(prepared.about, &self.setting);
                    let questions = vec![DecisionQuestion { name: "met".to_owned(), instructions, levels: Vec::new() }];
                    Request::Decide(Decide { input, questions, ..Decide::default() })
                }
                _ => Request::Chat(Chat { user: input, ..prepared.chat.clone() }),
            };
            asks.push(Ask { request, label: format!("checklist item: {}", item.text), criteria: vec![index] });
        }
        drop(texts);
        Ok(Slot::Checklist(items))
    }

    /// With an undecided item there is a score only if the case fails whatever that item is.
    pub(super) fn checklist_grade(&self, criterion: &Criterion, items: Vec<Item>, findings: Vec<Finding>) -> Grade {
        let erred = findings.iter().find(|finding| finding.0.status == Status::Error);
        let cause = erred.map(|finding| finding.0.explanation.clone());
        let checked = |(Item { text, points }, Finding(grade))| Checked {
            text,
            points,
            met: grade.score.map(|score| score >= 1.0),
            explanation: grade.explanation,
        };
        let checklist: Vec<_> = items.into_iter().zip(findings).map(checked).collect();
        let (share, (earned, possible)) = (checklist::share(&checklist), checklist::points(&checklist));
        let (scale, undecided) = (self.rubric.scale, checklist.iter().filter(|item| item.met.is_none()).count());
        let best = match scale {
            Scale::PassFail => f64::from(reaches(share, 1.0)),
            Scale::Range { .. } => scale.bottom() + share * (scale.top() - scale.bottom()),
        };
        let decides = self.rubric.criteria.len() == 1 || criterion.min.is_some() || scale == Scale::PassFail;
        let (earned, possible) = (show_score(earned), show_score(possible));
        let (status, score, explanation) = match cause {
            _ if undecided == 0 => (Status::Pass, Some(best), format!("It earned {earned} of {possible} points.")),
            _ if decides && !reaches(best, self.rubric.bar(criterion)) => {
                (Status::Fail, Some(best), format!("It could earn at most {earned} of {possible} points."))
            }
            Some(cause) => (Status::Error, None, cause),
            None => (Status::Review, None, format!("The judge left {undecided} of the items undecided.")),
        };
        let issue = |item: &Checked| match item.met? {
            false if item.points > 0.0 => Some(format!("Not met: {}", item.text)),
            true if item.points < 0.0 => Some(format!("Must not happen: {}", item.text)),
            _ => None,
        };
        let issues = checklist.iter().filter_map(issue).collect();
        Grade { score, issues, checklist, ..Grade::new("", status, explanation) }
    }
}
