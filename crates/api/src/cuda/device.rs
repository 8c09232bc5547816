//! What the device says about itself, and how a program finds functions.

use crate::abi::*;
use crate::calls::device::{hipDeviceGetLimit, hipDeviceSetLimit};
use crate::context::{Context, device};
use crate::kernel_launch::CUDA_BLOCK;
use anywarp_devicelib::host_calls::{LOG_REQUESTS, REQUEST_BYTES};

/// The generation that the device stands for.
const CAPABILITY: [u32; 2] = [8, 6];
const DRIVER_VERSION: u32 = 13_000;
const PLAIN_SHARED_BYTES: u32 = 48 << 10;
const CONSTANT_BYTES: u32 = 64 << 10;
const LIMIT_PRINTF: u32 = 1;
/// Asks for the function in which stream 0 is the thread's own.
const PER_THREAD: u64 = 2;

/// The size of `cudaDeviceProp` in CUDA 12. ROCm 6 copied its members, as far as the second number.
const PROPERTY_BYTES: usize = 1032;
const COPIED_BYTES: usize = 780;
const PROPERTY_BYTES_IN_13: usize = 1008;
/// The members of 4 bytes that CUDA 13 has dropped.
const DROPPED_IN_13: [usize; 8] = [348, 384, 392, 404, 416, 608, 668, 692];
/// The members of 8 bytes after the first of those, each of which is aligned anew.
const WIDE_MEMBERS: [usize; 7] = [352, 368, 376, 568, 640, 696, 720];

/// Runs of attributes, as the first's number and the offsets of their members in CUDA 12's `cudaDeviceProp`.
#[rustfmt::skip]
const ATTRIBUTES: &[(u32, &[usize])] = &[
    (1, &[320, 324, 328, 332, 336, 340, 344, 296, 352, 308, 312, 304, 348, 368, 384, 388, 392, 396, 400, 404]),
    (21, &[408, 420, 424, 456, 460, 464, 492, 496, 500, 568, 576, 580, 584, 588, 596, 608, 612, 616, 624, 600]),
    (41, &[604, 484, 488]),
    (45, &[448, 452, 468, 472, 476, 592, 376, 480, 504, 508, 512, 516, 520, 524, 528, 532]),
    (61, &[536, 540, 544, 548, 552, 556, 560, 564, 416, 436, 440, 444, 428, 432, 360, 364, 412, 628, 632, 636]),
    (81, &[640, 648, 652, 656, 660, 664, 668, 672, 676, 680, 684]),
    (95, &[688, 692, 696]),
    (99, &[728, 704, 708]),
    (106, &[712]),
    (108, &[620, 716]),
    (111, &[720, 732, 736, 740, 744]),
];
const VIRTUAL_MEMORY: u32 = 102;
/// Whether streams can wait for values of 64 bits, and with `NOR`.
const STREAM_WAITS: [u32; 2] = [122, 123];
const LAST_ATTRIBUTE: u32 = 150;

impl Context {
    fn cuda_properties(&self) -> Vec<u8> {
        const UUID: usize = 256;
        let mut block = self.property_block(Dialect::Cuda);
        block.truncate(COPIED_BYTES);
        block.resize(PROPERTY_BYTES, 0);
        block[UUID..][..16].copy_from_slice(b"anywarp-device-0");
        let own = [
            (296, self.shared_bytes().min(PLAIN_SHARED_BYTES)), // sharedMemPerBlock
            (332, CUDA_BLOCK[2]),                               // maxThreadsDim[2]
            (352, CONSTANT_BYTES),                              // totalConstMem
            (360, CAPABILITY[0]),                               // major
            (364, CAPABILITY[1]),                               // minor
        ];
        own.into_iter()
            .for_each(|(offset, value)| block[offset..][..4].copy_from_slice(&value.to_le_bytes()));
        block
    }
}

pub fn cudaGetDeviceProperties(out: Out<u8>, ordinal: i32) -> Result {
    out.checked()?.set_all(&device(ordinal)?.cuda_properties())
}

pub fn cudaGetDevicePropertiesIn13(out: Out<u8>, ordinal: i32) -> Result {
    let mut block = Vec::new();
    for (offset, word) in (0..).step_by(4).zip(device(ordinal)?.cuda_properties().chunks(4)) {
        if WIDE_MEMBERS.contains(&offset) {
            block.resize(block.len().next_multiple_of(8), 0);
        }
        if !DROPPED_IN_13.contains(&offset) {
            block.extend(word);
        }
    }
    block.resize(PROPERTY_BYTES_IN_13, 0);
    out.checked()?.set_all(&block)
}

/// One that exists and has no member is 0.
pub fn cudaDeviceGetAttribute(out: Out<u32>, attribute: u32, ordinal: i32) -> Result {
    let context = device(ordinal)?;
    require((1..=LAST_ATTRIBUTE).contains(&attribute))?;
    let offset =
        ATTRIBUTES.iter().find_map(|(first, offsets)| offsets.get(attribute.checked_sub(*first)? as usize));
    let member = offset.and_then(|&offset| context.cuda_properties()[offset..].first_chunk().copied());
    let is_offered =
        STREAM_WAITS.contains(&attribute) || attribute == VIRTUAL_MEMORY && context.device.can_reserve();
    out.set(member.map_or(is_offered.into(), u32::from_le_bytes))
}

