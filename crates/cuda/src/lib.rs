//! `libanywarp_cuda.so`: CUDA's driver and runtime on an anywarp device. It exports what `cuda.txt` of `anywarp-api` lists.
//!
//! **Internal:** the C interface is stable, and there is no other.
#![cfg(all(target_arch = "x86_64", target_os = "linux", target_env = "gnu"))]
#![allow(unsafe_code)]

include!(env!("EXPORTS"));

/// Runs as the library is loaded, and so before any of its functions.
#[used]
#[unsafe(link_section = ".init_array")]
static AT_LOAD: extern "C" fn() = anywarp_api::speak_cuda;
