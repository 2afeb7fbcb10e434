//! One attempt at a provider: builds the request, adapts it to what the server takes, and reads and prices the reply.

use std::sync::{
    OnceLock,
    atomic::{AtomicU8, AtomicUsize, Ordering::Relaxed},
};

use assize_core::{Error, Finish, Reply, Request, Result, Usage};
use reqwest::{
    Client, RequestBuilder, Url,
    header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue},
};
use secrecy::ExposeSecret;

use crate::{
    Fault,
    endpoint::Endpoint,
    http::{self, Received},
    price::Price,
    remote::Answered,
    tokens,
    wire::{self, Dropped, Rejection, Unread},
};

const LARGEST_REPLY: usize = 16 << 20;
/// HTTP/2 servers allow about 100 calls on a connection, and a client opens just one.
const CALLS_PER_CLIENT: usize = 64;
const MOST_CLIENTS: usize = 16;
/// Clients take turns of this many calls, so that a short run needs only the first.
const CALLS_A_TURN: usize = 16;

pub(crate) struct Provider {
    pub endpoint: Endpoint,
    url: Url,
    /// Each is made when first used, since loading the system's authorities is slow.
    clients: Vec<OnceLock<Result<Client>>>,
    calls: AtomicUsize,
    price: OnceLock<Option<Price>>,
    dropped: AtomicU8,
}

impl Provider {
    pub fn new(endpoint: Endpoint, window: usize) -> Self {
        let count = if endpoint.base.scheme() == "https" { window.div_ceil(CALLS_PER_CLIENT) } else { 1 };
        let clients = (0..count.min(MOST_CLIENTS)).map(|_| OnceLock::new()).collect();
        Self {
            url: endpoint.protocol().url(&endpoint),
            endpoint,
            clients,
            calls: 0.into(),
            price: OnceLock::new(),
            dropped: 0.into(),
        }
    }

    pub fn price(&self) -> Option<&Price> {
        self.price.get_or_init(|| Price::of(&self.endpoint)).as_ref()
    }

    pub fn worst_cost(&self, request: &Request) -> Option<f64> {
        Some(self.price()?.full(tokens::most(request, self.endpoint.max_tokens())))
    }

    /// The parameters that this server has been found not to take.
    pub fn dropped(&self) -> Dropped {
        Dropped(self.dropped.load(Relaxed))
    }

    pub fn remember(&self, dropped: Dropped) {
        self.dropped.fetch_or(dropped.0, Relaxed);
    }

    /// The client whose turn it is. An error means that the judge is not set up.
    pub fn client(&self) -> Result<&Client> {
        let connect = || self.endpoint.check_key().and_then(|()| http::client_for(&self.endpoint, self.headers()?));
        let turn = self.calls.load(Relaxed) / CALLS_A_TURN % self.clients.len();
        self.clients[turn].get_or_init(connect).as_ref().map_err(Error::clone)
    }

    fn headers(&self) -> Result<HeaderMap> {
        let header = |(name, value): (&str, String)| {
            let bad = || Error::invalid(format!("the header `{name}` would hold a character that HTTP forbids"));
            let mut value = HeaderValue::try_from(value).map_err(|_| bad().help("check the key for a line break"))?;
            value.set_sensitive(true);
            Ok((HeaderName::try_from(name).map_err(|_| bad())?, value))
        };
        self.endpoint
            .protocol()
            .headers(&self.endpoint)
            .into_iter()
            .chain(self.endpoint.account.clone())
            .map(header)
            .collect()
    }

    pub async fn exchange(&self, request: RequestBuilder, limit: usize) -> Result<Received, Fault> {
        let mut response = request.send().await.map_err(|error| http::fault(&error, &self.endpoint))?;
        let (status, headers) = (response.status().as_u16(), std::mem::take(response.headers_mut()));
        Ok(Received { status, headers, body: http::read(response, limit, &self.endpoint).await? })
    }

    pub async fn send(&self, request: &Request) -> Result<Answered, Fault> {
        let client = self.client().map_err(Fault::Stop)?;
        self.calls.fetch_add(1, Relaxed);
        let mut dropped = self.dropped();
        loop {
            let body = self.endpoint.protocol().body(&self.endpoint, request, dropped).map_err(Fault::Stop)?;
            let post = client
                .post(self.url.clone())
                .header(CONTENT_TYPE, HeaderValue::from_static("application/json"))
                .body(body);
            let received = self.exchange(post, LARGEST_REPLY).await?;
            let rejection = match (received.status == 200).then(|| self.read(request, &received.body)) {
                Some(Ok(reply)) => {
                    // Remembered only now that it has helped: an error can name a parameter without being about it.
                    self.remember(dropped);
                    let ceiling = wire::ceiling(&received.headers, reply.usage);
                    return Ok((reply, ceiling));
                }
                Some(Err(Unread::Aborted(cause))) => return Err(Fault::Lost(cause)),
                Some(Err(Unread::Malformed)) | None => self.rejection(&received),
            };
            match rejection.adapt(&self.endpoint, dropped) {
                Some(fewer) => dropped = fewer,
                None => return Err(rejection.fault(&self.endpoint)),
            }
        }
    }

    pub fn rejection(&self, received: &Received) -> Rejection {
        Rejection::new(received, |text| self.scrub(text))
    }

    /// The reply in a successful body, checked for a cut prompt.
    fn read(&self, request: &Request, body: &[u8]) -> Result<Reply, Unread> {
        let mut reply = self.endpoint.protocol().reply(request, body)?;
        let cuts_at_context = self.endpoint.vendor.local || !self.endpoint.hosted();
        if reply.finish == Finish::Stop && tokens::was_cut(request, reply.usage.input, cuts_at_context) {
            reply.finish = Finish::PromptCut;
        }
        Ok(self.complete(reply))
    }

    /// `reply` with its model and its price, and free of the key.
    pub fn complete(&self, mut reply: Reply) -> Reply {
        if reply.model.is_empty() {
            reply.model.clone_from(&self.endpoint.model);
        }
        // A server that reports no usage has not made the call free.
        let price = self.price().filter(|price| reply.usage != Usage::default() || price.is_free());
        reply.cost_usd = reply.cost_usd.or_else(|| Some(price?.now(reply.usage)));
        self.scrub(&mut reply.text);
        self.scrub(&mut reply.model);
        if let Finish::Refused(reason) | Finish::Other(reason) = &mut reply.finish {
            self.scrub(reason);
        }
        reply
    }

    /// Removes the key from text that a server sent. A short one, such as `none`, is a stand-in and a common word.
    pub fn scrub(&self, text: &mut String) {
        let key = self.endpoint.credential.key.as_ref().map(ExposeSecret::expose_secret);
        for secret in key.into_iter().chain(self.endpoint.base.password()) {
            if secret.len() >= 8 && text.contains(secret) {
                *text = text.replace(secret, "[key]");
            }
        }
    }
}
