//! Finds how a device spreads its matrices over the lanes, which Vulkan leaves open, and checks its products.

use anywarp_ir::*;
use anywarp_lower::MatrixUnit;
use anywarp_spirv::{MatrixType, Profile, SURVEYED_SLOTS, layout_survey};
use anywarp_vulkan::Gpu;
use std::sync::Arc;

/// Workgroups of a product's check, each with matrices of its own.
const TRIALS: u32 = 24;
/// No guest has a product with a longer side.
const LONGEST_SIDE: u32 = 64;

/// A product that fails in any way is left to shuffles.
pub fn working_units(gpu: &Arc<Gpu>, profile: &Profile) -> Vec<MatrixUnit> {
    let mut sizes: Vec<u32> = [32, 64]
        .into_iter()
        .filter_map(|width| Some(profile.subgroup_for(width, width).ok()?.size))
        .collect();
    sizes.dedup();
    let mut units = Vec::new();
    for lanes in sizes {
        let mut layouts: Vec<(MatrixType, Option<Layout>)> = Vec::new();
        for types in gpu.claimed_products() {
            let mut fragment = |index: usize| {
                let ty = types[index];
                if layouts.iter().all(|(known, _)| *known != ty) {
                    layouts.push((ty, survey(gpu, ty, lanes)));
                }
                let mut layout = layouts.iter().find(|(known, _)| *known == ty)?.1.clone()?;
                if index == 1 {
                    layout
                        .slots
                        .iter_mut()
                        .chain(&mut layout.lanes)
                        .for_each(|digit| *digit = digit.transposed());
                }
                Fragment::new(ty.element, &layout)
            };
            let product = (|| Some(MatrixProduct { a: fragment(0)?, b: fragment(1)?, c: fragment(2)? }))();
            let valid = product.filter(|product| product.is_valid(lanes));
            units.extend(valid.and_then(|product| check(gpu, profile, product, lanes)));
        }
    }
    units
}

/// Loads one matrix of row numbers and one of column numbers. `None` unless a [`Layout`] explains every slot.
fn survey(gpu: &Arc<Gpu>, ty: MatrixType, lanes: u32) -> Option<Layout> {
    let ([rows, columns], bytes) = (ty.size, ty.element.bits() as usize / 8);
    if !ty.size.iter().all(|side| side.is_power_of_two() && (4..=LONGEST_SIDE).contains(side)) {
        return None;
    }
    let pitch = 2 * (rows * columns * 4).max(8 * lanes) as usize;
    let mut memory = vec![0; 2 * SURVEYED_SLOTS as usize * pitch];
    for (group, own) in (0..).zip(memory.chunks_mut(pitch)) {
        for (index, element) in (0..rows * columns).zip(own.chunks_mut(bytes)) {
            let number = if group < SURVEYED_SLOTS { index / columns } else { index % columns };
            // The high bit keeps a float from being a denormal.
            element.copy_from_slice(&(number | 1 << (8 * bytes - 2)).to_le_bytes()[..bytes]);
        }
    }
    let memory = super::run_shader(
        gpu,
        layout_survey(ty, lanes, pitch as u32, gpu.adapter.address_bias),
        2 * SURVEYED_SLOTS,
        memory,
    )
    .ok()?;
    let word = |group: u32, index: u32| {
        u32::from_le_bytes(memory[group as usize * pitch + pitch / 2..].as_chunks().0[index as usize])
    };
    let cell =
        |slot, lane| [slot, SURVEYED_SLOTS + slot].map(|group| word(group, 2 * lane + 1) % LONGEST_SIDE);
    let slots = Some(word(0, 0)).filter(|&slots| slots.is_power_of_two() && slots <= SURVEYED_SLOTS)?;
    let digit = |[row, column]: Cell| match (row.checked_ilog2(), column.checked_ilog2()) {
        (Some(bit), _) => Digit::Row(bit),
        (_, Some(bit)) => Digit::Column(bit),
        _ => Digit::Copy,
    };
    let layout = Layout {
        slots: (0..slots.ilog2()).map(|bit| digit(cell(1 << bit, 0))).collect(),
        lanes: (0..lanes.ilog2()).map(|bit| digit(cell(0, 1 << bit))).collect(),
    };
    let explains = (0..slots).all(|slot| (0..lanes).all(|lane| cell(slot, lane) == layout.cell(slot, lane)));
    (explains && layout.size() == ty.size).then_some(layout)
}

