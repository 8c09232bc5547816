//! The IR that every anywarp front end produces and every back end consumes.
//!
//! **Internal:** neither this crate nor the IR's text form is stable. Use the `anywarp` crate.
//!
//! A [`Module`] is a kernel with the functions that it calls. Each [`Function`] describes one lane, in SSA form over basic
//! blocks with parameters.
//! `docs/ir.md` defines its meaning, and [`eval`] is that definition in executable form.

pub mod analysis;
mod attribute;
mod builder;
mod convention;
mod error;
pub mod eval;
mod function;
mod image;
mod launch;
mod location;
mod matrix;
mod module;
mod module_image;
mod op;
pub mod simplify;
mod source;
mod stage;
pub mod text;
mod types;
mod verify;

pub use attribute::*;
pub use builder::{Builder, Operand};
pub use convention::{
    ASSERTION_FAILED, Convention, DROPPED_WRITE, HiddenArgument, HiddenValue, KnownWords, RUNTIME_BANK,
    Shape, TRAP_ASSERTION, TRAP_BYTES, TRAP_STACK_OVERFLOW,
};
pub use error::{Error, ErrorKind, Result};
pub use function::*;
pub use image::*;
pub use launch::*;
pub use location::*;
pub use matrix::*;
pub use module::{Module, Signature};
pub use module_image::{MAX_MODULE_BYTES, ModuleImage, Relocation};
pub use op::{Effect, Form, Op};
pub use source::*;
pub use stage::*;
pub use types::Type;
pub use verify::{verify, verify_module};

/// Takes a lock whatever became of its last holder. A panic has been reported by then, and what anywarp's locks guard is whole
/// between any two statements.
pub fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
