//! The first half of a round: sorts the pending requests into open batches, new batches and plain calls.

use std::collections::{BTreeMap, HashMap};

use assize_core::{Error, Key, Result};
use assize_judges::{Batches, Unsubmitted};
use assize_store::Batch;
use futures::{TryStreamExt, stream::BoxStream};
use tokio::task::JoinSet;

use super::{Awaited, Rounds};
use crate::{Event, Halt, session::Pending};

#[derive(Default)]
pub(super) struct Sent<'a> {
    pub found_any: bool,
    pub awaited: Vec<Awaited<'a>>,
    /// Why some requests were held back.
    pub obstacle: Option<Error>,
}

/// A batch being filled.
struct Bundle<'a> {
    api: Batches<'a>,
    entries: Vec<u8>,
    keys: Vec<Key>,
    prepaid: f64,
}

impl<'a> Bundle<'a> {
    fn new(api: Batches<'a>) -> Self {
        Self { api, entries: Vec::new(), keys: Vec::new(), prepaid: 0.0 }
    }
}

impl<'a> Rounds<'a> {
    pub(super) async fn submit(&self, mut pending: BoxStream<'_, Result<Pending>>, is_first: bool) -> Result<Sent<'a>> {
        let session = self.session;
        let mut open = self.open_batches().await?;
        let holders = open.iter().enumerate().flat_map(|(place, open)| open.iter().map(move |open| (place, open)));
        let holders: HashMap<Key, usize> =
            holders.flat_map(|(place, open)| open.batch.keys.iter().map(move |key| (*key, place))).collect();
        // The budget must count what an earlier command submitted before it pays for more.
        let only_collects = is_first && session.budget.as_ref().is_some() && !open.is_empty();
        let (mut sent, mut bundles, mut calls) = (Sent::default(), BTreeMap::new(), JoinSet::new());
        while let Some(pending) = pending.try_next().await?.filter(|_| session.stopped().is_none()) {
            sent.found_any = true;
            let (index, key) = (pending.judge, pending.key);
            let judge = session.ready(index).await.map_err(|Halt| self.session.halted())?;
            if let Some(place) = holders.get(&key) {
                sent.awaited.extend(open[*place].take());
            } else if only_collects || sent.obstacle.is_some() {
                continue;
            } else if let Some(api) = judge.batches() {
                self.add(bundles.entry(index).or_insert_with(|| Bundle::new(api)), &pending, &mut sent).await?;
            } else {
                if calls.len() >= judge.window() {
                    calls.join_next().await;
                }
                let (session, missed) = (session.clone(), self.missed.clone());
                calls.spawn(async move {
                    if let Ok(Err(cause)) = session.call_ahead(&pending).await {
                        missed.add(key, cause);
                    }
                });
            }
        }
        calls.join_all().await;
        session.stopped().map_or(Ok(()), Err)?;
        for bundle in bundles.into_values() {
            self.send(bundle, &mut sent).await?;
        }
        Ok(sent)
    }

    async fn open_batches(&self) -> Result<Vec<Option<Awaited<'a>>>> {
        let (session, mut open) = (self.session, Vec::new());
        for api in (0..).map_while(|index| session.judges.get(index)).filter_map(|judge| judge.batches()) {
            let batches = session.store.batches(api.fingerprint()).await?;
            open.extend(batches.into_iter().map(|batch| Some(Awaited { api, batch, prepaid: 0.0, doubt: None })));
        }
        Ok(open)
    }

    async fn add(&self, bundle: &mut Bundle<'a>, pending: &Pending, sent: &mut Sent<'a>) -> Result<()> {
        let entry = bundle.api.entry(pending.key, &pending.request)?;
        if bundle.entries.len() + entry.len() > self.most_bytes || bundle.keys.len() == Batches::MOST_REQUESTS {
            self.send(std::mem::replace(bundle, Bundle::new(bundle.api)), sent).await?;
        }
        if let Some(budget) = self.session.budget.as_ref() {
            let worst = bundle.api.worst_cost(&pending.request).unwrap_or(f64::INFINITY);
            if !budget.prepay(worst).await? {
                sent.obstacle.get_or_insert_with(|| self.session.out_of_budget());
                return Ok(());
            }
            bundle.prepaid += worst;
        }
        bundle.entries.extend(entry);
        bundle.keys.push(pending.key);
        Ok(())
    }

    async fn send(&self, Bundle { api, entries, keys, prepaid }: Bundle<'a>, sent: &mut Sent<'a>) -> Result<()> {
        if keys.is_empty() {
            return Ok(());
        }
        let (store, label) = (&self.session.store, format!("assize-{:032x}", rand::random::<u128>()));
        self.session.emit(Event::Waiting("submitting a batch; if you stop, the same command collects it".into()));
        let refusal = match api.pack(&label, entries).await {
            Err(error) => error,
            Ok(parcel) => {
                // Noted first: should this process die now, the next one looks for the batch and does not pay twice.
                let mut batch = Batch { label, id: None, submitted: chrono::Utc::now(), keys };
                store.save_batch(api.fingerprint(), &batch).await?;
                match api.submit(parcel).await {
                    Ok(id) => {
                        batch.id = Some(id);
                        store.save_batch(api.fingerprint(), &batch).await?;
                        sent.awaited.push(Awaited { api, batch, prepaid, doubt: None });
                        return Ok(());
                    }
                    Err(Unsubmitted::Unknown(error)) => {
                        sent.awaited.push(Awaited { api, batch, prepaid, doubt: Some(error) });
                        return Ok(());
                    }
                    Err(Unsubmitted::Refused(error)) => store.forget_batch(&batch).await.map(|_| error)?,
                }
            }
        };
        sent.obstacle = Some(refusal);
        self.correct(-prepaid).await
    }
}
