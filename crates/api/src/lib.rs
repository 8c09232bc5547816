//! The functions of the HIP and CUDA libraries.
//!
//! **Internal:** the C interfaces are stable, and there is no other.
//!
//! HIP follows CUDA's interface, so what both have is written once, under HIP's name. `calls` has those functions, `abi` the
//! types that they take, and `cuda` what differs in CUDA. `hip.txt` and `cuda.txt` list what each library exports.
#![cfg(all(target_arch = "x86_64", target_os = "linux", target_env = "gnu"))]
#![allow(unsafe_code)]

mod abi;
mod array;
mod calls;
mod compiler;
mod context;
mod cuda;
mod exit_handlers;
pub mod exports;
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

pub use host::speak_cuda;
