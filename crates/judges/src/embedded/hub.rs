//! Fetches the default model from the Hugging Face hub, once, into the cache that its own clients use.

use std::{
    env, fmt,
    fs::TryLockError,
    io,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use assize_core::{Error, Result};
use reqwest::{Client, StatusCode, header::RANGE};
use sha2::{Digest, Sha256};
use tokio::{
    fs,
    io::{AsyncReadExt, AsyncWriteExt},
    sync::Mutex,
};

use super::text::among;
use crate::http::{http_builder, root_cause};

pub const MODEL: &str = "google/flan-t5-base";
pub const COMMIT: &str = "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2";
pub const FOLDER_HELP: &str = "`--judge embedded:FOLDER` reads config.json, tokenizer.json and model.safetensors of \
    google/flan-t5-base from a folder";

pub const WEIGHTS: File = File {
    name: "model.safetensors",
    size: 990_345_061,
    sha256: "1dfb70afdcedceb9f9fae2f9b68e004ad934361fb35b9b2bd50b45ea90790fc8",
};
pub const FILES: [File; 3] = [
    File {
        name: "config.json",
        size: 1404,
        sha256: "7c1853dbfa0e4aac093eb109a358b6ab25fe86b7c15185a91322f0ed26f0f940",
    },
    File {
        name: "tokenizer.json",
        size: 2_424_064,
        sha256: "fe2ebbbbde2985be723e0ce18217853e4020c5e9d35bd07be2c27ab9d3ead57a",
    },
    WEIGHTS,
];

/// Tries in a row that add nothing to a file. Each goes on from where the last one stopped.
const ATTEMPTS: usize = 3;
/// A mirror may fetch a whole file before it sends the first byte.
const SILENCE: Duration = Duration::from_secs(300);

pub struct File {
    pub name: &'static str,
    size: u64,
    sha256: &'static str,
}

impl File {
    /// A file gets its name only once its hash is checked, so the size is enough here.
    pub fn is_in(&self, folder: &Path) -> bool {
        length(&folder.join(self.name)) == self.size
    }
}

pub struct Hub {
    endpoint: String,
    cache: PathBuf,
    offline: bool,
    /// When the latest fetch ended, and how.
    latest: Mutex<Option<(Instant, Result<()>)>>,
}

impl Hub {
    pub fn from_environment() -> Result<Self> {
        let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
        let path = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let caches = || path("XDG_CACHE_HOME").or_else(|| Some(dirs::home_dir()?.join(".cache")));
        let home = || path("HF_HOME").or_else(|| Some(caches()?.join("huggingface")));
        let cache = path("HF_HUB_CACHE").or_else(|| Some(home()?.join("hub")));
        Ok(Self {
            endpoint: variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into()),
            cache: cache.ok_or_else(|| Error::invalid("no home folder to keep the model in").help("set HF_HOME"))?,
            offline: variable("HF_HUB_OFFLINE").is_some_and(|value| among("1 true yes on", &value)),
            latest: Mutex::default(),
        })
    }

    fn repository(&self) -> PathBuf {
        self.cache.join(format!("models--{}", MODEL.replace('/', "--")))
    }

    pub fn folder(&self) -> PathBuf {
        self.repository().join("snapshots").join(COMMIT)
    }

    fn partial(&self, file: &File) -> PathBuf {
        self.repository().join(format!("{}.partial", file.name))
    }

    /// Makes sure that `files` are in the folder. Callers that waited share a failure; a later one tries again.
    pub async fn fetch(&self, files: &[File], progress: &(dyn Fn(u64, u64) + Sync)) -> Result<()> {
        let asked = Instant::now();
        let mut latest = self.latest.lock().await;
        match &*latest {
            Some((ended, outcome)) if outcome.is_ok() || *ended > asked => outcome.clone(),
            _ => {
                let outcome = self.fetch_missing(files, progress).await;
                latest.insert((Instant::now(), outcome)).1.clone()
            }
        }
    }

    /// Of several processes, one downloads and the others wait.
    async fn fetch_missing(&self, files: &[File], progress: &(dyn Fn(u64, u64) + Sync)) -> Result<()> {
        let folder = self.folder();
        if files.iter().all(|file| file.is_in(&folder)) {
            return Ok(());
        }
        if self.offline {
            let message = format!("the embedded model is not in {}, and HF_HUB_OFFLINE is set", self.cache.display());
            return Err(Error::unavailable(message).help(FOLDER_HELP));
        }
        let failed = |cause: &dyn fmt::Display| {
            Error::unavailable(format!("cannot download {MODEL} into {}: {cause}", self.cache.display())).help(format!(
                "run the command again to go on from where it stopped. HF_ENDPOINT names a mirror of the model hub, \
                 HF_HOME another place to keep the model, and {FOLDER_HELP}"
            ))
        };
        let total = files.iter().map(|file| file.size).sum();
        let arrived = |file: &File| if file.is_in(&folder) { file.size } else { length(&self.partial(file)) };
        let _lock =
            self.lock(|| progress(files.iter().map(arrived).sum(), total)).await.map_err(|cause| failed(&cause))?;
        let client = http_builder().read_timeout(SILENCE).build().map_err(|cause| failed(&root_cause(&cause)))?;
        let mut done = 0;
        for file in files {
            if !file.is_in(&folder) {
                let download = self.download(&client, file, &|bytes| progress(done + bytes, total)).await;
                download.map_err(|cause| failed(&format_args!("{}: {cause}", file.name)))?;
            }
            done += file.size;
        }
        progress(total, total);
        Ok(())
    }

    /// The system releases the lock when the file is closed, even by a crash.
    async fn lock(&self, trying: impl Fn()) -> io::Result<std::fs::File> {
        fs::create_dir_all(self.folder()).await?;
        let file = std::fs::File::create(self.repository().join("assize.lock"))?;
        loop {
            trying();
            match file.try_lock() {
                Ok(()) => return Ok(file),
                Err(TryLockError::WouldBlock) => tokio::time::sleep(Duration::from_millis(200)).await,
                Err(TryLockError::Error(cause)) => return Err(cause),
            }
        }
    }

    async fn download(&self, client: &Client, file: &File, progress: &(dyn Fn(u64) + Sync)) -> io::Result<()> {
        let url = format!("{}/{MODEL}/resolve/{COMMIT}/{}", self.endpoint.trim_end_matches('/'), file.name);
        let partial = self.partial(file);
        let (mut longest, mut attempts) = (length(&partial), 0);
        while let Err(cause) = extend(client, &url, &partial, file.size, progress).await {
            attempts = if length(&partial) > longest { 0 } else { attempts + 1 };
            longest = longest.max(length(&partial));
            if attempts == ATTEMPTS {
                return Err(cause);
            }
        }
        if sha256(&partial).await? != file.sha256 {
            fs::remove_file(&partial).await?;
            return Err(io::Error::other("what arrived does not have the expected SHA-256"));
        }
        fs::rename(&partial, self.folder().join(file.name)).await
    }
}

