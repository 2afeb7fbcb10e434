//! How a task asks about one case: from the cache where it can, and once more when a reply is unreadable.

use std::{
    borrow::Cow,
    sync::{Arc, Mutex, atomic::Ordering},
};

use assize_core::{
    Answer, Case, Error, Key, Reply, Request, Spend, lock,
    privacy::{Privacy, Shown},
    reply::Unreadable,
    screen::Warning,
};
use assize_store::{Call, Record, RunStatus, Spec, Stored, stamp};
use serde_json::json;
use tokio::sync::SemaphorePermit;

use crate::{
    Halt, Session,
    session::{Mode, Pending},
    unwritten::Entry,
};

/// An unreadable reply is asked for again once.
const ATTEMPTS: u32 = 2;

/// One question to one judge.
#[derive(Debug, Clone, Copy)]
pub struct Query<'a> {
    /// The judge's index in [`Spec::judges`].
    pub judge: usize,
    /// From 0. Each repeat has its own reply.
    pub repeat: u32,
    /// What it asks about, for people.
    pub label: &'a str,
    pub request: &'a Request,
    /// The case that the request was built from.
    pub about: &'a Shown<'a>,
}

/// What a question came to: the reading of its reply, or the cause of the failure.
#[derive(Debug)]
pub struct Asked<T> {
    pub value: Result<T, String>,
    pub spend: Spend,
}

/// One case's line to the judges, and the only way for text to reach one: each request is sealed here.
/// It remembers which replies the case rests on.
pub struct Asker {
    session: Arc<Session>,
    scope: Option<String>,
    calls: Mutex<Vec<Call>>,
    answered: Mutex<Option<Box<Case>>>,
}

impl Asker {
    pub fn new(session: &Arc<Session>) -> Self {
        Self { session: session.clone(), scope: None, calls: Mutex::default(), answered: Mutex::default() }
    }

    /// Shares the replies of unnamed judges only with askers of the same `scope`, where a session outlives one call.
    #[must_use]
    pub fn within(self, scope: Option<String>) -> Self {
        Self { scope, ..self }
    }

    fn fingerprint(&self, judge: usize) -> Key {
        let judge = &self.spec().judges[judge];
        let scope = self.scope.as_ref().filter(|_| judge.unnamed);
        scope.map_or(judge.fingerprint, |scope| Key::of([&judge.fingerprint.0, scope.as_bytes()]))
    }

    pub fn spec(&self) -> &Spec {
        &self.session.run.spec
    }

    /// False in a dry run and a replay, where a task must cause no side effect, such as running an agent.
    pub fn is_live(&self) -> bool {
        self.session.is_live()
    }

    /// Waits while the store is down. It halts if the run is ending, so that nothing more is started.
    pub async fn until_calls_may_go(&self) -> Result<(), Halt> {
        self.session.flow.until_calls_may_go().await
    }

    /// Ends the run for a cause that every case would meet.
    pub fn stop(&self, cause: Error) -> Halt {
        self.session.stop(cause)
    }

    /// Gets a reply that `read` can read. A stored one that it cannot read is passed over, so errors are not cached.
    pub async fn ask<T>(
        &self,
        query: Query<'_>,
        read: impl Fn(&Reply) -> Result<T, Unreadable>,
    ) -> Result<Asked<T>, Halt> {
        let session = &*self.session;
        let key_of = |request: &Request| request.key(self.fingerprint(query.judge), query.repeat);
        let mut request = match query.about.with_images(session.privacy.seal(query.request, query.about)) {
            Ok(request) => request,
            Err(cause) => return Ok(Asked { value: Err(cause), spend: Spend::default() }),
        };
        if let Mode::Replay { asked, replies } = &session.mode {
            // A stored run of format 1 may have sent its rubric's text as it was written.
            if replies.contains_key(&key_of(query.request)) {
                request = Cow::Borrowed(query.request);
            }
            lock(asked).insert(key_of(&request), (query.judge, query.label.to_owned(), request.text()));
        }
        let key = key_of(&request);
        let _alone = session.lock_request(key).await;
        let mut stored = session.find(key).await?.into_iter();
        let (mut spend, mut attempts) = (Spend::default(), 0);
        loop {
            let (reply, reused) = match (stored.next(), &session.mode) {
                (Some(reply), _) => (reply, true),
                (None, _) if let Some(cause) = session.missed.get().and_then(|missed| missed.cause(key)) => {
                    return Ok(Asked { value: Err(cause), spend });
                }
                (None, Mode::Live(_)) => match session.call(query.judge, key, &request).await? {
                    Ok(reply) => (reply, false),
                    Err(cause) => return Ok(Asked { value: Err(cause), spend }),
                },
                (None, Mode::Forecast { pending, .. }) => {
                    let request = Pending { judge: query.judge, key, request: request.into_owned() };
                    return pending.send(Some(request)).await.map_or(Err(Halt), |()| Err(Halt));
                }
                (None, Mode::Replay { .. }) => return Ok(Asked { value: Err(String::new()), spend }),
            };
            let reading = read(&reply.reply);
            if reading.is_err() && reply.stamp < session.began {
                continue;
            }
            lock(&self.calls).push(Call(key, reply.stamp));
            spend += reply.reply.spend();
            if reused {
                session.reuse(key, reply).await?;
            }
            attempts += 1;
            match reading {
                Err(unreadable) if unreadable.ask_again && attempts < ATTEMPTS => {}
                reading => return Ok(Asked { value: reading.map_err(|unreadable| unreadable.cause), spend }),
            }
        }
    }

