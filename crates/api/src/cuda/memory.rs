//! Pointers, copies and fills.

use super::layouts::PointerFacts;
use crate::abi::*;
use crate::calls::copies::{hipMemcpy, hipMemcpyAsync};
use crate::calls::graph_nodes::fill_rows;
use crate::calls::pointers::attributes;
use crate::calls::streams::{hipStreamWaitValue32, hipStreamWaitValue64};
use crate::context::context;
use crate::transfer::{NOW, When};
use std::sync::atomic::Ordering::Relaxed;

pub fn cudaPointerGetAttributes(out: Out<PointerFacts>, address: Address) -> Result {
    const MANAGED: u32 = 3;
    const NO_DEVICE: i32 = -2;
    context()?;
    let unregistered = PointerAttributes { device: NO_DEVICE, host_pointer: address, ..Default::default() };
    let PointerAttributes { memory_type, device, device_pointer, host_pointer, is_managed, .. } =
        attributes(address).unwrap_or(unregistered);
    out.set(PointerFacts {
        memory_type: if is_managed != 0 { MANAGED } else { memory_type },
        device,
        device_pointer,
        host_pointer,
    })
}

pub fn cuPointerGetAttribute(out: Out<u64>, attribute: u32, address: Address) -> Result {
    let (all, word) = (attributes(address)?, out.cast::<u32>());
    let found = context()?.allocation(address).ok_or(Status::InvalidValue)?;
    match attribute {
        1 => super::contexts::cuCtxGetCurrent(out),
        6 => word.set(found.syncs_transfers.load(Relaxed).into()),
        7 => out.set(found.id),
        8 => word.set(all.is_managed),
        12 => out.set(found.size()),
        13 => word.set((all.device_pointer != 0).into()),
        _ => crate::calls::pointers::hipPointerGetAttribute(out, attribute, address),
    }
}

/// Memory that CUDA does not know is no error here, and gets zeros.
pub fn cuPointerGetAttributes(
    count: u32,
    attributes: In<u32>,
    outs: In<Out<u64>>,
    address: Address,
) -> Result {
    const OF_64_BITS: [u32; 7] = [1, 3, 4, 7, 11, 12, 17];
    (0..count as usize).try_for_each(|index| {
        let (attribute, out) = (attributes.at(index)?, outs.at(index)?);
        cuPointerGetAttribute(out, attribute, address).or_else(|failure| match failure.status {
            Status::InvalidValue if OF_64_BITS.contains(&attribute) => out.set(0),
            Status::InvalidValue => out.cast::<u32>().set(0),
            _ => Err(failure),
        })
    })
}

pub fn cuMemcpy(to: Address, from: Address, size: u64) -> Result {
    hipMemcpy(to, from, size, Direction::INFERRED)
}

pub fn cuMemcpyAsync(to: Address, from: Address, size: u64, stream: Handle) -> Result {
    hipMemcpyAsync(to, from, size, Direction::INFERRED, stream)
}

pub fn cuMemcpyPeer(to: Address, _: Handle, from: Address, _: Handle, size: u64) -> Result {
    cuMemcpy(to, from, size)
}

pub fn cuMemcpyPeerAsync(
    to: Address,
    _: Handle,
    from: Address,
    _: Handle,
    size: u64,
    stream: Handle,
) -> Result {
    cuMemcpyAsync(to, from, size, stream)
}

fn rows(
    element_bytes: u32,
    address: Address,
    pitch: u64,
    value: u32,
    [width, height]: [u64; 2],
    when: When,
) -> Result {
    fill_rows(FillNode { address, element_bytes, height, pitch, value, width }, when)
}

pub fn cuMemsetD2D8(address: Address, pitch: u64, value: u32, width: u64, height: u64) -> Result {
    rows(1, address, pitch, value, [width, height], NOW)
}

pub fn cuMemsetD2D16(address: Address, pitch: u64, value: u32, width: u64, height: u64) -> Result {
    rows(2, address, pitch, value, [width, height], NOW)
}

pub fn cuMemsetD2D32(address: Address, pitch: u64, value: u32, width: u64, height: u64) -> Result {
    rows(4, address, pitch, value, [width, height], NOW)
}

pub fn cuMemsetD2D8Async(
    address: Address,
    pitch: u64,
    value: u32,
    width: u64,
    height: u64,
    stream: Handle,
) -> Result {
    rows(1, address, pitch, value, [width, height], When::Queued(stream))
}

pub fn cuMemsetD2D16Async(
    address: Address,
    pitch: u64,
    value: u32,
    width: u64,
    height: u64,
    stream: Handle,
) -> Result {
    rows(2, address, pitch, value, [width, height], When::Queued(stream))
}

pub fn cuMemsetD2D32Async(
    address: Address,
    pitch: u64,
    value: u32,
    width: u64,
    height: u64,
    stream: Handle,
) -> Result {
    rows(4, address, pitch, value, [width, height], When::Queued(stream))
}

pub fn cuStreamWaitValue32(stream: Handle, address: Address, value: u32, flags: u32) -> Result {
    hipStreamWaitValue32(stream, address, value, flags, u32::MAX)
}

pub fn cuStreamWaitValue64(stream: Handle, address: Address, value: u64, flags: u32) -> Result {
    hipStreamWaitValue64(stream, address, value, flags, u64::MAX)
}
