//! The sRGB curves, from exact operations alone, so that no device approximates them its own way.

use super::*;

const OFFSET: f64 = 0.055;
const SLOPE: f64 = 12.92;

fn power(b: &Builder, x: Value, exponent: u32) -> Value {
    (0..exponent.ilog2()).rev().fold(x, |power, bit| {
        let square = b.fmul(EXACT, power, power);
        if exponent >> bit & 1 == 1 { b.fmul(EXACT, square, x) } else { square }
    })
}

/// `x` to the power of `-1 / degree`, by Newton's method. A float's bits are close to its logarithm, which gives the start.
fn inverse_root(b: &Builder, x: Value, degree: u32) -> Value {
    let one = 0x3f7a_0000u32;
    let start = b.sub(one + one / degree, b.mul(b.shr(b.bits_of(x), 8), 256 / degree));
    let start = b.sub(start, b.mul(b.shr(b.bits_of(x), 16), 256 % degree * 256 / degree));
    (0..5).fold(float(b, start), |root, _| {
        let error = b.fma(EXACT, b.fneg(x), power(b, root, degree), 1.0);
        b.fma(EXACT, b.fmul(EXACT, root, 1.0 / f64::from(degree)), error, root)
    })
}

/// For a number from 0 to 1.
pub fn decode(b: &Builder, x: Value) -> Value {
    let base = b.fma(EXACT, x, 1.0 / (1.0 + OFFSET), OFFSET / (1.0 + OFFSET));
    let curve = power(b, b.fmul(EXACT, base, inverse_root(b, base, 5)), 3);
    let curve = b.select(b.relation(Relation::Eq, x, 1.0), x, curve);
    b.select(b.relation(Relation::Le, x, 0.04045), b.fmul(EXACT, x, 1.0 / SLOPE), curve)
}

pub fn encode(b: &Builder, x: Value) -> Value {
    let x = b.saturate(Denormals::Keep, x);
    let curve = b.fma(EXACT, b.fmul(EXACT, x, power(b, inverse_root(b, x, 12), 7)), 1.0 + OFFSET, -OFFSET);
    b.select(b.relation(Relation::Le, x, 0.0031308), b.fmul(EXACT, x, SLOPE), curve)
}
