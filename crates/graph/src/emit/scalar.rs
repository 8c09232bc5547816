//! What element-wise operations and reductions do to values.

use super::Emitter;
use super::element::register_type;
use crate::DataType;
use crate::node::{Combine, Node, Scalar};
use crate::operation::{Binary, Unary};
use anywarp_devicelib::math::{MODERATE, Real};
use anywarp_devicelib::sampler::srgb;
use anywarp_ir::*;

const SIGN: u32 = 1 << 31;

pub fn signedness(ty: DataType) -> Signedness {
    if ty.is_signed() { Signedness::Signed } else { Signedness::Unsigned }
}

/// Rounds an `f32` to what `ty` holds, or wraps an integer into it.
fn narrow(b: &Builder, ty: DataType, value: Value) -> Value {
    match ty {
        DataType::F32 | DataType::I64 => value,
        DataType::F16 => b.resize(Type::F32, b.resize(Type::F16, value)),
        _ => b.field(value, 0, 8 * ty.bytes() as u32, signedness(ty)),
    }
}

/// A whole number, in a register for `ty`.
fn integer(b: &Builder, ty: DataType, number: f64) -> Value {
    if ty == DataType::I64 {
        b.constant(Type::I64, number as i64 as u64)
    } else {
        b.word(number as i64 as u32)
    }
}

impl Emitter<'_> {
    pub fn scalar(&mut self, scalar: Scalar, node: &Node, operands: &[Value]) -> Value {
        let (from, ty) = (self.context.nodes[node.operands[0]].ty, node.ty);
        if scalar == Scalar::Binary(Binary::Divide) && ty.is_float() {
            let quotient = self.quotient(node, operands);
            return narrow(&self.b, ty, quotient);
        }
        let (b, x) = (&self.b, operands[0]);
        match scalar {
            Scalar::Unary(unary) if ty.is_float() => float_unary(Real::new(b, x), unary, ty),
            Scalar::Unary(unary) => integer_unary(b, unary, ty, x),
            Scalar::Binary(binary) => binary_of(b, binary, from, x, operands[1]),
            Scalar::Select => b.select(b.ne(x, 0), operands[1], operands[2]),
            Scalar::Cast => cast(b, from, ty, x),
            Scalar::FromUnorm => {
                let whole = Real::new(b, cast(b, from, ty, x));
                whole.moderate_quotient(whole.number(from.range()[1])).value
            }
            // Adding 2^23 rounds to a whole number, and leaves it in the low bits.
            Scalar::ToUnorm => {
                let scaled = Real::new(b, b.saturate(Denormals::Keep, x)) * ty.range()[1];
                narrow(b, ty, (scaled + f64::from(1 << 23)).bits())
            }
            Scalar::ToKey if from.is_float() => {
                let bits = b.bits_of(x);
                b.select(b.is_nan(x), u32::MAX, b.xor(bits, b.or(b.sar(bits, 31), SIGN)))
            }
            Scalar::FromKey if ty.is_float() => {
                b.bitcast(Type::F32, b.xor(x, b.or(b.sar(b.not(x), 31), SIGN)))
            }
            Scalar::ToKey | Scalar::FromKey => {
                b.xor(x, if from.is_signed() || ty.is_signed() { SIGN } else { 0 })
            }
        }
    }

    /// A device without an instruction for it would branch at each. A tile's fast path rather assumes that the
    /// operands are easy, unless their bounds show it, and is thrown away if they were not.
    fn quotient(&mut self, node: &Node, operands: &[Value]) -> Value {
        let (b, [x, y]) = (&self.b, [0, 1].map(|side| Real::new(&self.b, operands[side])));
        if self.context.target.divides {
            return (x / y).value;
        }
        let bounds = self.context.bounds[node.operands[0]];
        let tests = [
            Some(y.is_moderate()),
            (bounds.most > MODERATE).then(|| x.is_not_huge()),
            (bounds.grain < MODERATE.recip()).then(|| x.is_not_tiny()),
        ];
        let is_easy = tests.into_iter().flatten().fold(b.boolean(true), |all, test| b.and(all, test));
        let is_by_power = b.as_constant(y.value).is_some_and(|bits| bits % Type::F32.least_normal() == 0);
        match (b.as_constant(is_easy), &mut self.speculation) {
            _ if is_by_power => (x / y).value,
            (Some(1), _) => x.moderate_quotient(y).value,
            (None, Some(speculation)) => {
                speculation.is_sound = b.and(speculation.is_sound, is_easy);
                x.moderate_quotient(y).value
            }
            _ => (x / y).value,
        }
    }

    pub fn identity(&self, combine: Combine, ty: DataType) -> Value {
        let number = match combine {
            Combine::Sum => -0.0,
            Combine::Dot => 0.0,
            Combine::Product => 1.0,
            _ if ty.is_float() => f64::NAN,
            Combine::Min => ty.range()[1],
            Combine::Max => ty.range()[0],
        };
        if ty.is_float() { self.b.float(Type::F32, number) } else { integer(&self.b, ty, number) }
    }

    /// `term` has an element of each of the reduction's operands.
    pub fn combine(&self, combine: Combine, ty: DataType, total: Value, term: &[Value]) -> Value {
        let binary = match combine {
            Combine::Dot if ty.is_float() => return self.b.fma(FloatMode::IEEE, term[0], term[1], total),
            Combine::Dot => return self.b.add(total, self.b.mul(term[0], term[1])),
            Combine::Sum => Binary::Add,
            Combine::Product => Binary::Multiply,
            Combine::Min => Binary::Minimum,
            Combine::Max => Binary::Maximum,
        };
        binary_of(&self.b, binary, ty, total, term[0])
    }
}

