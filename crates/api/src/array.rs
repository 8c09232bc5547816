//! Arrays, with or without levels.

use crate::abi::*;
use crate::context::Context;
use anywarp::{Channel, ErrorKind, Extent, Format, Image};
use anywarp_driver::Kind;
use anywarp_driver::handle_of;
use std::sync::Arc;

#[repr(C)]
pub struct Array {
    /// First, since a handle points at it.
    header: ArrayHeader,
    pub image: Image,
    pub descriptor: Array3DDescriptor,
    pub role: Role,
}

pub enum Role {
    Plain,
    Mipmap(Vec<Arc<Array>>),
    /// It belongs to its mipmap.
    Level,
}

/// How a texture reads integer channels of 8 or 16 bits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    AsStored,
    Normalized,
    Srgb,
}

pub fn format(channels: Channels, reading: Reading) -> Result<Format> {
    let (count, is_normalized) = (channels.for_driver()?.count, reading != Reading::AsStored);
    let channel = match (channels.kind, channels.bits[0]) {
        // As on AMD's hardware, which has no other sRGB format for HIP.
        (KIND_UNSIGNED, 8) if reading == Reading::Srgb && count == 4 => Channel::Srgb8,
        (KIND_UNSIGNED, 8) if is_normalized => Channel::Unorm8,
        (KIND_UNSIGNED, 16) if is_normalized => Channel::Unorm16,
        (KIND_SIGNED, 8) if is_normalized => Channel::Snorm8,
        (KIND_SIGNED, 16) if is_normalized => Channel::Snorm16,
        (KIND_UNSIGNED, 8) => Channel::Uint8,
        (KIND_UNSIGNED, 16) => Channel::Uint16,
        (KIND_UNSIGNED, _) => Channel::Uint32,
        (KIND_SIGNED, 8) => Channel::Sint8,
        (KIND_SIGNED, 16) => Channel::Sint16,
        (KIND_SIGNED, _) => Channel::Sint32,
        (_, 16) => Channel::Float16,
        _ => Channel::Float32,
    };
    Ok(Format::new(channel, count)?)
}

/// A size that no image has, if it is too large.
pub fn saturated(size: u64) -> u32 {
    size.try_into().unwrap_or(u32::MAX)
}

fn extent(Array3DDescriptor { size, flags, .. }: Array3DDescriptor) -> Result<Extent> {
    require(flags & !(ARRAY_LAYERED | ARRAY_SURFACE | ARRAY_CUBE | ARRAY_GATHER) == 0)?;
    let ([width, height, depth], is_layered) = (size.map(saturated), flags & ARRAY_LAYERED != 0);
    require(flags & ARRAY_GATHER == 0 || (height > 0 && depth == 0 && !is_layered))?;
    if flags & ARRAY_CUBE != 0 {
        require(width == height && if is_layered { depth % 6 == 0 } else { depth == 6 })?;
        return Ok(if is_layered { Extent::cube(width).layers(depth / 6) } else { Extent::cube(width) });
    }
    let flat = if height == 0 { Extent::line(width) } else { Extent::plane(width, height) };
    Ok(match depth {
        _ if is_layered => flat.layers(depth),
        0 => flat,
        _ => Extent::volume(width, height, depth),
    })
}

impl Array {
    fn new(image: Image, mut descriptor: Array3DDescriptor, role: Role) -> Result<Arc<Self>> {
        let size =
            std::array::from_fn(
                |axis| if descriptor.size[axis] == 0 { 0 } else { image.extent().size()[axis] },
            );
        descriptor.size = size.map(u64::from);
        let (DriverFormat { format, count }, flags) = (descriptor.format, descriptor.flags);
        let rest = match &role {
            Role::Mipmap(levels) => [0, levels.len() as u32 - 1, flags, format, count],
            _ => [format, count, 0, 0, flags],
        };
        let (buffer, offset) = image.memory();
        let header = ArrayHeader {
            data: buffer.address() + offset,
            channels: Channels::of_driver(descriptor.format)?,
            ty: flags,
            size,
            rest,
        };
        Ok(Arc::new(Array { header, image, descriptor, role }))
    }

    pub fn channels(&self) -> Result<Channels> {
        Channels::of_driver(self.descriptor.format)
    }

    pub fn texel_bytes(&self) -> u64 {
        self.image.format().bytes().into()
    }
}

impl Context {
    /// With a number of `levels`, which is cut to those that there can be, it is a mipmap.
    pub fn create_array(&self, descriptor: Array3DDescriptor, levels: Option<u32>) -> Result<Handle> {
        let (format, extent) =
            (format(Channels::of_driver(descriptor.format)?, Reading::AsStored)?, extent(descriptor)?);
        let extent = extent.levels(levels.unwrap_or(1).clamp(1, extent.all_levels().level_count()));
        extent.check()?;
        let image = self.device.image(extent, format).map_err(|error| match error.kind() {
            ErrorKind::Limit | ErrorKind::Device => Status::OutOfMemory.because(error),
            _ => error.into(),
        })?;
        self.adopt(image.memory().0.clone(), Kind::Array);
        let mut role = Role::Plain;
        if levels.is_some() {
            let level = |level| Array::new(image.level(level)?, descriptor, Role::Level);
            let levels = (0..extent.level_count()).map(level).collect::<Result<Vec<_>>>()?;
            levels.iter().for_each(|level| _ = self.arrays.add(level.clone()));
            role = Role::Mipmap(levels);
        }
        Ok(self.arrays.add(Array::new(image, descriptor, role)?))
    }

    pub fn array(&self, handle: Handle) -> Result<Arc<Array>> {
        let array = self.arrays.get(handle).filter(|array| !matches!(array.role, Role::Mipmap(_)));
        Ok(array.ok_or(Status::InvalidHandle)?)
    }

    pub fn mipmap(&self, handle: Handle) -> Result<Arc<Array>> {
        let array = self.arrays.get(handle).filter(|array| matches!(array.role, Role::Mipmap(_)));
        Ok(array.ok_or(Status::InvalidHandle)?)
    }

    pub fn free_array(&self, array: &Arc<Array>) {
        self.streams.wait_for_all();
        match &array.role {
            Role::Level => return,
            Role::Mipmap(levels) => levels.iter().for_each(|level| _ = self.arrays.remove(handle_of(level))),
            Role::Plain => {}
        }
        self.release(array.image.memory().0.address(), &[Kind::Array]);
        self.arrays.remove(handle_of(array));
    }
}
