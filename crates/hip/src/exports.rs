//! The C boundary. `build.rs` writes the wrappers.
#![allow(non_snake_case, clippy::redundant_closure)]

use crate::abi::*;
use crate::host::say_once;
use std::panic::{AssertUnwindSafe, catch_unwind};

fn without_panic<T: Default>(name: &str, call: impl FnOnce() -> T) -> T {
    catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|_| {
        say_once(format!("{name}: internal error, please report it"));
        T::default()
    })
}

/// Turns a failure into its code and, if it has one, a message.
pub fn status_of(name: &str, call: impl FnOnce() -> Result) -> Status {
    without_panic(name, || match call() {
        Ok(()) => Status::Success,
        Err(Failure { status, reason }) => {
            reason.into_iter().for_each(|reason| say_once(format!("{name}: {reason}")));
            status
        }
    })
}

fn reporting(name: &str, call: impl FnOnce() -> Result) -> Status {
    let status = status_of(name, call);
    crate::last_error::record(status);
    status
}

fn missing(name: &str) -> Status {
    reporting(name, || Err(Status::NotSupported.because("this function is not supported")))
}

include!(concat!(env!("OUT_DIR"), "/exports.rs"));
