//! `libanywarp_opencl.so`: an installable OpenCL 3.0 driver on an anywarp device.
//!
//! `api` has the functions under their C names, `dispatch` hands them to the loader, and the rest is what they share.
//!
//! **Internal:** the C interface is stable, and there is no other.
#![cfg(all(target_os = "linux", target_pointer_width = "64"))]
#![allow(unsafe_code)]

mod abi;
mod allocations;
mod api;
mod compiler;
pub mod constants;
mod device;
mod dispatch;
mod entry;
mod event;
mod format;
mod mapping;
mod memory;
mod object;
mod program;
mod queue;
mod reply;

pub use dispatch::function_named;
