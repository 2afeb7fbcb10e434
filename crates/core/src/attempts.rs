//! From the attempts at a test to its outcome, as they were graded or under another rubric.

use crate::{
    Answer, Attempt, Case, Grade, GraderResult, Key, Outcome, Rubric, Status, Vote,
    case::test::{EXECUTION, Grader, Test},
    verdict::{conclude, decide_again},
};

impl Test {
    /// The result of every grader in `attempt`, reached or not.
    pub fn results(&self, attempt: &Attempt) -> Vec<GraderResult> {
        let mut turns: Vec<_> = attempt.turns.iter().map(|turn| turn.results.clone()).collect();
        let why = if attempt.error.is_some() { "The agent gave no answer." } else { "An earlier turn did not pass." };
        for turn in &self.turns[attempt.turns.len()..] {
            turns.push(turn.graders.iter().map(|grader| grader.skipped(why)).collect());
        }
        if let Some(cause) = &attempt.error {
            let because = format!("The agent failed: {cause}");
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
            (1..).zip(&mut turns).for_each(|(number, results)| name_the_turn(number, results));
        }
        turns.into_iter().flatten().collect()
    }

    /// The conversation as reports show it: its last turn, with the rest as history.
    pub fn last_turn(&self, attempt: &Attempt) -> Case {
        let last = attempt.turns.len() - usize::from(attempt.error.is_none());
        let silence = Answer::default();
        let answer = attempt.turns.get(last).map_or(&silence, |turn| &turn.answer);
        let case = self.case(&attempt.turns[..last], answer, None);
        let reference = if case.reference.is_empty() { self.turns[last].gold_texts() } else { case.reference };
        Case { reference, ..case }
    }
}

fn name_the_turn(number: usize, results: &mut [GraderResult]) {
    for result in results {
        if result.status != Status::Pass {
            result.because = format!("Turn {number}: {}", result.because);
        }
        for grade in &mut result.grades {
            grade.extra.insert("turn".to_owned(), number.to_string());
        }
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
        let attempt = self.attempts.get(repeat).filter(|attempt| attempt.turns.len() == test.turns.len())?;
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
