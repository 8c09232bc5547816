//! Streams, and host functions in them.

use crate::abi::*;
use crate::context::context;
use crate::stream::{NON_BLOCKING, peek_failure, take_failure};

/// The least and the greatest. They are only kept.
const PRIORITIES: [i32; 2] = [1, -1];

pub fn hipStreamCreate(stream: Out<Handle>) -> Result {
    hipStreamCreateWithFlags(stream, 0)
}

pub fn hipStreamCreateWithFlags(stream: Out<Handle>, flags: u32) -> Result {
    hipStreamCreateWithPriority(stream, flags, 0)
}

pub fn hipStreamCreateWithPriority(stream: Out<Handle>, flags: u32, priority: i32) -> Result {
    require(flags <= NON_BLOCKING)?;
    stream.set_with(|| context()?.streams.create(flags, priority.clamp(PRIORITIES[1], PRIORITIES[0])))
}

pub fn hipDeviceGetStreamPriorityRange(least: Out<i32>, greatest: Out<i32>) -> Result {
    least.set_if_given(PRIORITIES[0]);
    greatest.set_if_given(PRIORITIES[1]);
    Ok(())
}

pub fn hipStreamDestroy(stream: Handle) -> Result {
    context()?.streams.destroy(stream)
}

pub fn hipStreamGetFlags(stream: Handle, flags: Out<u32>) -> Result {
    flags.set(context()?.streams.get(stream)?.flags)
}

pub fn hipStreamGetPriority(stream: Handle, priority: Out<i32>) -> Result {
    priority.set(context()?.streams.get(stream)?.priority)
}

pub fn hipStreamGetDevice(stream: Handle, ordinal: Out<i32>) -> Result {
    context()?.streams.get(stream).and_then(|_| ordinal.set(0))
}

pub fn hipGetStreamDeviceId(stream: Handle) -> i32 {
    context().and_then(|context| context.streams.get(stream)).map_or(-1, |_| 0)
}

pub fn hipStreamQuery(stream: Handle) -> Result {
    let streams = &context()?.streams;
    let is_null = stream == crate::stream::NULL_STREAM;
    let stream = streams.get(stream)?;
    let is_idle = stream.queue.is_idle() && (!is_null || streams.ahead_of(&stream).is_empty());
    if is_idle { take_failure() } else { Err(Status::NotReady.into()) }
}

pub fn hipStreamSynchronize(stream: Handle) -> Result {
    context()?.streams.ordered(stream)?.synchronize()
}

pub fn hipStreamWaitEvent(stream: Handle, event: Handle, flags: u32) -> Result {
    let (stream, mark) = (context()?.streams.get(stream)?, super::events::mark(event)?);
    require(flags == 0)?;
    mark.into_iter().for_each(|mark| stream.queue.wait_for(mark));
    Ok(())
}

pub(super) fn call_in(stream: Handle, work: impl FnOnce() + Send + 'static) -> Result {
    context()?.streams.ordered(stream)?.queue.call(|| {
        work();
        Ok(())
    });
    Ok(())
}

pub fn hipStreamAddCallback(stream: Handle, callback: StreamCallback, data: Address, flags: u32) -> Result {
    let callback = callback.filter(|_| flags == 0).ok_or(Status::InvalidValue)?;
    call_in(stream, move || callback(stream, peek_failure(), data))
}

pub fn hipLaunchHostFunc(stream: Handle, function: HostFunction, data: Address) -> Result {
    let function = function.ok_or(Status::InvalidValue)?;
    call_in(stream, move || function(data))
}

/// No capture can begin, and libraries ask this before they do ordinary work.
pub fn hipStreamIsCapturing(stream: Handle, state: Out<u32>) -> Result {
    context()?.streams.get(stream).and_then(|_| state.set(0))
}

pub fn hipStreamGetCaptureInfo(stream: Handle, state: Out<u32>) -> Result {
    hipStreamIsCapturing(stream, state)
}
