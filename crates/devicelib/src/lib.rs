//! What a GPU or its runtime library would provide, written in IR so that every device gives the same values.
//!
//! **Internal:** this crate is not stable. Use the `anywarp` crate.

pub mod heap;
pub mod host_calls;
pub mod math;
pub mod nvidia;
pub mod sampler;
