//! Turns a function of `api` into one that C can call: no panic leaves it, and its failure becomes a code.

use crate::abi::*;
use crate::constants::*;
use crate::object::Ref;
use anywarp_driver::entry::Reportable;

/// `Signature` only tells the implementations apart.
pub trait Entry<Signature> {
    fn address(self) -> usize;
}

/// A function that is fit for C as it is.
pub struct Plain(pub *const ());

impl Entry<Plain> for Plain {
    fn address(self) -> usize {
        self.0.expose_provenance()
    }
}

/// An object that is handed out even if the call fails.
pub struct Partly<T>(pub Ref<T>, pub Result);

/// What a function gives beside its code.
pub trait Made {
    fn parts(self) -> (Address, Result);
}

impl Made for Address {
    fn parts(self) -> (Address, Result) {
        (self, Ok(()))
    }
}

impl<T> Made for Ref<T> {
    fn parts(self) -> (Address, Result) {
        self.address().parts()
    }
}

impl<T> Made for Partly<T> {
    fn parts(self) -> (Address, Result) {
        (self.0.address(), self.1)
    }
}

/// Gives `call` the function `F`, which a C function cannot carry but can name.
fn guarded<F: Copy, T>(call: impl FnOnce(F) -> Result<T>) -> std::result::Result<T, i32> {
    const { assert!(size_of::<F>() == 0) };
    // SAFETY: `F` is `Copy` and has no bytes, and `Entry::address` was given a value of it.
    let function = unsafe { std::mem::zeroed() };
    let name = std::any::type_name::<F>().rsplit("::").next().unwrap_or_default();
    anywarp_driver::entry::guarded(name, || call(function))
}

impl Reportable for Failure {
    type Code = i32;
    const INTERNAL: i32 = CL_OUT_OF_HOST_MEMORY;

    fn parts(self) -> (i32, Option<String>) {
        (self.code, self.reason)
    }
}

/// Implements [`Entry`] for functions of these arguments, and of any fewer.
macro_rules! entries {
    (@each $($argument:ident)*) => {
        #[allow(non_snake_case)]
        impl<F: Copy + Fn($($argument),*) -> Result, $($argument),*> Entry<($($argument,)*)> for F {
            fn address(self) -> usize {
                extern "C" fn call<F: Copy + Fn($($argument),*) -> Result, $($argument),*>($($argument: $argument),*) -> i32 {
                    guarded(|function: F| function($($argument),*)).err().unwrap_or(CL_SUCCESS)
                }
                Plain(call::<F, $($argument),*> as *const ()).address()
            }
        }

        #[allow(non_snake_case)]
        impl<F: Copy + Fn($($argument),*) -> Result<R>, R: Made, $($argument),*> Entry<fn($($argument),*) -> R> for F {
            fn address(self) -> usize {
                extern "C" fn call<F: Copy + Fn($($argument),*) -> Result<R>, R: Made, $($argument),*>(
                    $($argument: $argument,)*
                    code: Out<i32>,
                ) -> Address {
                    let made = guarded(|function: F| function($($argument),*));
                    let (address, outcome) = made.map_or_else(|code| (0, Err(code.into())), R::parts);
                    code.set_if_given(outcome.map_or_else(|failure| failure.code, |()| CL_SUCCESS));
                    address
                }
                Plain(call::<F, R, $($argument),*> as *const ()).address()
            }
        }
    };
    () => { entries!(@each); };
    ($first:ident $($rest:ident)*) => {
        entries!(@each $first $($rest)*);
        entries!($($rest)*);
    };
}

entries!(A1 A2 A3 A4 A5 A6 A7 A8 A9 A10 A11 A12 A13 A14);
