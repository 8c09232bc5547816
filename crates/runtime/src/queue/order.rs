//! Which stream a thread serves, and how the C libraries tell a check of an order that queues do not show.

use crate::check::Streams;
use crate::{Device, Moment};
use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

static COUNT: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static SERVED: Cell<Option<usize>> = const { Cell::new(None) };
}

pub(super) fn new_stream() -> usize {
    COUNT.fetch_add(1, SeqCst)
}

pub(super) fn serve_stream(number: usize) {
    SERVED.set(Some(number));
}

/// The number of the queue whose thread this is.
pub fn current_stream() -> Option<usize> {
    SERVED.get()
}

/// Whether the process has ever made a queue.
pub fn has_streams() -> bool {
    COUNT.load(SeqCst) > 0
}

/// These do nothing but on the `check` device.
#[doc(hidden)]
impl Device {
    pub(crate) fn streams(&self) -> Option<&Streams> {
        self.checker().streams.as_ref()
    }

    pub fn follows_streams(&self) -> bool {
        self.streams().is_some()
    }

    /// What this thread knows to be over.
    pub fn moment(&self) -> Moment {
        self.streams().map(|streams| streams.now(current_stream())).unwrap_or_default()
    }

    /// What this thread does from now on comes after `moment`.
    pub fn learn(&self, moment: &Moment) {
        self.streams().inspect(|streams| streams.teach(current_stream(), moment));
    }

    /// The same for all that is over by now, after a wait for a word of memory.
    pub fn learn_everything(&self) {
        self.streams().inspect(|streams| streams.teach_everything(current_stream()));
    }

    /// Comes before a stream runs the program's own code, which may tell any thread how far the stream has got.
    pub fn tell_host(&self) {
        self.streams().inspect(|streams| streams.teach(None, &self.moment()));
    }
}
