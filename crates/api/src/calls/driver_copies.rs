//! Copies of the driver API.

use super::copies::{line, line_from_array, line_to_array};
use crate::abi::*;
use crate::host::dialect;
use crate::transfer::{End, NOW, Place, Side, When, copy};

pub fn hipMemcpyHtoD(to: Address, from: Address, size: u64) -> Result {
    line(to, from, size, Direction::HOST_TO_DEVICE, NOW)
}

pub fn hipMemcpyHtoDAsync(to: Address, from: Address, size: u64, stream: Handle) -> Result {
    line(to, from, size, Direction::HOST_TO_DEVICE, When::Queued(stream))
}

pub fn hipMemcpyDtoH(to: Address, from: Address, size: u64) -> Result {
    line(to, from, size, Direction::DEVICE_TO_HOST, NOW)
}

pub fn hipMemcpyDtoHAsync(to: Address, from: Address, size: u64, stream: Handle) -> Result {
    line(to, from, size, Direction::DEVICE_TO_HOST, When::Queued(stream))
}

pub fn hipMemcpyDtoD(to: Address, from: Address, size: u64) -> Result {
    line(to, from, size, Direction::DEVICE_TO_DEVICE, NOW)
}

pub fn hipMemcpyDtoDAsync(to: Address, from: Address, size: u64, stream: Handle) -> Result {
    line(to, from, size, Direction::DEVICE_TO_DEVICE, When::Queued(stream))
}

pub fn hipMemcpyHtoA(array: Handle, offset: u64, from: Address, size: u64) -> Result {
    line_to_array(array, [offset, 0], from, size, Direction::HOST_TO_DEVICE, NOW)
}

pub fn hipMemcpyHtoAAsync(array: Handle, offset: u64, from: Address, size: u64, stream: Handle) -> Result {
    line_to_array(array, [offset, 0], from, size, Direction::HOST_TO_DEVICE, When::Queued(stream))
}

pub fn hipMemcpyDtoA(array: Handle, offset: u64, from: Address, size: u64) -> Result {
    line_to_array(array, [offset, 0], from, size, Direction::DEVICE_TO_DEVICE, NOW)
}

pub fn hipMemcpyAtoH(to: Address, array: Handle, offset: u64, size: u64) -> Result {
    line_from_array(to, array, [offset, 0], size, Direction::DEVICE_TO_HOST, NOW)
}

pub fn hipMemcpyAtoHAsync(to: Address, array: Handle, offset: u64, size: u64, stream: Handle) -> Result {
    line_from_array(to, array, [offset, 0], size, Direction::DEVICE_TO_HOST, When::Queued(stream))
}

pub fn hipMemcpyAtoD(to: Address, array: Handle, offset: u64, size: u64) -> Result {
    line_from_array(to, array, [offset, 0], size, Direction::DEVICE_TO_DEVICE, NOW)
}

pub fn hipMemcpyAtoA(to: Handle, to_offset: u64, from: Handle, from_offset: u64, size: u64) -> Result {
    copy((Place::Array(to), [to_offset, 0, 0]), (Place::Array(from), [from_offset, 0, 0]), [size, 1, 1], NOW)
}

/// A pitch of 0 is the copy's `width`.
fn end(place: DriverPlace, position: [u64; 3], pitch: u64, height: u64, width: u64) -> Result<End> {
    let (address, side) = match MemoryType::from_number(place.memory_type, dialect())? {
        MemoryType::Array => {
            return require(place.array != 0).map(|()| (Place::Array(place.array), position));
        }
        MemoryType::Host => (place.host, Side::Host),
        MemoryType::Device => (place.device, Side::Device),
        MemoryType::Unified | MemoryType::Managed => (place.device, Side::Either),
    };
    Ok((Place::Pointer { address, side, pitch: if pitch == 0 { width } else { pitch }, height }, position))
}

fn planes(description: In<DriverCopy2D>, when: When) -> Result {
    let DriverCopy2D { from, to, size: [width, height] } = description.get()?;
    let end = |DriverCopy2DEnd { position: [x, y], place, pitch }| end(place, [x, y, 0], pitch, 0, width);
    copy(end(to)?, end(from)?, [width, height, 1], when)
}

pub fn hipMemcpyParam2D(description: In<DriverCopy2D>) -> Result {
    planes(description, NOW)
}

pub fn hipMemcpyParam2DAsync(description: In<DriverCopy2D>, stream: Handle) -> Result {
    planes(description, When::Queued(stream))
}

fn boxes_of<N: Copy + Into<u64>>(DriverCopy3D { from, to, size }: DriverCopy3D<N>, when: When) -> Result {
    let end = |DriverCopy3DEnd::<N> { position, level, place, pitch, height }| {
        require(level.into() == 0)?;
        end(place, position.map(N::into), pitch.into(), height.into(), size[0].into())
    };
    copy(end(to)?, end(from)?, size.map(N::into), when)
}

pub(crate) fn boxes(description: In<DriverCopy3D>, when: When) -> Result {
    match dialect() {
        Dialect::Rocm5 => boxes_of::<u32>(description.cast().get()?, when),
        Dialect::Rocm6 | Dialect::Rocm7 => boxes_of(description.get()?, when),
        Dialect::Cuda => boxes_of(description.cast::<crate::cuda::layouts::CudaCopy3D>().get()?.into(), when),
    }
}

pub fn hipDrvMemcpy3D(description: In<DriverCopy3D>) -> Result {
    boxes(description, NOW)
}

pub fn hipDrvMemcpy3DAsync(description: In<DriverCopy3D>, stream: Handle) -> Result {
    boxes(description, When::Queued(stream))
}