fn length(path: &Path) -> u64 {
    std::fs::metadata(path).map_or(0, |meta| meta.len())
}

/// Fetches what the file at `path` still lacks of `size` bytes.
async fn extend(client: &Client, url: &str, path: &Path, size: u64, progress: &(dyn Fn(u64) + Sync)) -> io::Result<()> {
    let network = |cause: reqwest::Error| io::Error::other(root_cause(&cause));
    let mut length = length(path);
    if length >= size {
        return Ok(());
    }
    let request = if length > 0 { client.get(url).header(RANGE, format!("bytes={length}-")) } else { client.get(url) };
    let mut response = request.send().await.and_then(reqwest::Response::error_for_status).map_err(network)?;
    if response.status() != StatusCode::PARTIAL_CONTENT {
        length = 0;
    }
    let mut options = fs::OpenOptions::new();
    let mut file = options.create(true).write(true).append(length > 0).truncate(length == 0).open(path).await?;
    while let Some(chunk) = response.chunk().await.map_err(network)?.filter(|_| length <= size) {
        file.write_all(&chunk).await?;
        // Otherwise the write goes on in the background, and the next attempt could miss it.
        file.flush().await?;
        length += chunk.len() as u64;
        progress(length.min(size));
    }
    file.sync_all().await
}

