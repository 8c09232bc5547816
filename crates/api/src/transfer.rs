//! Every copy and fill, as a box of bytes in a buffer or in the program's own memory.

use crate::abi::*;
use crate::context::{Context, context};
use crate::host;
use crate::stream::NULL_STREAM;
use anywarp_driver::graph::{Operation, Parameters, Work};
use anywarp_runtime::region::{Memory, Region, span};
use std::sync::Arc;

pub use anywarp_runtime::region::fits;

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
pub enum When<'a> {
    /// After the stream's work, and before the call returns.
    Now(Handle),
    Queued(Handle),
    /// In a graph's node, which the function makes or changes.
    Node(&'a dyn Fn(Operation) -> Result),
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

fn locate(context: &Context, (place, position): End, size: [u64; 3]) -> Result<anywarp_driver::Place> {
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
            let region = Region { memory: Memory::Buffer(buffer.clone()), start, steps, size };
            Ok(anywarp_driver::Place { region, is_pageable: false, may_lag: true })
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
            Ok(context.place(found, address, span, steps, size)?)
        }
    }
}

impl When<'_> {
    pub fn submit(self, context: &Context, work: Work, describe: impl FnOnce() -> Parameters) -> Result {
        match self {
            When::Now(stream) | When::Queued(stream) => {
                Ok(context.submit(&*context.stream(stream)?, work, describe)?)
            }
            When::Node(store) => store(Operation { work, parameters: Some(describe()) }),
        }
    }

    /// An empty copy or fill does nothing, but cannot be a node.
    fn without_work(self) -> Result {
        require(!matches!(self, When::Node(_)))
    }
}

/// A copy as `hipGraphMemcpyNodeGetParams` gives it.
fn describe_copy(context: &Context, to: End, from: End, [width, height, depth]: [u64; 3]) -> Copy3D {
    let texel_of = |place| {
        if let Place::Array(array) = place { Some(context.array(array).ok()?.texel_bytes()) } else { None }
    };
    let end = |(place, [x, y, z]): End| {
        let (array, pointer) = match place {
            Place::Array(array) => (array, PitchedPointer::default()),
            Place::Pointer { address, pitch, height: rows, .. } => {
                (0, PitchedPointer { address, pitch, width, height: if rows == 0 { height } else { rows } })
            }
        };
        Copy3DEnd { array, position: [x / texel_of(place).unwrap_or(1), y, z], pointer }
    };
    let side = |(place, _): End| if let Place::Pointer { side, .. } = place { side } else { Side::Device };
    let direction = match [side(from), side(to)] {
        [Side::Host, Side::Host] => Direction::HOST_TO_HOST,
        [Side::Host, Side::Device] => Direction::HOST_TO_DEVICE,
        [Side::Device, Side::Host] => Direction::DEVICE_TO_HOST,
        [Side::Device, Side::Device] => Direction::DEVICE_TO_DEVICE,
        _ => Direction::INFERRED,
    };
    let width = width / texel_of(to.0).or(texel_of(from.0)).unwrap_or(1);
    Copy3D { from: end(from), to: end(to), size: [width, height, depth], direction }
}

/// `size` is in bytes, rows and slices.
pub fn copy(to: End, from: End, size: [u64; 3], when: When) -> Result {
    let context = context()?;
    if size.contains(&0) {
        return when.without_work();
    }
    let describe = || Arc::new(describe_copy(context, to, from, size)) as Parameters;
    let names_device =
        [to, from].iter().any(|end| matches!(end.0, Place::Pointer { side: Side::Device, .. }));
    let (to, from) = (locate(context, to, size)?, locate(context, from, size)?);
    if names_device && to.is_pageable && from.is_pageable {
        return Err(
            Status::InvalidValue.because("neither pointer of the copy is in an allocation of the device")
        );
    }
    match when {
        When::Now(stream) | When::Queued(stream) => {
            Ok(context.copy(&*context.stream(stream)?, to, from, matches!(when, When::Now(_)), describe)?)
        }
        When::Node(_) => when.submit(context, context.copy_work(to, from), describe),
    }
}

/// `element` has 1, 2 or 4 bytes.
pub fn fill(to: End, element: &[u8], size: [u64; 3], when: When) -> Result {
    let context = context()?;
    if size.contains(&0) {
        return when.without_work();
    }
    let pattern = std::array::from_fn(|index| element[index % element.len()]);
    let describe = || {
        let PitchedPointer { address, pitch, .. } = describe_copy(context, to, to, size).to.pointer;
        let element_bytes = element.len() as u32;
        let value = u32::from_le_bytes(pattern) >> (32 - 8 * element_bytes);
        let (width, height) = (size[0] / u64::from(element_bytes), size[1] * size[2]);
        Arc::new(FillNode { address, element_bytes, height, pitch, value, width }) as Parameters
    };
    let to = locate(context, to, size)?;
    require(!to.is_pageable)?;
    match when {
        When::Now(stream) | When::Queued(stream) => Ok(context.fill(
            &*context.stream(stream)?,
            to,
            pattern,
            matches!(when, When::Now(_)),
            describe,
        )?),
        When::Node(_) => when.submit(context, context.fill_work(to, pattern), describe),
    }
}
