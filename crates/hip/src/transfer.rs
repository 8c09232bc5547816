//! Every copy and fill, as a box of bytes in a buffer or in the program's own memory.

use crate::abi::{Address, Direction, Handle, Result, Status, require};
use crate::context::{Context, context};
use crate::host;
use crate::stream::NULL_STREAM;
use anywarp_ffi::region::{Memory, Region, span};

pub use anywarp_ffi::region::fits;

/// Where the program says that a pointer leads. As in ROCm, the pointer itself decides. This only settles an address
/// that both the host and a GPU have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Host,
    Device,
    Either,
}

#[derive(Clone, Copy)]
pub enum Place {
    /// A slice has `height` rows. With 0 it has as many as are copied.
    Pointer {
        address: Address,
        side: Side,
        pitch: u64,
        height: u64,
    },
    Array(Handle),
}

/// A place, and the byte, row and slice in it where the box starts.
pub type End = (Place, [u64; 3]);

#[derive(Clone, Copy)]
pub enum When {
    /// After the stream's work, and before the call returns.
    Now(Handle),
    Queued(Handle),
}

pub const NOW: When = When::Now(NULL_STREAM);

impl Direction {
    /// The destination's and the source's.
    pub fn sides(self) -> Result<[Side; 2]> {
        Ok(match self {
            Self::HOST_TO_HOST => [Side::Host, Side::Host],
            Self::HOST_TO_DEVICE => [Side::Device, Side::Host],
            Self::DEVICE_TO_HOST => [Side::Host, Side::Device],
            Self::DEVICE_TO_DEVICE | Self::WITHOUT_KERNEL => [Side::Device, Side::Device],
            Self::INFERRED => [Side::Either, Side::Either],
            _ => return Err(Status::InvalidMemcpyDirection.into()),
        })
    }
}

pub fn plane(address: Address, side: Side, pitch: u64) -> End {
    (Place::Pointer { address, side, pitch, height: 0 }, [0; 3])
}

/// Also whether the memory is pageable, so that the program may reuse it as soon as the call returns.
fn region(context: &Context, (place, position): End, size: [u64; 3]) -> Result<(Region, bool)> {
    match place {
        Place::Array(handle) => {
            let array = context.array(handle)?;
            let ([width, mut height, mut depth], pitch) =
                (array.image.extent().size().map(u64::from), array.image.pitch());
            // Programs count the layers of lines as rows or as slices.
            if height == 1 && (position[2], size[2]) == (0, 1) {
                (height, depth) = (depth, 1);
            }
            let room = [width * array.texel_bytes(), height, depth];
            require((0..3).all(|axis| fits(position[axis], size[axis], room[axis])))?;
            let (steps, (buffer, offset)) = ([pitch, pitch * height], array.image.memory());
            let start = offset + span(position, size, steps).ok_or(Status::InvalidValue)?.start;
            Ok((Region { memory: Memory::Buffer(buffer.clone()), start, steps, size }, false))
        }
        Place::Pointer { address, side, pitch, height } => {
            let is_one_row = size[1..] == [1, 1] && position[1..] == [0, 0];
            require(is_one_row || fits(position[0], size[0], pitch))?;
            require(height == 0 || (position[2], size[2]) == (0, 1) || fits(position[1], size[1], height))?;
            let steps = [pitch, pitch.saturating_mul(if height == 0 { size[1] } else { height })];
            let span = span(position, size, steps).ok_or(Status::InvalidValue)?;
            let found = if side == Side::Host {
                context.host_allocation(address)
            } else {
                context.allocation(address)
            };
            // It may be a device's pointer that was freed.
            let is_readable = |offset| host::try_read(address.wrapping_add(offset), &mut [0]);
            if found.is_none()
                && side != Side::Host
                && !(is_readable(span.start) && is_readable(span.end - 1))
            {
                let reason = format!("{address:#x} is in no allocation of the device or the host");
                return Err(Status::InvalidValue.because(reason));
            }
            let offset = found.as_ref().map_or(0, |found| address - found.range.start);
            let is_inside = found.as_ref().is_some_and(|found| fits(offset, span.end, found.size()));
            let (memory, start) = match found.as_ref().and_then(|found| found.buffer.clone()) {
                Some(buffer) if is_inside => (Memory::Buffer(buffer), offset + span.start),
                Some(buffer) => {
                    let (end, size) = (offset.saturating_add(span.end), buffer.size());
                    return Err(Status::InvalidValue
                        .because(format!("the bytes end at {end}, in an allocation of {size}")));
                }
                None => (Memory::Host(host::Memory::new(address, span.end)?), span.start),
            };
            Ok((Region { memory, start, steps, size }, !is_inside))
        }
    }
}

impl When {
    fn run(self, context: &Context, work: impl FnOnce() -> anywarp::Result<()> + Send + 'static) -> Result {
        match self {
            When::Now(stream) => context.streams.ordered(stream)?.synchronize().and_then(|()| Ok(work()?)),
            When::Queued(stream) => context.streams.ordered(stream).map(|stream| stream.queue.call(work)),
        }
    }
}

/// `size` is in bytes, rows and slices.
pub fn copy(to: End, from: End, size: [u64; 3], when: When) -> Result {
    let context = context()?;
    if size.contains(&0) {
        return Ok(());
    }
    let names_device =
        [to, from].iter().any(|end| matches!(end.0, Place::Pointer { side: Side::Device, .. }));
    let ((to, to_pageable), (from, from_pageable)) =
        (region(context, to, size)?, region(context, from, size)?);
    if names_device && to_pageable && from_pageable {
        return Err(
            Status::InvalidValue.because("neither pointer of the copy is in an allocation of the device")
        );
    }
    match when {
        When::Queued(stream) if to_pageable => When::Now(stream).run(context, move || to.copy_from(&from)),
        When::Queued(_) if from_pageable => {
            let data = from.to_vec()?;
            when.run(context, move || to.write(&data))
        }
        _ => when.run(context, move || to.copy_from(&from)),
    }
}

pub fn fill(to: End, pattern: [u8; 4], size: [u64; 3], when: When) -> Result {
    let context = context()?;
    if size.contains(&0) {
        return Ok(());
    }
    let (to, to_pageable) = region(context, to, size)?;
    require(!to_pageable)?;
    when.run(context, move || to.fill(&pattern))
}
