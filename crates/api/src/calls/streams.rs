//! Streams, and host functions and words of memory in them.

use super::events::{EXTERNAL, event};
use crate::abi::*;
use crate::context::context;
use crate::stream::{NULL_STREAM, untold_failure};
use crate::transfer::When;
use anywarp_driver::graph::Work;
use anywarp_driver::{Comparison, StreamOptions};
use anywarp_runtime::Command;
use std::sync::Arc;

const NON_BLOCKING: u32 = 1;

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
    let priority = priority.clamp(PRIORITIES[1], PRIORITIES[0]);
    let options = StreamOptions { is_non_blocking: flags == NON_BLOCKING, priority, ..Default::default() };
    stream.set_with(|| Ok(context()?.streams.create(options)?))
}

pub fn hipExtStreamCreateWithCUMask(stream: Out<Handle>, words: u32, mask: In<u32>) -> Result {
    let stream = stream.checked().map_err(|_| Status::InvalidHandle)?;
    require(words > 0)?;
    let options = StreamOptions { unit_mask: mask.list(words as usize)?, ..Default::default() };
    stream.set(context()?.streams.create(options)?)
}

pub fn hipExtStreamGetCUMask(stream: Handle, words: u32, mask: Out<u32>) -> Result {
    let context = context()?;
    let units = context.units();
    require(words >= units.div_ceil(u32::BITS))?;
    let all: Vec<u32> =
        (0..units).step_by(32).map(|first| u32::MAX >> (first + 32).saturating_sub(units)).collect();
    let stream = context.stream(stream)?;
    let own: Vec<u32> = all.iter().zip(&stream.options.unit_mask).map(|(all, own)| all & own).collect();
    mask.set_all(if own.iter().all(|&word| word == 0) { &all } else { &own })
}

pub fn hipDeviceGetStreamPriorityRange(least: Out<i32>, greatest: Out<i32>) -> Result {
    least.set_if_given(PRIORITIES[0]);
    greatest.set_if_given(PRIORITIES[1]);
    Ok(())
}

pub fn hipStreamDestroy(stream: Handle) -> Result {
    if stream == NULL_STREAM {
        Err(Status::InvalidHandle.into())
    } else {
        Ok(context()?.streams.destroy(stream)?)
    }
}

pub fn hipStreamGetFlags(stream: Handle, flags: Out<u32>) -> Result {
    flags.set(context()?.stream(stream)?.options.is_non_blocking.into())
}

pub fn hipStreamGetPriority(stream: Handle, priority: Out<i32>) -> Result {
    priority.set(context()?.stream(stream)?.options.priority)
}

pub fn hipStreamGetDevice(stream: Handle, ordinal: Out<i32>) -> Result {
    context()?.stream(stream).and_then(|_| ordinal.set(0))
}

pub fn hipGetStreamDeviceId(stream: Handle) -> i32 {
    context().and_then(|context| context.stream(stream)).map_or(-1, |_| 0)
}

pub fn hipStreamGetId(stream: Handle, id: Out<u64>) -> Result {
    id.set(context()?.stream(stream)?.id)
}

pub fn hipStreamQuery(stream: Handle) -> Result {
    let context = context()?;
    if context.streams.query(&*context.stream(stream)?)? { Ok(()) } else { Err(Status::NotReady.into()) }
}

pub fn hipStreamSynchronize(stream: Handle) -> Result {
    let context = context()?;
    Ok(context.synchronize_stream(&*context.stream(stream)?)?)
}

pub fn hipStreamWaitEvent(stream: Handle, handle: Handle, flags: u32) -> Result {
    let context = context()?;
    let (stream, event) = (context.stream(stream)?, event(handle)?);
    require(flags <= EXTERNAL)?;
    Ok(context.wait_for_event(&stream, &event, flags == EXTERNAL)?)
}

fn host_work(call: impl Fn() + Send + Sync + 'static) -> Work {
    Work::Host(Command::call(move || {
        crate::context::context_if_open().inspect(|context| context.device.tell_host());
        call();
        Ok(())
    }))
}

pub fn hipStreamAddCallback(stream: Handle, callback: StreamCallback, data: Address, flags: u32) -> Result {
    let callback = callback.filter(|_| flags == 0).ok_or(Status::InvalidValue)?;
    When::Queued(stream).submit(
        context()?,
        host_work(move || callback(stream, untold_failure(), data)),
        || Arc::new(()),
    )
}

pub(crate) fn call(node: HostNode, when: When) -> Result {
    let function = node.function.ok_or(Status::InvalidValue)?;
    when.submit(context()?, host_work(move || function(node.data)), || Arc::new(node))
}

pub fn hipLaunchHostFunc(stream: Handle, function: HostFunction, data: Address) -> Result {
    call(HostNode { function, data }, When::Queued(stream))
}

fn write_value(stream: Handle, address: Address, value: &[u8]) -> Result {
    let context = context()?;
    Ok(context.write_value(&*context.stream(stream)?, address, value)?)
}

pub fn hipStreamWriteValue32(stream: Handle, address: Address, value: u32) -> Result {
    write_value(stream, address, &value.to_le_bytes())
}

pub fn hipStreamWriteValue64(stream: Handle, address: Address, value: u64) -> Result {
    write_value(stream, address, &value.to_le_bytes())
}

fn wait_for_value(
    stream: Handle,
    address: Address,
    bytes: usize,
    flags: u32,
    value_and_mask: [u64; 2],
) -> Result {
    let context = context()?;
    let comparisons = [Comparison::AtLeast, Comparison::Equal, Comparison::And, Comparison::Nor];
    let comparison = *comparisons.get(flags as usize).ok_or(Status::InvalidValue)?;
    Ok(context.wait_for_value(&*context.stream(stream)?, address, bytes, comparison, value_and_mask)?)
}

pub fn hipStreamWaitValue32(stream: Handle, address: Address, value: u32, flags: u32, mask: u32) -> Result {
    wait_for_value(stream, address, 4, flags, [value.into(), mask.into()])
}

pub fn hipStreamWaitValue64(stream: Handle, address: Address, value: u64, flags: u32, mask: u64) -> Result {
    wait_for_value(stream, address, 8, flags, [value, mask])
}

pub fn hipStreamBatchMemOp(stream: Handle, count: u32, operations: In<WordOperation>, flags: u32) -> Result {
    const MAX_OPERATIONS: u32 = 256;
    // `hipStreamBatchMemOpType`.
    const WAIT_32: u32 = 1;
    const WRITE_32: u32 = 2;
    const WAIT_64: u32 = 4;
    const WRITE_64: u32 = 5;
    require((1..=MAX_OPERATIONS).contains(&count) && flags == 0)?;
    let operations = operations.list(count as usize)?;
    operations.into_iter().try_for_each(|WordOperation { kind, address, value, flags, .. }| match kind {
        WAIT_32 => hipStreamWaitValue32(stream, address, value as u32, flags, u32::MAX),
        WRITE_32 => hipStreamWriteValue32(stream, address, value as u32),
        WAIT_64 => hipStreamWaitValue64(stream, address, value, flags, u64::MAX),
        WRITE_64 => hipStreamWriteValue64(stream, address, value),
        _ => Err(Status::InvalidValue.into()),
    })
}
