//! What differs in CUDA, by NVIDIA's manuals of its driver and runtime. `build.rs` exports each function that is `pub`.
#![allow(non_snake_case, clippy::too_many_arguments)]

pub mod contexts;
pub mod device;
pub mod errors;
pub mod graphs;
pub mod layouts;
pub mod memory;
pub mod modules;