/// Each lane has a record with the words of A, B and C, and the result replaces C.
fn kernel(product: MatrixProduct, lanes: u32) -> Function {
    let mut function = Function::new("product", lanes);
    (function.workgroup, function.nans) = (Some([lanes, 1, 1]), Nans::AllOnes);
    let (entry, count) =
        (function.entry, product.fragments().iter().map(|part| part.words() as u32).sum::<u32>());
    let b = Builder::new(&mut function, entry);
    let base = b.join(&b.load(Access::new(Space::Constant, Size::B8, Order::ReadOnly), 0u64));
    let thread = b.add(b.mul(b.group_id(Axis::X), lanes), b.local_index());
    let (record, word) = (
        b.add(base, b.zero_extend(b.mul(thread, 4 * count))),
        Access::new(Space::Global, Size::B4, Order::Plain),
    );
    let sums = b.matrix_multiply(product, &b.in_pieces(word, 4 * count, record, &[])[..]);
    let bytes = 4 * sums.len() as u32;
    b.in_pieces(word, bytes, b.add(record, 4 * count - bytes), &sums);
    function
}

/// Elements whose sums are exact in any order, if the unit keeps denormals and all of a sum's bits.
fn element(product: MatrixProduct, index: usize, trial: u32, rng: &mut fastrand::Rng) -> u32 {
    let (own, sums) = (product.fragments()[index].element, product.c.element);
    if !own.is_float() {
        return rng.u32(..) >> (32 - own.bits());
    }
    let ty = if own == MatrixElement::F16 { Type::F16 } else { Type::F32 };
    // A `bf16` is the high half of an `f32`.
    let is_bfloat = product.a.element == MatrixElement::BF16;
    let least = if is_bfloat { Type::F32.float_value(1 << 16) } else { Type::F16.float_value(1) };
    let most = if index < 2 {
        3
    } else if sums == MatrixElement::F16 {
        1 << 10
    } else {
        1 << 22
    };
    let whole = f64::from(rng.i32(-most..=most));
    let bits = ty.float_bits(match (trial % 6, index) {
        (1, 0 | 2) | (2, 1 | 2) => whole * least,
        (3, _) if rng.u8(..64) == 0 => [f64::INFINITY, f64::NEG_INFINITY, f64::NAN][rng.usize(..3)],
        (4, 0) => 0.0,
        (4, 2) => whole * ty.float_value(1),
        _ => whole,
    });
    (bits >> (ty.bits() - own.bits())) as u32
}

fn check(gpu: &Arc<Gpu>, profile: &Profile, product: MatrixProduct, lanes: u32) -> Option<MatrixUnit> {
    let mut input = Vec::new();
    for (trial, lane) in (0..TRIALS).flat_map(|trial| (0..lanes).map(move |lane| (trial, lane))) {
        for (index, fragment) in product.fragments().into_iter().enumerate() {
            let layout = fragment.layout();
            for slot in 0..1 << layout.slots.len() {
                // Copies of an element get the same seed.
                let [row, column] = layout.cell(slot, lane);
                let seed = u32::from_le_bytes([trial, index as u32, row, column].map(|part| part as u8));
                let rng = &mut fastrand::Rng::with_seed(fastrand::Rng::with_seed(seed.into()).u64(..));
                input.extend(
                    &element(product, index, trial, rng).to_le_bytes()
                        [..fragment.element.bits() as usize / 8],
                );
            }
        }
    }
    let (function, unit) = (kernel(product, lanes), MatrixUnit { product, nan_bits: false });
    let expected = super::evaluate(&function, TRIALS, input.clone()).ok()?;
    let alone = Profile { matrix_units: vec![unit], ..profile.clone() };
    let found = super::run(gpu, &alone, function, TRIALS, input).ok()?;
    if !product.is_float() {
        return (found == expected).then_some(unit);
    }
    // The sign of a zero sum depends on the order.
    let ty = if product.c.element == MatrixElement::F16 { Type::F16 } else { Type::F32 };
    let numbers = |bytes: &[u8]| -> Vec<u64> {
        let bits = |number: &[u8]| number.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        bytes
            .chunks(ty.bits() as usize / 8)
            .map(bits)
            .map(|bits| if bits == ty.sign_bit() { 0 } else { bits })
            .collect()
    };
    let (found, expected) = (numbers(&found), numbers(&expected));
    let agrees = found.iter().zip(&expected).all(|(&x, &y)| x == y || ty.is_nan(x) && ty.is_nan(y));
    agrees.then_some(MatrixUnit { nan_bits: found != expected, ..unit })
}
