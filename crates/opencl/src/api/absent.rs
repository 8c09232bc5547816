//! The optional parts of OpenCL 3.0 that the driver lacks, with the answers that the specification gives them.

use super::prelude::*;
use crate::memory::Memory;
use crate::program::Program;

/// The caller's further arguments are ignored, which C's calling conventions allow.
pub fn refuse<T: Kind>(object: Ref<T>) -> Result {
    object.get().and(Err(CL_INVALID_OPERATION.into()))
}

/// For the functions of extensions that are not advertised, whose arguments are not known here.
pub fn refuse_anything() -> Result {
    Err(CL_INVALID_OPERATION.into())
}

pub fn clCreateSubDevices(device: Ref<Device>) -> Result {
    device.get().and(Err(CL_INVALID_VALUE.into()))
}

pub fn clCreateProgramWithBuiltInKernels(
    context: Ref<Context>,
    _: u32,
    _: Address,
    _: Address,
) -> Result<Ref<Program>> {
    context.get().and(Err(CL_INVALID_VALUE.into()))
}

pub fn clCreatePipe(context: Ref<Context>, _: u64, _: u32, _: u32, _: Address) -> Result<Ref<Memory>> {
    refuse(context).map(|()| Ref::NULL)
}

pub fn clGetPipeInfo() -> Result {
    Err(CL_INVALID_MEM_OBJECT.into())
}

pub fn clCreateFromGLBuffer(_: Address, _: u64, _: u32) -> Result<Ref<Memory>> {
    Err(CL_INVALID_CONTEXT.into())
}

pub fn clCreateFromGLTexture(_: Address, _: u64, _: u32, _: i32, _: u32) -> Result<Ref<Memory>> {
    Err(CL_INVALID_CONTEXT.into())
}

/// For such a function that gives a pointer.
pub extern "C" fn nothing() -> Address {
    0
}
