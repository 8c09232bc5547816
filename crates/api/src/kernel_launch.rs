//! A launch's arguments and limits, for a stream or for a graph's node.

use crate::abi::*;
use crate::context::Context;
use crate::host;
use crate::properties::{MAX_THREADS, most_shared_bytes};
use crate::transfer::When;
use anywarp_driver::graph::Work;
use anywarp_driver::{Configuration, Function};
use std::sync::Arc;

// The keys in the `extra` list of a module's launch.
const BUFFER_POINTER: u64 = 1;
const BUFFER_SIZE: u64 = 2;

/// More than any kernel takes.
pub const MAX_ARGUMENT_BYTES: u64 = 1 << 16;

pub const CUDA_GRID: [u32; 3] = [i32::MAX as u32, 0xffff, 0xffff];
pub const CUDA_BLOCK: [u32; 3] = [MAX_THREADS, MAX_THREADS, 64];

pub struct Kernel {
    /// What the program called it by.
    pub name: Address,
    pub function: Arc<Function>,
}

/// A node's launch. The program reads the arguments, and may change them, through `node.values`.
pub struct KernelParameters {
    pub node: KernelNode,
    /// Its list of the arguments' addresses, and their block.
    pub storage: Arc<(Vec<Address>, Vec<u8>)>,
}

/// The argument block, from where `address_of` finds each argument by its number and its offset.
pub fn arguments(function: &Function, address_of: impl Fn(usize, u64) -> Result<Address>) -> Result<Vec<u8>> {
    let size = function.arguments.iter().map(|argument| argument.bytes.end).max().unwrap_or(0);
    require(size as u64 <= MAX_ARGUMENT_BYTES)?;
    let mut block = vec![0; size];
    for (index, range) in function
        .arguments
        .iter()
        .map(|argument| &argument.bytes)
        .enumerate()
        .filter(|(_, range)| !range.is_empty())
    {
        let value = host::memory(address_of(index, range.start as u64)?, range.len() as u64)?;
        value.read(|bytes| block[range.clone()].copy_from_slice(bytes));
    }
    Ok(block)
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

/// From a list of the arguments' addresses, or from an `extra` list.
pub fn module_arguments(function: &Function, values: In<Address>, extra: In<u64>) -> Result<Vec<u8>> {
    require(extra.is_null() || values.is_null())?;
    arguments(function, |index, offset| {
        if extra.is_null() { values.at(index) } else { Ok(extra_block(extra)?.saturating_add(offset)) }
    })
}

/// Refuses what the guest's own GPU cannot run either.
fn check(configuration: &Configuration, function: &Function) -> Result {
    let Configuration { grid, workgroup, .. } = configuration;
    let code = function.header();
    let most_threads = code.convention.max_threads.unwrap_or(MAX_THREADS).min(MAX_THREADS);
    let threads = workgroup.iter().fold(1u32, |product, &size| product.saturating_mul(size));
    let shared_bytes = configuration.shared_bytes.saturating_add(code.shared_bytes.into());
    let has_size = |axis: usize| match host::is_cuda() {
        true => {
            (1..=CUDA_GRID[axis]).contains(&grid[axis]) && (1..=CUDA_BLOCK[axis]).contains(&workgroup[axis])
        }
        false => grid[axis].checked_mul(workgroup[axis]).is_some_and(|all| all > 0),
    };
    let problem = if !(0..3).all(has_size) {
        format!("{grid:?} blocks of {workgroup:?} threads cannot be launched")
    } else if threads > most_threads {
        format!("`{}` can have at most {most_threads} threads in a block, not {threads}", code.name)
    } else if shared_bytes > most_shared_bytes().into() {
        format!("a block can have at most {} bytes of shared memory, not {shared_bytes}", most_shared_bytes())
    } else {
        return Ok(());
    };
    Err(Status::InvalidConfiguration.because(problem))
}

impl Kernel {
    pub fn registered(context: &Context, stand_in: Address) -> Result<Self> {
        Ok(Kernel { name: stand_in, function: context.registered_function(stand_in)? })
    }

    pub fn of_module(context: &Context, handle: Handle) -> Result<Self> {
        Ok(Kernel { name: handle, function: context.module_function(handle)? })
    }

    /// By either kind of name.
    pub fn named(context: &Context, name: Address) -> Result<Self> {
        Kernel::registered(context, name)
            .or_else(|failure| Kernel::of_module(context, name).map_err(|_| failure))
    }

    fn describe(&self, configuration: Configuration, block: Vec<u8>) -> KernelParameters {
        let start = block.as_ptr().expose_provenance();
        let values: Vec<_> = self
            .function
            .arguments
            .iter()
            .map(|argument| (start + argument.bytes.start) as Address)
            .collect();
        let node = KernelNode {
            workgroup: Dim3(configuration.workgroup),
            extra: 0,
            function: self.name,
            grid: Dim3(configuration.grid),
            values: if values.is_empty() { 0 } else { values.as_ptr().expose_provenance() as Address },
            shared_bytes: configuration.shared_bytes as u32,
        };
        KernelParameters { node, storage: Arc::new((values, block)) }
    }

    pub fn launch(
        &self,
        context: &Context,
        configuration: Configuration,
        block: Vec<u8>,
        when: When,
    ) -> Result {
        check(&configuration, &self.function)?;
        let launch = context.kernel_launch(&self.function, configuration, block.clone())?;
        when.submit(context, Work::Launch(launch), || Arc::new(self.describe(configuration, block)))
    }
}
