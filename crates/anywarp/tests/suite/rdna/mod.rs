//! AMD's RDNA3.

mod decoder;
mod division;
mod floats;
pub mod harness;
mod integers;
mod lanes;
mod launches;
mod loader;
mod masks;
mod matrix;
mod memory;
mod motion;
mod programs;
mod scalars;
