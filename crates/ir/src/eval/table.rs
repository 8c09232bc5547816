//! A kernel that applies many pure operations to hard operands, for comparing a device with the evaluator.

use super::evaluate;
use crate::*;

const THREADS: u32 = 64;
const OPERANDS: usize = 3;
/// Each operand and each result has a slot of this many bytes in its thread's record.
const SLOT: usize = 8;

/// A thread's record has three operands of each type, and then the result of each form.
pub struct FormTable {
    pub forms: Vec<Form>,
    /// For each thread, the operands by type.
    samples: Vec<Vec<[u64; OPERANDS]>>,
}

/// Whether `found` is a right result. Where the IR leaves a NaN's bits open, any NaN is.
pub fn agrees((op, t): Form, operands: [u64; 3], found: u64, nans: Nans) -> bool {
    let (ty, expected) = (op.result_type(t), evaluate(op, t, &operands, nans).unwrap_or_default());
    if op.is_float_arithmetic() && ty.is_nan(expected) {
        let is_open =
            if op.replaces_nans(t) { nans == Nans::Unspecified } else { !matches!(op, Op::Convert(_)) };
        return found == expected || is_open && ty.is_nan(found);
    }
    match op {
        Op::Special(function) => {
            function.accepts(f32::from_bits(operands[0] as u32), f32::from_bits(found as u32))
        }
        Op::Estimate(_) => {
            let (found_value, exact) = (f64::from_bits(found), f64::from_bits(expected));
            // Among the denormals, a unit is more than that.
            let is_near = (found_value - exact).abs() <= exact.abs() * 2f64.powi(-40) + f64::from_bits(1);
            found == expected || exact.is_finite() && exact != 0.0 && is_near
        }
        _ => found == expected,
    }
}

/// The numbers at which implementations part ways.
fn corners(ty: Type) -> Vec<u64> {
    if !ty.is_float() {
        let near_powers = [0, 5, 6, 24, 31, 32, 53, 63]
            .into_iter()
            .flat_map(|bit| [(1u64 << bit) - 1, 1 << bit, (1 << bit) + 1]);
        return near_powers
            .chain([u64::MAX, u64::MAX - 1, 0x0300_0002])
            .map(|bits| bits & ty.mask())
            .collect();
    }
    let (least_normal, one) = (ty.least_normal(), ty.float_bits(1.0));
    let by_bits = [
        0,
        1,
        least_normal - 1,
        least_normal,
        one - 1,
        one,
        one + 1,
        ty.infinity() - 1,
        ty.infinity(),
        ty.infinity() | least_normal >> 1 | 1,
    ];
    let by_value = [0.5, 1.5, 2.5, 65520.0, 2f64.powi(31), 2f64.powi(63)].map(|value| ty.float_bits(value));
    by_bits.into_iter().chain(by_value).flat_map(|bits| [bits, bits | ty.sign_bit()]).collect()
}

fn sample(ty: Type, corners: &[u64], index: usize, rng: &mut fastrand::Rng) -> [u64; OPERANDS] {
    let count = corners.len();
    if index < count * count {
        return [corners[index % count], corners[index / count], corners[rng.usize(..count)]];
    }
    let style = rng.u8(..6);
    let [x, y, z] = [(); OPERANDS].map(|()| match style {
        0 => rng.u64(..) & ty.mask(),
        _ if !ty.is_float() => (rng.i64(..) >> rng.u32(..64)) as u64 & ty.mask(),
        _ => ty.float_bits((rng.f64() - 0.5) * 2f64.powi(rng.i32(-10..10))),
    });
    match style {
        // All that is left of `x * y + z` is the product's rounding error.
        1 if ty.is_float() => [x, y, ty.float_bits(-ty.float_value(x) * ty.float_value(y))],
        // The product lies halfway between two floats, and a tiny addend decides. Rounding twice loses it.
        2 if ty.is_float() => {
            [ty.float_bits(1.5), y | 1, rng.u64(1..1 << (ty.fraction_bits() + 2)) | z & ty.sign_bit()]
        }
        4 if ty.is_float() => [(); OPERANDS].map(|()| near_denormals(ty, rng)),
        // The product is near the denormals, whichever factor makes it so. The addend may cancel it.
        5 if ty.is_float() => {
            let product = ty.float_value(near_denormals(ty, rng)) * (1.0 + rng.f64());
            let power = rng.i32(-ty.exponent_bias()..ty.fraction_bits() as i32);
            let factor = ty.float_bits(ty.float_value(x) * 2f64.powi(power));
            let other = ty.float_bits(product / ty.float_value(factor));
            [factor, other, if rng.bool() { ty.float_bits(-product) } else { near_denormals(ty, rng) }]
        }
        _ => [x, y, z],
    }
}

/// A denormal, or a normal number that is small enough for one to change a sum.
fn near_denormals(ty: Type, rng: &mut fastrand::Rng) -> u64 {
    let fraction = rng.u64(..ty.least_normal());
    let magnitude = if rng.bool() {
        fraction >> rng.u32(..ty.fraction_bits())
    } else {
        fraction + rng.u64(..u64::from(ty.fraction_bits()) + 8) * ty.least_normal()
    };
    magnitude | rng.u64(..) & ty.sign_bit()
}

