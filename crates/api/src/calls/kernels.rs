//! Questions about a kernel. Occupancy is that of the device which the properties describe.

use crate::abi::*;
use crate::context::context;
use crate::properties::{MAX_THREADS, THREADS_PER_UNIT, WAVE, most_shared_bytes};
use anywarp_driver::Function;
use std::sync::Arc;

fn registered(stand_in: Address) -> Result<Arc<Function>> {
    context()?.registered_function(stand_in)
}

pub(crate) fn attributes(function: &Function) -> Result<FunctionAttributes> {
    let code = function.header();
    let [major, minor] = context()?.target.for_loading(&[]).version();
    // Libraries such as CUB choose their tuning on the host by what a kernel was compiled for.
    let target =
        function.instruction_set().strip_prefix("sm_").map(|name| name.trim_end_matches(char::is_alphabetic));
    let ptx_version = target.and_then(|digits| digits.parse().ok());
    Ok(FunctionAttributes {
        binary_version: ptx_version.unwrap_or(10 * major + minor),
        ptx_version: ptx_version.unwrap_or(0),
        local_bytes: code.local_bytes.into(),
        max_dynamic_shared_bytes: context()?.shared_bytes().saturating_sub(code.shared_bytes),
        max_threads: code.convention.max_threads.unwrap_or(MAX_THREADS),
        shared_bytes: code.shared_bytes.into(),
        ..Default::default()
    })
}

pub fn hipFuncGetAttributes(out: Out<FunctionAttributes>, stand_in: Address) -> Result {
    out.set_with(|| attributes(&*registered(stand_in)?))
}

pub fn hipFuncGetAttribute(value: Out<u32>, attribute: u32, function: Handle) -> Result {
    let all = attributes(&*context()?.module_function(function)?)?;
    let in_order = [
        all.max_threads,
        all.shared_bytes as u32,
        all.constant_bytes as u32,
        all.local_bytes as u32,
        all.registers,
        all.ptx_version,
        all.binary_version,
        all.cache_mode,
        all.max_dynamic_shared_bytes,
        all.carveout,
    ];
    value.set(*in_order.get(attribute as usize).ok_or(Status::InvalidValue)?)
}

/// A kernel needs no permission to use all shared memory.
pub fn hipFuncSetAttribute(stand_in: Address, attribute: u32, value: i32) -> Result {
    set_attribute(&*registered(stand_in)?, attribute, value)
}

pub(crate) fn set_attribute(function: &Function, attribute: u32, value: i32) -> Result {
    const MAX_DYNAMIC_SHARED_BYTES: u32 = 8;
    const CARVEOUT: u32 = 9;
    let most = most_shared_bytes().saturating_sub(function.header().shared_bytes) as i32;
    require(match attribute {
        MAX_DYNAMIC_SHARED_BYTES => (0..=most).contains(&value),
        CARVEOUT => (-1..=100).contains(&value),
        _ => false,
    })
}

pub fn hipFuncSetCacheConfig(stand_in: Address, preference: u32) -> Result {
    registered(stand_in).and_then(|_| super::device::hipDeviceSetCacheConfig(preference))
}

pub fn hipFuncSetSharedMemConfig(stand_in: Address, bank_size: u32) -> Result {
    registered(stand_in).and_then(|_| super::device::hipDeviceSetSharedMemConfig(bank_size))
}

pub fn hipKernelNameRef(function: Handle) -> *const c_char {
    context()
        .and_then(|context| context.module_function(function))
        .map_or(std::ptr::null(), |function| function.name.as_ptr())
}

pub fn hipKernelNameRefByPtr(stand_in: Address) -> *const c_char {
    registered(stand_in).map_or(std::ptr::null(), |function| function.name.as_ptr())
}

/// A kernel whose blocks wait for each other can count on only one in a unit.
pub(crate) fn blocks_per_unit(function: &Function, threads: i32, extra_shared_bytes: u64) -> Result<u32> {
    require(threads > 0)?;
    let (all, threads) = (attributes(function)?, threads as u32);
    let wanted = all.shared_bytes.saturating_add(extra_shared_bytes).max(1);
    // A block that needs more shared memory than the device has still runs.
    let by_memory =
        (u64::from(context()?.shared_bytes()) / wanted).max((wanted <= most_shared_bytes().into()).into());
    Ok(if threads > all.max_threads {
        0
    } else if function.syncs_grid() {
        by_memory.min(1) as u32
    } else {
        (THREADS_PER_UNIT / threads.next_multiple_of(WAVE)).min(by_memory as u32)
    })
}

fn best_shape(
    blocks: Out<u32>,
    threads: Out<i32>,
    function: &Function,
    extra_shared_bytes: u64,
    limit: i32,
) -> Result {
    let most = attributes(function)?.max_threads as i32;
    let size = if limit > 0 { limit.min(most) } else { most };
    threads
        .set(size)
        .and(blocks.set(blocks_per_unit(function, size, extra_shared_bytes)? * context()?.units()))
}

pub fn hipOccupancyMaxActiveBlocksPerMultiprocessor(
    blocks: Out<u32>,
    stand_in: Address,
    threads: i32,
    shared_bytes: u64,
) -> Result {
    blocks.set_with(|| blocks_per_unit(&*registered(stand_in)?, threads, shared_bytes))
}

pub fn hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(
    blocks: Out<u32>,
    function: Handle,
    threads: i32,
    shared_bytes: u64,
) -> Result {
    blocks.set_with(|| blocks_per_unit(&*context()?.module_function(function)?, threads, shared_bytes))
}

pub fn hipOccupancyMaxPotentialBlockSize(
    blocks: Out<u32>,
    threads: Out<i32>,
    stand_in: Address,
    shared_bytes: u64,
    limit: i32,
) -> Result {
    best_shape(blocks, threads, &*registered(stand_in)?, shared_bytes, limit)
}

pub fn hipModuleOccupancyMaxPotentialBlockSize(
    blocks: Out<u32>,
    threads: Out<i32>,
    function: Handle,
    shared_bytes: u64,
    limit: i32,
) -> Result {
    best_shape(blocks, threads, &*context()?.module_function(function)?, shared_bytes, limit)
}
