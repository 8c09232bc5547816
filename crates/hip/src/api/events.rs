//! Events. One is passed when the host sees that the work before it is done.

use crate::abi::*;
use crate::context::context;
use crate::handles::lock;
use crate::stream::{Event, take_failure};
use anywarp_runtime::QueueEvent;
use std::sync::{Arc, Mutex};

const DISABLE_TIMING: u32 = 2;
const KNOWN_FLAGS: u32 = 0xe000_0007;

fn event(handle: Handle) -> Result<Arc<Event>> {
    Ok(context()?.events.get(handle).ok_or(Status::InvalidHandle)?)
}

/// Where it was last recorded.
pub(super) fn mark(handle: Handle) -> Result<Option<QueueEvent>> {
    Ok(lock(&event(handle)?.mark).clone())
}

pub fn hipEventCreate(event: Out<Handle>) -> Result {
    hipEventCreateWithFlags(event, 0)
}

pub fn hipEventCreateWithFlags(event: Out<Handle>, flags: u32) -> Result {
    require(flags & !KNOWN_FLAGS == 0)?;
    event.set_with(|| {
        Ok(context()?.events.add(Event { is_timed: flags & DISABLE_TIMING == 0, mark: Mutex::new(None) }))
    })
}

pub fn hipEventDestroy(event: Handle) -> Result {
    Ok(context()?.events.remove(event).map(drop).ok_or(Status::InvalidHandle)?)
}

pub fn hipEventRecord(handle: Handle, stream: Handle) -> Result {
    let event = event(handle)?;
    *lock(&event.mark) = Some(context()?.streams.ordered(stream)?.queue.mark());
    Ok(())
}

pub fn hipEventQuery(event: Handle) -> Result {
    if mark(event)?.is_some_and(|mark| mark.time().is_none()) {
        Err(Status::NotReady.into())
    } else {
        take_failure()
    }
}

pub fn hipEventSynchronize(event: Handle) -> Result {
    mark(event)?.as_ref().map(QueueEvent::wait);
    take_failure()
}

pub fn hipEventElapsedTime(milliseconds: Out<f32>, start: Handle, stop: Handle) -> Result {
    let timed = |handle| {
        let is_timed = event(handle)?.is_timed;
        Result::Ok(mark(handle)?.filter(|_| is_timed).ok_or(Status::InvalidHandle)?)
    };
    milliseconds.set_with(|| {
        let (start, stop) = timed(start)?.time().zip(timed(stop)?.time()).ok_or(Status::NotReady)?;
        // One of the two is 0.
        Ok(((stop - start).as_secs_f32() - (start - stop).as_secs_f32()) * 1e3)
    })
}
