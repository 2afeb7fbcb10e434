//! From the attempts at a test to its outcome, as they were graded or under another rubric.

use serde_json::json;

use crate::{
    Answer, Attempt, Case, Ending, Grade, GraderResult, Key, Outcome, Rubric, Status, Vote,
    case::test::{EXECUTION, Grader, GraderKind, Test},
    check::Check,
    verdict::{conclude, decide_again, unreadable},
};

impl Test {
    /// The result of every grader in `attempt`, reached or not.
    pub fn results(&self, attempt: &Attempt) -> Vec<GraderResult> {
        if let Some(cause) = &self.unreadable {
            return vec![unreadable(cause)];
        }
        let test = self.as_held(attempt);
        let mut turns: Vec<_> = attempt.turns.iter().map(|turn| turn.results.clone()).collect();
        let why = if attempt.error.is_some() { "The conversation broke off." } else { "An earlier turn did not pass." };
        for turn in &test.turns[attempt.turns.len()..] {
            let unreached =
                |grader: &Grader| test.already_broken(grader, attempt).unwrap_or_else(|| grader.skipped(why));
            turns.push(turn.graders.iter().map(unreached).collect());
        }
        if let Some(cause) = &attempt.error {
            let who = if attempt.ending == Some(Ending::UserFailed) { "simulated user" } else { "agent" };
            let because = format!("The {who} failed: {cause}");
            let grade = Grade::new(EXECUTION, Status::Error, &because);
            turns[attempt.turns.len()].insert(0, GraderResult { because, ..grade.into() });
        } else if turns.len() > attempt.turns.len() && !turns.iter().flatten().any(GraderResult::is_final) {
            // Under other weights, the turn that ended the conversation may pass. What would have followed is unknown.
            let because = "It was never asked, since an earlier turn failed when the suite ran.".to_owned();
            turns[attempt.turns.len()].push(GraderResult {
                status: Status::Review,
                because,
                ..GraderResult::default()
            });
        }
        if turns.len() > 1 {
            for (number, (results, turn)) in (test.turn_number(0)..).zip(turns.iter_mut().zip(&test.turns)) {
                let spans_turns =
                    |name: &str| turn.graders.iter().any(|grader| grader.spans_turns && grader.unique_name() == name);
                results
                    .iter_mut()
                    .filter(|result| !spans_turns(&result.name))
                    .for_each(|result| name_the_turn(number, result));
            }
        }
        turns.into_iter().flatten().collect()
    }

    /// A forbidden call counts even if the conversation broke off after it.
    fn already_broken(&self, grader: &Grader, attempt: &Attempt) -> Option<GraderResult> {
        let GraderKind::Check(check @ Check::ToolNotCalled { .. }) = &grader.kind else { return None };
        let (last, earlier) = attempt.turns.split_last().filter(|_| grader.spans_turns)?;
        let whole = self.whole(earlier, &last.answer);
        let grade = check.grade(&grader.unique_name(), (&whole).into(), Some(self.turn_number(earlier.len())));
        (grade.status == Status::Fail).then(|| grade.into())
    }

    /// The conversation as reports show it: its last turn, with the rest as history.
    pub fn last_turn(&self, attempt: &Attempt) -> Case {
        let test = self.as_held(attempt);
        let last = attempt.turns.len() - usize::from(attempt.error.is_none());
        let silence = Answer::default();
        let answer = attempt.turns.get(last).map_or(&silence, |turn| &turn.answer);
        let mut case = test.case(&attempt.turns[..last], answer, None);
        if case.reference.is_empty() {
            case.reference = test.turns[last].gold_texts();
        }
        case.extra.extend(attempt.ending.map(|ending| ("ending".to_owned(), json!(ending))));
        case
    }
}

fn name_the_turn(number: u32, result: &mut GraderResult) {
    if result.status != Status::Pass {
        result.because = format!("Turn {number}: {}", result.because);
    }
    for grade in &mut result.grades {
        grade.extra.insert("turn".to_owned(), number.to_string());
        grade.turn = grade.turn.or((grade.status == Status::Fail).then_some(number));
    }
}

