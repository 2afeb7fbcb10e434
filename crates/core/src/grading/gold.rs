//! The `gold` criterion: one narrow question for each item of the ideal answer, and for each point of the output.

use super::{Ask, Finding, RubricPrompts, Slot, Style, instructions::paragraphs};
use crate::{
    Case, Chat, Criterion, Decide, DecisionQuestion, Error, Grade, Narrow, Request, Result, Scale, Status,
    gold::{self, Item, Matching},
    prompt::blocks,
    verdict::reaches,
};

/// Each item and each point is a call, so there is a limit. Past it in the output, only precision is lost.
const MAX_POINTS: usize = 200;

impl RubricPrompts {
    pub(super) fn gold_slot(&self, index: usize, case: &Case, asks: &mut Vec<Ask>) -> Result<Slot> {
        let items = gold::items(&case.reference)?;
        if items.len() > MAX_POINTS {
            return Err(Error::invalid(format!("the ideal answer has more than the limit of {MAX_POINTS} items")));
        }
        let points = Some(gold::points(&case.output)).filter(|points| points.len() <= MAX_POINTS).unwrap_or_default();
        let ideal = items.iter().map(|item| item.text.as_str()).collect::<Vec<_>>().join("\n");
        let recall = items.iter().map(|item| ("gold item", &case.output, &item.text));
        let precision = points.iter().map(|point| ("point of the output", &ideal, point));
        asks.extend(recall.chain(precision).map(|(what, text, item)| Ask {
            request: self.conveys(index, text, item),
            label: format!("{what}: {item}"),
            criteria: vec![index],
        }));
        Ok(Slot::Gold { items, points })
    }

    fn conveys(&self, index: usize, text: &str, item: &str) -> Request {
        let tagged = || blocks(&[("output", text), ("item", item)]);
        match self.style {
            Style::Embedded => Request::Narrow(Narrow::Conveys { output: text.to_owned(), item: item.to_owned() }),
            Style::Chat | Style::SingleCall => {
                Request::Chat(Chat { user: tagged(), ..self.prepared[index].chat.clone() })
            }
            Style::Decisions => {
                let instructions = paragraphs(&[&self.setting.wording.conveys, &self.setting.wording.guard]);
                let question = DecisionQuestion { name: "conveys".to_owned(), instructions, levels: Vec::new() };
                Request::Decide(Decide { input: tagged(), questions: vec![question], ..Decide::default() })
            }
        }
    }

    /// The score is the recall on the rubric's scale. With undecided items there is one only where they cannot matter.
    pub(super) fn gold_grade(
        &self,
        criterion: &Criterion,
        items: Vec<Item>,
        points: Vec<String>,
        findings: &[Finding],
    ) -> Grade {
        let (of_items, of_points) = findings.split_at(items.len().min(findings.len()));
        let conveyed = |finding: &Finding| finding.0.score.map(|score| score >= 1.0);
        let matching = Matching::new(
            items.into_iter().zip(of_items.iter().map(conveyed)).collect(),
            points.into_iter().zip(of_points.iter().map(conveyed)).collect(),
        );
        let on_scale =
            |share: f64| self.rubric.scale.bottom() + share * (self.rubric.scale.top() - self.rubric.scale.bottom());
        let best = match self.rubric.scale {
            Scale::PassFail => f64::from(matching.missed.is_empty()),
            Scale::Range { .. } => on_scale(matching.best_recall()),
        };
        let fails = !reaches(best, self.rubric.bar(criterion)) || matching.missed_required().is_some();
        let count = of_items.len();
        let mut explanation =
            format!("It conveys {} of the {count} items of the ideal answer.", matching.matched.len());
        if !matching.undecided.is_empty() {
            explanation += &format!(" The judge left {} undecided.", matching.undecided.len());
        }
        let is_sure = self.rubric.criteria.len() == 1
            && self.rubric.scale != Scale::PassFail
            && reaches(on_scale(matching.recall), self.rubric.bar(criterion))
            && !matching.undecided.iter().any(|item| item.required);
        let (status, score) = match of_items.iter().find(|finding| finding.0.status == Status::Error) {
            _ if fails || matching.undecided.is_empty() => (Status::of(!fails), Some(best)),
            Some(finding) => {
                explanation.clone_from(&finding.0.explanation);
                (Status::Error, None)
            }
            None if is_sure => (Status::Pass, Some(on_scale(matching.recall))),
            None => (Status::Review, None),
        };
        let issues = matching.missed.iter().map(|item| format!("Missed: {}", item.text)).collect();
        Grade { score, issues, gold: Some(Box::new(matching)), ..Grade::new("", status, explanation) }
    }
}
