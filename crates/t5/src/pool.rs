//! Runs prompts from any number of callers in batches, with a worker on each core.

use std::{
    collections::VecDeque,
    sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError},
};

use futures::channel::oneshot;

use crate::{Error, Model, Result};

/// Enough tokens to spread the cost of reading the weights, and few enough for activations to stay in cache.
const BATCH_TOKENS: usize = 768;

/// A model and its workers, which stop when this is dropped.
pub struct Pool {
    shared: Arc<Shared>,
}

struct Shared {
    model: Model,
    workers: usize,
    queue: Mutex<Queue>,
    changed: Condvar,
}

#[derive(Default)]
struct Queue {
    jobs: VecDeque<Job>,
    closed: bool,
}

struct Job {
    prompt: Vec<u32>,
    reply: oneshot::Sender<Result<Vec<f32>>>,
}

impl Pool {
    pub fn start(model: Model) -> Result<Self> {
        let workers = std::thread::available_parallelism().map_or(1, usize::from);
        let pool =
            Self { shared: Arc::new(Shared { model, workers, queue: Mutex::default(), changed: Condvar::new() }) };
        for _ in 0..workers {
            // Matrix products spread over the Rayon pool that they run in. A pool of one keeps each batch on its own
            // core, which is faster than making all cores meet after every product.
            let thread = rayon::ThreadPoolBuilder::new().num_threads(1).thread_name(|_| "assize-t5".into()).build();
            let shared = Arc::clone(&pool.shared);
            thread.map_err(|cause| Error(format!("cannot start a thread: {cause}")))?.spawn(move || shared.work());
        }
        Ok(pool)
    }

    /// As [`Model::logits`]. Dropping the future withdraws the prompts that have not started.
    pub async fn logits(&self, prompts: Vec<Vec<u32>>) -> Result<Vec<Vec<f32>>> {
        // Checked here, so that a bad prompt cannot fail the others in its batch.
        prompts.iter().try_for_each(|prompt| self.shared.model.encoder.check(prompt))?;
        let mut replies = Vec::new();
        self.shared.queue().jobs.extend(prompts.into_iter().map(|prompt| {
            let (reply, receiver) = oneshot::channel();
            replies.push(receiver);
            Job { prompt, reply }
        }));
        self.shared.changed.notify_all();
        let mut logits = Vec::with_capacity(replies.len());
        for reply in replies {
            logits.push(reply.await.map_err(|_| Error("the model's worker stopped".into()))??);
        }
        Ok(logits)
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.shared.queue().closed = true;
        self.shared.changed.notify_all();
    }
}

impl Shared {
    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn work(&self) {
        while let Some(batch) = self.next_batch() {
            let prompts: Vec<_> = batch.iter().map(|job| job.prompt.as_slice()).collect();
            let logits = self.model.logits(&prompts);
            for (index, job) in batch.into_iter().enumerate() {
                // The caller may have gone, and then needs no answer.
                let _ = job.reply.send(logits.as_ref().map(|all| all[index].clone()).map_err(Error::clone));
            }
        }
    }

    /// Waits for work, and takes no more than one worker's share of it. `None` once the pool is dropped.
    fn next_batch(&self) -> Option<Vec<Job>> {
        let waiting = |queue: &mut Queue| queue.jobs.is_empty() && !queue.closed;
        let mut queue = self.changed.wait_while(self.queue(), waiting).unwrap_or_else(PoisonError::into_inner);
        let share = queue.jobs.len().div_ceil(self.workers);
        let (mut batch, mut tokens) = (Vec::new(), 0);
        while batch.len() < share && tokens < BATCH_TOKENS {
            let Some(job) = queue.jobs.pop_front() else { break };
            if !job.reply.is_canceled() {
                tokens += job.prompt.len();
                batch.push(job);
            }
        }
        (!queue.closed).then_some(batch)
    }
}
