//! What a device can do, as far as the passes need to know. A probe fills it in.

use anywarp_ir::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::sync::LazyLock;

/// How closely a kernel's float results follow the guest's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Exactness {
    /// `f32` denormals are kept or flushed as the device does.
    FastDenormals,
    /// Results differ from the guest's only where its own documentation leaves them open.
    #[default]
    Guest,
    /// Sums of matrix products and the bits of NaNs are the CPU engine's too.
    Exact,
}

/// How a device's own instruction for a float operation departs from the IR's definition.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Quirks {
    /// It is missing, or wrong in a way that the other fields do not cover.
    pub values: bool,
    /// Whether it gets `f32` denormals wrong in a kernel that asks the device to keep them, and in one that asks it to
    /// flush them. A device need not do as it is asked, nor the same for each instruction.
    pub f32_denormals: [bool; 2],
    /// It flushes its result, and needs its operands flushed for it.
    pub denormal_operands: bool,
    /// Its NaNs are not [`Nans::AllOnes`].
    pub nan_bits: bool,
}

impl Quirks {
    pub const ALL: Quirks =
        Quirks { values: true, f32_denormals: [true; 2], denormal_operands: false, nan_bits: true };

    pub fn spoils_denormals(self, request: Denormals) -> bool {
        self.f32_denormals[request as usize]
    }
}

/// A number for each form that some device has an instruction for.
static PLACES: LazyLock<FxHashMap<Form, usize>> = LazyLock::new(|| {
    let divisions =
        [Type::F16, Type::F32, Type::F64].into_iter().flat_map(|t| [(Op::FDiv, t), (Op::Sqrt, t)]);
    let others = divisions.chain([(Op::MulAdd, Type::F32)]);
    FloatSupport::candidates().into_iter().chain(others).zip(0..).collect()
});

/// The float operations that a device has instructions for. The others are emulated.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FloatSupport {
    /// By the numbers of [`PLACES`]. It is empty if the device has none.
    forms: Vec<Quirks>,
    /// What every kernel asks for `f32` denormals. Without it, each asks for what leaves it the least to emulate.
    pub fixed_request: Option<Denormals>,
}

impl FloatSupport {
    /// Every form that a probe can vouch for. Correct division and roots take more than samples to show.
    pub fn candidates() -> Vec<Form> {
        let mut forms = Vec::new();
        for (t, denormals) in [Type::F16, Type::F32, Type::F64]
            .map(|t| (t, Denormals::Keep))
            .into_iter()
            .chain([(Type::F32, Denormals::Flush)])
        {
            let mode = FloatMode { denormals, ..FloatMode::IEEE };
            let arithmetic = [
                Op::FAdd(mode),
                Op::FMul(mode),
                Op::Fma(mode),
                Op::FMin(denormals),
                Op::FMax(denormals),
                Op::Saturate(denormals),
            ];
            let rounds = Rounding::ALL.iter().map(|&rounding| Op::Round(FloatMode { rounding, denormals }));
            let compares =
                Relation::ALL[1..15].iter().map(|&relation| Op::Compare(Comparison { relation, denormals }));
            forms.extend(arithmetic.into_iter().chain(rounds).chain(compares).map(|op| (op, t)));
        }
        for narrow in [Type::F16, Type::F64] {
            let convert = |to| Op::Convert(Conversion { to, mode: FloatMode::IEEE });
            forms.extend([(convert(Type::F32), narrow), (convert(narrow), Type::F32)]);
        }
        for (float, int) in
            [Type::F32, Type::F64].into_iter().flat_map(|float| [(float, Type::I32), (float, Type::I64)])
        {
            for &sign in Signedness::ALL {
                forms
                    .push((Op::FromInt(IntConversion { to: float, sign, rounding: Rounding::Nearest }), int));
                forms.push((Op::ToInt(Truncation { to: int, sign }), float));
            }
        }
        forms.extend(SpecialFunction::ALL.iter().map(|&function| (Op::Special(function), Type::F32)));
        forms
    }

    /// A device of which nothing is known but that it has the forms that are not `is_lacking`.
    pub fn lacking(is_lacking: impl Fn(Form) -> bool) -> Self {
        // No request would be known to work, and this one needs nothing of a device.
        let mut support = FloatSupport { fixed_request: Some(Denormals::Flush), ..Self::default() };
        Self::candidates()
            .into_iter()
            .for_each(|form| support.insert(form, Quirks { values: is_lacking(form), ..Quirks::ALL }));
        support
    }

    pub fn insert(&mut self, form: Form, quirks: Quirks) {
        self.forms.resize(PLACES.len(), Quirks::ALL);
        self.forms[PLACES[&form]] = quirks;
    }

    pub fn quirks(&self, form: Form) -> Quirks {
        PLACES.get(&form).and_then(|&place| self.forms.get(place)).copied().unwrap_or(Quirks::ALL)
    }

    /// Whether the device's own instruction is right for all operands, in a kernel that makes this request.
    pub fn is_right(&self, form: Form, request: Denormals) -> bool {
        let quirks = self.quirks(form);
        !quirks.values && !quirks.spoils_denormals(request)
    }
}

/// The accesses that a device has beyond single words.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct MemorySupport {
    /// Bytes and 16-bit words in global memory.
    pub small_global: bool,
    /// 64 and 128 bits in global memory.
    pub wide_global: bool,
    /// Shared memory can be accessed at any size.
    pub typed_shared: bool,
    /// What its atomic sums of `f32` and of `f64` in global memory do with denormals, if it has them.
    pub global_float_add: [Option<Denormals>; 2],
}

/// A matrix product that a device has an instruction for, in the layouts that the probe found.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct MatrixUnit {
    pub product: MatrixProduct,
    /// Its NaNs are not [`Nans::AllOnes`].
    pub nan_bits: bool,
}

/// The host's counterpart of a warp.
#[derive(Clone, Copy, Debug)]
pub struct Subgroup {
    pub size: u32,
    /// Whether lanes that part are sure to meet again at the end of a construct.
    pub reconverges: bool,
    /// If a warp takes several subgroups' worth of lanes, its code is repeated for them. A loop repeats instead an arm with
    /// this many instructions, and each access if they come to this many words.
    pub max_repeated: u32,
    /// What a workgroup may have. Any that the kernel leaves can serve to move values between lanes.
    pub max_shared_bytes: u32,
}
