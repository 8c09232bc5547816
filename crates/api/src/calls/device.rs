//! The device, its settings and its one context.

use crate::abi::*;
use crate::context::{context, device};
use crate::host::dialect;
use anywarp_amdgpu::DYNAMIC_STACK_BYTES;
use std::sync::atomic::Ordering::Relaxed;

const CONTEXT: Handle = 1;
const BUS_ID: &str = "0000:00:00.0";
/// Asks for the function in which stream 0 is the thread's own.
const PER_THREAD: u64 = 2;
const LIMIT_STACK: u32 = 0;
const LIMIT_HEAP: u32 = 2;
/// ROCm's own limit.
const MAX_STACK_BYTES: u64 = 128 << 10;

pub fn hipInit(flags: u32) -> Result {
    require(flags == 0)?;
    context().map(drop)
}

pub fn hipRuntimeGetVersion(version: Out<u32>) -> Result {
    version.set(match dialect() {
        Dialect::Rocm5 => 50_700_000,
        Dialect::Rocm6 => 60_200_000,
        Dialect::Rocm7 | Dialect::Cuda => 70_000_000,
    })
}

pub fn hipGetDeviceCount(count: Out<i32>) -> Result {
    count.set(context().is_ok().into())?;
    hipInit(0)
}

pub fn hipGetDevice(ordinal: Out<i32>) -> Result {
    hipDeviceGet(ordinal, 0)
}

pub fn hipSetDevice(ordinal: i32) -> Result {
    device(ordinal).map(drop)
}

pub fn hipDeviceGet(out: Out<i32>, ordinal: i32) -> Result {
    out.set_with(|| device(ordinal).map(|_| ordinal))
}

pub fn hipChooseDevice(ordinal: Out<i32>, wanted: In<u8>) -> Result {
    wanted.get().and_then(|_| hipGetDevice(ordinal))
}

pub fn hipGetDeviceProperties(block: Out<u8>, ordinal: i32) -> Result {
    block.checked()?.set_all(&device(ordinal)?.property_block(Dialect::Rocm5))
}

pub fn hipGetDevicePropertiesR0600(block: Out<u8>, ordinal: i32) -> Result {
    block.checked()?.set_all(&device(ordinal)?.property_block(Dialect::Rocm6))
}

pub fn hipDeviceGetAttribute(value: Out<i32>, attribute: u32, ordinal: i32) -> Result {
    value.set_with(|| Ok(device(ordinal)?.attribute(attribute).ok_or(Status::InvalidValue)?))
}

pub fn hipDeviceGetName(name: Out<u8>, room: i32, ordinal: i32) -> Result {
    name.set_text(&device(ordinal)?.name(), room)
}

pub fn hipDeviceGetUuid(id: Out<[u8; 16]>, ordinal: i32) -> Result {
    id.set_with(|| device(ordinal).map(|_| *b"anywarp-device-0"))
}

pub fn hipDeviceGetPCIBusId(id: Out<u8>, room: i32, ordinal: i32) -> Result {
    device(ordinal).and_then(|_| id.set_text(BUS_ID, room))
}

pub fn hipDeviceGetByPCIBusId(ordinal: Out<i32>, id: CText) -> Result {
    require(id.get()? == BUS_ID).and_then(|()| hipGetDevice(ordinal))
}

pub fn hipDeviceComputeCapability(major: Out<u32>, minor: Out<u32>, ordinal: i32) -> Result {
    let version = device(ordinal)?.target.name().version();
    major.set(version[0]).and(minor.set(version[1]))
}

pub fn hipDeviceTotalMem(bytes: Out<u64>, ordinal: i32) -> Result {
    bytes.set_with(|| Ok(device(ordinal)?.total_bytes()))
}

pub fn hipDeviceSynchronize() -> Result {
    Ok(context()?.synchronize()?)
}

pub fn hipDeviceReset() -> Result {
    context().map(|context| context.reset())
}

/// They choose how the host waits, and change no result.
pub fn hipSetDeviceFlags(flags: u32) -> Result {
    require(flags < 0x20 && (flags & 7).count_ones() <= 1)?;
    context().map(|context| context.flags.store(flags, Relaxed))
}

pub fn hipGetDeviceFlags(flags: Out<u32>) -> Result {
    flags.set(context()?.flags.load(Relaxed))
}

