//! Command queues, and the commands that only order others.

use super::prelude::*;
use crate::event::Event;
use crate::memory::Memory;

fn create(
    context: Ref<Context>,
    device: Ref<Device>,
    flags: u64,
    properties: Properties,
) -> Result<Ref<Queue>> {
    let (context, _) = (context.get()?, device.get()?);
    require(flags < 2 * CL_QUEUE_ON_DEVICE_DEFAULT, CL_INVALID_VALUE)?;
    require(flags & !CL_QUEUE_PROFILING_ENABLE == 0, CL_INVALID_QUEUE_PROPERTIES)?;
    Object::create(Queue::new(context, flags, properties)?)
}

pub fn clCreateCommandQueue(context: Ref<Context>, device: Ref<Device>, flags: u64) -> Result<Ref<Queue>> {
    create(context, device, flags, Properties(Vec::new()))
}

pub fn clCreateCommandQueueWithProperties(
    context: Ref<Context>,
    device: Ref<Device>,
    properties: In<u64>,
) -> Result<Ref<Queue>> {
    let properties = Properties::read(properties, &[CL_QUEUE_PROPERTIES, CL_QUEUE_SIZE], CL_INVALID_VALUE)?;
    create(context, device, properties.get(CL_QUEUE_PROPERTIES).unwrap_or(0), properties)
}

pub fn clGetCommandQueueInfo(
    queue: Ref<Queue>,
    name: u32,
    room: u64,
    value: Out<u8>,
    size: Out<u64>,
) -> Result {
    let (queue, reply) = (queue.get()?, Reply(room, value, size));
    match name {
        CL_QUEUE_CONTEXT => reply.with(queue.context.handle()),
        CL_QUEUE_DEVICE => reply.with(queue.context.device.handle()),
        CL_QUEUE_REFERENCE_COUNT => reply.with(queue.references()),
        CL_QUEUE_PROPERTIES => reply.with(queue.flags),
        CL_QUEUE_PROPERTIES_ARRAY => reply.list(queue.properties.0.iter().copied()),
        CL_QUEUE_DEVICE_DEFAULT => reply.with(Ref::<Queue>::NULL),
        CL_QUEUE_SIZE => Err(CL_INVALID_COMMAND_QUEUE.into()),
        _ => unknown_query(),
    }
}

pub fn clFinish(queue: Ref<Queue>) -> Result {
    queue.get()?.finish()
}

pub fn clEnqueueMarkerWithWaitList(
    queue: Ref<Queue>,
    count: u32,
    awaited: In<Ref<Event>>,
    event: Out<Ref<Event>>,
) -> Result {
    Command::new(queue, CL_COMMAND_MARKER, Events(count, awaited, event))?.run(|| Ok(()))
}

pub fn clEnqueueBarrierWithWaitList(
    queue: Ref<Queue>,
    count: u32,
    awaited: In<Ref<Event>>,
    event: Out<Ref<Event>>,
) -> Result {
    Command::new(queue, CL_COMMAND_BARRIER, Events(count, awaited, event))?.run(|| Ok(()))
}

pub fn clEnqueueMarker(queue: Ref<Queue>, event: Out<Ref<Event>>) -> Result {
    clEnqueueMarkerWithWaitList(queue, 0, In::NULL, event.checked()?)
}

pub fn clEnqueueWaitForEvents(queue: Ref<Queue>, count: u32, awaited: In<Ref<Event>>) -> Result {
    queue.get()?;
    super::events::listed(count, awaited)?;
    clEnqueueBarrierWithWaitList(queue, count, awaited, Out::NULL)
}

/// All memory stays on the one device.
pub fn clEnqueueMigrateMemObjects(
    queue: Ref<Queue>,
    length: u32,
    objects: In<Ref<Memory>>,
    flags: u64,
    count: u32,
    awaited: In<Ref<Event>>,
    event: Out<Ref<Event>>,
) -> Result {
    let command = Command::new(queue, CL_COMMAND_MIGRATE_MEM_OBJECTS, Events(count, awaited, event))?;
    require(length > 0 && flags < 2 * CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, CL_INVALID_VALUE)?;
    for object in objects.list(length as usize)? {
        require_same(&object.get()?.context, &command.queue.context)?;
    }
    command.run(|| Ok(()))
}
