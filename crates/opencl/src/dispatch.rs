//! The C boundary: the loader's table of functions, and the symbols through which it finds them.
#![allow(non_snake_case)]

use crate::abi::*;
use crate::api::{absent::*, buffers::*, contexts::*, devices::*, events::*, images::*, kernels::*};
use crate::api::{launches::*, maps::*, programs::*, queues::*, samplers::*, transfers::*};
use crate::constants::*;
use crate::device::{Context, Device, Platform};
use crate::entry::{Entry, Plain};
use crate::event::Event;
use crate::memory::Memory;
use crate::object::{Ref, release, retain};
use crate::program::Program;
use crate::queue::Queue;
use std::sync::LazyLock;

pub type Table = [usize; NAMES.len()];

/// A name alone stands for the function of that name.
macro_rules! functions {
    (@entry $name:ident) => { $name.address() };
    (@entry $name:ident $function:expr) => { $function.address() };
    ($($name:ident $(= $function:expr)?,)*) => {
        const NAMES: &[&str] = &[$(stringify!($name)),*];

        pub static TABLE: LazyLock<Table> = LazyLock::new(|| [$(functions!(@entry $name $($function)?)),*]);
    };
}

// In the order of `cl_icd_dispatch`.
functions! {
    clGetPlatformIDs, clGetPlatformInfo, clGetDeviceIDs, clGetDeviceInfo, clCreateContext, clCreateContextFromType,
    clRetainContext = retain::<Context>, clReleaseContext = release::<Context>, clGetContextInfo,
    clCreateCommandQueue, clRetainCommandQueue = retain::<Queue>, clReleaseCommandQueue = release::<Queue>,
    clGetCommandQueueInfo, clSetCommandQueueProperty = refuse::<Queue>, clCreateBuffer, clCreateImage2D,
    clCreateImage3D, clRetainMemObject = retain::<Memory>, clReleaseMemObject = release::<Memory>,
    clGetSupportedImageFormats, clGetMemObjectInfo, clGetImageInfo, clCreateSampler,
    clRetainSampler = retain::<Sampler>, clReleaseSampler = release::<Sampler>, clGetSamplerInfo,
    clCreateProgramWithSource, clCreateProgramWithBinary, clRetainProgram = retain::<Program>,
    clReleaseProgram = release::<Program>, clBuildProgram, clUnloadCompiler, clGetProgramInfo,
    clGetProgramBuildInfo, clCreateKernel, clCreateKernelsInProgram, clRetainKernel = retain::<Kernel>,
    clReleaseKernel = release::<Kernel>, clSetKernelArg, clGetKernelInfo, clGetKernelWorkGroupInfo, clWaitForEvents,
    clGetEventInfo, clRetainEvent = retain::<Event>, clReleaseEvent = release::<Event>, clGetEventProfilingInfo,
    clFlush = only_check::<Queue>, clFinish, clEnqueueReadBuffer = exchange_buffer::<true>,
    clEnqueueWriteBuffer = exchange_buffer::<false>, clEnqueueCopyBuffer,
    clEnqueueReadImage = exchange_image::<true>, clEnqueueWriteImage = exchange_image::<false>, clEnqueueCopyImage,
    clEnqueueCopyImageToBuffer, clEnqueueCopyBufferToImage, clEnqueueMapBuffer, clEnqueueMapImage,
    clEnqueueUnmapMemObject, clEnqueueNDRangeKernel, clEnqueueTask, clEnqueueNativeKernel = refuse::<Queue>,
    clEnqueueMarker, clEnqueueWaitForEvents, clEnqueueBarrier = only_check::<Queue>,
    clGetExtensionFunctionAddress = Plain(extension as *const ()), clCreateFromGLBuffer,
    clCreateFromGLTexture2D = clCreateFromGLTexture, clCreateFromGLTexture3D = clCreateFromGLTexture,
    clCreateFromGLRenderbuffer = clCreateFromGLBuffer, clGetGLObjectInfo = refuse_anything,
    clGetGLTextureInfo = refuse_anything, clEnqueueAcquireGLObjects = refuse_anything,
    clEnqueueReleaseGLObjects = refuse_anything, clGetGLContextInfoKHR = refuse_anything,
    clGetDeviceIDsFromD3D10KHR = refuse_anything, clCreateFromD3D10BufferKHR = Plain(nothing as *const ()),
    clCreateFromD3D10Texture2DKHR = Plain(nothing as *const ()),
    clCreateFromD3D10Texture3DKHR = Plain(nothing as *const ()), clEnqueueAcquireD3D10ObjectsKHR = refuse_anything,
    clEnqueueReleaseD3D10ObjectsKHR = refuse_anything, clSetEventCallback, clCreateSubBuffer,
    clSetMemObjectDestructorCallback = set_destructor::<Memory>, clCreateUserEvent, clSetUserEventStatus,
    clEnqueueReadBufferRect = exchange_rectangle::<true>, clEnqueueWriteBufferRect = exchange_rectangle::<false>,
    clEnqueueCopyBufferRect, clCreateSubDevicesEXT = refuse_anything, clRetainDeviceEXT = refuse_anything,
    clReleaseDeviceEXT = refuse_anything, clCreateEventFromGLsyncKHR = Plain(nothing as *const ()),
    clCreateSubDevices, clRetainDevice = only_check::<Device>, clReleaseDevice = only_check::<Device>,
    clCreateImage, clCreateProgramWithBuiltInKernels, clCompileProgram, clLinkProgram,
    clUnloadPlatformCompiler = only_check::<Platform>, clGetKernelArgInfo, clEnqueueFillBuffer, clEnqueueFillImage,
    clEnqueueMigrateMemObjects, clEnqueueMarkerWithWaitList, clEnqueueBarrierWithWaitList,
    clGetExtensionFunctionAddressForPlatform = Plain(extension_for_platform as *const ()), clCreateFromGLTexture,
    clGetDeviceIDsFromD3D11KHR = refuse_anything, clCreateFromD3D11BufferKHR = Plain(nothing as *const ()),
    clCreateFromD3D11Texture2DKHR = Plain(nothing as *const ()),
    clCreateFromD3D11Texture3DKHR = Plain(nothing as *const ()),
    clCreateFromDX9MediaSurfaceKHR = Plain(nothing as *const ()), clEnqueueAcquireD3D11ObjectsKHR = refuse_anything,
    clEnqueueReleaseD3D11ObjectsKHR = refuse_anything, clGetDeviceIDsFromDX9MediaAdapterKHR = refuse_anything,
    clEnqueueAcquireDX9MediaSurfacesKHR = refuse_anything, clEnqueueReleaseDX9MediaSurfacesKHR = refuse_anything,
    clCreateFromEGLImageKHR = Plain(nothing as *const ()), clEnqueueAcquireEGLObjectsKHR = refuse_anything,
    clEnqueueReleaseEGLObjectsKHR = refuse_anything, clCreateEventFromEGLSyncKHR = Plain(nothing as *const ()),
    clCreateCommandQueueWithProperties, clCreatePipe, clGetPipeInfo, clSVMAlloc = Plain(nothing as *const ()),
    clSVMFree = refuse::<Context>, clEnqueueSVMFree = refuse::<Queue>, clEnqueueSVMMemcpy = refuse::<Queue>,
    clEnqueueSVMMemFill = refuse::<Queue>, clEnqueueSVMMap = refuse::<Queue>, clEnqueueSVMUnmap = refuse::<Queue>,
    clCreateSamplerWithProperties, clSetKernelArgSVMPointer = refuse::<Kernel>,
    clSetKernelExecInfo = refuse::<Kernel>, clGetKernelSubGroupInfoKHR = clGetKernelSubGroupInfo, clCloneKernel,
    clCreateProgramWithIL, clEnqueueSVMMigrateMem = refuse::<Queue>, clGetDeviceAndHostTimer, clGetHostTimer,
    clGetKernelSubGroupInfo, clSetDefaultDeviceCommandQueue = refuse::<Context>,
    clSetProgramReleaseCallback = refuse::<Program>, clSetProgramSpecializationConstant,
    clCreateBufferWithProperties, clCreateImageWithProperties,
    clSetContextDestructorCallback = set_destructor::<Context>,
}

