//! Gathers all that people said of a run's cases, beside what the judge said.

use std::collections::{HashMap, HashSet};

use assize_core::{
    Grade, Key, Outcome, Result, Status, Verdict,
    pairwise::{PairOutcome, Winner},
    verdict::decide,
};
use assize_store::{Kind, Label};
use futures::TryStreamExt;
use indexmap::IndexMap;
use serde::de::DeserializeOwned;

use super::{Answers, Column, Form, Parts, Unused, filled, form::side};
use crate::summary::cluster;

/// The judge's answer to one question.
#[derive(Debug)]
pub struct Judged {
    pub rating: Option<f64>,
    pub explanation: String,
    pub erred: bool,
    /// It failed a check or had no answer, which no label corrects.
    pub failed_a_check: bool,
}

/// A judged case that people labelled or reviewed.
#[derive(Debug)]
pub struct Labelled {
    pub position: u64,
    pub id: String,
    pub content: Key,
    pub cluster: Option<u64>,
    /// An index into [`Collected::parts`].
    pub part: usize,
    /// These two have a place for each of the form's questions.
    pub labels: Vec<Vec<Label>>,
    pub judged: Vec<Judged>,
    /// The newest review, as a label of the whole case.
    pub review: Option<Label>,
}

#[derive(Debug, Default)]
pub struct Collected {
    pub labelled: Vec<Labelled>,
    /// The other cases, counted by part, by cluster and by the bits of the judge's rating of the whole case.
    pub rest: IndexMap<(usize, Option<u64>, Option<u64>), u64>,
    pub parts: Parts,
    /// The columns that were left out. Whatever reports on the labels must name them.
    pub unused: Vec<Unused>,
}

impl Labelled {
    /// People's word on the whole case: the newest review, or else the majority of the labels.
    pub fn passed(&self) -> Option<bool> {
        let reviewed = self.review.as_ref().map(|review| review.rating);
        reviewed.or_else(|| merged(&self.labels[0], Answers::PassFail)).map(|rating| rating == 1.0)
    }

    /// People's score on the rubric's criterion at `index`, where they graded it by itself.
    pub fn score(&self, form: &Form<'_>, index: usize) -> Option<f64> {
        merged(self.labels.get(index + 1)?, form.questions.get(index + 1)?.kind)
    }

    /// What people wrote about the whole case, the review first.
    pub fn remarks(&self) -> impl Iterator<Item = &Label> {
        self.review.iter().chain(&self.labels[0])
    }
}

/// The majority of `labels`, or on a scale their median.
pub(super) fn merged(labels: &[Label], kind: Answers) -> Option<f64> {
    kind.level().class(&mut labels.iter().map(|label| label.rating).collect::<Vec<_>>())
}

