//! The older way to texture: a global variable that is bound to a texture object.

use super::textures::object;
use crate::abi::*;
use crate::context::context;
use crate::texture::ALIGNMENT;
use anywarp_driver::Handles;
use std::mem::offset_of;

/// By reference: how far its texture starts before the memory that it was bound to.
static OFFSETS: Handles<u64> = Handles::new();

fn change(reference: Reference, edit: impl FnOnce(&mut TextureReference)) -> Result {
    let mut value = reference.get()?;
    edit(&mut value);
    reference.set(value)
}

fn channels_of(reference: Reference) -> Result<Channels> {
    let TextureReference { format, count, .. } = reference.get()?;
    Channels::of_driver(DriverFormat { format, count })
}

/// Replaces what it is bound to, on the host and on the device.
fn bind(reference: Reference, resource: Option<Resource>, channels: Option<Channels>) -> Result {
    let (context, old) = (context()?, reference.get()?);
    let (variable, _) = context.registered_variable(reference.address())?;
    let view = channels
        .map(|channels| channels.view_format().map(|format| View { format, ..View::default() }))
        .transpose()?;
    let new = resource.map_or(Ok(0), |resource| context.create_texture(resource, old.into(), view))?;
    // It is already gone if the device was reset.
    _ = context.destroy_texture(old.object);
    context.write_now(variable + offset_of!(TextureReference, object) as u64, &new.to_le_bytes())?;
    OFFSETS.remove(reference.address());
    change(reference, |value| value.object = new)
}

/// A texture starts at an aligned address, and the kernel adds `offset`.
fn bind_memory(offset: Out<u64>, reference: Reference, mut resource: Resource) -> Result {
    let slack = resource.target % ALIGNMENT;
    require(offset.set(slack).is_ok() || slack == 0)?;
    resource.target -= slack;
    let texel = crate::array::format(resource.format, crate::array::Reading::AsStored)?.bytes();
    resource.width = resource.width.saturating_add(if resource.ty == RESOURCE_LINEAR {
        slack
    } else {
        slack / u64::from(texel)
    });
    bind(reference, Some(resource), None).map(|()| _ = OFFSETS.add_as(reference.address(), slack))
}

fn bind_array(reference: Reference, ty: u32, target: Handle, channels: Option<Channels>) -> Result {
    bind(reference, Some(Resource { ty, target, ..Resource::default() }), channels)
}

pub fn hipBindTexture(
    offset: Out<u64>,
    reference: Reference,
    target: Address,
    channels: In<Channels>,
    size: u64,
) -> Result {
    // The default size is `UINT_MAX`, which stands for the whole allocation.
    let rest = context()?.allocation(target).ok_or(Status::InvalidValue)?.range.end - target;
    bind_memory(
        offset,
        reference,
        Resource {
            ty: RESOURCE_LINEAR,
            target,
            format: channels.get()?,
            width: size.min(rest),
            height: 0,
            pitch: 0,
        },
    )
}

pub fn hipBindTexture2D(
    offset: Out<u64>,
    reference: Reference,
    target: Address,
    channels: In<Channels>,
    width: u64,
    height: u64,
    pitch: u64,
) -> Result {
    bind_memory(
        offset,
        reference,
        Resource { ty: RESOURCE_PITCHED, target, format: channels.get()?, width, height, pitch },
    )
}

pub fn hipBindTextureToArray(reference: Reference, array: Handle, channels: In<Channels>) -> Result {
    bind_array(reference, RESOURCE_ARRAY, array, Some(channels.get()?))
}

pub fn hipBindTextureToMipmappedArray(
    reference: Reference,
    mipmap: Handle,
    channels: In<Channels>,
) -> Result {
    bind_array(reference, RESOURCE_MIPMAP, mipmap, Some(channels.get()?))
}

pub fn hipUnbindTexture(reference: Reference) -> Result {
    bind(reference, None, None)
}

pub fn hipGetTextureAlignmentOffset(offset: Out<u64>, reference: Reference) -> Result {
    require(reference.get()?.object != 0)?;
    offset.set(OFFSETS.get(reference.address()).map_or(0, |slack| *slack))
}

pub fn hipGetTextureReference(out: Out<Address>, symbol: Address) -> Result {
    out.set_with(|| context()?.registered_variable(symbol).map(|_| symbol))
}

pub fn hipTexRefSetAddress(offset: Out<u64>, reference: Reference, target: Address, width: u64) -> Result {
    bind_memory(
        offset,
        reference,
        Resource { ty: RESOURCE_LINEAR, target, format: channels_of(reference)?, width, height: 0, pitch: 0 },
    )
}

