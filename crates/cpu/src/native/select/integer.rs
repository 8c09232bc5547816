//! Operations on 32-bit integers.

use super::bounds::Bounds;
use super::builder::{Builder, Vector};
use super::word::Word;
use crate::native::isa::Isa;
use crate::native::machine::{Arithmetic, Condition, Reg, Width};
use anywarp_ir::{Op, Signedness, Signs};
use iced_x86::Code;
use iced_x86::Mnemonic::*;

/// A word is the low half of the double `2^52 + word`.
pub const TWO_TO_52: f64 = (1u64 << 52) as f64;
/// The immediate of a rounding instruction that goes down and raises no exception.
const ROUND_DOWN: u8 = 0b1001;

impl Builder {
    /// `keeps_apart` says that the result may become an address, whose uniform terms are best kept apart.
    pub fn arithmetic(
        &mut self,
        arithmetic: Arithmetic,
        mut x: Word,
        mut y: Word,
        keeps_apart: bool,
    ) -> Word {
        if arithmetic.op().is_commutative()
            && (x.as_constant().is_some() || x.is_uniform() && !y.is_uniform())
        {
            std::mem::swap(&mut x, &mut y);
        }
        if let Some(result) = self.on_terms(arithmetic, x, y, keeps_apart) {
            return result;
        }
        if x.is_uniform() && y.is_uniform() {
            let [x, y] = [x, y].map(|word| self.scalar_of(word));
            let result = self.scalar(arithmetic, Width::Word, x, y);
            return self.word_of_scalar(result);
        }
        let [first, second] = [x, y].map(|word| self.vector_of(word));
        let result = self.on_vectors(arithmetic, first, second, y.as_constant());
        self.word_of_vector(result)
    }

    pub fn arithmetic_by(&mut self, arithmetic: Arithmetic, x: Word, number: u32) -> Word {
        self.arithmetic(arithmetic, x, Word::constant(number), true)
    }

    /// `constant` is the word in each lane of `y`, if there is one.
    pub fn on_vectors(&mut self, arithmetic: Arithmetic, x: Reg, y: Reg, constant: Option<u32>) -> Reg {
        let operands = [x, y].map(|operand| self.bounds(operand, Width::Word));
        let mut shift = |by_immediate, by_lanes| match constant {
            Some(count) => self.vector_with(by_immediate, &[x], count as u8 % 32),
            None => {
                let count = if operands[1].most < 32 { y } else { self.vector_by(Vpand, y, 31) };
                self.vector(by_lanes, &[x, count])
            }
        };
        let result = match (arithmetic, constant) {
            (Arithmetic::Shl, _) => shift(Vpslld, Vpsllvd),
            (Arithmetic::Shr, _) => shift(Vpsrld, Vpsrlvd),
            (Arithmetic::Sar, _) => shift(Vpsrad, Vpsravd),
            (Arithmetic::Add, _) => self.vector(Vpaddd, &[x, y]),
            (Arithmetic::Sub, _) => self.vector(Vpsubd, &[x, y]),
            (Arithmetic::And, _) => self.vector(Vpand, &[x, y]),
            (Arithmetic::Or, _) => self.vector(Vpor, &[x, y]),
            (Arithmetic::Xor, _) => self.vector(Vpxor, &[x, y]),
            (Arithmetic::Mul, Some(factor)) if factor.is_power_of_two() => {
                self.vector_with(Vpslld, &[x], factor.ilog2() as u8)
            }
            (Arithmetic::Mul, _) if operands.iter().all(|bounds| bounds.most <= i16::MAX as u64) => {
                self.vector(Vpmaddwd, &[x, y])
            }
            (Arithmetic::Mul, _) => self.vector(Vpmulld, &[x, y]),
            (Arithmetic::Divide, _) => self.quotient(x, y),
        };
        self.bounded(result, Bounds::of(arithmetic, Width::Word, operands, constant.map(u64::from)))
    }

    /// The pairs of doubles `word + addend`.
    pub fn as_doubles(&mut self, words: Reg, addend: f64) -> [Reg; 2] {
        let exponent = self.repeated((TWO_TO_52.to_bits() >> 32) as u32);
        let excess = self.repeated_wide((TWO_TO_52 - addend).to_bits());
        self.words_to_pairs([words, exponent]).map(|pair| self.vector(Vsubpd, &[pair, excess]))
    }

    /// The low words of pairs of whole doubles.
    pub fn whole_doubles_to_words(&mut self, pairs: [Reg; 2]) -> Reg {
        let excess = self.repeated_wide((1.5 * TWO_TO_52).to_bits());
        let sums = pairs.map(|pair| self.vector(Vaddpd, &[pair, excess]));
        self.pairs_to_words(sums)[0]
    }

