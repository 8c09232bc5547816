//! Loading a file of GPU code.

use crate::job::Job;
use crate::recognise::{Format, read_module, recognise, refuse_foreign};
use crate::{Device, Error, ErrorKind, Kernel, Result};
use anywarp_amdgpu::CodeObject;
use anywarp_graphics::Resources;
use anywarp_ir::Stage;
use anywarp_runtime::{Digest, Program, Variables, digest};
use anywarp_sass::{Binary, Family, Setup};
use anywarp_spirv::Precision;
use std::path::Path;
use std::sync::{Arc, OnceLock};

/// The name of a kernel that has none of its own.
const DEFAULT_NAME: &str = "main";

/// GPU code that is not yet tied to a device. Its kernels are lifted when they are first used.
pub struct Module {
    code: Code,
    /// Of all that its kernels are lifted from.
    digest: Digest,
    kernels: Vec<Entry>,
}

enum Code {
    Sass(Arc<Binary>, Box<SassOptions>),
    Amd(Arc<CodeObject>, Arc<Variables>),
    OpenCl(Arc<anywarp_clspirv::Module>, Arc<Variables>),
    Ir(Box<anywarp_ir::Module>),
}

struct Entry {
    /// A kernel that has no name answers to any.
    name: Option<String>,
    program: OnceLock<Result<Arc<Program>>>,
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
    pub(crate) precision: Option<Precision>,
    pub(crate) notes: Vec<String>,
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
            precision: None,
            notes: Vec::new(),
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

    fn lift(&self, binary: &Binary, name: &str) -> anywarp_ir::Result<anywarp_ir::Module> {
        let mut function = binary.lift(name)?;
        if function.stage == Stage::Compute {
            function.workgroup = self.workgroup;
            function.shared_bytes = self.shared_bytes;
        }
        function.local_bytes = function.local_bytes.max(self.local_bytes);
        Ok(function.into())
    }
}

impl Module {
    fn new(code: Code, digest: Digest, names: impl IntoIterator<Item = Option<String>>) -> Module {
        Module {
            code,
            digest,
            kernels: names.into_iter().map(|name| Entry { name, program: OnceLock::new() }).collect(),
        }
    }

    /// Reads a module, which is recognised by its content: an AMD code object or offload bundle, OpenCL's
    /// SPIR-V, a JSON job that describes raw SASS, or IR text.
    pub fn load(path: impl AsRef<Path>) -> Result<Module> {
        let path = path.as_ref();
        let bytes = read_module(path)?;
        let module = recognise(&bytes).and_then(|format| match format {
            Format::CodeObject => Module::from_code_object(&bytes),
            Format::Spirv => Module::from_opencl_spirv(&bytes),
            Format::Job(text) => Job::parse_module(text, path),
            Format::IrText(text) => {
                let module = anywarp_ir::text::parse(text)?;
                let name = module.kernel.name.clone();
                Ok(Module::new(Code::Ir(Box::new(module)), digest(&[&bytes]), [Some(name)]))
            }
        });
        module.map_err(|error| error.within(path.display()))
    }

    /// An AMD code object for RDNA3, or an offload bundle with one. On each device, its kernels share
    /// one copy of its global variables.
    pub fn from_code_object(bytes: &[u8]) -> Result<Module> {
        Module::from_any_code_object(bytes)?.with_kernels("code object")
    }

    /// SPIR-V of OpenCL kernels, with 64-bit pointers. On each device, they share one copy of its global variables.
    pub fn from_opencl_spirv(bytes: &[u8]) -> Result<Module> {
        Module::from_any_opencl_spirv(bytes)?.with_kernels("SPIR-V module")
    }

    fn with_kernels(self, what: &str) -> Result<Module> {
        if self.kernels.is_empty() {
            return Err(Error::new(ErrorKind::Malformed, format!("the {what} has no kernels")));
        }
        Ok(self)
    }

    #[doc(hidden)]
    pub fn from_any_opencl_spirv(bytes: &[u8]) -> Result<Module> {
        let module = Arc::new(anywarp_clspirv::Module::load(bytes)?);
        let names: Vec<_> = module.kernels.iter().map(|kernel| Some(kernel.name.clone())).collect();
        Ok(Module::new(
            Code::OpenCl(module.clone(), Variables::new(module.image.clone()).into()),
            digest(&[bytes]),
            names,
        ))
    }

