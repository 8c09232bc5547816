//! Vector arithmetic on integers. Those of 16 and 24 bits arrive extended to a word.

use super::arithmetic::*;
use super::{Lifter, refuse};
use crate::opcode::{Integer, SlidingSad, Sum};
use anywarp_ir::*;

const UNSIGNED: Signedness = Signedness::Unsigned;

impl Lifter<'_, '_> {
    pub fn sum(self, sum: Sum, sources: &[Value]) -> Value {
        let (b, data) = (self.b, self.inst.results[0].data);
        if !self.inst.flags.clamp {
            return wrapping_sum(b, sum, sources);
        }
        let wide: Values = sources.iter().map(|&source| widen(b, source, data.sign())).collect();
        saturate(b, wrapping_sum(b, sum, &wide), data.bits, data.sign())
    }

    pub fn integer(self, integer: Integer, sources: &[Value]) -> Value {
        use Integer::*;
        let (b, data) = (self.b, self.inst.results[0].data);
        let [x, y, z] = [0, 1, 2].map(|index| sources.get(index).copied().unwrap_or(sources[0]));
        let count = || b.and(x, data.bits - 1);
        let lanes_below = || low_bits(b, Type::I64, self.r.lane);
        match integer {
            Move => x,
            Select => b.select(z, y, x),
            Not => b.not(x),
            MulHigh => b.high(wide_product(b, x, y, data.sign())),
            Add3 => b.add(b.add(x, y), z),
            XorAdd => b.add(b.xor(x, y), z),
            ShiftAdd => b.add(b.shl(x, y), z),
            AddShift => b.shl(b.add(x, y), z),
            ShiftOr => b.or(b.shl(x, y), z),
            AndOr => b.or(b.and(x, y), z),
            Or3 => b.or(b.or(x, y), z),
            Xor3 => b.xor(b.xor(x, y), z),
            ShiftLeft => b.shl(y, count()),
            ShiftRight => b.shr(y, count()),
            ShiftRightSigned => b.sar(y, count()),
            AlignBits => funnel(b, x, y, z),
            AlignBytes => funnel(b, x, y, b.shl(z, 3)),
            ExtractField => extract(b, x, y, b.and(z, 31), data.sign()),
            InsertField => b.or(b.and(x, y), b.and(b.not(x), z)),
            FieldMask => b.shl(low_bits(b, Type::I32, x), y),
            ReverseBits => reverse_bits(b, x),
            LeadingZeros => leading_zeros(b, x),
            TrailingZeros => trailing_zeros(b, x),
            LeadingSigns => leading_signs(b, x),
            CountOnes => b.add(b.count_bits(x), y),
            // With every bit set, these two are how a lane finds its number.
            CountLanesLow if b.as_constant(x) == Some(u32::MAX.into()) => b.add(b.umin(self.r.lane, 32), y),
            CountLanesHigh if b.as_constant(x) == Some(u32::MAX.into()) => {
                b.add(b.sub(self.r.lane, b.umin(self.r.lane, 32)), y)
            }
            CountLanesLow => b.add(b.count_bits(b.and(x, b.low(lanes_below()))), y),
            CountLanesHigh => b.add(b.count_bits(b.and(x, b.high(lanes_below()))), y),
            PermuteBytes => each_byte(b, |byte| permuted_byte(b, [y, x], byte(z))),
            AverageBytes => each_byte(b, |byte| b.shr(b.add(b.add(byte(x), byte(y)), b.and(byte(z), 1)), 1)),
            Sad | MaskedSad => {
                b.add(differences(b, [x, y], self.inst.row.data.bits, integer == MaskedSad), z)
            }
            SadHigh => b.add(b.shl(differences(b, [x, y], 8, false), 16), z),
        }
    }

    /// Four sums of differences, with the first source moved on by a byte each time.
    pub fn sliding_differences(self, kind: SlidingSad) -> Result<()> {
        let (b, inst) = (self.b, self.inst);
        if inst.flags.clamp {
            return refuse("its clamp is not supported");
        }
        let (window, reference, starts) =
            (self.source(inst.sources[0])?, self.source(inst.sources[1])?, self.words(inst.sources[2]));
        let sum = |index: u32, start| {
            b.add(
                differences(b, [b.low(b.shr(window, 8 * index)), reference], 8, kind != SlidingSad::Packed),
                start,
            )
        };
        let word = |(index, start)| match kind {
            SlidingSad::Masked => sum(index, start),
            SlidingSad::Packed | SlidingSad::MaskedPacked => {
                self.join_halves(sum(2 * index, start), sum(2 * index + 1, b.shr(start, 16)))
            }
        };
        self.write_words(inst.results[0], &(0..).zip(starts).map(word).collect::<Values>());
        Ok(())
    }
}

/// On words or on wider numbers.
fn wrapping_sum(b: &Builder, sum: Sum, sources: &[Value]) -> Value {
    let (x, y) = (sources[0], sources[1]);
    match sum {
        Sum::Add => b.add(x, y),
        Sum::Sub => b.sub(x, y),
        Sum::SubReversed => b.sub(y, x),
        Sum::Mul => b.mul(x, y),
        Sum::MulAdd => b.add(b.mul(x, y), sources[2]),
    }
}

/// The low word of `high:low`, shifted right by `count` modulo 32.
fn funnel(b: &Builder, high: Value, low: Value, count: Value) -> Value {
    b.or(b.shr(low, count), b.shl(b.shl(high, 1), b.not(count)))
}

/// `compute` gets a function that takes one byte from a word, and gives that byte of the result.
fn each_byte(b: &Builder, compute: impl Fn(&dyn Fn(Value) -> Value) -> Value) -> Value {
    (0..4u32).fold(b.word(0), |word, index| {
        b.or(word, b.shl(compute(&|source| b.field(source, 8 * index, 8, UNSIGNED)), 8 * index))
    })
}

/// Selectors 0 to 7 are bytes, 8 to 11 the signs of the four halves, 12 is zeros and the rest are ones.
fn permuted_byte(b: &Builder, [low, high]: [Value; 2], selector: Value) -> Value {
    let byte = |index| b.and(b.shr(b.select(b.ult(index, 4), low, high), b.shl(index, 3)), 0xff);
    let sign = b.mul(b.shr(byte(b.or(b.shl(b.and(selector, 3), 1), 1)), 7), 0xff);
    b.select(
        b.ult(selector, 8),
        byte(selector),
        b.select(b.ult(selector, 12), sign, b.select(b.eq(selector, 12), 0, 0xff)),
    )
}

/// The sum of the absolute differences of fields. `is_masked` leaves out those where the second is 0.
fn differences(b: &Builder, words: [Value; 2], bits: u32, is_masked: bool) -> Value {
    (0..32).step_by(bits as usize).fold(b.word(0), |sum, first| {
        let [x, y] = words.map(|word| b.field(word, first, bits, UNSIGNED));
        b.add(sum, b.select(b.and(b.eq(y, 0), is_masked), 0, b.sub(b.umax(x, y), b.umin(x, y))))
    })
}
