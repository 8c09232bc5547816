//! Modules and kernels, and the names under which a program's start-up code registers its own.

use crate::abi::*;
use crate::context::Context;
use crate::host;
use anywarp::ErrorKind;
use anywarp_driver::{Function, Handles, Kind, Module, lock};
use anywarp_runtime::HostMemory;
use std::collections::BTreeMap;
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

/// The stand-ins of texture references, for a module that has none in the program.
pub static REFERENCES: Mutex<BTreeMap<(Handle, String), Box<TextureReference>>> = Mutex::new(BTreeMap::new());

/// Puts `instead` in the place of a failure to find a name.
fn not_found(error: anywarp_driver::Error, instead: Failure) -> Failure {
    if error.cause == anywarp_driver::Cause::NotFound { instead } else { error.into() }
}

fn stored_length(start: Address) -> Result<u64> {
    if host::is_cuda() {
        return crate::cuda::modules::stored_length(start);
    }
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
    fn in_place(&self) -> Result<HostMemory> {
        Ok(host::memory(self.bundle, stored_length(self.bundle)?)?)
    }

    /// Those that it has code for.
    pub fn processors(&self) -> Option<Vec<&'static str>> {
        self.in_place().ok()?.read(anywarp_amdgpu::processors_in).ok()
    }
}

impl Context {
    pub fn load(&self, file: &[u8]) -> Result<Module> {
        if host::is_cuda() {
            let (loaded, text) = crate::cuda::modules::load(file)?;
            return Ok(self.new_module(loaded, ("module.ptx", &text)));
        }
        let refused = |error: anywarp::Error| match error.kind() {
            ErrorKind::Unsupported => Status::NoBinaryForGpu.because(error),
            _ => Status::InvalidImage.because(error),
        };
        let processor = self.target.for_loading(file);
        let file =
            anywarp_amdgpu::unbundle(file, Some(processor.0)).map_err(|error| refused(error.into()))?;
        let loaded = anywarp_loader::Module::from_code_object(&file).map_err(refused)?;
        Ok(self.new_module(loaded, ("module.hsaco", &file)))
    }

    pub fn unload_with_symbols(&self, handle: Handle) -> Result {
        self.unload(handle)?;
        SYMBOLS.retain(|symbol| symbol.binary != handle);
        lock(&REFERENCES).retain(|(module, _), _| *module != handle);
        Ok(())
    }

    fn module_of(&self, symbol: &Symbol) -> Result<Arc<Module>> {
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
            if let Ok((place, _)) = self.variable(&loaded, name) {
                self.write_now(place, &address.to_le_bytes())?;
            }
        }
        self.modules.add_as(symbol.binary, loaded.clone());
        Ok(loaded)
    }

    /// The kernel that a function of the host stands for.
    pub fn registered_function(&self, stand_in: Address) -> Result<Arc<Function>> {
        let symbol = SYMBOLS.get(stand_in).ok_or(Status::InvalidDeviceFunction)?;
        let found = self.function(&*self.module_of(&symbol)?, &symbol.name);
        let function = found.map_err(|error| {
            not_found(
                error,
                Status::InvalidDeviceFunction
                    .because(format!("the program has no code for `{}`", symbol.name)),
            )
        })?;
        if !host::is_cuda() {
            self.target.check_runs(&symbol.name, function.instruction_set())?;
        }
        Ok(function)
    }

    pub fn module_function(&self, handle: Handle) -> Result<Arc<Function>> {
        Ok(self.functions.get(handle).ok_or(Status::InvalidHandle)?)
    }

    /// The address and the size of the variable that one of the host stands for.
    pub fn registered_variable(&self, stand_in: Address) -> Result<(Address, u64)> {
        let Some(symbol) = SYMBOLS.get(stand_in) else {
            let managed = self
                .allocation(stand_in)
                .filter(|found| found.kind == Kind::ManagedVariable && found.range.start == stand_in);
            return Ok((stand_in, managed.ok_or(Status::InvalidSymbol)?.size()));
        };
        let module = self.module_of(&symbol)?;
        self.variable(&module, &symbol.name).map_err(|error| not_found(error, Status::InvalidSymbol.into()))
    }
}
