//! What the C libraries share: contexts, streams, events, pools and command graphs, and a C program's pointers.
//!
//! **Internal:** this crate is not stable. It knows no library's structures or error codes.
//!
//! The host never waits unless the program does: no lock here is held while a kernel runs.
#![cfg(target_os = "linux")]
#![allow(unsafe_code)]

mod advice;
pub mod call_stack;
mod capture;
mod context;
pub mod entry;
mod error;
mod event;
pub mod graph;
mod handles;
pub mod host;
mod launch;
mod memory;
mod module;
pub mod pointers;
mod pool;
mod recorder;
mod stream;
mod transfer;
mod virtual_memory;

pub use advice::Advice;
pub use anywarp_ir::lock;
pub use capture::{CaptureMode, CaptureStatus};
pub use context::Context;
pub use error::{Cause, Error, Result, require};
pub use event::Event;
pub use handles::{Handle, Handles, handle_of};
pub use launch::{Configuration, KernelLaunch};
pub use memory::{Allocation, Kind};
pub use module::{Function, Module};
pub use pool::{Pool, Usage};
pub use recorder::Recorder;
pub use stream::{Stream, StreamOptions, Streams};
pub use transfer::{Comparison, Place};
pub use virtual_memory::Physical;

/// A pointer that is only a number to us: memory of the program's, or of the device's.
pub type Address = u64;

/// A null pointer, or a range that no memory can have.
pub struct BadPointer;
