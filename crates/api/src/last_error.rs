//! What `hipGetLastError` gives a thread.
//!
//! Before ROCm 7 that is the status of its last call. From 7 on it is the last error, as in CUDA.
//!
//! Work that was lost here is never forgotten in that way. A Radeon would have run a kernel that cannot be translated,
//! and ROCm ends a program whose kernel faults, so a correct program need not look for either after each call.

use crate::abi::{Dialect, Status};
use crate::context::context_if_open;
use crate::host::dialect;
use crate::stream::untold_failure;
use std::cell::Cell;

thread_local! {
    static LAST: Cell<Status> = const { Cell::new(Status::Success) };
    /// Why work was lost, until the program asks.
    static LOST: Cell<Status> = const { Cell::new(Status::Success) };
}

pub fn record(status: Status) {
    let is_error = ![Status::Success, Status::NotReady].contains(&status);
    if is_error || matches!(dialect(), Dialect::Rocm5 | Dialect::Rocm6) {
        LAST.set(status);
    }
    if status == Status::LaunchFailure {
        LOST.set(status);
    }
}

/// For a launch whose status `<<<...>>>` throws away. Unless the program asks for it first, the next wait fails too.
pub fn record_lost_launch(status: Status) {
    LOST.set(status);
    if let Some(context) = context_if_open() {
        context.streams.note_lost_launch();
    }
}

pub fn peek() -> Status {
    let mut statuses = [LAST.get(), LOST.get(), untold_failure()].into_iter();
    statuses.find(|&status| status != Status::Success).unwrap_or(Status::Success)
}

pub fn take() -> Status {
    let (status, last) = (peek(), LAST.replace(Status::Success));
    let is_of_lost_work = status != Status::Success && (last == Status::Success || last == LOST.get());
    if is_of_lost_work {
        LOST.set(Status::Success);
        context_if_open().map(|context| context.streams.take_lost_launch());
    }
    status
}
