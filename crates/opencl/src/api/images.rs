//! Making images.

use super::buffers::with_contents;
use super::prelude::*;
use crate::format::{self, ImageFormat};
use crate::memory::{Block, Memory, Picture, View, check_flags};
use anywarp::{Extent, Format, Image, Sampler};

/// A `cl_image_desc`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Description {
    ty: u32,
    size: [u64; 3],
    layers: u64,
    pitches: [u64; 2],
    levels_and_samples: [u32; 2],
    parent: Ref<Memory>,
}

impl Description {
    /// A buffer's texels count as a line.
    fn extent(self) -> Result<Extent> {
        let ([width, height, depth], layers) = (self.size.map(narrow), narrow(self.layers));
        require(self.levels_and_samples == [0; 2], CL_INVALID_IMAGE_DESCRIPTOR)?;
        let extent = match self.ty {
            CL_MEM_OBJECT_IMAGE1D | CL_MEM_OBJECT_IMAGE1D_BUFFER => Extent::line(width),
            CL_MEM_OBJECT_IMAGE1D_ARRAY => Extent::line(width).layers(layers),
            CL_MEM_OBJECT_IMAGE2D => Extent::plane(width, height),
            CL_MEM_OBJECT_IMAGE2D_ARRAY => Extent::plane(width, height).layers(layers),
            CL_MEM_OBJECT_IMAGE3D => Extent::volume(width, height, depth),
            _ => return Err(CL_INVALID_IMAGE_DESCRIPTOR.into()),
        };
        require(!extent.size().contains(&0), CL_INVALID_IMAGE_DESCRIPTOR)?;
        let most = anywarp_runtime::MAX_BUFFER_TEXELS;
        require(
            extent.check().is_ok() || self.ty == CL_MEM_OBJECT_IMAGE1D_BUFFER && width <= most,
            CL_INVALID_IMAGE_SIZE,
        )
        .map(|()| extent)
    }

    /// An image over the memory of `parent`.
    fn over(self, parent: &Memory, format: Format, row: u64) -> Result<Image> {
        let (device, buffer, [width, height, _]) =
            (&parent.context.device.inner, parent.buffer.clone(), self.size.map(narrow));
        let image = match (self.ty, &parent.picture) {
            (CL_MEM_OBJECT_IMAGE1D_BUFFER, None) => device.image_over(buffer, parent.offset, width, format),
            (CL_MEM_OBJECT_IMAGE2D, None) => {
                device.pitched_image(buffer, parent.offset, [width, height], row, format)
            }
            (CL_MEM_OBJECT_IMAGE2D, Some(Picture { ty: CL_MEM_OBJECT_IMAGE2D, image, .. }))
                if image.extent() == self.extent()? =>
            {
                image.viewed_as(format)
            }
            _ => return Err(CL_INVALID_IMAGE_DESCRIPTOR.into()),
        };
        image.map_err(because(CL_INVALID_IMAGE_DESCRIPTOR))
    }
}

fn narrow(size: u64) -> u32 {
    size.try_into().unwrap_or(u32::MAX)
}

fn create(
    context: Ref<Context>,
    properties: In<u64>,
    flags: u64,
    given: In<ImageFormat>,
    description: Option<Description>,
    host: Address,
) -> Result<Ref<Memory>> {
    let (context, properties) = (context.get()?, Properties::read(properties, &[], CL_INVALID_PROPERTY)?);
    check_flags(flags, host)?;
    let given = given.optional().ok_or(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)?;
    let (format, description) = (format::convert(given)?, description.ok_or(CL_INVALID_IMAGE_DESCRIPTOR)?);
    let (extent, texel, [row, slice]) =
        (description.extent()?, u64::from(format.bytes()), description.pitches);
    let [width, height, depth] = extent.size().map(u64::from);
    let all = Block { origin: [0; 3], size: [width * texel, height, depth] };
    let steps =
        all.steps(row, if depth > 1 { slice } else { 0 }).ok().filter(|steps| steps[0].is_multiple_of(texel));
    let steps = steps.ok_or(CL_INVALID_IMAGE_DESCRIPTOR)?;
    let picture = |image: Image| {
        image
            .texture(&Sampler::new())
            .map(|texture| Some(Picture { ty: description.ty, format: given, image, texture }))
    };

    if let Some(parent) = description.parent.optional().map_err(|_| CL_INVALID_IMAGE_DESCRIPTOR)? {
        require_same(&parent.context, &context)?;
        let size = if parent.picture.is_some() {
            parent.size
        } else {
            all.within(steps, parent.size).map_err(|_| CL_INVALID_IMAGE_SIZE)?.end
        };
        let picture = picture(description.over(&parent, format, steps[0])?)?;
        let (is_over_buffer, part) = (parent.picture.is_none(), Memory::within(parent, flags, 0, size)?);
        let host = part.host.map(|view| if is_over_buffer { View { steps, ..view } } else { view });
        return Object::create(Memory { picture, properties, host, ..part });
    }
    require(description.ty != CL_MEM_OBJECT_IMAGE1D_BUFFER, CL_INVALID_IMAGE_DESCRIPTOR)?;
    require(all.size.iter().product::<u64>() <= context.device.max_allocation(), CL_INVALID_IMAGE_SIZE)?;
    let image =
        context.device.inner.image(extent, format).map_err(because(CL_MEM_OBJECT_ALLOCATION_FAILURE))?;
    let whole = Memory::new(context, flags, image.memory().0.clone());
    with_contents(
        Memory { picture: picture(image)?, properties, ..whole },
        View { address: host, steps },
        all,
    )
}

