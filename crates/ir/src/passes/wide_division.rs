//! 64-bit division from smaller operations. No GPU has an instruction for it, and NVIDIA's driver 580 fails to
//! compile its own routine beside a three-way comparison.

use super::rewrite::rewrite;
use crate::math::Real;
use crate::*;
use smallvec::smallvec;

pub fn expand_wide_division(function: &mut Function) {
    rewrite(function, |b, inst| {
        let (Op::UDiv, &[x, y]) = (inst.op, &inst.operands[..]) else { return None };
        (b.type_of(x) == Type::I64).then(|| match b.as_constant(y) {
            Some(divisor @ 2..) => smallvec![by_constant(b, x, divisor)],
            _ => b.choose(
                b.eq(b.or(b.high(x), b.high(y)), 0),
                || smallvec![b.zero_extend(b.udiv(b.low(x), b.low(y)))],
                || smallvec![by_estimates(b, x, b.umax(y, 1))],
            ),
        })
    });
}

/// Granlund and Montgomery's multiplication.
fn by_constant(b: &Builder, x: Value, divisor: u64) -> Value {
    let (bits, divisor) = ((divisor - 1).ilog2() + 1, u128::from(divisor));
    let factor = (((1 << bits) - divisor) << 64) / divisor + 1;
    let high = b.mul_high(Signedness::Unsigned, x, b.constant(Type::I64, factor as u64));
    b.shr(b.add(high, b.shr(b.sub(x, high), 1)), bits - 1)
}

/// Each estimate falls short, by less than 2^-19 of the quotient that is left. So four leave at most 1.
fn by_estimates(b: &Builder, x: Value, y: Value) -> Value {
    let sign = Signedness::Unsigned;
    let real =
        |x| Real::new(b, b.from_int(IntConversion { to: Type::F32, sign, rounding: Rounding::Nearest }, x));
    let inverse = real(y).estimate(SpecialFunction::Reciprocal) * (1.0 - 2f64.powi(-20));
    let (quotient, rest) = (0..4).fold((b.constant(Type::I64, 0), x), |(quotient, rest), _| {
        let more = b.to_int(Truncation { to: Type::I64, sign }, (real(rest) * inverse).value);
        (b.add(quotient, more), b.sub(rest, b.mul(more, y)))
    });
    b.add(quotient, b.zero_extend(b.bit(b.ule(y, rest))))
}