pub fn cuDeviceComputeCapability(major: Out<u32>, minor: Out<u32>, ordinal: i32) -> Result {
    device(ordinal)?;
    major.set(CAPABILITY[0]).and(minor.set(CAPABILITY[1]))
}

pub fn cudaDriverGetVersion(version: Out<u32>) -> Result {
    version.set(DRIVER_VERSION)
}

pub fn cudaRuntimeGetVersion(version: Out<u32>) -> Result {
    version.set(12_000)
}

pub fn cudaDeviceGetLimit(value: Out<u64>, limit: u32) -> Result {
    if limit == LIMIT_PRINTF {
        value.set((LOG_REQUESTS * REQUEST_BYTES).into())
    } else {
        hipDeviceGetLimit(value, limit)
    }
}

/// The buffer of `printf` has a fixed size, and a launch that overfills it says so.
pub fn cudaDeviceSetLimit(limit: u32, value: u64) -> Result {
    if limit == LIMIT_PRINTF { Ok(()) } else { hipDeviceSetLimit(limit, value) }
}

/// There is no profiler to start or stop.
pub fn cudaProfilerStart() -> Result {
    Ok(())
}

/// The version of CUDA from which a name stands for the symbol with each ending. Any other `_v2` is as old as CUDA 4.
const REVISIONS: [(&str, &str, u32); 10] = [
    ("cuCtxCreate", "_v4", 12_050),
    ("cuCtxCreate", "_v3", 11_040),
    ("cuStreamGetCaptureInfo", "_v3", 12_030),
    ("cuGetProcAddress", "_v2", 12_000),
    ("cuGraphExecUpdate", "_v2", 12_000),
    ("cuMemAdvise", "_v2", 12_020),
    ("cuMemPrefetchAsync", "_v2", 12_020),
    ("cuStreamUpdateCaptureDependencies", "_v2", 12_030),
    ("cuGraphAddNode", "_v2", 12_030),
    ("cuGraphGetEdges", "_v2", 12_030),
];
/// Those whose `_v2` came with the data of edges.
const WITH_EDGE_DATA: [&str; 4] = [
    "cuGraphAddDependencies",
    "cuGraphRemoveDependencies",
    "cuGraphNodeGetDependencies",
    "cuGraphNodeGetDependentNodes",
];

fn find(name: &str, version: u32, flags: u64) -> Option<Address> {
    let name_there = if WITH_EDGE_DATA.contains(&name) { "cuGraphGetEdges" } else { name };
    let revisions = || REVISIONS.into_iter().filter(|row| row.0 == name_there);
    let newer = revisions().filter(|row| row.2 <= version).map(|row| row.1);
    let old = revisions().all(|row| row.1 != "_v2").then_some("_v2");
    let streams: &[&str] = if flags == PER_THREAD { &["_ptsz", "_ptds", ""] } else { &[""] };
    let mut symbols = newer
        .chain(old)
        .chain([""])
        .flat_map(|ending| streams.iter().map(move |stream| format!("{name}{ending}{stream}")));
    symbols.find_map(|symbol| crate::exports::cuda::address_of(&symbol))
}

pub fn cuGetProcAddress_v2(
    name: CText,
    function: Out<Address>,
    version: u32,
    flags: u64,
    outcome: Out<u32>,
) -> Result {
    let found = find(&name.get()?, version, flags);
    outcome.set_if_given(found.is_none().into());
    function.set(found.unwrap_or(0))
}

pub fn cuGetProcAddress(name: CText, function: Out<Address>, version: u32, flags: u64) -> Result {
    cuGetProcAddress_v2(name, function, version, flags, Out::NULL)?;
    if function.get()? == 0 { Err(Status::NotFound.into()) } else { Ok(()) }
}

pub fn cudaGetDriverEntryPointByVersion(
    name: CText,
    function: Out<Address>,
    version: u32,
    flags: u64,
    outcome: Out<u32>,
) -> Result {
    let flags = if flags == 0 && crate::stream::is_per_thread() { PER_THREAD } else { flags };
    cuGetProcAddress_v2(name, function, version, flags, outcome)
}

pub fn cudaGetDriverEntryPoint(name: CText, function: Out<Address>, flags: u64, outcome: Out<u32>) -> Result {
    cudaGetDriverEntryPointByVersion(name, function, 12_000, flags, outcome)
}

pub fn cuGetExportTable(table: Out<Address>) -> Result {
    table.set_if_given(0);
    Err(Status::NotSupported.because(
        "the program asks for the private tables of NVIDIA's driver, as a statically linked CUDA runtime and libraries such as cuBLAS do; \
         link it with the shared runtime instead (`-lcudart`, or `--cudart shared`)",
    ))
}
