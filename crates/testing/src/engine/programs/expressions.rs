//! Random expressions of each type.

use super::{Generator, TABLE_BYTES};
use crate::engine::{chains, global_word, word_address};
use anywarp_ir::*;

impl Generator<'_> {
    /// A uniform number that no compiler knows.
    pub(super) fn opaque(&self, number: u32) -> Value {
        self.b.add(self.b.unguarded(|| self.b.load(global_word(), self.table())[0]), number)
    }

    /// A word that is constant, uniform, a function of the thread's place, or anything.
    pub(super) fn source(&mut self) -> Value {
        let (b, table, first) = (&self.b, self.table(), self.rng.u32(..TABLE_BYTES / 8));
        let from_table =
            |index| b.unguarded(|| b.load(global_word(), word_address(b, table, b.add(index, first)))[0]);
        match self.rng.u8(..8) {
            0 => b.word(chains::operand(&mut self.rng)),
            1 => from_table(b.group_id(Axis::X)),
            2 => from_table(b.shr(b.local_index(), self.rng.u32(2..6))),
            3 => self.index().0,
            _ => from_table(b.local_index()),
        }
    }

    pub(super) fn of_words(&self, ty: Type, [low, high]: [Value; 2]) -> Value {
        let b = &self.b;
        match ty {
            Type::Bool => b.ne(b.and(low, 2), 0),
            Type::I32 => low,
            Type::I64 => b.pack(low, high),
            Type::F64 => b.bitcast(ty, b.pack(low, high)),
            Type::F16 | Type::F32 => b.bitcast(ty, low),
        }
    }

    /// The bits of an `f64` NaN are unspecified.
    fn without_nan(&self, value: Value) -> Value {
        let b = &self.b;
        if b.type_of(value) == Type::F64 {
            b.select(b.is_nan(value), b.float(Type::F64, 7.0), value)
        } else {
            value
        }
    }

    pub(super) fn words_of(&self, value: Value) -> Values {
        match self.b.type_of(value) {
            Type::Bool => Values::from_slice(&[self.b.bit(value)]),
            Type::I32 | Type::I64 => self.b.split(value),
            _ => self.b.split(self.b.bits_of(self.without_nan(value))),
        }
    }

    fn leaf(&mut self, ty: Type) -> Value {
        let (bit, number) = (self.rng.u32(..ty.bits()), self.rng.u64(..));
        let floats =
            [0.0, -0.0, 1.0, -2.5, 2f64.powi(31), -(2f64.powi(31)), 2f64.powi(32), 4e9, f64::INFINITY];
        match (self.rng.u8(..8), ty) {
            (0 | 1, Type::I32 | Type::I64) => {
                let numbers = [bit.into(), 1 << bit, (1 << bit) - 1, u64::MAX << bit, 0x0f0f_0f0f, number];
                self.b.constant(ty, self.rng.choice(numbers).unwrap())
            }
            (0, _) if ty.is_float() => self.b.float(ty, self.rng.choice(floats).unwrap()),
            (2 | 3, Type::I32) => self.index().0,
            (2 | 3, Type::I64) => {
                let (index, _) = self.index();
                if self.rng.bool() { self.b.sign_extend(index) } else { self.b.zero_extend(index) }
            }
            _ => {
                let variable = self.variable(ty);
                self.b.get(variable)
            }
        }
    }

    pub(super) fn expression(&mut self, ty: Type, depth: u32) -> Value {
        if depth == 0 {
            return self.leaf(ty);
        }
        let (op, t) = if self.rng.u8(..8) == 0 { (Op::Select, ty) } else { self.operation(ty) };
        let mut operands = Values::new();
        for ty in op.operand_types(t) {
            let depth = self.rng.u32(..depth);
            let operand = self.expression(ty, depth);
            let shows_bits = matches!(op, Op::Bitcast(_) | Op::Convert(_));
            operands.push(if shows_bits { self.without_nan(operand) } else { operand });
        }
        self.b.apply(op, &operands)
    }

    /// An operation that gives `ty`, with its type parameter.
    fn operation(&mut self, ty: Type) -> Form {
        use Op::*;
        use Type::*;
        let rng = &mut self.rng;
        let other = if self.denormals == Denormals::Keep { Denormals::Flush } else { Denormals::Keep };
        let denormals = if rng.u8(..30) == 0 { other } else { self.denormals };
        let mode =
            FloatMode { denormals: if ty == F64 { Denormals::Keep } else { denormals }, ..FloatMode::IEEE };
        let [sign, right] = [(); 2].map(|()| *rng.choice(Signedness::ALL).unwrap());
        let (integer, float) =
            (rng.choice([I32, I32, I64]).unwrap(), rng.choice([F32, F32, F32, F64]).unwrap());
        let rounding = *rng.choice(Rounding::ALL).unwrap();
        let comparison = Comparison { relation: *rng.choice(Relation::ALL).unwrap(), denormals };
        let convert = Convert(Conversion { to: ty, mode: FloatMode::IEEE });
        let (ops, t): (&[Op], Type) = match (ty, rng.u8(..10)) {
            (Bool, 0..2) => (&[And, Or, Xor, Not], Bool),
            (Bool, 2) => (&[Carry], I32),
            (Bool, 3..7) => (&[Eq, Ne, ULt, ULe, SLt, SLe], integer),
            (Bool, _) => (&[Compare(comparison)], float),
            (I32, 0) => (&[HighestBit, CountBits, ReverseBits, Dot(Signs { left: sign, right })], I32),
            (I32, 1) => (&[Low, High, High], I64),
            (I64, 0 | 1) => (&[Pack, SignExtend], I32),
            (I32 | I64, 2) => (&[ToInt(Truncation { to: ty, sign })], float),
            (I32 | I64, 3) => (&[UDiv, UMin, UMax, SMin, SMax, Not], ty),
            (I32 | I64, _) => (&[Add, Add, Sub, Mul, And, And, Or, Xor, Shl, Shr, Sar], ty),
            (F16, 0..5) | (F64, 0) => (&[convert], F32),
            (F16, _) => (&[FNeg, FAbs, Flush, FAdd(mode)], F16),
            (F32, 0) => (&[convert], rng.choice([F16, F16, F64]).unwrap()),
            (_, 1) => (&[FromInt(IntConversion { to: ty, sign, rounding: Rounding::Nearest })], integer),
            (_, 2) => (&[Bitcast(ty)], ty.container()),
            (_, 3) => (&[FMin(mode.denormals), FMax(mode.denormals), Saturate(mode.denormals), Flush], ty),
            (_, 4) => (&[Round(FloatMode { rounding, ..mode }), FAbs, FDiv, Sqrt], ty),
            _ => (&[FNeg, FAdd(mode), FMul(mode), Fma(mode)], ty),
        };
        (*rng.choice(ops).unwrap(), t)
    }
}
