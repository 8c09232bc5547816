//! Pointers from C. Only a caller makes them, and it answers for each being null or valid during the call.

use super::{Result, Status};
use std::ffi::{CStr, c_char};

/// Any bits are a valid `T`.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct In<T>(*const T);

/// Any bits are a valid `T`.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Out<T>(*mut T);

#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct CText(*const c_char);

impl<T: Copy> In<T> {
    pub fn get(self) -> Result<T> {
        self.at(0)
    }

    pub fn optional(self) -> Option<T> {
        self.get().ok()
    }

    /// An element of a list that the function's contract makes long enough.
    pub fn at(self, index: usize) -> Result<T> {
        // SAFETY: see the module and the type.
        Ok((!self.0.is_null())
            .then(|| unsafe { self.0.add(index).read_unaligned() })
            .ok_or(Status::InvalidValue)?)
    }

    pub fn cast<U>(self) -> In<U> {
        In(self.0.cast())
    }
}

impl<T: Copy> Out<T> {
    /// Fails if it is null, so that nothing is made that cannot be handed over.
    pub fn checked(self) -> Result<Self> {
        if self.0.is_null() { Err(Status::InvalidValue.into()) } else { Ok(self) }
    }

    pub fn set(self, value: T) -> Result {
        self.set_all(&[value])
    }

    /// Sets it to what `make` gives, which is not called for a null pointer.
    pub fn set_with(self, make: impl FnOnce() -> Result<T>) -> Result {
        self.checked()?.set(make()?)
    }

    pub fn set_if_given(self, value: T) {
        _ = self.set(value);
    }

    /// Fills a list that the function's contract makes long enough.
    pub fn set_all(self, values: &[T]) -> Result {
        // SAFETY: see the module. Bytes need no alignment.
        unsafe { self.checked()?.0.cast::<u8>().copy_from(values.as_ptr().cast(), size_of_val(values)) };
        Ok(())
    }

    pub fn get(self) -> Result<T> {
        In(self.0).get()
    }

    pub fn address(self) -> u64 {
        self.0.expose_provenance() as u64
    }

    pub fn cast<U>(self) -> Out<U> {
        Out(self.0.cast())
    }
}

impl Out<u8> {
    /// Cuts `text` to fit `room` bytes with its terminator.
    pub fn set_text(self, text: &str, room: i32) -> Result {
        let room =
            usize::try_from(room).ok().and_then(|room| room.checked_sub(1)).ok_or(Status::InvalidValue)?;
        self.set_all(&[&text.as_bytes()[..text.len().min(room)], &[0]].concat())
    }
}

impl CText {
    pub fn bytes(self) -> Result<Vec<u8>> {
        // SAFETY: see the module.
        let text = (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) });
        Ok(text.ok_or(Status::InvalidValue)?.to_bytes().to_vec())
    }

    pub fn get(self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes()?).into_owned())
    }
}
