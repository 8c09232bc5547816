//! Making buffers, and what any memory object says about itself.

use super::prelude::*;
use crate::memory::{ALIGNMENT, Block, Memory, View, check_flags};
use std::sync::Arc;

pub fn clCreateBuffer(context: Ref<Context>, flags: u64, size: u64, host: Address) -> Result<Ref<Memory>> {
    clCreateBufferWithProperties(context, In::NULL, flags, size, host)
}

pub fn clCreateBufferWithProperties(
    context: Ref<Context>,
    properties: In<u64>,
    flags: u64,
    size: u64,
    host: Address,
) -> Result<Ref<Memory>> {
    let (context, properties) = (context.get()?, Properties::read(properties, &[], CL_INVALID_PROPERTY)?);
    check_flags(flags, host)?;
    require((1..=context.device.max_allocation()).contains(&size), CL_INVALID_BUFFER_SIZE)?;
    let buffer =
        context.device.inner.alloc_unwritten(size).map_err(because(CL_MEM_OBJECT_ALLOCATION_FAILURE))?;
    let memory = Memory { properties, ..Memory::new(context, flags, Arc::new(buffer)) };
    with_contents(memory, View { address: host, steps: [0; 2] }, Block::line(0, size))
}

/// Finishes an object with memory of its own. `host` may be null.
pub fn with_contents(memory: Memory, host: View, all: Block) -> Result<Ref<Memory>> {
    if host.address != 0 {
        memory.region(all)?.copy_from(&host.region(all)?)?;
    }
    memory.context.device.allocations.add(&memory.buffer);
    Object::create(Memory { host: (memory.flags & CL_MEM_USE_HOST_PTR != 0).then_some(host), ..memory })
}

pub fn clCreateSubBuffer(
    parent: Ref<Memory>,
    flags: u64,
    kind: u32,
    region: In<[u64; 2]>,
) -> Result<Ref<Memory>> {
    let parent = parent.get()?;
    require(parent.parent.is_none() && parent.picture.is_none(), CL_INVALID_MEM_OBJECT)?;
    require(kind == CL_BUFFER_CREATE_TYPE_REGION, CL_INVALID_VALUE)?;
    let [offset, size] = region.get()?;
    require(size > 0, CL_INVALID_BUFFER_SIZE)?;
    parent.region(Block::line(offset, size))?;
    require(offset.is_multiple_of(ALIGNMENT), CL_MISALIGNED_SUB_BUFFER_OFFSET)?;
    Object::create(Memory::within(parent, flags, offset, size)?)
}

pub fn clGetMemObjectInfo(
    memory: Ref<Memory>,
    name: u32,
    room: u64,
    value: Out<u8>,
    size: Out<u64>,
) -> Result {
    let (memory, reply) = (memory.get()?, Reply(room, value, size));
    match name {
        CL_MEM_TYPE => reply.with(memory.picture.as_ref().map_or(CL_MEM_OBJECT_BUFFER, |picture| picture.ty)),
        CL_MEM_FLAGS => reply.with(memory.flags),
        CL_MEM_SIZE => reply.with(memory.size),
        CL_MEM_HOST_PTR => reply.with(memory.host.map_or(0, |view| view.address)),
        CL_MEM_MAP_COUNT => reply.with(lock(&memory.mappings).len() as u32),
        CL_MEM_REFERENCE_COUNT => reply.with(memory.references()),
        CL_MEM_CONTEXT => reply.with(memory.context.handle()),
        CL_MEM_ASSOCIATED_MEMOBJECT => reply.with(Ref::of(memory.parent.as_ref())),
        CL_MEM_OFFSET => reply.with(if memory.picture.is_some() { 0 } else { memory.offset }),
        CL_MEM_USES_SVM_POINTER => reply.with(false),
        CL_MEM_PROPERTIES => reply.list(memory.properties.0.iter().copied()),
        _ => unknown_query(),
    }
}
