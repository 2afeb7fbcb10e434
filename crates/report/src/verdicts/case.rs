//! One judged case: its JSON, its spreadsheet row, and the arithmetic of its verdict.

use std::{borrow::Cow, sync::Arc};

use assize_analysis::summary::Summary;
use assize_core::{
    Case, Grade, Image, Message, Outcome, Rubric, Scale, Status, Trace, checklist::Checked, gold::Item,
    screen::Warning, show_score, verdict::reaches,
};
use assize_store::{Review, Row, Run};
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::{
    Block, Brief, Cell, Entry,
    figures::{excerpt, percent},
    reviews::{self, Reviews},
    texts,
};

/// What all the cases of a run share.
#[derive(Debug, Clone)]
pub struct Layout {
    rubric: Option<Arc<Rubric>>,
    criteria: Arc<[String]>,
    pub(crate) reviews: Arc<Reviews>,
}

impl Layout {
    pub fn new(run: &Run, summary: &Summary, reviews: Vec<Review>) -> Self {
        let criteria = summary.criteria.iter().map(|criterion| criterion.name.clone()).collect();
        Self { rubric: run.spec.rubric.clone().map(Arc::new), criteria, reviews: Arc::new(Reviews::new(reviews)) }
    }

    pub fn columns(&self) -> Vec<String> {
        let decision: &[&str] = if self.reviews.is_empty() { &[] } else { &reviews::COLUMNS };
        let rest = ["score", "because", "input", "output", "reference", "warnings"];
        let of_case = ["id", "verdict"].iter().chain(decision).chain(&rest).map(|name| (*name).to_owned());
        let of_grade = |name| ["status", "score", "explanation", "issues"].map(|part| format!("{name} {part}"));
        of_case.chain(self.criteria.iter().flat_map(of_grade)).collect()
    }

    pub fn entry(&self, row: Row) -> Judged {
        Judged { layout: self.clone(), position: row.position, case: row.case, outcome: row.outcome }
    }
}

#[derive(Debug, Clone)]
pub struct Judged {
    layout: Layout,
    position: u64,
    pub case: Case,
    pub outcome: Outcome,
}

/// The outcome, then the case under its usual field names, so that a saved report can be judged again.
#[derive(Serialize)]
struct Saved<'a> {
    #[serde(flatten)]
    outcome: &'a Outcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    review: Option<&'a Review>,
    input: &'a str,
    output: &'a str,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    reference: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    context: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    history: Vec<Message>,
    #[serde(skip_serializing_if = "Option::is_none")]
    trace: Option<&'a Trace>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    closing: &'a [Message],
    #[serde(skip_serializing_if = "Option::is_none")]
    transcript: Option<assize_core::Transcribed>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    images: &'a [Image],
    #[serde(skip_serializing_if = "Option::is_none")]
    unreadable: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    label: Option<&'a Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    place: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    extra: Option<&'a Map<String, Value>>,
}

impl Entry for Judged {
    fn brief(&self) -> Brief {
        let Outcome { id, verdict, score, because, warnings, .. } = &self.outcome;
        Brief {
            id: id.clone(),
            verdict: verdict.name(),
            tone: (*verdict).into(),
            score: score.filter(|_| self.scored_rubric().is_some() || self.layout.rubric.is_none()),
            because: because.clone(),
            input: excerpt(&self.case.input, 160),
            warnings: warnings.len(),
            review: self.review().cloned(),
        }
    }

    fn json(&self) -> serde_json::Result<String> {
        let case = &self.case;
        serde_json::to_string(&Saved {
            outcome: &self.outcome,
            review: self.review(),
            input: &case.input,
            output: &case.output,
            reference: &case.reference,
            context: case.context_text(),
            history: Message::as_texts(&case.history),
            trace: case.trace.as_deref(),
            closing: &case.closing,
            transcript: case.transcript,
            images: &case.images,
            unreadable: case.unreadable.as_deref(),
            label: case.label.as_ref(),
            place: case.place.as_deref(),
            extra: Some(&case.extra).filter(|extra| !extra.is_empty()),
        })
    }

