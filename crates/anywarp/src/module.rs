//! Loading a file of GPU code.

use crate::job::Job;
use crate::{Device, Error, ErrorKind, Kernel, Result};
use anywarp_amdgpu::CodeObject;
use anywarp_graphics::{GeometryAsCompute, Resources};
use anywarp_loader::{Format, Sass, read_module, recognise, refuse_foreign};
use anywarp_runtime::{Program, digest};
use anywarp_sass::{Binary, Family, Setup};
use anywarp_spirv::Precision;
use std::path::Path;
use std::sync::Arc;

/// GPU code that is not yet tied to a device. Its kernels are lifted when they are first used.
pub struct Module {
    loaded: anywarp_loader::Module,
    sass: Option<Box<SassOptions>>,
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
    pub(crate) geometry: GeometryAsCompute,
    pub(crate) subgroup_size: Option<u32>,
    pub(crate) most_shared_bytes: Option<u32>,
    pub(crate) emulates_f64: bool,
    pub(crate) precision: Option<Precision>,
    pub(crate) notes: Vec<String>,
}

impl SassOptions {
    /// `arch` is `sm50`, `sm52`, `sm53`, `sm75`, `sm86`, `sm87` or `sm89`. `stage` is `cs` for compute; with any other, such as `ps`,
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
            geometry: GeometryAsCompute::default(),
            subgroup_size: None,
            most_shared_bytes: None,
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
}

impl Module {
    fn of(loaded: anywarp_loader::Module) -> Module {
        Module { loaded, sass: None }
    }

    /// Reads a module, which is recognised by its content: an AMD code object or offload bundle, OpenCL's
    /// SPIR-V, PTX or a fat binary, a JSON job that describes raw SASS, or IR text.
    pub fn load(path: impl AsRef<Path>) -> Result<Module> {
        let path = path.as_ref();
        let bytes = read_module(path)?;
        let module = recognise(&bytes).and_then(|format| match format {
            Format::CodeObject => Module::from_code_object(&bytes),
            Format::Spirv => Module::from_opencl_spirv(&bytes),
            Format::Ptx => Module::from_ptx(&bytes),
            Format::Job(text) => Job::parse_module(text, path),
            Format::IrText(text) => {
                Ok(Module::of(anywarp_loader::Module::new(anywarp_ir::text::parse(text)?, digest(&[&bytes]))))
            }
        });
        module.map_err(|error| error.within(path.display()))
    }

    /// An AMD code object for RDNA3, or an offload bundle with one. On each device, its kernels share
    /// one copy of its global variables.
    pub fn from_code_object(bytes: &[u8]) -> Result<Module> {
        Module::of(anywarp_loader::Module::from_code_object(bytes)?).with_kernels("code object")
    }

    /// SPIR-V of OpenCL kernels, with 64-bit pointers. On each device, they share one copy of its global variables.
    pub fn from_opencl_spirv(bytes: &[u8]) -> Result<Module> {
        Module::from_any_opencl_spirv(bytes)?.with_kernels("SPIR-V module")
    }

    /// PTX as text, or a CUDA fat binary with some. On each device, its kernels share one copy of its global variables.
    pub fn from_ptx(bytes: &[u8]) -> Result<Module> {
        Module::of(anywarp_loader::Module::from_ptx(bytes)?).with_kernels("PTX module")
    }

    fn with_kernels(self, what: &str) -> Result<Module> {
        if self.kernel_names().is_empty() {
            return Err(Error::new(ErrorKind::Malformed, format!("the {what} has no kernels")));
        }
        Ok(self)
    }

    #[doc(hidden)]
    pub fn from_any_opencl_spirv(bytes: &[u8]) -> Result<Module> {
        anywarp_loader::Module::from_opencl_spirv(bytes).map(Module::of)
    }