    /// Sends a request that is never answered from the cache, as when the model is the system under test.
    pub async fn ask_afresh(
        &self,
        judge: usize,
        request: &Request,
        about: &Shown<'_>,
    ) -> Result<Result<Reply, String>, Halt> {
        if !self.is_live() {
            return Err(Halt);
        }
        let request = match about.with_images(self.session.privacy.seal(request, about)) {
            Ok(request) => request,
            Err(cause) => return Ok(Err(cause)),
        };
        let key = request.key(self.spec().judges[judge].fingerprint, u32::MAX);
        Ok(self.session.call(judge, key, &request).await?.map(|stored| stored.reply))
    }

    /// Waits until there is room to build requests of this many bytes. Keep the permit until they are answered.
    pub async fn make_room(&self, bytes: usize) -> Result<SemaphorePermit<'_>, Halt> {
        self.session.make_room(bytes).await
    }

    /// A hash of `name` that is the same in every session of this run, and in no other run.
    pub fn key_in_run(&self, name: &str) -> Key {
        Key::of([&self.session.run.id, name])
    }

    /// False in a run that is not listed, which cannot be carried on.
    pub fn keeps_answers(&self) -> bool {
        self.session.run.status != RunStatus::Planned
    }

    /// Stores an agent's answer under `key` at once, for [`Asker::kept`] to find when the run is carried on.
    pub fn keep(&self, key: Key, answer: &Answer) -> Result<(), Halt> {
        self.session.has_kept_answer.store(true, Ordering::Relaxed);
        let reply = Reply { text: json!(answer).to_string(), ..Reply::default() };
        self.session.writer()?.send(Entry::Kept(key, Stored { stamp: stamp(), reply }))
    }

    pub async fn kept(&self, key: Key) -> Result<Option<Answer>, Halt> {
        let found = self.session.find(key).await?;
        Ok(found.first().and_then(|stored| serde_json::from_str(&stored.reply.text).ok()))
    }

    /// The case as a judge may see it. Every request must be built from this.
    pub fn shown<'a>(&self, case: &'a Case) -> Shown<'a> {
        self.privacy().show(case)
    }

    pub fn privacy(&self) -> &Privacy {
        &self.session.privacy
    }

    /// What the pattern screens find in the case.
    pub fn screen(&self, case: &Case) -> Vec<Warning> {
        self.session.screens.scan(case)
    }

    /// Whether the judge with this index is of the model family of `system`.
    pub fn is_own(&self, judge: usize, system: Option<&str>) -> bool {
        self.session.judges.get(judge).zip(system).is_some_and(|(judge, system)| judge.is_family_of(system))
    }

    /// The judges of `panel` that grade outputs by `systems`: those of another family, or all if there is none.
    pub fn impartial(&self, panel: &[usize], systems: &[Option<&str>]) -> Vec<usize> {
        let others: Vec<_> =
            panel.iter().copied().filter(|judge| !systems.iter().any(|by| self.is_own(*judge, *by))).collect();
        if others.is_empty() { panel.to_vec() } else { others }
    }

    /// Stores the case as an agent answered it. Reports then show this in place of the case as read.
    pub fn answered(&self, case: Case) {
        *lock(&self.answered) = Some(Box::new(case));
    }

    pub(crate) fn record<O>(&self, outcome: O) -> Record<O> {
        Record { outcome, calls: std::mem::take(&mut lock(&self.calls)), answered: lock(&self.answered).take() }
    }
}

/// Awaits all of `questions`, even after one halts: a call in flight is paid for, and a dry run must see each one.
pub async fn all<T>(
    questions: impl IntoIterator<Item = impl Future<Output = Result<T, Halt>>>,
) -> Result<Vec<T>, Halt> {
    futures::future::join_all(questions).await.into_iter().collect()
}
