//! What a Vulkan device offers beyond the minimum: Vulkan 1.2 with 64-bit integers, buffer device
//! addresses and the Vulkan memory model.

use anywarp_ir::analysis::{Cfg, Loops};
use anywarp_ir::*;
use serde::{Deserialize, Serialize};

/// What every Vulkan device has.
const LEAST_SHARED_BYTES: u32 = 16 << 10;

/// The execution modes that can be requested for one float type.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct FloatModes {
    pub preserves_specials: bool,
    pub rounds_to_even: bool,
    /// Not for `f32`, whose mode depends on the kernel.
    pub keeps_denormals: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Profile {
    /// The subgroup sizes that a pipeline can be given, ascending.
    pub subgroup_sizes: Vec<u32>,
    pub maximal_reconvergence: bool,
    /// Whether a subgroup can wait at a barrier of its own. Lavapipe takes that for a workgroup's
    /// barrier; its lanes run in lockstep, so a fence does the job there.
    pub subgroup_barriers: bool,
    /// `None` if the device lacks the type.
    pub f16: Option<FloatModes>,
    pub f32: FloatModes,
    pub f64: Option<FloatModes>,
    pub floats: FloatSupport,
    pub memory: MemorySupport,
    pub matrix_units: Vec<MatrixUnit>,
    pub global_atomics_64: bool,
    pub shared_atomics_64: bool,
    pub clock: bool,
    /// Whether the device ends long loops early, as some software drivers do.
    pub truncates_loops: bool,
    /// Lavapipe 26 does a load from a uniform address even where no lane is active, and crashes if that is null.
    pub speculates_uniform_loads: bool,
    pub max_parameter_words: usize,
    /// `u32::MAX` if the device is not known.
    pub max_shared_bytes: u32,
    /// An invocation's local memory goes into a buffer if it is larger.
    pub max_local_bytes: u32,
    pub max_threads: u32,
    pub max_workgroup_size: [u32; 3],
}

impl Profile {
    /// For a shader whose device is not known. It asks for an optional feature only if it needs
    /// one, and emulates what the Vulkan specification leaves looser than the IR, except that it
    /// takes `Fma` to be fused.
    pub fn portable(subgroup_size: u32) -> Self {
        let modes = FloatModes { preserves_specials: true, rounds_to_even: true, keeps_denormals: true };
        let floats = FloatSupport::lacking(|form| {
            Self::leaves_loose(form.0) || matches!(form, (Op::Fma(_), Type::F16))
        });
        Profile {
            subgroup_sizes: vec![subgroup_size],
            maximal_reconvergence: false,
            subgroup_barriers: true,
            f16: Some(modes),
            f32: FloatModes { keeps_denormals: false, ..modes },
            f64: Some(modes),
            floats,
            memory: MemorySupport {
                small_global: true,
                wide_global: true,
                typed_shared: true,
                global_float_add: false,
            },
            matrix_units: Vec::new(),
            global_atomics_64: true,
            shared_atomics_64: true,
            clock: true,
            truncates_loops: false,
            speculates_uniform_loads: false,
            max_parameter_words: 32,
            max_shared_bytes: u32::MAX,
            max_local_bytes: u32::MAX,
            max_threads: MAX_THREADS,
            max_workgroup_size: [MAX_THREADS, MAX_THREADS, 64],
        }
    }

    /// For a renderer that binds the resources itself. Unless `exact`, the device's own instructions
    /// serve where Vulkan leaves them loose. Without `has_f64`, doubles are emulated.
    pub fn bound(subgroup_size: u32, exact: bool, has_f64: bool) -> Self {
        let is_lacking = |form @ (op, t): Form| {
            let is_double = t == Type::F64 || op.result_type(t) == Type::F64;
            exact && Self::leaves_loose(op)
                || matches!(form, (Op::Fma(_), Type::F16))
                || is_double && !has_f64
        };
        let portable = Self::portable(subgroup_size);
        Profile {
            f64: portable.f64.filter(|_| has_f64),
            floats: FloatSupport::lacking(is_lacking),
            memory: MemorySupport::default(),
            shared_atomics_64: false,
            ..portable
        }
    }

    /// Whether Vulkan asks less of the instruction than the IR does.
    pub(crate) fn leaves_loose(op: Op) -> bool {
        matches!(op, Op::FMin(_) | Op::FMax(_) | Op::Saturate(_) | Op::Special(_))
    }

    pub fn modes(&self, ty: Type) -> Option<FloatModes> {
        match ty {
            Type::F16 => self.f16,
            Type::F32 => Some(self.f32),
            Type::F64 => self.f64,
            _ => None,
        }
    }

    /// The guest's width if possible. Otherwise sharing a subgroup costs less than stacking lanes.
    pub fn subgroup_for(&self, warp_width: u32) -> Result<Subgroup> {
        let size =
            self.subgroup_sizes.iter().find(|&&size| size >= warp_width).or(self.subgroup_sizes.last());
        let missing = || {
            Error::unsupported(
                "the kernel works across lanes, and this device has no subgroups that passed the probe",
            )
        };
        Ok(Subgroup {
            size: *size.ok_or_else(missing)?,
            reconverges: self.maximal_reconvergence,
            max_shared_bytes: if self.max_shared_bytes == u32::MAX {
                LEAST_SHARED_BYTES
            } else {
                self.max_shared_bytes
            },
        })
    }

    /// Refuses what no pass can make the device do.
    pub(crate) fn check(&self, function: &Function) -> Result<()> {
        let most_threads = if function.workgroup == Some([function.threads(), 1, 1]) {
            self.max_threads.min(self.max_workgroup_size[0])
        } else {
            self.max_threads
        };
        for (what, needed, most) in [
            ("threads in a workgroup", function.threads(), most_threads),
            ("bytes of shared memory", function.shared_bytes, self.max_shared_bytes),
        ] {
            if needed > most {
                return Err(Error::limit(format!(
                    "the kernel needs {needed} {what}, and this device has {most}"
                )));
            }
        }
        if self.truncates_loops && !Loops::new(function, &Cfg::new(function))?.loops.is_empty() {
            return Err(Error::unsupported(
                "the kernel has a loop, and this device's driver ends long loops early",
            ));
        }
        function.instructions().try_for_each(|inst| {
            let is_wide_atomic = inst.op.is_atomic() && function.type_of(inst.results[0]) == Type::I64;
            let lacking = match inst.op.space() {
                Some(Space::Global) if is_wide_atomic && !self.global_atomics_64 => "64-bit atomics",
                Some(Space::Shared) if is_wide_atomic && !self.shared_atomics_64 => {
                    "64-bit atomics in shared memory"
                }
                _ if inst.op == Op::Clock && !self.clock => "a clock for shaders",
                _ => return Ok(()),
            };
            Err(Error::unsupported(format!("this device lacks {lacking}")).at(inst.origin))
        })
    }
}
