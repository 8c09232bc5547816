//! Operations on 64-bit integers.

use super::builder::{Builder, Vector};
use super::wide::{EVEN_WORDS, MAX_SCALE, Varying, Wide};
use super::word::Word;
use crate::native::machine::{Arithmetic, Condition, Reg, Width};
use anywarp_ir::Signedness;
use iced_x86::Mnemonic::{self, *};

impl Builder {
    /// `None` for a division of varying numbers, which is left to the interpreter's step.
    pub fn wide_arithmetic(&mut self, arithmetic: Arithmetic, mut x: Wide, mut y: Wide) -> Option<Wide> {
        use Arithmetic::*;
        if arithmetic.op().is_commutative()
            && (x.as_constant().is_some() || x.is_uniform() && !y.is_uniform())
        {
            std::mem::swap(&mut x, &mut y);
        }
        Some(match (arithmetic, y.as_constant()) {
            (Add | Sub, _) => self.wide_sum(arithmetic, x, y),
            (Or | Xor, _) if self.are_fields(x, y) => self.wide_sum(Add, x, y),
            (Mul, Some(factor)) if let Some(product) = self.scaled(x, factor) => product,
            (Shl, Some(count)) if let Some(product) = self.scaled(x, 1 << (count % 64)) => product,
            _ if x.is_uniform() && y.is_uniform() => {
                let [x, y] = [x, y].map(|wide| self.wide_scalar_of(wide));
                let result = self.scalar(arithmetic, Width::Wide, x, y);
                self.wide_of_scalar(result)
            }
            (Mul, _) => self.wide_product(x, y),
            (Divide, _) if self.is_word(x) && self.is_word(y) => self.on_halves(Divide, x, y),
            (Divide, _) => return None,
            (And | Or | Xor, _) if !x.is_in_pairs() && !y.is_in_pairs() => self.on_halves(arithmetic, x, y),
            (And, _) => Wide::of_pairs(self.on_pairs(Vpand, x, y)),
            (Or, _) => Wide::of_pairs(self.on_pairs(Vpor, x, y)),
            (Xor, _) => Wide::of_pairs(self.on_pairs(Vpxor, x, y)),
            (_, Some(count)) if !x.is_in_pairs() || arithmetic == Sar => {
                self.shift_halves(arithmetic, x, count as u32 % 64)
            }
            (Shl, Some(count)) => Wide::of_pairs(self.shift_pairs(Vpsllq, x, count as u8 % 64)),
            (_, Some(count)) => Wide::of_pairs(self.shift_pairs(Vpsrlq, x, count as u8 % 64)),
            (_, None) => self.shift_by_lanes(arithmetic, x, y),
        })
    }

    fn are_fields(&self, x: Wide, y: Wide) -> bool {
        y.is_uniform() && self.wide_bounds(x).is_apart_from(self.wide_bounds(y))
    }

    fn on_pairs(&mut self, mnemonic: Mnemonic, x: Wide, y: Wide) -> [Reg; 2] {
        let [x, y] = [x, y].map(|wide| self.pairs_of(wide));
        [0, 1].map(|half| self.vector(mnemonic, &[x[half], y[half]]))
    }

    fn on_halves(&mut self, arithmetic: Arithmetic, x: Wide, y: Wide) -> Wide {
        let [x, y] = [x, y].map(|wide| self.halves(wide));
        let [low, high] = [0, 1].map(|half| self.arithmetic(arithmetic, x[half], y[half], false));
        self.pack(low, high)
    }

    fn wide_sum(&mut self, arithmetic: Arithmetic, x: Wide, y: Wide) -> Wide {
        let (sign, mnemonic) = if arithmetic == Arithmetic::Add { (1, Vpaddq) } else { (-1, Vpsubq) };
        let scalar = self.terms(arithmetic, Width::Wide, [x.scalar, y.scalar]);
        let offset = x.offset.wrapping_add(y.offset.wrapping_mul(sign as u64));
        let [first, second] = [x, y].map(|wide| self.wide_steps(wide));
        let Some(steps) = self.steps_of(std::array::from_fn(|lane| Some(first[lane] + sign * second[lane])))
        else {
            return Wide {
                scalar,
                offset,
                ..Wide::of_pairs(self.on_pairs(mnemonic, x.lane_terms(), y.lane_terms()))
            };
        };
        let varying = match (x.varying, y.varying) {
            (only, Varying::None) => only,
            (Varying::None, only) if sign == 1 => only,
            (x, y) => Varying::Pairs(self.on_pairs(mnemonic, Wide::of(x), Wide::of(y))),
        };
        Wide { scalar, offset, steps, varying }
    }

