//! The batches that have been submitted and not yet collected.

use assize_core::{Key, Result};
use chrono::{DateTime, TimeDelta, Utc};

use crate::{Store, sql::statement};

/// No provider keeps a batch's results for longer.
const LIFETIME: TimeDelta = TimeDelta::days(45);

#[derive(Debug)]
pub struct Batch {
    /// Our own name for it.
    pub label: String,
    /// The provider's; `None` until its answer has come.
    pub id: Option<String>,
    pub submitted: DateTime<Utc>,
    pub keys: Vec<Key>,
}

impl Store {
    /// The uncollected batches of the judge with this fingerprint.
    pub async fn batches(&self, judge: Key) -> Result<Vec<Batch>> {
        let oldest = (Utc::now() - LIFETIME).timestamp_micros();
        self.write(vec![statement!("DELETE FROM batches WHERE submitted < $1", oldest)]).await?;
        let select = statement!("SELECT label, id, submitted, keys FROM batches WHERE judge = $1", judge);
        let batch = |(label, id, submitted, keys): (String, Option<String>, i64, Vec<u8>)| Batch {
            label,
            id,
            submitted: DateTime::from_timestamp_micros(submitted).unwrap_or_default(),
            keys: keys.as_chunks().0.iter().copied().map(Key).collect(),
        };
        Ok(self.fetch(select).await?.into_iter().map(batch).collect())
    }

    pub async fn save_batch(&self, judge: Key, Batch { label, id, submitted, keys }: &Batch) -> Result<()> {
        let keys: Vec<u8> = keys.iter().flat_map(|key| key.0).collect();
        let sql = "INSERT INTO batches VALUES ($1, $2, $3, $4, $5) ON CONFLICT (label) DO UPDATE SET id = excluded.id";
        let save = statement!(sql, label.as_str(), judge, id.clone(), submitted.timestamp_micros(), keys);
        self.write(vec![save]).await.map(drop)
    }

    /// Gives false if another process had done so already.
    pub async fn forget_batch(&self, batch: &Batch) -> Result<bool> {
        Ok(self.write(vec![statement!("DELETE FROM batches WHERE label = $1", batch.label.as_str())]).await? > 0)
    }
}