    /// Vector units divide only floats. `(x + 0.5) / y` is at least `2^-33` of itself away from a whole number, so a
    /// product with the reciprocal rounds down to the same, and the reciprocal often leaves the loop.
    fn quotient(&mut self, x: Reg, y: Reg) -> Reg {
        let one = self.repeated_wide(1f64.to_bits());
        let divisor = self.vector_by(Vpmaxud, y, 1);
        let (dividends, divisors) = (self.as_doubles(x, 0.5), self.as_doubles(divisor, 0.0));
        let quotients = [0, 1].map(|half| {
            let reciprocal = self.vector(Vdivpd, &[one, divisors[half]]);
            let quotient = self.vector(Vmulpd, &[dividends[half], reciprocal]);
            self.vector_with(Vroundpd, &[quotient], ROUND_DOWN)
        });
        self.whole_doubles_to_words(quotients)
    }

    /// A minimum or a maximum, as [`Condition::of`] names it.
    pub fn extreme_word(&mut self, condition: Condition, x: Word, y: Word) -> Word {
        let [first, second] = [x, y].map(|word| self.word_bounds(word));
        let mut bounds = first.either(second);
        if condition == Condition::Below {
            bounds = bounds.both(Bounds::at_most(first.most.min(second.most)));
        }
        if x.is_uniform() && y.is_uniform() {
            let [x, y] = [x, y].map(|word| self.scalar_of(word));
            let result = self.extreme(condition, Width::Word, x, y);
            self.bounded(result, bounds);
            return self.word_of_scalar(result);
        }
        let mnemonic = match condition {
            Condition::Below => Vpminud,
            Condition::Above => Vpmaxud,
            Condition::Less => Vpminsd,
            _ => Vpmaxsd,
        };
        let operands = [x, y].map(|word| self.vector_of(word));
        let result = self.vector(mnemonic, &operands);
        self.bounded(result, bounds);
        self.word_of_vector(result)
    }

    /// `condition` is that of one of the IR's comparisons.
    pub fn compare_words(&mut self, condition: Condition, x: Word, y: Word) -> Reg {
        use Condition::*;
        if x.is_uniform() && y.is_uniform() {
            let [x, y] = [x, y].map(|word| self.scalar_of(word));
            return self.compare_scalars(condition, Width::Word, x, y);
        }
        let are_small = [x, y].iter().all(|&word| self.word_bounds(word).most <= i32::MAX as u64);
        // AVX2 compares only signed numbers. Moving both by 2^31 costs nothing for one whose lanes are known.
        let is_unsigned = matches!(condition, Below | BelowOrEqual) && !are_small && self.isa() == Isa::Avx2;
        if is_unsigned && [x, y].iter().any(|&word| self.known_lanes(word).is_some()) {
            let [x, y] = [x, y].map(|word| Word { offset: word.offset ^ 1 << 31, ..word });
            return self.compare_words(if condition == Below { Less } else { LessOrEqual }, x, y);
        }
        let [x, y] = [x, y].map(|word| self.vector_of(word));
        let (mask, is_opposite) = match condition {
            Equal | NotEqual => (self.compare(Vector::new(Vpcmpeqd), x, y), condition == NotEqual),
            Below | BelowOrEqual if self.isa() == Isa::Avx512 => {
                let predicate = if condition == Below { 1 } else { 2 };
                (self.compare(Vector::new(Vpcmpud).with(predicate), x, y), false)
            }
            Below | BelowOrEqual if is_unsigned => {
                let bound = self.vector(if condition == Below { Vpmaxud } else { Vpminud }, &[x, y]);
                (self.compare(Vector::new(Vpcmpeqd), bound, x), condition == Below)
            }
            Less | Below => (self.compare(Vector::new(Vpcmpgtd), y, x), false),
            _ => (self.compare(Vector::new(Vpcmpgtd), x, y), true),
        };
        if is_opposite { self.not(mask) } else { mask }
    }

    /// `op` is one of those that count or reverse bits.
    pub fn on_bits(&mut self, op: Op, x: Word) -> Word {
        if x.is_uniform() && op != Op::ReverseBits {
            let code = if op == Op::CountBits { Code::Popcnt_r32_rm32 } else { Code::Lzcnt_r32_rm32 };
            let scalar = self.scalar_of(x);
            let count = self.unary(code, scalar, Bounds::at_most(32));
            let count = self.word_of_scalar(count);
            return if op == Op::CountBits {
                count
            } else {
                self.arithmetic(Arithmetic::Sub, Word::constant(31), count, false)
            };
        }
        let x = self.vector_of(x);
        let result = match op {
            Op::HighestBit => self.highest_bit(x),
            Op::CountBits => {
                let counts = self.by_nibbles(x, |nibble, _| nibble.count_ones() as u8);
                let sums = self.vector_by(Vpmaddubsw, counts, 0x0101_0101);
                let sums = self.vector_by(Vpmaddwd, sums, 0x0001_0001);
                self.bounded(sums, Bounds::at_most(32))
            }
            _ => {
                let bytes = self.by_nibbles(x, |nibble, place| (nibble << place).reverse_bits());
                self.shuffle_bytes(bytes, |byte| byte ^ 3)
            }
        };
        self.word_of_vector(result)
    }

