//! Texture and surface objects.

use crate::abi::*;
use crate::array::{Reading, format, saturated};
use crate::context::Context;
use anywarp::{Edge, Filter, Image, Sampler, Texture};
use anywarp_runtime::MAX_BUFFER_TEXELS;

/// Of the start of a texture in linear memory.
pub const ALIGNMENT: u64 = 256;

pub struct TextureObject {
    _texture: Texture,
    pub resource: Resource,
    pub sampling: Sampling,
    pub view: View,
}

fn sampler(sampling: Sampling) -> Result<Sampler> {
    fn choice<T: Copy>(all: &[T], number: u32) -> Result<T> {
        Ok(*all.get(number as usize).ok_or(Status::InvalidValue)?)
    }
    let filter = |number| choice(&[Filter::Point, Filter::Linear], number);
    let [x, y, z] =
        sampling.edges.map(|number| choice(&[Edge::Wrap, Edge::Clamp, Edge::Mirror, Edge::Border], number));
    let (edges, LevelSampling { bias, range: [least, most], .. }) = ([x?, y?, z?], sampling.levels);
    if edges.contains(&Edge::Border) && sampling.border != [0.0; 4] {
        return Err(Status::NotSupported.because("a border of another colour than 0 is not supported"));
    }
    // ROCm refuses it too.
    if sampling.levels.max_anisotropy > 1 {
        return Err(Status::NotSupported.because("anisotropic filtering is not supported"));
    }
    let sampler =
        Sampler::new().filter(filter(sampling.filter)?).level_filter(filter(sampling.levels.filter)?);
    let sampler = sampler.edges(edges).in_texels(sampling.normalized_coordinates == 0).level_bias(bias);
    // Programs for AMD leave the upper limit at 0, and still read every level.
    Ok(sampler.level_range(least, if most > 0.0 || crate::host::is_cuda() { most } else { f32::MAX }))
}

/// A view may change the format. It covers all layers and levels, which zeros also stand for.
fn check_whole(view: View, image: &Image) -> Result {
    let (extent, is_all) = (image.extent(), |range: [u32; 2], count: u32| {
        range[0] == 0 && (range[1] == 0 || range[1] >= count - 1)
    });
    let is_whole = is_all(view.levels, extent.level_count()) && is_all(view.layers, extent.size()[2]);
    if is_whole {
        Ok(())
    } else {
        Err(Status::NotSupported.because("a view of some layers or levels is not supported"))
    }
}

impl Context {
    fn image_of(&self, resource: Resource, reading: Reading, view: Option<View>) -> Result<Image> {
        let Resource { ty, target, width, height, pitch, .. } = resource;
        if let RESOURCE_ARRAY | RESOURCE_MIPMAP = ty {
            let array = if ty == RESOURCE_ARRAY { self.array(target) } else { self.mipmap(target) };
            let (array, view) = (array.map_err(|_| Status::InvalidValue)?, view.unwrap_or_default());
            check_whole(view, &array.image)?;
            let channels = if view.format == 0 { array.channels()? } else { Channels::of_view(view.format)? };
            return Ok(array.image.viewed_as(format(channels, reading)?)?);
        }
        require(ty <= RESOURCE_PITCHED && view.is_none() && target % ALIGNMENT == 0)?;
        let (format, found) =
            (format(resource.format, reading)?, self.allocation(target).ok_or(Status::InvalidValue)?);
        let buffer = found
            .buffer
            .clone()
            .ok_or(Status::NotSupported.because("a texture cannot be in registered memory"))?;
        let offset = target - found.range.start;
        Ok(if ty == RESOURCE_LINEAR {
            // A size beyond the allocation is common, and means all of it.
            let texels = |bytes: u64| saturated(bytes / u64::from(format.bytes()));
            require(texels(width) <= MAX_BUFFER_TEXELS)?;
            self.device.image_over(buffer, offset, texels(width.min(found.range.end - target)), format)?
        } else {
            self.device.pitched_image(buffer, offset, [width, height].map(saturated), pitch, format)?
        })
    }

    pub fn create_texture(
        &self,
        resource: Resource,
        sampling: Sampling,
        view: Option<View>,
    ) -> Result<Address> {
        let reading = match (sampling.reads_normalized, sampling.srgb) {
            (0, _) => Reading::AsStored,
            (1, 0) => Reading::Normalized,
            (1, _) => Reading::Srgb,
            _ => return Err(Status::InvalidValue.into()),
        };
        let texture = self.image_of(resource, reading, view)?.texture(&sampler(sampling)?)?;
        let (address, view) = (texture.address(), view.unwrap_or_default());
        Ok(self.textures.add_as(address, TextureObject { _texture: texture, resource, sampling, view }))
    }

    pub fn destroy_texture(&self, address: Address) -> Result {
        self.streams.wait_for_all();
        require(address == 0 || self.textures.remove(address).is_some())
    }
}
