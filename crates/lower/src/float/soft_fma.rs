//! The fused multiply-add in integer arithmetic. Addition and multiplication are special cases of it.

use super::soft_format::*;
use anywarp_ir::*;

/// An unsigned number in one `i64`, or in two where an `f64` product needs them.
#[derive(Clone, Copy)]
struct Wide {
    high: Value,
    low: Option<Value>,
}

/// Where both terms are aligned in the high limb. A product can reach one bit higher, and a sum two.
const TOP: u32 = 60;

pub fn fma(b: &Builder, rounding: Rounding, operands: [Value; 3]) -> Value {
    let [x, y, z] = operands.map(|operand| Bits::of(b, operand));
    let ty = x.ty;
    let [left, right, addend] = [x, y, z].map(|bits| normalised(b, ty, bits.parts()));
    let product_is_negative = b.xor(left.is_negative, right.is_negative);
    let product_is_zero = b.or(x.is_zero(), y.is_zero());

    // Both exponents are the weight of bit `TOP`. A zero term gets one so low that it never leads.
    let fraction_bits = ty.fraction_bits();
    let product = multiply(b, ty, left.significand, right.significand);
    let product_exponent =
        b.select(product_is_zero, -(1 << 20), b.add(b.add(left.exponent, right.exponent), 2 * fraction_bits));
    let term = Wide {
        high: b.shl(addend.significand, TOP - fraction_bits),
        low: product.low.map(|_| b.constant(Type::I64, 0)),
    };
    let term_exponent = b.select(z.is_zero(), -(1 << 20), b.add(addend.exponent, fraction_bits));
    let exponent = b.smax(product_exponent, term_exponent);
    let product = product.shifted_right(b, b.sub(exponent, product_exponent));
    let term = term.shifted_right(b, b.sub(exponent, term_exponent));

    let subtracts = b.xor(product_is_negative, addend.is_negative);
    let sum = product.plus(b, term.negated_if(b, subtracts));
    let flips = b.slt(sum.high, 0);
    let (significand, scale) = sum.negated_if(b, flips).compacted(b);
    let cancels = b.and(subtracts, b.eq(significand, 0));
    let is_negative = b.select(cancels, rounding == Rounding::Down, b.xor(product_is_negative, flips));
    let exponent = b.add(b.sub(exponent, TOP), scale);
    let finite = Parts { is_negative, exponent, significand }.rounded_magnitude(b, ty, rounding);

    let product_is_infinite = b.or(x.is_infinite(), y.is_infinite());
    let is_invalid = b.and(product_is_infinite, b.or(product_is_zero, b.and(z.is_infinite(), subtracts)));
    let is_nan = b.or(b.or(x.is_nan(), y.is_nan()), b.or(z.is_nan(), is_invalid));
    let magnitude = b.select(
        is_nan,
        ty.sign_bit() - 1,
        b.select(b.or(product_is_infinite, z.is_infinite()), ty.infinity(), finite),
    );
    let is_negative = b.select(
        product_is_infinite,
        product_is_negative,
        b.select(z.is_infinite(), addend.is_negative, is_negative),
    );
    assemble(b, ty, is_negative, magnitude)
}

/// With a denormal's leading bit moved to where a hidden bit is.
fn normalised(b: &Builder, ty: Type, parts: Parts) -> Parts {
    let shift = b.sub(ty.fraction_bits(), b.highest_set(parts.significand));
    Parts { exponent: b.sub(parts.exponent, shift), significand: b.shl(parts.significand, shift), ..parts }
}

/// The exact product, with the product of the hidden bits at [`TOP`].
fn multiply(b: &Builder, ty: Type, x: Value, y: Value) -> Wide {
    if ty != Type::F64 {
        return Wide { high: b.shl(b.mul(x, y), TOP - 2 * ty.fraction_bits()), low: None };
    }
    let [x, y] = [x, y].map(|factor| b.split(b.shl(factor, (64 + TOP) / 2 - ty.fraction_bits())));
    let partial = |i: usize, j: usize| b.mul(b.zero_extend(x[i]), b.zero_extend(y[j]));
    // Each factor is below 2^63, so the middle sum cannot overflow.
    let middle = b.add(partial(0, 1), partial(1, 0));
    Wide { high: partial(1, 1), low: Some(partial(0, 0)) }
        .plus(b, Wide { high: b.shr(middle, 32), low: Some(b.shl(middle, 32)) })
}

fn bit64(b: &Builder, condition: Value) -> Value {
    b.zero_extend(b.bit(condition))
}

impl Wide {
    fn plus(self, b: &Builder, other: Wide) -> Wide {
        let high = b.add(self.high, other.high);
        let Some((x, y)) = self.low.zip(other.low) else { return Wide { high, low: None } };
        let low = b.add(x, y);
        Wide { high: b.add(high, bit64(b, b.ult(low, x))), low: Some(low) }
    }

    fn negated_if(self, b: &Builder, condition: Value) -> Wide {
        let borrow = self.low.map_or(b.constant(Type::I64, 0), |low| bit64(b, b.ne(low, 0)));
        let high = b.select(condition, b.sub(b.sub(0, self.high), borrow), self.high);
        Wide { high, low: self.low.map(|low| b.select(condition, b.sub(0, low), low)) }
    }

    /// With a sticky last bit.
    fn shifted_right(self, b: &Builder, count: Value) -> Wide {
        let Some(low) = self.low else {
            return Wide { high: shift_right_sticky(b, self.high, count), low: None };
        };
        let is_far = b.ule(64, count);
        let far = b.or(shift_right_sticky(b, self.high, b.sub(count, 64)), bit64(b, b.ne(low, 0)));
        let near = b.or(b.shl(b.shl(self.high, 1), b.not(count)), shift_right_sticky(b, low, count));
        Wide { high: b.select(is_far, 0, b.shr(self.high, count)), low: Some(b.select(is_far, far, near)) }
    }

    /// The leading bits in one `i64` with a sticky last bit, and that bit's weight relative to the high limb's last.
    fn compacted(self, b: &Builder) -> (Value, Value) {
        let Some(_) = self.low else { return (self.high, b.word(0)) };
        let count = b.add(b.highest_set(self.high), 1);
        let shifted = self.shifted_right(b, count);
        (shifted.low.unwrap_or(shifted.high), b.sub(count, 64))
    }
}
