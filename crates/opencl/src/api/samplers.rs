//! Samplers. A kernel takes one as a texture object, of an image that it never reads.

use super::prelude::*;
use anywarp::{Channel, Edge, Extent, Filter, Format, Texture};

pub struct Sampler {
    pub context: Shared<Context>,
    pub texture: Texture,
    /// In the order of [`MODES`].
    modes: [u32; 3],
    properties: Properties,
}

/// Each with its default.
const MODES: [(u32, u32); 3] = [
    (CL_SAMPLER_NORMALIZED_COORDS, 1),
    (CL_SAMPLER_ADDRESSING_MODE, CL_ADDRESS_CLAMP),
    (CL_SAMPLER_FILTER_MODE, CL_FILTER_NEAREST),
];

impl Kind for Sampler {
    const INVALID: i32 = CL_INVALID_SAMPLER;
}

fn create(
    context: Ref<Context>,
    modes @ [is_normalized, addressing, filter]: [u32; 3],
    properties: Properties,
) -> Result<Ref<Sampler>> {
    let context = context.get()?;
    let edge = match addressing {
        CL_ADDRESS_NONE | CL_ADDRESS_CLAMP_TO_EDGE => Edge::Clamp,
        CL_ADDRESS_CLAMP => Edge::Border,
        CL_ADDRESS_REPEAT => Edge::Wrap,
        CL_ADDRESS_MIRRORED_REPEAT => Edge::Mirror,
        _ => return Err(CL_INVALID_VALUE.into()),
    };
    require([CL_FILTER_NEAREST, CL_FILTER_LINEAR].contains(&filter) && is_normalized <= 1, CL_INVALID_VALUE)?;
    let filter = if filter == CL_FILTER_LINEAR { Filter::Linear } else { Filter::Point };
    let sampler = anywarp::Sampler::new().edges([edge; 3]).filter(filter).in_texels(is_normalized == 0);
    let image = context.device.inner.image(Extent::line(1), Format::new(Channel::Uint8, 1)?)?;
    context.device.allocations.add(image.memory().0);
    Object::create(Sampler { context, texture: image.texture(&sampler)?, modes, properties })
}

pub fn clCreateSampler(
    context: Ref<Context>,
    is_normalized: u32,
    addressing: u32,
    filter: u32,
) -> Result<Ref<Sampler>> {
    create(context, [is_normalized, addressing, filter], Properties(Vec::new()))
}

pub fn clCreateSamplerWithProperties(context: Ref<Context>, properties: In<u64>) -> Result<Ref<Sampler>> {
    let properties = Properties::read(properties, &MODES.map(|(name, _)| name), CL_INVALID_VALUE)?;
    create(
        context,
        MODES.map(|(name, default)| properties.get(name).map_or(default, |mode| mode as u32)),
        properties,
    )
}

pub fn clGetSamplerInfo(
    sampler: Ref<Sampler>,
    name: u32,
    room: u64,
    value: Out<u8>,
    size: Out<u64>,
) -> Result {
    let (sampler, reply) = (sampler.get()?, Reply(room, value, size));
    match (name, MODES.iter().position(|&(own, _)| own == name)) {
        (_, Some(index)) => reply.with(sampler.modes[index]),
        (CL_SAMPLER_REFERENCE_COUNT, _) => reply.with(sampler.references()),
        (CL_SAMPLER_CONTEXT, _) => reply.with(sampler.context.handle()),
        (CL_SAMPLER_PROPERTIES, _) => reply.list(sampler.properties.0.iter().copied()),
        _ => unknown_query(),
    }
}
