//! Reserved addresses, and memory that is mapped into them.

use crate::abi::*;
use crate::context::context;
use anywarp_driver::Physical;
use anywarp_runtime::PAGE_BYTES;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

fn physical(handle: Handle) -> Result<Arc<Physical>> {
    Ok(context()?.virtual_memory.physical.get(handle).ok_or(Status::InvalidValue)?)
}

fn checked(properties: In<PhysicalProperties>) -> Result<PhysicalProperties> {
    let properties = properties.get()?;
    require(properties.ty == ALLOCATION_PINNED)?;
    properties.location.check().map(|()| properties)
}

pub fn hipMemGetAllocationGranularity(
    bytes: Out<u64>,
    properties: In<PhysicalProperties>,
    option: u32,
) -> Result {
    checked(properties).and(require(option < 2))?;
    bytes.set(PAGE_BYTES)
}

/// The address that the program would like is only a hint.
pub fn hipMemAddressReserve(
    pointer: Out<Address>,
    size: u64,
    alignment: u64,
    _hint: Address,
    flags: u64,
) -> Result {
    require(flags == 0)?;
    pointer.set_with(|| Ok(context()?.reserve(size, alignment)?))
}

pub fn hipMemAddressFree(address: Address, size: u64) -> Result {
    Ok(context()?.unreserve(address, size)?)
}

pub fn hipMemCreate(
    handle: Out<Handle>,
    size: u64,
    properties: In<PhysicalProperties>,
    flags: u64,
) -> Result {
    let (context, properties) = (context()?, checked(properties)?);
    require(flags == 0)?;
    handle.set_with(|| {
        Ok(context.virtual_memory.physical.add(context.new_physical(size, Arc::new(properties))?))
    })
}

pub fn hipMemRelease(handle: Handle) -> Result {
    if physical(handle)?.references.fetch_sub(1, SeqCst) == 1 {
        context()?.virtual_memory.physical.remove(handle);
    }
    Ok(())
}

pub fn hipMemRetainAllocationHandle(handle: Out<Handle>, address: Address) -> Result {
    let memory = &context()?.virtual_memory;
    handle.set_with(|| {
        let (physical, _) = memory.mapped_at(address)?;
        physical.references.fetch_add(1, SeqCst);
        Ok(memory.physical.add(physical))
    })
}

pub fn hipMemGetAllocationPropertiesFromHandle(
    properties: Out<PhysicalProperties>,
    handle: Handle,
) -> Result {
    properties.set(*physical(handle)?.parameters.downcast_ref().ok_or(Status::InvalidValue)?)
}

pub fn hipMemMap(address: Address, size: u64, offset: u64, handle: Handle, flags: u64) -> Result {
    require(offset == 0 && flags == 0)?;
    Ok(context()?.virtual_memory.map(address, size, physical(handle)?)?)
}

pub fn hipMemUnmap(address: Address, size: u64) -> Result {
    Ok(context()?.unmap(address, size)?)
}

pub fn hipMemSetAccess(address: Address, size: u64, accesses: In<Access>, count: usize) -> Result {
    require(count > 0)?;
    accesses.list(count)?.into_iter().try_for_each(|Access { location, flags }| {
        require(location.check().is_ok() && matches!(flags, 0 | 1 | ACCESS_READ_WRITE))?;
        Ok(context()?.virtual_memory.set_access(address, size, flags)?)
    })
}

pub fn hipMemGetAccess(flags: Out<u64>, location: In<Location>, address: Address) -> Result {
    require(location.get()?.check().is_ok())?;
    flags.set(context()?.virtual_memory.mapped_at(address)?.1.into())
}
