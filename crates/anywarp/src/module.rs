//! Loading a file of GPU code.

use crate::job::Job;
use crate::recognise::{Format, recognise, refuse_foreign};
use crate::{Device, Error, ErrorKind, Kernel, Result};
use anywarp_ir::Function;
use anywarp_runtime::Program;
use std::path::Path;
use std::sync::{Arc, OnceLock};

/// The name of a kernel that has none of its own.
const DEFAULT_NAME: &str = "main";

/// GPU code that is not yet tied to a device. Its kernels are lifted when they are first used.
pub struct Module {
    /// Without one, the kernel answers to any name.
    name: Option<String>,
    code: Code,
    program: OnceLock<Result<Arc<Program>>>,
}

enum Code {
    Sass(Arc<[u8]>, SassOptions),
    Ir(Box<Function>),
}

/// What raw NVIDIA machine code does not say about itself.
#[derive(Clone, Debug)]
#[must_use]
pub struct SassOptions {
    arch: String,
    stage: String,
    workgroup: Option<[u32; 3]>,
    shared_bytes: u32,
    local_bytes: u32,
}

impl SassOptions {
    /// `arch` is `sm86` or `sm89`, and `stage` is `cs` for compute.
    pub fn new(arch: &str, stage: &str) -> Self {
        SassOptions {
            arch: arch.replace('_', ""),
            stage: stage.to_owned(),
            workgroup: None,
            shared_bytes: 0,
            local_bytes: 0,
        }
    }

    /// The workgroup size that the code was compiled for. A launch with another is then refused.
    pub fn workgroup(self, size: [u32; 3]) -> Self {
        SassOptions { workgroup: Some(size), ..self }
    }

    /// The shared memory of a workgroup. Code that uses some and is given none gets 4096 bytes.
    pub fn shared_bytes(self, shared_bytes: u32) -> Self {
        SassOptions { shared_bytes, ..self }
    }

    /// The local memory of a thread. Code that uses some and is given none gets 128 bytes.
    pub fn local_bytes(self, local_bytes: u32) -> Self {
        SassOptions { local_bytes, ..self }
    }
}

impl Module {
    /// Reads a module, which is recognised by its content: a JSON job that describes raw SASS, or IR text.
    pub fn load(path: impl AsRef<Path>) -> Result<Module> {
        let path = path.as_ref();
        let read = |path: &Path| std::fs::read(path).map_err(Error::io("read", path));
        let bytes = read(path)?;
        let module = recognise(&bytes).and_then(|format| match format {
            Format::Job(text) => {
                let job = Job::parse(text)?;
                let module =
                    Module::from_sass(&read(&path.with_file_name("").join(&job.code))?, job.options()?)?;
                Ok(Module { name: job.key, ..module })
            }
            Format::IrText(text) => {
                let function = anywarp_ir::text::parse(text)?;
                Ok(Module {
                    name: Some(function.name.clone()),
                    code: Code::Ir(Box::new(function)),
                    program: OnceLock::new(),
                })
            }
        });
        module.map_err(|error| error.within(path.display()))
    }

    /// A module of one kernel in raw NVIDIA machine code. The kernel answers to any name.
    pub fn from_sass(code: &[u8], options: SassOptions) -> Result<Module> {
        refuse_foreign(code)?;
        let problem = match (options.arch.as_str(), options.stage.as_str()) {
            ("sm86" | "sm89", "cs") => {
                return Ok(Module {
                    name: None,
                    code: Code::Sass(code.into(), options),
                    program: OnceLock::new(),
                });
            }
            ("sm86" | "sm89", stage) => format!("the stage `{stage}` is not supported: only `cs` is"),
            (arch, _) => format!("the architecture `{arch}` is not supported: only `sm86` and `sm89` are"),
        };
        Err(Error::new(ErrorKind::Unsupported, problem))
    }

    /// The names of its kernels.
    pub fn kernel_names(&self) -> Vec<&str> {
        vec![self.own_name()]
    }

    /// One of its kernels, for launching on `device`.
    pub fn kernel(&self, device: &Device, name: &str) -> Result<Kernel> {
        Ok(anywarp_runtime::load_kernel(device, self.program(name)?))
    }

    /// The code as text, one instruction a line. This fails if an instruction that can run is not understood.
    pub fn disassemble(&self) -> Result<String> {
        match &self.code {
            Code::Sass(code, _) => anywarp_sass::disassemble(code).map_err(|error| self.in_kernel(error)),
            Code::Ir(function) => Ok(function.to_string()),
        }
    }

    fn own_name(&self) -> &str {
        self.name.as_deref().unwrap_or(DEFAULT_NAME)
    }

    fn in_kernel(&self, error: anywarp_ir::Error) -> Error {
        Error::from(error).within(format_args!("kernel `{}`", self.own_name()))
    }

    /// The instruction set, and the number of instructions in the file.
    pub(crate) fn contents(&self) -> (&str, usize) {
        match &self.code {
            Code::Sass(code, options) => {
                (&options.arch, code.len() / anywarp_sass::INSTRUCTION_BYTES as usize)
            }
            Code::Ir(function) => ("ir", function.instructions().count()),
        }
    }

    pub(crate) fn program(&self, name: &str) -> Result<Arc<Program>> {
        if let Some(own) = self.name.as_ref().filter(|&own| own != name) {
            return Err(Error::new(
                ErrorKind::Malformed,
                format!("the module has no kernel `{name}`; it has `{own}`"),
            ));
        }
        self.program.get_or_init(|| self.lift().map(Arc::new).map_err(|error| self.in_kernel(error))).clone()
    }

    fn lift(&self) -> anywarp_ir::Result<Program> {
        match &self.code {
            Code::Sass(code, options) => {
                let mut function = anywarp_sass::lift(self.own_name(), code)?;
                (function.workgroup, function.shared_bytes, function.local_bytes) =
                    (options.workgroup, options.shared_bytes, options.local_bytes);
                let code = code.clone();
                Program::new(function, Box::new(move |offset| anywarp_sass::describe(&code, offset)))
            }
            Code::Ir(function) => Program::new((**function).clone(), Box::new(|_| None)),
        }
    }
}

impl std::fmt::Debug for Module {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_tuple("Module").field(&self.kernel_names()).finish()
    }
}
