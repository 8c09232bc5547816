//! Hints about managed memory. It never moves, so they are only checked and kept.

use crate::abi::*;
use crate::context::{context, device};
use anywarp_driver::Advice;

const HOST_ORDINAL: i32 = -1;
const NO_ORDINAL: i32 = -2;

/// A hint about the program's own memory is dropped.
fn keep(address: Address, size: u64, advice: Advice, value: Option<i32>) -> Result {
    require(address != 0 && size > 0)?;
    if let Some(found) = context()?.allocation(address) {
        require(size <= found.range.end - address)?;
        found.advise(address..address + size, advice, value);
    }
    Ok(())
}

fn check_ordinal(ordinal: i32) -> Result {
    if ordinal == HOST_ORDINAL { Ok(()) } else { device(ordinal).map(drop) }
}

fn ordinal_of(location: Location) -> Result<i32> {
    // The host, or one of its nodes.
    let is_on_host = (2..=4).contains(&location.ty);
    if is_on_host { Ok(HOST_ORDINAL) } else { location.check().map(|()| location.ordinal) }
}

pub fn hipMemPrefetchAsync(address: Address, size: u64, ordinal: i32, stream: Handle) -> Result {
    context()?.stream(stream).and(check_ordinal(ordinal))?;
    keep(address, size, Advice::LastPrefetch, Some(ordinal))
}

pub fn hipMemAdvise(address: Address, size: u64, advice: u32, ordinal: i32) -> Result {
    let (kind, value) = match advice {
        1 | 2 => (Advice::ReadMostly, 1),
        3 | 4 => (Advice::PreferredLocation, check_ordinal(ordinal).map(|()| ordinal)?),
        5 | 6 => (Advice::AccessedBy(ordinal), check_ordinal(ordinal).map(|()| ordinal)?),
        100 | 101 => (Advice::CoarseGrain, 1),
        _ => return Err(Status::InvalidValue.into()),
    };
    // In each pair of `hipMemoryAdvise`, the second withdraws the first.
    keep(address, size, kind, matches!(advice, 1 | 3 | 5 | 100).then_some(value))
}

pub fn hipMemPrefetchAsync_v2(
    address: Address,
    size: u64,
    location: Location,
    flags: u32,
    stream: Handle,
) -> Result {
    require(flags == 0)?;
    hipMemPrefetchAsync(address, size, ordinal_of(location)?, stream)
}

pub fn hipMemAdvise_v2(address: Address, size: u64, advice: u32, location: Location) -> Result {
    hipMemAdvise(address, size, advice, ordinal_of(location)?)
}

pub fn hipMemRangeGetAttribute(
    out: Out<i32>,
    room: u64,
    attribute: u32,
    address: Address,
    size: u64,
) -> Result {
    const MAX_BYTES: u64 = 1 << 16;
    let found = context()?.allocation(address).ok_or(Status::InvalidValue)?;
    require((1..=found.range.end - address).contains(&size))?;
    require((4..=MAX_BYTES).contains(&room) && room.is_multiple_of(4))?;
    let advice = |kind| found.advice(address..address + size, kind);
    let mut values = match attribute {
        1 => vec![advice(Advice::ReadMostly).unwrap_or(0)],
        2 => Vec::from_iter(advice(Advice::PreferredLocation)),
        3 => {
            [0, HOST_ORDINAL].into_iter().filter_map(|ordinal| advice(Advice::AccessedBy(ordinal))).collect()
        }
        4 => Vec::from_iter(advice(Advice::LastPrefetch)),
        100 => vec![advice(Advice::CoarseGrain).unwrap_or(found.is_device_only().into())],
        _ => return Err(Status::InvalidValue.into()),
    };
    values.resize(room as usize / 4, NO_ORDINAL);
    out.set_all(&values)
}

pub fn hipMemRangeGetAttributes(
    outs: In<Out<i32>>,
    rooms: In<u64>,
    attributes: In<u32>,
    count: usize,
    address: Address,
    size: u64,
) -> Result {
    require(count > 0)?;
    (0..count).try_for_each(|index| {
        hipMemRangeGetAttribute(outs.at(index)?, rooms.at(index)?, attributes.at(index)?, address, size)
    })
}

pub fn hipStreamAttachMemAsync(stream: Handle, address: Address, size: u64) -> Result {
    let context = context()?;
    context.stream(stream)?;
    require(address != 0 && context.allocation(address).is_none_or(|found| size <= found.range.end - address))
}
