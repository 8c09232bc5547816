//! `libamdhip64.so`: the HIP runtime on an anywarp device. It exports what `hip.txt` of `anywarp-api` lists.
//!
//! **Internal:** the C interface is stable, and there is no other.
#![cfg(all(target_arch = "x86_64", target_os = "linux", target_env = "gnu"))]
#![allow(unsafe_code)]

include!(env!("EXPORTS"));
