//! Holding a test's conversation with an agent, and grading it turn by turn.

use assize_core::{
    Answer, AnsweredTurn, Attempt, GraderResult,
    test::{Grader, GraderKind, Test},
};
use assize_pipeline::{Asker, Halt, all};

use super::{ANSWER_BYTES, Evaluation, SuiteAgent, agent::on_record, grading::Subject};

impl Evaluation {
    /// One conversation. It ends at the first turn that fails. With no rubric in the test, no `asker` is needed.
    pub async fn attempt(
        &self,
        test: &Test,
        agent: &SuiteAgent,
        repeat: u32,
        asker: Option<&Asker>,
    ) -> Result<Attempt, Halt> {
        let mut conversation = agent.converse(test, repeat, asker).await;
        let mut attempt = Attempt::default();
        for turn in &test.turns {
            let answer = match conversation.answer(&attempt.turns).await? {
                Ok(answer) => answer,
                Err(cause) => return Ok(Attempt { error: Some(cause), ..attempt }),
            };
            let case = test.case(&attempt.turns, &answer, agent.system());
            // Waiting here holds the agent back, so that answers cannot pile up before a slow judge.
            let _room = self.answer_bytes.acquire_many(case.size().min(ANSWER_BYTES) as u32).await.map_err(|_| Halt)?;
            conversation.free_agent(attempt.turns.len() + 1);
            let subject = Subject { case: &case, trace: Some(&answer.trace), turn: Some((test, turn)) };
            let results = self.grading.grade(&turn.graders, subject, asker, repeat..repeat + 1).await?;
            let is_over = results.iter().any(GraderResult::is_final);
            attempt.turns.push(AnsweredTurn { input: turn.user.clone(), answer, results });
            if is_over {
                break;
            }
        }
        Ok(attempt)
    }

    /// Asks the judges about `answers` as a conversation would, and runs none of the user's code.
    pub(super) async fn rehearse(
        &self,
        test: &Test,
        answers: Vec<Answer>,
        system: Option<&str>,
        repeat: u32,
        asker: &Asker,
    ) {
        let mut earlier = Vec::new();
        for (turn, answer) in test.turns.iter().zip(answers) {
            let passes = |grader: &Grader| match &grader.kind {
                GraderKind::Check(check) => check.run(&answer.output, &answer.trace).is_ok_and(|found| found.passed),
                GraderKind::Code { .. } | GraderKind::Judge { .. } => true,
            };
            if !turn.graders.iter().all(passes) {
                return;
            }
            let case = test.case(&earlier, &answer, system);
            let subject = Subject { case: &case, trace: Some(&answer.trace), turn: Some((test, turn)) };
            let rubrics = turn.graders.iter().filter(|grader| grader.rubric().is_some());
            let asking = rubrics.map(|grader| self.grading.result(grader, subject, Some(asker), repeat..repeat + 1));
            // A question with no stored reply halts, and the later turns' questions count all the same.
            let _ = all(asking.collect::<Vec<_>>()).await;
            earlier.push(AnsweredTurn { input: turn.user.clone(), answer, results: Vec::new() });
        }
    }

    /// A dry run, which leaves the case unjudged. An answer that is not known yet is taken to pass its checks.
    pub(super) async fn forecast(&self, id: &str, test: &Test, agent: &SuiteAgent, asker: &Asker) -> Halt {
        let (unchecked, turns) = (test.only_rubrics(), 0..test.turns.len());
        let stand_in =
            |turn| Answer { output: format!("(answer {} of the agent to {id})", turn + 1), ..Answer::default() };
        for repeat in 0..asker.spec().options.repeats {
            agent.forecast(test, repeat, asker).await;
            let (test, answers) = match agent.is_on_record() {
                true => (test, turns.clone().map_while(|turn| on_record(test, turn, repeat).ok()).collect()),
                false => (&unchecked, turns.clone().map(stand_in).collect()),
            };
            self.rehearse(test, answers, agent.system(), repeat, asker).await;
        }
        Halt
    }
}
