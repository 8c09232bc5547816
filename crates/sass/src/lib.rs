//! The front end for NVIDIA's 128-bit machine code (SASS), as sm_86 and sm_89 run it.
//!
//! **Internal:** this crate is not stable. Use the `anywarp` crate.
//!
//! Encodings follow Mesa NAK's encoder, and meanings its constant folders and the PTX manual.
//! Nothing here comes from NVIDIA's CUDA tools.

mod decode;
mod flow;
mod lift;
mod print;

pub use lift::lift;
pub use print::{describe, disassemble};

/// Instructions are this many bytes long.
pub const INSTRUCTION_BYTES: u32 = 16;
