//! Texture and surface objects.

use crate::abi::*;
use crate::context::context;
use crate::texture::TextureObject;
use std::sync::Arc;

pub(crate) fn object(texture: Address) -> Result<Arc<TextureObject>> {
    Ok(context()?.textures.get(texture).ok_or(Status::InvalidValue)?)
}

pub fn hipCreateTextureObject(
    texture: Out<Address>,
    resource: In<Resource>,
    sampling: In<Sampling>,
    view: In<View>,
) -> Result {
    texture.set_with(|| context()?.create_texture(resource.get()?, sampling.get()?, view.optional()))
}

pub fn hipTexObjectCreate(
    texture: Out<Address>,
    resource: In<DriverResource>,
    sampling: In<DriverSampling>,
    view: In<View>,
) -> Result {
    let resource = resource.get()?.with_format(Channels::of_driver)?;
    texture.set_with(|| context()?.create_texture(resource, sampling.get()?.into(), view.optional()))
}

pub fn hipDestroyTextureObject(texture: Address) -> Result {
    context()?.destroy_texture(texture)
}

pub fn hipGetTextureObjectResourceDesc(resource: Out<Resource>, texture: Address) -> Result {
    resource.set(object(texture)?.resource)
}

pub fn hipTexObjectGetResourceDesc(resource: Out<DriverResource>, texture: Address) -> Result {
    resource.set(object(texture)?.resource.with_format(Channels::for_driver)?)
}

pub fn hipGetTextureObjectTextureDesc(sampling: Out<Sampling>, texture: Address) -> Result {
    sampling.set(object(texture)?.sampling)
}

pub fn hipTexObjectGetTextureDesc(sampling: Out<DriverSampling>, texture: Address) -> Result {
    sampling.set(object(texture)?.sampling.into())
}

pub fn hipGetTextureObjectResourceViewDesc(view: Out<View>, texture: Address) -> Result {
    view.set(object(texture)?.view)
}

pub fn hipTexObjectGetResourceViewDesc(view: Out<View>, texture: Address) -> Result {
    hipGetTextureObjectResourceViewDesc(view, texture)
}

pub fn hipCreateSurfaceObject(surface: Out<Address>, resource: In<Resource>) -> Result {
    let resource = resource.get()?;
    require(resource.ty == RESOURCE_ARRAY)?;
    surface.set_with(|| context()?.create_texture(resource, Sampling::default(), None))
}

pub fn hipDestroySurfaceObject(surface: Address) -> Result {
    hipDestroyTextureObject(surface)
}
