//! The streams that HIP's special handles stand for.

use crate::abi::{Handle, Result, Status};
use crate::context::{Context, context_if_open};
use anywarp_driver::{Stream, StreamOptions};
use std::cell::Cell;
use std::sync::Arc;

pub const NULL_STREAM: Handle = 0;
const LEGACY_STREAM: Handle = 1;
const PER_THREAD_STREAM: Handle = 2;

/// Ends with its thread.
struct OwnStream(Cell<Handle>);

thread_local! {
    static OWN: OwnStream = const { OwnStream(Cell::new(NULL_STREAM)) };
    /// Whether the call came through a name that ends in `_spt`.
    static DEFAULTS_TO_OWN: Cell<bool> = const { Cell::new(false) };
}

impl Drop for OwnStream {
    fn drop(&mut self) {
        _ = context_if_open().map(|context| context.streams.destroy(self.0.get()));
    }
}

pub fn per_thread(call: impl FnOnce() -> Status) -> Status {
    let before = DEFAULTS_TO_OWN.replace(true);
    let status = call();
    DEFAULTS_TO_OWN.set(before);
    status
}

pub fn is_per_thread() -> bool {
    DEFAULTS_TO_OWN.get()
}

pub fn untold_failure() -> Status {
    let has_failed = context_if_open().is_some_and(|context| context.streams.has_untold_failure());
    if has_failed { Status::LaunchFailure } else { Status::Success }
}

impl Context {
    pub fn stream(&self, handle: Handle) -> Result<Arc<Stream>> {
        match handle {
            NULL_STREAM if DEFAULTS_TO_OWN.get() => self.own_stream(),
            NULL_STREAM | LEGACY_STREAM => Ok(self.streams.null.clone()),
            PER_THREAD_STREAM => self.own_stream(),
            _ => Ok(self.streams.get(handle)?),
        }
    }

    /// A destructor that runs after the thread's stream has ended gets the null stream, which comes after that one's work.
    fn own_stream(&self) -> Result<Arc<Stream>> {
        let find_or_create = |OwnStream(handle): &OwnStream| {
            if self.streams.get(handle.get()).is_err() {
                handle.set(self.streams.create(StreamOptions::default())?);
            }
            Ok(self.streams.get(handle.get())?)
        };
        OWN.try_with(find_or_create).unwrap_or_else(|_| Ok(self.streams.null.clone()))
    }
}
