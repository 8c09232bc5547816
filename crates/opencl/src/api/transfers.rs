//! Reads, writes, copies and fills, each as a box of bytes.

use super::prelude::*;
use crate::event::Event;
use crate::memory::{Block, Memory, Use, View};
use anywarp_runtime::region::Region;

type Triple = In<[u64; 3]>;

/// The largest type's size.
const MAX_PATTERN_BYTES: u64 = 128;

/// `own` is in `memory`, and `host` in the program's.
fn exchange(command: Command, memory: Shared<Memory>, wanted: Use, own: Region, host: Region) -> Result {
    memory.allow(wanted)?;
    command.using([&own]).run(move || {
        let _needed = memory;
        if let Use::Reading = wanted { host.copy_from(&own) } else { own.copy_from(&host) }
    })
}

fn copy(command: Command, to: Region, from: Region) -> Result {
    require(!to.overlaps(&from), CL_MEM_COPY_OVERLAP)?;
    command.copy(to, from)
}

fn direction(reads: bool) -> Use {
    if reads { Use::Reading } else { Use::Writing }
}

/// `clEnqueueReadBuffer` and `clEnqueueWriteBuffer`.
pub fn exchange_buffer<const READS: bool>(
    queue: Ref<Queue>,
    buffer: Ref<Memory>,
    blocks: u32,
    offset: u64,
    size: u64,
    host: Address,
    count: u32,
    awaited: In<Ref<Event>>,
    event: Out<Ref<Event>>,
) -> Result {
    let ty = if READS { CL_COMMAND_READ_BUFFER } else { CL_COMMAND_WRITE_BUFFER };
    let command = Command::new(queue, ty, Events(count, awaited, event))?.blocking(blocks);
    let buffer = Memory::buffer(buffer, &command.queue.context)?;
    if size == 0 && offset <= buffer.size && host != 0 {
        return command.run(|| Ok(()));
    }
    let (own, host) = (
        buffer.region(Block::line(offset, size))?,
        View { address: host, steps: [0; 2] }.region(Block::line(0, size))?,
    );
    exchange(command, buffer, direction(READS), own, host)
}

/// A box, and its steps.
fn rectangle(origin: Triple, size: Triple, row: u64, slice: u64) -> Result<(Block, [u64; 2])> {
    let block = Block { origin: origin.get()?, size: size.get()? };
    let steps = block.steps(row, slice)?;
    require(steps[1].is_multiple_of(steps[0]), CL_INVALID_VALUE).map(|()| (block, steps))
}

/// `clEnqueueReadBufferRect` and `clEnqueueWriteBufferRect`.
pub fn exchange_rectangle<const READS: bool>(
    queue: Ref<Queue>,
    buffer: Ref<Memory>,
    blocks: u32,
    origin: Triple,
    host_origin: Triple,
    size: Triple,
    row: u64,
    slice: u64,
    host_row: u64,
    host_slice: u64,
    host: Address,
    count: u32,
    awaited: In<Ref<Event>>,
    event: Out<Ref<Event>>,
) -> Result {
    let ty = if READS { CL_COMMAND_READ_BUFFER_RECT } else { CL_COMMAND_WRITE_BUFFER_RECT };
    let command = Command::new(queue, ty, Events(count, awaited, event))?.blocking(blocks);
    let (buffer, (block, steps)) =
        (Memory::buffer(buffer, &command.queue.context)?, rectangle(origin, size, row, slice)?);
    let (own, (block, steps)) =
        (buffer.region_with(block, steps)?, rectangle(host_origin, size, host_row, host_slice)?);
    exchange(command, buffer, direction(READS), own, View { address: host, steps }.region(block)?)
}

/// `clEnqueueReadImage` and `clEnqueueWriteImage`.
pub fn exchange_image<const READS: bool>(
    queue: Ref<Queue>,
    image: Ref<Memory>,
    blocks: u32,
    origin: Triple,
    size: Triple,
    row: u64,
    slice: u64,
    host: Address,
    count: u32,
    awaited: In<Ref<Event>>,
    event: Out<Ref<Event>>,
) -> Result {
    let ty = if READS { CL_COMMAND_READ_IMAGE } else { CL_COMMAND_WRITE_IMAGE };
    let command = Command::new(queue, ty, Events(count, awaited, event))?.blocking(blocks);
    let (image, block) = Memory::image(image, &command.queue.context, origin, size)?;
    let host =
        View { address: host, steps: block.steps(row, slice)? }.region(Block { origin: [0; 3], ..block })?;
    let own = image.region(block)?;
    exchange(command, image, direction(READS), own, host)
}

pub fn clEnqueueCopyBuffer(
    queue: Ref<Queue>,
    from: Ref<Memory>,
    to: Ref<Memory>,
    from_offset: u64,
    to_offset: u64,
    size: u64,
    count: u32,
    awaited: In<Ref<Event>>,
    event: Out<Ref<Event>>,
) -> Result {
    let command = Command::new(queue, CL_COMMAND_COPY_BUFFER, Events(count, awaited, event))?;
    let region =
        |buffer, offset| Memory::buffer(buffer, &command.queue.context)?.region(Block::line(offset, size));
    let (from, to) = (region(from, from_offset)?, region(to, to_offset)?);
    copy(command, to, from)
}