    /// The product term by term, if that keeps the shape.
    fn scaled(&mut self, x: Wide, factor: u64) -> Option<Wide> {
        let varying = match x.varying {
            Varying::None => Varying::None,
            Varying::Widened { position, widening, scale } => {
                let scale =
                    factor.checked_mul(scale.into()).filter(|scale| (1..=MAX_SCALE).contains(scale))?;
                Varying::Widened { position, widening, scale: scale as u32 }
            }
            Varying::Pairs(_) if factor.is_power_of_two() => {
                Varying::Pairs(self.shift_pairs(Vpsllq, Wide::of(x.varying), factor.ilog2() as u8))
            }
            _ => return None,
        };
        let steps = self.steps_of(self.wide_steps(x).map(|step| step.checked_mul(factor as i64)))?;
        let multiplier = self.immediate(factor);
        let scalar = self.terms(Arithmetic::Mul, Width::Wide, [x.scalar, Some(multiplier)]);
        Some(Wide { scalar, offset: x.offset.wrapping_mul(factor), steps, varying })
    }

    fn word_products(&mut self, mnemonic: Mnemonic, x: Word, y: Word) -> [Reg; 2] {
        let [x, y] = [x, y].map(|word| self.as_factors(word));
        [0, 1].map(|half| self.vector(mnemonic, &[x[half], y[half]]))
    }

    fn wide_product(&mut self, x: Wide, y: Wide) -> Wide {
        if let Some((x, y)) = x.as_sign_extension().zip(y.as_sign_extension()) {
            return Wide::of_pairs(self.word_products(Vpmuldq, x, y));
        }
        if self.is_word(x) && self.is_word(y) {
            let [x, y] = [x, y].map(|wide| self.low(wide));
            return Wide::of_pairs(self.word_products(Vpmuludq, x, y));
        }
        let has_high = [x, y].map(|wide| !self.is_word(wide));
        let factors = [x, y].map(|wide| self.pairs_of(wide));
        Wide::of_pairs([0, 1].map(|half| {
            let mut product = self.vector(Vpmuludq, &[factors[0][half], factors[1][half]]);
            for side in (0..2).filter(|&side| has_high[side]) {
                let high = self.vector_with(Vpsrlq, &[factors[side][half]], 32);
                let cross = self.vector(Vpmuludq, &[high, factors[1 - side][half]]);
                let shifted = self.vector_with(Vpsllq, &[cross], 32);
                product = self.vector(Vpaddq, &[product, shifted]);
            }
            product
        }))
    }

    fn shift_pairs(&mut self, mnemonic: Mnemonic, x: Wide, count: u8) -> [Reg; 2] {
        self.pairs_of(x).map(|pair| self.vector_with(mnemonic, &[pair], count))
    }

    fn shift_halves(&mut self, arithmetic: Arithmetic, x: Wide, count: u32) -> Wide {
        use Arithmetic::*;
        if count == 0 {
            return x;
        }
        let [low, high] = self.halves(x);
        let mut shift = |arithmetic, word, count| match count {
            0 => word,
            _ => self.arithmetic(arithmetic, word, Word::constant(count), false),
        };
        let [low, high] = match (arithmetic, count) {
            (Shl, 32..) => [Word::default(), shift(Shl, low, count - 32)],
            (Shr, 32..) => [shift(Shr, high, count - 32), Word::default()],
            (_, 32..) => {
                let low = shift(Sar, high, count - 32);
                return self.widen(low, Signedness::Signed);
            }
            (Shl, _) => {
                let [low, kept, carried] =
                    [shift(Shl, low, count), shift(Shl, high, count), shift(Shr, low, 32 - count)];
                [low, self.arithmetic(Or, kept, carried, false)]
            }
            _ => {
                let [kept, carried] = [shift(Shr, low, count), shift(Shl, high, 32 - count)];
                let high = shift(arithmetic, high, count);
                [self.arithmetic(Or, kept, carried, false), high]
            }
        };
        self.pack(low, high)
    }