    /// A module of one kernel in raw NVIDIA machine code. The kernel answers to any name.
    pub fn from_sass(code: &[u8], options: SassOptions) -> Result<Module> {
        refuse_foreign(code)?;
        let family = match options.arch.as_str() {
            "sm50" | "sm52" | "sm53" => Family::Maxwell,
            "sm75" => Family::Turing,
            "sm86" | "sm87" | "sm89" => Family::Ampere,
            arch => {
                let known = "`sm50`, `sm52`, `sm53`, `sm75`, `sm86`, `sm87` and `sm89`";
                let problem = format!("the architecture `{arch}` is not supported: only {known} are");
                return Err(Error::new(ErrorKind::Unsupported, problem));
            }
        };
        let binary =
            Binary::new(code, Setup { family, has_header: options.stage != "cs", ..options.setup.clone() })?;
        let digest = digest(&[code, format!("{options:?}").as_bytes()]);
        let SassOptions { workgroup, shared_bytes, local_bytes, .. } = options;
        let (architecture, notes) = (options.arch.clone(), options.notes.clone());
        let sass = Sass { binary, architecture, workgroup, shared_bytes, local_bytes, notes };
        Ok(Module { loaded: anywarp_loader::Module::new(sass, digest), sass: Some(options.into()) })
    }

    pub(crate) fn named(self, name: Option<String>) -> Self {
        Module { loaded: self.loaded.named(name), ..self }
    }

    pub(crate) fn sass_options(&self) -> Option<&SassOptions> {
        self.sass.as_deref()
    }

    pub(crate) fn code_object(&self) -> Option<Arc<CodeObject>> {
        self.loaded.code_as()
    }

    #[doc(hidden)]
    pub fn opencl(&self) -> Option<Arc<anywarp_clspirv::Module>> {
        self.loaded.code_as()
    }

    /// The mnemonics of the instructions that can be reached.
    #[doc(hidden)]
    pub fn mnemonics(&self) -> Vec<String> {
        self.loaded.code().mnemonics()
    }

    /// The names of its kernels. There is at least one.
    pub fn kernel_names(&self) -> Vec<&str> {
        self.loaded.kernel_names()
    }

    /// One of its kernels, for launching on `device`.
    pub fn kernel(&self, device: &Device, name: &str) -> Result<Kernel> {
        self.loaded.kernel(device, self.loaded.index_of(name)?, 0)
    }

    /// The code as text, one instruction a line. This fails if an instruction that can run is not understood.
    pub fn disassemble(&self) -> Result<String> {
        let texts = self.kernel_names().into_iter().map(|name| self.disassemble_kernel(name));
        Ok(texts.collect::<Result<Vec<_>>>()?.join("\n"))
    }

    /// [`Module::disassemble`] for one kernel and the functions that it calls.
    pub fn disassemble_kernel(&self, name: &str) -> Result<String> {
        let index = self.loaded.index_of(name)?;
        self.loaded.code().disassemble(index).map_err(|error| self.loaded.in_kernel(index, error))
    }

    /// The instruction set, and the number of a kernel's instructions.
    pub(crate) fn contents(&self, name: &str) -> Result<(&str, usize)> {
        let code = self.loaded.code();
        Ok((code.instruction_set(), code.instruction_count(self.loaded.index_of(name)?)?))
    }

    pub(crate) fn program(&self, name: &str) -> Result<Arc<Program>> {
        self.loaded.program(self.loaded.index_of(name)?)
    }

    /// Whether a kernel can only be translated with bindings.
    #[doc(hidden)]
    pub fn needs_bindings(&self, name: &str) -> Result<bool> {
        Ok(self.program(name)?.needs_renderer().is_some())
    }

    pub(crate) fn without_bindings(&self, name: &str) -> Result<Arc<Program>> {
        let program = self.program(name)?;
        program.refuse_bindings().map(|()| program)
    }
}

impl std::fmt::Debug for Module {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_tuple("Module").field(&self.kernel_names()).finish()
    }
}
