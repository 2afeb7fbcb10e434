//! The requests that ask about one case, in each style of judge.

use super::{
    Ask, RubricPrompts, Style, evidence,
    instructions::{self, paragraphs},
};
use crate::{
    About, Case, Chat, Criterion, Decide, DecisionQuestion, Narrow, Request, Scale,
    prompt::{Phrases, Setting, blocks},
};

/// A criterion that applies, by position, with the user's prompt filled in where it has one.
type Open = (usize, Option<String>);

/// A Decisions endpoint chooses among listed levels, so a wide scale is offered in this many steps.
const MAX_STEPS: f64 = 10.0;

impl RubricPrompts {
    /// Criteria that are about different things are worded differently, so they never share a request.
    pub(super) fn asks(&self, case: &Case, open: Vec<Open>) -> Vec<Ask> {
        let (of_output, of_whole) =
            open.into_iter().partition(|(index, _)| self.prepared[*index].about == About::Output);
        let mut asks = self.asks_alike(case, of_output);
        asks.extend(self.asks_alike(case, of_whole));
        asks
    }

    fn asks_alike(&self, case: &Case, open: Vec<Open>) -> Vec<Ask> {
        let ask = |open: &[Open], request| {
            let criteria: Vec<_> = open.iter().map(|(index, _)| *index).collect();
            let names: Vec<_> = criteria.iter().map(|index| self.rubric.criteria[*index].name.as_str()).collect();
            Ask { request, label: names.join(", "), criteria }
        };
        match self.style {
            _ if open.is_empty() => Vec::new(),
            Style::Decisions => vec![ask(&open, self.decide(case, &open))],
            Style::SingleCall if open.len() > 1 => vec![ask(&open, self.single_call(case, &open))],
            Style::Chat | Style::SingleCall => open.chunks(1).map(|one| ask(one, self.chat(case, one))).collect(),
            Style::Embedded => open
                .chunks(1)
                .filter_map(|one| {
                    Some(ask(one, Request::Narrow(narrow(&self.rubric.criteria[one[0].0], case, &self.setting)?)))
                })
                .collect(),
        }
    }

    /// The tagged blocks of every field that one of the `open` criteria shows.
    fn attached(&self, case: &Case, open: &[Open]) -> String {
        let names = open.iter().flat_map(|(index, _)| self.fields(*index, case));
        let blocks = blocks(&self.setting.texts(case, names.collect::<indexmap::IndexSet<_>>()));
        match open.iter().any(|(index, _)| self.takes_tool_evidence(*index, case)) {
            true => paragraphs(&[self.setting.phrases.get("tool_evidence"), &blocks]),
            false => blocks,
        }
    }

    fn chat(&self, case: &Case, one: &[Open]) -> Request {
        let (index, prompt) = &one[0];
        let user = match prompt {
            Some(prompt) => paragraphs(&[prompt, &self.attached(case, one)]),
            None => self.attached(case, one),
        };
        Request::Chat(Chat { user, ..self.prepared[*index].chat.clone() })
    }

    fn single_call(&self, case: &Case, open: &[Open]) -> Request {
        let criteria: Vec<_> = open.iter().map(|(index, _)| &self.rubric.criteria[*index]).collect();
        let prompts = open.iter().zip(&criteria).filter_map(|((_, prompt), criterion)| {
            Some(self.setting.phrases.fill("criterion_text", &[&criterion.name, prompt.as_ref()?]))
        });
        let user = paragraphs(&prompts.chain([self.attached(case, open)]).collect::<Vec<_>>());
        Request::Chat(Chat {
            user,
            ..instructions::single_call(&criteria, self.prepared[open[0].0].about, self.rubric.scale, &self.setting)
        })
    }

    fn decide(&self, case: &Case, open: &[Open]) -> Request {
        let (scale, about) = (self.rubric.scale, self.prepared[open[0].0].about);
        let (wording, phrases) = (self.setting.wording_about(about), &self.setting.phrases);
        let question = |(index, prompt): &Open| {
            let criterion = &self.rubric.criteria[*index];
            let asked = match scale {
                Scale::PassFail => phrases.about(about, "decide_pass_fail"),
                Scale::Range { .. } => phrases.about(about, "decide_score"),
            };
            let parts = [
                asked,
                &instructions::describe(criterion, scale, phrases),
                prompt.as_deref().unwrap_or_default(),
                &wording.guard,
            ];
            let levels = decision_levels(criterion, scale, phrases).into_iter().map(|(_, text)| text).collect();
            DecisionQuestion { name: format!("criterion_{index}"), instructions: paragraphs(&parts), levels }
        };
        let input = paragraphs(&[&wording.tags, &self.attached(case, open)]);
        Request::Decide(Decide { input, questions: open.iter().map(question).collect(), ..Decide::default() })
    }
}

/// The question that the embedded judge answers for a built-in criterion, if it has one.
pub(super) fn narrow(criterion: &Criterion, case: &Case, setting: &Setting) -> Option<Narrow> {
    let (input, output) = (case.input.clone(), case.output.clone());
    match criterion.builtin.as_deref()? {
        "relevance" => Some(Narrow::Relevance { input, references: case.reference.clone(), output }),
        "faithfulness" => Some(Narrow::Faithfulness { input, context: evidence::passages(case, setting), output }),
        "correctness" => Some(Narrow::Correctness { input, references: case.reference.clone(), output }),
        _ => None,
    }
}

/// The scores that a Decisions endpoint chooses among, lowest first, each with its description.
pub(super) fn decision_levels(criterion: &Criterion, scale: Scale, phrases: &Phrases) -> Vec<(f64, String)> {
    if scale == Scale::PassFail {
        return Vec::new();
    }
    let (bottom, top) = (scale.bottom(), scale.top());
    let mut levels: Vec<_> = criterion.scored_levels().map(|(score, text)| (score, text.to_owned())).collect();
    let steps = if levels.len() >= 2 { 1.0 } else { (top - bottom).min(MAX_STEPS) };
    for step in 0..=steps as u8 {
        let score = (bottom + (top - bottom) * f64::from(step) / steps).round();
        if levels.iter().all(|(described, _)| *described != score) {
            levels.push((
                score,
                phrases.fill("decide_level", &[&score.to_string(), &bottom.to_string(), &top.to_string()]),
            ));
        }
    }
    levels.sort_by(|a, b| a.0.total_cmp(&b.0));
    levels
}