pub fn hipTexRefSetAddress2D(
    reference: Reference,
    descriptor: In<ArrayDescriptor>,
    target: Address,
    pitch: u64,
) -> Result {
    let ArrayDescriptor { size: [width, height], format } = descriptor.get()?;
    bind(
        reference,
        Some(Resource {
            ty: RESOURCE_PITCHED,
            target,
            format: Channels::of_driver(format)?,
            width,
            height,
            pitch,
        }),
        None,
    )
}

pub fn hipTexRefSetArray(reference: Reference, array: Handle) -> Result {
    bind_array(reference, RESOURCE_ARRAY, array, None)
}

pub fn hipTexRefSetMipmappedArray(reference: Reference, mipmap: Handle) -> Result {
    bind_array(reference, RESOURCE_MIPMAP, mipmap, None)
}

/// What it is bound to, which must be of one of these types.
fn target(reference: In<TextureReference>, types: &[u32]) -> Result<Address> {
    let resource = object(reference.get()?.object)?.resource;
    require(types.contains(&resource.ty)).map(|()| resource.target)
}

pub fn hipTexRefGetAddress(address: Out<Address>, reference: In<TextureReference>) -> Result {
    address.set(target(reference, &[RESOURCE_LINEAR, RESOURCE_PITCHED])?)
}

pub fn hipTexRefGetArray(array: Out<Handle>, reference: In<TextureReference>) -> Result {
    array.set(target(reference, &[RESOURCE_ARRAY])?)
}

pub fn hipTexRefGetMipMappedArray(mipmap: Out<Handle>, reference: In<TextureReference>) -> Result {
    mipmap.set(target(reference, &[RESOURCE_MIPMAP])?)
}

// As in ROCm, a setting takes effect at the next binding.

pub fn hipTexRefSetAddressMode(reference: Reference, axis: u32, edge: u32) -> Result {
    require(axis < 3)?;
    change(reference, |value| value.edges[axis as usize] = edge)
}

pub fn hipTexRefGetAddressMode(edge: Out<u32>, reference: In<TextureReference>, axis: u32) -> Result {
    require(axis < 3)?;
    edge.set(reference.get()?.edges[axis as usize])
}

pub fn hipTexRefSetFlags(reference: Reference, flags: u32) -> Result {
    change(reference, |value| {
        [value.reads_normalized, value.normalized_coordinates, value.srgb] = split_flags(flags)
    })
}

pub fn hipTexRefGetFlags(flags: Out<u32>, reference: In<TextureReference>) -> Result {
    flags.set(DriverSampling::from(Sampling::from(reference.get()?)).flags)
}

pub fn hipTexRefSetFormat(reference: Reference, format: u32, count: u32) -> Result {
    change(reference, |value| (value.format, value.count) = (format, count))
}

pub fn hipTexRefGetFormat(format: Out<u32>, count: Out<u32>, reference: In<TextureReference>) -> Result {
    format.set(reference.get()?.format).and(count.set(reference.get()?.count))
}

pub fn hipTexRefSetMipmapLevelClamp(reference: Reference, least: f32, most: f32) -> Result {
    change(reference, |value| value.levels.range = [least, most])
}

pub fn hipTexRefGetMipmapLevelClamp(
    least: Out<f32>,
    most: Out<f32>,
    reference: In<TextureReference>,
) -> Result {
    least.set(reference.get()?.levels.range[0]).and(most.set(reference.get()?.levels.range[1]))
}

pub fn hipTexRefSetFilterMode(reference: Reference, filter: u32) -> Result {
    change(reference, |value| value.filter = filter)
}

pub fn hipTexRefGetFilterMode(filter: Out<u32>, reference: In<TextureReference>) -> Result {
    filter.set(reference.get()?.filter)
}

pub fn hipTexRefSetMipmapFilterMode(reference: Reference, filter: u32) -> Result {
    change(reference, |value| value.levels.filter = filter)
}

pub fn hipTexRefGetMipmapFilterMode(filter: Out<u32>, reference: In<TextureReference>) -> Result {
    filter.set(reference.get()?.levels.filter)
}

pub fn hipTexRefSetMipmapLevelBias(reference: Reference, bias: f32) -> Result {
    change(reference, |value| value.levels.bias = bias)
}

pub fn hipTexRefGetMipmapLevelBias(bias: Out<f32>, reference: In<TextureReference>) -> Result {
    bias.set(reference.get()?.levels.bias)
}

pub fn hipTexRefSetMaxAnisotropy(reference: Reference, most: u32) -> Result {
    change(reference, |value| value.levels.max_anisotropy = most)
}

pub fn hipTexRefGetMaxAnisotropy(most: Out<u32>, reference: In<TextureReference>) -> Result {
    most.set(reference.get()?.levels.max_anisotropy)
}
