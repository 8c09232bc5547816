//! The C boundary. `build.rs` writes the wrappers.
#![allow(non_snake_case, clippy::redundant_closure)]

use crate::abi::*;
use anywarp_driver::entry::guarded;
use std::sync::atomic::AtomicBool;

/// Whether the library was loaded as `libcudart.so.13`. A function that is looked up without a version follows this.
pub static IS_CUDA_13: AtomicBool = AtomicBool::new(false);

fn without_panic<T: Default>(name: &str, call: impl FnOnce() -> T) -> T {
    guarded(name, || Result::Ok(call())).unwrap_or_default()
}

/// Turns a failure into its code and, if it has one, a message.
pub(crate) fn status_of(name: &str, call: impl FnOnce() -> Result) -> Status {
    guarded(name, call).err().unwrap_or(Status::Success)
}

fn reporting(name: &str, call: impl FnOnce() -> Result) -> Status {
    let status = status_of(name, call);
    crate::last_error::record(status);
    status
}

fn missing() -> Result {
    Err(Status::NotSupported.because("this function is not supported"))
}

pub mod hip {
    use super::*;

    /// No function of hiprtc takes more than eight arguments, and each is a pointer or an integer.
    macro_rules! forward_to_compiler {
        ($name:ident) => {
            pub extern "C" fn $name(a: u64, b: u64, c: u64, d: u64, e: u64, f: u64, g: u64, h: u64) -> u64 {
                crate::compiler::call(stringify!($name), [a, b, c, d, e, f, g, h])
            }
        };
    }

    include!(concat!(env!("OUT_DIR"), "/hip.rs"));
}

pub mod cuda {
    use super::*;
    use crate::cuda::errors::{in_driver, in_runtime};
    use crate::cuda::layouts::*;

    pub use super::IS_CUDA_13;

    include!(concat!(env!("OUT_DIR"), "/cuda.rs"));
}
