//! Questions about an address.

use crate::abi::*;
use crate::context::context;
use crate::host::dialect;
use anywarp_driver::Allocation;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// The one attribute that can be set.
const SYNC_MEMOPS: u32 = 6;

fn allocation(address: Address) -> Result<Arc<Allocation>> {
    Ok(context()?.allocation(address).ok_or(Status::InvalidValue)?)
}

fn on_host(address: Address) -> Result<Arc<Allocation>> {
    let found = allocation(address)?;
    require(!found.is_device_only()).map(|()| found)
}

pub(crate) fn attributes(address: Address) -> Result<PointerAttributes> {
    let found = allocation(address)?;
    let memory_type = match (found.is_device_only(), found.is_managed()) {
        (true, _) => MemoryType::Device,
        (_, true) => MemoryType::Managed,
        _ => MemoryType::Host,
    };
    Ok(PointerAttributes {
        memory_type: memory_type.number(dialect()),
        device: 0,
        device_pointer: found.on_device(address).unwrap_or(0),
        host_pointer: found.on_host(address).unwrap_or(0),
        is_managed: found.is_managed().into(),
        flags: found.flags,
    })
}

pub fn hipPointerGetAttributes(out: Out<PointerAttributes>, address: Address) -> Result {
    const NO_DEVICE: i32 = -2;
    require(address != 0)?;
    out.set(match attributes(address) {
        Err(Failure { status: Status::InvalidValue, .. }) if dialect() != Dialect::Rocm5 => {
            PointerAttributes { device: NO_DEVICE, ..Default::default() }
        }
        found => found?,
    })
}

/// Each answer is as wide as ROCm's, since a program's variable may be no wider.
pub fn hipPointerGetAttribute(out: Out<u64>, attribute: u32, address: Address) -> Result {
    let (all, found) = (attributes(address)?, allocation(address)?);
    let (word, flag) = (out.cast::<u32>(), out.cast::<u8>());
    match attribute {
        2 => word.set(all.memory_type),
        3 => out.set(all.device_pointer),
        4 => require(all.host_pointer != 0).and_then(|()| out.set(all.host_pointer)),
        SYNC_MEMOPS => flag.set(found.syncs_transfers.load(Relaxed).into()),
        7 => word.set(found.id as u32),
        8 => flag.set(found.is_managed().into()),
        9 => word.set(all.device as u32),
        11 => out.set(found.range.start),
        12 => word.set(
            found
                .size()
                .try_into()
                .map_err(|_| Status::NotSupported.because("the size has more than 32 bits"))?,
        ),
        13 => flag.set((all.device_pointer != 0).into()),
        1..=17 => Err(Status::NotSupported.because(format!("attribute {attribute} is not supported"))),
        _ => Err(Status::InvalidValue.into()),
    }
}

pub fn hipPointerSetAttribute(value: In<u32>, attribute: u32, address: Address) -> Result {
    let syncs = value.get()? != 0;
    require(attribute == SYNC_MEMOPS && address != 0)?;
    context()?.allocation(address).ok_or(Status::InvalidDevicePointer)?.syncs_transfers.store(syncs, Relaxed);
    Ok(())
}

pub fn hipDrvPointerGetAttributes(
    count: u32,
    attributes: In<u32>,
    outs: In<Out<u64>>,
    address: Address,
) -> Result {
    require(count > 0)?;
    (0..count as usize)
        .try_for_each(|index| hipPointerGetAttribute(outs.at(index)?, attributes.at(index)?, address))
}

pub fn hipMemGetAddressRange(start: Out<Address>, size: Out<u64>, address: Address) -> Result {
    let found = context()?.allocation(address).ok_or(Status::NotFound)?;
    start.set_if_given(found.range.start);
    size.set_if_given(found.size());
    Ok(())
}

pub fn hipMemPtrGetInfo(address: Address, size: Out<u64>) -> Result {
    size.set(allocation(address)?.size())
}

pub fn hipHostGetDevicePointer(pointer: Out<Address>, address: Address, flags: u32) -> Result {
    require(flags == 0)?;
    pointer.set_with(|| Ok(on_host(address)?.on_device(address)?))
}

pub fn hipHostGetFlags(flags: Out<u32>, address: Address) -> Result {
    flags.set(on_host(address)?.flags)
}
