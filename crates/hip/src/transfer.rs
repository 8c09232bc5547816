//! Every copy and fill, as a box of bytes in a buffer or in the program's own memory.

use crate::abi::{Address, Direction, Handle, Result, Status, require};
use crate::context::{Context, context};
use crate::host;
use crate::stream::NULL_STREAM;
use anywarp::Buffer;
use std::ops::Range;
use std::sync::Arc;

/// Where the program says that a pointer leads.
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

enum Memory {
    Buffer(Arc<Buffer>),
    Host(host::Memory),
}

/// A box that is known to lie in its memory.
struct Region {
    memory: Memory,
    /// The program may reuse such memory as soon as the call returns.
    is_pageable: bool,
    start: u64,
    /// From row to row, and from slice to slice.
    steps: [u64; 2],
    size: [u64; 3],
}

/// The offsets of a box's first byte and past its last.
fn span(position: [u64; 3], size: [u64; 3], [pitch, slice]: [u64; 2]) -> Option<Range<u64>> {
    let offset =
        |[x, y, z]: [u64; 3]| z.checked_mul(slice)?.checked_add(y.checked_mul(pitch)?)?.checked_add(x);
    let start = offset(position)?;
    Some(start..start.checked_add(offset([size[0], size[1] - 1, size[2] - 1])?)?)
}

pub fn fits(position: u64, size: u64, room: u64) -> bool {
    position.checked_add(size).is_some_and(|end| end <= room)
}

impl Region {
    fn new(context: &Context, (place, position): End, size: [u64; 3]) -> Result<Self> {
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
                Ok(Region { memory: Memory::Buffer(buffer.clone()), is_pageable: false, start, steps, size })
            }
            Place::Pointer { address, side, pitch, height } => {
                let is_one_row = size[1..] == [1, 1] && position[1..] == [0, 0];
                require(is_one_row || fits(position[0], size[0], pitch))?;
                require(
                    height == 0 || (position[2], size[2]) == (0, 1) || fits(position[1], size[1], height),
                )?;
                let steps = [pitch, pitch.saturating_mul(if height == 0 { size[1] } else { height })];
                let span = span(position, size, steps).ok_or(Status::InvalidValue)?;
                let found = if side == Side::Host {
                    context.host_allocation(address)
                } else {
                    context.allocation(address)
                };
                if found.is_none() && side == Side::Device && address != 0 {
                    return Err(Status::InvalidValue
                        .because(format!("{address:#x} is in no allocation of the device")));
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
                Ok(Region { memory, is_pageable: !is_inside, start, steps, size })
            }
        }
    }

    fn bytes(&self) -> u64 {
        self.size.iter().product()
    }

    /// All its bytes as one range, if they have no gaps.
    fn whole(&self) -> Option<Range<u64>> {
        let bytes = self.bytes();
        (span([0; 3], self.size, self.steps)?.end == bytes).then_some(self.start..self.start + bytes)
    }

    fn each_row(&self) -> Vec<Range<u64>> {
        let ([width, height, depth], [pitch, slice]) = (self.size, self.steps);
        let starts = (0..depth).flat_map(|z| (0..height).map(move |y| self.start + z * slice + y * pitch));
        starts.map(|start| start..start + width).collect()
    }

    fn rows(&self) -> Vec<Range<u64>> {
        self.whole().map_or_else(|| self.each_row(), |whole| vec![whole])
    }

    fn to_vec(&self) -> anywarp::Result<Vec<u8>> {
        let mut data = vec![0; self.bytes() as usize];
        match &self.memory {
            Memory::Buffer(buffer) => buffer.gather(&self.rows(), &mut data)?,
            Memory::Host(memory) => memory.read(|all| {
                let rows = self.rows();
                data.chunks_mut(indices(&rows[0]).len())
                    .zip(&rows)
                    .for_each(|(to, row)| to.copy_from_slice(&all[indices(row)]));
            }),
        }
        Ok(data)
    }

    fn write(&self, data: &[u8]) -> anywarp::Result<()> {
        let rows = self.rows();
        match &self.memory {
            Memory::Buffer(buffer) => buffer.scatter(&rows, data)?,
            Memory::Host(memory) => memory.write(|all| {
                data.chunks(indices(&rows[0]).len())
                    .zip(&rows)
                    .for_each(|(from, row)| all[indices(row)].copy_from_slice(from));
            }),
        }
        Ok(())
    }

    fn copy_from(&self, source: &Region) -> anywarp::Result<()> {
        match ((&self.memory, self.whole()), (&source.memory, source.whole())) {
            ((Memory::Buffer(to), Some(whole)), (Memory::Buffer(from), Some(all))) => {
                to.copy_from(&[whole], from, &[all])
            }
            ((Memory::Buffer(to), _), (Memory::Buffer(from), _)) => {
                to.copy_from(&self.each_row(), from, &source.each_row())
            }
            ((Memory::Buffer(_), _), (Memory::Host(from), Some(whole))) => {
                from.read(|all| self.write(&all[indices(&whole)]))
            }
            ((Memory::Host(to), Some(whole)), (Memory::Buffer(from), _)) => {
                to.write(|all| from.gather(&source.rows(), &mut all[indices(&whole)]))
            }
            _ => self.write(&source.to_vec()?),
        }
    }
}

fn indices(range: &Range<u64>) -> Range<usize> {
    range.start as usize..range.end as usize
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
    let (to, from) = (Region::new(context, to, size)?, Region::new(context, from, size)?);
    match when {
        When::Queued(stream) if to.is_pageable => When::Now(stream).run(context, move || to.copy_from(&from)),
        When::Queued(_) if from.is_pageable => {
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
    let to = Region::new(context, to, size)?;
    require(!to.is_pageable)?;
    when.run(context, move || match &to.memory {
        Memory::Buffer(buffer) => buffer.fill(&to.rows(), pattern),
        Memory::Host(_) => to.write(&pattern.repeat(to.bytes().div_ceil(4) as usize)[..to.bytes() as usize]),
    })
}
