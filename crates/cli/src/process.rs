//! The process's log, and for a server or a worker, a stop that never takes more than 10 seconds.

use std::time::Duration;

use assize_report::{Format, LogSafe};
use tokio_util::sync::CancellationToken;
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
    let heard = ["assize_web", "assize_pipeline::worker", "assize_service::project", module_path!()];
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

/// Logs what agents print to standard error.
pub fn show_what_agents_print() {
    let stderr = || LogSafe::new(std::io::stderr(), Format::Text);
    let lines = tracing_subscriber::fmt::layer().with_writer(stderr).without_time().with_level(false);
    let agents = Targets::new().with_target(assize_agents::PRINTED, LevelFilter::DEBUG);
    // It fails only where a host program has a subscriber of its own.
    let _ = tracing_subscriber::registry().with(lines).with(agents).try_init();
}
