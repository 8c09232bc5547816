//! Short expressions of the operations that fuse, on uniform and varying operands, flushing and not.

use super::{Case, argument, global_word, new_function, word_address};
use anywarp_ir::*;
use fastrand::Rng;

const GROUPS: u32 = 2;
const OPERANDS: u32 = 4;
const RESULTS: u32 = 24;

struct Generator<'f> {
    b: Builder<'f>,
    rng: Rng,
    /// Words of the thread and of the workgroup.
    leaves: Vec<Value>,
    denormals: Denormals,
}

pub(super) fn operand(rng: &mut Rng) -> u32 {
    let (sign, fraction) = (rng.u32(..2) << 31, rng.u32(..1 << 23));
    match rng.u8(..8) {
        0 => rng.u32(..40),
        1 => sign | rng.choice([0.0, 1.0, f32::MIN_POSITIVE, f32::INFINITY, f32::NAN]).unwrap().to_bits(),
        2 | 3 => sign | rng.u32(..3) << 23 | fraction,
        4 => rng.u32(..),
        _ => sign | rng.u32(124..130) << 23 | fraction,
    }
}

impl Generator<'_> {
    /// Usually one operand is the rest of the chain, and the others are leaves.
    fn apply(&mut self, op: Op, t: Type, depth: u32) -> Value {
        let types: Vec<Type> = op.operand_types(t).collect();
        let entry = self.rng.usize(..types.len());
        let operand = |(index, ty)| self.value(ty, if index == entry { depth.saturating_sub(1) } else { 0 });
        let operands: Vec<Value> = types.into_iter().enumerate().map(operand).collect();
        self.b.apply(op, &operands)
    }

    fn value(&mut self, ty: Type, depth: u32) -> Value {
        use Op::*;
        use Type::{Bool, F16, F32, I32};
        if self.rng.u8(..10) == 0 {
            self.denormals = self.rng.choice([Denormals::Keep, Denormals::Flush]).unwrap();
        }
        let (denormals, leaf) = (self.denormals, *self.rng.choice(&self.leaves).unwrap());
        let mode = FloatMode { denormals, ..FloatMode::IEEE };
        let compare = |relation| Compare(Comparison { relation, denormals });
        let convert = |to| Convert(Conversion { to, mode: FloatMode::IEEE });
        let from_int =
            FromInt(IntConversion { to: F32, sign: Signedness::Signed, rounding: Rounding::Nearest });
        let (ops, t): (&[Op], _) = match (ty, depth, self.rng.u8(..8)) {
            (I32, 0, _) => return leaf,
            (F32, 0, _) => return self.b.bitcast(F32, leaf),
            (I32, _, 0..4) => (&[Shr, And], I32),
            (I32, ..) => (&[Add, Add, Sub, Mul, Shl, Sar, Or, Xor, SMin, SMax, Select], I32),
            (F16, ..) => (&[convert(F16)], F32),
            (F32, _, 0) => (&[from_int], I32),
            (F32, _, 1) => (&[convert(F32)], F16),
            (F32, ..) => {
                (&[FNeg, FAdd(mode), FAdd(mode), FMul(mode), FMul(mode), FMul(mode), Fma(mode)], F32)
            }
            (_, 1.., 0..4) => (&[Not, And, Or], Bool),
            (_, _, 4..6) => (&[compare(Relation::Lt), compare(Relation::Gt)], F32),
            _ => (&[Eq, Ne, ULt, SLt], I32),
        };
        let op = *self.rng.choice(ops).unwrap();
        self.apply(op, t, depth)
    }
}

pub fn generate(mut rng: Rng) -> Case {
    let mut function = new_function(&mut rng);
    function.nans = Nans::AllOnes;
    let (entry, threads) = (function.entry, function.threads());
    let operands = (0..GROUPS * threads * OPERANDS).map(|_| operand(&mut rng)).collect();
    let b = Builder::new(&mut function, entry);
    let (input, output, group) = (argument(&b, 0), argument(&b, 1), b.group_id(Axis::X));
    let thread = b.add(b.mul(group, threads), b.local_index());
    let leaves =
        [thread, group].into_iter().flat_map(|record| (0..OPERANDS).map(move |number| (record, number)));
    let leaves = leaves
        .map(|(record, number)| {
            b.load(global_word(), word_address(&b, input, b.add(b.mul(record, OPERANDS), number)))[0]
        })
        .collect();
    let mut generator = Generator { b, rng, leaves, denormals: Denormals::Keep };
    for number in 0..RESULTS {
        let ty = generator.rng.choice([Type::I32, Type::F32, Type::F32, Type::Bool]).unwrap();
        let (result, b) = (generator.value(ty, 2 + number % 3), &generator.b);
        let word = if ty == Type::Bool { b.bit(result) } else { b.bits_of(result) };
        b.store(global_word(), word_address(b, output, b.add(b.mul(thread, RESULTS), number)), word);
    }
    generator.b.terminate(Terminator::Exit);
    Case { function, groups: GROUPS, buffers: vec![operands, vec![0; (GROUPS * threads * RESULTS) as usize]] }
}