fn float_unary(x: Real, unary: Unary, ty: DataType) -> Value {
    let b = x.b;
    let saturated = || b.saturate(Denormals::Keep, x.value);
    let inexact = match unary {
        Unary::Negate | Unary::Not => return (-x).value,
        Unary::Abs => return x.abs().value,
        Unary::Floor => return x.round(Rounding::Down).value,
        Unary::Ceil => return x.round(Rounding::Up).value,
        Unary::Round => return x.round_away().value,
        Unary::Rint => return x.round(Rounding::Nearest).value,
        Unary::Saturate => return saturated(),
        Unary::Sqrt => x.sqrt(),
        Unary::Exp => x.exp(),
        Unary::Log => x.log(),
        Unary::Sin => x.sin(),
        Unary::Cos => x.cos(),
        Unary::Tanh => x.tanh(),
        Unary::Erf => x.erf(),
        Unary::DecodeSrgb => x.with(srgb::decode(b, saturated())),
        Unary::EncodeSrgb => x.with(srgb::encode(b, x.value)),
    };
    narrow(b, ty, inexact.value)
}

fn magnitude(b: &Builder, ty: DataType, x: Value) -> Value {
    if ty.is_signed() { b.smax(x, b.sub(0, x)) } else { x }
}

fn integer_unary(b: &Builder, unary: Unary, ty: DataType, x: Value) -> Value {
    match unary {
        Unary::Negate => narrow(b, ty, b.sub(0, x)),
        Unary::Abs => narrow(b, ty, magnitude(b, ty, x)),
        Unary::Not => b.bit(b.eq(x, 0)),
        Unary::Saturate => b.umin(if ty.is_signed() { b.smax(x, 0) } else { x }, 1),
        _ => x,
    }
}

