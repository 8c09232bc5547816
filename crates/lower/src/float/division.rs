//! Correctly rounded quotients and roots, from the device's estimates and fused multiply-adds.

use crate::FloatSupport;
use anywarp_devicelib::math::{Real, exponent_field};
use anywarp_ir::*;
use anywarp_opt::rewrite_values;
use std::cell::RefCell;
use std::ops::Range;

/// The values of the steps that meet no denormal, since a test of their operands comes first.
#[derive(Default)]
pub struct ModerateSteps(RefCell<Vec<Range<Value>>>);

impl ModerateSteps {
    fn record<'a, 'f>(&self, b: &Builder, build: impl FnOnce() -> Real<'a, 'f>) -> Real<'a, 'f> {
        let first = b.function().values.next_key();
        let result = build();
        self.0.borrow_mut().push(first..b.function().values.next_key());
        result
    }

    pub fn contains(&self, value: Value) -> bool {
        let ranges = self.0.borrow();
        let next = ranges.partition_point(|range| range.end <= value);
        ranges.get(next).is_some_and(|range| range.contains(&value))
    }
}

/// Says whether there was any to replace.
pub fn expand(function: &mut Function, support: &FloatSupport, moderate: &ModerateSteps) -> bool {
    rewrite_values(function, |b, inst| {
        let t = b.type_of(*inst.operands.first().filter(|_| matches!(inst.op, Op::FDiv | Op::Sqrt))?);
        // With more than twice the precision, rounding twice is harmless.
        let wide = if t == Type::F16 { Type::F32 } else { t };
        let operand = |index: usize| Real::new(b, inst.operands[index]).to(wide);
        let result = || match inst.op {
            _ if !support.quirks((inst.op, wide)).values => b.apply(
                inst.op,
                &(0..inst.operands.len()).map(|index| operand(index).value).collect::<Values>(),
            ),
            Op::FDiv => quotient(operand(0), operand(1), moderate).value,
            _ => root(operand(0), moderate).value,
        };
        support.quirks((inst.op, t)).values.then(|| b.resize(t, result()))
    })
}

/// These bits suit either kind of [`Nans`].
fn nan<'a, 'f>(like: Real<'a, 'f>) -> Real<'a, 'f> {
    like.with_bits(like.b.constant(like.ty().container(), like.ty().sign_bit() - 1))
}

fn quotient<'a, 'f>(x: Real<'a, 'f>, y: Real<'a, 'f>, moderate: &ModerateSteps) -> Real<'a, 'f> {
    let (b, ty) = (x.b, x.ty());
    let is_power =
        |bits: u64| bits & (ty.least_normal() - 1) == 0 && (1.0 / ty.float_value(bits) as f32).is_normal();
    if let Some(power) = b.as_constant(y.value).filter(|&bits| is_power(bits)) {
        return x * (1.0 / ty.float_value(power));
    }
    let is_easy = b.and(b.and(x.is_not_tiny(), x.is_not_huge()), y.is_moderate());
    // Outside the branch, quotients share their divisor's inverse, and it can leave a loop.
    let easy = moderate.record(b, || x.moderate_quotient(y));
    x.either(is_easy, || easy, || any_quotient(x, y, moderate))
}

/// Divides the fractions, and rounds in integers, so that a denormal is only rounded once.
fn any_quotient<'a, 'f>(x: Real<'a, 'f>, y: Real<'a, 'f>, moderate: &ModerateSteps) -> Real<'a, 'f> {
    let (b, ty) = (x.b, x.ty());
    let [(over, above), (under, below)] = [x, y].map(|side| side.with_bits(side.magnitude()).split());
    let near = moderate.record(b, || over.moderate_quotient(under));
    let rest = moderate.record(b, || (-under).fma(near, over));
    let exponent = b.add(exponent_field(b, near.value), b.sub(above, below));
    let one = b.constant(ty.container(), 1);
    let significand = b.or(b.and(near.bits(), ty.least_normal() - 1), ty.least_normal());
    let extended =
        b.add(b.shl(significand, 2), b.select(rest.gt(0.0), one, b.select(rest.lt(0.0), b.sub(0, one), 0)));
    let dropped = b.add(b.smin(b.smax(b.sub(1, exponent), 0), ty.fraction_bits() + 3), 2);
    let half = b.add(b.sub(b.shl(one, b.sub(dropped, 1)), 1), b.and(b.shr(extended, dropped), 1));
    let binades = b.sub(b.smin(b.smax(exponent, 1), 2 * ty.exponent_bias() + 1), 1);
    let binades = if ty == Type::F64 { b.zero_extend(binades) } else { binades };
    let finite = b.add(b.shl(binades, ty.fraction_bits()), b.shr(b.add(extended, half), dropped));

    let is = |side: Real, bits: u64| b.eq(side.magnitude(), bits);
    let (is_zero, is_infinite) = (b.or(is(x, 0), is(y, ty.infinity())), b.or(is(y, 0), is(x, ty.infinity())));
    let magnitude = b.select(is_zero, 0, b.select(is_infinite, ty.infinity(), b.umin(finite, ty.infinity())));
    let result = x.with_bits(b.or(magnitude, b.and(b.xor(x.bits(), y.bits()), ty.sign_bit())));
    result.unless(b.or(b.and(is_zero, is_infinite), b.or(x.is_nan(), y.is_nan())), nan(x))
}

