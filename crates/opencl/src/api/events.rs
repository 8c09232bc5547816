//! Events.

use super::prelude::*;
use crate::event::{Event, StatusCallback, now};

/// A list that is not empty, of one context.
pub fn listed(count: u32, events: In<Ref<Event>>) -> Result<Vec<Shared<Event>>> {
    require(count > 0, CL_INVALID_VALUE)?;
    let events = events.list(count as usize)?.into_iter().map(Ref::get).collect::<Result<Vec<_>>>()?;
    events.iter().try_for_each(|event| require_same(&event.context, &events[0].context)).map(|()| events)
}

pub fn clWaitForEvents(count: u32, events: In<Ref<Event>>) -> Result {
    let failed: Vec<_> = listed(count, events)?.into_iter().filter(|event| !event.wait()).collect();
    failed.iter().flat_map(|event| &event.queue).for_each(|queue| _ = queue.take_failure());
    require(failed.is_empty(), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
}

pub fn clCreateUserEvent(context: Ref<Context>) -> Result<Ref<Event>> {
    Event::new(context.get()?, None, CL_COMMAND_USER).retained()
}

pub fn clSetUserEventStatus(event: Ref<Event>, status: i32) -> Result {
    let event = event.get()?;
    require(event.queue.is_none(), CL_INVALID_EVENT)?;
    require(status <= CL_COMPLETE, CL_INVALID_VALUE)?;
    require(event.advance(status, now()), CL_INVALID_OPERATION)
}

pub fn clSetEventCallback(
    event: Ref<Event>,
    status: i32,
    callback: Option<StatusCallback>,
    data: Address,
) -> Result {
    let (event, callback) =
        (event.get()?, callback.filter(|_| (CL_COMPLETE..=CL_SUBMITTED).contains(&status)));
    event.on_status(status, callback.ok_or(CL_INVALID_VALUE)?, data);
    Ok(())
}

pub fn clGetEventInfo(event: Ref<Event>, name: u32, room: u64, value: Out<u8>, size: Out<u64>) -> Result {
    let (event, reply) = (event.get()?, Reply(room, value, size));
    match name {
        CL_EVENT_COMMAND_QUEUE => reply.with(Ref::of(event.queue.as_ref())),
        CL_EVENT_CONTEXT => reply.with(event.context.handle()),
        CL_EVENT_COMMAND_TYPE => reply.with(event.command),
        CL_EVENT_COMMAND_EXECUTION_STATUS => reply.with(event.observe()),
        CL_EVENT_REFERENCE_COUNT => reply.with(event.references()),
        _ => unknown_query(),
    }
}

pub fn clGetEventProfilingInfo(
    event: Ref<Event>,
    name: u32,
    room: u64,
    value: Out<u8>,
    size: Out<u64>,
) -> Result {
    let event = event.get()?;
    let is_profiled = event.queue.as_ref().is_some_and(|queue| queue.profiles());
    require(is_profiled && event.status() == CL_COMPLETE, CL_PROFILING_INFO_NOT_AVAILABLE)?;
    Reply(room, value, size).with(event.time(match name {
        CL_PROFILING_COMMAND_QUEUED => CL_QUEUED,
        CL_PROFILING_COMMAND_SUBMIT => CL_SUBMITTED,
        CL_PROFILING_COMMAND_START => CL_RUNNING,
        CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE => CL_COMPLETE,
        _ => return unknown_query(),
    }))
}
