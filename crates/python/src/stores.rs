//! The runtime that all jobs share, and the stores that are open on it.

use std::{
    path::Path,
    sync::{Arc, Mutex, OnceLock, Weak},
    time::SystemTime,
};

use assize_core::{Error, Result, lock};
use assize_store::Store;
use tokio::runtime::{Builder, Handle, Runtime};

/// Where a store is, and when its folder was made: one that was deleted and made again is another store.
pub type Identity = (String, Option<SystemTime>);

static OPEN: Mutex<Vec<(Identity, Weak<Lease>)>> = Mutex::new(Vec::new());

/// Judging waits on the network, and one thread spends the least CPU on that.
/// It goes on between Python's calls, so no transaction or idle connection is left unattended.
pub fn runtime() -> Result<&'static Runtime> {
    static RUNTIME: OnceLock<std::io::Result<Runtime>> = OnceLock::new();
    let runtime = RUNTIME.get_or_init(|| Builder::new_multi_thread().worker_threads(1).enable_all().build());
    runtime.as_ref().map_err(|error| Error::unavailable(format!("cannot start: {error}")))
}

/// Keeps a store open. All who use it at one time share one, so that many results hold few files.
pub struct Lease {
    pub store: Store,
    process: u32,
}

impl Drop for Lease {
    fn drop(&mut self) {
        // A forked child has none of the threads that closing waits for.
        let (Ok(runtime), true) = (runtime(), self.process == std::process::id()) else { return };
        let store = self.store.clone();
        let closing = async move { store.close().await };
        match Handle::try_current() {
            Ok(handle) => drop(handle.spawn(closing)),
            Err(_) => runtime.block_on(closing),
        }
    }
}

pub fn identity(location: &str) -> Identity {
    let folder = Path::new(location).canonicalize().ok();
    let made = folder.as_ref().and_then(|folder| folder.metadata().ok()?.created().ok());
    (folder.map_or_else(|| location.to_owned(), |folder| folder.display().to_string()), made)
}

/// The store at `location`. It works while the lease is held.
pub async fn open(location: String) -> Result<Arc<Lease>> {
    let lease = move || {
        let mut open = lock(&OPEN);
        open.retain(|(_, lease)| lease.strong_count() > 0);
        let wanted = identity(&location);
        if let Some(lease) = open.iter().filter(|(at, _)| *at == wanted).find_map(|(_, lease)| lease.upgrade()) {
            return Ok(lease);
        }
        let store = Handle::current().block_on(Store::open(&location))?;
        let lease = Arc::new(Lease { store, process: std::process::id() });
        open.push((identity(&location), Arc::downgrade(&lease)));
        Ok::<_, Error>(lease)
    };
    let crashed = |error| Error::unavailable(format!("opening the store crashed: {error}"));
    tokio::task::spawn_blocking(lease).await.map_err(crashed)?
}

pub async fn close() {
    let open = std::mem::take(&mut *lock(&OPEN));
    for lease in open.iter().filter_map(|(_, lease)| lease.upgrade()) {
        lease.store.close().await;
    }
}
