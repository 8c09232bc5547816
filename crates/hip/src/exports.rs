//! The C boundary. `build.rs` writes the wrappers.
#![allow(non_snake_case, clippy::redundant_closure)]

use crate::abi::*;
use crate::host::say_once;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

thread_local! {
    pub static LAST_ERROR: Cell<Status> = const { Cell::new(Status::Success) };
}

fn without_panic<T: Default>(name: &str, call: impl FnOnce() -> T) -> T {
    catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|_| {
        say_once(format!("{name}: internal error, please report it"));
        T::default()
    })
}

/// Turns a failure into its code, the thread's last error and, if it has one, a message.
pub fn reporting(name: &str, call: impl FnOnce() -> Result) -> Status {
    let status = without_panic(name, || match call() {
        Ok(()) => Status::Success,
        Err(Failure { status, reason }) => {
            reason.into_iter().for_each(|reason| say_once(format!("{name}: {reason}")));
            status
        }
    });
    if ![Status::Success, Status::NotReady].contains(&status) {
        LAST_ERROR.set(status);
    }
    status
}

fn missing(name: &str) -> Status {
    reporting(name, || Err(Status::NotSupported.because("this function is not supported")))
}

include!(concat!(env!("OUT_DIR"), "/exports.rs"));
