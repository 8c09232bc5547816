//! Copies of the runtime API.

use crate::abi::*;
use crate::context::{context, device};
use crate::transfer::{End, NOW, Place, Side, When, copy, fits, plane};

pub(crate) fn line(to: Address, from: Address, size: u64, direction: Direction, when: When) -> Result {
    planes(to, size, from, size, size, 1, direction, when)
}

pub fn hipMemcpy(to: Address, from: Address, size: u64, direction: Direction) -> Result {
    line(to, from, size, direction, NOW)
}

pub fn hipMemcpyAsync(to: Address, from: Address, size: u64, direction: Direction, stream: Handle) -> Result {
    line(to, from, size, direction, When::Queued(stream))
}

pub fn hipMemcpyWithStream(
    to: Address,
    from: Address,
    size: u64,
    direction: Direction,
    stream: Handle,
) -> Result {
    line(to, from, size, direction, When::Now(stream))
}

fn between_peers(
    to: Address,
    to_ordinal: i32,
    from: Address,
    from_ordinal: i32,
    size: u64,
    when: When,
) -> Result {
    device(to_ordinal).and(device(from_ordinal))?;
    line(to, from, size, Direction::DEVICE_TO_DEVICE, when)
}

pub fn hipMemcpyPeer(to: Address, to_ordinal: i32, from: Address, from_ordinal: i32, size: u64) -> Result {
    between_peers(to, to_ordinal, from, from_ordinal, size, NOW)
}

pub fn hipMemcpyPeerAsync(
    to: Address,
    to_ordinal: i32,
    from: Address,
    from_ordinal: i32,
    size: u64,
    stream: Handle,
) -> Result {
    between_peers(to, to_ordinal, from, from_ordinal, size, When::Queued(stream))
}

/// The address of `size` bytes in a variable, which is on the device's side of a copy.
fn in_variable(symbol: Address, size: u64, offset: u64, side: Side) -> Result<Address> {
    let (address, room) = context()?.registered_variable(symbol)?;
    require(fits(offset, size, room))?;
    if side == Side::Host { Err(Status::InvalidMemcpyDirection.into()) } else { Ok(address + offset) }
}

pub(crate) fn to_symbol(
    symbol: Address,
    from: Address,
    size: u64,
    offset: u64,
    direction: Direction,
    when: When,
) -> Result {
    line(in_variable(symbol, size, offset, direction.sides()?[0])?, from, size, direction, when)
}

pub(crate) fn from_symbol(
    to: Address,
    symbol: Address,
    size: u64,
    offset: u64,
    direction: Direction,
    when: When,
) -> Result {
    line(to, in_variable(symbol, size, offset, direction.sides()?[1])?, size, direction, when)
}

pub fn hipMemcpyToSymbol(
    symbol: Address,
    from: Address,
    size: u64,
    offset: u64,
    direction: Direction,
) -> Result {
    to_symbol(symbol, from, size, offset, direction, NOW)
}

pub fn hipMemcpyToSymbolAsync(
    symbol: Address,
    from: Address,
    size: u64,
    offset: u64,
    direction: Direction,
    stream: Handle,
) -> Result {
    to_symbol(symbol, from, size, offset, direction, When::Queued(stream))
}

pub fn hipMemcpyFromSymbol(
    to: Address,
    symbol: Address,
    size: u64,
    offset: u64,
    direction: Direction,
) -> Result {
    from_symbol(to, symbol, size, offset, direction, NOW)
}

pub fn hipMemcpyFromSymbolAsync(
    to: Address,
    symbol: Address,
    size: u64,
    offset: u64,
    direction: Direction,
    stream: Handle,
) -> Result {
    from_symbol(to, symbol, size, offset, direction, When::Queued(stream))
}

fn rows_of(address: Address, side: Side, pitch: u64, width: u64) -> Result<End> {
    if pitch < width { Err(Status::InvalidPitchValue.into()) } else { Ok(plane(address, side, pitch)) }
}

fn planes(
    to: Address,
    to_pitch: u64,
    from: Address,
    from_pitch: u64,
    width: u64,
    height: u64,
    direction: Direction,
    when: When,
) -> Result {
    let [to_side, from_side] = direction.sides()?;
    copy(
        rows_of(to, to_side, to_pitch, width)?,
        rows_of(from, from_side, from_pitch, width)?,
        [width, height, 1],
        when,
    )
}

pub fn hipMemcpy2D(
    to: Address,
    to_pitch: u64,
    from: Address,
    from_pitch: u64,
    width: u64,
    height: u64,
    direction: Direction,
) -> Result {
    planes(to, to_pitch, from, from_pitch, width, height, direction, NOW)
}

pub fn hipMemcpy2DAsync(
    to: Address,
    to_pitch: u64,
    from: Address,
    from_pitch: u64,
    width: u64,
    height: u64,
    direction: Direction,
    stream: Handle,
) -> Result {
    planes(to, to_pitch, from, from_pitch, width, height, direction, When::Queued(stream))
}

fn to_array(
    array: Handle,
    x: u64,
    y: u64,
    from: Address,
    pitch: u64,
    width: u64,
    height: u64,
    direction: Direction,
    when: When,
) -> Result {
    copy(
        (Place::Array(array), [x, y, 0]),
        rows_of(from, direction.sides()?[1], pitch, width)?,
        [width, height, 1],
        when,
    )
}

fn from_array(
    to: Address,
    pitch: u64,
    array: Handle,
    x: u64,
    y: u64,
    width: u64,
    height: u64,
    direction: Direction,
    when: When,
) -> Result {
    copy(
        rows_of(to, direction.sides()?[0], pitch, width)?,
        (Place::Array(array), [x, y, 0]),
        [width, height, 1],
        when,
    )
}

