//! Integers of any width up to 64 bits, and booleans. A result is cut to its width afterwards.

use super::*;
use anywarp_ir::Op as Ir;
use anywarp_ir::Signedness::{self, Signed, Unsigned};
use rspirv::spirv::OpenclStd100Op as Std;

/// Arithmetic on integers of one width.
#[derive(Clone, Copy)]
pub struct Width<'a, 'f> {
    b: &'a Builder<'f>,
    pub bits: u32,
}

impl Width<'_, '_> {
    fn ty(self) -> Type {
        Slot::Int(self.bits).ty()
    }

    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits)
    }

    /// Extended to the whole IR value.
    pub fn extended(self, sign: Signedness, x: Value) -> Value {
        let spare = self.ty().bits() - self.bits;
        if sign == Signed { self.b.sar(self.b.shl(x, spare), spare) } else { x }
    }

    fn signed(self, x: Value) -> Value {
        self.extended(Signed, x)
    }

    pub fn resize_unsigned(self, x: Value, to: Type) -> Value {
        match (self.ty(), to) {
            (Type::I32, Type::I64) => self.b.zero_extend(x),
            (Type::I64, Type::I32) => self.b.low_word(x),
            _ => x,
        }
    }

    pub fn resize_signed(self, x: Value, to: Type) -> Value {
        match (self.ty(), to) {
            (Type::I32, Type::I64) => self.b.sign_extend(self.signed(x)),
            _ => self.resize_unsigned(self.signed(x), to),
        }
    }

    /// The least and the greatest number, extended to 64 bits.
    pub fn range(self, sign: Signedness) -> [u64; 2] {
        if sign == Signed { [!(self.mask() >> 1), self.mask() >> 1] } else { [0, self.mask()] }
    }

    fn is_negative(self, x: Value) -> Value {
        self.b.slt(self.signed(x), 0)
    }

    fn negated_if(self, condition: Value, x: Value) -> Value {
        self.b.select(condition, self.b.sub(0, x), x)
    }

    fn magnitude(self, x: Value) -> Value {
        self.negated_if(self.is_negative(x), self.signed(x))
    }

    pub fn signed_quotient(self, x: Value, y: Value) -> Value {
        self.negated_if(self.is_negative(self.b.xor(x, y)), self.b.udiv(self.magnitude(x), self.magnitude(y)))
    }

    fn remainder(self, quotient: Value, x: Value, y: Value) -> Value {
        self.b.and(self.b.sub(x, self.b.mul(quotient, y)), self.mask())
    }

    /// Applies one of two operations to the extended numbers.
    fn either(self, sign: Signedness, [unsigned, signed]: [Ir; 2], operands: [Value; 2]) -> Value {
        self.b
            .apply(if sign == Signed { signed } else { unsigned }, &operands.map(|x| self.extended(sign, x)))
    }

    fn less(self, sign: Signedness, x: Value, y: Value) -> Value {
        self.either(sign, [Ir::ULt, Ir::SLt], [x, y])
    }

    pub fn min(self, sign: Signedness, x: Value, y: Value) -> Value {
        self.b.and(self.either(sign, [Ir::UMin, Ir::SMin], [x, y]), self.mask())
    }

    pub fn max(self, sign: Signedness, x: Value, y: Value) -> Value {
        self.b.and(self.either(sign, [Ir::UMax, Ir::SMax], [x, y]), self.mask())
    }

    fn shift_right(self, sign: Signedness, x: Value, count: Value) -> Value {
        self.b.apply(if sign == Signed { Ir::Sar } else { Ir::Shr }, &[self.extended(sign, x), count])
    }

    fn mul_high(self, sign: Signedness, x: Value, y: Value) -> Value {
        let (b, [x, y]) = (self.b, [x, y].map(|x| self.extended(sign, x)));
        let high = match self.ty().bits() - self.bits {
            spare if spare >= self.bits => b.shr(b.mul(x, y), self.bits),
            0 => b.mul_high(sign, x, y),
            spare => b.or(b.shl(b.mul_high(sign, x, y), spare), b.shr(b.mul(x, y), self.bits)),
        };
        b.and(high, self.mask())
    }

    fn sum(self, x: Value, y: Value) -> Value {
        self.b.and(self.b.add(x, y), self.mask())
    }

    /// The end of the range on the side of `x`'s sign where `overflows`, and otherwise `result`.
    fn saturated(self, sign: Signedness, overflows: Value, x: Value, result: Value) -> Value {
        let (b, [least, most]) = (self.b, self.range(sign).map(|bound| self.b.constant(self.ty(), bound)));
        b.select(overflows, b.select(b.and(self.is_negative(x), sign == Signed), least, most), result)
    }

    fn add_saturated(self, sign: Signedness, x: Value, y: Value) -> Value {
        let (b, sum) = (self.b, self.sum(x, y));
        let overflows = if sign == Signed {
            self.is_negative(b.and(b.xor(sum, x), b.xor(sum, y)))
        } else {
            b.ult(sum, x)
        };
        self.saturated(sign, overflows, x, sum)
    }

    fn sub_saturated(self, sign: Signedness, x: Value, y: Value) -> Value {
        let (b, difference) = (self.b, self.b.sub(x, y));
        match sign {
            Unsigned => b.sub(b.umax(x, y), y),
            Signed => self.saturated(
                sign,
                self.is_negative(b.and(b.xor(x, y), b.xor(x, difference))),
                x,
                difference,
            ),
        }
    }

    fn mad_saturated(self, sign: Signedness, [x, y, z]: [Value; 3]) -> Value {
        let (b, top) = (self.b, self.b.word(self.bits - 1));
        let low = self.sum(b.mul(x, y), z);
        let extension =
            |x| if sign == Signed { b.and(self.shift_right(sign, x, top), self.mask()) } else { b.xor(x, x) };
        let carry = b.select(b.ult(low, z), b.constant(self.ty(), 1), 0);
        let high = self.sum(b.add(self.mul_high(sign, x, y), extension(z)), carry);
        self.saturated(sign, b.ne(high, extension(low)), high, low)
    }

    fn count_ones(self, x: Value) -> Value {
        let b = self.b;
        self.counted(b.split(x).into_iter().fold(b.word(0), |sum, word| b.add(sum, b.count_bits(word))))
    }

    fn counted(self, count: Value) -> Value {
        if self.bits > 32 { self.b.zero_extend(count) } else { count }
    }
}

