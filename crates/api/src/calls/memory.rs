//! Allocating and freeing linear memory.

use crate::abi::*;
use crate::context::context;
use crate::texture::ALIGNMENT;
use anywarp_driver::Kind;

const HOST_FLAGS: u32 = 0xe000_0007;
/// Coherent and not.
const CONTRARY_HOST_FLAGS: u32 = 0xc000_0000;

fn allocate(pointer: Out<Address>, size: u64, kind: Kind, flags: u32) -> Result {
    pointer.set(0)?;
    pointer.set(context()?.allocate(size, kind, flags)?)
}

pub fn hipMalloc(pointer: Out<Address>, size: u64) -> Result {
    allocate(pointer, size, Kind::Device, 0)
}

pub fn hipHostMalloc(pointer: Out<Address>, size: u64, flags: u32) -> Result {
    require(flags & !HOST_FLAGS == 0 && flags & CONTRARY_HOST_FLAGS != CONTRARY_HOST_FLAGS)?;
    allocate(pointer, size, Kind::Pinned, flags)
}

pub fn hipMallocHost(pointer: Out<Address>, size: u64) -> Result {
    hipHostMalloc(pointer, size, 0)
}

pub fn hipMallocManaged(pointer: Out<Address>, size: u64, flags: u32) -> Result {
    require(size > 0 && matches!(flags, 1 | 2))?;
    allocate(pointer, size, Kind::Managed, flags)
}

fn pitched(Size3([width, height, depth]): Size3) -> Result<PitchedPointer> {
    let pitch = width.checked_next_multiple_of(ALIGNMENT).ok_or(Status::OutOfMemory)?;
    let address = context()?.allocate(pitch.saturating_mul(height).saturating_mul(depth), Kind::Device, 0)?;
    Ok(PitchedPointer { address, pitch, width, height })
}

pub fn hipMallocPitch(pointer: Out<Address>, pitch: Out<u64>, width: u64, height: u64) -> Result {
    let (pointer, pitch) = (pointer.checked()?, pitch.checked()?);
    let made = pitched(Size3([width, height, 1]))?;
    pointer.set(made.address).and(pitch.set(made.pitch))
}

pub fn hipMalloc3D(pointer: Out<PitchedPointer>, size: Size3) -> Result {
    pointer.set_with(|| pitched(size))
}

/// As in ROCm, it frees pinned memory too.
pub fn hipFree(address: Address) -> Result {
    let context = context()?;
    if address == 0 { Ok(()) } else { Ok(context.free(address)?) }
}

pub fn hipHostRegister(address: Address, size: u64, flags: u32) -> Result {
    require(flags < 0x10)?;
    Ok(context()?.register(address, size, flags)?)
}

pub fn hipHostUnregister(address: Address) -> Result {
    require(address != 0)?;
    if context()?.unregister(address)? { Ok(()) } else { Err(Status::HostMemoryNotRegistered.into()) }
}

pub fn hipMemGetInfo(free: Out<u64>, total: Out<u64>) -> Result {
    let context = context()?;
    free.set_if_given(context.total_bytes().saturating_sub(context.used_bytes()));
    total.set_if_given(context.total_bytes());
    Ok(())
}
