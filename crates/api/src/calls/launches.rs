//! The ways to launch a kernel.

use super::events::hipEventRecord;
use crate::abi::*;
use crate::context::context;
use crate::host;
use crate::kernel_launch::{Kernel, MAX_ARGUMENT_BYTES, arguments, module_arguments};
use crate::last_error::record_lost_launch;
use crate::transfer::When;
use anywarp_driver::Configuration;
use std::cell::RefCell;
use std::mem::ManuallyDrop;

/// What `<<<...>>>` has set up, with the arguments of `hipSetupArgument`.
type Pending = (Configuration, Handle, Vec<u8>);

thread_local! {
    /// A stack, since arguments may launch kernels too. It has no destructor, because those of the program run later
    /// and may launch. So it gives its memory back whenever it is empty.
    static PENDING: RefCell<ManuallyDrop<Vec<Pending>>> = const { RefCell::new(ManuallyDrop::new(Vec::new())) };
}

fn pop() -> Result<Pending> {
    PENDING.with_borrow_mut(|pending| {
        let last = pending.pop();
        pending.shrink_to_fit();
        Ok(last.ok_or(Status::MissingConfiguration)?)
    })
}

/// Keeps the failure of a launch that ROCm would have run, since the caller may be `<<<...>>>`.
fn never_lost(launch: impl FnOnce() -> Result) -> Result {
    // The program's own mistakes. Many launch an empty grid and ignore the error.
    let mistakes = [Status::InvalidConfiguration, Status::InvalidHandle, Status::InvalidDeviceFunction];
    launch().inspect_err(|failure| {
        if failure.reason.is_some() && !mistakes.contains(&failure.status) {
            record_lost_launch(failure.status);
        }
    })
}

pub fn hipConfigureCall(grid: Dim3, workgroup: Dim3, shared_bytes: u64, stream: Handle) -> Result {
    PENDING.with_borrow_mut(|pending| {
        pending.push((Configuration::new(grid.0, workgroup.0, shared_bytes), stream, Vec::new()))
    });
    Ok(())
}

pub fn __hipPopCallConfiguration(
    grid: Out<Dim3>,
    workgroup: Out<Dim3>,
    shared_bytes: Out<u64>,
    stream: Out<Handle>,
) -> Result {
    let (last, last_stream, _) = pop()?;
    grid.set(Dim3(last.grid)).and(workgroup.set(Dim3(last.workgroup)))?;
    shared_bytes.set(last.shared_bytes).and(stream.set(last_stream))
}

pub fn hipSetupArgument(value: Address, size: u64, offset: u64) -> Result {
    require(offset.saturating_add(size) <= MAX_ARGUMENT_BYTES)?;
    let (value, place) = (host::memory(value, size)?, offset as usize..(offset + size) as usize);
    PENDING.with_borrow_mut(|pending| {
        let (_, _, block) = pending.last_mut().ok_or(Status::MissingConfiguration)?;
        block.resize(block.len().max(place.end), 0);
        value.read(|bytes| block[place].copy_from_slice(bytes));
        Ok(())
    })
}

pub fn hipLaunchByPtr(stand_in: Address) -> Result {
    let (context, (configuration, stream, block)) = (context()?, pop()?);
    never_lost(|| {
        Kernel::registered(context, stand_in)?.launch(context, configuration, block, When::Queued(stream))
    })
}

pub fn hipLaunchKernel(
    stand_in: Address,
    grid: Dim3,
    workgroup: Dim3,
    values: In<Address>,
    shared_bytes: u64,
    stream: Handle,
) -> Result {
    let context = context()?;
    never_lost(|| {
        let kernel = Kernel::named(context, stand_in)?;
        let block = arguments(&kernel.function, |index, _| values.at(index))?;
        kernel.launch(
            context,
            Configuration::new(grid.0, workgroup.0, shared_bytes),
            block,
            When::Queued(stream),
        )
    })
}

fn cooperate(kernel: Kernel, configuration: Configuration, values: In<Address>, stream: Handle) -> Result {
    let (context, Configuration { grid, workgroup, shared_bytes, .. }) = (context()?, configuration);
    if !context.can_cooperate() {
        return Err(Status::NotSupported.because("the driver does not tell how many blocks can run at once"));
    }
    let count = |sizes: [u32; 3]| sizes.into_iter().fold(1, u32::saturating_mul);
    let threads = count(workgroup).clamp(1, i32::MAX as u32) as i32;
    let room = super::kernels::blocks_per_unit(&kernel.function, threads, shared_bytes)? * context.units();
    // Where no block fits, the launch itself says why.
    if count(grid) > room.max(1) {
        return Err(Status::CooperativeLaunchTooLarge.into());
    }
    let block = arguments(&kernel.function, |index, _| values.at(index))?;
    kernel.launch(
        context,
        Configuration { is_cooperative: true, ..configuration },
        block,
        When::Queued(stream),
    )
}