impl FormTable {
    /// The first 1024 samples are all pairs of corner cases; the rest are random.
    pub fn new(forms: Vec<Form>, samples: u32, seed: u64) -> Self {
        let mut rng = fastrand::Rng::with_seed(seed);
        let corners: Vec<Vec<u64>> = Type::ALL.iter().map(|&ty| corners(ty)).collect();
        let record = |index| {
            Type::ALL
                .iter()
                .zip(&corners)
                .map(|(&ty, corners)| sample(ty, corners, index, &mut rng))
                .collect()
        };
        FormTable { forms, samples: (0..samples.next_multiple_of(THREADS) as usize).map(record).collect() }
    }

    pub fn groups(&self) -> u32 {
        self.samples.len() as u32 / THREADS
    }

    fn result_offset(index: usize) -> usize {
        (Type::ALL.len() * OPERANDS + index) * SLOT
    }

    fn record_bytes(&self) -> usize {
        Self::result_offset(self.forms.len())
    }

    /// The records before the launch. Their address is the kernel's one argument.
    pub fn memory(&self) -> Vec<u8> {
        let slots = self
            .samples
            .iter()
            .flat_map(|record| record.as_flattened().iter().copied().chain(self.forms.iter().map(|_| 0)));
        slots.flat_map(u64::to_le_bytes).collect()
    }

    pub fn function(&self, nans: Nans) -> Function {
        let mut function = Function::new("forms", 32);
        (function.workgroup, function.nans) = (Some([THREADS, 1, 1]), nans);
        let entry = function.entry;
        let b = Builder::new(&mut function, entry);
        let base = b.join(&b.load(Access::new(Space::Constant, Size::B8, Order::ReadOnly), 0));
        let thread = b.add(b.mul(b.group_id(Axis::X), THREADS), b.local_index());
        let record = b.add(base, b.zero_extend(b.mul(thread, self.record_bytes() as u32)));
        let slot = |ty| Access::new(Space::Global, Size::of(ty), Order::Plain);
        let operand = |ty: Type, index: usize| {
            let bits =
                b.join(&b.load(slot(ty), b.add(record, ((ty as usize * OPERANDS + index) * SLOT) as u32)));
            match ty {
                Type::Bool => b.ne(bits, 0),
                _ if ty.is_float() => b.bitcast(ty, bits),
                _ => bits,
            }
        };
        let operands: Vec<[Value; OPERANDS]> =
            Type::ALL.iter().map(|&ty| [0, 1, 2].map(|index| operand(ty, index))).collect();
        for (index, &(op, t)) in self.forms.iter().enumerate() {
            let result = b.apply(
                op,
                &op.operand_types(t)
                    .zip(0..)
                    .map(|(ty, index)| operands[ty as usize][index])
                    .collect::<Values>(),
            );
            let bits = match op.result_type(t) {
                Type::Bool => b.bit(result),
                ty if ty.is_float() => b.bits_of(result),
                _ => result,
            };
            b.store(
                slot(b.type_of(bits)),
                b.add(record, Self::result_offset(index) as u32),
                &b.split(bits)[..],
            );
        }
        function
    }

    /// The operands of form number `index` in each thread, with the result in `memory` after the launch.
    pub fn results(&self, memory: &[u8], index: usize) -> impl Iterator<Item = ([u64; OPERANDS], u64)> {
        let (op, t) = self.forms[index];
        self.samples.iter().zip(memory.chunks(self.record_bytes())).map(move |(sample, record)| {
            let mut operands = [0; OPERANDS];
            op.operand_types(t).zip(0..).for_each(|(ty, place)| operands[place] = sample[ty as usize][place]);
            (
                operands,
                record[Self::result_offset(index)..].first_chunk().copied().map_or(0, u64::from_le_bytes),
            )
        })
    }
}

impl SpecialFunction {
    /// Whether `found` is close enough to this function of `x`. The bounds are those that the PTX
    /// manual gives for the `.approx` instructions.
    pub fn accepts(self, x: f32, found: f32) -> bool {
        let exact = eval::evaluate(Op::Special(self), Type::F32, &[x.to_bits().into()], Nans::Unspecified);
        let exact = f32::from_bits(exact.unwrap_or_default() as u32);
        let (relative, absolute): (f32, f32) = match self {
            Self::Reciprocal | Self::Sqrt => (-23.0, f32::NEG_INFINITY),
            Self::ReciprocalSqrt | Self::Exp2 => (-22.0, f32::NEG_INFINITY),
            Self::Log2 => (-22.0, -22.0),
            Self::Sin | Self::Cos => (f32::NEG_INFINITY, -20.5),
            Self::Tanh => (-11.0, f32::NEG_INFINITY),
        };
        let bound = (f64::from(exact.abs()) * f64::exp2(relative.into())).max(absolute.exp2().into());
        found.to_bits() == exact.to_bits()
            || found.is_nan() && exact.is_nan()
            || exact.is_finite() && bound > 0.0 && (f64::from(found) - f64::from(exact)).abs() <= bound
    }
}