impl Outcome {
    /// The grades of one attempt.
    fn grades_in(&self, repeat: usize) -> &[Grade] {
        self.votes.get(repeat).filter(|_| self.attempts.len() > 1).map_or(&self.grades, |vote| &vote.grades)
    }

    /// A suite's case decided again, with `new` in place of the rubric whose key is `old`. It needs no call.
    #[must_use]
    pub fn reweighed(self, old: Key, new: &Rubric) -> Self {
        let Some((test, _)) = self.asked.as_deref().filter(|(test, _)| test.rubrics().any(|judged| judged.key == old))
        else {
            return self;
        };
        let mut attempts = Vec::new();
        for (repeat, attempt) in self.attempts.iter().enumerate() {
            let (mut attempt, grades) = (attempt.clone(), self.grades_in(repeat));
            for result in attempt.turns.iter_mut().flat_map(|turn| &mut turn.results) {
                let grader = test.graders().find(|grader| grader.unique_name() == result.name);
                let names = grader.map_or_else(|| vec![result.name.clone()], Grader::grade_names);
                result.grades = grades.iter().filter(|grade| names.contains(&grade.criterion)).cloned().collect();
                result.scale = grader.and_then(Grader::rubric).map(|judged| judged.rubric.scale);
                if let Some(grader) = grader.filter(|grader| grader.is_by(old) && result.has_scores()) {
                    *result = grader.in_test(GraderResult::of_rubric(
                        result.name.clone(),
                        new.scale,
                        grader.decide(new, result),
                    ));
                }
            }
            attempts.push(test.results(&attempt));
        }
        let decided = conclude(attempts, "", self.critical);
        self.decided_as(decided)
    }

    /// The last turn of a suite's case as the judge saw it under the rubric with this `key`, and the outcome of that
    /// rubric alone. `None` unless every other grader passed, so that the case's verdict was this rubric's.
    pub fn judged_by(&self, key: Key) -> Option<(Case, Self)> {
        let (test, system) = self.asked.as_deref()?;
        let repeat = self.typical_attempt();
        let attempt = self.attempts.get(repeat)?;
        let test = Some(test.as_held(attempt)).filter(|test| attempt.turns.len() == test.turns.len())?;
        let ((answered, earlier), turn) = (attempt.turns.split_last()?, test.turns.last()?);
        let grader = turn.graders.iter().find(|grader| grader.is_by(key))?;
        let results = attempt.turns.iter().flat_map(|turn| &turn.results);
        let (own, others): (Vec<_>, Vec<_>) = results.partition(|result| result.name == grader.unique_name());
        if others.iter().any(|result| result.status != Status::Pass) {
            return None;
        }
        let result = GraderResult { grades: self.grades_in(repeat).to_vec(), ..(*own.first()?).clone() };
        let case = test.case_for(turn, grader, test.case(earlier, &answered.answer, system.as_deref()));
        Some((case, grader.decide(&grader.rubric()?.rubric, &result)))
    }

    /// The first attempt that came to the case's verdict.
    pub fn typical_attempt(&self) -> usize {
        let agreeing = self.votes.iter().position(|vote| vote.verdict == self.verdict);
        agreeing.filter(|_| self.attempts.len() > 1).unwrap_or(0)
    }
}

impl GraderResult {
    fn has_scores(&self) -> bool {
        self.grades.iter().any(|grade| grade.score.is_some())
    }
}

impl Grader {
    fn is_by(&self, key: Key) -> bool {
        self.rubric().is_some_and(|judged| judged.key == key)
    }

    /// The outcome that the grades of its stored `result` earn under `rubric`.
    fn decide(&self, rubric: &Rubric, result: &GraderResult) -> Outcome {
        let own = |vote: &Vote| Vote { grades: self.own_grades(&vote.grades), ..vote.clone() };
        decide_again(rubric, self.own_grades(&result.grades), result.votes.iter().map(own).collect())
    }
}
