//! Holding a test's conversation with an agent, and grading it turn by turn.

use assize_core::{
    Answer, AnsweredTurn, Attempt, Case, GraderResult, Status,
    test::{GraderKind, Test},
};
use assize_pipeline::{Asker, Halt, all};

use super::{
    ANSWER_BYTES, Evaluation, SuiteAgent,
    agent::{Conversation, on_record},
    grading::{InTest, Subject},
};

impl Evaluation {
    /// One conversation. It ends at the first turn that fails. Unless the test needs models, no `asker` is needed.
    pub async fn attempt(
        &self,
        test: &Test,
        agent: &SuiteAgent,
        repeat: u32,
        asker: Option<&Asker>,
    ) -> Result<Attempt, Halt> {
        if test.unreadable.is_some() {
            return Ok(Attempt { error: test.unreadable.clone(), ..Attempt::default() });
        }
        let mut conversation = agent.converse(test, repeat, asker).await;
        let mut attempt = Attempt::default();
        if test.user.is_some() {
            attempt = match (&test.earlier, asker) {
                (Some(earlier), _) => ungraded(earlier.get(repeat as usize)),
                (None, Some(asker)) => Box::pin(self.simulate(test, &mut conversation, repeat, asker)).await?,
                (None, None) => return Err(Halt),
            };
            let held = test.as_held(&attempt).into_owned();
            if let (Some((last, earlier)), None) = (attempt.turns.split_last_mut(), &attempt.error) {
                let at = InTest { test: &held, earlier, answer: &last.answer };
                last.results = self.grade_turn(at, &mut conversation).await?;
            }
            return Ok(attempt);
        }
        for turn in &test.turns {
            let answer = match conversation.answer(&attempt.turns, &turn.user).await? {
                Ok(answer) => answer,
                Err(cause) => return Ok(Attempt { error: Some(cause), ..attempt }),
            };
            let results =
                self.grade_turn(InTest { test, earlier: &attempt.turns, answer: &answer }, &mut conversation).await?;
            let is_over = results.iter().any(GraderResult::is_final);
            attempt.turns.push(AnsweredTurn { input: turn.user.clone(), answer, results });
            if is_over {
                break;
            }
        }
        Ok(attempt)
    }

    async fn grade_turn(&self, at: InTest<'_>, conversation: &mut Conversation<'_>) -> Result<Vec<GraderResult>, Halt> {
        let (case, repeat) = (case_of(at, conversation.agent.system()), conversation.repeat);
        // Waiting here holds the agent back, so that answers cannot pile up before a slow judge.
        let _room = self.answer_bytes.acquire_many(case.size().min(ANSWER_BYTES) as u32).await.map_err(|_| Halt)?;
        conversation.free_agent(at.earlier.len() + 1 == at.test.turns.len());
        self.grading
            .grade(&at.turn().graders, Subject::in_test(&case, at), conversation.asker, repeat..repeat + 1)
            .await
    }

    /// Asks the models what they were asked in `attempt`, and runs none of the user's code.
    pub(super) async fn rehearse(
        &self,
        test: &Test,
        attempt: &Attempt,
        system: Option<&str>,
        repeat: u32,
        asker: &Asker,
    ) {
        let moves = test.user.as_ref().filter(|_| test.earlier.is_none()).map_or(0, |user| user.max_turns as usize);
        for answered in 0..moves.min(attempt.turns.len() + 1) {
            let _ = self.next_move(test, &attempt.turns[..answered], repeat, asker).await;
        }
        let test = &*test.as_held(attempt);
        for (answered, AnsweredTurn { answer, .. }) in attempt.turns.iter().enumerate().take(test.turns.len()) {
            let at = InTest { test, earlier: &attempt.turns[..answered], answer };
            let case = case_of(at, system);
            let (subject, graders) = (Subject::in_test(&case, at), &at.turn().graders);
            let fails = |grader: &_| subject.checked(grader).is_some_and(|grade| grade.status == Status::Fail);
            if graders.iter().any(fails) {
                return;
            }
            let rubrics = graders.iter().filter(|grader| matches!(grader.kind, GraderKind::Judge { .. }));
            let asking = rubrics.map(|grader| self.grading.result(grader, subject, Some(asker), repeat..repeat + 1));
            // A question with no stored reply halts, and the later turns' questions count all the same.
            let _ = all(asking.collect::<Vec<_>>()).await;
        }
    }

    /// A dry run, which leaves the case unjudged. An answer that is not known yet is taken to pass its checks, and a
    /// simulated user to take every turn.
    pub(super) async fn forecast(&self, id: &str, test: &Test, agent: &SuiteAgent, asker: &Asker) -> Halt {
        let unchecked = test.only_rubrics();
        let count = test.user.as_ref().map_or(test.turns.len(), |user| user.max_turns as usize);
        let answered = |turn: usize, answer| {
            let input = test.turns.get(turn).map(|turn| turn.user.clone()).unwrap_or_default();
            AnsweredTurn { input, answer, results: Vec::new() }
        };
        let stand_in =
            |turn| Answer { output: format!("(answer {} of the agent to {id})", turn + 1), ..Answer::default() };
        for repeat in 0..asker.spec().options.repeats {
            let of_turns = |turns| Attempt { turns, ..Attempt::default() };
            let recorded = |turn| Some(answered(turn, on_record(test, turn, repeat).ok()?));
            let (test, attempt) = match (agent.is_on_record(), &test.user) {
                (true, Some(_)) => (test, ungraded(test.earlier.iter().flatten().nth(repeat as usize))),
                (true, None) => (test, of_turns((0..count).map_while(recorded).collect())),
                (false, _) => (&unchecked, of_turns((0..count).map(|turn| answered(turn, stand_in(turn))).collect())),
            };
            agent.forecast(&test.as_held(&attempt), repeat, asker).await;
            self.rehearse(test, &attempt, agent.system(), repeat, asker).await;
        }
        Halt
    }
}

/// The turn as its graders need it. Gathering the earlier turns for each turn of a long conversation would take time by
/// the square of its length, so a turn that only checks its own answer gets none.
fn case_of(at: InTest<'_>, system: Option<&str>) -> Case {
    match at.turn().reads_earlier_turns() {
        true => at.test.case(at.earlier, at.answer, system),
        false => Case { output: at.answer.output.clone(), ..Case::default() },
    }
}

/// A simulated user's conversation in an earlier run, to be graded again.
fn ungraded(attempt: Option<&Attempt>) -> Attempt {
    let none =
        || Attempt { error: Some("the earlier run has no answer to this case".to_owned()), ..Attempt::default() };
    let mut attempt = attempt.cloned().unwrap_or_else(none);
    attempt.turns.iter_mut().for_each(|turn| turn.results.clear());
    attempt
}