/// The functions of extensions that have no place in the table, and those that they are the same as.
const ALIASES: [(&str, &str); 3] = [
    ("clIcdGetPlatformIDsKHR", "clGetPlatformIDs"),
    ("clCreateProgramWithILKHR", "clCreateProgramWithIL"),
    ("clCreateCommandQueueWithPropertiesKHR", "clCreateCommandQueueWithProperties"),
];

/// The address of any function in the table.
pub fn function_named(name: &str) -> Option<usize> {
    NAMES.iter().position(|&own| own == name).map(|index| TABLE[index])
}

extern "C" fn extension_for_platform(platform: Ref<Platform>, name: CText) -> usize {
    platform.get().map_or(0, |_| extension(name))
}

/// Loaders ask for `clGetPlatformInfo` in this way too.
extern "C" fn extension(name: CText) -> usize {
    let name = name.get().unwrap_or_default();
    let alias = ALIASES.into_iter().find(|&(alias, _)| alias == name).map(|(_, same)| same);
    let own = ["clGetKernelSubGroupInfoKHR", "clGetPlatformInfo"].into_iter().find(|&own| own == name);
    alias.or(own).and_then(function_named).unwrap_or(0)
}

/// The table holds [`extension`] itself, since a call of this name could be bound to the loader's own.
#[unsafe(no_mangle)]
extern "C" fn clGetExtensionFunctionAddress(name: CText) -> usize {
    extension(name)
}

#[unsafe(no_mangle)]
extern "C" fn clIcdGetPlatformIDsKHR(room: u32, platforms: Out<Ref<Platform>>, count: Out<u32>) -> i32 {
    clGetPlatformIDs(room, platforms, count).map_or_else(|failure| failure.code, |()| CL_SUCCESS)
}