    /// A part of a program may have only variables.
    #[doc(hidden)]
    pub fn from_any_code_object(bytes: &[u8]) -> Result<Module> {
        if !anywarp_amdgpu::is_code_object(bytes) {
            return Err(Error::new(
                ErrorKind::Malformed,
                "this is neither an AMD code object nor an offload bundle",
            ));
        }
        let file = anywarp_amdgpu::unbundle(bytes, None)?;
        let object = Arc::new(CodeObject::load(&file)?);
        let names: Vec<_> = object.kernels().map(|kernel| Some(kernel.name().to_owned())).collect();
        Ok(Module::new(
            Code::Amd(object.clone(), Variables::new(object.image.clone()).into()),
            digest(&[&file]),
            names,
        ))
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
        let digest = digest(&[code, format!("{options:?}").as_bytes()]);
        Ok(Module::new(Code::Sass(binary.into(), options.into()), digest, [None]))
    }

    pub(crate) fn named(self, name: Option<String>) -> Self {
        Module::new(self.code, self.digest, [name])
    }

    pub(crate) fn sass_options(&self) -> Option<&SassOptions> {
        if let Code::Sass(_, options) = &self.code { Some(options) } else { None }
    }

    #[doc(hidden)]
    pub fn code_object(&self) -> Option<&CodeObject> {
        if let Code::Amd(object, _) = &self.code { Some(object) } else { None }
    }

    #[doc(hidden)]
    pub fn opencl(&self) -> Option<&Arc<anywarp_clspirv::Module>> {
        if let Code::OpenCl(module, _) = &self.code { Some(module) } else { None }
    }

    /// The memory with an AMD module's variables.
    #[doc(hidden)]
    pub fn variables(&self, device: &Device) -> Option<Result<Arc<crate::Buffer>>> {
        if let Code::Amd(_, variables) = &self.code { Some(variables.on(device)) } else { None }
    }

    /// The mnemonics of the instructions that can be reached.
    #[doc(hidden)]
    pub fn mnemonics(&self) -> Vec<String> {
        match &self.code {
            Code::Sass(binary, _) => binary.mnemonics().into_iter().flatten().collect(),
            Code::Amd(object, _) => {
                object.kernels().flat_map(|kernel| kernel.mnemonics()).flatten().map(str::to_owned).collect()
            }
            Code::OpenCl(..) | Code::Ir(_) => Vec::new(),
        }
    }

    /// The names of its kernels. There is at least one.
    pub fn kernel_names(&self) -> Vec<&str> {
        self.kernels.iter().map(|kernel| kernel.name.as_deref().unwrap_or(DEFAULT_NAME)).collect()
    }

    /// One of its kernels, for launching on `device`.
    pub fn kernel(&self, device: &Device, name: &str) -> Result<Kernel> {
        // Only translations for Vulkan are kept on disk.
        let program = self.program_using(name, anywarp_runtime::profile(device).is_some())?;
        let has_images = program.header().stage == Stage::Compute && program.needs_renderer().is_some();
        let program = if has_images {
            program.explain(program.with_software_sampler())?.into()
        } else {
            self.without_bindings(name)?
        };
        Ok(anywarp_runtime::load_kernel(device, program))
    }

    /// The code as text, one instruction a line. This fails if an instruction that can run is not understood.
    pub fn disassemble(&self) -> Result<String> {
        let texts = self.kernel_names().into_iter().map(|name| self.disassemble_kernel(name));
        Ok(texts.collect::<Result<Vec<_>>>()?.join("\n"))
    }

    /// [`Module::disassemble`] for one kernel and the functions that it calls.
    pub fn disassemble_kernel(&self, name: &str) -> Result<String> {
        let index = self.index_of(name)?;
        let text = match &self.code {
            Code::Sass(binary, _) => binary.disassemble(),
            Code::Amd(object, _) => object.kernel(index).disassemble(),
            Code::OpenCl(module, _) => Ok(module.listing(index).join("\n") + "\n"),
            Code::Ir(module) => Ok(module.to_string()),
        };
        text.map_err(|error| self.in_kernel(index, error))
    }