impl<'m, 'a, 'f> Lifter<'m, 'a, 'f> {
    pub(super) fn width(&self, slot: Slot) -> Result<Width<'a, 'f>> {
        if let Slot::Int(bits) = slot { Ok(Width { b: self.b, bits }) } else { Err(mismatch()) }
    }

    fn integers<const N: usize>(
        &mut self,
        inst: Instruction,
        each: impl Fn(Width, [Value; N]) -> Value,
    ) -> Lifted {
        let (slot, rows) = self.components(inst)?;
        let width = self.width(slot)?;
        Ok(Some(rows.into_iter().map(|row| each(width, row)).collect()))
    }

    fn booleans<const N: usize>(&mut self, inst: Instruction, each: impl Fn([Value; N]) -> Value) -> Lifted {
        let (slot, rows) = self.components(inst)?;
        require(slot == Slot::Bool).map(|()| Some(rows.into_iter().map(each).collect()))
    }

    /// The result is a structure of the first of each pair, and then the second.
    fn integer_pairs(
        &mut self,
        inst: Instruction,
        each: impl Fn(Width, Value, Value) -> [Value; 2],
    ) -> Lifted {
        let mut half = |index: usize| self.integers(inst, |w, [x, y]| each(w, x, y)[index]);
        Ok(half(0)?.zip(half(1)?).map(|(first, second)| first.into_iter().chain(second).collect()))
    }

    fn shift(&mut self, inst: Instruction, each: impl Fn(Width, Value, Value) -> Value) -> Lifted {
        let ((slot, numbers), counts) = (self.components::<1>(inst)?, self.indices(inst, 1, Type::I32)?);
        let width = self.width(slot)?;
        Ok(Some(numbers.into_iter().zip(counts).map(|([x], count)| each(width, x, count)).collect()))
    }

