//! HIP's functions. `build.rs` exports each that is `pub`, and a `Result` becomes a `hipError_t`.
//!
//! A function may leave out trailing parameters that it has no use for.
#![allow(non_snake_case, clippy::too_many_arguments)]

pub mod advice;
pub mod any_node;
pub mod arrays;
pub mod captures;
pub mod copies;
pub mod device;
pub mod driver_copies;
pub mod driver_nodes;
pub mod errors;
pub mod events;
pub mod fills;
pub mod graph_nodes;
pub mod graphs;
pub mod kernels;
pub mod launches;
pub mod memory;
pub mod modules;
pub mod node_attributes;
pub mod pointers;
pub mod pools;
pub mod streams;
pub mod texture_references;
pub mod textures;
pub mod virtual_memory;
