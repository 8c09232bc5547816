//! What a Vulkan device offers beyond the minimum: Vulkan 1.2 with 64-bit integers, buffer device
//! addresses and the Vulkan memory model.

use crate::Precision;
use anywarp_ir::analysis::{Cfg, Loops};
use anywarp_ir::*;
use anywarp_lower::{FloatSupport, MatrixUnit, MemorySupport, Subgroup};
use serde::{Deserialize, Serialize};

/// What every Vulkan device has.
const LEAST_SHARED_BYTES: u32 = 16 << 10;

/// Lavapipe takes a few seconds over accesses of this many words.
const MAX_SLOW_WORDS: u32 = 1000;

/// The execution modes that can be requested for one float type.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct FloatModes {
    pub preserves_specials: bool,
    pub rounds_to_even: bool,
    pub keeps_denormals: bool,
    pub flushes_denormals: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Profile {
    /// The subgroup sizes that a pipeline can be given, ascending.
    pub subgroup_sizes: Vec<u32>,
    /// The most subgroups in a workgroup.
    pub max_subgroups: u32,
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
    /// Whether it has dot products of packed bytes.
    pub dot_products: bool,
    pub global_atomics_64: bool,
    pub shared_atomics_64: bool,
    pub clock: bool,
    /// Whether the device ends long loops early, as some software drivers do.
    pub truncates_loops: bool,
    /// Lavapipe 26 does a load from a uniform address even where no lane is active, and crashes if that is null.
    pub speculates_uniform_loads: bool,
    /// Whether two words are joined by a shift and a sum, and 64-bit logic is done in halves, as lavapipe 26 needs with
    /// 16 lanes. No other device may get that: NVIDIA's driver 580 loses the GPU on a load from an address that was
    /// masked and joined in that way.
    pub avoids_packing: bool,
    /// Lavapipe expands each word of an access into a loop, and its time to compile grows faster than their number.
    pub compiles_accesses_slowly: bool,
    /// What each global access adds to the address that the kernel knows. Guests keep an address in 48 bits, and some
    /// drivers give addresses that need all 64.
    pub address_bias: u64,
    /// Whether it is a known GPU, whose code is worth making longer or less plain for speed.
    pub is_worth_tuning: bool,
    /// Whether whoever runs the shader evaluates its [`Preamble`](anywarp_lower::Preamble).
    pub has_preamble: bool,
    pub max_parameter_words: usize,
    /// `u32::MAX` if the device is not known.
    pub max_shared_bytes: u32,
    /// An invocation's local memory goes into a buffer if it is larger.
    pub max_local_bytes: u32,
    pub max_threads: u32,
    pub max_workgroup_size: [u32; 3],
}

/// Whether some instruction of the function takes or gives a value of the type.
pub fn uses_type(function: &Function, ty: Type) -> bool {
    let mut values = function.instructions().flat_map(|inst| inst.operands.iter().chain(&inst.results));
    values.any(|&value| function.type_of(value) == ty)
}

impl Profile {
    /// For a shader whose device is not known. It asks for an optional feature only if it needs
    /// one. Denormals follow the device, and `Fma` is taken to be fused.
    pub fn portable(subgroup_size: u32) -> Self {
        let modes = FloatModes { preserves_specials: true, rounds_to_even: true, ..FloatModes::default() };
        let floats = FloatSupport::lacking(|form| {
            Self::leaves_loose(form.0) || matches!(form, (Op::Fma(_), Type::F16))
        });
        Profile {
            subgroup_sizes: vec![subgroup_size],
            max_subgroups: u32::MAX,
            maximal_reconvergence: false,
            subgroup_barriers: true,
            f16: Some(modes),
            f32: modes,
            f64: Some(modes),
            floats,
            memory: MemorySupport {
                small_global: true,
                wide_global: true,
                typed_shared: true,
                global_float_add: [None; 2],
            },
            matrix_units: Vec::new(),
            dot_products: false,
            global_atomics_64: true,
            shared_atomics_64: true,
            clock: true,
            truncates_loops: false,
            speculates_uniform_loads: false,
            address_bias: 0,
            avoids_packing: false,
            compiles_accesses_slowly: false,
            is_worth_tuning: false,
            has_preamble: false,
            max_parameter_words: 32,
            max_shared_bytes: u32::MAX,
            max_local_bytes: u32::MAX,
            max_threads: MAX_THREADS,
            max_workgroup_size: [MAX_THREADS, MAX_THREADS, 64],
        }
    }

