//! Arrays and mipmapped arrays.

use crate::abi::*;
use crate::array::Role;
use crate::context::context;
use anywarp_driver::handle_of;

fn create(array: Out<Handle>, descriptor: Array3DDescriptor, levels: Option<u32>) -> Result {
    array.set_with(|| context()?.create_array(descriptor, levels))
}

fn describe(channels: In<Channels>, size: [u64; 3], flags: u32) -> Result<Array3DDescriptor> {
    Ok(Array3DDescriptor { size, format: channels.get()?.for_driver()?, flags })
}

pub fn hipCreateChannelDesc(x: u32, y: u32, z: u32, w: u32, kind: u32) -> Channels {
    Channels { bits: [x, y, z, w], kind }
}

pub fn hipMallocArray(
    array: Out<Handle>,
    channels: In<Channels>,
    width: u64,
    height: u64,
    flags: u32,
) -> Result {
    hipMalloc3DArray(array, channels, Size3([width, height, 0]), flags)
}

pub fn hipMalloc3DArray(array: Out<Handle>, channels: In<Channels>, size: Size3, flags: u32) -> Result {
    create(array, describe(channels, size.0, flags)?, None)
}

pub fn hipMallocMipmappedArray(
    array: Out<Handle>,
    channels: In<Channels>,
    size: Size3,
    levels: u32,
    flags: u32,
) -> Result {
    create(array, describe(channels, size.0, flags)?, Some(levels))
}

pub fn hipArrayCreate(array: Out<Handle>, descriptor: In<ArrayDescriptor>) -> Result {
    let ArrayDescriptor { size: [width, height], format } = descriptor.get()?;
    create(array, Array3DDescriptor { size: [width, height, 0], format, flags: 0 }, None)
}

pub fn hipArray3DCreate(array: Out<Handle>, descriptor: In<Array3DDescriptor>) -> Result {
    create(array, descriptor.get()?, None)
}

pub fn hipMipmappedArrayCreate(array: Out<Handle>, descriptor: In<Array3DDescriptor>, levels: u32) -> Result {
    create(array, descriptor.get()?, Some(levels))
}

pub fn hipGetMipmappedArrayLevel(array: Out<Handle>, mipmap: Handle, level: u32) -> Result {
    array.set_with(|| match &context()?.mipmap(mipmap)?.role {
        Role::Mipmap(levels) if (level as usize) < levels.len() => Ok(handle_of(&levels[level as usize])),
        _ => Err(Status::InvalidValue.into()),
    })
}

pub fn hipFreeArray(array: Handle) -> Result {
    let context = context()?;
    require(array != 0)?;
    context.free_array(&context.array(array).map_err(|_| Status::ContextIsDestroyed)?);
    Ok(())
}

pub fn hipFreeMipmappedArray(mipmap: Handle) -> Result {
    let context = context()?;
    require(mipmap != 0)?;
    context.free_array(&context.mipmap(mipmap).map_err(|_| Status::ContextIsDestroyed)?);
    Ok(())
}

pub fn hipGetChannelDesc(channels: Out<Channels>, array: Handle) -> Result {
    channels.set_with(|| context()?.array(array)?.channels())
}

pub fn hipArrayGetInfo(channels: Out<Channels>, size: Out<Size3>, flags: Out<u32>, array: Handle) -> Result {
    let array = context()?.array(array)?;
    let outcomes = [
        channels.set(array.channels()?),
        size.set(Size3(array.descriptor.size)),
        flags.set(array.descriptor.flags),
    ];
    require(outcomes.iter().any(Result::is_ok))
}

pub fn hipArrayGetDescriptor(descriptor: Out<ArrayDescriptor>, array: Handle) -> Result {
    let Array3DDescriptor { size: [width, height, _], format, .. } = context()?.array(array)?.descriptor;
    descriptor.set(ArrayDescriptor { size: [width, height], format })
}

pub fn hipArray3DGetDescriptor(descriptor: Out<Array3DDescriptor>, array: Handle) -> Result {
    descriptor.set(context()?.array(array)?.descriptor)
}
