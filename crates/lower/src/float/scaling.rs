//! Powers of two, and estimates of `f64` functions from those of `f32`. No device has an exact instruction for either.

use anywarp_devicelib::math::{Real, scale};
use anywarp_ir::*;
use anywarp_opt::rewrite_values;

pub fn expand(function: &mut Function) {
    rewrite_values(function, |b, inst| match (inst.op, &inst.operands[..]) {
        (Op::Scale, &[x, power]) => Some(scale(b, FloatMode::IEEE, x, power)),
        (Op::Estimate(function), &[x]) => Some(estimate(function, Real::new(b, x)).value),
        _ => None,
    });
}

/// Makes a product with a choice between 1 and a constant into a choice between a number and its product. AMD's code has
/// two of those around each root or logarithm, and a GPU does the second form in one predicated instruction.
pub fn choose_after_scaling(function: &mut Function) {
    // A product would replace a NaN that a choice passes on.
    if function.nans == Nans::AllOnes {
        return;
    }
    rewrite_values(function, |b, inst| {
        let (Op::FMul(FloatMode::IEEE), &[left, right]) = (inst.op, &inst.operands[..]) else { return None };
        [[left, right], [right, left]].into_iter().find_map(|[x, factor]| {
            let [condition, then, otherwise] = b.operands_of(Op::Select, factor)?;
            let is_scale = b.as_constant(then).is_some() && otherwise == b.float(Type::F32, 1.0);
            is_scale.then(|| b.select(condition, b.fmul(FloatMode::IEEE, x, then), x))
        })
    });
}

fn estimate<'a, 'f>(function: SpecialFunction, x: Real<'a, 'f>) -> Real<'a, 'f> {
    x.either(x.is_moderate(), || refined(function, x), || by_fraction(function, x))
}

/// One step of Newton's method, for a number in the range of `f32`. That of a zero or an infinity gives NaN.
fn refined<'a, 'f>(function: SpecialFunction, x: Real<'a, 'f>) -> Real<'a, 'f> {
    if function == SpecialFunction::Reciprocal {
        let guess = x.estimate(function);
        return (-x).fma(guess, 1.0).fma(guess, guess);
    }
    let guess = x.estimate(SpecialFunction::ReciprocalSqrt);
    let root = x * guess;
    let near = if function == SpecialFunction::Sqrt { root } else { guess };
    ((-root).fma(guess, 1.0) * 0.5).fma(near, near)
}

fn by_fraction<'a, 'f>(function: SpecialFunction, x: Real<'a, 'f>) -> Real<'a, 'f> {
    let b = x.b;
    let (fraction, exponent) = x.split();
    let even = fraction.unless(b.ne(b.and(exponent, 1), 0), fraction * 2.0);
    let (reduced, power) = match function {
        SpecialFunction::Reciprocal => (fraction, b.sub(0, exponent)),
        SpecialFunction::Sqrt => (even, b.sar(exponent, 1)),
        _ => (even, b.sub(0, b.sar(exponent, 1))),
    };
    let result = refined(function, reduced);
    result.scaled(power).unless(result.is_nan(), fraction.estimate(function))
}
