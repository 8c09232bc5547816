//! The boundary that a C program calls across.

use crate::host::say_once;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// A library's failure.
pub trait Reportable {
    type Code: Copy;
    /// For a call that panicked.
    const INTERNAL: Self::Code;

    /// With any reason for the user.
    fn parts(self) -> (Self::Code, Option<String>);
}

/// Runs the body of the C function `name`. No panic leaves it, and the reason of a failure is said once.
pub fn guarded<T, F: Reportable>(name: &str, body: impl FnOnce() -> Result<T, F>) -> Result<T, F::Code> {
    let (code, reason) = match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(failure)) => failure.parts(),
        Err(_) => (F::INTERNAL, Some("internal error, please report it".to_owned())),
    };
    if let Some(reason) = reason {
        say_once(format!("{name}: {reason}"));
    }
    Err(code)
}