    pub(super) fn integer(&mut self, inst: Instruction<'m>) -> Lifted {
        let b = self.b;
        let sign = match inst.op {
            Op::SLessThan | Op::SGreaterThan | Op::SLessThanEqual | Op::SGreaterThanEqual => Signed,
            Op::ShiftRightArithmetic | Op::SMulExtended => Signed,
            _ => Unsigned,
        };
        match inst.op {
            Op::IAdd => self.integers(inst, |_, [x, y]| b.add(x, y)),
            Op::ISub => self.integers(inst, |_, [x, y]| b.sub(x, y)),
            Op::IMul => self.integers(inst, |_, [x, y]| b.mul(x, y)),
            Op::SNegate => self.integers(inst, |_, [x]| b.sub(0, x)),
            Op::UDiv => self.integers(inst, |_, [x, y]| b.udiv(x, y)),
            Op::SDiv => self.integers(inst, |w, [x, y]| w.signed_quotient(x, y)),
            Op::UMod => self.integers(inst, |w, [x, y]| match b.as_constant(y) {
                Some(power) if power.is_power_of_two() => b.and(x, power - 1),
                _ => w.remainder(b.udiv(x, y), x, y),
            }),
            Op::SRem => self.integers(inst, |w, [x, y]| w.remainder(w.signed_quotient(x, y), x, y)),
            Op::SMod => self.integers(inst, |w, [x, y]| {
                let rest = w.remainder(w.signed_quotient(x, y), x, y);
                b.select(b.and(b.ne(rest, 0), w.is_negative(b.xor(rest, y))), b.add(rest, y), rest)
            }),
            Op::IAddCarry => {
                self.integer_pairs(inst, |w, x, y| [w.sum(x, y), w.counted(b.bit(b.ult(w.sum(x, y), x)))])
            }
            Op::ISubBorrow => {
                self.integer_pairs(inst, |w, x, y| [b.sub(x, y), w.counted(b.bit(b.ult(x, y)))])
            }
            Op::UMulExtended | Op::SMulExtended => {
                self.integer_pairs(inst, |w, x, y| [b.mul(x, y), w.mul_high(sign, x, y)])
            }
            Op::BitwiseAnd => self.integers(inst, |_, [x, y]| b.and(x, y)),
            Op::BitwiseOr => self.integers(inst, |_, [x, y]| b.or(x, y)),
            Op::BitwiseXor => self.integers(inst, |_, [x, y]| b.xor(x, y)),
            Op::Not => self.integers(inst, |_, [x]| b.not(x)),
            Op::ShiftLeftLogical => self.shift(inst, |_, x, count| b.shl(x, count)),
            Op::ShiftRightLogical | Op::ShiftRightArithmetic => {
                self.shift(inst, |w, x, count| match b.with_constant(Ir::Shl, x) {
                    // How compilers extend the low half of an index.
                    Some((wide, 32)) if sign == Signed && w.bits == 64 && b.known(count).possible <= 32 => {
                        b.shl(b.sign_extend(b.low_word(wide)), b.sub(32, count))
                    }
                    _ => w.shift_right(sign, x, count),
                })
            }
            Op::BitCount => {
                let to = self.result_type(inst)?.element()?.ty().container();
                self.integers(inst, |w, [x]| w.resize_unsigned(w.count_ones(x), to))
            }
            Op::BitReverse => self.integers(inst, |w, [x]| {
                let words: Values = b.split(x).into_iter().rev().map(|word| b.reverse_bits(word)).collect();
                b.shr(b.join(&words), w.ty().bits() - w.bits)
            }),
            Op::IEqual => self.integers(inst, |_, [x, y]| b.eq(x, y)),
            Op::INotEqual => self.integers(inst, |_, [x, y]| b.ne(x, y)),
            Op::ULessThan | Op::SLessThan => self.integers(inst, |w, [x, y]| w.less(sign, x, y)),
            Op::UGreaterThan | Op::SGreaterThan => self.integers(inst, |w, [x, y]| w.less(sign, y, x)),
            Op::ULessThanEqual | Op::SLessThanEqual => {
                self.integers(inst, |w, [x, y]| b.not(w.less(sign, y, x)))
            }
            Op::UGreaterThanEqual | Op::SGreaterThanEqual => {
                self.integers(inst, |w, [x, y]| b.not(w.less(sign, x, y)))
            }
            Op::LogicalAnd => self.booleans(inst, |[x, y]| b.and(x, y)),
            Op::LogicalOr => self.booleans(inst, |[x, y]| b.or(x, y)),
            Op::LogicalNotEqual => self.booleans(inst, |[x, y]| b.xor(x, y)),
            Op::LogicalEqual => self.booleans(inst, |[x, y]| b.not(b.xor(x, y))),
            Op::LogicalNot => self.booleans(inst, |[x]| b.not(x)),
            Op::Any | Op::All => {
                let (all, op) =
                    (self.booleans(inst, |[x]| x)?, if inst.op == Op::Any { Ir::Or } else { Ir::And });
                Ok(all.into_iter().flatten().reduce(|x, y| b.apply(op, &[x, y])).map(one))
            }
            _ => Ok(None),
        }
    }