async fn sha256(path: &Path) -> io::Result<String> {
    let (mut file, mut hasher, mut buffer) = (fs::File::open(path).await?, Sha256::new(), vec![0; 1 << 20]);
    loop {
        match file.read(&mut buffer).await? {
            0 => return Ok(hex::encode(hasher.finalize())),
            read => hasher.update(&buffer[..read]),
        }
    }
}

#[cfg(test)]
mod tests {
    use tempfile::TempDir;
    use tokio::{net::TcpListener, task::JoinHandle};

    use super::*;

    const HELLO: [File; 1] =
        [File { name: "a", size: 5, sha256: "2cf24dba5fb0a30e26e83b2ac5b9e29e1b161e5c1fa7425e73043362938b9824" }];

    /// A hub that gives each of `replies` (status, stated length, body) once, and then the requests that it got.
    async fn hub(replies: &'static [(u16, usize, &str)]) -> (Hub, TempDir, JoinHandle<Vec<String>>) {
        let (listener, cache) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), TempDir::new().unwrap());
        let endpoint = format!("http://{}/", listener.local_addr().unwrap());
        let server = tokio::spawn(async move {
            let mut requests = Vec::new();
            for (status, length, body) in replies {
                let (mut stream, mut request) = (listener.accept().await.unwrap().0, String::new());
                while !request.ends_with("\r\n\r\n") {
                    request.push(stream.read_u8().await.unwrap().into());
                }
                let reply =
                    format!("HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {length}\r\n\r\n{body}");
                stream.write_all(reply.as_bytes()).await.unwrap();
                requests.push(request);
            }
            requests
        });
        (Hub { endpoint, cache: cache.path().into(), offline: false, latest: Mutex::default() }, cache, server)
    }

    #[tokio::test]
    async fn two_processes_download_once_and_a_broken_download_resumes() {
        let (hub, _cache, server) = hub(&[(200, 5, "he"), (206, 3, "l"), (206, 2, "l"), (206, 1, "o")]).await;
        let other = Hub { endpoint: hub.endpoint.clone(), cache: hub.cache.clone(), latest: Mutex::default(), ..hub };
        tokio::try_join!(hub.fetch(&HELLO, &|_, _| {}), other.fetch(&HELLO, &|_, _| {})).unwrap();
        assert_eq!(std::fs::read(hub.folder().join("a")).unwrap(), b"hello");
        let requests = server.await.unwrap();
        assert!(requests[0].starts_with(&format!("GET /{MODEL}/resolve/{COMMIT}/a ")), "{requests:?}");
        assert!(requests[1].contains("range: bytes=2-"), "{requests:?}");
    }

    #[tokio::test]
    async fn other_bytes_than_the_pinned_ones_are_not_kept() {
        let (hub, _cache, _server) = hub(&[(200, 5, "jello"), (200, 5, "he"), (200, 5, "hello")]).await;
        let error = hub.fetch(&HELLO, &|_, _| {}).await.unwrap_err();
        assert!(error.message.contains("SHA-256"), "{error}");
        assert!(!hub.folder().join("a").exists());
        hub.fetch(&HELLO, &|_, _| {}).await.unwrap();
    }

    #[tokio::test]
    async fn callers_that_waited_share_a_failure_and_a_later_one_tries_again() {
        let (hub, _cache, _server) = hub(&[(503, 0, ""), (503, 0, ""), (503, 0, ""), (200, 5, "hello")]).await;
        let (first, second) = tokio::join!(hub.fetch(&HELLO, &|_, _| {}), hub.fetch(&HELLO, &|_, _| {}));
        assert!(first.unwrap_err().message.contains("503"));
        assert!(second.unwrap_err().message.contains("503"));
        hub.fetch(&HELLO, &|_, _| {}).await.unwrap();
    }

    #[tokio::test]
    async fn offline_nothing_is_fetched_and_the_message_says_why() {
        let (hub, _cache, _server) = hub(&[(200, 5, "hello")]).await;
        let error = Hub { offline: true, ..hub }.fetch(&HELLO, &|_, _| {}).await.unwrap_err();
        assert!(error.message.contains("HF_HUB_OFFLINE"), "{error}");
    }
}
