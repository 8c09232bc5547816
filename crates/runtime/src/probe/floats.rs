//! Runs each of the device's float instructions on hard operands.

use anywarp_ir::eval::{FormTable, agrees, evaluate};
use anywarp_ir::*;
use anywarp_spirv::Profile;
use anywarp_vulkan::Gpu;
use std::sync::Arc;

const SAMPLES: u32 = 2048;

/// A form with a type that is not to be tried counts as wrong.
pub fn measure(gpu: &Arc<Gpu>, claimed: &Profile, tries: impl Fn(Type) -> bool) -> Result<FloatSupport> {
    let mut support = claimed.floats.clone();
    let offered = FloatSupport::candidates().into_iter().filter(|&form| !claimed.floats.flaws(form).values);
    let (offered, untried): (Vec<Form>, Vec<Form>) =
        offered.partition(|&(op, t)| tries(t) && tries(op.result_type(t)));
    untried.into_iter().for_each(|form| support.insert(form, Flaws::ALL));
    // A kernel has one mode for denormals, so the forms that flush get a kernel of their own.
    let (flushing, keeping) =
        offered.into_iter().partition(|(op, _)| op.denormals() == Some(Denormals::Flush));
    for forms in [flushing, keeping] {
        let table = FormTable::new(forms, SAMPLES, 0);
        let memory =
            super::run(gpu, claimed, table.function(Nans::Unspecified), table.groups(), table.memory())?;
        for (index, &form) in table.forms.iter().enumerate() {
            let mut flaws = Flaws::default();
            table
                .results(&memory, index)
                .for_each(|(operands, found)| judge(form, operands, found, &mut flaws));
            support.insert(form, flaws);
        }
    }
    Ok(support)
}

fn judge((op, t): Form, operands: [u64; 3], found: u64, flaws: &mut Flaws) {
    let ty = op.result_type(t);
    if agrees((op, t), operands, found, Nans::Unspecified) {
        flaws.nan_bits |= !agrees((op, t), operands, found, Nans::AllOnes);
    } else {
        let unflushed = evaluate(op.keeping_denormals(), t, &operands, Nans::AllOnes).unwrap_or_default();
        // The least normal number counts, since devices differ on whether it was tiny before rounding.
        let is_tiny = |ty, bits| {
            ty == Type::F32
                && (f32::from_bits(1)..=f32::MIN_POSITIVE).contains(&f32::from_bits(bits as u32).abs())
        };
        let touches_denormal = op
            .operand_types(t)
            .zip(operands)
            .chain([(ty, unflushed), (ty, found)])
            .any(|(ty, bits)| is_tiny(ty, bits));
        *if touches_denormal { &mut flaws.f32_denormals } else { &mut flaws.values } = true;
    }
}
