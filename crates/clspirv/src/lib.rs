//! The front end for OpenCL's SPIR-V: the EntryPoint model, with 64-bit pointers.
//!
//! **Internal:** this crate is not stable. Use the `anywarp` crate.
//!
//! Modules that follow each other in one file are linked by their imports and exports.

mod binary;
mod kernel;
mod lift;
mod lines;
mod modes;
mod module;
mod print;
mod provenance;
mod types;
mod variables;

pub use binary::{MAX_BYTES, SpecializationError, is_spirv, set_specialization};
pub use kernel::*;
pub use lines::embed_source;
pub use module::Module;
