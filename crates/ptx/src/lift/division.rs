//! Quotients, reciprocals and roots.

use super::float::approximation;
use super::*;
use anywarp_devicelib::math::{Real, flushed, scale};
use anywarp_ir::{Denormals, FloatMode, Rounding, SpecialFunction};

/// `nearest` is a number's nearest neighbour, and `excess` has the sign of that number minus it. Gives its neighbour in a direction.
fn redirected<'a, 'f>(nearest: Real<'a, 'f>, excess: Real, rounding: Rounding) -> Real<'a, 'f> {
    let b = nearest.b;
    let is_above = b.select(nearest.has_sign(), excess.lt(0.0), excess.gt(0.0));
    let is_below = b.select(nearest.has_sign(), excess.gt(0.0), excess.lt(0.0));
    let rounds_outward = match rounding {
        Rounding::Nearest => return nearest,
        Rounding::Zero => b.boolean(false),
        Rounding::Up => b.not(nearest.has_sign()),
        Rounding::Down => nearest.has_sign(),
    };
    let bits = nearest.bits();
    let inward = b.select(b.and(is_below, b.not(rounds_outward)), b.sub(bits, 1), bits);
    nearest.with_bits(b.select(b.and(is_above, rounds_outward), b.add(bits, 1), inward))
}

/// Two roundings in one direction give the same as one, so a denormal result is right too.
fn quotient(b: &Builder, mode: FloatMode, x: Value, y: Value) -> Value {
    let [x, y] = [x, y].map(|operand| Real::new(b, flushed(b, mode, operand)));
    if mode.rounding == Rounding::Nearest {
        return flushed(b, mode, (x / y).value);
    }
    let ((x, x_power), (y, y_power)) = (x.split(), y.split());
    let nearest = x / y;
    let excess = (-nearest).fma(y, x).times_sign_of(y);
    scale(b, mode, redirected(nearest, excess, mode.rounding).value, b.sub(x_power, y_power))
}

fn root(b: &Builder, mode: FloatMode, x: Value) -> Value {
    let x = Real::new(b, flushed(b, mode, x));
    if mode.rounding == Rounding::Nearest {
        return x.sqrt().value;
    }
    // The excess of a small number's root would underflow.
    let (is_small, boost) = (x.lt(1.0), 2f64.powi(2 * x.precision() + 2));
    let x = x.unless(is_small, x * boost * boost);
    let nearest = x.sqrt();
    let directed = redirected(nearest, (-nearest).fma(nearest, x), mode.rounding);
    directed.unless(is_small, directed * boost.recip()).value
}

/// The product with a reciprocal. Without `is_full`, that of a divisor above 2^126 is 0, as the manual says.
fn approximate_quotient(b: &Builder, denormals: Denormals, is_full: bool, x: Value, y: Value) -> Value {
    let (mode, magnitude) = (FloatMode { denormals, ..FloatMode::IEEE }, Real::new(b, y).abs());
    let is_huge = b.and(magnitude.gt(2f64.powi(126)), is_full);
    let is_tiny = b.and(magnitude.lt(f64::from(f32::MIN_POSITIVE)), denormals == Denormals::Keep);
    let factor = magnitude.number(1.0).unless(is_huge, 0.25).unless(is_tiny, 2f64.powi(24)).value;
    let is_plain = b.as_constant(factor) == Some(1f32.to_bits().into());
    let scaled = |operand| if is_plain { operand } else { b.fmul(mode, operand, factor) };
    b.fmul(mode, scaled(x), b.special(SpecialFunction::Reciprocal, scaled(y)))
}

/// All that a rough approximation of an `f64` takes and gives.
fn upper_word(b: &Builder, x: Value) -> Value {
    b.bitcast(Type::F64, b.pack(0, b.high(b.bits_of(x))))
}

impl Lifter<'_, '_> {
    pub fn divide(&self, ty: Ty, mode: FloatMode) -> Result<()> {
        let b = self.b;
        match self.option(&[("approx", false), ("full", true)]) {
            Some(is_full) if ty == F32 => {
                self.each_element(ty, |[x, y]| approximate_quotient(b, mode.denormals, is_full, x, y))
            }
            None if ty == F32 || ty == F64 => self.each_element(ty, |[x, y]| quotient(b, mode, x, y)),
            _ => Err(undefined_for_type()),
        }
    }

    pub fn root_or_reciprocal(&self, function: SpecialFunction) -> Result<()> {
        let (b, ty, mode, is_approximate) = (self.b, self.ty()?, self.float_mode(), self.has("approx"));
        require_type(ty == F32 || ty == F64)?;
        let is_rough = is_approximate && ty == F64 && mode.denormals == Denormals::Flush;
        let coarse = |x| if is_rough { upper_word(b, x) } else { x };
        let compute = |x| match function {
            _ if is_approximate && ty == F32 => approximation(b, function, mode.denormals, x),
            SpecialFunction::Sqrt => root(b, mode, x),
            SpecialFunction::Reciprocal => quotient(b, mode, b.float(ty.float(), 1.0), x),
            _ => Real::new(b, flushed(b, mode, x)).rsqrt().value,
        };
        self.each_element(ty, |[x]| coarse(compute(coarse(x))))
    }
}
