//! A scripted judge on loopback, for tests and benchmarks.
//!
//! It speaks the chat, Decisions and batch APIs of OpenAI, Anthropic and Gemini, chosen by the request's path.

mod answer;
mod batch;
mod call;
mod sample;
mod server;

use std::{
    sync::{Arc, atomic::Ordering::SeqCst},
    thread,
    time::Instant,
};

pub use answer::Answer;
pub use call::Call;
use server::{Shared, lock};
use tokio::sync::oneshot;

/// The API key that [`Mock::env`] gives to every provider.
pub const KEY: &str = "sk-mock-3f9a1c7e5b2d48e6a0c4";

/// A running mock, on its own thread. Dropping it stops the server.
pub struct Mock {
    url: String,
    shared: Arc<Shared>,
    _stop: oneshot::Sender<()>,
}

impl Mock {
    /// Answers each call to a judge, alone or inside a batch, as `script` says.
    pub fn start(script: impl Fn(&Call) -> Answer + Send + Sync + 'static) -> Self {
        Self::serve(0, true, script).expect("a free port on loopback")
    }

    /// Gives every call the same text.
    pub fn replying(text: impl Into<String>) -> Self {
        let answer = Answer::text(text);
        Self::start(move |_| answer.clone())
    }

    /// Gives every call the best grade that its schema allows.
    pub fn passing() -> Self {
        Self::start(Answer::pass)
    }

    /// Listens on `port`, or any for 0. Unless `record` is set, calls are only counted, so memory stays flat.
    pub fn serve(
        port: u16,
        record: bool,
        script: impl Fn(&Call) -> Answer + Send + Sync + 'static,
    ) -> std::io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = {
            let _inside = runtime.enter();
            let socket = tokio::net::TcpSocket::new_v4()?;
            socket.set_reuseaddr(true)?;
            socket.bind(([127, 0, 0, 1], port).into())?;
            // The default backlog of 128 would drop a burst of new connections, and each drop costs a second.
            socket.listen(4096)?
        };
        let url = format!("http://{}", listener.local_addr()?);
        let shared = Arc::new(Shared::new(Box::new(script), record));
        let (stop, stopped) = oneshot::channel();
        runtime.spawn(axum::serve(listener, server::router(shared.clone())).into_future());
        thread::spawn(move || runtime.block_on(stopped));
        Ok(Self { url, shared, _stop: stop })
    }

    /// `http://127.0.0.1:PORT`, with no path. OpenAI's base URL is this and `/v1`.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The variables that point every provider at this mock.
    pub fn env(&self) -> Vec<(&'static str, String)> {
        let urls = [
            ("OPENAI_BASE_URL", "/v1"),
            ("ANTHROPIC_BASE_URL", ""),
            ("GOOGLE_GEMINI_BASE_URL", ""),
            ("DEEPSEEK_API_BASE", ""),
            ("AZURE_OPENAI_ENDPOINT", ""),
            ("OPENROUTER_BASE_URL", "/api/v1"),
            ("OLLAMA_HOST", ""),
        ];
        let keys = [
            "OPENAI_API_KEY",
            "ANTHROPIC_API_KEY",
            "GOOGLE_API_KEY",
            "DEEPSEEK_API_KEY",
            "AZURE_OPENAI_API_KEY",
            "OPENROUTER_API_KEY",
        ];
        let urls = urls.into_iter().map(|(name, path)| (name, format!("{}{path}", self.url)));
        urls.chain(keys.map(|name| (name, KEY.to_owned()))).chain([("NO_PROXY", "127.0.0.1".to_owned())]).collect()
    }

    /// The calls to a judge so far, in order of arrival. Those inside a batch are among them.
    pub fn calls(&self) -> Vec<Call> {
        lock(&self.shared.calls).clone()
    }

    pub fn count(&self) -> usize {
        self.shared.count.load(SeqCst)
    }

    /// The most calls that were open at one time.
    pub fn peak_in_flight(&self) -> usize {
        self.shared.peak.load(SeqCst)
    }

    /// The requests that uploaded, created, polled or fetched a batch.
    pub fn batch_requests(&self) -> Vec<Call> {
        lock(&self.shared.batches).requests.clone()
    }

    /// How many batches were created.
    pub fn batches(&self) -> usize {
        lock(&self.shared.batches).count()
    }

    /// While held, every batch is still in progress. Otherwise a batch is done when first polled.
    pub fn hold_batches(&self, hold: bool) {
        lock(&self.shared.batches).held = hold;
    }

    /// Replaces the answer to a batch API's request where `intercept` gives one. The request still takes effect.
    pub fn intercept_batches(&self, intercept: impl Fn(&Call) -> Option<Answer> + Send + 'static) {
        lock(&self.shared.batches).intercept = Some(Box::new(intercept));
    }
}

/// A provider's limit on requests a second, as a token bucket that holds one second's worth.
pub struct RateLimit {
    per_second: f64,
    bucket: std::sync::Mutex<(f64, Instant)>,
}

impl RateLimit {
    pub fn new(per_second: f64) -> Self {
        Self { per_second, bucket: (per_second, Instant::now()).into() }
    }

    /// Whether one more request is within the limit.
    pub fn admits(&self) -> bool {
        let (tokens, since) = &mut *lock(&self.bucket);
        let now = Instant::now();
        *tokens = (*tokens + (now - *since).as_secs_f64() * self.per_second).min(self.per_second.max(1.0));
        *since = now;
        let admitted = *tokens >= 1.0;
        *tokens -= f64::from(admitted);
        admitted
    }
}