pub fn hipLaunchCooperativeKernel(
    stand_in: Address,
    grid: Dim3,
    workgroup: Dim3,
    values: In<Address>,
    shared_bytes: u32,
    stream: Handle,
) -> Result {
    let configuration = Configuration::new(grid.0, workgroup.0, shared_bytes.into());
    cooperate(Kernel::registered(context()?, stand_in)?, configuration, values, stream)
}

pub fn hipModuleLaunchCooperativeKernel(
    function: Handle,
    grid_x: u32,
    grid_y: u32,
    grid_z: u32,
    x: u32,
    y: u32,
    z: u32,
    shared_bytes: u32,
    stream: Handle,
    values: In<Address>,
) -> Result {
    let configuration = Configuration::new([grid_x, grid_y, grid_z], [x, y, z], shared_bytes.into());
    cooperate(Kernel::of_module(context()?, function)?, configuration, values, stream)
}

fn launch_from_module(
    function: Handle,
    configuration: Configuration,
    stream: Handle,
    values: In<Address>,
    extra: In<u64>,
) -> Result {
    let context = context()?;
    let kernel = Kernel::of_module(context, function)?;
    kernel.launch(
        context,
        configuration,
        module_arguments(&kernel.function, values, extra)?,
        When::Queued(stream),
    )
}

fn launch_described<Size: Copy + Into<u64>>(
    description: In<LaunchDescription<Size>>,
    function: Address,
    values: In<Address>,
    extra: In<u64>,
) -> Result {
    let LaunchDescription { grid, workgroup, shared_bytes, stream, attributes, attribute_count } =
        description.get()?;
    let configuration = Configuration::new(grid.0, workgroup.0, shared_bytes.into());
    let kernel = Kernel::named(context()?, function)?;
    // The other attributes are hints.
    let cooperates =
        |attribute: &LaunchAttribute| attribute.id == ATTRIBUTE_COOPERATIVE && attribute.value[0] != 0;
    if attributes.list(attribute_count as usize)?.iter().any(cooperates) {
        return cooperate(kernel, configuration, values, stream);
    }
    let block = module_arguments(&kernel.function, values, extra)?;
    kernel.launch(context()?, configuration, block, When::Queued(stream))
}

pub fn hipLaunchKernelExC(
    description: In<LaunchDescription<u64>>,
    stand_in: Address,
    values: In<Address>,
) -> Result {
    launch_described(description, stand_in, values, In::NULL)
}

pub fn hipDrvLaunchKernelEx(
    description: In<LaunchDescription<u32>>,
    function: Handle,
    values: In<Address>,
    extra: In<u64>,
) -> Result {
    launch_described(description, function, values, extra)
}

fn between_events([start, stop]: [Handle; 2], stream: Handle, launch: impl FnOnce() -> Result) -> Result {
    let record = |event| if event == 0 { Ok(()) } else { hipEventRecord(event, stream) };
    record(start).and_then(|()| launch()).and_then(|()| record(stop))
}

pub fn hipExtLaunchKernel(
    stand_in: Address,
    grid: Dim3,
    workgroup: Dim3,
    values: In<Address>,
    shared_bytes: u64,
    stream: Handle,
    start: Handle,
    stop: Handle,
) -> Result {
    between_events([start, stop], stream, || {
        hipLaunchKernel(stand_in, grid, workgroup, values, shared_bytes, stream)
    })
}

pub fn hipModuleLaunchKernel(
    function: Handle,
    grid_x: u32,
    grid_y: u32,
    grid_z: u32,
    x: u32,
    y: u32,
    z: u32,
    shared_bytes: u32,
    stream: Handle,
    values: In<Address>,
    extra: In<u64>,
) -> Result {
    let configuration = Configuration::new([grid_x, grid_y, grid_z], [x, y, z], shared_bytes.into());
    launch_from_module(function, configuration, stream, values, extra)
}

/// Its grid counts threads.
pub fn hipExtModuleLaunchKernel(
    function: Handle,
    all_x: u32,
    all_y: u32,
    all_z: u32,
    x: u32,
    y: u32,
    z: u32,
    shared_bytes: u64,
    stream: Handle,
    values: In<Address>,
    extra: In<u64>,
    start: Handle,
    stop: Handle,
) -> Result {
    let (all, workgroup) = ([all_x, all_y, all_z], [x, y, z]);
    if workgroup.contains(&0) {
        return Err(Status::InvalidConfiguration.into());
    }
    let grid = std::array::from_fn(|axis| all[axis].div_ceil(workgroup[axis]));
    let threads = (0..3).any(|axis| all[axis] % workgroup[axis] != 0).then_some(all);
    let configuration = Configuration { threads, ..Configuration::new(grid, workgroup, shared_bytes) };
    between_events([start, stop], stream, || {
        launch_from_module(function, configuration, stream, values, extra)
    })
}
