//! The text form, for tests and debugging. It parses back, and is not a stable format.
//!
//! ```text
//! kernel double warp 32 workgroup 64 1 1
//! block0:
//!   %0: i32 = local_index
//!   %1: bool = ult %0, 10:i32
//!   %2: i32 = shl %0, 2:i32
//!   store.shared.b32 %2, %0 if %1 @0x40
//!   exit
//! ```

mod parse;
mod print;

pub use parse::parse;