pub fn hipDeviceGetLimit(value: Out<u64>, limit: u32) -> Result {
    value.set_with(|| match limit {
        LIMIT_STACK => Ok((DYNAMIC_STACK_BYTES + context()?.extra_stack_bytes.load(Relaxed)).into()),
        LIMIT_HEAP => Ok(context()?.heap_bytes.load(Relaxed)),
        _ => Err(Status::UnsupportedLimit.into()),
    })
}

pub fn hipDeviceSetLimit(limit: u32, value: u64) -> Result {
    let context = context()?;
    match limit {
        LIMIT_STACK => {
            require(value <= MAX_STACK_BYTES)?;
            let extra_bytes = (value as u32).next_multiple_of(16).saturating_sub(DYNAMIC_STACK_BYTES);
            context.extra_stack_bytes.store(extra_bytes, Relaxed);
        }
        LIMIT_HEAP => {
            require(value <= context.total_bytes())?;
            context.device.set_heap_limit(value);
            context.heap_bytes.store(value, Relaxed);
        }
        _ => return Err(Status::UnsupportedLimit.into()),
    }
    Ok(())
}

/// A name that has several layouts gets the one of `version`, which is 100 times the major version plus the minor.
pub fn hipGetProcAddress(
    name: CText,
    function: Out<Address>,
    version: i32,
    flags: u64,
    outcome: Out<u32>,
) -> Result {
    let name = name.get()?;
    let suffixes = [(flags == PER_THREAD).then_some("_spt"), (version >= 600).then_some("R0600"), Some("")];
    let found = suffixes
        .into_iter()
        .flatten()
        .find_map(|suffix| crate::exports::hip::address_of(&format!("{name}{suffix}")));
    function.set(found.unwrap_or(0))?;
    outcome.set_if_given(found.is_none().into());
    require(found.is_some())
}

pub fn hipGetDriverEntryPoint(name: CText, function: Out<Address>, flags: u64, outcome: Out<u32>) -> Result {
    let flags = if flags == 0 && crate::stream::is_per_thread() { PER_THREAD } else { flags };
    hipGetProcAddress(name, function, 700, flags, outcome)
}

// AMD's GPUs ignore these preferences too.

pub fn hipDeviceSetCacheConfig(preference: u32) -> Result {
    require(preference < 4)
}

pub fn hipDeviceGetCacheConfig(preference: Out<u32>) -> Result {
    preference.set(0)
}

pub fn hipDeviceSetSharedMemConfig(bank_size: u32) -> Result {
    require(bank_size < 3)
}

pub fn hipDeviceGetSharedMemConfig(bank_size: Out<u32>) -> Result {
    const FOUR_BYTES: u32 = 1;
    bank_size.set(FOUR_BYTES)
}

pub fn hipDeviceCanAccessPeer(can: Out<i32>, ordinal: i32, peer: i32) -> Result {
    can.set_with(|| device(ordinal).and(device(peer)).map(|_| 0))
}

pub fn hipDeviceEnablePeerAccess() -> Result {
    Err(Status::InvalidDevice.into())
}

pub fn hipDeviceDisablePeerAccess() -> Result {
    Err(Status::InvalidDevice.into())
}

pub fn hipCtxCreate(out: Out<Handle>, _flags: u32, ordinal: i32) -> Result {
    hipDevicePrimaryCtxRetain(out, ordinal)
}

pub fn hipDevicePrimaryCtxRetain(out: Out<Handle>, ordinal: i32) -> Result {
    out.set_with(|| device(ordinal).map(|_| CONTEXT))
}

pub fn hipDevicePrimaryCtxGetState(ordinal: i32, flags: Out<u32>, is_active: Out<i32>) -> Result {
    device(ordinal)?;
    flags.set_if_given(0);
    is_active.set_if_given(1);
    Ok(())
}

pub fn hipCtxGetCurrent(out: Out<Handle>) -> Result {
    out.set_if_given(CONTEXT);
    hipInit(0)
}

pub fn hipCtxPushCurrent(handle: Handle) -> Result {
    if handle <= CONTEXT { Ok(()) } else { Err(Status::InvalidContext.into()) }
}

// Host code that converts `_Float16` links to these two.

pub fn __gnu_h2f_ieee(bits: u16) -> f32 {
    half::f16::from_bits(bits).to_f32()
}

pub fn __gnu_f2h_ieee(value: f32) -> u16 {
    half::f16::from_f32(value).to_bits()
}
