//! Launching a kernel.

use super::kernels::{Given, Kernel};
use super::prelude::*;
use crate::event::Event;
use anywarp::Launch;
use anywarp_clspirv::{ArgumentKind, RANGE_BANK, SHARED_ALIGNMENT};
use anywarp_runtime::Permissions;
use anywarp_runtime::region::Region;
use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

/// The most that a workgroup gets along each axis if the program leaves it open, for one axis and for more.
const DEFAULT_SIDES: [[u64; 3]; 2] = [[256, 1, 1], [64, 256, 256]];
const DEFAULT_THREADS: u64 = 256;

/// The objects that a launch uses.
#[derive(Default)]
struct Needed {
    objects: Vec<Arc<dyn Any + Send + Sync>>,
    memory: Vec<Region>,
}

/// Each side must divide the range.
fn default_workgroup(range: [u64; 3], most_threads: u64) -> [u64; 3] {
    let (mut left, sides) =
        (DEFAULT_THREADS.min(most_threads), DEFAULT_SIDES[usize::from(range[1..] != [1, 1])]);
    std::array::from_fn(|axis| {
        let side = (1..=sides[axis].min(left)).rfind(|&side| range[axis].is_multiple_of(side)).unwrap_or(1);
        left /= side;
        side
    })
}

/// A launch with its arguments and its shared memory.
fn with_arguments(launch: Launch, kernel: &Kernel) -> Result<(Launch, Needed)> {
    let (mut bytes, mut shared_bytes, mut needed) =
        (vec![0; kernel.signature().argument_bytes as usize], 0u32, Needed::default());
    let (wanted, most) = (kernel.shared_bytes(), kernel.program.context.device.shared_bytes());
    if wanted > most {
        return Err(because(CL_OUT_OF_RESOURCES)(format!(
            "the kernel needs {wanted} bytes of local memory, and the device has {most}"
        )));
    }
    let is_checked = kernel.program.context.device.inner.is_checking();
    let (mut permissions, mut buffers) = (Permissions::default(), Vec::new());
    for (argument, given) in kernel.signature().arguments.iter().zip(lock(&kernel.arguments).clone()) {
        let value = match given.ok_or(CL_INVALID_KERNEL_ARGS)? {
            Given::Bytes(value) => value,
            Given::Memory(memory, address)
                if is_checked
                    && memory.strong_count() == 0
                    && !matches!(argument.kind, ArgumentKind::Image(..)) =>
            {
                address.bytes()
            }
            Given::Memory(memory, _) => {
                let memory = memory.upgrade().ok_or(CL_INVALID_MEM_OBJECT)?;
                needed.objects.push(memory.clone());
                needed.memory.push(memory.all_bytes()?);
                buffers.extend(
                    is_checked.then(|| (memory.address()..memory.address() + memory.size, memory.flags)),
                );
                memory.picture.as_ref().map_or(memory.address(), |picture| picture.texture.address()).bytes()
            }
            Given::Sampler(sampler) => {
                needed.objects.push(sampler.clone());
                sampler.texture.address().bytes()
            }
            Given::SharedBytes(size) => {
                let start = shared_bytes.next_multiple_of(SHARED_ALIGNMENT);
                shared_bytes = start + size as u32;
                let own = kernel.inner().program().header().shared_bytes;
                permissions.shared_arguments.insert(argument.offset, own + start..own + shared_bytes);
                start.bytes()
            }
        };
        bytes[argument.offset as usize..][..value.len()].copy_from_slice(&value);
    }
    let launch = launch.args(bytes).shared_bytes(shared_bytes.next_multiple_of(4));
    permissions.read_only = with_flag(&buffers, CL_MEM_READ_ONLY);
    permissions.write_only = with_flag(&buffers, CL_MEM_WRITE_ONLY);
    Ok((if is_checked { launch.permissions(permissions) } else { launch }, needed))
}

/// The addresses of those `buffers` that have a flag, and that the kernel cannot also reach through one without it.
fn with_flag(buffers: &[(Range<u64>, u64)], flag: u64) -> Vec<Range<u64>> {
    let is_bound = |own: &Range<u64>| {
        buffers.iter().all(|(other, flags)| flags & flag != 0 || !anywarp_ir::overlap(own, other))
    };
    buffers.iter().map(|(range, _)| range.clone()).filter(is_bound).collect()
}

