//! The front end for AMD's RDNA3 and RDNA3.5 code objects.
//!
//! **Internal:** this crate is not stable. Use the `anywarp` crate.
//!
//! Encodings and meanings follow AMD's ISA guide, and the container LLVM's AMDGPU guide.

mod convention;
mod debug;
mod decode;
mod flow;
mod lift;
mod object;
mod opcode;
mod print;

pub use convention::DYNAMIC_STACK_BYTES;
pub use decode::{Instruction, decode, mnemonics};
pub use object::{
    CodeObject, EntryPoint, GENERIC_PROCESSOR, compressed, is_code_object, processors, processors_in,
    stored_length, unbundle,
};