    /// The exponent of the number as a float. A clear bit below the highest keeps that from rounding up.
    fn highest_bit(&mut self, x: Reg) -> Reg {
        let shifted = self.vector_with(Vpsrld, &[x], 8);
        let thinned = self.vector(Vpandn, &[shifted, x]);
        let float = self.vector(Vcvtdq2ps, &[thinned]);
        let sign_and_exponent = self.vector_with(Vpsrld, &[float], 23);
        let exponent = self.vector_by(Vpsubd, sign_and_exponent, 127);
        let limited = self.vector_by(Vpminsd, exponent, 31);
        self.vector_by(Vpmaxsd, limited, u32::MAX)
    }

    /// A vector that has these 16 bytes in each chunk.
    fn byte_table(&mut self, byte: impl Fn(u8) -> u8) -> Reg {
        self.constant(|lane| u32::from_le_bytes([0, 1, 2, 3].map(|index| byte(lane as u8 % 4 * 4 + index))))
    }

    /// Each byte of a chunk becomes the one at `source`, or 0 if that has its top bit set.
    pub fn shuffle_bytes(&mut self, x: Reg, source: impl Fn(u8) -> u8) -> Reg {
        let sources = self.byte_table(source);
        self.vector(Vpshufb, &[x, sources])
    }

    /// In each byte, the sum of what `table` gives for each nibble and its lowest bit's place.
    fn by_nibbles(&mut self, x: Reg, table: fn(u8, u8) -> u8) -> Reg {
        let high = self.vector_with(Vpsrld, &[x], 4);
        let entries = [(x, 0), (high, 4)].map(|(bytes, place)| {
            let nibbles = self.vector_by(Vpand, bytes, 0x0f0f_0f0f);
            let table = self.byte_table(|nibble| table(nibble, place));
            self.vector(Vpshufb, &[table, nibbles])
        });
        self.vector(Vpaddb, &entries)
    }

    pub fn dot(&mut self, signs: Signs, x: Word, y: Word) -> Word {
        let factors = [(x, signs.left), (y, signs.right)].map(|(word, sign)| {
            let is_small = self.word_bounds(word).possible & 0x8080_8080 == 0;
            (self.vector_of(word), sign, is_small)
        });
        // `vpmaddubsw` takes an unsigned factor and a signed one. Its sums saturate unless the first is below 128.
        let suits = |first: usize| {
            let (_, sign, is_small) = factors[1 - first];
            factors[first].2 && (is_small || sign == Signedness::Signed)
        };
        let result = if let Some(first) = (0..2).find(|&first| suits(first)) {
            let pairs = self.vector(Vpmaddubsw, &[factors[first].0, factors[1 - first].0]);
            self.vector_by(Vpmaddwd, pairs, 0x0001_0001)
        } else {
            let [left, right] = factors.map(|(bytes, sign, _)| {
                let shift = if sign == Signedness::Signed { Vpsraw } else { Vpsrlw };
                let even = self.vector_with(Vpsllw, &[bytes], 8);
                [even, bytes].map(|high_bytes| self.vector_with(shift, &[high_bytes], 8))
            });
            let sums = [0, 1].map(|parity| self.vector(Vpmaddwd, &[left[parity], right[parity]]));
            self.vector(Vpaddd, &sums)
        };
        self.word_of_vector(result)
    }

    pub fn select_word(&mut self, truth: Reg, then: Word, otherwise: Word) -> Word {
        if self.is_scalar(truth) && then.vector == otherwise.vector {
            let [first, second] = [then, otherwise].map(|word| self.scalar_of(Word { vector: None, ..word }));
            let chosen = self.choose(truth, Width::Word, first, second);
            return Word { vector: then.vector, ..self.word_of_scalar(chosen) };
        }
        self.blend_words(truth, then, otherwise)
    }

    pub fn blend_words(&mut self, truth: Reg, then: Word, otherwise: Word) -> Word {
        let [then, otherwise] = [then, otherwise].map(|word| self.vector_of(word));
        let chosen = self.blend(truth, then, otherwise);
        self.word_of_vector(chosen)
    }
}
