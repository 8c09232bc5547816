//! Runs each of the device's float instructions on hard operands.

use anywarp_ir::eval::{FormTable, agrees, evaluate};
use anywarp_ir::*;
use anywarp_lower::{FloatSupport, Quirks};
use anywarp_spirv::Profile;
use anywarp_vulkan::Gpu;
use std::sync::Arc;

const SAMPLES: u32 = 2048;

/// A form with a type that is not to be tried counts as wrong.
pub fn measure(gpu: &Arc<Gpu>, claimed: &Profile, tries: impl Fn(Type) -> bool) -> Result<FloatSupport> {
    let mut support = claimed.floats.clone();
    let offered = FloatSupport::candidates().into_iter().filter(|&form| !claimed.floats.quirks(form).values);
    let (offered, untried): (Vec<Form>, Vec<Form>) =
        offered.partition(|&(op, t)| tries(t) && tries(op.result_type(t)));
    untried.into_iter().for_each(|form| support.insert(form, Quirks::ALL));
    let contracted = Some((Op::MulAdd, Type::F32)).filter(|&form| !claimed.floats.quirks(form).values);
    let is_single = |&(op, t): &Form| t == Type::F32 && matches!(op.result_type(t), Type::Bool | Type::F32);
    // The other types are only used with denormals kept. A product to be fused must be the only one of its factors.
    let runs = [
        (Denormals::Keep, offered.clone()),
        (Denormals::Flush, offered.into_iter().filter(is_single).collect()),
        (Denormals::Keep, Vec::from_iter(contracted)),
    ];
    for (request, forms) in runs.into_iter().filter(|(_, forms)| !forms.is_empty()) {
        let mut profile = claimed.clone();
        profile.floats.fixed_request = Some(request);
        let table = FormTable::new(forms, SAMPLES, 0);
        let memory =
            super::run(gpu, &profile, table.function(Nans::Unspecified), table.groups(), table.memory())?;
        for (index, &form) in table.forms.iter().enumerate() {
            let mut quirks = support.quirks(form);
            quirks.f32_denormals[Denormals::Flush as usize] |= form.0 == Op::MulAdd;
            for (operands, found) in table.results(&memory, index) {
                judge(form, operands, found, request, &mut quirks);
            }
            support.insert(form, quirks);
        }
    }
    Ok(support)
}

/// What the device's atomic sum of this type does with denormals. `None` if it neither keeps nor flushes them.
pub fn atomic_denormals(gpu: &Arc<Gpu>, claimed: &Profile, ty: Type) -> Result<Option<Denormals>> {
    let least = ty.float_value(ty.least_normal());
    let pairs = [[least / 2.0, least], [least, least / 2.0], [-1.5 * least, least], [1.0, 0.1]];
    let input: Vec<u8> =
        pairs.as_flattened().iter().flat_map(|&number| ty.float_bits(number).to_le_bytes()).collect();
    let kernel = |denormals| {
        let mut function = Function::new("atomic_sum", 32);
        function.workgroup = Some([1; 3]);
        let entry = function.entry;
        let b = Builder::new(&mut function, entry);
        let base = b.join(&b.load(Access::new(Space::Constant, Size::B8, Order::ReadOnly), 0));
        for offset in (0..input.len() as u32).step_by(16) {
            let term =
                b.load(Access::new(Space::Global, Size::of(ty), Order::Plain), b.add(base, offset + 8));
            b.atomic_fadd(AtomicSum { space: Space::Global, denormals }, b.add(base, offset), b.join(&term));
        }
        function
    };
    // The claim is that it keeps them, so this is the device's own instruction.
    let found = super::run(gpu, claimed, kernel(Denormals::Keep), 1, input.clone())?;
    for &denormals in Denormals::ALL {
        if super::evaluate(&kernel(denormals), 1, input.clone())? == found {
            return Ok(Some(denormals));
        }
    }
    Ok(None)
}

fn judge((op, t): Form, operands: [u64; 3], found: u64, request: Denormals, quirks: &mut Quirks) {
    let ty = op.result_type(t);
    if agrees((op, t), operands, found, Nans::Unspecified) {
        quirks.nan_bits |= !agrees((op, t), operands, found, Nans::AllOnes);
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
        *if touches_denormal { &mut quirks.f32_denormals[request as usize] } else { &mut quirks.values } =
            true;
    }
}
