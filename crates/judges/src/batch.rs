//! A judge's half-price batch API: submit requests, find a batch again, collect its replies and erase it.

use std::time::Duration;

use assize_core::{Error, Key, Reply, Request, Result};
use backon::{BackoffBuilder, ExponentialBuilder};
use bytes::Bytes;
use chrono::{DateTime, Utc};
use reqwest::{
    Client, RequestBuilder, Url,
    header::{CONTENT_TYPE, HeaderMap},
    multipart::{Form, Part},
};
use serde_json::Value;

use crate::{
    BatchState, Fault, Judge,
    http::Received,
    provider::Provider,
    throttle::LIMIT_PATIENCE,
    wire::{BatchApi, Dropped, Item, Unread},
};

const PRICE_SHARE: f64 = 0.5;
const LARGEST_ANSWER: usize = 512 << 20;
const TRANSFER_TIMEOUT: Duration = Duration::from_secs(600);
/// An upload that was never collected is deleted after a week, and not after OpenAI's 30 days.
const UPLOAD_SECONDS: &str = "604800";
/// About half a minute in all.
const BACKOFF: ExponentialBuilder =
    ExponentialBuilder::new().with_min_delay(Duration::from_millis(250)).with_max_times(7);

/// One judge's batch API.
#[derive(Clone, Copy)]
pub struct Batches<'a> {
    judge: &'a Judge,
    provider: &'a Provider,
    api: &'static dyn BatchApi,
}

/// The request that creates a batch. Nothing is billed until it is [submitted](Batches::submit).
pub struct Parcel(Bytes);

/// Why a batch has no id.
#[derive(Debug)]
pub enum Unsubmitted {
    Refused(Error),
    /// The answer was lost, so the batch may exist: [find](Batches::find) it before sending it again.
    Unknown(Error),
}

/// A batch, as the provider has it now.
#[derive(Debug)]
pub struct Polled {
    pub state: BatchState,
    /// In no order. A request that failed for a cause that may pass, or that never ran, can be sent again.
    pub results: Vec<(Key, Result<Reply, Fault>)>,
    leftovers: Vec<Url>,
}

impl Judge {
    /// `None` for a judge whose provider has no batch API.
    pub fn batches(&self) -> Option<Batches<'_>> {
        let provider = self.provider()?;
        Some(Batches { judge: self, provider, api: provider.endpoint.protocol().batches()? })
    }
}

