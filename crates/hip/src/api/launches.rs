//! The ways to launch a kernel.

use super::events::hipEventRecord;
use crate::abi::*;
use crate::context::{Context, context};
use crate::host;
use crate::last_error::record_lost_launch;
use crate::program::Function;
use crate::properties::{MAX_THREADS, SHARED_BYTES};
use anywarp::{ErrorKind, Launch};
use std::cell::RefCell;
use std::mem::ManuallyDrop;

// The keys in the `extra` list of a module's launch.
const BUFFER_POINTER: u64 = 1;
const BUFFER_SIZE: u64 = 2;

/// More than any kernel takes.
const MAX_ARGUMENT_BYTES: u64 = 1 << 16;

struct Configuration {
    grid: [u32; 3],
    workgroup: [u32; 3],
    shared_bytes: u64,
    stream: Handle,
}

/// What `<<<...>>>` has set up, with the arguments of `hipSetupArgument`.
type Pending = (Configuration, Vec<u8>);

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

/// The argument block, from where `address_of` finds each argument by its number and its offset.
fn arguments(function: &Function, address_of: impl Fn(usize, u64) -> Result<Address>) -> Result<Vec<u8>> {
    let size = function.arguments.iter().map(|range| range.end).max().unwrap_or(0);
    require(size as u64 <= MAX_ARGUMENT_BYTES)?;
    let mut block = vec![0; size];
    for (index, range) in function.arguments.iter().enumerate().filter(|(_, range)| !range.is_empty()) {
        let value = host::Memory::new(address_of(index, range.start as u64)?, range.len() as u64)?;
        value.read(|bytes| block[range.clone()].copy_from_slice(bytes));
    }
    Ok(block)
}

impl Configuration {
    /// Refuses what a Radeon cannot run either.
    fn check(&self, function: &Function) -> Result {
        let Configuration { grid, workgroup, .. } = self;
        let code = function.kernel.program().header();
        let most_threads = code.convention.max_threads.unwrap_or(MAX_THREADS).min(MAX_THREADS);
        let threads = workgroup.iter().fold(1u32, |product, &size| product.saturating_mul(size));
        let shared_bytes = self.shared_bytes.saturating_add(code.shared_bytes.into());
        let has_size = |axis: usize| grid[axis].checked_mul(workgroup[axis]).is_some_and(|all| all > 0);
        let problem = if !(0..3).all(has_size) {
            format!("{grid:?} blocks of {workgroup:?} threads cannot be launched")
        } else if threads > most_threads {
            format!("`{}` can have at most {most_threads} threads in a block, not {threads}", code.name)
        } else if shared_bytes > SHARED_BYTES.into() {
            format!("a block can have at most {SHARED_BYTES} bytes of shared memory, not {shared_bytes}")
        } else {
            return Ok(());
        };
        Err(Status::InvalidConfiguration.because(problem))
    }

    fn launch(self, context: &Context, function: &Function, arguments: Vec<u8>) -> Result {
        self.check(function)?;
        let mut reached =
            arguments.as_chunks().0.iter().filter_map(|&word| context.allocation(u64::from_le_bytes(word)));
        reached.try_for_each(|allocation| allocation.check_reachable())?;
        let launch = Launch::new(self.grid, self.workgroup)
            .shared_bytes(crate::array::saturated(self.shared_bytes))
            .args(arguments);
        let stream = context.streams.ordered(self.stream)?;
        let outcome = match &context.recorder {
            Some(recorder) => context.record(recorder, &stream, function, &launch),
            None => stream.queue.launch(&function.kernel, &launch),
        };
        outcome.map_err(|error| {
            if error.kind() == ErrorKind::Limit {
                Status::LaunchOutOfResources.because(error)
            } else {
                error.into()
            }
        })
    }
}

pub fn hipConfigureCall(grid: Dim3, workgroup: Dim3, shared_bytes: u64, stream: Handle) -> Result {
    PENDING.with_borrow_mut(|pending| {
        pending
            .push((Configuration { grid: grid.0, workgroup: workgroup.0, shared_bytes, stream }, Vec::new()))
    });
    Ok(())
}

pub fn __hipPopCallConfiguration(
    grid: Out<Dim3>,
    workgroup: Out<Dim3>,
    shared_bytes: Out<u64>,
    stream: Out<Handle>,
) -> Result {
    let (last, _) = pop()?;
    grid.set(Dim3(last.grid)).and(workgroup.set(Dim3(last.workgroup)))?;
    shared_bytes.set(last.shared_bytes).and(stream.set(last.stream))
}

pub fn hipSetupArgument(value: Address, size: u64, offset: u64) -> Result {
    require(offset.saturating_add(size) <= MAX_ARGUMENT_BYTES)?;
    let (value, place) = (host::Memory::new(value, size)?, offset as usize..(offset + size) as usize);
    PENDING.with_borrow_mut(|pending| {
        let (_, block) = pending.last_mut().ok_or(Status::MissingConfiguration)?;
        block.resize(block.len().max(place.end), 0);
        value.read(|bytes| block[place].copy_from_slice(bytes));
        Ok(())
    })
}

pub fn hipLaunchByPtr(stand_in: Address) -> Result {
    let (context, (configuration, block)) = (context()?, pop()?);
    never_lost(|| configuration.launch(context, &*context.registered_function(stand_in)?, block))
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
        let function = context.registered_function(stand_in)?;
        let block = arguments(&function, |index, _| values.at(index))?;
        Configuration { grid: grid.0, workgroup: workgroup.0, shared_bytes, stream }
            .launch(context, &function, block)
    })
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

/// The block that an `extra` list gives. As in ROCm, the kernel says how long it is.
fn extra_block(extra: In<u64>) -> Result<Address> {
    let mut key = 0;
    while extra.at(key)? == BUFFER_SIZE {
        key += 2;
    }
    require(extra.at(key)? == BUFFER_POINTER)
        .and_then(|()| extra.at(key + 1))
        .and_then(|block| require(block != 0).map(|()| block))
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
    let (context, has_extra) = (context()?, extra.optional().is_some());
    let function = context.module_function(function)?;
    require(!has_extra || values.optional().is_none())?;
    let block = arguments(&function, |index, offset| {
        if has_extra { Ok(extra_block(extra)?.saturating_add(offset)) } else { values.at(index) }
    })?;
    Configuration {
        grid: [grid_x, grid_y, grid_z],
        workgroup: [x, y, z],
        shared_bytes: shared_bytes.into(),
        stream,
    }
    .launch(context, &function, block)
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
    let groups = |all: u32, each: u32| match all.checked_rem(each) {
        Some(0) => Ok(all / each),
        Some(_) => Err(Status::NotSupported.because("a grid that ends in a partial block is not supported")),
        None => Err(Status::InvalidConfiguration.into()),
    };
    let (grid_x, grid_y, grid_z, shared_bytes) =
        (groups(all_x, x)?, groups(all_y, y)?, groups(all_z, z)?, crate::array::saturated(shared_bytes));
    between_events([start, stop], stream, || {
        hipModuleLaunchKernel(function, grid_x, grid_y, grid_z, x, y, z, shared_bytes, stream, values, extra)
    })
}