fn binary_of(b: &Builder, binary: Binary, ty: DataType, x: Value, y: Value) -> Value {
    let of_type = |[unsigned, signed, float]: [Op; 3], operands: [Value; 2]| {
        b.apply(
            if ty.is_float() {
                float
            } else if ty.is_signed() {
                signed
            } else {
                unsigned
            },
            &operands,
        )
    };
    let compare = |[unsigned, signed]: [Op; 2], relation, operands| {
        b.bit(of_type(
            [unsigned, signed, Op::Compare(Comparison { relation, denormals: Denormals::Keep })],
            operands,
        ))
    };
    let [left, right] = [x, y].map(|value| Real::new(b, value));
    let inexact = match binary {
        Binary::Equal => return compare([Op::Eq; 2], Relation::Eq, [x, y]),
        Binary::NotEqual => return compare([Op::Ne; 2], Relation::UNe, [x, y]),
        Binary::Less => return compare([Op::ULt, Op::SLt], Relation::Lt, [x, y]),
        Binary::LessOrEqual => return compare([Op::ULe, Op::SLe], Relation::Le, [x, y]),
        Binary::Greater => return compare([Op::ULt, Op::SLt], Relation::Lt, [y, x]),
        Binary::GreaterOrEqual => return compare([Op::ULe, Op::SLe], Relation::Le, [y, x]),
        Binary::Minimum => return of_type([Op::UMin, Op::SMin, Op::FMin(Denormals::Keep)], [x, y]),
        Binary::Maximum => return of_type([Op::UMax, Op::SMax, Op::FMax(Denormals::Keep)], [x, y]),
        Binary::And => return b.and(x, y),
        Binary::Or => return b.or(x, y),
        Binary::Add => of_type([Op::Add, Op::Add, Op::FAdd(FloatMode::IEEE)], [x, y]),
        Binary::Multiply => of_type([Op::Mul, Op::Mul, Op::FMul(FloatMode::IEEE)], [x, y]),
        Binary::Subtract if ty.is_float() => (left - right).value,
        Binary::Subtract => b.sub(x, y),
        Binary::Divide => integer_quotient(b, ty, x, y),
        Binary::Remainder if ty.is_float() => left.fmod(right).value,
        Binary::Remainder => b.sub(x, b.mul(integer_quotient(b, ty, x, y), y)),
        Binary::Pow if ty.is_float() && b.as_constant(y) == Some(Type::F32.float_bits(2.0)) => {
            (left * left).value
        }
        Binary::Pow if ty.is_float() => left.pow(right).value,
        Binary::Pow => integer_power(b, ty, x, y),
    };
    narrow(b, ty, inexact)
}

/// Rounds toward zero, and gives 0 for a divisor of 0.
fn integer_quotient(b: &Builder, ty: DataType, x: Value, y: Value) -> Value {
    let quotient = b.udiv(magnitude(b, ty, x), magnitude(b, ty, y));
    let is_negative = b.and(b.boolean(ty.is_signed()), b.slt(b.xor(x, y), 0));
    b.select(b.eq(y, 0), 0, b.select(is_negative, b.sub(0, quotient), quotient))
}

fn integer_power(b: &Builder, ty: DataType, x: Value, y: Value) -> Value {
    let bits = (0..8 * ty.bytes() as u32).rev().map(|bit| b.ne(b.and(y, 1u64 << bit), 0));
    let power =
        bits.fold(integer(b, ty, 1.0), |power, is_set| b.mul(b.mul(power, power), b.select(is_set, x, 1)));
    let is_fraction = b.and(b.and(b.boolean(ty.is_signed()), b.slt(y, 0)), b.ne(magnitude(b, ty, x), 1));
    b.select(is_fraction, 0, power)
}

fn cast(b: &Builder, from: DataType, to: DataType, x: Value) -> Value {
    let ([from_least, from_most], [least, most]) = (from.range(), to.range());
    match (from.is_float(), to) {
        (true, DataType::Bool) => b.bit(b.relation(Relation::UNe, x, 0.0)),
        (false, DataType::Bool) => b.bit(b.ne(x, 0)),
        (true, DataType::F16 | DataType::F32) => narrow(b, to, x),
        (false, DataType::F16 | DataType::F32) => {
            // Vector units convert only signed words.
            let sign = if from == DataType::U32 { Signedness::Unsigned } else { Signedness::Signed };
            narrow(b, to, b.from_int(IntConversion { to: Type::F32, sign, rounding: Rounding::Nearest }, x))
        }
        (true, DataType::I64) => b.to_int(Truncation { to: Type::I64, sign: Signedness::Signed }, x),
        (false, DataType::I64) if from.is_signed() => b.sign_extend(x),
        (false, DataType::I64) => b.zero_extend(x),
        (true, DataType::U32) => b.to_int(Truncation { to: Type::I32, sign: Signedness::Unsigned }, x),
        (true, _) => {
            cast(b, DataType::I32, to, b.to_int(Truncation { to: Type::I32, sign: Signedness::Signed }, x))
        }
        (false, _) => {
            let raised = if from_least < least { b.smax(x, integer(b, from, least)) } else { x };
            let lowered = match from_most > most {
                true if from.is_signed() => b.smin(raised, integer(b, from, most)),
                true => b.umin(raised, integer(b, from, most)),
                false => raised,
            };
            if register_type(from) == Type::I64 { b.low(lowered) } else { lowered }
        }
    }
}
