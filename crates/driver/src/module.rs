//! Loaded modules, their kernels and their variables.

use crate::memory::Kind;
use crate::{Address, Cause, Context, Handle, Result, handle_of, lock};
use anywarp_runtime::{Header, Kernel, Parameter};
use std::collections::BTreeMap;
use std::ffi::CString;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, OnceLock};

/// A library such as rocBLAS has thousands of similar kernels in one module.
const LEAST_COMPRESSED_BYTES: usize = 16 << 20;

pub struct Module {
    code: Arc<Code>,
    functions: Mutex<BTreeMap<usize, Arc<Function>>>,
}

/// What a module's functions share with it.
pub(crate) struct Code {
    loaded: anywarp_loader::Module,
    /// The name and the contents of its file, if launches are recorded.
    file: Option<(&'static str, Vec<u8>)>,
    /// Those contents, once a large file has been recorded.
    compressed: OnceLock<Vec<u8>>,
    /// Where its variables lie, once something has asked for them.
    variables: OnceLock<Address>,
}

pub struct Function {
    pub name: CString,
    pub arguments: Vec<Parameter>,
    pub(crate) code: Arc<Code>,
    index: usize,
    kernel: Arc<Kernel>,
    /// The same with a larger stack, and by how much.
    roomier: Mutex<Option<(u32, Arc<Kernel>)>>,
}

impl Code {
    /// The name and the contents of its file in a capture.
    pub(crate) fn recorded_file(&self) -> Option<(&str, &[u8])> {
        let (name, contents) = self.file.as_ref()?;
        if contents.len() < LEAST_COMPRESSED_BYTES {
            return Some((name, contents));
        }
        Some((name, self.compressed.get_or_init(|| self.loaded.code().compressed(contents).into_owned())))
    }
}

impl Module {
    pub fn kernel_count(&self) -> usize {
        self.code.loaded.kernel_names().len()
    }
}

impl Function {
    pub fn header(&self) -> &Header {
        self.kernel.program().header()
    }

    pub fn instruction_set(&self) -> &str {
        self.code.loaded.code().instruction_set()
    }

    /// With the stack that the program has asked for.
    pub(crate) fn kernel(&self, context: &Context) -> Result<Arc<Kernel>> {
        let extra_bytes = context.extra_stack_bytes.load(Relaxed);
        if extra_bytes == 0 || !self.header().convention.has_unbounded_stack {
            return Ok(self.kernel.clone());
        }
        let mut roomier = lock(&self.roomier);
        if let Some((_, kernel)) = roomier.as_ref().filter(|(bytes, _)| *bytes == extra_bytes) {
            return Ok(kernel.clone());
        }
        let kernel = self.code.loaded.kernel(&context.device, self.index, extra_bytes)?;
        Ok(roomier.insert((extra_bytes, kernel.into())).1.clone())
    }
}

impl Context {
    /// `file` is the name that a recorded launch gives the module, and what that was loaded from.
    pub fn new_module(&self, loaded: anywarp_loader::Module, file: (&'static str, &[u8])) -> Module {
        let file = self.recorder.as_ref().map(|_| (file.0, file.1.to_vec()));
        let code = Code { loaded, file, compressed: OnceLock::new(), variables: OnceLock::new() };
        Module { code: code.into(), functions: Mutex::default() }
    }

    pub fn unload(&self, handle: Handle) -> Result {
        let module = self.modules.get(handle).ok_or(Cause::InvalidHandle)?;
        self.streams.wait_for_all();
        lock(&module.functions).values().for_each(|function| _ = self.functions.remove(handle_of(function)));
        if let Some(&address) = module.code.variables.get() {
            self.release(address, &[Kind::Module]);
        }
        self.modules.remove(handle);
        Ok(())
    }

    /// Makes the module's variables known by their address.
    pub(crate) fn variables(&self, code: &Code) -> Result<Address> {
        let buffer = code.loaded.variables(&self.device).ok_or(Cause::NotFound)??;
        Ok(*code.variables.get_or_init(|| self.adopt(buffer, Kind::Module)))
    }

    /// The address and the size of a variable.
    pub fn variable(&self, module: &Module, name: &str) -> Result<(Address, u64)> {
        let (offset, size) = module.code.loaded.code().symbol(name).ok_or(Cause::NotFound)?;
        Ok((self.variables(&module.code)? + offset, size))
    }

    pub fn function(&self, module: &Module, name: &str) -> Result<Arc<Function>> {
        let loaded = &module.code.loaded;
        let index = loaded.find(name).ok_or(Cause::NotFound)?;
        if let Some(function) = lock(&module.functions).get(&index) {
            return Ok(function.clone());
        }
        // Other threads may lift other kernels meanwhile.
        let function = Function {
            kernel: loaded
                .kernel(&self.device, index, 0)
                .inspect_err(|error| self.device.report_refusal(error))?
                .into(),
            name: CString::new(name).unwrap_or_default(),
            arguments: loaded.code().parameters(index).unwrap_or_default(),
            code: module.code.clone(),
            index,
            roomier: Mutex::default(),
        };
        // A kernel may hand the host the address of a variable.
        if loaded.code().has_variables() {
            self.variables(&module.code)?;
        }
        let function = lock(&module.functions).entry(index).or_insert(function.into()).clone();
        self.functions.add(function.clone());
        Ok(function)
    }
}
