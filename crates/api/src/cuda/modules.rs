//! Modules of PTX, and questions about their kernels.

use super::errors::INVALID_PTX;
use super::layouts::KernelFacts;
use crate::abi::*;
use crate::calls::kernels::{attributes, set_attribute};
use crate::calls::modules::{CUDA_MAGIC, hipModuleLoadData};
use crate::context::context;
use crate::host;
use crate::kernel_launch::Kernel;
use anywarp::ErrorKind;
use anywarp_ptx::fat_binary;
use std::borrow::Cow;

const PAGE_BYTES: u64 = 4096;
/// Enough of an ELF file to say what it is.
const ELF_HEADER_BYTES: u64 = 64;
// `CUjit_option`.
const INFO_LOG: u32 = 3;
const ERROR_LOG: u32 = 5;

/// The memory ends at a page's end, so no read may pass one before the zero is found.
fn text_length(start: Address) -> Option<u64> {
    let (mut page, mut length) = ([0; PAGE_BYTES as usize], 0);
    while length <= anywarp_ptx::MAX_BYTES as u64 {
        let address = start.wrapping_add(length);
        let piece = &mut page[..(PAGE_BYTES - address % PAGE_BYTES) as usize];
        host::try_read(address, piece).then_some(())?;
        if let Some(end) = piece.iter().position(|&byte| byte == 0) {
            return Some(length + end as u64);
        }
        length += piece.len() as u64;
    }
    Some(length)
}

/// Of the PTX or the fat binary at an address.
pub(crate) fn stored_length(start: Address) -> Result<u64> {
    let mut header = [0; fat_binary::HEADER_BYTES];
    let length = match host::try_read(start, &mut header) {
        true if fat_binary::is_fat_binary(&header) => fat_binary::length(&header).ok(),
        true if header.starts_with(b"\x7fELF") => Some(ELF_HEADER_BYTES),
        _ => text_length(start),
    };
    let length = length.filter(|&length| length <= anywarp_runtime::MAX_MODULE_FILE_BYTES);
    length.ok_or_else(|| Status::InvalidImage.because("the module is cut short, or too large"))
}

/// Also gives the text.
pub(crate) fn load(file: &[u8]) -> Result<(anywarp_loader::Module, Cow<'_, [u8]>)> {
    let text = anywarp_loader::ptx_in(file).map_err(|error| match error.kind() {
        ErrorKind::Unsupported => Status::NoBinaryForGpu.because(error),
        _ => Status::InvalidImage.because(error),
    })?;
    let status = if anywarp_ptx::is_ptx(&text) { INVALID_PTX } else { Status::InvalidImage };
    Ok((anywarp_loader::Module::from_ptx(&text).map_err(|error| status.because(error))?, text))
}

/// It also takes the wrapper that a compiler puts around a fat binary.
pub fn cuModuleLoadData(module: Out<Handle>, image: In<FatBinaryWrapper>) -> Result {
    let is_wrapper = image.cast::<u32>().get()? == CUDA_MAGIC;
    hipModuleLoadData(module, if is_wrapper { image.get()?.bundle } else { image.address() })
}

/// The options tune NVIDIA's compiler, but for the logs. Each of those is a buffer, and the next option is its size.
pub fn cuModuleLoadDataEx(
    module: Out<Handle>,
    image: In<FatBinaryWrapper>,
    count: u32,
    options: In<u32>,
    values: Out<u64>,
) -> Result {
    let (options, outcome) = (options.list(count as usize)?, cuModuleLoadData(module, image));
    let problem = outcome.as_ref().err().and_then(|failure| failure.reason.as_deref()).unwrap_or_default();
    let value_of = |option| Some(values.field::<u64>(8 * options.iter().position(|&own| own == option)?));
    for (log, text) in [(INFO_LOG, ""), (ERROR_LOG, problem)] {
        let (Some(buffer), Some(size)) = (value_of(log), value_of(log + 1)) else { continue };
        let room = (size.get()? as u32).min(i32::MAX as u32);
        _ = buffer.cast::<Out<u8>>().get()?.set_text(text, room as i32);
        size.set((text.len() as u64).min(room.saturating_sub(1).into()))?;
    }
    outcome
}

pub fn cuLibraryLoadData(
    library: Out<Handle>,
    image: In<FatBinaryWrapper>,
    options: In<u32>,
    values: Out<u64>,
    count: u32,
) -> Result {
    cuModuleLoadDataEx(library, image, count, options, values)
}

/// With one context, a library is its module and a kernel its function.
pub fn cuLibraryGetModule(module: Out<Handle>, library: Handle) -> Result {
    module.set(library)
}

pub fn cuModuleGetLoadingMode(mode: Out<u32>) -> Result {
    const LAZY: u32 = 2;
    mode.set(LAZY)
}

pub fn __cudaRegisterFatBinaryEnd() {}

pub fn __cudaRegisterManagedVar() {
    host::say_once("`__managed__` variables are not supported; use `cudaMallocManaged`".to_owned());
}

pub fn cudaFuncGetAttributes(out: Out<KernelFacts>, function: Address) -> Result {
    let all = attributes(&Kernel::named(context()?, function)?.function)?;
    out.set(KernelFacts {
        bytes: [all.shared_bytes, all.constant_bytes, all.local_bytes],
        max_threads: all.max_threads,
        registers: all.registers,
        ptx_version: all.ptx_version,
        binary_version: all.binary_version,
        cache_mode: all.cache_mode,
        max_dynamic_shared_bytes: all.max_dynamic_shared_bytes,
        carveout: all.carveout,
        clusters: [0; 5],
    })
}

pub fn cuFuncSetAttribute(function: Handle, attribute: u32, value: i32) -> Result {
    set_attribute(&*context()?.module_function(function)?, attribute, value)
}

/// It is a preference, and changes no result.
pub fn cuFuncSetCacheConfig(function: Handle) -> Result {
    context()?.module_function(function).map(drop)
}

pub fn cuFuncGetName(name: Out<*const c_char>, function: Handle) -> Result {
    name.set(context()?.module_function(function)?.name.as_ptr())
}

pub fn cuFuncGetParamInfo(function: Handle, index: usize, offset: Out<usize>, size: Out<usize>) -> Result {
    let function = context()?.module_function(function)?;
    let bytes = &function.arguments.get(index).ok_or(Status::InvalidValue)?.bytes;
    size.set_if_given(bytes.len());
    offset.set(bytes.start)
}

pub fn cuOccupancyMaxPotentialBlockSize(
    blocks: Out<u32>,
    threads: Out<i32>,
    function: Handle,
    shared_bytes_for: Option<extern "C" fn(i32) -> u64>,
    shared_bytes: u64,
    limit: i32,
) -> Result {
    let best = |bytes| {
        crate::calls::kernels::hipModuleOccupancyMaxPotentialBlockSize(
            blocks, threads, function, bytes, limit,
        )
    };
    best(shared_bytes)?;
    shared_bytes_for.map_or(Ok(()), |bytes_for| best(bytes_for(threads.get()?)))
}
