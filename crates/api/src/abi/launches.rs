//! Descriptions of launches.

use super::{Address, Dim3, Handle, In};

// `hipLaunchAttributeID`.
pub const ATTRIBUTE_WINDOW: u32 = 1;
pub const ATTRIBUTE_COOPERATIVE: u32 = 2;
pub const ATTRIBUTE_PRIORITY: u32 = 8;

/// `hipAccessPolicyWindow`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct AccessWindow {
    pub start: Address,
    pub hit_property: u32,
    pub hit_ratio: f32,
    pub miss_property: u32,
    pub bytes: u64,
}

/// `hipLaunchAttribute`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct LaunchAttribute {
    pub id: u32,
    padding: u32,
    pub value: [u32; 16],
}

/// `hipLaunchConfig_t`. With a size of 32 bits it is `HIP_LAUNCH_CONFIG`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct LaunchDescription<Size> {
    pub grid: Dim3,
    pub workgroup: Dim3,
    pub shared_bytes: Size,
    pub stream: Handle,
    pub attributes: In<LaunchAttribute>,
    pub attribute_count: u32,
}

/// `hipStreamBatchMemOpParams`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct WordOperation {
    pub kind: u32,
    pub address: Address,
    pub value: u64,
    pub flags: u32,
    rest: [u64; 2],
}
