//! Descriptions of copies.

use super::{Address, Handle};

/// `hipMemcpyKind`.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Direction(u32);

impl Direction {
    pub const HOST_TO_HOST: Self = Self(0);
    pub const HOST_TO_DEVICE: Self = Self(1);
    pub const DEVICE_TO_HOST: Self = Self(2);
    pub const DEVICE_TO_DEVICE: Self = Self(3);
    pub const INFERRED: Self = Self(4);
    pub const WITHOUT_KERNEL: Self = Self(1024);
}

/// `hipExtent` and `hipPos`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Size3(pub [u64; 3]);

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct PitchedPointer {
    pub address: Address,
    pub pitch: u64,
    pub width: u64,
    pub height: u64,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Copy3DEnd {
    pub array: Handle,
    pub position: [u64; 3],
    pub pointer: PitchedPointer,
}

/// `hipMemcpy3DParms`. An array's widths count texels.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Copy3D {
    pub from: Copy3DEnd,
    pub to: Copy3DEnd,
    pub size: [u64; 3],
    pub direction: Direction,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct DriverPlace {
    pub memory_type: u32,
    pub host: Address,
    pub device: Address,
    pub array: Handle,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct DriverCopy2DEnd {
    pub position: [u64; 2],
    pub place: DriverPlace,
    pub pitch: u64,
}

/// `hip_Memcpy2D`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DriverCopy2D {
    pub from: DriverCopy2DEnd,
    pub to: DriverCopy2DEnd,
    pub size: [u64; 2],
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct DriverCopy3DEnd<N> {
    pub position: [N; 3],
    pub level: N,
    pub place: DriverPlace,
    pub pitch: N,
    pub height: N,
}

/// `HIP_MEMCPY3D`, whose numbers have 32 bits in ROCm 5.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DriverCopy3D<N = u64> {
    pub from: DriverCopy3DEnd<N>,
    pub to: DriverCopy3DEnd<N>,
    pub size: [N; 3],
}
