//! The structures that CUDA lays out in another way than HIP.

use crate::abi::*;
use crate::host::is_cuda;

/// `cudaKernelNodeParams`, and the start of `CUDA_KERNEL_NODE_PARAMS`.
#[repr(C)]
#[derive(Clone, Copy)]
struct CudaKernelNode {
    function: Address,
    grid: Dim3,
    workgroup: Dim3,
    shared_bytes: u32,
    values: Address,
    extra: Address,
}

pub(crate) fn read_kernel_node(description: In<KernelNode>) -> Result<KernelNode> {
    if !is_cuda() {
        return description.get();
    }
    let CudaKernelNode { function, grid, workgroup, shared_bytes, values, extra } =
        description.cast().get()?;
    Ok(KernelNode { workgroup, extra, function, grid, values, shared_bytes })
}

pub(crate) fn write_kernel_node(out: Out<KernelNode>, node: KernelNode) -> Result {
    let KernelNode { workgroup, extra, function, grid, values, shared_bytes } = node;
    if is_cuda() {
        out.cast().set(CudaKernelNode { function, grid, workgroup, shared_bytes, values, extra })
    } else {
        out.set(node)
    }
}

pub(crate) fn read_fill_node(description: In<FillNode>) -> Result<FillNode> {
    if is_cuda() { description.cast::<DriverFillNode>().get().map(FillNode::from) } else { description.get() }
}

#[repr(C)]
#[derive(Clone, Copy)]
struct CudaCopyEnd {
    position: [u64; 3],
    level: u64,
    place: DriverPlace,
    reserved: Address,
    pitch: u64,
    height: u64,
}

/// `CUDA_MEMCPY3D`.
#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct CudaCopy3D {
    ends: [CudaCopyEnd; 2],
    size: [u64; 3],
}

impl From<CudaCopy3D> for DriverCopy3D {
    fn from(CudaCopy3D { ends, size }: CudaCopy3D) -> Self {
        let [from, to] = ends.map(|CudaCopyEnd { position, level, place, pitch, height, .. }| {
            DriverCopy3DEnd { position, level, place, pitch, height }
        });
        DriverCopy3D { from, to, size }
    }
}

/// The start of `cudaFuncAttributes`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct KernelFacts {
    /// Of shared, constant and local memory.
    pub bytes: [u64; 3],
    pub max_threads: u32,
    pub registers: u32,
    pub ptx_version: u32,
    pub binary_version: u32,
    pub cache_mode: u32,
    pub max_dynamic_shared_bytes: u32,
    pub carveout: u32,
    pub clusters: [u32; 5],
}

/// The start of `cudaPointerAttributes`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PointerFacts {
    pub memory_type: u32,
    pub device: i32,
    pub device_pointer: Address,
    pub host_pointer: Address,
}

/// `cudaGraphExecUpdateResultInfo`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct UpdateOutcome {
    pub result: u32,
    pub node: Handle,
    pub from_node: Handle,
}

/// `cudaGraphInstantiateParams`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct CudaInstantiation {
    pub flags: u64,
    pub upload_stream: Handle,
    pub culprit: Handle,
    pub outcome: u32,
}