    /// [`Profile::portable`] for one function. Without `has_f64`, doubles are emulated.
    ///
    /// Vulkan lets a device flush denormals of any type and round `Fma` twice, and common devices cannot be told to
    /// keep `f16` or `f64` denormals. So [`Precision::Exact`] leaves none of these to the device.
    pub fn exported(function: &Function, subgroup_size: u32, precision: Precision, has_f64: bool) -> Self {
        let portable = Self::portable(subgroup_size);
        let is_exact = precision == Precision::Exact;
        // A type that the function does not use must not ask for float controls either.
        let f16 = portable.f16.filter(|_| !is_exact && uses_type(function, Type::F16));
        let f64 = portable.f64.filter(|_| !is_exact && has_f64 && uses_type(function, Type::F64));
        let is_missing = |ty| ty == Type::F16 && f16.is_none() || ty == Type::F64 && f64.is_none();
        let floats = FloatSupport::lacking(|form @ (op, t)| {
            portable.floats.quirks(form).values
                || is_missing(t)
                || is_missing(op.result_type(t))
                || is_exact && matches!(op, Op::Fma(_))
        });
        Profile { f16, f64, floats, ..portable }
    }

    /// [`Profile::exported`] for a renderer that binds the resources itself. Unless the precision is exact, the
    /// device's own instructions serve where Vulkan leaves them loose.
    pub fn bound(function: &Function, subgroup_size: u32, precision: Precision, has_f64: bool) -> Self {
        let exported = Self::exported(function, subgroup_size, precision, has_f64);
        let floats = FloatSupport::lacking(|form @ (op, t)| {
            let serves =
                precision != Precision::Exact && Self::leaves_loose(op) && exported.modes(t).is_some();
            exported.floats.quirks(form).values && !serves
        });
        Profile { floats, memory: MemorySupport::default(), shared_atomics_64: false, ..exported }
    }

    /// Whether the device is not known.
    pub(crate) fn is_portable(&self) -> bool {
        self.max_shared_bytes == u32::MAX
    }

    /// Whether a shader forbids the driver all liberties with floats in one place, through `VK_KHR_shader_float_controls2`. Only then
    /// does NVIDIA's driver fuse what it is asked to and nothing else.
    pub(crate) fn is_strict_by_default(&self) -> bool {
        !self.floats.quirks((Op::MulAdd, Type::F32)).values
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
    /// A size is passed over if `threads` would fill more subgroups of it than a workgroup may have.
    pub fn subgroup_for(&self, warp_width: u32, threads: u32) -> Result<Subgroup> {
        let fits = |&&size: &&u32| size >= warp_width && threads.div_ceil(size) <= self.max_subgroups;
        let size = self.subgroup_sizes.iter().find(fits).or(self.subgroup_sizes.last());
        let missing = || {
            Error::unsupported(
                "the kernel works across lanes, and this device has no subgroups that passed the probe",
            )
        };
        Ok(Subgroup {
            size: *size.ok_or_else(missing)?,
            reconverges: self.maximal_reconvergence,
            max_repeated: if self.compiles_accesses_slowly { MAX_SLOW_WORDS } else { u32::MAX },
            max_shared_bytes: if self.is_portable() { LEAST_SHARED_BYTES } else { self.max_shared_bytes },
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