/// Each list has a number for each dimension.
fn launch(
    command: Command,
    kernel: Ref<Kernel>,
    offset: &[u64],
    range: &[u64],
    workgroup: Option<&[u64]>,
) -> Result {
    let (kernel, device) = (kernel.get()?, command.queue.context.device.clone());
    require_same(&kernel.program.context, &command.queue.context)?;
    let all_axes =
        |given: &[u64], default: u64| [0, 1, 2].map(|axis| given.get(axis).copied().unwrap_or(default));
    let (dimensions, offset, range) = (range.len() as u32, all_axes(offset, 0), all_axes(range, 1));
    require(range.iter().all(|&size| size <= u32::MAX.into()), CL_INVALID_GLOBAL_WORK_SIZE)?;
    require((0..3).all(|axis| offset[axis].checked_add(range[axis]).is_some()), CL_INVALID_GLOBAL_OFFSET)?;
    let required = kernel.signature().workgroup.map(|size| size.map(u64::from));
    let workgroup = workgroup
        .map(|given| all_axes(given, 1))
        .or(required)
        .unwrap_or_else(|| default_workgroup(range, device.max_threads()));
    require(workgroup.iter().all(|&side| side <= device.max_threads()), CL_INVALID_WORK_ITEM_SIZE)?;
    let fits = (1..=device.max_threads()).contains(&workgroup.iter().product())
        && required.is_none_or(|own| own == workgroup);
    require(
        fits && (0..3).all(|axis| range[axis].is_multiple_of(workgroup[axis])),
        CL_INVALID_WORK_GROUP_SIZE,
    )?;

    let launch = Launch::new(
        [0, 1, 2].map(|axis| (range[axis] / workgroup[axis]) as u32),
        workgroup.map(|side| side as u32),
    );
    let placement: Vec<u8> =
        offset.into_iter().flat_map(u64::to_le_bytes).chain(dimensions.to_le_bytes()).collect();
    let (launch, needed) = with_arguments(launch.bank(RANGE_BANK, placement), &kernel)?;
    if range.contains(&0) {
        return command.run(|| Ok(()));
    }
    let prepared = kernel.inner().prepare(&launch).inspect_err(|error| device.inner.report_refusal(error))?;
    let command = command.using(&needed.memory);
    let Some(number) = device.recorder.as_ref().and_then(|recorder| recorder.admit(kernel.inner())) else {
        return command.launch(prepared, needed);
    };
    command.run(move || {
        let _needed = needed;
        let Some(recorder) = &device.recorder else { return prepared.run() };
        let variables = kernel.inner().program().variables.iter();
        variables
            .filter_map(|variables| variables.on(&device.inner).ok())
            .for_each(|copy| device.allocations.add(&copy));
        recorder.launch(
            number,
            ("module.spv", &kernel.built.code),
            kernel.inner(),
            &launch,
            &device.allocations,
        )?
    })
}

pub fn clEnqueueNDRangeKernel(
    queue: Ref<Queue>,
    kernel: Ref<Kernel>,
    dimensions: u32,
    offset: In<u64>,
    range: In<u64>,
    workgroup: In<u64>,
    count: u32,
    awaited: In<Ref<Event>>,
    event: Out<Ref<Event>>,
) -> Result {
    let command = Command::new(queue, CL_COMMAND_NDRANGE_KERNEL, Events(count, awaited, event))?;
    require((1..=3).contains(&dimensions), CL_INVALID_WORK_DIMENSION)?;
    let [offset, range, workgroup] =
        [offset, range, workgroup].map(|list| list.list(dimensions as usize).ok());
    // Since OpenCL 2.1, no range is an empty one.
    launch(command, kernel, &offset.unwrap_or_default(), &range.unwrap_or(vec![0]), workgroup.as_deref())
}

pub fn clEnqueueTask(
    queue: Ref<Queue>,
    kernel: Ref<Kernel>,
    count: u32,
    awaited: In<Ref<Event>>,
    event: Out<Ref<Event>>,
) -> Result {
    launch(
        Command::new(queue, CL_COMMAND_TASK, Events(count, awaited, event))?,
        kernel,
        &[],
        &[1],
        Some(&[1]),
    )
}
