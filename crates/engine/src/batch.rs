//! Sending a run's requests through its providers' batch APIs.

use futures::stream::BoxStream;

use crate::{
    Error, Result,
    pipeline::{Pending, Session},
};

/// Gets a reply to each of `pending` into the store, so that the run then finds it there.
pub(crate) async fn fill(_session: &Session, _pending: BoxStream<'_, Result<Pending>>) -> Result<()> {
    Err(Error::invalid("--batch is not available"))
}
