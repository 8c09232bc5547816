//! Mapping. Unless the device's memory is the host's, the program gets a copy, which is written back at the end.

use super::prelude::*;
use crate::event::Event;
use crate::mapping::MappedCopy;
use crate::memory::{Block, Memory, Use};

fn map(command: Command, memory: Shared<Memory>, flags: u64, block: Block) -> Result<Address> {
    let discards = flags == CL_MAP_WRITE_INVALIDATE_REGION;
    require(discards || flags & !(CL_MAP_READ | CL_MAP_WRITE) == 0, CL_INVALID_VALUE)?;
    let (own, (view, is_copy), writes) = (memory.region(block)?, memory.view(), flags != CL_MAP_READ);
    (flags & CL_MAP_READ != 0).then(|| memory.allow(Use::Reading)).transpose()?;
    writes.then(|| memory.allow(Use::Writing)).transpose()?;
    let host = view.region(block)?;
    let pointer = view.address + host.start;
    let command = command.using([&own]);
    let copy = is_copy.then(|| MappedCopy::new(own, host, writes));
    let (filled, needed) = (copy.clone(), memory.clone());
    command.run(move || {
        let _needed = needed;
        filled.map_or(Ok(()), |copy| copy.map(discards))
    })?;
    if let Some(copy) = &copy {
        memory.context.copies.add(&memory, copy);
    }
    lock(&memory.mappings).push((pointer, copy));
    Ok(pointer)
}

pub fn clEnqueueMapBuffer(
    queue: Ref<Queue>,
    buffer: Ref<Memory>,
    blocks: u32,
    flags: u64,
    offset: u64,
    size: u64,
    count: u32,
    awaited: In<Ref<Event>>,
    event: Out<Ref<Event>>,
) -> Result<Address> {
    let command = Command::new(queue, CL_COMMAND_MAP_BUFFER, Events(count, awaited, event))?.blocking(blocks);
    let buffer = Memory::buffer(buffer, &command.queue.context)?;
    map(command, buffer, flags, Block::line(offset, size))
}

pub fn clEnqueueMapImage(
    queue: Ref<Queue>,
    image: Ref<Memory>,
    blocks: u32,
    flags: u64,
    origin: In<[u64; 3]>,
    size: In<[u64; 3]>,
    row: Out<u64>,
    slice: Out<u64>,
    count: u32,
    awaited: In<Ref<Event>>,
    event: Out<Ref<Event>>,
) -> Result<Address> {
    let command = Command::new(queue, CL_COMMAND_MAP_IMAGE, Events(count, awaited, event))?.blocking(blocks);
    let (image, block) = Memory::image(image, &command.queue.context, origin, size)?;
    let steps = image.view().0.steps;
    row.set(steps[0])?;
    match image.picture()?.has_slices() {
        true => slice.set(steps[1])?,
        false => slice.set_if_given(0),
    }
    map(command, image, flags, block)
}

pub fn clEnqueueUnmapMemObject(
    queue: Ref<Queue>,
    memory: Ref<Memory>,
    pointer: Address,
    count: u32,
    awaited: In<Ref<Event>>,
    event: Out<Ref<Event>>,
) -> Result {
    let (command, memory) =
        (Command::new(queue, CL_COMMAND_UNMAP_MEM_OBJECT, Events(count, awaited, event))?, memory.get()?);
    require_same(&memory.context, &command.queue.context)?;
    let mut mappings = lock(&memory.mappings);
    let index = mappings.iter().rposition(|&(own, _)| own == pointer).ok_or(CL_INVALID_VALUE)?;
    let (_, copy) = mappings.remove(index);
    drop(mappings);
    if let Some(copy) = &copy {
        memory.context.copies.remove(copy);
    }
    command.run(move || {
        let _needed = memory;
        copy.map_or(Ok(()), |copy| copy.unmap())
    })
}
