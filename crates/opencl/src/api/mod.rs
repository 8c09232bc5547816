//! OpenCL's functions. One that gives a handle or a pointer leaves out its last argument, the place for its code.
#![allow(non_snake_case, clippy::too_many_arguments)]

pub mod absent;
pub mod buffers;
pub mod contexts;
pub mod devices;
pub mod events;
pub mod images;
pub mod kernels;
pub mod launches;
pub mod maps;
pub mod programs;
pub mod queues;
pub mod samplers;
pub mod transfers;

/// What nearly every function needs.
mod prelude {
    pub use crate::abi::*;
    pub use crate::constants::*;
    pub use crate::device::*;
    pub use crate::object::{Kind, Object, Ref, Shared};
    pub use crate::queue::{Command, Events, Queue};
    pub use crate::reply::*;

    /// Gives out as many of `all` as fit, and their number.
    pub fn list_into<T: Copy>(all: &[T], room: u32, place: Out<T>, count: Out<u32>) -> Result {
        if place.checked().is_ok() {
            require(room > 0, CL_INVALID_VALUE)?;
            place.set_all(&all[..all.len().min(room as usize)])?;
        }
        count.set_if_given(all.len() as u32);
        Ok(())
    }
}
