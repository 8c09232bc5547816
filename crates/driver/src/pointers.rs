//! Pointers from C. Only a caller makes them, and it answers for each being null or valid during the call.
//!
//! `E` is the error that a library makes of a null pointer.

use crate::BadPointer;
use std::ffi::{CStr, c_char};
use std::marker::PhantomData;

/// Any bits are a valid `T`.
#[repr(transparent)]
pub struct In<T, E>(*const T, PhantomData<E>);

/// Any bits are a valid `T`.
#[repr(transparent)]
pub struct Out<T, E>(*mut T, PhantomData<E>);

#[repr(transparent)]
pub struct CText<E>(*const c_char, PhantomData<E>);

/// A derived `Copy` would ask for one of `E`.
macro_rules! copies {
    ($($pointer:ident<$($parameter:ident),*>),*) => {$(
        impl<$($parameter),*> Copy for $pointer<$($parameter),*> {}

        impl<$($parameter),*> Clone for $pointer<$($parameter),*> {
            fn clone(&self) -> Self {
                *self
            }
        }
    )*};
}

copies!(In<T, E>, Out<T, E>, CText<E>);

impl<T: Copy, E: From<BadPointer>> In<T, E> {
    pub const NULL: Self = In(std::ptr::null(), PhantomData);

    pub fn get(self) -> Result<T, E> {
        self.at(0)
    }

    /// # Safety
    /// The program passed the address, inside a structure.
    pub unsafe fn from_address(address: u64) -> Self {
        In(std::ptr::with_exposed_provenance(address as usize), PhantomData)
    }

    pub fn optional(self) -> Option<T> {
        self.get().ok()
    }

    /// An element of a list that the function's contract makes long enough.
    pub fn at(self, index: usize) -> Result<T, E> {
        // SAFETY: see the module and the type.
        Ok((!self.0.is_null()).then(|| unsafe { self.0.add(index).read_unaligned() }).ok_or(BadPointer)?)
    }

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn address(self) -> u64 {
        self.0.expose_provenance() as u64
    }

    /// An empty list may be null.
    pub fn list(self, count: usize) -> Result<Vec<T>, E> {
        (0..count).map(|index| self.at(index)).collect()
    }

    pub fn cast<U>(self) -> In<U, E> {
        In(self.0.cast(), PhantomData)
    }
}

impl<T: Copy, E: From<BadPointer>> Out<T, E> {
    pub const NULL: Self = Out(std::ptr::null_mut(), PhantomData);

    /// Fails if it is null, so that nothing is made that cannot be handed over.
    pub fn checked(self) -> Result<Self, E> {
        if self.0.is_null() { Err(BadPointer.into()) } else { Ok(self) }
    }

    pub fn set(self, value: T) -> Result<(), E> {
        self.set_all(&[value])
    }

    /// Sets it to what `make` gives, which is not called for a null pointer.
    pub fn set_with(self, make: impl FnOnce() -> Result<T, E>) -> Result<(), E> {
        self.checked()?.set(make()?)
    }

    pub fn set_if_given(self, value: T) {
        _ = self.set(value);
    }

    /// Fills a list that the function's contract makes long enough.
    pub fn set_all(self, values: &[T]) -> Result<(), E> {
        // SAFETY: see the module. Bytes need no alignment.
        unsafe { self.checked()?.0.cast::<u8>().copy_from(values.as_ptr().cast(), size_of_val(values)) };
        Ok(())
    }

    pub fn get(self) -> Result<T, E> {
        self.as_input().get()
    }

    pub fn address(self) -> u64 {
        self.0.expose_provenance() as u64
    }

    pub fn cast<U>(self) -> Out<U, E> {
        Out(self.0.cast(), PhantomData)
    }

    /// A member of the structure that it points to. That of a null pointer is null.
    pub fn field<U>(self, offset: usize) -> Out<U, E> {
        Out(self.0.wrapping_byte_add(if self.0.is_null() { 0 } else { offset }).cast(), PhantomData)
    }

    pub fn as_input(self) -> In<T, E> {
        In(self.0, PhantomData)
    }
}

impl<E: From<BadPointer>> Out<u8, E> {
    /// Cuts `text` to fit `room` bytes with its terminator.
    pub fn set_text(self, text: &str, room: i32) -> Result<(), E> {
        let room = usize::try_from(room).ok().and_then(|room| room.checked_sub(1)).ok_or(BadPointer)?;
        self.set_all(&[&text.as_bytes()[..text.len().min(room)], &[0]].concat())
    }
}

impl<E: From<BadPointer>> CText<E> {
    pub fn bytes(self) -> Result<Vec<u8>, E> {
        // SAFETY: see the module.
        let text = (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) });
        Ok(text.ok_or(BadPointer)?.to_bytes().to_vec())
    }

    pub fn get(self) -> Result<String, E> {
        Ok(String::from_utf8_lossy(&self.bytes()?).into_owned())
    }
}