    pub(super) fn integer_function(&mut self, function: Std, inst: Instruction<'m>) -> Lifted {
        let (b, sign) = (self.b, if format!("{function:?}").starts_with("s_") { Signed } else { Unsigned });
        let half = |w: Width, x| w.shift_right(sign, x, b.word(1));
        match function {
            Std::u_abs => self.integers(inst, |_, [x]| x),
            Std::s_abs => self.integers(inst, |w, [x]| w.magnitude(x)),
            Std::u_abs_diff | Std::s_abs_diff => {
                self.integers(inst, |w, [x, y]| b.sub(w.max(sign, x, y), w.min(sign, x, y)))
            }
            Std::u_add_sat | Std::s_add_sat => self.integers(inst, |w, [x, y]| w.add_saturated(sign, x, y)),
            Std::u_sub_sat | Std::s_sub_sat => self.integers(inst, |w, [x, y]| w.sub_saturated(sign, x, y)),
            Std::u_hadd | Std::s_hadd => {
                self.integers(inst, |w, [x, y]| b.add(b.and(x, y), half(w, b.xor(x, y))))
            }
            Std::u_rhadd | Std::s_rhadd => {
                self.integers(inst, |w, [x, y]| b.sub(b.or(x, y), half(w, b.xor(x, y))))
            }
            Std::u_min | Std::s_min => self.integers(inst, |w, [x, y]| w.min(sign, x, y)),
            Std::u_max | Std::s_max => self.integers(inst, |w, [x, y]| w.max(sign, x, y)),
            Std::u_clamp | Std::s_clamp => {
                self.integers(inst, |w, [x, least, most]| w.min(sign, w.max(sign, x, least), most))
            }
            Std::u_mul_hi | Std::s_mul_hi => self.integers(inst, |w, [x, y]| w.mul_high(sign, x, y)),
            Std::u_mad_hi | Std::s_mad_hi => {
                self.integers(inst, |w, [x, y, z]| b.add(w.mul_high(sign, x, y), z))
            }
            Std::u_mad_sat | Std::s_mad_sat => self.integers(inst, |w, all| w.mad_saturated(sign, all)),
            // Beyond 24 bits these are the implementation's to define.
            Std::u_mul24 | Std::s_mul24 => self.integers(inst, |_, [x, y]| b.mul(x, y)),
            Std::u_mad24 | Std::s_mad24 => self.integers(inst, |_, [x, y, z]| b.add(b.mul(x, y), z)),
            Std::clz => self.integers(inst, |w, [x]| w.counted(b.sub(w.bits - 1, b.highest_set(x)))),
            Std::ctz => {
                self.integers(inst, |w, [x]| w.count_ones(b.and(b.and(b.not(x), b.sub(x, 1)), w.mask())))
            }
            Std::popcount => self.integers(inst, |w, [x]| w.count_ones(x)),
            Std::rotate => self.integers(inst, |w, [x, count]| {
                let [left, right] =
                    [count, b.sub(0, count)].map(|count| b.and(b.split(count)[0], w.bits - 1));
                b.or(b.shl(x, left), b.shr(x, right))
            }),
            Std::u_upsample | Std::s_upsample => self.integers(inst, |w, [high, low]| match w.bits {
                32 => b.pack(low, high),
                bits => b.or(b.shl(high, bits), low),
            }),
            _ => Ok(None),
        }
    }
}