pub fn clCreateImage(
    context: Ref<Context>,
    flags: u64,
    format: In<ImageFormat>,
    description: In<Description>,
    host: Address,
) -> Result<Ref<Memory>> {
    create(context, In::NULL, flags, format, description.optional(), host)
}

pub fn clCreateImageWithProperties(
    context: Ref<Context>,
    properties: In<u64>,
    flags: u64,
    format: In<ImageFormat>,
    description: In<Description>,
    host: Address,
) -> Result<Ref<Memory>> {
    create(context, properties, flags, format, description.optional(), host)
}

/// OpenCL 1.1 has another code for a bad size.
fn create_plain(
    context: Ref<Context>,
    flags: u64,
    format: In<ImageFormat>,
    ty: u32,
    size: [u64; 3],
    pitches: [u64; 2],
    host: Address,
) -> Result<Ref<Memory>> {
    let description =
        Description { ty, size, layers: 0, pitches, levels_and_samples: [0; 2], parent: Ref::NULL };
    let renamed = |failure: Failure| {
        if failure.code == CL_INVALID_IMAGE_DESCRIPTOR { CL_INVALID_IMAGE_SIZE.into() } else { failure }
    };
    create(context, In::NULL, flags, format, Some(description), host).map_err(renamed)
}

pub fn clCreateImage2D(
    context: Ref<Context>,
    flags: u64,
    format: In<ImageFormat>,
    width: u64,
    height: u64,
    row: u64,
    host: Address,
) -> Result<Ref<Memory>> {
    create_plain(context, flags, format, CL_MEM_OBJECT_IMAGE2D, [width, height, 1], [row, 0], host)
}

pub fn clCreateImage3D(
    context: Ref<Context>,
    flags: u64,
    format: In<ImageFormat>,
    width: u64,
    height: u64,
    depth: u64,
    row: u64,
    slice: u64,
    host: Address,
) -> Result<Ref<Memory>> {
    create_plain(context, flags, format, CL_MEM_OBJECT_IMAGE3D, [width, height, depth], [row, slice], host)
}

pub fn clGetSupportedImageFormats(
    context: Ref<Context>,
    flags: u64,
    ty: u32,
    room: u32,
    formats: Out<ImageFormat>,
    count: Out<u32>,
) -> Result {
    context.get()?;
    let is_image = (CL_MEM_OBJECT_IMAGE2D..=CL_MEM_OBJECT_IMAGE1D_BUFFER).contains(&ty);
    require(is_image && flags < 2 * CL_MEM_KERNEL_READ_AND_WRITE, CL_INVALID_VALUE)?;
    let all: Vec<_> = format::supported()
        .filter(|&[order, _]| order != CL_sRGBA || ty != CL_MEM_OBJECT_IMAGE1D_BUFFER)
        .collect();
    list_into(&all, room, formats, count)
}

pub fn clGetImageInfo(memory: Ref<Memory>, name: u32, room: u64, value: Out<u8>, size: Out<u64>) -> Result {
    let (memory, reply) = (memory.get()?, Reply(room, value, size));
    let (picture, [row, slice]) = (memory.picture()?, memory.host.map_or(memory.steps(), |view| view.steps));
    let [width, height, depth] = picture.image.extent().size().map(u64::from);
    let only_for = |types: &[u32], number: u64| if types.contains(&picture.ty) { number } else { 0 };
    match name {
        CL_IMAGE_FORMAT => reply.list(picture.format),
        CL_IMAGE_ELEMENT_SIZE => reply.with(picture.texel_bytes()),
        CL_IMAGE_ROW_PITCH => reply.with(row),
        CL_IMAGE_SLICE_PITCH => reply.with(if picture.has_slices() { slice } else { 0 }),
        CL_IMAGE_WIDTH => reply.with(width),
        CL_IMAGE_HEIGHT => reply.with(only_for(
            &[CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE2D_ARRAY, CL_MEM_OBJECT_IMAGE3D],
            height,
        )),
        CL_IMAGE_DEPTH => reply.with(only_for(&[CL_MEM_OBJECT_IMAGE3D], depth)),
        CL_IMAGE_ARRAY_SIZE => {
            reply.with(only_for(&[CL_MEM_OBJECT_IMAGE1D_ARRAY, CL_MEM_OBJECT_IMAGE2D_ARRAY], depth))
        }
        CL_IMAGE_BUFFER => reply.with(Ref::of(memory.parent.as_ref())),
        CL_IMAGE_NUM_MIP_LEVELS | CL_IMAGE_NUM_SAMPLES => reply.with(0),
        _ => unknown_query(),
    }
}
