//! Whether calls may go out. A session, its calls and its writer all share this.

use assize_core::Error;
use tokio::sync::watch;

/// The run is ending, so this case is left unjudged.
#[derive(Debug, Clone, Copy)]
pub struct Halt;

#[derive(Debug, Default)]
pub(crate) struct State {
    /// What stopped the run, such as the budget or a refused key.
    pub cause: Option<Error>,
    pub is_cancelled: bool,
    /// Replies cannot be stored for now.
    pub is_store_down: bool,
}

impl State {
    pub fn is_stopping(&self) -> bool {
        self.is_cancelled || self.cause.is_some()
    }

    pub fn holds_calls(&self) -> bool {
        self.is_stopping() || self.is_store_down
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Flow(watch::Sender<State>);

impl Flow {
    pub fn read<T>(&self, read: impl FnOnce(&State) -> T) -> T {
        read(&self.0.borrow())
    }

    pub fn change(&self, change: impl FnOnce(&mut State)) {
        self.0.send_modify(change);
    }

    /// Waits while the store is down. It halts if the run is ending.
    pub async fn until_calls_may_go(&self) -> Result<(), Halt> {
        self.until(|state| state.is_stopping() || !state.is_store_down).await;
        if self.read(State::is_stopping) { Err(Halt) } else { Ok(()) }
    }

    pub async fn until(&self, holds: impl Fn(&State) -> bool) {
        // It fails only when every sender is gone, and this is one.
        let _ = self.0.subscribe().wait_for(holds).await;
    }
}
