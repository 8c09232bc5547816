//! Recognises a module, and gives its kernels, argument layouts and symbols, whatever its instruction set.
//!
//! **Internal:** this crate is not stable. Use the `anywarp` crate.

mod code;
mod file;
mod formats;
mod module;
mod recognise;

pub use code::Code;
pub use file::{ModuleFile, read_module};
pub use formats::Sass;
pub use module::Module;
pub use recognise::{Format, ptx_in, recognise, refuse_foreign};
