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
    catalog::Api,
    endpoint::Endpoint,
    http,
    price::Price,
    remote::Answered,
    tokens,
    wire::{self, Dropped, Rejection, Unread},
};

const LARGEST_REPLY: usize = 16 << 20;
/// HTTP/2 servers allow about 100 calls on a connection, and a client opens just one.
const CALLS_PER_CLIENT: usize = 64;

pub(crate) struct Provider {
    pub endpoint: Endpoint,
    window: usize,
    connection: OnceLock<Result<Connection>>,
    price: OnceLock<Option<Price>>,
    dropped: AtomicU8,
}

pub(crate) struct Connection {
    url: Url,
    clients: Vec<Client>,
    turn: AtomicUsize,
}

impl Connection {
    pub fn client(&self) -> &Client {
        &self.clients[self.turn.fetch_add(1, Relaxed) % self.clients.len()]
    }
}

/// What a server answered.
pub(crate) struct Received {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Provider {
    pub fn new(endpoint: Endpoint, window: usize) -> Self {
        Self { endpoint, window, connection: OnceLock::new(), price: OnceLock::new(), dropped: AtomicU8::new(0) }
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

    pub fn connection(&self) -> Result<&Connection> {
        let connect = || {
            self.endpoint.check_key()?;
            let count = if self.endpoint.base.scheme() == "https" { self.window.div_ceil(CALLS_PER_CLIENT) } else { 1 };
            let clients = (0..count.min(16)).map(|_| http::client_for(&self.endpoint, self.headers()?));
            Ok(Connection { url: wire::url(&self.endpoint), clients: clients.collect::<Result<_>>()?, turn: 0.into() })
        };
        self.connection.get_or_init(connect).as_ref().map_err(Error::clone)
    }

    fn headers(&self) -> Result<HeaderMap> {
        let header = |(name, value): (&str, String)| {
            let bad = || Error::invalid(format!("the header `{name}` would hold a character that HTTP forbids"));
            let mut value = HeaderValue::try_from(value).map_err(|_| bad().help("check the key for a line break"))?;
            value.set_sensitive(true);
            Ok((HeaderName::try_from(name).map_err(|_| bad())?, value))
        };
        wire::headers(&self.endpoint).into_iter().map(header).collect()
    }

    pub async fn exchange(&self, request: RequestBuilder, limit: usize) -> Result<Received, Fault> {
        let mut response = request.send().await.map_err(|error| http::fault(&error, &self.endpoint))?;
        let (status, headers) = (response.status().as_u16(), std::mem::take(response.headers_mut()));
        Ok(Received { status, headers, body: http::read(response, limit, &self.endpoint).await? })
    }

    pub async fn send(&self, request: &Request) -> Result<Answered, Fault> {
        let connection = self.connection().map_err(Fault::Stop)?;
        let mut dropped = self.dropped();
        loop {
            let body = wire::body(&self.endpoint, request, dropped).map_err(Fault::Stop)?;
            let post = connection.client().post(connection.url.clone());
            let post = post.header(CONTENT_TYPE, HeaderValue::from_static("application/json")).body(body);
            let received = self.exchange(post, LARGEST_REPLY).await?;
            let rejection = match (received.status == 200).then(|| self.read(request, &received.body)) {
                Some(Ok(reply)) => {
                    // Remembered only now that it has helped: an error can name a parameter without being about it.
                    self.dropped.fetch_or(dropped.0, Relaxed);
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

    /// The reply in a successful body: checked for a cut prompt, priced, and free of the key.
    pub fn read(&self, request: &Request, body: &[u8]) -> Result<Reply, Unread> {
        let mut reply = wire::reply(&self.endpoint, request, body)?;
        let cuts_at_context = self.endpoint.api() == Api::Ollama || !self.endpoint.hosted();
        if reply.finish == Finish::Stop && tokens::was_cut(request, reply.usage.input, cuts_at_context) {
            reply.finish = Finish::PromptCut;
        }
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
        Ok(reply)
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
