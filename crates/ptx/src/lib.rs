//! The front end for PTX, as NVIDIA's manual of the ISA defines it.
//!
//! **Internal:** this crate is not stable. Use the `anywarp` crate.
//!
//! `syntax` reads the text, `image` lays out its variables, and `lift` turns a kernel and its callees into IR.

pub mod fat_binary;
mod image;
mod lift;
mod module;
mod opcode;
mod syntax;
mod types;

pub use module::{Module, is_ptx};

/// Of a module's text.
pub const MAX_BYTES: usize = 64 << 20;