impl Form<'_> {
    /// Reads the run through. Memory grows with the labelled cases only.
    pub async fn collect(&self) -> Result<Collected> {
        self.collect_by(None, None).await
    }

    /// The same, with the cases parted by their text in the column `by`, and with the verdicts in the column
    /// `predicted` in place of the judge's.
    pub async fn collect_by(&self, by: Option<&Column>, predicted: Option<&Column>) -> Result<Collected> {
        let mut found = match self.run.kind {
            Kind::Compare => self.gather(by, predicted, |pair: &PairOutcome| vec![preference(pair)]).await?,
            _ => self.gather(by, predicted, |outcome: &Outcome| self.ratings(outcome)).await?,
        };
        found.labelled.iter_mut().for_each(|case| self.decide_by_criteria(&mut case.labels));
        Ok(found)
    }

    /// The stored labels of each question, by content.
    pub(super) async fn stored(&self) -> Result<Vec<HashMap<Key, Vec<Label>>>> {
        let mut stored = Vec::new();
        for question in &self.questions {
            stored.push(if self.columns_only { HashMap::new() } else { self.store.labels(question.key).await? });
        }
        Ok(stored)
    }

    async fn gather<O: DeserializeOwned + Send + 'static>(
        &self,
        by: Option<&Column>,
        predicted: Option<&Column>,
        judged: impl Fn(&O) -> Vec<Judged>,
    ) -> Result<Collected> {
        let (stored, survey) = (self.stored().await?, self.survey().await?);
        let mut reviews = HashMap::new();
        for review in self.store.reviews(self.run).await? {
            let label = Label::new(review.reviewer, f64::from(review.verdict.passed() == Some(true)));
            reviews
                .insert(review.position, Label { note: filled(Some(&review.reason)), answer: review.answer, ..label });
        }
        let (mut found, mut used, mut rows) = (Collected::default(), HashSet::new(), self.store.rows::<O>(self.run));
        while let Some(row) = rows.try_next().await? {
            let (content, cluster) = (self.content(&row.case), cluster(row.case.group.as_deref()));
            // A label is one observation, however many cases have its text.
            let is_new = stored.iter().any(|labels| labels.contains_key(&content)) && used.insert(content);
            let review = reviews.remove(&row.position);
            let labels =
                stored.iter().map(|labels| labels.get(&content).filter(|_| is_new).cloned().unwrap_or_default());
            let mut labels: Vec<_> = labels.collect();
            if let Some(slip) = self.add_written(&survey, &row.case, &mut labels) {
                return Err(slip);
            }
            let mut judged = judged(&row.outcome);
            if let Some(column) = predicted {
                let rating = self.whole().kind.read(&column.text(self.run, &row.case).unwrap_or_default());
                let rating =
                    rating.map_err(|error| error.at(format_args!("case {}, `{}`", row.case.id, column.header)))?;
                let explanation =
                    row.case.column("tool_reason").cloned().map(assize_core::text::text).unwrap_or_default();
                judged[0] = Judged { rating, explanation, erred: false, failed_a_check: false };
            }
            let part = by.map_or(Ok(0), |by| found.parts.index(by.text(self.run, &row.case).as_deref()))?;
            if review.is_none() && labels.iter().all(Vec::is_empty) {
                *found.rest.entry((part, cluster, judged[0].rating.map(f64::to_bits))).or_default() += 1;
                continue;
            }
            let (position, id) = (row.position, row.case.id);
            found.labelled.push(Labelled { position, id, content, cluster, part, labels, judged, review });
        }
        Ok(Collected { unused: survey.unused, ..found })
    }

    fn ratings(&self, outcome: &Outcome) -> Vec<Judged> {
        let alike =
            outcome.grades.iter().filter(|grade| grade.status == outcome.verdict.into() && grade.judge.is_some());
        let reasons: Vec<_> = alike.map(|grade| grade.explanation.as_str()).take(3).collect();
        let explanation = format!("{} {}", outcome.because, reasons.join(" ")).trim().to_owned();
        let erred = outcome.verdict == Verdict::Error;
        let failed_a_check = outcome.failed_a_check();
        let whole = Judged { rating: outcome.verdict.passed().map(f64::from), explanation, erred, failed_a_check };
        let criteria = self.questions[1..].iter().map(|question| {
            let grade = outcome.grades.iter().find(|grade| grade.criterion == question.name);
            let (rating, explanation) = grade.map(|grade| (grade.score, grade.explanation.clone())).unwrap_or_default();
            Judged { rating, explanation, erred, failed_a_check }
        });
        [whole].into_iter().chain(criteria).collect()
    }

    /// Gives a rater who graded only criteria the verdict that their grades earn under the rubric, if they settle it.
    pub(super) fn decide_by_criteria(&self, labels: &mut [Vec<Label>]) {
        let Some(rubric) = &self.run.spec.rubric else { return };
        let (whole, criteria) = labels.split_at_mut(1);
        for label in criteria.iter().flatten() {
            if whole[0].iter().any(|own| own.rater == label.rater) {
                continue;
            }
            let grade = |(question, labels): (&super::LabelQuestion, &Vec<Label>)| Grade {
                score: labels.iter().find(|own| own.rater == label.rater).map(|own| own.rating),
                ..Grade::new(&question.name, Status::Review, "")
            };
            let verdict = decide(rubric, self.questions[1..].iter().zip(&*criteria).map(grade).collect()).verdict;
            // One criterion can fail a case but not pass it, so a partial set of grades would only ever add failures.
            let complete = criteria.iter().all(|labels| labels.iter().any(|own| own.rater == label.rater));
            whole[0].extend(
                verdict.passed().filter(|_| complete).map(|passed| Label { rating: passed.into(), ..label.clone() }),
            );
        }
    }
}

fn preference(pair: &PairOutcome) -> Judged {
    let reason = pair.votes.first().map_or("", |vote| &vote.a_first.explanation);
    // As in the win rate, a judge that changes its mind with the order prefers neither.
    let winner = if pair.winner == Winner::Flipped { Winner::Tie } else { pair.winner };
    let explanation = format!("{} {reason}", pair.because).trim().to_owned();
    Judged { rating: side(winner), explanation, erred: winner == Winner::Error, failed_a_check: false }
}