    fn shift_by_lanes(&mut self, arithmetic: Arithmetic, x: Wide, count: Wide) -> Wide {
        let count = self.low(count);
        let count = self.arithmetic_by(Arithmetic::And, count, 63);
        let count = self.widen(count, Signedness::Unsigned);
        if arithmetic != Arithmetic::Sar {
            let mnemonic = if arithmetic == Arithmetic::Shl { Vpsllvq } else { Vpsrlvq };
            return Wide::of_pairs(self.on_pairs(mnemonic, x, count));
        }
        // AVX2 has no such shift. The complement of a negative number takes in zeros.
        let signs = self.shift_halves(Arithmetic::Sar, x, 63);
        let magnitude = Wide::of_pairs(self.on_pairs(Vpxor, x, signs));
        let shifted = Wide::of_pairs(self.on_pairs(Vpsrlvq, magnitude, count));
        Wide::of_pairs(self.on_pairs(Vpxor, shifted, signs))
    }

    /// Runs a comparison of 64-bit lanes.
    pub fn compare_pairs(&mut self, comparison: Vector, x: [Reg; 2], y: [Reg; 2]) -> Reg {
        let pairs = [0, 1].map(|half| self.compare_spread(comparison, Width::Wide, x[half], y[half]));
        let words = self.vector_with(Vshufps, &pairs, EVEN_WORDS);
        self.narrow(words)
    }

    /// `condition` is one that [`Condition::of`] gives.
    pub fn compare_wides(&mut self, condition: Condition, x: Wide, y: Wide) -> Reg {
        use Condition::*;
        if x.is_uniform() && y.is_uniform() {
            let [x, y] = [x, y].map(|wide| self.wide_scalar_of(wide));
            return self.compare_scalars(condition, Width::Wide, x, y);
        }
        let mut operands = [x, y].map(|wide| self.pairs_of(wide));
        if matches!(condition, Below | BelowOrEqual | Above) {
            let sign = self.repeated_wide(1 << 63);
            operands = operands.map(|pairs| pairs.map(|pair| self.vector(Vpxor, &[pair, sign])));
        }
        let [x, y] = operands;
        let mask = match condition {
            Equal | NotEqual => self.compare_pairs(Vector::new(Vpcmpeqq), x, y),
            Below | Less => self.compare_pairs(Vector::new(Vpcmpgtq), y, x),
            _ => self.compare_pairs(Vector::new(Vpcmpgtq), x, y),
        };
        if matches!(condition, NotEqual | BelowOrEqual | LessOrEqual) { self.not(mask) } else { mask }
    }

    pub fn select_wide(&mut self, truth: Reg, then: Wide, otherwise: Wide) -> Wide {
        if self.is_scalar(truth) && then.lane_terms() == otherwise.lane_terms() {
            let [first, second] = [then, otherwise].map(|wide| self.wide_scalar_of(wide));
            let chosen = self.choose(truth, Width::Wide, first, second);
            return Wide { steps: then.steps, varying: then.varying, ..self.wide_of_scalar(chosen) };
        }
        if then.is_in_pairs() || otherwise.is_in_pairs() {
            return self.blend_pairs(truth, then, otherwise);
        }
        let [then, otherwise] = [then, otherwise].map(|wide| self.halves(wide));
        let [low, high] = [0, 1].map(|half| match then[half] == otherwise[half] {
            true => then[half],
            false => self.select_word(truth, then[half], otherwise[half]),
        });
        self.pack(low, high)
    }

    pub fn blend_pairs(&mut self, truth: Reg, then: Wide, otherwise: Wide) -> Wide {
        let mut truths = [truth; 2];
        if !self.is_scalar(truth) {
            let spread = self.spread(truth);
            truths = self.words_to_pairs([spread; 2]).map(|doubled| self.narrow(doubled));
        }
        let [then, otherwise] = [then, otherwise].map(|wide| self.pairs_of(wide));
        Wide::of_pairs([0, 1].map(|half| self.blend(truths[half], then[half], otherwise[half])))
    }
}
