//! The HTTP side: counts each call, runs the script and sends its answer.

use std::sync::{
    Arc, Mutex, MutexGuard, PoisonError,
    atomic::{AtomicUsize, Ordering::SeqCst},
};

use axum::{
    Json, Router,
    extract::{DefaultBodyLimit, State},
    http::{HeaderMap, Method, StatusCode, Uri},
    response::{AppendHeaders, IntoResponse, Response},
    routing::get,
};
use serde_json::{Value, json};

use crate::{Answer, Call, batch};

type Script = Box<dyn Fn(&Call) -> Answer + Send + Sync>;

pub(crate) struct Shared {
    script: Script,
    record: bool,
    pub calls: Mutex<Vec<Call>>,
    pub count: AtomicUsize,
    pub peak: AtomicUsize,
    in_flight: AtomicUsize,
    refused: AtomicUsize,
    pub batches: Mutex<batch::Batches>,
}

/// A script that panics in one test must not hide the calls from its assertions.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Shared {
    pub fn new(script: Script, record: bool) -> Self {
        let [count, peak, in_flight, refused] = Default::default();
        Self { script, record, calls: Mutex::default(), count, peak, in_flight, refused, batches: Mutex::default() }
    }

    /// Counts a call to a judge, and gives the script's answer with its status and body.
    pub fn judge(&self, mut call: Call) -> (Answer, u16, String) {
        let mut calls = lock(&self.calls);
        call.number = self.count.fetch_add(1, SeqCst);
        if self.record {
            calls.push(call.clone());
        }
        drop(calls);
        let answer = (self.script)(&call);
        let (status, body) = answer.render(&call);
        self.refused.fetch_add((status != 200).into(), SeqCst);
        (answer, status, body)
    }
}

/// Counts a call as open until it is answered or its client hangs up.
struct Open<'a>(&'a AtomicUsize);

impl Drop for Open<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, SeqCst);
    }
}

pub(crate) fn router(shared: Arc<Shared>) -> Router {
    Router::new().route("/stats", get(stats)).fallback(answer).layer(DefaultBodyLimit::disable()).with_state(shared)
}

async fn stats(State(shared): State<Arc<Shared>>) -> Json<Value> {
    let [calls, refused, peak] = [&shared.count, &shared.refused, &shared.peak].map(|count| count.load(SeqCst));
    Json(json!({"calls": calls, "refused": refused, "peak_in_flight": peak}))
}

async fn answer(
    State(shared): State<Arc<Shared>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    raw: String,
) -> Response {
    let body = serde_json::from_str(&raw).unwrap_or_default();
    let mut call = Call { method: method.to_string(), path: uri.to_string(), headers, raw, body, ..Call::default() };
    if let Some((status, body)) = batch::serve(&shared, &call) {
        return respond(status, Vec::new(), body);
    }
    call.in_flight = shared.in_flight.fetch_add(1, SeqCst) + 1;
    let _open = Open(&shared.in_flight);
    shared.peak.fetch_max(call.in_flight, SeqCst);
    let (answer, status, body) = shared.judge(call);
    if !answer.delay.is_zero() {
        tokio::time::sleep(answer.delay).await;
    }
    respond(status, answer.headers, body)
}

fn respond(status: u16, headers: Vec<(String, String)>, body: String) -> Response {
    let status = StatusCode::from_u16(status).expect("a status from 100 to 999");
    (status, [("content-type", "application/json")], AppendHeaders(headers), body).into_response()
}
