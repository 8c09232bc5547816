//! `libamdhip64.so`: the HIP runtime on an anywarp device.
//!
//! `api` has the functions under their C names, `abi` the types that they take, and the rest what they share.
//!
//! **Internal:** the C interface is stable, and there is no other.
#![cfg(all(target_arch = "x86_64", target_os = "linux", target_env = "gnu"))]
#![allow(unsafe_code)]

mod abi;
mod api;
mod array;
mod compiler;
mod context;
mod exit_handlers;
mod exports;
mod host;
mod kernel_launch;
mod last_error;
mod program;
mod properties;
mod redirect;
mod stream;
mod target;
mod texture;
mod transfer;
