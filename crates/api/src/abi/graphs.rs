//! Descriptions of a graph's nodes.

use super::{Address, Dim3, Handle, HostFunction, PoolProperties};

/// `hipKernelNodeParams`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct KernelNode {
    pub workgroup: Dim3,
    pub extra: Address,
    /// A stand-in on the host, or a module's function.
    pub function: Address,
    pub grid: Dim3,
    pub values: Address,
    pub shared_bytes: u32,
}

/// `hipMemsetParams`. Its width counts elements.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct FillNode {
    pub address: Address,
    pub element_bytes: u32,
    pub height: u64,
    pub pitch: u64,
    pub value: u32,
    pub width: u64,
}

/// `hipHostNodeParams`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct HostNode {
    pub function: HostFunction,
    pub data: Address,
}

/// `hipMemAllocNodeParams`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct AllocationNode {
    pub pool: PoolProperties,
    pub accesses: Address,
    pub access_count: u64,
    pub size: u64,
    pub address: Address,
}

/// `HIP_MEMSET_NODE_PARAMS`, which ROCm 7 replaced by [`FillNode`]. It is CUDA's layout too.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DriverFillNode {
    pub address: Address,
    pub pitch: u64,
    pub value: u32,
    pub element_bytes: u32,
    pub width: u64,
    pub height: u64,
}

impl From<DriverFillNode> for FillNode {
    fn from(DriverFillNode { address, pitch, value, element_bytes, width, height }: DriverFillNode) -> Self {
        FillNode { address, element_bytes, height, pitch, value, width }
    }
}

/// `hipGraphInstantiateParams`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Instantiation {
    pub culprit: Handle,
    pub flags: u64,
    pub outcome: u32,
    pub upload_stream: Handle,
}
