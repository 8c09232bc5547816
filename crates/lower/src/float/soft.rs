//! Float operations in integer arithmetic, for any format and rounding. They keep denormals.

use super::soft_fma::fma;
use super::soft_format::*;
use anywarp_ir::*;

pub fn emulate(b: &Builder, op: Op, operands: &[Value]) -> Value {
    let (x, ty) = (operands[0], b.type_of(operands[0]));
    match op {
        Op::FAdd(mode) => fma(b, mode.rounding, [x, b.float(ty, 1.0), operands[1]]),
        // Adding this zero changes no product, not even a zero's sign.
        Op::FMul(mode) => fma(
            b,
            mode.rounding,
            [x, operands[1], b.float(ty, if mode.rounding == Rounding::Down { 0.0 } else { -0.0 })],
        ),
        Op::Fma(mode) => fma(b, mode.rounding, [x, operands[1], operands[2]]),
        Op::FMin(_) | Op::FMax(_) => {
            let (first, second) = (Bits::of(b, x), Bits::of(b, operands[1]));
            let [lesser, greater] = if matches!(op, Op::FMin(_)) { [first, second] } else { [second, first] };
            let first_wins = b.slt(rank(b, lesser), rank(b, greater));
            b.select(b.or(second.is_nan(), b.and(first_wins, b.not(first.is_nan()))), x, operands[1])
        }
        Op::Saturate(_) => {
            let bits = Bits::of(b, x).all;
            b.bitcast(ty, b.select(b.ule(bits, ty.infinity()), b.umin(bits, ty.float_bits(1.0)), 0))
        }
        Op::Compare(comparison) => compare(b, comparison.relation, Bits::of(b, x), Bits::of(b, operands[1])),
        Op::Round(mode) => round(b, mode.rounding, x),
        Op::Convert(Conversion { to, mode }) => {
            let bits = Bits::of(b, x);
            let finite = bits.parts().rounded_magnitude(b, to, mode.rounding);
            let fraction = b.shr(b.shl(widen(b, bits.all), 64 - ty.fraction_bits()), 64 - to.fraction_bits());
            let quiet_nan = b.or(fraction, to.infinity() | to.least_normal() >> 1);
            let magnitude =
                b.select(bits.is_nan(), quiet_nan, b.select(bits.is_infinite(), to.infinity(), finite));
            assemble(b, to, bits.is_negative(), magnitude)
        }
        Op::FromInt(IntConversion { to, sign, rounding }) => {
            let is_negative = b.and(b.slt(x, 0), sign == Signedness::Signed);
            let significand = widen(b, b.select(is_negative, b.sub(0, x), x));
            assemble(
                b,
                to,
                is_negative,
                Parts { is_negative, exponent: b.word(0), significand }.rounded_magnitude(b, to, rounding),
            )
        }
        Op::ToInt(truncation) => to_int(b, truncation, Bits::of(b, x)),
        _ => b.apply(op, operands),
    }
}

/// A signed integer that is ordered as the floats are, with -0 below +0.
fn rank(b: &Builder, x: Bits) -> Value {
    b.select(x.is_negative(), b.not(x.magnitude), x.magnitude)
}

fn compare(b: &Builder, relation: Relation, x: Bits, y: Bits) -> Value {
    let holds = |single: Relation| b.boolean(relation as u8 & single as u8 != 0);
    let is_equal = b.or(b.eq(x.all, y.all), b.and(x.is_zero(), y.is_zero()));
    let unequal = b.select(b.slt(rank(b, x), rank(b, y)), holds(Relation::Lt), holds(Relation::Gt));
    b.select(
        b.or(x.is_nan(), y.is_nan()),
        holds(Relation::Unordered),
        b.select(is_equal, holds(Relation::Eq), unequal),
    )
}

fn round(b: &Builder, rounding: Rounding, x: Value) -> Value {
    let bits = Bits::of(b, x);
    let Parts { is_negative, exponent, significand } = bits.parts();
    let quarters = shift_right_sticky(b, b.shl(significand, 2), b.sub(0, exponent));
    let whole = Parts {
        is_negative,
        exponent: b.word(0),
        significand: round_off(b, rounding, is_negative, quarters),
    };
    b.select(
        b.slt(exponent, 0),
        assemble(b, bits.ty, is_negative, whole.rounded_magnitude(b, bits.ty, Rounding::Zero)),
        x,
    )
}

fn to_int(b: &Builder, Truncation { to, sign }: Truncation, x: Bits) -> Value {
    let Parts { is_negative, exponent, significand } = x.parts();
    let shifted = b.select(
        b.slt(exponent, 0),
        b.shr(significand, b.umin(b.sub(0, exponent), 63)),
        b.shl(significand, exponent),
    );
    let overflows = b.or(x.is_infinite(), b.sle(64, b.add(exponent, b.highest_set(significand))));
    let (most_negative, most_positive) =
        if sign == Signedness::Signed { (to.sign_bit(), to.sign_bit() - 1) } else { (0, to.mask()) };
    let limit = b.select(is_negative, b.constant(Type::I64, most_negative), most_positive);
    let magnitude = narrow(b, to, b.select(overflows, limit, b.umin(shifted, limit)));
    b.select(x.is_nan(), 0, b.select(is_negative, b.sub(0, magnitude), magnitude))
}
