//! Deleting runs that are older than the config's `retention_days`.

use std::time::Duration;

use crate::{
    Engine,
    activity::{Actor, Via},
};

const EVERY: Duration = Duration::from_secs(3600);

impl Engine {
    /// Deletes the old runs now, and every hour from now on. With no retention period, it deletes nothing.
    pub async fn keep_retention(&self) -> ! {
        let Some(days) = self.config.retention_days else { std::future::pending().await };
        loop {
            let deleting = self.store.delete_runs_before(chrono::Utc::now() - chrono::Days::new(days.get().into()));
            match Actor::new("retention", Via::System).does(deleting).await {
                Ok(runs) => runs.iter().for_each(|run| tracing::info!(run, "deleted at the end of its retention")),
                Err(error) => tracing::warn!(%error, "old runs could not be deleted"),
            }
            tokio::time::sleep(EVERY).await;
        }
    }
}
