//! A module's kernels by name, each lifted when it is first used.

use crate::{Code, ptx_in};
use anywarp_amdgpu::CodeObject;
use anywarp_ir::{Arrays, SourceFrame, Stage};
use anywarp_runtime::{
    Buffer, Device, Digest, Error, ErrorKind, Kernel, Program, Result, SourceMap, Variables, digest,
};
use std::any::Any;
use std::sync::{Arc, OnceLock};

/// The name of a kernel that has none of its own.
const DEFAULT_NAME: &str = "main";

pub struct Module {
    code: Arc<dyn Code>,
    /// Of all that its kernels are lifted from.
    digest: Digest,
    variables: Option<Arc<Variables>>,
    kernels: Vec<Entry>,
}

struct Entry {
    name: Option<String>,
    program: OnceLock<Result<Arc<Program>>>,
}

/// One kernel of a module.
struct Source(Arc<dyn Code>, usize);

/// What a kernel is lifted for.
#[derive(Clone, Copy, Default)]
struct Purpose {
    /// As in [`Code::lift`].
    extra_stack_bytes: u32,
    /// Whether to lift only when the cache lacks something.
    uses_cache: bool,
    is_checked: bool,
}

impl SourceMap for Source {
    fn frames(&self, offset: u32) -> Vec<SourceFrame> {
        self.0.source_frames(offset)
    }

    fn advice(&self) -> Option<&'static str> {
        self.0.debug_advice()
    }

    fn arrays(&self) -> Arrays {
        self.0.arrays(self.1)
    }
}

impl Module {
    pub fn new(code: impl Code, digest: Digest) -> Module {
        Module {
            variables: code.image().map(|image| Variables::new(image, code.has_variables()).into()),
            kernels: code
                .kernel_names()
                .into_iter()
                .map(|name| Entry { name, program: OnceLock::new() })
                .collect(),
            code: Arc::new(code),
            digest,
        }
    }

    /// An AMD code object, or an offload bundle with one. It may have only variables.
    pub fn from_code_object(bytes: &[u8]) -> Result<Module> {
        if !anywarp_amdgpu::is_code_object(bytes) {
            return Err(Error::new(
                ErrorKind::Malformed,
                "this is neither an AMD code object nor an offload bundle",
            ));
        }
        let file = anywarp_amdgpu::unbundle(bytes, None)?;
        Ok(Module::new(CodeObject::load(&file)?, digest(&[&file])))
    }

    pub fn from_opencl_spirv(bytes: &[u8]) -> Result<Module> {
        Ok(Module::new(anywarp_clspirv::Module::load(bytes)?, digest(&[bytes])))
    }

    /// PTX, or a fat binary with some.
    pub fn from_ptx(bytes: &[u8]) -> Result<Module> {
        let text = ptx_in(bytes)?;
        Ok(Module::new(anywarp_ptx::Module::parse(&text)?, digest(&[&text])))
    }

    /// For a module of one kernel.
    pub fn named(self, name: Option<String>) -> Self {
        Module { kernels: vec![Entry { name, program: OnceLock::new() }], ..self }
    }

    pub fn code(&self) -> &dyn Code {
        &*self.code
    }

    /// Its code, if that is of this format.
    pub fn code_as<T: Code>(&self) -> Option<Arc<T>> {
        (self.code.clone() as Arc<dyn Any + Send + Sync>).downcast().ok()
    }

    /// The memory with its variables, which is made on first use.
    pub fn variables(&self, device: &Device) -> Option<Result<Arc<Buffer>>> {
        Some(self.variables.as_ref()?.on(device))
    }

    pub fn kernel_names(&self) -> Vec<&str> {
        (0..self.kernels.len()).map(|index| self.name(index)).collect()
    }

    fn name(&self, index: usize) -> &str {
        self.kernels[index].name.as_deref().unwrap_or(DEFAULT_NAME)
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.kernels.iter().position(|kernel| kernel.name.as_ref().is_none_or(|own| own == name))
    }

    /// Like [`Module::find`], with an error for people.
    pub fn index_of(&self, name: &str) -> Result<usize> {
        self.find(name).ok_or_else(|| {
            let names = self.kernel_names().join("`, `");
            Error::new(ErrorKind::Malformed, format!("the module has no kernel `{name}`; it has `{names}`"))
        })
    }

    pub fn in_kernel(&self, index: usize, error: anywarp_ir::Error) -> Error {
        Error::from(error).within(format_args!("kernel `{}`", self.name(index)))
    }

    pub fn program(&self, index: usize) -> Result<Arc<Program>> {
        self.kernels[index].program.get_or_init(|| self.lift(index, Purpose::default())).clone()
    }

    /// For launching. `extra_stack_bytes` are as in [`Code::lift`].
    pub fn kernel(&self, device: &Device, index: usize, extra_stack_bytes: u32) -> Result<Kernel> {
        // Only translations for Vulkan are kept on disk.
        let uses_cache = anywarp_runtime::profile(device).is_some();
        let is_checked = device.is_checking() && !uses_cache;
        let lift = || self.lift(index, Purpose { extra_stack_bytes, uses_cache, is_checked });
        let mut program = if extra_stack_bytes == 0 && !is_checked {
            self.kernels[index].program.get_or_init(lift).clone()
        } else {
            lift()
        }?;
        if program.header().stage == Stage::Compute && program.needs_renderer().is_some() {
            program = program.explain(program.with_software_sampler())?.into();
        } else {
            program.refuse_bindings()?;
        }
        Ok(anywarp_runtime::load_kernel(device, program))
    }

    fn lift(&self, index: usize, purpose: Purpose) -> Result<Arc<Program>> {
        let Purpose { extra_stack_bytes, uses_cache, is_checked } = purpose;
        let name = self.name(index).to_owned();
        let source = uses_cache.then(|| {
            digest(&[&self.digest, &index.to_le_bytes(), name.as_bytes(), &extra_stack_bytes.to_le_bytes()])
        });
        let (lifted, described) = (self.code.clone(), self.code.clone());
        let lift = Box::new(move || {
            let mut module = lifted.lift(index, &name, extra_stack_bytes)?;
            module.kernel.convention.keeps_alarms = is_checked;
            Ok(module)
        });
        let describe = Box::new(move |offset| described.describe(index, offset));
        let mut program = Program::lazy(self.name(index), source, lift, describe)
            .map_err(|error| self.in_kernel(index, error))?;
        program.notes = self.code.notes();
        program.parameters = self.code.parameters(index);
        program.variables = self.variables.clone();
        program.source_map = Some(Arc::new(Source(self.code.clone(), index)));
        Ok(program.into())
    }
}
