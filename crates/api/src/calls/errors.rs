//! The last error, and the names of errors.

use crate::abi::*;
use crate::last_error;

pub fn hipGetLastError() -> Status {
    last_error::take()
}

pub fn hipPeekAtLastError() -> Status {
    last_error::peek()
}

pub fn hipGetErrorName(status: Status) -> *const c_char {
    status.texts().map_or(c"hipErrorUnknown".as_ptr(), |(name, _)| name.as_ptr().cast())
}

pub fn hipGetErrorString(status: Status) -> *const c_char {
    status.texts().map_or(c"unknown error", |(_, meaning)| meaning).as_ptr()
}

pub fn hipDrvGetErrorName(status: Status, name: Out<*const c_char>) -> Result {
    require(status.texts().is_some())?;
    name.set(hipGetErrorName(status))
}

pub fn hipDrvGetErrorString(status: Status, meaning: Out<*const c_char>) -> Result {
    require(status.texts().is_some())?;
    meaning.set(hipGetErrorString(status))
}

/// A stub's error code would be taken for a pointer.
pub fn hipApiName() -> *const c_char {
    c"unknown".as_ptr()
}
