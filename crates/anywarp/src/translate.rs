//! Writing a kernel out for use elsewhere.

use crate::{Device, Error, ErrorKind, Module, Result};

use anywarp_ir::{Function, Shape, Stage};
use anywarp_lower::Exactness;
use anywarp_lower::Parameter;
use anywarp_runtime::Program;
use anywarp_spirv::{Precision, Profile, Requirements};

/// What a kernel is translated for.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct TranslateOptions {
    pub(crate) device: Option<Device>,
    subgroup_size: Option<u32>,
    workgroup: Option<[u32; 3]>,
    exact: bool,
    fast_denormals: bool,
    pub(crate) reader: bool,
}

/// A Vulkan compute shader. Its entry point is `main`, and it has no descriptors: its pointers are
/// buffer device addresses.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Spirv {
    /// The module.
    #[serde(skip)]
    pub words: Vec<u32>,
    /// What to put in its push constants, one 32-bit word each.
    pub push_constants: Vec<PushConstant>,
    /// The guest's workgroup size, which is compiled in.
    pub workgroup: [u32; 3],
    /// If set, the pipeline must require full subgroups of this size.
    pub subgroup_size: Option<u32>,
    /// How many bytes each workgroup of a dispatch needs at [`PushConstant::LocalMemoryLow`]; usually 0.
    pub local_bytes: u64,
    /// What it needs of a device.
    pub requires: Requirements,
    /// What was assumed, and where its results may differ from the guest's.
    pub notices: Vec<String>,
}

/// One word of a translated shader's push constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(tag = "holds", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum PushConstant {
    /// A word of a constant bank. A word past the end of the bank is 0.
    Constant {
        /// The bank; 0 is the arguments.
        bank: u32,
        /// The word's offset in bytes.
        offset: u32,
    },
    /// What to add to the workgroup's id along one axis; 0 unless a launch is split.
    FirstGroup {
        /// 0, 1 or 2 for x, y or z.
        axis: u32,
    },
    /// The low half of the device address of a table of all banks, laid out as `docs/commands.md` says.
    BankTableLow,
    /// The high half of that address.
    BankTableHigh,
    /// The low half of the device address of room for local memory that is too large for the device.
    LocalMemoryLow,
    /// The high half of that address.
    LocalMemoryHigh,
    /// The number of workgroups in the dispatch along one axis.
    Groups {
        /// 0, 1 or 2 for x, y or z.
        axis: u32,
    },
}

impl TranslateOptions {
    /// For any device with the usual features, and with subgroups as wide as the kernel's warps.
    pub fn new() -> Self {
        Self::default()
    }

    /// Exactly the shader that this Vulkan device would run.
    pub fn device(self, device: &Device) -> Self {
        TranslateOptions { device: Some(device.clone()), ..self }
    }

    /// For a device with subgroups of 4, 8, 16, 32 or 64 lanes.
    pub fn subgroup_size(self, size: u32) -> Self {
        TranslateOptions { subgroup_size: Some(size), ..self }
    }

    /// The workgroup size, for a module that does not give one. The default is one thread, or for
    /// AMD and OpenCL code a row of as many as it allows.
    pub fn workgroup(self, size: [u32; 3]) -> Self {
        TranslateOptions { workgroup: Some(size), ..self }
    }

    /// Gives the guest's float values, whatever a job or [`fast_denormals`](Self::fast_denormals) asks. For one
    /// device, see [`Launch::exact`](crate::Launch::exact).
    pub fn exact(self, exact: bool) -> Self {
        TranslateOptions { exact, ..self }
    }

    /// Uses the device's own float instructions, which are much faster than the default's emulation. Denormals and the
    /// rounding of fused multiply-adds then follow the device. In a shader with bindings, so do special functions and
    /// the sign of a zero minimum or maximum.
    pub fn fast_denormals(self, fast_denormals: bool) -> Self {
        TranslateOptions { fast_denormals, ..self }
    }

    /// For a geometry shader that runs as compute, gives the vertex shader that draws its output; see `docs/geometry.md`.
    pub fn reader(self, reader: bool) -> Self {
        TranslateOptions { reader, ..self }
    }

    /// For a shader that is for one device.
    fn exactness(&self) -> Exactness {
        match (self.exact, self.fast_denormals) {
            (true, _) => Exactness::Exact,
            (false, true) => Exactness::FastDenormals,
            (false, false) => Exactness::Guest,
        }
    }

    fn device_profile(&self, device: &Device) -> Result<Profile> {
        let no_spirv = || Error::new(ErrorKind::Unsupported, "the CPU engine does not run SPIR-V");
        let mut profile = anywarp_runtime::profile(device).ok_or_else(no_spirv)?.clone();
        // Whoever runs the shader gives it the driver's own addresses.
        profile.address_bias = 0;
        profile.has_preamble = false;
        checked_subgroup_size(self.subgroup_size)?
            .into_iter()
            .for_each(|size| profile.subgroup_sizes = vec![size]);
        Ok(profile)
    }

