//! LLVM's correctly rounded `f32` root for AMD's hardware:
//!
//! ```text
//! scaled = x < 2^-96 ? x * 2^32 : x
//! guess  = special.sqrt scaled
//! near   = guess, or the float below or above it, by the signs of two remainders
//! result = scaled is a zero or +infinity ? scaled : x < 2^-96 ? near * 2^-16 : near
//! ```

use super::pattern::{Number, require};
use anywarp_ir::*;

const SMALL: f32 = 1.0 / (1u128 << 96) as f32;

/// The number whose root `last` is.
pub fn find(last: Number) -> Option<Value> {
    let [is_own_root, scaled, unscaled] = last.operands(Op::Select)?;
    let (x, source) = scaled_if_small(scaled, (1u64 << 32) as f32)?;
    let (same, near) = scaled_if_small(unscaled, 1.0 / 65536.0)?;
    require(source == x && same == x)?;
    // The steps give these roots by themselves, so the test only has to hold for no others.
    implies_own_root(is_own_root, scaled)?;

    let [remainder, zero, above, lesser] = near.chosen_by(Relation::Gt)?;
    let guess = above.beside(Op::Add, 1)?;
    is_remainder(remainder, zero, [above, guess], scaled)?;
    let [remainder, zero, below, middle] = lesser.chosen_by(Relation::Le)?;
    require(middle == guess && below.beside(Op::Add, u32::MAX)? == guess)?;
    is_remainder(remainder, zero, [below, guess], scaled)?;
    require(guess.operand(Op::Special(SpecialFunction::Sqrt))? == scaled)?;
    Some(x.value)
}

/// The number that is tested, and the one that gets the factor if that is small.
fn scaled_if_small<'a>(result: Number<'a>, factor: f32) -> Option<(Number<'a>, Number<'a>)> {
    const PRODUCT: Op = Op::FMul(FloatMode::IEEE);
    let choice = |number: Number<'a>| {
        let [tested, limit, then, otherwise] = number.chosen_by(Relation::Lt)?;
        (limit.constant() == Some(SMALL)).then_some([tested, then, otherwise])
    };
    if let Some([tested, then, otherwise]) = choice(result) {
        return (then.beside(PRODUCT, factor.to_bits())? == otherwise).then_some((tested, otherwise));
    }
    result.commuted(PRODUCT, |source, chosen| {
        let [tested, then, otherwise] = choice(chosen)?;
        (then.constant() == Some(factor) && otherwise.constant() == Some(1.0)).then_some((tested, source))
    })
}

/// Whether `scaled - neighbour * guess` is compared with 0.
fn is_remainder(
    remainder: Number,
    zero: Number,
    [neighbour, guess]: [Number; 2],
    scaled: Number,
) -> Option<()> {
    let [negated, term] = remainder.fused_with(guess)?;
    require(zero.constant() == Some(0.0) && term == scaled && negated.operand(Op::FNeg)? == neighbour)
}

/// Whether `test` only holds for zeros and +infinity.
fn implies_own_root(test: Number, x: Number) -> Option<()> {
    const INFINITY: u32 = f32::INFINITY.to_bits();
    const ALL_BUT_SIGN: u32 = u32::MAX >> 1;
    let has_magnitude =
        |test: Number, bits| require(test.beside(Op::Eq, bits)?.beside(Op::And, ALL_BUT_SIGN)? == x);
    test.commuted(Op::Or, |is_zero, is_infinity| {
        has_magnitude(is_zero, 0)?;
        is_infinity.commuted(Op::And, |is_positive, is_infinite| {
            let [tested, most] = is_positive.operands(Op::ULe)?;
            require(tested == x && most.bits() == Some(ALL_BUT_SIGN))?;
            has_magnitude(is_infinite, INFINITY)
        })
    })
}
