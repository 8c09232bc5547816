//! Writing a kernel out for use elsewhere.

use crate::{Device, Error, ErrorKind, Module, Result};
use anywarp_ir::Shape;
use anywarp_ir::passes::Parameter;
use anywarp_runtime::Program;
use anywarp_spirv::Profile;

/// What a kernel is translated for.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct TranslateOptions {
    pub(crate) device: Option<Device>,
    subgroup_size: Option<u32>,
    workgroup: Option<[u32; 3]>,
    pub(crate) exact: bool,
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
    /// Where its results may differ from the guest's.
    pub notices: Vec<String>,
}

/// One word of a translated shader's push constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(tag = "holds", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum PushConstant {
    /// A word of a constant bank.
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

    /// See [`Launch::exact`](crate::Launch::exact). A shader with bindings then also emulates the
    /// guest's special functions, minima and maxima.
    pub fn exact(self, exact: bool) -> Self {
        TranslateOptions { exact, ..self }
    }

    fn profile(&self, warp_width: u32) -> Result<Profile> {
        let refuse = |problem: String| Error::new(ErrorKind::Unsupported, problem);
        let mut profile = match &self.device {
            Some(device) => anywarp_runtime::profile(device)
                .ok_or_else(|| refuse("the CPU engine does not run SPIR-V".to_owned()))?
                .clone(),
            None => Profile::portable(warp_width),
        };
        self.checked_subgroup_size()?.into_iter().for_each(|size| profile.subgroup_sizes = vec![size]);
        Ok(profile)
    }

    pub(crate) fn checked_subgroup_size(&self) -> Result<Option<u32>> {
        match self.subgroup_size {
            None | Some(4 | 8 | 16 | 32 | 64) => Ok(self.subgroup_size),
            Some(size) => Err(Error::new(
                ErrorKind::Unsupported,
                format!("a subgroup has 4, 8, 16, 32 or 64 lanes, not {size}"),
            )),
        }
    }

    pub(crate) fn shape_for(&self, program: &Program) -> Shape {
        let largest = program.function().convention.max_threads.unwrap_or(1);
        Shape::new(self.workgroup.or(program.workgroup()).unwrap_or([largest, 1, 1]))
    }
}

impl Module {
    /// Translates a kernel that needs no bindings to Vulkan SPIR-V. [`Module::to_shader`] takes any other.
    pub fn to_spirv(&self, kernel: &str, options: &TranslateOptions) -> Result<Spirv> {
        let program = self.without_bindings(kernel)?;
        let profile = options.profile(program.function().warp_width)?;
        let shape = options.shape_for(&program);
        let shader = program.explain(
            program
                .specialized(&shape)
                .and_then(|function| anywarp_spirv::translate(function, &profile, options.exact)),
        )?;
        let push_constant = |parameter| match parameter {
            Parameter::Constant(address) => {
                PushConstant::Constant { bank: (address >> 32) as u32, offset: address as u32 }
            }
            Parameter::FirstGroup(axis) => PushConstant::FirstGroup { axis: axis as u32 },
            Parameter::BankTable { is_high: false } => PushConstant::BankTableLow,
            Parameter::BankTable { is_high: true } => PushConstant::BankTableHigh,
            Parameter::LocalMemory { is_high: false } => PushConstant::LocalMemoryLow,
            Parameter::LocalMemory { is_high: true } => PushConstant::LocalMemoryHigh,
            Parameter::Groups(axis) => PushConstant::Groups { axis: axis as u32 },
        };
        Ok(Spirv {
            words: shader.words,
            push_constants: shader.parameters.into_iter().map(push_constant).collect(),
            workgroup: shape.workgroup,
            subgroup_size: shader.subgroup_size,
            local_bytes: shader.local_bytes,
            notices: shader
                .unmet_denormals
                .map(|wanted| anywarp_runtime::denormal_notice("the device", wanted))
                .into_iter()
                .collect(),
        })
    }

    /// A kernel in anywarp's IR, optimised. [`Module::load`] reads it back, but only in the same
    /// release: the text is for debugging, and is not a stable format.
    pub fn to_ir(&self, kernel: &str) -> Result<String> {
        Ok(self.program(kernel)?.function().to_string())
    }
}
