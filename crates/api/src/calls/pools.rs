//! Memory that is allocated and freed in a stream's order.

use crate::abi::*;
use crate::context::{context, device};
use anywarp_driver::{Pool, handle_of, lock};
use std::ops::RangeInclusive;
use std::sync::Arc;

/// The attributes that are an `int`, and on at first.
const SWITCHES: RangeInclusive<u32> = 1..=3;
const RELEASE_THRESHOLD: u32 = 4;
const RESERVED: u32 = 5;
const RESERVED_HIGH: u32 = 6;
const USED: u32 = 7;
const USED_HIGH: u32 = 8;

fn pool(handle: Handle) -> Result<Arc<Pool>> {
    Ok(context()?.pools.all.get(handle).ok_or(Status::InvalidValue)?)
}

pub fn hipDeviceGetDefaultMemPool(out: Out<Handle>, ordinal: i32) -> Result {
    out.set_with(|| Ok(handle_of(&device(ordinal)?.pools.default)))
}

pub fn hipDeviceGetMemPool(out: Out<Handle>, ordinal: i32) -> Result {
    out.set_with(|| Ok(handle_of(&lock(&device(ordinal)?.pools.current))))
}

pub fn hipDeviceSetMemPool(ordinal: i32, handle: Handle) -> Result {
    *lock(&device(ordinal)?.pools.current) = pool(handle)?;
    Ok(())
}

pub fn hipMemPoolCreate(out: Out<Handle>, properties: In<PoolProperties>) -> Result {
    let PoolProperties { ty, location, max_bytes, .. } = properties.get()?;
    require(ty == ALLOCATION_PINNED && location.check().is_ok())?;
    let mut pool = Pool::default();
    pool.max_bytes = (max_bytes > 0).then_some(max_bytes);
    out.set_with(|| Ok(context()?.pools.all.add(pool)))
}

/// Its allocations stay valid.
pub fn hipMemPoolDestroy(handle: Handle) -> Result {
    let pools = &context()?.pools;
    require(handle != handle_of(&pools.default))?;
    pools.all.remove(handle).ok_or(Status::InvalidValue)?.trim(0);
    let mut current = lock(&pools.current);
    if handle_of(&current) == handle {
        *current = pools.default.clone();
    }
    Ok(())
}

pub fn hipMemPoolTrimTo(handle: Handle, kept_bytes: u64) -> Result {
    pool(handle).map(|pool| pool.trim(kept_bytes))
}

pub fn hipMemPoolGetAttribute(handle: Handle, attribute: u32, value: Out<u64>) -> Result {
    let pool = pool(handle)?;
    if SWITCHES.contains(&attribute) {
        return value.cast().set(lock(&pool.settings).get(&attribute).copied().unwrap_or(1));
    }
    pool.usage(|usage| match attribute {
        RELEASE_THRESHOLD => value.set(usage.release_threshold),
        RESERVED => value.set(usage.reserved),
        RESERVED_HIGH => value.set(usage.reserved_high),
        USED => value.set(usage.used),
        USED_HIGH => value.set(usage.used_high),
        _ => Err(Status::InvalidValue.into()),
    })
}

pub fn hipMemPoolSetAttribute(handle: Handle, attribute: u32, value: In<u64>) -> Result {
    let pool = pool(handle)?;
    if SWITCHES.contains(&attribute) {
        lock(&pool.settings).insert(attribute, value.cast().get()?);
        return Ok(());
    }
    pool.usage(|usage| {
        match (attribute, value.get()?) {
            (RELEASE_THRESHOLD, bytes) => usage.release_threshold = bytes,
            (RESERVED_HIGH, 0) => usage.reserved_high = usage.reserved,
            (USED_HIGH, 0) => usage.used_high = usage.used,
            _ => return Err(Status::InvalidValue.into()),
        }
        Ok(())
    })
}

/// The one device always has all access to its own pools.
pub fn hipMemPoolSetAccess(handle: Handle, accesses: In<Access>, count: usize) -> Result {
    pool(handle)?;
    accesses
        .list(count)?
        .iter()
        .try_for_each(|access| access.location.check().and(require(access.flags == ACCESS_READ_WRITE)))
}

pub fn hipMemPoolGetAccess(flags: Out<u32>, handle: Handle, location: In<Location>) -> Result {
    pool(handle).and(require(location.get()?.check().is_ok()))?;
    flags.set(ACCESS_READ_WRITE)
}

pub fn hipMallocAsync(pointer: Out<Address>, size: u64, stream: Handle) -> Result {
    let current = handle_of(&lock(&context()?.pools.current));
    hipMallocFromPoolAsync(pointer, size, current, stream)
}

pub fn hipMallocFromPoolAsync(pointer: Out<Address>, size: u64, handle: Handle, stream: Handle) -> Result {
    let (context, pool) = (context()?, pool(handle)?);
    let node = |address| AllocationNode {
        pool: PoolProperties::DEFAULT,
        accesses: 0,
        access_count: 0,
        size,
        address,
    };
    pointer.set(0)?;
    let stream = context.stream(stream)?;
    if size == 0 {
        Ok(())
    } else {
        pointer.set(context.allocate_in(&stream, &pool, size, |address| Arc::new(node(address)))?)
    }
}

pub fn hipFreeAsync(address: Address, stream: Handle) -> Result {
    let context = context()?;
    let stream = context.stream(stream)?;
    if address == 0 { Ok(()) } else { Ok(context.free_in(&stream, address)?) }
}