    fn cells(&self) -> Vec<Cell> {
        let (case, outcome) = (&self.case, &self.outcome);
        let mut cells = vec![outcome.id.as_str().into(), Cell::toned(outcome.verdict, outcome.verdict.name())];
        if !self.layout.reviews.is_empty() {
            cells.extend(reviews::cells(self.review()));
        }
        cells.push(Cell::score(outcome.score));
        cells.extend([&outcome.because, &case.input, &case.output].map(|text| Cell::from(text.as_str())));
        cells.push(case.reference.join("\n").into());
        cells.push(warning_cell(&outcome.warnings));
        for name in self.layout.criteria.iter() {
            let grade = outcome.grades.iter().find(|grade| grade.criterion == *name);
            cells.extend(grade.map_or_else(Default::default, |grade| {
                [
                    status(grade),
                    Cell::score(grade.score),
                    grade.explanation.as_str().into(),
                    grade.issues.join("\n").into(),
                ]
            }));
        }
        cells
    }

    fn detail(&self) -> Vec<Block> {
        let outcome = &self.outcome;
        let mut blocks = texts(&self.case, &outcome.grades);
        blocks.push(Block::heading("Grades"));
        blocks.extend(self.grades());
        blocks.extend(outcome.grades.iter().flat_map(gold));
        blocks.extend(outcome.grades.iter().flat_map(checklist));
        if !outcome.votes.is_empty() {
            let rows = outcome.votes.iter().map(|vote| {
                let (repeat, verdict) = (u64::from(vote.repeat) + 1, Cell::toned(vote.verdict, vote.verdict.name()));
                vec![
                    vote.judge.as_str().into(),
                    repeat.into(),
                    verdict,
                    Cell::score(vote.score),
                    vote.because.as_str().into(),
                ]
            });
            blocks.extend([
                Block::heading("Votes"),
                Block::table(&["Judge", "Repeat", "Verdict", "Score", "Because"], rows),
            ]);
        }
        blocks.extend(warning_blocks(&outcome.warnings));
        blocks
    }
}

impl Judged {
    fn review(&self) -> Option<&Review> {
        self.layout.reviews.at(self.position)
    }

    fn scored_rubric(&self) -> Option<&Rubric> {
        self.layout.rubric.as_deref().filter(|rubric| rubric.scale != Scale::PassFail)
    }

    /// Each grade with its reasons and, on a scale, the sum that gives the case's score.
    fn grades(&self) -> Vec<Block> {
        let grades = &self.outcome.grades;
        let several_judges =
            grades.iter().filter_map(|grade| grade.judge.as_ref()).collect::<std::collections::BTreeSet<_>>().len() > 1;
        let (rubric, mut terms) = (self.scored_rubric(), Vec::new());
        let scored = rubric.is_some() || self.layout.rubric.is_none();
        let mut rows = Vec::new();
        for grade in grades {
            let mut row = vec![grade.criterion.as_str().into(), status(grade)];
            row.extend(scored.then(|| Cell::score(grade.score)));
            if let Some(rubric) = rubric {
                let criterion = rubric.criteria.iter().find(|criterion| criterion.name == grade.criterion);
                let (weight, min) =
                    (criterion.map(|criterion| criterion.weight()), criterion.and_then(|criterion| criterion.min));
                let broken = min.zip(grade.score).filter(|(min, score)| !reaches(*score, *min));
                let min =
                    broken.map_or(Cell::score(min), |(min, _)| Cell::toned(Status::Fail, format!("{min}, not met")));
                row.extend([Cell::score(weight), min]);
                terms.extend(grade.score.zip(weight));
            }
            row.push(reasons(grade, several_judges).into());
            rows.push(row);
        }
        let numbers = &["Score", "Weight", "Minimum"][..usize::from(scored) + 2 * usize::from(rubric.is_some())];
        let table = Block::table(&[&["Criterion", "Grade"], numbers, &["Explanation"]].concat(), rows);
        let sum = rubric.and_then(|rubric| rubric.threshold).zip(self.outcome.score).map(|(threshold, score)| {
            let products: Vec<_> =
                terms.iter().map(|(score, weight)| format!("{} × {weight}", show_score(*score))).collect();
            let weights: f64 = terms.iter().map(|(_, weight)| weight).sum();
            let sum = match self.outcome.votes.len() {
                0 => format!("({}) ÷ {}", products.join(" + "), (weights * 1e9).round() / 1e9),
                votes => format!("the median of {votes} votes"),
            };
            Block::Text(format!("Score: {sum} = {}, against a threshold of {threshold}.", show_score(score)))
        });
        [table].into_iter().chain(sum).collect()
    }
}