pub fn clEnqueueCopyBufferRect(
    queue: Ref<Queue>,
    from: Ref<Memory>,
    to: Ref<Memory>,
    from_origin: Triple,
    to_origin: Triple,
    size: Triple,
    from_row: u64,
    from_slice: u64,
    to_row: u64,
    to_slice: u64,
    count: u32,
    awaited: In<Ref<Event>>,
    event: Out<Ref<Event>>,
) -> Result {
    let command = Command::new(queue, CL_COMMAND_COPY_BUFFER_RECT, Events(count, awaited, event))?;
    let region = |buffer, origin, row, slice| {
        let (buffer, (block, steps)) =
            (Memory::buffer(buffer, &command.queue.context)?, rectangle(origin, size, row, slice)?);
        buffer.region_with(block, steps)
    };
    let (from, to) =
        (region(from, from_origin, from_row, from_slice)?, region(to, to_origin, to_row, to_slice)?);
    copy(command, to, from)
}

pub fn clEnqueueCopyImage(
    queue: Ref<Queue>,
    from: Ref<Memory>,
    to: Ref<Memory>,
    from_origin: Triple,
    to_origin: Triple,
    size: Triple,
    count: u32,
    awaited: In<Ref<Event>>,
    event: Out<Ref<Event>>,
) -> Result {
    let command = Command::new(queue, CL_COMMAND_COPY_IMAGE, Events(count, awaited, event))?;
    let image = |image, origin| Memory::image(image, &command.queue.context, origin, size);
    let ((from, from_block), (to, to_block)) = (image(from, from_origin)?, image(to, to_origin)?);
    require(from.picture()?.format == to.picture()?.format, CL_IMAGE_FORMAT_MISMATCH)?;
    copy(command, to.region(to_block)?, from.region(from_block)?)
}

/// A box of an image, and as many bytes of a buffer.
fn image_and_buffer(
    command: &Command,
    image: Ref<Memory>,
    origin: Triple,
    size: Triple,
    buffer: Ref<Memory>,
    offset: u64,
) -> Result<[Region; 2]> {
    let (image, block) = Memory::image(image, &command.queue.context, origin, size)?;
    let packed = Block { origin: [offset, 0, 0], ..block };
    Ok([
        image.region(block)?,
        Memory::buffer(buffer, &command.queue.context)?.region_with(packed, block.steps(0, 0)?)?,
    ])
}

pub fn clEnqueueCopyImageToBuffer(
    queue: Ref<Queue>,
    image: Ref<Memory>,
    buffer: Ref<Memory>,
    origin: Triple,
    size: Triple,
    offset: u64,
    count: u32,
    awaited: In<Ref<Event>>,
    event: Out<Ref<Event>>,
) -> Result {
    let command = Command::new(queue, CL_COMMAND_COPY_IMAGE_TO_BUFFER, Events(count, awaited, event))?;
    let [from, to] = image_and_buffer(&command, image, origin, size, buffer, offset)?;
    copy(command, to, from)
}

pub fn clEnqueueCopyBufferToImage(
    queue: Ref<Queue>,
    buffer: Ref<Memory>,
    image: Ref<Memory>,
    offset: u64,
    origin: Triple,
    size: Triple,
    count: u32,
    awaited: In<Ref<Event>>,
    event: Out<Ref<Event>>,
) -> Result {
    let command = Command::new(queue, CL_COMMAND_COPY_BUFFER_TO_IMAGE, Events(count, awaited, event))?;
    let [to, from] = image_and_buffer(&command, image, origin, size, buffer, offset)?;
    copy(command, to, from)
}

pub fn clEnqueueFillBuffer(
    queue: Ref<Queue>,
    buffer: Ref<Memory>,
    pattern: In<u8>,
    period: u64,
    offset: u64,
    size: u64,
    count: u32,
    awaited: In<Ref<Event>>,
    event: Out<Ref<Event>>,
) -> Result {
    let command = Command::new(queue, CL_COMMAND_FILL_BUFFER, Events(count, awaited, event))?;
    let buffer = Memory::buffer(buffer, &command.queue.context)?;
    let is_regular =
        period.is_power_of_two() && period <= MAX_PATTERN_BYTES && (offset | size).is_multiple_of(period);
    require(is_regular && offset <= buffer.size, CL_INVALID_VALUE)?;
    let (pattern, region) = (
        pattern.list(period as usize)?,
        (size > 0).then(|| buffer.region(Block::line(offset, size))).transpose()?,
    );
    command.using(&region).run(move || region.map_or(Ok(()), |region| region.fill(&pattern)))
}

pub fn clEnqueueFillImage(
    queue: Ref<Queue>,
    image: Ref<Memory>,
    colour: In<[u32; 4]>,
    origin: Triple,
    size: Triple,
    count: u32,
    awaited: In<Ref<Event>>,
    event: Out<Ref<Event>>,
) -> Result {
    let command = Command::new(queue, CL_COMMAND_FILL_IMAGE, Events(count, awaited, event))?;
    let (image, block) = Memory::image(image, &command.queue.context, origin, size)?;
    let (texel, region) =
        (crate::format::encode(image.picture()?.image.format(), colour.get()?), image.region(block)?);
    command.using([&region]).run(move || region.fill(&texel))
}
