//! Translation for another renderer, which binds the resources itself.

use crate::{Profile, emit, finish_lowering, lower_warps};
use anywarp_graphics::{Binding, Resources};
use anywarp_graphics::{Bindings, bind_resources};
use anywarp_ir::*;
use anywarp_lower::*;

/// How closely float results follow the guest's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Precision {
    /// The driver may also fuse and reorder sums and products.
    Reduced,
    /// Denormals and the rounding of `Fma` follow the device. With bindings, so do special functions and the sign of
    /// a zero minimum.
    Native,
    /// The guest's values, on any device.
    #[default]
    Exact,
}

impl Precision {
    pub fn exactness(self) -> Exactness {
        if self == Precision::Exact { Exactness::Exact } else { Exactness::FastDenormals }
    }

    /// Says where the results of a function may differ from the guest's, if they may.
    pub fn note(self, function: &Function) -> Option<String> {
        let has_floats = function.instructions().any(|inst| inst.op.denormals().is_some());
        let note = match self {
            Precision::Reduced => {
                "with `reduced`, floats follow the device, which may also fuse sums and products"
            }
            Precision::Native => {
                "with fast denormals, denormals and the rounding of fused multiply-adds follow the device"
            }
            Precision::Exact => return None,
        };
        has_floats.then(|| note.to_owned())
    }
}

/// A shader of any stage, in SPIR-V 1.3. Its entry point is `main`.
pub struct BoundShader {
    pub words: Vec<u32>,
    pub bindings: Vec<Binding>,
    /// The size of the full subgroups that a compute shader must run in, if it matters.
    pub subgroup_size: Option<u32>,
    /// Invocations in a compute shader's workgroup.
    pub workgroup: Option<[u32; 3]>,
    /// The words that it reads and that it writes.
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
    /// What was assumed, and where its results may differ from the guest's.
    pub notes: Vec<String>,
}

/// `function` has been through [`specialize`] or [`specialize_stage`]. `name` gives the name of one
/// of the bindings.
pub fn translate_bound(
    mut function: Function,
    resources: &Resources,
    profile: &Profile,
    precision: Precision,
    name: &dyn Fn(Stage, &[Binding], usize) -> String,
) -> Result<BoundShader> {
    let function = &mut function;
    let (stage, exact) = (function.stage, precision == Precision::Exact);
    let Bindings { list: bindings, mut notes } = bind_resources(function, resources)?;
    let subgroup_size = if stage == Stage::Compute { lower_warps(function, profile, exact)? } else { None };
    check_lanes(function, &mut notes)?;

    notes.extend(precision.note(function));
    if !exact && function.instructions().any(|inst| Profile::leaves_loose(inst.op)) {
        let note = "special functions have the device's precision, and a minimum or maximum its sign of zero";
        notes.push(note.to_owned());
    }
    // The input behind an opaque zero changes no result, so it is not among these.
    let inputs = ports(function, false);
    let outputs = ports(function, true);
    let has_floats = function.instructions().any(|inst| inst.op.denormals().is_some());
    let zero = (has_floats && precision != Precision::Reduced).then_some(OpaqueZero::Computed);
    let allows_routines = profile.is_portable();
    let options = FloatOptions { exactness: precision.exactness(), zero, allows_routines };
    let floats = legalize_floats(function, &profile.floats, options)?;
    let body = finish_lowering(function, profile)?;
    let names: Vec<String> = (0..bindings.len()).map(|index| name(stage, &bindings, index)).collect();
    let interface = emit::Interface {
        parameter_words: 0,
        subgroup_size,
        f32_denormals: None,
        may_contract: precision == Precision::Reduced && !floats.emulates,
        bindings: Some((&bindings, &names)),
    };
    let words = emit::emit(function, &body, &floats.routines, profile, interface)?;
    Ok(BoundShader { words, bindings, subgroup_size, workgroup: function.workgroup, inputs, outputs, notes })
}

fn ports(function: &Function, are_outputs: bool) -> Vec<Port> {
    let accessed = function.instructions().filter_map(|inst| inst.op.port());
    accessed.filter(|&(_, is_output)| is_output == are_outputs).map(|(port, _)| port).collect()
}

fn check_lanes(function: &Function, notes: &mut Vec<String>) -> Result<()> {
    let across = function.instructions().find(|inst| matches!(inst.op, Op::Ballot | Op::Shuffle));
    match (function.stage, across) {
        (Stage::Hull, Some(inst)) => {
            return Err(Error::unsupported("a hull shader works across lanes").at(inst.origin));
        }
        (Stage::Compute, _) | (_, None) => {}
        _ => notes.push(
            "votes and shuffles see the device's subgroups, as warps that may be partly filled".to_owned(),
        ),
    }
    Ok(())
}