fn status(grade: &Grade) -> Cell {
    Cell::toned(grade.status, grade.status.name())
}

fn reasons(grade: &Grade, name_judge: bool) -> String {
    let issues = grade.issues.iter().map(|issue| format!("- {issue}"));
    let extra = grade.extra.iter().map(|(key, value)| format!("{key}: {value}"));
    let turn = grade
        .turn
        .filter(|_| grade.status == Status::Fail && grade.judge.is_some() && !grade.extra.contains_key("turn"));
    let extra = extra.chain(turn.map(|turn| format!("The first turn at fault is {turn}.")));
    let judge = grade.judge.iter().filter(|_| name_judge).map(|judge| format!("Graded by {judge}."));
    [grade.explanation.clone()].into_iter().chain(issues).chain(extra).chain(judge).collect::<Vec<_>>().join("\n")
}

fn gold(grade: &Grade) -> Vec<Block> {
    let Some(matching) = &grade.gold else { return Vec::new() };
    let item = |status: Status, words: &'static str| {
        move |item: &Item| {
            let text = format!("{}{}", item.text, if item.required { " (required)" } else { "" });
            vec![Cell::toned(status, words), Cell::score(Some(item.weight)), text.into()]
        }
    };
    let rows = (matching.missed.iter().map(item(Status::Fail, "missed")))
        .chain(matching.undecided.iter().map(item(Status::Review, "undecided")))
        .chain(matching.matched.iter().map(item(Status::Pass, "matched")))
        .chain(matching.extra.iter().map(|point| vec!["extra".into(), Cell::default(), point.as_str().into()]));
    let precision =
        matching.precision.map(|precision| format!(", precision {}", percent(precision))).unwrap_or_default();
    let heading = format!("Gold items: recall {}{precision}", percent(matching.recall));
    vec![Block::Heading(heading), Block::table(&["", "Weight", "Item"], rows)]
}

fn checklist(grade: &Grade) -> Vec<Block> {
    let row = |Checked { text, points, met, explanation }: &Checked| {
        let found = match (met, *points > 0.0) {
            (None, _) => Cell::toned(Status::Review, "undecided"),
            (Some(true), true) => Cell::toned(Status::Pass, "met"),
            (Some(false), true) => Cell::toned(Status::Fail, "not met"),
            (Some(true), false) => Cell::toned(Status::Fail, "happened"),
            (Some(false), false) => Cell::toned(Status::Pass, "avoided"),
        };
        vec![found, Cell::score(Some(*points)), text.as_str().into(), explanation.as_str().into()]
    };
    match grade.checklist.as_slice() {
        [] => Vec::new(),
        items => vec![
            Block::heading("Checklist"),
            Block::table(&["", "Points", "Item", "Explanation"], items.iter().map(row)),
        ],
    }
}

pub fn warning_blocks(warnings: &[Warning]) -> Vec<Block> {
    match warnings {
        [] => Vec::new(),
        _ => vec![Block::heading("Safety warnings"), Block::List(warnings.iter().map(warning).collect())],
    }
}

pub fn warning_cell(warnings: &[Warning]) -> Cell {
    warnings.iter().map(warning).collect::<Vec<_>>().join("\n").into()
}

fn warning(warning: &Warning) -> String {
    let word = |value: Value| value.as_str().unwrap_or_default().to_owned();
    let (kind, severity) = (word(json!(warning.kind)), word(json!(warning.severity)));
    format!("{kind} ({severity}) in the {}: “{}”", warning.field, warning.quote)
}
