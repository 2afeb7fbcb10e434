//! The one verdict rule. The judge only grades; this decides.
//!
//! [`decide`] turns one judge's grades on a rubric into a vote, and [`fold`] several votes into an outcome.
//! [`combine`] joins what each of a case's graders found, and [`conclude`] the attempts at a case.

use crate::{Criterion, Grade, GraderResult, Outcome, Rubric, Scale, Status, Verdict, Vote, show_score};

/// A weighted mean that equals the threshold on paper may miss it by a rounding error.
const ROUNDING: f64 = 1e-9;

/// The name of the check that fails an empty output before any call.
pub const NOT_EMPTY: &str = "not_empty";

/// The grade of an output that says nothing.
pub fn empty_output() -> Grade {
    Grade::new(NOT_EMPTY, Status::Fail, "The output is empty.")
}

/// The name of the grade that a case gets in place of any other when part of it was not understood.
pub const READABLE: &str = "readable";

pub fn unreadable(cause: &str) -> GraderResult {
    let grade = Grade::new(READABLE, Status::Error, cause);
    GraderResult { because: format!("It was not graded: {cause}."), ..grade.into() }
}

/// Whether `score` reaches `bar`. Equal passes.
pub fn reaches(score: f64, bar: f64) -> bool {
    score >= bar - ROUNDING
}

/// The verdict that `grades` earn under `rubric`, as a vote with no judge named.
///
/// Each scored grade's status is set anew, so stored grades can be decided under other weights and thresholds.
/// A grade that is no criterion of the rubric is a check: it has no weight, and failing it fails the case.
pub fn decide(rubric: &Rubric, mut grades: Vec<Grade>) -> Vote {
    for grade in &mut grades {
        if let (Some(criterion), Some(score)) = (criterion_of(rubric, grade), grade.score) {
            grade.status = Status::of(reaches(score, rubric.bar(criterion)) && missed_required(grade).is_none());
        }
    }
    let graded: Vec<_> = grades.iter().filter_map(|grade| Some((criterion_of(rubric, grade)?, grade))).collect();
    let score = mean(&graded, |_, _| None);
    let failed_check =
        grades.iter().find(|grade| grade.status == Status::Fail && criterion_of(rubric, grade).is_none());
    let (verdict, because) = match failed_check {
        Some(check) => (Verdict::Fail, check.explanation.clone()),
        None => sure_failure(rubric, &graded, score)
            .map(|because| (Verdict::Fail, because))
            .or_else(|| undecided(&graded))
            .unwrap_or_else(|| (Verdict::Pass, success(rubric, score))),
    };
    Vote { verdict, score, because, grades, ..Vote::default() }
}

type Graded<'a> = (&'a Criterion, &'a Grade);

fn criterion_of<'a>(rubric: &'a Rubric, grade: &Grade) -> Option<&'a Criterion> {
    rubric.criteria.iter().find(|criterion| criterion.name == grade.criterion)
}

fn missed_required(grade: &Grade) -> Option<&str> {
    grade.gold.as_ref()?.missed_required()
}