/// Markstein's iteration. From any estimate within the IR's bound, one step rounds every `f32` correctly, and two every `f64`.
fn moderate_root<'a, 'f>(x: Real<'a, 'f>) -> Real<'a, 'f> {
    let inverse = x.estimate(SpecialFunction::ReciprocalSqrt);
    let (mut guess, mut slope) = (x * inverse, inverse * 0.5);
    for _ in 0..if x.ty() == Type::F64 { 2 } else { 1 } {
        let error = (-guess).fma(slope, 0.5);
        (guess, slope) = (guess.fma(error, guess), slope.fma(error, slope));
    }
    (-guess).fma(guess, x).fma(slope, guess)
}

fn root<'a, 'f>(x: Real<'a, 'f>, moderate: &ModerateSteps) -> Real<'a, 'f> {
    let (b, ty) = (x.b, x.ty());
    let any = || {
        let (fraction, power) = x.split();
        let result = moderate.record(b, || {
            let even = fraction.unless(b.ne(b.and(power, 1), 0), fraction * 2.0);
            moderate_root(even) * x.power_of_two(b.sar(power, 1))
        });
        result.unless(b.ult(ty.infinity(), x.bits()), nan(x)).unless(b.eq(x.bits(), ty.infinity()), x)
    };
    // Zeros are common, and their estimate is infinite.
    let is_zero = b.eq(x.magnitude(), 0);
    let is_easy = x.is_positive_and_moderate();
    let easy = moderate.record(b, || moderate_root(x));
    x.either(is_easy, || easy, || x.either(is_zero, || x, any))
}

#[cfg(test)]
mod tests {
    /// The steps of `moderate_root`, for every fraction of both parities and every estimate within 2^-22.
    #[test]
    fn one_iteration_rounds_every_root_correctly() {
        let fma = f32::mul_add;
        for x in (1f32.to_bits()..4f32.to_bits()).map(f32::from_bits) {
            let exact = f64::from(x).sqrt().recip() as f32;
            let estimates = (-4..=4).map(|units| f32::from_bits(exact.to_bits().wrapping_add_signed(units)));
            for inverse in estimates.filter(|inverse| (inverse - exact).abs() <= exact / (1 << 22) as f32) {
                let (guess, slope) = (x * inverse, inverse * 0.5);
                let error = fma(-guess, slope, 0.5);
                let (guess, slope) = (fma(guess, error, guess), fma(slope, error, slope));
                assert!(fma(fma(-guess, guess, x), slope, guess) == x.sqrt(), "{x} from {inverse}");
            }
        }
    }

    /// The last step misses by less than 2^-49 units in the last place, so only a root that near to a tie can go wrong. Its
    /// number differs from the square of an odd 54-bit integer by less than 128. These are all that differ by less than 4,096.
    #[test]
    fn two_iterations_round_the_hardest_double_roots_correctly() {
        let fma = f64::mul_add;
        for gap in (-4095i128..4096).step_by(8) {
            // Hensel's lifting solves `root * root == gap` modulo 2^54.
            let root =
                (3..54).fold(1, |root: i128, bit| root + ((root * root - gap) >> bit & 1) * (1 << (bit - 1)));
            let odd_numbers = [root, -root].map(|root| root.rem_euclid(1 << 53) + (1 << 53));
            for x in odd_numbers.map(|odd| (odd * odd - gap) as f64 / 2f64.powi(106)) {
                let exact = x.sqrt().recip() as f32;
                for units in -8..=8 {
                    let inverse = f64::from(f32::from_bits(exact.to_bits().wrapping_add_signed(units)));
                    let (guess, slope) = (0..2).fold((x * inverse, inverse * 0.5), |(guess, slope), _| {
                        let error = fma(-guess, slope, 0.5);
                        (fma(guess, error, guess), fma(slope, error, slope))
                    });
                    assert!(fma(fma(-guess, guess, x), slope, guess) == x.sqrt(), "{x} from {inverse}");
                }
            }
        }
    }
}