impl Batches<'_> {
    /// The most bytes of entries in one batch. Gemini takes 20 MB, the others more.
    pub const MOST_BYTES: usize = 18 << 20;
    pub const MOST_REQUESTS: usize = 50_000;

    pub fn fingerprint(&self) -> Key {
        self.judge.fingerprint()
    }

    /// What calls that cost `usd` cost in a batch.
    pub fn discounted(&self, usd: f64) -> f64 {
        usd * PRICE_SHARE
    }

    pub fn worst_cost(&self, request: &Request) -> Option<f64> {
        self.provider.worst_cost(request).map(|usd| self.discounted(usd))
    }

    /// `request` as a part of a batch. Its result comes back under `key`.
    pub fn entry(&self, key: Key, request: &Request) -> Result<Vec<u8>> {
        let endpoint = &self.provider.endpoint;
        let body = endpoint.protocol().body(endpoint, request, self.provider.dropped())?;
        // A schema is sent as it was written, and may span lines.
        let body = body.into_iter().map(|byte| if byte == b'\n' { b' ' } else { byte });
        let (head, tail) = self.api.around_entry(key);
        Ok(head.bytes().chain(body).chain(tail.bytes()).collect())
    }

    /// Makes a batch of some [entries](Batches::entry), end to end. `label` must be new, and serves to find it.
    pub async fn pack(&self, label: &str, entries: Vec<u8>) -> Result<Parcel> {
        let Some(files) = self.api.upload_url(&self.provider.endpoint) else {
            return Ok(Parcel(self.api.creation(label, &entries).into()));
        };
        let entries = Bytes::from(entries);
        let upload = |client: &Client| {
            let file = Part::stream_with_length(entries.clone(), entries.len() as u64).file_name("batch.jsonl");
            let form = Form::new().text("purpose", "batch").text("expires_after[anchor]", "created_at");
            let form = form.text("expires_after[seconds]", UPLOAD_SECONDS).part("file", file);
            client.post(files.clone()).multipart(form)
        };
        let file = self.call(true, upload).await.map_err(|fault| self.error(fault))?.ok_or_else(|| self.no_api())?;
        let file = self.json(&file)?;
        let id = self.api.id(&file).ok_or_else(|| self.not_a_batch())?;
        Ok(Parcel(self.api.creation(label, id.as_bytes()).into()))
    }

    /// Creates the batch, and gives its id.
    pub async fn submit(&self, Parcel(body): Parcel) -> Result<String, Unsubmitted> {
        let url = self.api.creation_url(&self.provider.endpoint);
        let create =
            |client: &Client| client.post(url.clone()).header(CONTENT_TYPE, "application/json").body(body.clone());
        match self.call(false, create).await {
            Ok(Some(batch)) => {
                let id = self.json(&batch).ok().and_then(|batch| self.api.id(&batch).map(str::to_owned));
                id.ok_or_else(|| Unsubmitted::Unknown(self.not_a_batch()))
            }
            Ok(None) => Err(Unsubmitted::Refused(self.no_api())),
            Err(fault @ (Fault::Transient { .. } | Fault::Lost(_))) => Err(Unsubmitted::Unknown(self.error(fault))),
            Err(fault) => Err(Unsubmitted::Refused(self.error(fault))),
        }
    }

    /// The ids that a batch may have whose own was never learned. Only its results show for sure that one is ours.
    pub async fn find(&self, label: &str, requests: usize, sent: DateTime<Utc>) -> Result<Vec<String>> {
        let (page_size, key) = self.api.listing();
        let mut url = self.api.url(&self.provider.endpoint, &[]);
        url.query_pairs_mut().append_pair(page_size, "100");
        let Some(list) = self.get(url).await? else { return Ok(Vec::new()) };
        let list = self.json(&list)?;
        let found =
            list[key].as_array().into_iter().flatten().filter(|batch| self.api.may_be(batch, label, requests, sent));
        Ok(found.filter_map(|batch| self.api.id(batch)).map(str::to_owned).collect())
    }

    /// Asks how a batch stands, and fetches its results once it has ended.
    pub async fn poll(&self, id: &str) -> Result<Polled> {
        let endpoint = &self.provider.endpoint;
        let mut polled = Polled { state: BatchState::Gone, results: Vec::new(), leftovers: Vec::new() };
        let Some(batch) = self.get(self.api.url(endpoint, &[id])).await? else { return Ok(polled) };
        let batch = self.json(&batch)?;
        polled.state = self.api.state(&batch).ok_or_else(|| self.not_a_batch())?;
        match &mut polled.state {
            BatchState::Working => return Ok(polled),
            BatchState::Failed(cause) => self.provider.scrub(cause),
            _ => {}
        }
        let sent_without = self.provider.dropped();
        let read = |result: &Value| self.api.item(result).map(|item| (item.key, self.read(&item, sent_without)));
        polled.results.extend(self.api.inline_results(&batch).iter().filter_map(read));
        for url in self.api.result_urls(endpoint, id, &batch) {
            let Some(file) = self.get(url).await? else {
                polled.state = BatchState::Gone;
                continue;
            };
            // A line that cannot be read is an error and not a missing result, which would be paid for again.
            for line in serde_json::Deserializer::from_slice(&file).into_iter() {
                polled.results.extend(read(&line.map_err(|_| self.not_a_batch())?));
            }
        }
        polled.leftovers = self.api.leftovers(endpoint, id, &batch);
        Ok(polled)
    }

    /// Asks the provider to delete an ended batch's requests and replies. Gives whether it did.
    pub async fn erase(&self, polled: &Polled) -> bool {
        let mut erased = true;
        for url in &polled.leftovers {
            erased &= self.call(false, |client| client.delete(url.clone())).await.is_ok();
        }
        erased
    }

    fn read(&self, &Item { status, body, .. }: &Item, sent_without: Dropped) -> Result<Reply, Fault> {
        let (provider, endpoint) = (self.provider, &self.provider.endpoint);
        let received = Received { status, headers: HeaderMap::new(), body: body.to_string().into_bytes() };
        match (status == 200).then(|| self.api.reply(&received.body)) {
            Some(Ok(reply)) => {
                let reply = provider.complete(reply);
                Ok(Reply { cost_usd: reply.cost_usd.map(|usd| self.discounted(usd)), ..reply })
            }
            Some(Err(Unread::Aborted(cause))) => Err(Fault::Lost(cause)),
            Some(Err(Unread::Malformed)) | None => {
                let rejection = provider.rejection(&received);
                if let Some(fewer) = rejection.adapt(endpoint, sent_without) {
                    provider.remember(fewer);
                    return Err(Fault::Transient { cause: rejection.cause(), wait: None });
                }
                Err(match rejection.fault(endpoint) {
                    Fault::Stop(error) => Fault::Stop(self.judge.blame(error)),
                    fault => fault,
                })
            }
        }
    }

    async fn get(&self, url: Url) -> Result<Option<Vec<u8>>> {
        self.call(true, |client| client.get(url.clone())).await.map_err(|fault| self.error(fault))
    }

    /// The body of the answer, or `None` for a 404. Unless `repeatable`, only what surely had no effect is retried.
    async fn call(
        &self,
        repeatable: bool,
        build: impl Fn(&Client) -> RequestBuilder,
    ) -> Result<Option<Vec<u8>>, Fault> {
        let (provider, mut waits) = (self.provider, BACKOFF.build());
        loop {
            let request = build(provider.client().map_err(Fault::Stop)?).timeout(TRANSFER_TIMEOUT);
            let fault = match provider.exchange(request, LARGEST_ANSWER).await {
                Ok(Received { status: 200..300, body, .. }) => return Ok(Some(body)),
                Ok(Received { status: 404, .. }) => return Ok(None),
                Ok(received) => provider.rejection(&received).fault(&provider.endpoint),
                Err(fault) => fault,
            };
            let named = match &fault {
                Fault::RateLimited { wait, .. } => *wait,
                Fault::Transient { wait, .. } if repeatable => *wait,
                Fault::Lost(_) if repeatable => None,
                Fault::Unreachable(_) => None,
                _ => return Err(fault),
            };
            let Some(own) = waits.next() else { return Err(fault) };
            tokio::time::sleep(named.map_or(own, |named| named.min(LIMIT_PATIENCE))).await;
        }
    }

    fn json(&self, body: &[u8]) -> Result<Value> {
        serde_json::from_slice(body).map_err(|_| self.not_a_batch())
    }

    fn error(&self, fault: Fault) -> Error {
        self.judge.blame(match fault {
            Fault::Stop(error) => error,
            fault => Error::unavailable(format!("its batch API failed: {fault}"))
                .help("run the same command again: it collects what was submitted, and submits the rest"),
        })
    }

    fn no_api(&self) -> Error {
        let endpoint = &self.provider.endpoint;
        let message = format!("{} takes no batches for `{}` (HTTP 404)", endpoint.address(), endpoint.model);
        self.judge.blame(Error::unavailable(message).help("check the model's name, or run without --batch"))
    }

    fn not_a_batch(&self) -> Error {
        self.error(Fault::Lost("its answer cannot be read".into()))
    }
}
