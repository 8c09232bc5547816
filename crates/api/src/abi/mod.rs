//! HIP's C types. An enumeration is a plain number here, since a caller can pass any.

mod copies;
mod graphs;
mod images;
mod launches;
mod pools;
mod status;

pub use anywarp_driver::Address;
pub use copies::*;
pub use graphs::*;
pub use images::*;
pub use launches::*;
pub use pools::*;
pub use status::{Failure, Result, Status, require};
pub use std::ffi::c_char;

pub type In<T> = anywarp_driver::pointers::In<T, Failure>;
pub type Out<T> = anywarp_driver::pointers::Out<T, Failure>;
pub type CText = anywarp_driver::pointers::CText<Failure>;

/// A stream, event, array, module or function.
pub type Handle = u64;

pub type HostFunction = Option<extern "C" fn(Address)>;
pub type StreamCallback = Option<extern "C" fn(Handle, Status, Address)>;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Dim3(pub [u32; 3]);

#[repr(C)]
#[derive(Clone, Copy)]
pub struct FatBinaryWrapper {
    pub magic: u32,
    pub version: u32,
    pub bundle: Address,
}

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct PointerAttributes {
    pub memory_type: u32,
    pub device: i32,
    pub device_pointer: Address,
    pub host_pointer: Address,
    pub is_managed: u32,
    pub flags: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct FunctionAttributes {
    pub binary_version: u32,
    pub cache_mode: u32,
    pub constant_bytes: u64,
    pub local_bytes: u64,
    pub max_dynamic_shared_bytes: u32,
    pub max_threads: u32,
    pub registers: u32,
    pub carveout: u32,
    pub ptx_version: u32,
    pub shared_bytes: u64,
}

/// What the program was built for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Rocm5,
    Rocm6,
    /// Its structures are those of 6.
    Rocm7,
    Cuda,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MemoryType {
    Host,
    Device,
    Array,
    Unified,
    Managed,
}

impl MemoryType {
    /// ROCm 6 renumbered them.
    pub fn number(self, dialect: Dialect) -> u32 {
        let numbers = match dialect {
            Dialect::Rocm5 => [0, 1, 2, 3, 4],
            Dialect::Rocm6 | Dialect::Rocm7 => [1, 2, 10, 11, 3],
            // Its driver counts managed memory as the device's.
            Dialect::Cuda => [1, 2, 3, 4, 2],
        };
        numbers[self as usize]
    }

    pub fn from_number(number: u32, dialect: Dialect) -> Result<Self> {
        let all = [Self::Host, Self::Device, Self::Array, Self::Unified, Self::Managed];
        Ok(all.into_iter().find(|ty| ty.number(dialect) == number).ok_or(Status::InvalidValue)?)
    }
}
