//! One small call, with no user's data in it, that shows whether a judge works.

use std::time::Duration;

use assize_core::{Chat, Decide, DecisionQuestion, Finish, Narrow, Reply, Request, lock};

use crate::{Failure, Judge, Kind, Notice};

const QUESTION: &str = "Is water wet?";
const ANSWER: &str = "Yes, water is wet.";
/// A local server may first have to load its model.
const PATIENCE: Duration = Duration::from_secs(60);

impl Judge {
    pub async fn probe(&self) -> Result<Reply, Failure> {
        let request = match self.kind() {
            Kind::Chat => {
                Request::Chat(Chat { system: "Answer in one word.".into(), user: QUESTION.into(), ..Chat::default() })
            }
            Kind::Embedded => Request::Narrow(Narrow::Relevance {
                input: QUESTION.into(),
                references: Vec::new(),
                output: ANSWER.into(),
            }),
            Kind::Decisions => {
                let question =
                    DecisionQuestion { name: "wet".into(), instructions: QUESTION.into(), levels: Vec::new() };
                Request::Decide(Decide { images: Vec::new(), input: ANSWER.into(), questions: vec![question] })
            }
        };
        let last_cause = std::sync::Mutex::new(format!("no answer in {} s", PATIENCE.as_secs()));
        let notify = |notice| {
            if let Notice::Retry { cause, .. } = notice {
                *lock(&last_cause) = cause;
            }
        };
        self.prepare(&notify).await.map_err(Failure::Stop)?;
        let asked = tokio::time::timeout(PATIENCE, self.ask(&request, None, &notify)).await;
        let reply = asked.unwrap_or_else(|_| Err(Failure::Case(lock(&last_cause).clone())))?;
        match reply.finish {
            Finish::Refused(cause) | Finish::Other(cause) => Err(Failure::Case(format!("it gave no answer: {cause}"))),
            _ => Ok(reply),
        }
    }
}
