//! Fills.

use crate::abi::*;
use crate::transfer::{NOW, Place, Side, When, fill, plane};

fn line<const N: usize>(address: Address, element: [u8; N], count: u64, when: When) -> Result {
    let size = count.saturating_mul(N as u64);
    fill(plane(address, Side::Device, size), &element, [size, 1, 1], when)
}

pub fn hipMemset(address: Address, value: u32, count: u64) -> Result {
    line(address, [value as u8], count, NOW)
}

pub fn hipMemsetAsync(address: Address, value: u32, count: u64, stream: Handle) -> Result {
    line(address, [value as u8], count, When::Queued(stream))
}

pub fn hipMemsetD8(address: Address, value: u8, count: u64) -> Result {
    line(address, value.to_le_bytes(), count, NOW)
}

pub fn hipMemsetD8Async(address: Address, value: u8, count: u64, stream: Handle) -> Result {
    line(address, value.to_le_bytes(), count, When::Queued(stream))
}

pub fn hipMemsetD16(address: Address, value: u16, count: u64) -> Result {
    line(address, value.to_le_bytes(), count, NOW)
}

pub fn hipMemsetD16Async(address: Address, value: u16, count: u64, stream: Handle) -> Result {
    line(address, value.to_le_bytes(), count, When::Queued(stream))
}

pub fn hipMemsetD32(address: Address, value: u32, count: u64) -> Result {
    line(address, value.to_le_bytes(), count, NOW)
}

pub fn hipMemsetD32Async(address: Address, value: u32, count: u64, stream: Handle) -> Result {
    line(address, value.to_le_bytes(), count, When::Queued(stream))
}

fn rows(address: Address, pitch: u64, value: u32, width: u64, height: u64, when: When) -> Result {
    slices(PitchedPointer { address, pitch, width, height }, value, Size3([width, height, 1]), when)
}

pub fn hipMemset2D(address: Address, pitch: u64, value: u32, width: u64, height: u64) -> Result {
    rows(address, pitch, value, width, height, NOW)
}

pub fn hipMemset2DAsync(
    address: Address,
    pitch: u64,
    value: u32,
    width: u64,
    height: u64,
    stream: Handle,
) -> Result {
    rows(address, pitch, value, width, height, When::Queued(stream))
}

fn slices(
    PitchedPointer { address, pitch, height, .. }: PitchedPointer,
    value: u32,
    Size3(size): Size3,
    when: When,
) -> Result {
    fill((Place::Pointer { address, side: Side::Device, pitch, height }, [0; 3]), &[value as u8], size, when)
}

pub fn hipMemset3D(pointer: PitchedPointer, value: u32, size: Size3) -> Result {
    slices(pointer, value, size, NOW)
}

pub fn hipMemset3DAsync(pointer: PitchedPointer, value: u32, size: Size3, stream: Handle) -> Result {
    slices(pointer, value, size, When::Queued(stream))
}
