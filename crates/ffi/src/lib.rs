//! What the HIP and OpenCL libraries share: a C program's pointers, memory and streams.
//!
//! **Internal:** this crate is not stable.
#![cfg(target_os = "linux")]
#![allow(unsafe_code)]

pub mod capture;
pub mod host;
pub mod pointers;
pub mod region;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A pointer that is only a number to us: memory of the program's, or of the device's.
pub type Address = u64;

/// A null pointer, or a range that no memory can have.
pub struct BadPointer;

/// A panic has been reported by then, and each table is whole between any two statements.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
