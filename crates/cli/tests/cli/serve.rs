//! `assize serve`, over HTTP. The pages have a suite of their own in a browser, in `crates/web/tests`.

mod api;
mod safety;

use std::{
    io::{BufRead, BufReader},
    process::Child,
};

use reqwest::{
    Method, RequestBuilder,
    header::HeaderMap,
    multipart::{Form, Part},
};
use serde_json::Value;

use crate::harness::{Project, wait_until};

/// The binary, serving on a free port of loopback. Dropping it kills it.
pub struct Served {
    pub process: Child,
    pub url: String,
    client: reqwest::Client,
    runtime: tokio::runtime::Runtime,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Served {
    pub fn start(project: &Project, options: &str) -> Self {
        let mut command = project.command(&format!("serve --port 0 {options}"));
        let mut process = command.stderr(std::process::Stdio::null()).spawn().unwrap();
        let line = BufReader::new(process.stdout.take().unwrap()).lines().next().expect("it did not start").unwrap();
        let url = format!("http://127.0.0.1:{}", line.rsplit(':').next().unwrap());
        Self::at(process, url)
    }

    /// A server or a worker that has been started, and listens at `url`.
    pub fn at(process: Child, url: String) -> Self {
        let client = assize_judges::http_builder().no_proxy().redirect(reqwest::redirect::Policy::none());
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        Self { process, url, client: client.build().unwrap(), runtime }
    }

    pub fn send(&self, method: Method, path: &str, with: impl FnOnce(RequestBuilder) -> RequestBuilder) -> Reply {
        self.runtime.block_on(async {
            let response = with(self.client.request(method, format!("{}{path}", self.url))).send().await.unwrap();
            let (status, headers) = (response.status().as_u16(), response.headers().clone());
            Reply { status, headers, text: response.text().await.unwrap() }
        })
    }

    pub fn get(&self, path: &str) -> Reply {
        self.send(Method::GET, path, |request| request)
    }

    pub fn post(&self, path: &str, body: Value) -> Reply {
        self.send(Method::POST, path, |request| request.json(&body))
    }

    /// Posts the project's `file` with `fields`.
    pub fn upload(&self, path: &str, project: &Project, file: &str, fields: &[(&str, &str)]) -> Reply {
        let part = Part::bytes(std::fs::read(project.path(file)).unwrap()).file_name(file.to_owned());
        let add = |form: Form, (name, value): &(&str, &str)| form.text((*name).to_owned(), (*value).to_owned());
        self.send(Method::POST, path, |request| {
            request.multipart(fields.iter().fold(Form::new().part("file", part), add))
        })
    }

    /// Starts a run, and gives its address.
    pub fn begin(&self, project: &Project, file: &str, fields: &[(&str, &str)]) -> String {
        format!("/api/runs/{}", self.upload("/api/runs", project, file, fields).is(202).json()["run"].as_str().unwrap())
    }

    /// Waits for the run at `path` to be done, and gives it.
    pub fn done(&self, path: &str) -> Value {
        wait_until(|| self.get(path).is(200).json()["status"] == "done");
        self.get(path).json()
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        // It may have ended already.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

impl Reply {
    #[track_caller]
    pub fn is(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}", self.text);
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.text.contains(words), "`{words}` is not in:\n{}", self.text);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_else(|error| panic!("{error}:\n{}", self.text))
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }
}
