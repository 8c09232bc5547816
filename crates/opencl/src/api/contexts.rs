//! Contexts.

use super::prelude::*;

fn create(
    properties: In<u64>,
    callback: ErrorCallback,
    data: Address,
    device: impl FnOnce() -> Result<Shared<Device>>,
) -> Result<Ref<Context>> {
    let properties = Properties::read(
        properties,
        &[CL_CONTEXT_PLATFORM, CL_CONTEXT_INTEROP_USER_SYNC],
        CL_INVALID_PROPERTY,
    )?;
    properties.get(CL_CONTEXT_PLATFORM).map(|platform| Ref::<Platform>::at(platform).get()).transpose()?;
    require(properties.get(CL_CONTEXT_INTEROP_USER_SYNC).unwrap_or(0) <= 1, CL_INVALID_PROPERTY)?;
    require(callback.is_some() || data == 0, CL_INVALID_VALUE)?;
    Object::create(Context {
        device: device()?,
        properties,
        on_error: (callback, data),
        copies: Default::default(),
    })
}

pub fn clCreateContext(
    properties: In<u64>,
    count: u32,
    devices: In<Ref<Device>>,
    callback: ErrorCallback,
    data: Address,
) -> Result<Ref<Context>> {
    create(properties, callback, data, || {
        Device::check_list(count, devices).and_then(|()| devices.get()?.get())
    })
}

pub fn clCreateContextFromType(
    properties: In<u64>,
    ty: u64,
    callback: ErrorCallback,
    data: Address,
) -> Result<Ref<Context>> {
    create(properties, callback, data, || Device::of_type(ty))
}

pub fn set_destructor<T: Kind>(object: Ref<T>, callback: Callback, data: Address) -> Result {
    object.get()?.on_destruction(callback, data)
}

pub fn clGetContextInfo(
    context: Ref<Context>,
    name: u32,
    room: u64,
    value: Out<u8>,
    size: Out<u64>,
) -> Result {
    let (context, reply) = (context.get()?, Reply(room, value, size));
    match name {
        CL_CONTEXT_REFERENCE_COUNT => reply.with(context.references()),
        CL_CONTEXT_NUM_DEVICES => reply.with(1),
        CL_CONTEXT_DEVICES => reply.with(context.device.handle()),
        CL_CONTEXT_PROPERTIES => reply.list(context.properties.0.iter().copied()),
        _ => unknown_query(),
    }
}
