//! Events.

use crate::abi::*;
use crate::context::context;
use anywarp_driver::Event;
use std::sync::Arc;

const DISABLE_TIMING: u32 = 2;
pub(super) const EXTERNAL: u32 = 1;
const INTERPROCESS: u32 = 4;
/// How far its writes are made visible. At most one is given.
const RELEASE_FLAGS: u32 = 0xe000_0000;
const KNOWN_FLAGS: u32 = RELEASE_FLAGS | 7;

pub(crate) fn event(handle: Handle) -> Result<Arc<Event>> {
    Ok(context()?.events.get(handle).ok_or(Status::InvalidHandle)?)
}

pub fn hipEventCreate(event: Out<Handle>) -> Result {
    hipEventCreateWithFlags(event, 0)
}

pub fn hipEventCreateWithFlags(event: Out<Handle>, flags: u32) -> Result {
    require(flags & !KNOWN_FLAGS == 0 && (flags & RELEASE_FLAGS).count_ones() <= 1)?;
    require(flags & (INTERPROCESS | DISABLE_TIMING) != INTERPROCESS)?;
    event.set_with(|| Ok(context()?.events.add(Event::new(flags & DISABLE_TIMING == 0))))
}

pub fn hipEventDestroy(event: Handle) -> Result {
    Ok(context()?.events.remove(event).map(drop).ok_or(Status::InvalidHandle)?)
}

pub fn hipEventRecord(handle: Handle, stream: Handle) -> Result {
    hipEventRecordWithFlags(handle, stream, 0)
}

pub fn hipEventRecordWithFlags(handle: Handle, stream: Handle, flags: u32) -> Result {
    let context = context()?;
    require(flags <= EXTERNAL)?;
    Ok(context.record_event(&event(handle)?, &context.stream(stream)?, flags == EXTERNAL)?)
}

pub fn hipEventQuery(handle: Handle) -> Result {
    if event(handle)?.query()? { Ok(()) } else { Err(Status::NotReady.into()) }
}

pub fn hipEventSynchronize(handle: Handle) -> Result {
    Ok(context()?.synchronize_event(&*event(handle)?)?)
}

pub fn hipEventElapsedTime(milliseconds: Out<f32>, start: Handle, stop: Handle) -> Result {
    milliseconds.set_with(|| {
        let (start, stop) = event(start)?.time()?.zip(event(stop)?.time()?).ok_or(Status::NotReady)?;
        // One of the two is 0.
        Ok(((stop - start).as_secs_f32() - (start - stop).as_secs_f32()) * 1e3)
    })
}