    /// The function to translate, with notes on what had to be assumed.
    pub(crate) fn specialize(
        &self,
        program: &Program,
        has_bindings: bool,
    ) -> Result<(Function, Vec<String>)> {
        let workgroup = self.workgroup_for(program);
        let (function, mut notes) =
            program.explain(program.exported(&Shape::new(workgroup), has_bindings))?;
        if self.workgroup.or(program.workgroup()).is_none() && function.stage == Stage::Compute {
            notes.push(format!("the workgroup size is not given, and is assumed to be {workgroup:?}"));
        }
        notes.extend_from_slice(&program.notes);
        Ok((function, notes))
    }

    fn workgroup_for(&self, program: &Program) -> [u32; 3] {
        let largest = program.header().convention.max_threads.unwrap_or(1);
        self.workgroup.or(program.workgroup()).unwrap_or([largest, 1, 1])
    }
}

impl Module {
    /// What the options and the module's job ask of floats.
    pub(crate) fn precision(&self, options: &TranslateOptions) -> Precision {
        match self.sass_options().and_then(|sass| sass.precision) {
            _ if options.exact => Precision::Exact,
            Some(of_job) => of_job,
            None if options.fast_denormals => Precision::Native,
            None => Precision::Exact,
        }
    }

    pub(crate) fn emulates_f64(&self) -> bool {
        self.sass_options().is_some_and(|sass| sass.emulates_f64)
    }

    /// A job's own size goes first.
    pub(crate) fn subgroup_size(&self, options: &TranslateOptions) -> Result<Option<u32>> {
        checked_subgroup_size(
            self.sass_options().and_then(|sass| sass.subgroup_size).or(options.subgroup_size),
        )
    }

    /// Translates a kernel that needs no bindings to Vulkan SPIR-V. [`Module::to_shader`] takes any other.
    pub fn to_spirv(&self, kernel: &str, options: &TranslateOptions) -> Result<Spirv> {
        let program = self.without_bindings(kernel)?;
        let (function, mut notices) = options.specialize(&program, false)?;
        let (profile, exactness) = match &options.device {
            Some(device) => (options.device_profile(device)?, options.exactness()),
            None => {
                let precision = self.precision(options);
                let subgroup_size = self.subgroup_size(options)?.unwrap_or(function.warp_width);
                notices.extend(precision.note(&function));
                let profile = Profile::exported(&function, subgroup_size, precision, !self.emulates_f64());
                (profile, precision.exactness())
            }
        };
        let shader = program.explain(anywarp_spirv::translate(function, &profile, exactness))?;
        let push_constant = |parameter| match parameter {
            Parameter::Constant(address) => {
                PushConstant::Constant { bank: (address >> 32) as u32, offset: address as u32 }
            }
            Parameter::FirstGroup(axis) => PushConstant::FirstGroup { axis: axis as u32 },
            Parameter::BankTable { is_high: false } => PushConstant::BankTableLow,
            Parameter::BankTable { is_high: true } => PushConstant::BankTableHigh,
            Parameter::LocalMemory { is_high: false } => PushConstant::LocalMemoryLow,
            Parameter::LocalMemory { is_high: true } => PushConstant::LocalMemoryHigh,
            Parameter::SharedMemory { .. } => {
                unreachable!("a portable profile has no limit of shared memory")
            }
            Parameter::Computed { .. } => unreachable!("an exported shader has no preamble"),
            Parameter::Groups(axis) => PushConstant::Groups { axis: axis as u32 },
        };
        Ok(Spirv {
            requires: Requirements::of(&shader.words, shader.subgroup_size)?,
            words: shader.words,
            push_constants: shader.parameters.into_iter().map(push_constant).collect(),
            workgroup: options.workgroup_for(&program),
            subgroup_size: shader.subgroup_size,
            local_bytes: shader.local_bytes,
            notices,
        })
    }

    /// A kernel in anywarp's IR, optimised. [`Module::load`] reads it back, but only in the same
    /// release: the text is for debugging, and is not a stable format.
    pub fn to_ir(&self, kernel: &str) -> Result<String> {
        Ok(self.program(kernel)?.module()?.to_string())
    }
}

fn checked_subgroup_size(size: Option<u32>) -> Result<Option<u32>> {
    match size {
        None | Some(4 | 8 | 16 | 32 | 64) => Ok(size),
        Some(size) => Err(Error::new(
            ErrorKind::Unsupported,
            format!("a subgroup has 4, 8, 16, 32 or 64 lanes, not {size}"),
        )),
    }
}
