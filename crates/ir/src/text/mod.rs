//! The text form, for tests and debugging. It parses back, and is not a stable format.
//!
//! ```text
//! kernel double warp 32 workgroup 64 1 1
//! block0:
//!   %0: i32 = local_index
//!   %1: bool = ult %0, 10:i32
//!   %2: i32 = shl %0, 2:i32
//!   %3: i32 = call.0 %0
//!   store.shared.b32 %2, %3 if %1 @0x40
//!   exit
//!
//! function twice(%a0: i32) -> i32
//! block0:
//!   %0: i32 = add %a0, %a0
//!   return %0
//! ```

mod parse;
mod print;

pub use parse::parse;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC};

/// A file's name is percent-encoded, so that it is one word.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'_').remove(b'-');
