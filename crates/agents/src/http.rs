//! An agent behind an HTTP endpoint.

use std::time::Duration;

use assize_config::{AgentConfig, expand};
use assize_core::{Answer, Error, Result, text::excerpt};
use futures::future::BoxFuture;
use reqwest::{
    Client, Response, Url,
    header::{HeaderMap, HeaderName, HeaderValue},
    redirect::Policy,
};
use serde_json::{Map, Value, json};

use crate::{Agent, AgentRequest, MOST_BYTES, template, too_large, within};

pub(crate) struct Endpoint {
    client: Client,
    url: Url,
    headers: HeaderMap,
    body: Option<Value>,
    output_path: Option<String>,
    /// Values from the environment. Servers quote a bad key in their errors, and errors are stored.
    secrets: Vec<String>,
}

impl Endpoint {
    pub fn new(url: &str, config: &AgentConfig) -> Result<Self> {
        let mut secrets = Vec::new();
        let parsed =
            Url::parse(&expand(url, &mut secrets)?).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = parsed.ok_or_else(|| Error::invalid("the agent's `url` is not an http:// or https:// address"))?;
        let mut headers = HeaderMap::new();
        for (name, value) in &config.headers {
            let invalid = || Error::invalid(format!("the agent's header `{name}` has a character that HTTP forbids"));
            let mut value = HeaderValue::try_from(expand(value, &mut secrets)?).map_err(|_| invalid())?;
            value.set_sensitive(true);
            headers.insert(HeaderName::try_from(name).map_err(|_| invalid())?, value);
        }
        let (body, output_path) = (config.body.clone(), config.output_path.clone());
        // A redirect would carry the headers, keys included, to wherever it points.
        let client = assize_judges::http_builder().redirect(Policy::none()).build().map_err(unreachable)?;
        Ok(Self { client, url, headers, body, output_path, secrets })
    }

    async fn post(&self, turn: &AgentRequest) -> Result<Answer> {
        let body = self.body.as_ref().map_or_else(|| Ok(json!(turn)), |body| template::fill_json(body, turn))?;
        let request = self.client.post(self.url.clone()).headers(self.headers.clone()).json(&body);
        let response = request.send().await.map_err(unreachable)?;
        let status = response.status();
        let kind = response.headers().get("content-type").and_then(|kind| kind.to_str().ok()).unwrap_or("").to_owned();
        let text = read(response).await?;
        let fault = |what: &str| {
            let shown = self.secrets.iter().fold(text.clone(), |text, secret| text.replace(secret, "[hidden]"));
            Error::invalid(format!("{what}: {}", excerpt(&shown)))
        };
        if !status.is_success() {
            return Err(fault(&format!("HTTP {status}")));
        }
        match (serde_json::from_str(&text), &self.output_path) {
            (Ok(value), Some(path)) => {
                let pointer =
                    format!("/{}", path.replace(['.', '['], "/").replace(']', "").trim_start_matches(['$', '/']));
                let output = Value::pointer(&value, &pointer).filter(|output| !output.is_null()).cloned();
                answer(output.ok_or_else(|| fault(&format!("its response has nothing at `{path}`")))?, value)
            }
            (Ok(Value::Object(fields)), None) if fields.contains_key("output") => {
                answer(fields["output"].clone(), fields.into())
            }
            // A sign-in page or an event stream is not an answer, though it comes with a 200.
            (_, None) if kind.starts_with("text/plain") => Ok(Answer { output: text, ..Answer::default() }),
            (Ok(Value::String(output)), None) => Ok(Answer { output, ..Answer::default() }),
            (Ok(_), None) => Err(fault("its response has no `output`, so the agent needs an `output_path`")),
            (Err(_), _) => Err(fault("its response is not JSON")),
        }
    }
}

fn answer(output: Value, response: Value) -> Result<Answer> {
    let mut fields = match response {
        Value::Object(fields) => fields,
        _ => Map::new(),
    };
    fields.insert("output".to_owned(), output);
    Answer::from_json(fields)
}

async fn read(mut response: Response) -> Result<String> {
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
        bytes.extend_from_slice(&chunk);
        if bytes.len() > MOST_BYTES {
            return Err(Error::invalid(too_large()));
        }
    }
    String::from_utf8(bytes).map_err(|_| Error::invalid("its response is not UTF-8 text"))
}

/// The innermost cause, without the URL, which may hold a key.
fn unreachable(error: reqwest::Error) -> Error {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    Error::unavailable(format!("the request failed: {}", causes.last().unwrap_or(&error)))
}

impl Agent for Endpoint {
    fn answer<'a>(&'a self, turn: &'a AgentRequest, timeout: Duration) -> BoxFuture<'a, Result<Answer>> {
        Box::pin(within(timeout, self.post(turn)))
    }
}