pub fn hipMemcpy2DToArray(
    array: Handle,
    x: u64,
    y: u64,
    from: Address,
    pitch: u64,
    width: u64,
    height: u64,
    direction: Direction,
) -> Result {
    to_array(array, x, y, from, pitch, width, height, direction, NOW)
}

pub fn hipMemcpy2DToArrayAsync(
    array: Handle,
    x: u64,
    y: u64,
    from: Address,
    pitch: u64,
    width: u64,
    height: u64,
    direction: Direction,
    stream: Handle,
) -> Result {
    to_array(array, x, y, from, pitch, width, height, direction, When::Queued(stream))
}

pub fn hipMemcpy2DFromArray(
    to: Address,
    pitch: u64,
    array: Handle,
    x: u64,
    y: u64,
    width: u64,
    height: u64,
    direction: Direction,
) -> Result {
    from_array(to, pitch, array, x, y, width, height, direction, NOW)
}

pub fn hipMemcpy2DFromArrayAsync(
    to: Address,
    pitch: u64,
    array: Handle,
    x: u64,
    y: u64,
    width: u64,
    height: u64,
    direction: Direction,
    stream: Handle,
) -> Result {
    from_array(to, pitch, array, x, y, width, height, direction, When::Queued(stream))
}

pub fn hipMemcpy2DArrayToArray(
    to: Handle,
    to_x: u64,
    to_y: u64,
    from: Handle,
    from_x: u64,
    from_y: u64,
    width: u64,
    height: u64,
    direction: Direction,
) -> Result {
    direction.sides()?;
    copy(
        (Place::Array(to), [to_x, to_y, 0]),
        (Place::Array(from), [from_x, from_y, 0]),
        [width, height, 1],
        NOW,
    )
}

/// The address of its bytes outside an array, its corner in the array, and its size.
type Rectangle = (Address, [u64; 2], [u64; 2]);

/// Splits `size` bytes that run on from row to row.
fn wrapped(
    array: Handle,
    [mut x, mut y]: [u64; 2],
    mut address: Address,
    mut size: u64,
) -> Result<Vec<Rectangle>> {
    let array = context()?.array(array).map_err(|_| Status::InvalidValue)?;
    let [width, height, _] = array.image.extent().size().map(u64::from);
    let (row, mut boxes) = (width * array.texel_bytes(), Vec::new());
    require(x < row && y < height && size <= (height - y) * row - x)?;
    while size > 0 {
        let [width, height] = if x == 0 && size >= row { [row, size / row] } else { [size.min(row - x), 1] };
        boxes.push((address, [x, y], [width, height]));
        (x, y, address, size) =
            (0, y + height, address.saturating_add(width * height), size - width * height);
    }
    Ok(boxes)
}

pub(crate) fn line_to_array(
    array: Handle,
    corner: [u64; 2],
    from: Address,
    size: u64,
    direction: Direction,
    when: When,
) -> Result {
    let mut boxes = wrapped(array, corner, from, size)?.into_iter();
    boxes.try_for_each(|(from, [x, y], [width, height])| {
        to_array(array, x, y, from, width, width, height, direction, when)
    })
}

pub(crate) fn line_from_array(
    to: Address,
    array: Handle,
    corner: [u64; 2],
    size: u64,
    direction: Direction,
    when: When,
) -> Result {
    let mut boxes = wrapped(array, corner, to, size)?.into_iter();
    boxes.try_for_each(|(to, [x, y], [width, height])| {
        from_array(to, width, array, x, y, width, height, direction, when)
    })
}

pub fn hipMemcpyToArray(
    array: Handle,
    x: u64,
    y: u64,
    from: Address,
    size: u64,
    direction: Direction,
) -> Result {
    line_to_array(array, [x, y], from, size, direction, NOW)
}

pub fn hipMemcpyFromArray(
    to: Address,
    array: Handle,
    x: u64,
    y: u64,
    size: u64,
    direction: Direction,
) -> Result {
    line_from_array(to, array, [x, y], size, direction, NOW)
}

/// One end of a 3D copy, and the size of its texels if it is an array.
fn end_of_box(
    Copy3DEnd { array, position: [x, y, z], pointer }: Copy3DEnd,
    side: Side,
) -> Result<(End, Option<u64>)> {
    let PitchedPointer { address, pitch, height, .. } = pointer;
    require((array == 0) != (address == 0))?;
    if array == 0 {
        return Ok(((Place::Pointer { address, side, pitch, height }, [x, y, z]), None));
    }
    let texel = context()?.array(array)?.texel_bytes();
    Ok(((Place::Array(array), [x.saturating_mul(texel), y, z]), Some(texel)))
}

pub(crate) fn boxes(description: In<Copy3D>, when: When) -> Result {
    let Copy3D { from, to, size: [width, height, depth], direction } = description.get()?;
    let [to_side, from_side] = direction.sides()?;
    let ((to, to_texel), (from, from_texel)) = (end_of_box(to, to_side)?, end_of_box(from, from_side)?);
    require(to_texel.zip(from_texel).is_none_or(|(to, from)| to == from))?;
    copy(to, from, [width.saturating_mul(to_texel.or(from_texel).unwrap_or(1)), height, depth], when)
}

pub fn hipMemcpy3D(description: In<Copy3D>) -> Result {
    boxes(description, NOW)
}

pub fn hipMemcpy3DAsync(description: In<Copy3D>, stream: Handle) -> Result {
    boxes(description, When::Queued(stream))
}
