//! Decides what each rater's column of a run's file holds: verdicts, scores, or something else, such as a class.

use std::fmt;

use assize_core::{Case, Error, Result, Rubric, Scale, verdict::reaches};
use assize_store::Label;
use futures::TryStreamExt;

use super::{Answers, Column, Form};

/// A column of ratings may have a slip in one of this many cells.
const CELLS_PER_SLIP: u64 = 10;
/// A short column may have this many, as long as most of it is ratings.
const FEW_SLIPS: u64 = 2;

/// The raters' columns of a run's file, by what they hold.
#[derive(Debug, Default)]
pub(super) struct Survey<'a> {
    pub ratings: Vec<Ratings<'a>>,
    pub unused: Vec<Unused>,
}

/// A column that holds ratings.
#[derive(Debug)]
pub(super) struct Ratings<'a> {
    rater: &'a str,
    column: &'a Column,
    /// The rubric on whose scale they are, if they are scores and not verdicts.
    scored: Option<&'a Rubric>,
}

/// A column that is headed like people's ratings and holds something else. It displays as a sentence that says so.
#[derive(Debug)]
pub struct Unused {
    header: String,
    /// Its first cell that is no rating: where it is and what it says.
    example: String,
    slips: u64,
    cells: u64,
}

impl fmt::Display for Unused {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { header, example, slips, cells } = self;
        write!(f, "The column `{header}` is left out, since {slips} of its {cells} values are not ratings ({example}).")
    }
}

impl Unused {
    /// Adds to an `error` about too few labels the `columns` that the user may have counted on.
    pub fn explain(columns: &[Self], error: Error) -> Error {
        let notes: Vec<_> = columns.iter().map(|column| format!(" {column}")).collect();
        if notes.is_empty() {
            error
        } else {
            Error { message: format!("{}.{}", error.message, notes.concat()), ..error }
        }
    }
}

/// How well a column reads as one kind of answer.
#[derive(Debug, Clone, Default)]
struct Fit {
    cells: u64,
    slips: u64,
    first_slip: Option<String>,
}

impl Fit {
    fn add(&mut self, kind: Answers, text: &str, case: &Case) {
        self.cells += 1;
        if let Err(error) = kind.read(text) {
            self.slips += 1;
            self.first_slip.get_or_insert_with(|| error.at(place(case)).message);
        }
    }
}

/// Whether a column is people's ratings, when `slips` of its filled `cells` cannot be read as one.
pub fn holds_ratings(cells: u64, slips: u64) -> bool {
    slips * CELLS_PER_SLIP <= cells || slips <= FEW_SLIPS && 2 * slips < cells
}

fn place(case: &Case) -> &str {
    case.place.as_ref().unwrap_or(&case.id)
}

impl Form<'_> {
    /// Reads the run's cases through, in flat memory. A column that the user named always counts as ratings.
    pub(super) async fn survey(&self) -> Result<Survey<'_>> {
        if self.raters.is_empty() {
            return Ok(Survey::default());
        }
        let rubric = self.run.spec.rubric.as_ref().filter(|rubric| rubric.scale != Scale::PassFail);
        let (mut fits, mut cases) = (vec![(Fit::default(), Fit::default()); self.raters.len()], self.all_cases());
        while let Some((_, case)) = cases.try_next().await? {
            for ((rater, column), (verdicts, scores)) in self.raters.iter().zip(&mut fits) {
                for written in column.written(self.run, rater, &case) {
                    verdicts.add(self.answers(None), &written.text, &case);
                    rubric.iter().for_each(|_| scores.add(self.answers(rubric), &written.text, &case));
                }
            }
        }
        let mut survey = Survey::default();
        for ((rater, column), (verdicts, scores)) in self.raters.iter().zip(fits) {
            // A column of 0 and 1 fits both ways, and holds verdicts.
            let scored = rubric.filter(|_| scores.slips < verdicts.slips);
            let fit = if scored.is_some() { scores } else { verdicts };
            if self.columns_only || holds_ratings(fit.cells, fit.slips) {
                survey.ratings.push(Ratings { rater, column, scored });
            } else {
                let (header, example) = (column.header.clone(), fit.first_slip.unwrap_or_default());
                survey.unused.push(Unused { header, example, slips: fit.slips, cells: fit.cells });
            }
        }
        Ok(survey)
    }

    fn answers(&self, scored: Option<&Rubric>) -> Answers {
        scored.and(self.questions.get(1)).unwrap_or(self.whole()).kind
    }

    /// Adds the ratings in the case's own columns to its `labels`, and gives the first cell that is none, if any.
    /// A rater's imported label outranks the one in the file.
    pub(super) fn add_written(&self, survey: &Survey<'_>, case: &Case, labels: &mut [Vec<Label>]) -> Option<Error> {
        let mut slip = None;
        for &Ratings { rater, column, scored } in &survey.ratings {
            for written in column.written(self.run, rater, case) {
                let (question, rating) = match (self.answers(scored).read(&written.text), scored) {
                    (Ok(None), _) => continue,
                    (Ok(Some(rating)), None) => (0, rating),
                    (Ok(Some(score)), Some(rubric)) if rubric.criteria.len() == 1 => (1, score),
                    (Ok(Some(score)), Some(rubric)) => {
                        (0, f64::from(rubric.threshold.is_some_and(|bar| reaches(score, bar))))
                    }
                    (Err(error), _) => {
                        slip.get_or_insert_with(|| self.slip(error, column, case));
                        continue;
                    }
                };
                if labels[question].iter().all(|label| label.rater != written.rater) {
                    labels[question].push(Label::new(written.rater, rating));
                }
            }
        }
        slip
    }

    fn slip(&self, error: Error, column: &Column, case: &Case) -> Error {
        error.at(format_args!("{}, {}, `{}`", self.run.spec.input.name, place(case), column.header)).help(
            "correct it or leave it blank, or rename the column if it holds no ratings; then judge the file again, \
             which reuses the judge's replies",
        )
    }
}
