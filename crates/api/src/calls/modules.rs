//! Modules, and what a program's start-up code registers.

use crate::abi::*;
use crate::context::{context, context_if_open};
use crate::exports::status_of;
use crate::program::{FAT_BINARIES, FatBinary, REFERENCES, SYMBOLS, Symbol, read_code_object};
use anywarp_driver::Kind;
use anywarp_driver::{Module, handle_of, lock};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::sync::{Arc, Mutex};

const HIP_MAGIC: u32 = u32::from_be_bytes(*b"HIPF");
pub(crate) const CUDA_MAGIC: u32 = 0x4662_43b1;

static UNREGISTERED: Mutex<Vec<Handle>> = Mutex::new(Vec::new());

pub fn __hipRegisterFatBinary(wrapper: In<FatBinaryWrapper>) -> Handle {
    forget_unregistered();
    let magic = if crate::host::is_cuda() { CUDA_MAGIC } else { HIP_MAGIC };
    let known = wrapper.optional().filter(|wrapper| (wrapper.magic, wrapper.version) == (magic, 1));
    known.map_or(0, |wrapper| {
        FAT_BINARIES.add(FatBinary {
            bundle: wrapper.bundle,
            managed: Mutex::default(),
            loading: Mutex::default(),
        })
    })
}

/// The destructors of a file's globals run after this, and may still launch its kernels. So the binary stays until
/// another is registered, which may lie at the same addresses.
pub fn __hipUnregisterFatBinary(binary: Handle) {
    if let Some(context) = context_if_open() {
        context.streams.wait_for_all();
    }
    lock(&UNREGISTERED).push(binary);
}

fn forget_unregistered() {
    let binaries = std::mem::take(&mut *lock(&UNREGISTERED));
    for binary in binaries {
        _ = context_if_open().map(|context| context.unload_with_symbols(binary));
        SYMBOLS.retain(|symbol| symbol.binary != binary);
        FAT_BINARIES.remove(binary);
    }
}

// Registering returns nothing and leaves the last error alone: it happens whenever a library is loaded.

pub fn __hipRegisterFunction(binary: Handle, stand_in: Address, _: CText, name: CText) {
    __hipRegisterVar(binary, stand_in, name)
}

pub fn __hipRegisterVar(binary: Handle, stand_in: Address, name: CText) {
    if let Ok(name) = name.get() {
        SYMBOLS.add_as(stand_in, Symbol { binary, name });
    }
}

pub fn __hipRegisterManagedVar(
    binary: Handle,
    pointer: Out<Address>,
    first_value: Address,
    name: CText,
    size: u64,
) {
    status_of("__hipRegisterManagedVar", || {
        let (context, binary) = (context()?, FAT_BINARIES.get(binary).ok_or(Status::InvalidImage)?);
        let address = context.allocate(size, Kind::ManagedVariable, 0)?;
        crate::host::memory(first_value, size)?.read(|bytes| context.write_now(address, bytes))?;
        lock(&binary.managed).push((name.get()?, address));
        pointer.set(address)
    });
}

pub fn hipGetSymbolAddress(address: Out<Address>, symbol: Address) -> Result {
    address.set_with(|| Ok(context()?.registered_variable(symbol)?.0))
}

pub fn hipGetSymbolSize(size: Out<u64>, symbol: Address) -> Result {
    size.set_with(|| Ok(context()?.registered_variable(symbol)?.1))
}

pub fn hipGetFuncBySymbol(function: Out<Handle>, symbol: Address) -> Result {
    function.set_with(|| Ok(handle_of(&context()?.registered_function(symbol)?)))
}

fn load(file: Vec<u8>) -> Result<Handle> {
    Ok(context()?.modules.add(context()?.load(&file)?))
}

fn loaded(module: Handle) -> Result<Arc<Module>> {
    Ok(context()?.modules.get(module).ok_or(Status::InvalidHandle)?)
}

pub fn hipModuleLoad(module: Out<Handle>, path: CText) -> Result {
    let path = path.bytes()?;
    require(!path.is_empty())?;
    module.set_with(|| load(std::fs::read(OsStr::from_bytes(&path)).map_err(|_| Status::FileNotFound)?))
}

pub fn hipModuleLoadData(module: Out<Handle>, image: Address) -> Result {
    require(image != 0)?;
    module.set_with(|| load(read_code_object(image)?))
}

pub fn hipModuleUnload(module: Handle) -> Result {
    context()?.unload_with_symbols(module)
}

pub fn hipModuleGetFunction(function: Out<Handle>, module: Handle, name: CText) -> Result {
    function.set_with(|| Ok(handle_of(&context()?.function(&*loaded(module)?, &name.get()?)?)))
}

pub fn hipModuleGetFunctionCount(count: Out<u32>, module: Handle) -> Result {
    count.set(loaded(module)?.kernel_count() as u32)
}

pub fn hipModuleGetGlobal(address: Out<Address>, size: Out<u64>, module: Handle, name: CText) -> Result {
    let found = context()?.variable(&*loaded(module)?, &name.get()?)?;
    address.set_if_given(found.0);
    size.set_if_given(found.1);
    Ok(())
}

pub fn hipModuleGetTexRef(reference: Out<Address>, module: Handle, name: CText) -> Result {
    let (loaded, name) = (loaded(module)?, name.get()?);
    if context()?.variable(&loaded, &name)?.1 != size_of::<TextureReference>() as u64 {
        return Err(Status::NotFound.into());
    }
    let mut references = lock(&REFERENCES);
    let stand_in = references
        .entry((module, name.clone()))
        .or_insert_with(|| Box::new(TextureReference { reads_normalized: 1, ..Default::default() }));
    reference.set(
        SYMBOLS.add_as((&raw mut **stand_in).expose_provenance() as Address, Symbol { binary: module, name }),
    )
}
