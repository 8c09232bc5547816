//! What the platform and the device say about themselves.

use super::prelude::*;
use crate::compiler::{FEATURES, LANGUAGE_EXTENSIONS, Tools};
use crate::event::now;
use crate::memory::ALIGNMENT;
use anywarp::DeviceKind;
use anywarp_clspirv::SUBGROUP_SIZES;
use anywarp_devicelib::sampler::ROW_ALIGNMENT;
use anywarp_ir::{MAX_BANK_BYTES, MAX_MODULE_BYTES};
use anywarp_runtime::{MAX_BUFFER_TEXELS, MAX_SIDE, MAX_SLICES, profile};

const NAME: &str = "anywarp";
const VERSION: &str = concat!("OpenCL 3.0 anywarp ", env!("CARGO_PKG_VERSION"));
const PROFILE: &str = "FULL_PROFILE";
const ICD: &str = "cl_khr_icd";
const OTHER_EXTENSIONS: [&str; 10] = [
    ICD,
    "cl_khr_il_program",
    "cl_khr_create_command_queue",
    "cl_khr_image2d_from_buffer",
    "cl_khr_subgroup_extended_types",
    "cl_intel_subgroups_char",
    "cl_intel_required_subgroup_size",
    "cl_intel_media_block_io",
    "cl_intel_spirv_subgroups",
    "cl_intel_spirv_media_block_io",
];
const SPIRV_MINORS: std::ops::RangeInclusive<u32> = 0..=4;
/// Vulkan does not tell how many a GPU has. Programs size their launches by it, so too many beats too few.
const GPU_UNITS: u32 = 128;
/// No device tells its own.
const MEGAHERTZ: u32 = 1000;
/// Of each kind, where only the size of all arguments is limited.
const MAX_ARGUMENTS: u32 = 128;

pub fn clGetPlatformIDs(room: u32, platforms: Out<Ref<Platform>>, count: Out<u32>) -> Result {
    require(platforms.checked().is_ok() || count.checked().is_ok(), CL_INVALID_VALUE)?;
    list_into(&[PLATFORM.handle()], room, platforms, count)
}

pub fn clGetPlatformInfo(
    platform: Ref<Platform>,
    name: u32,
    room: u64,
    value: Out<u8>,
    size: Out<u64>,
) -> Result {
    let (_, reply) = (platform.optional()?, Reply(room, value, size));
    match name {
        CL_PLATFORM_PROFILE => reply.with(PROFILE),
        CL_PLATFORM_VERSION => reply.with(VERSION),
        CL_PLATFORM_NUMERIC_VERSION => reply.with(version(3, 0)),
        CL_PLATFORM_NAME | CL_PLATFORM_VENDOR | CL_PLATFORM_ICD_SUFFIX_KHR => reply.with(NAME),
        CL_PLATFORM_EXTENSIONS => reply.with(ICD),
        CL_PLATFORM_EXTENSIONS_WITH_VERSION => reply.with(Versioned(ICD, version(1, 0))),
        CL_PLATFORM_HOST_TIMER_RESOLUTION => reply.with(1u64),
        _ => unknown_query(),
    }
}

pub fn clGetDeviceIDs(
    platform: Ref<Platform>,
    ty: u64,
    room: u32,
    devices: Out<Ref<Device>>,
    count: Out<u32>,
) -> Result {
    platform.optional()?;
    require(devices.checked().is_ok() || count.checked().is_ok(), CL_INVALID_VALUE)?;
    count.set_if_given(0);
    list_into(&[Device::of_type(ty)?.handle()], room, devices, count)
}

/// Retaining or releasing a root device, or unloading a compiler that is another process, changes nothing.
pub fn only_check<T: Kind>(object: Ref<T>) -> Result {
    object.get().map(drop)
}

pub fn clUnloadCompiler() -> Result {
    Ok(())
}

pub fn clGetHostTimer(device: Ref<Device>, host: Out<u64>) -> Result {
    clGetDeviceAndHostTimer(device, host, host)
}

pub fn clGetDeviceAndHostTimer(device: Ref<Device>, own: Out<u64>, host: Out<u64>) -> Result {
    let (_, time) = (device.get()?, now());
    own.set(time).and_then(|()| host.set(time))
}

