//! Loading a file of GPU code.

use crate::job::Job;
use crate::recognise::{Format, recognise, refuse_foreign};
use crate::{Device, Error, ErrorKind, Kernel, Result};
use anywarp_ir::{Function, Resources, Stage};
use anywarp_runtime::Program;
use anywarp_sass::{Binary, Family, Lifted, Setup};
use anywarp_spirv::Precision;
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
    Sass(Arc<Binary>, Box<SassOptions>),
    Ir(Box<Function>),
}

/// What raw NVIDIA machine code does not say about itself.
#[derive(Clone, Debug)]
#[must_use]
pub struct SassOptions {
    arch: String,
    pub(crate) stage: String,
    workgroup: Option<[u32; 3]>,
    shared_bytes: u32,
    local_bytes: u32,
    // Only a job sets the rest.
    pub(crate) setup: Setup,
    pub(crate) resources: Resources,
    pub(crate) emulates_f64: bool,
    pub(crate) precision: Precision,
}

impl SassOptions {
    /// `arch` is `sm75`, `sm86` or `sm89`. `stage` is `cs` for compute; with any other, such as `ps`,
    /// the code starts with a header that says which graphics stage it is.
    pub fn new(arch: &str, stage: &str) -> Self {
        SassOptions {
            arch: arch.replace('_', ""),
            stage: stage.to_owned(),
            workgroup: None,
            shared_bytes: 0,
            local_bytes: 0,
            setup: Setup::default(),
            resources: Resources::default(),
            emulates_f64: false,
            precision: Precision::Native,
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
        let bytes = std::fs::read(path).map_err(Error::io("read", path))?;
        let module = recognise(&bytes).and_then(|format| match format {
            Format::Job(text) => Job::parse_module(text, path),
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
        let family = match options.arch.as_str() {
            "sm75" => Family::Turing,
            "sm86" | "sm89" => Family::Ampere,
            arch => {
                let maxwell = if arch.starts_with("sm5") { " (Maxwell)" } else { "" };
                let problem = format!(
                    "the architecture `{arch}`{maxwell} is not supported: only `sm75`, `sm86` and `sm89` are"
                );
                return Err(Error::new(ErrorKind::Unsupported, problem));
            }
        };
        let binary =
            Binary::new(code, Setup { family, has_header: options.stage != "cs", ..options.setup.clone() })?;
        Ok(Module { name: None, code: Code::Sass(binary.into(), options.into()), program: OnceLock::new() })
    }

    pub(crate) fn named(self, name: Option<String>) -> Self {
        Module { name, ..self }
    }

    pub(crate) fn sass_options(&self) -> Option<&SassOptions> {
        match &self.code {
            Code::Sass(_, options) => Some(options),
            Code::Ir(_) => None,
        }
    }

    /// The mnemonics of the instructions that can be reached.
    #[doc(hidden)]
    pub fn mnemonics(&self) -> Vec<String> {
        match &self.code {
            Code::Sass(binary, _) => binary.mnemonics().into_iter().flatten().collect(),
            Code::Ir(_) => Vec::new(),
        }
    }

    /// The names of its kernels.
    pub fn kernel_names(&self) -> Vec<&str> {
        vec![self.own_name()]
    }

    /// One of its kernels, for launching on `device`.
    pub fn kernel(&self, device: &Device, name: &str) -> Result<Kernel> {
        Ok(anywarp_runtime::load_kernel(device, self.launchable(name)?))
    }

    /// The code as text, one instruction a line. This fails if an instruction that can run is not understood.
    pub fn disassemble(&self) -> Result<String> {
        match &self.code {
            Code::Sass(binary, _) => binary.disassemble().map_err(|error| self.in_kernel(error)),
            Code::Ir(function) => Ok(function.to_string()),
        }
    }

    pub(crate) fn own_name(&self) -> &str {
        self.name.as_deref().unwrap_or(DEFAULT_NAME)
    }

    fn in_kernel(&self, error: anywarp_ir::Error) -> Error {
        Error::from(error).within(format_args!("kernel `{}`", self.own_name()))
    }

    /// The instruction set, and the number of instructions in the file.
    pub(crate) fn contents(&self) -> (&str, usize) {
        match &self.code {
            Code::Sass(binary, options) => (&options.arch, binary.instruction_count()),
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

    pub(crate) fn launchable(&self, name: &str) -> Result<Arc<Program>> {
        let program = self.program(name)?;
        match program.needs_renderer() {
            Some(reason) => Err(self.in_kernel(anywarp_ir::Error::unsupported(format!(
                "{reason}, so it cannot be launched, only translated with bindings"
            )))),
            None => Ok(program),
        }
    }

    fn lift(&self) -> anywarp_ir::Result<Program> {
        match &self.code {
            Code::Sass(binary, options) => {
                let Lifted { mut function, notes } = binary.lift(self.own_name())?;
                if function.stage == Stage::Compute {
                    (function.workgroup, function.shared_bytes) = (options.workgroup, options.shared_bytes);
                }
                function.local_bytes = function.local_bytes.max(options.local_bytes);
                let binary = binary.clone();
                let mut program = Program::new(function, Box::new(move |offset| binary.describe(offset)))?;
                program.notes = notes;
                Ok(program)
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
