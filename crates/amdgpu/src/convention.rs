//! What HSA's runtime gives a kernel: hidden arguments in bank 0, and the dispatch packet in bank 1.

use crate::object::{Descriptor, KernelNote};
use anywarp_ir::{Axis, Convention, HiddenArgument, HiddenValue, MAX_BANK_BYTES, ModuleImage, Space};

pub const PACKET_BANK: u32 = 1;

/// Offsets in that bank. The first is the packet's own field, and the rest follow the packet.
pub const ARGUMENTS_ADDRESS: u32 = 40;
pub const PACKET_ADDRESS: u32 = 64;
pub const DATA_ADDRESS: u32 = 72;
pub const TRAP_ADDRESS: u32 = 80;
pub const FIRST_PADDING: u32 = 88;
pub const HOST_CALLS_ADDRESS: u32 = 96;
const HEAP_ADDRESS: u32 = 104;
pub const GROUP_SIZE: u32 = 4;

/// The high word of a flat address in private or in shared memory.
pub fn aperture(is_private: bool) -> u32 {
    let space = if is_private { Space::Local } else { Space::Shared };
    space.aperture().unwrap_or_default()
}

const MAX_SHARED_BYTES: u32 = 64 << 10;
/// For a kernel whose stack the compiler could not bound. HIP's own default is a quarter of this.
pub const DYNAMIC_STACK_BYTES: u32 = 4096;
/// A little less than the state of the device library's `malloc`.
const HEAP_STATE_BYTES: u64 = 100 << 10;
const DIMENSIONS: u32 = 3;
const KERNEL_DISPATCH_HEADER: u32 = 2;

/// Version 4 of code objects has no flag for such a stack. There LLVM adds a guess of at least 4096 bytes instead.
pub fn has_unbounded_stack(descriptor: &Descriptor) -> bool {
    descriptor.has_dynamic_stack || descriptor.local_bytes >= DYNAMIC_STACK_BYTES
}

pub fn local_bytes(descriptor: &Descriptor) -> u32 {
    descriptor.local_bytes.saturating_add(if descriptor.has_dynamic_stack { DYNAMIC_STACK_BYTES } else { 0 })
}

/// Version 4 has no argument for the heap. There a kernel may use it if it calls the host, and its module has room for the state.
pub fn heap_of_version_4(note: &KernelNote, image: &ModuleImage) -> Option<HiddenArgument> {
    let has = |kind| note.arguments.iter().any(|argument| argument.kind == kind);
    let stored: usize = image.segments.iter().map(|(_, bytes)| bytes.len()).sum();
    let is_version_4 = has("hidden_hostcall_buffer") && !has("hidden_block_count_x");
    let heap = HiddenArgument { bank: PACKET_BANK, offset: HEAP_ADDRESS, bytes: 8, value: HiddenValue::Heap };
    (is_version_4 && image.size.saturating_sub(stored as u64) >= HEAP_STATE_BYTES).then_some(heap)
}

/// What is not provided, such as a queue, is a null pointer.
fn hidden(kind: &str) -> Option<HiddenValue> {
    let kind = kind.strip_prefix("hidden_")?;
    let axis = |prefix| Axis::from_name(kind.strip_prefix(prefix)?);
    Some(match kind {
        _ if let Some(axis) = axis("block_count_") => HiddenValue::Groups(axis),
        _ if let Some(axis) = axis("group_size_") => HiddenValue::Threads(axis),
        _ if let Some(axis) = axis("remainder_") => HiddenValue::Remainder(axis),
        "heap_v1" => HiddenValue::Heap,
        "multigrid_sync_arg" => HiddenValue::GridSync,
        "grid_dims" => HiddenValue::Number(DIMENSIONS),
        "hostcall_buffer" => HiddenValue::HostCalls,
        "dynamic_lds_size" => HiddenValue::ExtraShared,
        "shared_base" => HiddenValue::Number(aperture(false)),
        "private_base" => HiddenValue::Number(aperture(true)),
        _ => HiddenValue::Number(0),
    })
}

pub fn convention(note: &KernelNote, descriptor: &Descriptor) -> Convention {
    let per_axis = Axis::ALL.iter().zip(0..).flat_map(|(&axis, index)| {
        [
            (GROUP_SIZE + 2 * index, 2, HiddenValue::Threads(axis)),
            (12 + 4 * index, 4, HiddenValue::GridThreads(axis)),
        ]
    });
    let packet = [
        (0, 4, HiddenValue::Number(KERNEL_DISPATCH_HEADER | DIMENSIONS << 16)),
        (10, 2, HiddenValue::Number(0)),
        (24, 4, HiddenValue::Number(local_bytes(descriptor))),
        (28, 4, HiddenValue::AllShared),
        (ARGUMENTS_ADDRESS, 8, HiddenValue::BankAddress(0)),
        (PACKET_ADDRESS, 8, HiddenValue::BankAddress(PACKET_BANK)),
        (DATA_ADDRESS, 8, HiddenValue::DataAddress),
        (TRAP_ADDRESS, 8, HiddenValue::TrapAddress),
        (FIRST_PADDING, 4, HiddenValue::FirstPadding),
        (HOST_CALLS_ADDRESS, 8, HiddenValue::HostCalls),
    ];
    let in_packet = per_axis.chain(packet).map(|(offset, bytes, value)| HiddenArgument {
        bank: PACKET_BANK,
        offset,
        bytes,
        value,
    });
    let in_arguments = note.arguments.iter().filter_map(|argument| {
        Some(HiddenArgument {
            bank: 0,
            offset: argument.offset,
            bytes: argument.bytes.min(8),
            value: hidden(&argument.kind)?,
        })
    });
    // A structure that is passed by value may hold pointers and pitches.
    let explicit =
        note.arguments.iter().filter(|argument| hidden(&argument.kind).is_none() && argument.offset % 8 == 0);
    let pointers = explicit.flat_map(|argument| {
        (0..argument.bytes.min(MAX_BANK_BYTES as u32) / 8)
            .map(|index| argument.offset.saturating_add(8 * index))
    });
    Convention {
        masks_lanes: true,
        // ROCm tells of 65,535 workgroups along y and z, but only limits the threads along each axis.
        has_unlimited_grid: true,
        // The ISA guide defines that, and the idle threads of rocFFT's kernels rely on it.
        forgives_shared_loads: true,
        hidden_arguments: in_packet.chain(in_arguments).collect(),
        argument_bytes: note.argument_bytes,
        pointers: pointers.take(MAX_BANK_BYTES / 8).collect(),
        has_unbounded_stack: has_unbounded_stack(descriptor),
        required_workgroup: note.workgroup,
        max_threads: Some(note.max_threads),
        max_shared_bytes: Some(MAX_SHARED_BYTES),
        ..Convention::default()
    }
}
