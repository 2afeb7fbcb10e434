//! What a server and a worker share as processes: JSON logs, and a stop that never takes more than 10 seconds.

use std::time::Duration;

use assize_engine::pipeline::CancellationToken;
use tracing_subscriber::{
    filter::{LevelFilter, Targets},
    prelude::*,
};

use crate::progress::interrupted;

/// Cloud Run kills a process 10 seconds after SIGTERM. Draining takes less, unless the database has hung.
const LAST_MOMENT: Duration = Duration::from_millis(9500);

/// Starts the log, and gives a token that Ctrl-C and SIGTERM cancel.
pub fn begin(log_requests: bool) -> CancellationToken {
    // Only these modules are heard. Others may quote a case, as a parser or an agent does.
    let heard = ["assize_web", "assize_engine::queue", "assize_engine::retention", module_path!()];
    let requests = if log_requests { LevelFilter::INFO } else { LevelFilter::WARN };
    let targets = Targets::new().with_targets(heard.map(|name| (name, LevelFilter::INFO)));
    let log = tracing_subscriber::fmt().json().flatten_event(true).with_writer(std::io::stderr).finish();
    // A program that embeds the command line may have a log of its own already.
    let _ = log.with(targets.with_target("request", requests)).try_init();

    let stop = CancellationToken::new();
    let signalled = stop.clone();
    tokio::spawn(async move {
        interrupted().await;
        tracing::info!("stopping");
        signalled.cancel();
        tokio::select! { () = tokio::time::sleep(LAST_MOMENT) => {}, () = interrupted() => {} }
        tracing::warn!("stopped before all work in hand was stored");
        std::process::exit(3);
    });
    stop
}
