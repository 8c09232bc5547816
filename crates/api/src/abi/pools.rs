//! Descriptions of pools and of virtual memory.

use super::{Address, Result, Status, require};

pub const ALLOCATION_PINNED: u32 = 1;
const LOCATION_DEVICE: u32 = 1;
pub const ACCESS_READ_WRITE: u32 = 3;

/// `hipMemLocation`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Location {
    pub ty: u32,
    pub ordinal: i32,
}

impl Location {
    pub const DEVICE: Self = Location { ty: LOCATION_DEVICE, ordinal: 0 };

    pub fn check(self) -> Result {
        require(self.ty == LOCATION_DEVICE)?;
        if self.ordinal == 0 { Ok(()) } else { Err(Status::InvalidDevice.into()) }
    }
}

/// `hipMemAccessDesc`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Access {
    pub location: Location,
    pub flags: u32,
}

/// `hipMemPoolProps`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PoolProperties {
    pub ty: u32,
    pub handle_types: u32,
    pub location: Location,
    pub security: Address,
    pub max_bytes: u64,
    pub reserved: [u8; 56],
}

impl PoolProperties {
    pub const DEFAULT: Self = PoolProperties {
        ty: ALLOCATION_PINNED,
        handle_types: 0,
        location: Location::DEVICE,
        security: 0,
        max_bytes: 0,
        reserved: [0; 56],
    };
}

/// `hipMemAllocationProp`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PhysicalProperties {
    pub ty: u32,
    pub handle_types: u32,
    pub location: Location,
    pub metadata: Address,
    pub flags: u32,
}
