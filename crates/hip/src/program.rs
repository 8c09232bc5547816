//! Modules and kernels, and the names under which a program's start-up code registers its own.

use crate::abi::*;
use crate::context::Context;
use crate::handles::{Handles, handle_of, lock};
use crate::host;
use crate::memory::Kind;
use anywarp::{ErrorKind, Kernel, Module};
use std::collections::BTreeMap;
use std::ffi::CString;
use std::ops::Range;
use std::sync::{Arc, Mutex};

/// The bundle of one source file. It is loaded when one of its symbols is first used.
pub struct FatBinary {
    pub bundle: Address,
    /// The name of each managed variable, and the address that the device finds under it.
    pub managed: Mutex<Vec<(String, Address)>>,
    pub loading: Mutex<()>,
}

/// A kernel, variable or texture reference.
pub struct Symbol {
    pub binary: Handle,
    pub name: String,
}

pub static FAT_BINARIES: Handles<FatBinary> = Handles::new();
/// By the address of their stand-ins on the host.
pub static SYMBOLS: Handles<Symbol> = Handles::new();

pub struct Loaded {
    module: Module,
    file: Arc<[u8]>,
    variables: Address,
    functions: Mutex<BTreeMap<String, Arc<Function>>>,
    /// The stand-ins of texture references, for a module that has none in the program.
    pub references: Mutex<BTreeMap<String, Box<TextureReference>>>,
}

pub struct Function {
    pub kernel: Kernel,
    pub name: CString,
    /// Where each argument lies in the block.
    pub arguments: Vec<Range<usize>>,
    /// The code object that it is from, and the processor that that is for.
    pub file: Arc<[u8]>,
    processor: &'static str,
}

fn stored_length(start: Address) -> Result<u64> {
    let read = |offset: u64, data: &mut [u8]| host::try_read(start.wrapping_add(offset), data);
    anywarp_amdgpu::stored_length(read).map_err(|error| Status::InvalidImage.because(error))
}

pub fn read_code_object(start: Address) -> Result<Vec<u8>> {
    let mut file = vec![0; stored_length(start)? as usize];
    if host::try_read(start, &mut file) {
        Ok(file)
    } else {
        Err(Status::InvalidImage.because("the code object is truncated"))
    }
}

impl FatBinary {
    /// The compiler put the whole bundle into the program, so it needs no copy, and only the part that is used is paged in.
    fn in_place(&self) -> Result<host::Memory> {
        Ok(host::Memory::new(self.bundle, stored_length(self.bundle)?)?)
    }

    /// Those that it has code for.
    pub fn processors(&self) -> Option<Vec<&'static str>> {
        self.in_place().ok()?.read(anywarp_amdgpu::processors_in).ok()
    }
}

impl Loaded {
    /// The address and the size of a variable.
    pub fn variable(&self, name: &str) -> Option<(Address, u64)> {
        let (offset, size) = self.module.code_object()?.symbol(name)?;
        Some((self.variables + offset, size))
    }
}

impl Context {
    pub fn load(&self, file: &[u8]) -> Result<Loaded> {
        let refused = |error: anywarp::Error| match error.kind() {
            ErrorKind::Unsupported => Status::NoBinaryForGpu.because(error),
            _ => Status::InvalidImage.because(error),
        };
        let processor = self.target.for_loading(file);
        let file =
            anywarp_amdgpu::unbundle(file, Some(processor.0)).map_err(|error| refused(error.into()))?;
        let module = Module::from_any_code_object(&file).map_err(refused)?;
        let variables =
            self.adopt(module.variables(&self.device).ok_or(Status::InvalidImage)??, Kind::Module, 0);
        Ok(Loaded {
            module,
            file: file.into(),
            variables,
            functions: Mutex::default(),
            references: Mutex::default(),
        })
    }

    pub fn unload(&self, handle: Handle) -> Result {
        let loaded = self.modules.get(handle).ok_or(Status::InvalidHandle)?;
        if self.streams.are_this_process() {
            self.streams.wait_for_all();
        }
        lock(&loaded.functions).values().for_each(|function| _ = self.functions.remove(handle_of(function)));
        self.allocations.remove(loaded.variables);
        self.modules.remove(handle);
        SYMBOLS.retain(|symbol| symbol.binary != handle);
        Ok(())
    }

    fn module_of(&self, symbol: &Symbol) -> Result<Arc<Loaded>> {
        if let Some(loaded) = self.modules.get(symbol.binary) {
            return Ok(loaded);
        }
        let binary = FAT_BINARIES
            .get(symbol.binary)
            .ok_or(Status::InvalidImage.because("the program's fat binary is of an unknown kind"))?;
        let _alone = lock(&binary.loading);
        if let Some(loaded) = self.modules.get(symbol.binary) {
            return Ok(loaded);
        }
        let loaded = Arc::new(binary.in_place()?.read(|bundle| self.load(bundle))?);
        for (name, address) in lock(&binary.managed).iter() {
            loaded
                .variable(name)
                .map(|(place, _)| self.write_now(place, &address.to_le_bytes()))
                .transpose()?;
        }
        self.modules.add_as(symbol.binary, loaded.clone());
        Ok(loaded)
    }

    /// Writes the device's memory outside any stream.
    pub fn write_now(&self, address: Address, data: &[u8]) -> Result {
        let buffer =
            self.allocation(address).and_then(|found| found.buffer.clone()).ok_or(Status::InvalidValue)?;
        Ok(buffer.write(address - buffer.address(), data)?)
    }

    pub fn function(&self, loaded: &Loaded, name: &str) -> Result<Arc<Function>> {
        let mut functions = lock(&loaded.functions);
        if let Some(function) = functions.get(name) {
            return Ok(function.clone());
        }
        let object = loaded.module.code_object().ok_or(Status::NotFound)?;
        let code = object.kernels().find(|kernel| kernel.name() == name);
        let arguments = code.ok_or(Status::NotFound)?.arguments().collect();
        let kernel = loaded.module.kernel(&self.device, name)?;
        let function = Arc::new(Function {
            kernel,
            name: CString::new(name).unwrap_or_default(),
            arguments,
            file: loaded.file.clone(),
            processor: object.processor,
        });
        self.functions.add(function.clone());
        functions.insert(name.to_owned(), function.clone());
        Ok(function)
    }

    /// The kernel that a function of the host stands for.
    pub fn registered_function(&self, stand_in: Address) -> Result<Arc<Function>> {
        let symbol = SYMBOLS.get(stand_in).ok_or(Status::InvalidDeviceFunction)?;
        let found = self.function(&*self.module_of(&symbol)?, &symbol.name);
        let function = found.map_err(|failure| match failure.status {
            Status::NotFound => Status::InvalidDeviceFunction
                .because(format!("the program has no code for `{}`", symbol.name)),
            _ => failure,
        })?;
        self.target.check_runs(&symbol.name, function.processor)?;
        Ok(function)
    }

    pub fn module_function(&self, handle: Handle) -> Result<Arc<Function>> {
        Ok(self.functions.get(handle).ok_or(Status::InvalidHandle)?)
    }

    /// The address and the size of the variable that one of the host stands for.
    pub fn registered_variable(&self, stand_in: Address) -> Result<(Address, u64)> {
        let Some(symbol) = SYMBOLS.get(stand_in) else {
            let managed = self.allocations.get(stand_in).filter(|found| found.kind == Kind::ManagedVariable);
            return Ok((stand_in, managed.ok_or(Status::InvalidSymbol)?.size()));
        };
        Ok(self.module_of(&symbol)?.variable(&symbol.name).ok_or(Status::InvalidSymbol)?)
    }
}