    fn index_of(&self, name: &str) -> Result<usize> {
        self.kernels.iter().position(|kernel| kernel.name.as_ref().is_none_or(|own| own == name)).ok_or_else(
            || {
                let names = self.kernel_names().join("`, `");
                Error::new(
                    ErrorKind::Malformed,
                    format!("the module has no kernel `{name}`; it has `{names}`"),
                )
            },
        )
    }

    fn in_kernel(&self, index: usize, error: anywarp_ir::Error) -> Error {
        Error::from(error).within(format_args!("kernel `{}`", self.kernel_names()[index]))
    }

    /// The instruction set, and the number of a kernel's instructions.
    pub(crate) fn contents(&self, name: &str) -> Result<(&str, usize)> {
        Ok(match &self.code {
            Code::Sass(binary, options) => (&options.arch, binary.instruction_count()),
            Code::Amd(object, _) => {
                (object.processor, object.kernel(self.index_of(name)?).mnemonics()?.len())
            }
            Code::OpenCl(module, _) => ("opencl", module.listing(self.index_of(name)?).len()),
            Code::Ir(module) => ("ir", module.all().flat_map(anywarp_ir::Function::instructions).count()),
        })
    }

    pub(crate) fn program(&self, name: &str) -> Result<Arc<Program>> {
        self.program_using(name, false)
    }

    fn program_using(&self, name: &str, uses_cache: bool) -> Result<Arc<Program>> {
        let index = self.index_of(name)?;
        let lift =
            || self.lift(index, uses_cache).map(Arc::new).map_err(|error| self.in_kernel(index, error));
        self.kernels[index].program.get_or_init(lift).clone()
    }

    /// Whether a kernel can only be translated with bindings.
    #[doc(hidden)]
    pub fn needs_bindings(&self, name: &str) -> Result<bool> {
        Ok(self.program(name)?.needs_renderer().is_some())
    }

    pub(crate) fn without_bindings(&self, name: &str) -> Result<Arc<Program>> {
        let program = self.program(name)?;
        let refusal = |reason| format!("{reason}, so it can only be translated with bindings");
        program.explain(
            program
                .needs_renderer()
                .map_or(Ok(()), |reason| Err(anywarp_ir::Error::unsupported(refusal(reason)))),
        )?;
        Ok(program)
    }

    /// With `uses_cache`, the kernel is only lifted when the cache lacks something.
    fn lift(&self, index: usize, uses_cache: bool) -> anywarp_ir::Result<Program> {
        let name = self.kernel_names()[index].to_owned();
        let source = uses_cache.then(|| digest(&[&self.digest, &index.to_le_bytes(), name.as_bytes()]));
        match &self.code {
            Code::Sass(binary, options) => {
                let (lifted, described, own) = (binary.clone(), binary.clone(), options.clone());
                let lift = Box::new(move || own.lift(&lifted, &name));
                let mut program =
                    Program::lazy(source, lift, Box::new(move |offset| described.describe(offset)))?;
                program.notes = options.notes.clone();
                Ok(program)
            }
            Code::Amd(object, variables) => {
                let (lifted, described) = (object.clone(), object.clone());
                let lift = Box::new(move || lifted.kernel(index).lift());
                let describe = Box::new(move |address| described.kernel(index).describe(address));
                let mut program = Program::lazy(source, lift, describe)?;
                program.variables = Some(variables.clone());
                Ok(program)
            }
            Code::OpenCl(module, variables) => {
                let (lifted, described) = (module.clone(), module.clone());
                let lift = Box::new(move || lifted.lift(index));
                let mut program =
                    Program::lazy(source, lift, Box::new(move |offset| described.describe(offset)))?;
                program.variables = Some(variables.clone());
                Ok(program)
            }
            Code::Ir(module) => Program::new((**module).clone(), Box::new(|_| None)),
        }
    }
}

impl std::fmt::Debug for Module {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_tuple("Module").field(&self.kernel_names()).finish()
    }
}
