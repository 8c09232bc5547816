//! An image with a sampler, as a kernel is given it.

use super::Image;
use crate::{Error, ErrorKind, Kernel, Result};
use anywarp_devicelib::sampler::*;
use anywarp_ir::{ImageType, SAMPLER_SHIFT};
use std::sync::OnceLock;

/// How a sample between texels, or between levels, is found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Filter {
    /// The nearest one.
    #[default]
    Point,
    /// A blend of the two around it along each axis, with weights in steps of 1/256.
    Linear,
}

/// What lies beyond an image's edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Edge {
    /// The last texel.
    #[default]
    Clamp,
    /// Zeros.
    Border,
    /// The image again. With coordinates in texels, this and [`Edge::Mirror`] clamp.
    Wrap,
    /// The image reversed, and so on in turns.
    Mirror,
}

/// How an image is read. The default takes the nearest texel of the nearest level, clamps, and has coordinates from 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[must_use]
pub struct Sampler {
    filter: Filter,
    level_filter: Filter,
    edges: [Edge; 3],
    in_texels: bool,
    level_bias: f32,
    level_range: Option<[f32; 2]>,
}

impl Sampler {
    /// The default.
    pub fn new() -> Self {
        Self::default()
    }

    /// Between texels.
    pub fn filter(self, filter: Filter) -> Self {
        Sampler { filter, ..self }
    }

    /// Between levels.
    pub fn level_filter(self, level_filter: Filter) -> Self {
        Sampler { level_filter, ..self }
    }

    /// Along x, y and z. A cube's faces always clamp.
    pub fn edges(self, edges: [Edge; 3]) -> Self {
        Sampler { edges, ..self }
    }

    /// Whether coordinates count texels, whose centres are then at the halves.
    pub fn in_texels(self, in_texels: bool) -> Self {
        Sampler { in_texels, ..self }
    }

    /// Added to each level of detail.
    pub fn level_bias(self, level_bias: f32) -> Self {
        Sampler { level_bias, ..self }
    }

    /// Keeps the level of detail within these.
    pub fn level_range(self, least: f32, most: f32) -> Self {
        Sampler { level_range: Some([least, most]), ..self }
    }

    fn describe(&self, words: &mut [u32], has_levels: bool) {
        use sampler_field::*;
        let fixed = |level: f32| (level * (1 << FRACTION_BITS) as f32) as i32;
        for (field, edge) in EDGES.into_iter().zip(self.edges) {
            field.set(
                words,
                match edge {
                    Edge::Wrap if !self.in_texels => EDGE_WRAP,
                    Edge::Mirror if !self.in_texels => EDGE_MIRROR,
                    Edge::Border => EDGE_BORDER,
                    _ => EDGE_CLAMP,
                },
            );
        }
        IN_TEXELS.set(words, self.in_texels);
        FILTERS.iter().for_each(|field| field.set(words, self.filter == Filter::Linear));
        LEVEL_FILTER.set(words, u32::from(has_levels) << u32::from(self.level_filter == Filter::Linear));
        let most = MOST_LOD.most() as i32;
        for (field, level) in
            [LEAST_LOD, MOST_LOD].into_iter().zip(self.level_range.unwrap_or([0.0, f32::MAX]))
        {
            field.set(words, fixed(level).clamp(0, most) as u32);
        }
        LOD_BIAS.set(words, fixed(self.level_bias).clamp(-most, most) as u32);
    }
}

/// An image and a sampler in the form that kernels take. It keeps the image alive, and also serves as a surface.
#[derive(Debug)]
pub struct Texture {
    pub(super) image: Image,
    number: u32,
    address: u64,
    pub(super) sampling: OnceLock<Result<Kernel>>,
}

impl Image {
    /// Lets kernels sample, read and write it.
    pub fn texture(&self, sampler: &Sampler) -> Result<Texture> {
        let mut words = ObjectWords::default();
        self.describe(&mut words);
        sampler.describe(&mut words[SAMPLER_WORD..], self.extent.levels > 1);
        let address = self.memory.address() + self.offset;
        if !set_texel_address(&mut words, address) {
            return Err(Error::new(
                ErrorKind::Unsupported,
                format!("an image's descriptor cannot hold this device's address {address:#x}"),
            ));
        }
        let (number, address) = self.device.textures().insert(&self.device, words)?;
        Ok(Texture { image: self.clone(), number, address, sampling: OnceLock::new() })
    }

    fn describe(&self, words: &mut [u32]) {
        use image_field::*;
        let ([width, height, depth], format) = (self.extent.size(), self.format);
        for ((index, field), source) in (0..).zip(SWIZZLE).zip(format.sources()) {
            field.set(words, source.map_or((index == 3).into(), |channel| FIRST_CHANNEL + channel));
        }
        let [channel_type, channel_order] = format.in_hsa();
        let mut fields =
            vec![(CHANNEL_TYPE, channel_type), (CHANNEL_ORDER, channel_order), (WHOLE_WIDTH, width)];
        let ty = match self.extent.ty() {
            ImageType::Buffer => None,
            ImageType::Line => Some(TYPE_LINE),
            ImageType::Plane => Some(TYPE_PLANE),
            ImageType::Volume => Some(TYPE_VOLUME),
            ImageType::LineArray => Some(TYPE_LINES),
            ty => Some(if ty.is_cube() { TYPE_CUBES } else { TYPE_PLANES }),
        };
        if let Some(ty) = ty {
            fields.extend([
                (TYPE, ty),
                (FORMAT, format.code()),
                (WIDTH, width - 1),
                (HEIGHT, height - 1),
                (LAST_LEVEL, self.extent.levels - 1),
            ]);
            fields.push(
                self.pitch.map_or((DEPTH, depth - 1), |pitch| (PITCH, pitch as u32 / format.bytes() - 1)),
            );
        } else {
            fields.extend([
                (buffer_field::FORMAT, format.code()),
                (buffer_field::STRIDE, format.bytes()),
                (buffer_field::RECORDS, width),
            ]);
        }
        fields.into_iter().for_each(|(field, value)| field.set(words, value));
    }
}

impl Texture {
    /// What an AMD kernel takes as its `hipTextureObject_t` or `hipSurfaceObject_t`.
    pub fn address(&self) -> u64 {
        self.address
    }

    /// What an NVIDIA kernel takes as its handle. Only 4095 textures of a device have one at a time.
    pub fn handle(&self) -> Result<u32> {
        let too_many = || {
            Error::new(
                ErrorKind::Limit,
                format!("only {} textures have a handle at a time", TABLE_OBJECTS - 1),
            )
        };
        (self.number < TABLE_OBJECTS)
            .then_some(self.number << SAMPLER_SHIFT | self.number)
            .ok_or_else(too_many)
    }
}

impl Drop for Texture {
    fn drop(&mut self) {
        self.image.device.textures().remove(self.number, self.address);
    }
}