fn extensions(device: &Device) -> Vec<&'static str> {
    let has_wide_atomics =
        profile(&device.inner).is_none_or(|profile| profile.global_atomics_64 && profile.shared_atomics_64);
    let all = LANGUAGE_EXTENSIONS.into_iter().chain(OTHER_EXTENSIONS);
    all.filter(|name| has_wide_atomics || !name.starts_with("cl_khr_int64")).collect()
}

pub fn clGetDeviceInfo(device: Ref<Device>, name: u32, room: u64, value: Out<u8>, size: Out<u64>) -> Result {
    let (device, reply) = (device.get()?, Reply(room, value, size));
    let floats = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_FMA;
    let ordered =
        CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_ORDER_ACQ_REL | CL_DEVICE_ATOMIC_ORDER_SEQ_CST;
    let atomics = ordered | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP | CL_DEVICE_ATOMIC_SCOPE_DEVICE;
    let least_subgroup = SUBGROUP_SIZES.into_iter().min().unwrap_or(1);
    match name {
        CL_DEVICE_TYPE => reply.with(CL_DEVICE_TYPE_GPU),
        CL_DEVICE_PLATFORM => reply.with(PLATFORM.handle()),
        CL_DEVICE_NAME => reply.with(format!("{NAME} on {}", device.inner.info().description).as_str()),
        CL_DEVICE_VENDOR => reply.with(NAME),
        CL_DEVICE_PROFILE => reply.with(PROFILE),
        CL_DEVICE_VERSION => reply.with(VERSION),
        // Programs key their caches of binaries on this, and a check wants binaries with source lines.
        CL_DRIVER_VERSION if device.inner.is_checking() => {
            reply.with(concat!(env!("CARGO_PKG_VERSION"), " (checking)"))
        }
        CL_DRIVER_VERSION => reply.with(env!("CARGO_PKG_VERSION")),
        CL_DEVICE_NUMERIC_VERSION => reply.with(version(3, 0)),
        // What a device that has passed none must say.
        CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => reply.with("v0000-01-01-00"),
        CL_DEVICE_OPENCL_C_VERSION => reply.with("OpenCL C 1.2 "),
        CL_DEVICE_OPENCL_C_ALL_VERSIONS => reply.list(
            [(1, 0), (1, 1), (1, 2), (3, 0)]
                .map(|(major, minor)| Versioned("OpenCL C", version(major, minor))),
        ),
        CL_DEVICE_OPENCL_C_FEATURES => reply.list(FEATURES.map(|name| Versioned(name, version(3, 0)))),
        CL_DEVICE_EXTENSIONS => reply.with(extensions(&device).join(" ").as_str()),
        CL_DEVICE_EXTENSIONS_WITH_VERSION => {
            reply.list(extensions(&device).into_iter().map(|name| Versioned(name, version(1, 0))))
        }
        CL_DEVICE_IL_VERSION => reply.with(
            SPIRV_MINORS.map(|minor| format!("SPIR-V_1.{minor}")).collect::<Vec<_>>().join(" ").as_str(),
        ),
        CL_DEVICE_ILS_WITH_VERSION => {
            reply.list(SPIRV_MINORS.map(|minor| Versioned("SPIR-V", version(1, minor))))
        }
        CL_DEVICE_COMPILER_AVAILABLE => reply.with(Tools::find().is_ok()),
        CL_DEVICE_BUILT_IN_KERNELS => reply.with(""),
        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION | CL_DEVICE_PARTITION_TYPE => reply.nothing(),

        CL_DEVICE_MAX_COMPUTE_UNITS if device.inner.info().kind == DeviceKind::Gpu => reply.with(GPU_UNITS),
        CL_DEVICE_MAX_COMPUTE_UNITS => {
            reply.with(std::thread::available_parallelism().map_or(1, |count| count.get() as u32))
        }
        CL_DEVICE_MAX_CLOCK_FREQUENCY => reply.with(MEGAHERTZ),
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => reply.with(3),
        CL_DEVICE_MAX_WORK_GROUP_SIZE => reply.with(device.max_threads()),
        CL_DEVICE_MAX_WORK_ITEM_SIZES => reply.list([device.max_threads(); 3]),
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => reply.with(super::kernels::PREFERRED_MULTIPLE),
        CL_DEVICE_MAX_NUM_SUB_GROUPS => reply.with(device.max_threads() as u32 / least_subgroup),
        CL_DEVICE_SUB_GROUP_SIZES_INTEL => {
            reply.list(std::collections::BTreeSet::from(SUBGROUP_SIZES.map(u64::from)))
        }
        CL_DEVICE_EXECUTION_CAPABILITIES => reply.with(CL_EXEC_KERNEL),
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => reply.with(CL_QUEUE_PROFILING_ENABLE),
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => reply.with(1u64),
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => reply.with(atomics),
        CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => reply.with(atomics | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM),

        CL_DEVICE_SINGLE_FP_CONFIG => reply.with(floats | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT),
        // The directed roundings are those of conversions.
        CL_DEVICE_DOUBLE_FP_CONFIG | CL_DEVICE_HALF_FP_CONFIG => {
            reply.with(floats | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF)
        }

        CL_DEVICE_ADDRESS_BITS => reply.with(64),
        CL_DEVICE_GLOBAL_MEM_SIZE => reply.with(device.memory_bytes()),
        CL_DEVICE_MAX_MEM_ALLOC_SIZE | CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => {
            reply.with(device.max_allocation())
        }
        CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE | CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => {
            reply.with(MAX_MODULE_BYTES)
        }
        CL_DEVICE_LOCAL_MEM_SIZE => reply.with(device.shared_bytes()),
        CL_DEVICE_LOCAL_MEM_TYPE => reply.with(CL_LOCAL),
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => reply.with(CL_READ_WRITE_CACHE),
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => reply.with(64),
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE | CL_DEVICE_PRINTF_BUFFER_SIZE => reply.with(1u64 << 20),
        CL_DEVICE_HOST_UNIFIED_MEMORY => reply.with(device.is_host()),
        CL_DEVICE_MEM_BASE_ADDR_ALIGN => reply.with(8 * ALIGNMENT as u32),
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => reply.with(ALIGNMENT as u32),
        CL_DEVICE_MAX_PARAMETER_SIZE => reply.with(MAX_BANK_BYTES as u64),
        CL_DEVICE_MAX_CONSTANT_ARGS | CL_DEVICE_MAX_SAMPLERS | CL_DEVICE_MAX_READ_IMAGE_ARGS => {
            reply.with(MAX_ARGUMENTS)
        }
        CL_DEVICE_MAX_WRITE_IMAGE_ARGS | CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS => reply.with(MAX_ARGUMENTS),

        CL_DEVICE_IMAGE2D_MAX_WIDTH | CL_DEVICE_IMAGE2D_MAX_HEIGHT => reply.with(u64::from(MAX_SIDE)),
        CL_DEVICE_IMAGE3D_MAX_WIDTH | CL_DEVICE_IMAGE3D_MAX_HEIGHT => reply.with(u64::from(MAX_SIDE)),
        CL_DEVICE_IMAGE3D_MAX_DEPTH | CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => reply.with(u64::from(MAX_SLICES)),
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => reply.with(u64::from(MAX_BUFFER_TEXELS)),
        CL_DEVICE_IMAGE_PITCH_ALIGNMENT => reply.with(2),
        CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => reply.with(ROW_ALIGNMENT),

        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR..=CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR..=CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF
        | CL_DEVICE_REFERENCE_COUNT => reply.with(1),
        CL_DEVICE_AVAILABLE
        | CL_DEVICE_LINKER_AVAILABLE
        | CL_DEVICE_ENDIAN_LITTLE
        | CL_DEVICE_IMAGE_SUPPORT
        | CL_DEVICE_PREFERRED_INTEROP_USER_SYNC
        | CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT
        | CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT => reply.with(true),
        CL_DEVICE_VENDOR_ID
        | CL_DEVICE_ERROR_CORRECTION_SUPPORT
        | CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT
        | CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS
        | CL_DEVICE_PARTITION_MAX_SUB_DEVICES
        | CL_DEVICE_PIPE_SUPPORT
        | CL_DEVICE_MAX_PIPE_ARGS..=CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT
        | CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE..=CL_DEVICE_MAX_ON_DEVICE_EVENTS => reply.with(0),
        CL_DEVICE_PARENT_DEVICE
        | CL_DEVICE_PARTITION_PROPERTIES
        | CL_DEVICE_PARTITION_AFFINITY_DOMAIN
        | CL_DEVICE_SVM_CAPABILITIES
        | CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES
        | CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES => reply.with(0u64),
        _ => unknown_query(),
    }
}
