//! Keeps a parsing library's panic off the terminal, since it is caught and reported as a damaged file.

use std::{cell::Cell, panic, sync::Once};

thread_local! {
    static HUSHED: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work` with this thread's panics unprinted, or printed again.
pub(super) fn hushed<T>(hush: bool, work: impl FnOnce() -> T) -> T {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let print = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !HUSHED.get() {
                print(panic);
            }
        }));
    });
    let before = HUSHED.replace(hush);
    let outcome = work();
    HUSHED.set(before);
    outcome
}