/// The weighted mean, with `stand_in` giving a score to a grade that has none.
/// A skipped grade without one drops out; any other without one leaves the mean unknown.
fn mean(graded: &[Graded<'_>], stand_in: impl Fn(&Criterion, &Grade) -> Option<f64>) -> Option<f64> {
    let (mut total, mut weights) = (0.0, 0.0);
    for (criterion, grade) in graded {
        match grade.score.or_else(|| stand_in(criterion, grade)) {
            Some(score) => (total, weights) = (total + score * criterion.weight(), weights + criterion.weight()),
            None if grade.status == Status::Skipped => {}
            None => return None,
        }
    }
    // Rounded so that 80 on paper is not stored as 79.99999999999999.
    (weights > 0.0).then(|| (total / weights * 1e10).round() / 1e10)
}

/// Why the case fails whatever its missing grades are.
fn sure_failure(rubric: &Rubric, graded: &[Graded<'_>], score: Option<f64>) -> Option<String> {
    let failed = || graded.iter().filter(|(_, grade)| grade.status == Status::Fail);
    if let Some(item) = failed().find_map(|(_, grade)| missed_required(grade)) {
        return Some(format!("It misses a required item: {item}"));
    }
    if rubric.scale == Scale::PassFail {
        let names: Vec<_> = failed().map(|(criterion, grade)| criterion.name.clone() + &in_turn(grade)).collect();
        return (!names.is_empty()).then(|| format!("It failed on {}.", names.join(" and ")));
    }
    let shortfall = |(criterion, grade): &Graded<'_>| {
        let (score, turn) = (show_score(grade.score?), in_turn(grade));
        Some(format!("{score} on {}{turn}, below the minimum of {}", criterion.name, criterion.min?))
    };
    let shortfalls: Vec<_> = failed().filter_map(shortfall).collect();
    if !shortfalls.is_empty() {
        return Some(format!("It scored {}.", shortfalls.join(", and ")));
    }
    let threshold = rubric.threshold?;
    let missing = |criterion: &Criterion, grade: &Grade| grade.status != Status::Skipped || criterion.min.is_some();
    let best = mean(graded, |criterion, grade| missing(criterion, grade).then_some(rubric.scale.top()))?;
    (!reaches(best, threshold)).then(|| match score {
        Some(score) => format!("Its score of {} is below the threshold of {threshold}.", show_score(score)),
        None => format!("It could score at most {}, below the threshold of {threshold}.", show_score(best)),
    })
}

fn in_turn(grade: &Grade) -> String {
    grade.turn.map(|turn| format!(" (turn {turn})")).unwrap_or_default()
}

/// Why a case that has not failed cannot pass either.
fn undecided(graded: &[Graded<'_>]) -> Option<(Verdict, String)> {
    let with = |status: Status| graded.iter().filter(move |(_, grade)| grade.status == status);
    if let Some((criterion, grade)) = with(Status::Error).next() {
        return Some((Verdict::Error, format!("It could not be judged on {}: {}", criterion.name, grade.explanation)));
    }
    let counted: Vec<_> = graded.iter().filter(|(c, grade)| grade.score.is_some() && c.weight() > 0.0).collect();
    let because = if let Some((criterion, _)) = with(Status::Review).next() {
        format!("The judge was unsure about {}.", criterion.name)
    } else if let Some((criterion, grade)) = with(Status::Skipped).find(|(criterion, _)| criterion.min.is_some()) {
        format!("The minimum on {} could not be checked: {}", criterion.name, grade.explanation)
    } else if counted.is_empty() {
        "No weighted criterion applies to this case.".to_owned()
    } else if counted.iter().all(|(criterion, _)| criterion.sufficient == Some(false)) {
        let names: Vec<_> = counted.iter().map(|(criterion, _)| criterion.name.as_str()).collect();
        format!("Only {} could be checked, which does not show that the answer is right.", names.join(" and "))
    } else {
        return None;
    };
    Some((Verdict::Review, because))
}

fn success(rubric: &Rubric, score: Option<f64>) -> String {
    match rubric.threshold.zip(score) {
        Some((threshold, score)) => format!("Its score of {} meets the threshold of {threshold}.", show_score(score)),
        None => "It passed every criterion that applies.".to_owned(),
    }
}

/// The value that more than half of `votes` hold.
pub fn majority<T: PartialEq + Copy>(votes: &[T]) -> Option<T> {
    votes.iter().copied().find(|value| 2 * votes.iter().filter(|vote| *vote == value).count() > votes.len())
}

/// Folds the votes of repeats and panel members: a strict majority of them all, else `review`,
/// or `error` if none judged the case.
pub fn fold(id: String, mut votes: Vec<Vote>) -> Outcome {
    let erred = has_error(&votes);
    if votes.len() <= 1 {
        let Vote { verdict, score, because, grades, .. } = votes.pop().unwrap_or_default();
        let incomplete = erred && verdict != Verdict::Error;
        return Outcome { id, verdict, score, because, grades, incomplete, ..Outcome::default() };
    }
    let verdicts: Vec<_> = votes.iter().map(|vote| vote.verdict).collect();
    let count = |verdict: Verdict| verdicts.iter().filter(|vote| **vote == verdict).count();
    let verdict = match majority(&verdicts) {
        Some(Verdict::Error) if count(Verdict::Error) < votes.len() => Verdict::Review,
        verdict => verdict.unwrap_or(Verdict::Review),
    };
    let because = match votes.iter().find(|vote| vote.verdict == verdict) {
        Some(vote) if 2 * count(verdict) > votes.len() => {
            format!("{} ({} of {} votes).", vote.because.trim_end_matches('.'), count(verdict), votes.len())
        }
        _ => {
            let tally = Verdict::ALL.into_iter().filter(|v| count(*v) > 0).map(|v| format!("{} {v}", count(v)));
            format!("No verdict has a majority of the votes: {}.", tally.collect::<Vec<_>>().join(", "))
        }
    };
    Outcome {
        id,
        verdict,
        because,
        score: median(votes.iter().filter_map(|vote| vote.score).collect()).filter(|_| verdict != Verdict::Error),
        grades: median_grades(&votes),
        unstable: is_unstable(&votes),
        incomplete: verdict != Verdict::Error && erred,
        votes,
        ..Outcome::default()
    }
}

fn median(mut scores: Vec<f64>) -> Option<f64> {
    scores.sort_by(f64::total_cmp);
    let upper = scores.get(scores.len() / 2)?;
    Some(scores[(scores.len() - 1) / 2].midpoint(*upper))
}

/// For display: each criterion's majority status and median score, explained by the vote nearest to that score.
fn median_grades(votes: &[Vote]) -> Vec<Grade> {
    let mut by_name = indexmap::IndexMap::<&str, Vec<&Grade>>::new();
    for grade in votes.iter().flat_map(|vote| &vote.grades) {
        by_name.entry(&grade.criterion).or_default().push(grade);
    }
    let fold = |grades: Vec<&Grade>| {
        let status = majority(&grades.iter().map(|grade| grade.status).collect::<Vec<_>>()).unwrap_or(Status::Review);
        let score = median(grades.iter().filter_map(|grade| grade.score).collect());
        let distance = |grade: &Grade| grade.score.zip(score).map_or(f64::MAX, |(own, median)| (own - median).abs());
        let nearest = grades
            .iter()
            .min_by(|a, b| (a.status != status).cmp(&(b.status != status)).then(distance(a).total_cmp(&distance(b))))?;
        let spend = grades.iter().filter_map(|grade| grade.spend).reduce(|mut total, spend| {
            total += spend;
            total
        });
        Some(Grade { status, score: score.filter(|_| status.passed().is_some()), spend, ..(*nearest).clone() })
    };
    by_name.into_values().filter_map(fold).collect()
}

/// Decides a stored case again under a rubric with other weights, minimums or threshold. It needs no call.
pub fn reweigh(rubric: &Rubric, mut outcome: Outcome) -> Outcome {
    let (judged, checks): (Vec<_>, Vec<_>) =
        std::mem::take(&mut outcome.grades).into_iter().partition(|grade| criterion_of(rubric, grade).is_some());
    let mut results: Vec<_> = checks.into_iter().map(GraderResult::from).collect();
    let again = decide_again(rubric, judged, std::mem::take(&mut outcome.votes));
    results.push(GraderResult::of_rubric(String::new(), rubric.scale, again));
    outcome.decided_as(conclude(vec![results], "", None))
}

/// The outcome of `votes` under `rubric`, or of `grades` where one judge was asked once.
pub(crate) fn decide_again(rubric: &Rubric, grades: Vec<Grade>, votes: Vec<Vote>) -> Outcome {
    let again = |vote: Vote| Vote { judge: vote.judge, repeat: vote.repeat, ..decide(rubric, vote.grades) };
    let votes = if votes.is_empty() { vec![decide(rubric, grades)] } else { votes.into_iter().map(again).collect() };
    fold(String::new(), votes)
}

/// The vote that the results of a case's graders earn together. One failure decides, whatever else could not be graded.
pub fn combine(results: Vec<GraderResult>) -> Vote {
    let with = |verdict: Verdict| results.iter().filter(move |result| result.status == verdict.into());
    let against = [Verdict::Fail, Verdict::Error, Verdict::Review]
        .into_iter()
        .find_map(|verdict| Some((verdict, with(verdict).next()?)));
    let (verdict, because) = match (against, with(Verdict::Pass).collect::<Vec<_>>().as_slice()) {
        (Some((verdict, result)), _) => (verdict, result.because.clone()),
        (None, []) => (Verdict::Review, "Every grader skipped it.".to_owned()),
        (None, [one]) => (Verdict::Pass, one.because.clone()),
        (None, _) => (Verdict::Pass, "It passed every check and grader.".to_owned()),
    };
    let score = mean_score(&results).filter(|_| verdict != Verdict::Error);
    let grades = results.into_iter().flat_map(|result| result.grades).collect();
    Vote { verdict, score, because, grades, ..Vote::default() }
}

/// The mean of the rubrics' scores. Scores on different scales have none.
fn mean_score(results: &[GraderResult]) -> Option<f64> {
    let rubrics = || results.iter().filter(|result| result.scale.is_some());
    let scale = rubrics().next()?.scale;
    let total: f64 = rubrics().map(|result| result.score.filter(|_| result.scale == scale)).sum::<Option<_>>()?;
    Some(total / rubrics().count() as f64)
}

/// The outcome of a case, from its graders' results in each attempt. `judge` is named on the attempts' votes.
pub fn conclude(mut attempts: Vec<Vec<GraderResult>>, judge: &str, critical: Option<bool>) -> Outcome {
    let panel = match attempts.as_mut_slice() {
        [results] => take_only_panel(results),
        _ => None,
    };
    let vote = |(repeat, results)| Vote { judge: judge.to_owned(), repeat, ..combine(results) };
    let mut outcome = fold(String::new(), (0..).zip(attempts).map(vote).collect());
    fail_on_any_grave_repeat(&mut outcome, critical);
    if let Some((_, votes)) = panel.filter(|(status, _)| *status == outcome.verdict.into()) {
        outcome.unstable = is_unstable(&votes);
        outcome.incomplete = outcome.verdict != Verdict::Error && has_error(&votes);
        outcome.votes = votes;
    }
    outcome
}

/// The status and the votes of the grader that has votes, if just one does.
fn take_only_panel(results: &mut [GraderResult]) -> Option<(Status, Vec<Vote>)> {
    let mut panels = results.iter_mut().filter(|result| !result.votes.is_empty());
    let first = panels.next()?;
    panels.next().is_none().then(|| (first.status, std::mem::take(&mut first.votes)))
}

/// Most repeats decide a case, but one is enough to fail it if it did what is forbidden, or the case is critical.
fn fail_on_any_grave_repeat(outcome: &mut Outcome, critical: Option<bool>) {
    let is_grave = |vote: &&Vote| {
        let did_forbidden = vote.grades.iter().any(|grade| !grade.forbidden.is_empty());
        vote.verdict == Verdict::Fail && critical.unwrap_or(did_forbidden)
    };
    if let Some(vote) = outcome.votes.iter().find(is_grave).filter(|_| outcome.verdict != Verdict::Fail) {
        outcome.because = format!("In repeat {} of {}: {}", vote.repeat + 1, outcome.votes.len(), vote.because);
        (outcome.verdict, outcome.score, outcome.grades) = (Verdict::Fail, vote.score, vote.grades.clone());
    }
}

/// Whether the repeats of one judge both passed and failed the case.
fn is_unstable(votes: &[Vote]) -> bool {
    let split = |a: &Vote, b: &Vote| a.judge == b.judge && (a.verdict, b.verdict) == (Verdict::Pass, Verdict::Fail);
    votes.iter().any(|a| votes.iter().any(|b| split(a, b)))
}

fn has_error(votes: &[Vote]) -> bool {
    votes
        .iter()
        .any(|vote| vote.verdict == Verdict::Error || vote.grades.iter().any(|grade| grade.status == Status::Error))
}
