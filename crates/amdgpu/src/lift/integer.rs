//! Vector arithmetic on integers. Those of 16 and 24 bits arrive extended to a word.

use super::arithmetic::*;
use super::{Lifter, refuse, unsupported};
use anywarp_ir::*;

const UNSIGNED: Signedness = Signedness::Unsigned;

impl Lifter<'_, '_> {
    pub fn integer(self, stem: &str, sources: &[Value]) -> Result<Value> {
        let (b, data) = (self.b, self.inst.results[0].data);
        let [x, y, z] = [0, 1, 2].map(|index| sources.get(index).copied().unwrap_or(sources[0]));
        if self.inst.flags.clamp {
            let wide: Values = sources.iter().map(|&source| widen(b, source, data.sign())).collect();
            let exact = sum(b, stem, &wide).map_or_else(|| refuse("its clamp is not supported"), Ok)?;
            return Ok(saturate(b, exact, data.bits, data.sign()));
        }
        let count = || b.and(x, data.bits - 1);
        let lanes_below = || low_bits(b, Type::I64, self.r.lane);
        Ok(match stem {
            _ if let Some(result) = sum(b, stem, sources) => result,
            _ if let Some(combine) = logic(stem) => combine(b, x, y),
            "mov" => x,
            "cndmask" => b.select(z, y, x),
            "not" => b.not(x),
            "mul_hi" => b.high(wide_product(b, x, y, data.sign())),
            "add3" => b.add(b.add(x, y), z),
            "xad" => b.add(b.xor(x, y), z),
            "lshl_add" => b.add(b.shl(x, y), z),
            "add_lshl" => b.shl(b.add(x, y), z),
            "lshl_or" => b.or(b.shl(x, y), z),
            "and_or" => b.or(b.and(x, y), z),
            "or3" => b.or(b.or(x, y), z),
            "xor3" => b.xor(b.xor(x, y), z),
            "lshlrev" => b.shl(y, count()),
            "lshrrev" => b.shr(y, count()),
            "ashrrev" => b.sar(y, count()),
            "alignbit" => funnel(b, x, y, z),
            "alignbyte" => funnel(b, x, y, b.shl(z, 3)),
            "bfe" => extract(b, x, y, b.and(z, 31), data.sign()),
            "bfi" => b.or(b.and(x, y), b.and(b.not(x), z)),
            "bfm" => b.shl(low_bits(b, Type::I32, x), y),
            "bfrev" => reverse_bits(b, x),
            "clz" | "ctz" | "cls" => find_bit(b, stem, x),
            "bcnt" => b.add(b.count_bits(x), y),
            // With every bit set, these two are how a lane finds its number.
            "mbcnt_lo" if b.as_constant(x) == Some(u32::MAX.into()) => b.add(b.umin(self.r.lane, 32), y),
            "mbcnt_hi" if b.as_constant(x) == Some(u32::MAX.into()) => {
                b.add(b.sub(self.r.lane, b.umin(self.r.lane, 32)), y)
            }
            "mbcnt_lo" => b.add(b.count_bits(b.and(x, b.low(lanes_below()))), y),
            "mbcnt_hi" => b.add(b.count_bits(b.and(x, b.high(lanes_below()))), y),
            "perm" => each_byte(b, |byte| permuted_byte(b, [y, x], byte(z))),
            "lerp" => each_byte(b, |byte| b.shr(b.add(b.add(byte(x), byte(y)), b.and(byte(z), 1)), 1)),
            "sad" | "msad" => b.add(differences(b, [x, y], self.inst.row.data.bits, stem == "msad"), z),
            "sad_hi" => b.add(b.shl(differences(b, [x, y], 8, false), 16), z),
            _ => return unsupported(),
        })
    }

    /// Four sums of differences, with the first source moved on by a byte each time.
    pub fn sliding_differences(self) -> Result<()> {
        let (b, inst, stem) = (self.b, self.inst, self.inst.stem());
        if inst.flags.clamp {
            return refuse("its clamp is not supported");
        }
        let (window, reference, starts) =
            (self.source(inst.sources[0])?, self.source(inst.sources[1])?, self.words(inst.sources[2]));
        let sum = |index: u32, start| {
            b.add(differences(b, [b.low(b.shr(window, 8 * index)), reference], 8, stem != "qsad_pk"), start)
        };
        let word = |(index, start)| match stem {
            "mqsad" => sum(index, start),
            _ => self.join_halves(sum(2 * index, start), sum(2 * index + 1, b.shr(start, 16))),
        };
        self.write_words(inst.results[0], &(0..).zip(starts).map(word).collect::<Values>());
        Ok(())
    }
}

/// The instructions that can be clamped, on words or on wider numbers.
fn sum(b: &Builder, stem: &str, sources: &[Value]) -> Option<Value> {
    Some(match (stem.trim_end_matches("_nc"), sources) {
        ("add", &[x, y]) => b.add(x, y),
        ("sub", &[x, y]) | ("subrev", &[y, x]) => b.sub(x, y),
        ("mul" | "mul_lo", &[x, y]) => b.mul(x, y),
        ("mad", &[x, y, z]) => b.add(b.mul(x, y), z),
        _ => return None,
    })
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
