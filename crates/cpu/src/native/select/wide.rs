//! Values of 64 bits.
//!
//! Like a [`Word`], one is a sum of a uniform and a varying term. An address is mostly a pointer plus a widened
//! index, and stays in that shape until its access.
//!
//! Arithmetic works on *pairs*: two vectors of 64-bit lanes, of which the first has lanes 0 and 1 of each four, and the
//! second lanes 2 and 3. Two shuffles turn those into low and high words, and two turn them back.

use super::bounds::Bounds;
use super::builder::{Builder, Change};
use super::word::Word;
use crate::file::ROW;
use crate::native::machine::{Arithmetic, Reg, Width};
use anywarp_ir::Signedness;
use iced_x86::Mnemonic::*;

/// The immediates of `vshufps` that take the even words of two vectors, and the odd ones.
pub const EVEN_WORDS: u8 = 0b10_00_10_00;
pub const ODD_WORDS: u8 = 0b11_01_11_01;

/// Its product with any word fits a signed 64-bit number, and it fits an immediate.
pub const MAX_SCALE: u64 = i32::MAX as u64;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Varying {
    #[default]
    None,
    /// `widen(position) * scale`. The position is not uniform.
    Widened {
        position: Word,
        widening: Signedness,
        scale: u32,
    },
    Words([Reg; 2]),
    Pairs([Reg; 2]),
}

/// `scalar + offset + steps[lane] + varying`. The steps are a constant vector of signed words that starts with 0.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Wide {
    pub scalar: Option<Reg>,
    pub offset: u64,
    pub steps: Option<Reg>,
    pub varying: Varying,
}

impl Wide {
    pub fn constant(offset: u64) -> Wide {
        Wide { offset, ..Wide::default() }
    }

    pub fn of(varying: Varying) -> Wide {
        Wide { varying, ..Wide::default() }
    }

    pub fn of_pairs(pairs: [Reg; 2]) -> Wide {
        Wide::of(Varying::Pairs(pairs))
    }

    pub fn is_uniform(self) -> bool {
        self.steps.is_none() && self.varying == Varying::None
    }

    pub fn is_in_pairs(self) -> bool {
        matches!(self.varying, Varying::Pairs(_))
    }

    pub fn uniform_term(self) -> Wide {
        Wide { steps: None, varying: Varying::None, ..self }
    }

    /// All but the uniform term.
    pub fn lane_terms(self) -> Wide {
        Wide { scalar: None, offset: 0, ..self }
    }

    pub fn as_constant(self) -> Option<u64> {
        (self == Wide::constant(self.offset)).then_some(self.offset)
    }

    /// The word that it is the sign extension of.
    pub fn as_sign_extension(self) -> Option<Word> {
        let Varying::Widened { position, widening: Signedness::Signed, scale: 1 } = self.varying else {
            return None;
        };
        (self == Wide::of(self.varying)).then_some(position)
    }
}

impl Builder {
    pub fn words_to_pairs(&mut self, words: [Reg; 2]) -> [Reg; 2] {
        if let Some(&pairs) = self.originals.get(&(Change::ToPairs, words)) {
            return pairs;
        }
        let pairs = [Vpunpckldq, Vpunpckhdq].map(|mnemonic| self.vector(mnemonic, &words));
        self.originals.insert((Change::ToWords, pairs), words);
        pairs
    }

    pub fn pairs_to_words(&mut self, pairs: [Reg; 2]) -> [Reg; 2] {
        if let Some(&words) = self.originals.get(&(Change::ToWords, pairs)) {
            return words;
        }
        let words = [EVEN_WORDS, ODD_WORDS].map(|choice| self.vector_with(Vshufps, &pairs, choice));
        self.originals.insert((Change::ToPairs, words), pairs);
        words
    }

    pub fn wide_of_scalar(&mut self, scalar: Reg) -> Wide {
        self.as_immediate(scalar).map_or(Wide { scalar: Some(scalar), ..Wide::default() }, Wide::constant)
    }

    /// The value of the uniform term.
    pub fn wide_scalar_of(&mut self, wide: Wide) -> Reg {
        let scalar = wide.scalar.unwrap_or_else(|| self.immediate(0));
        self.scalar_by(Arithmetic::Add, Width::Wide, scalar, wide.offset)
    }

    /// A value that is known to be the same in all lanes.
    pub fn uniform_wide(&mut self, wide: Wide) -> Wide {
        if wide.is_uniform() {
            return wide;
        }
        let [first, _] = self.pairs_of(wide);
        let scalar = self.each_lane(Width::Wide, first);
        self.wide_of_scalar(scalar)
    }

    pub fn wide_bounds(&self, wide: Wide) -> Bounds {
        let varying = match wide.varying {
            Varying::None => Bounds::exactly(0),
            Varying::Widened { position, widening, scale } => {
                let mut bounds = self.word_bounds(position);
                if widening == Signedness::Signed && bounds.most > i32::MAX as u64 {
                    bounds = Bounds::aligned(bounds.zeros(), Width::Wide);
                }
                Bounds::of(Arithmetic::Mul, Width::Wide, [bounds, Bounds::exactly(scale.into())], None)
            }
            Varying::Words(_) | Varying::Pairs(_) => Bounds::unknown(Width::Wide),
        };
        let scalar = wide.scalar.map_or(Bounds::exactly(0), |scalar| self.bounds(scalar, Width::Wide));
        let lanes = self.wide_steps(wide).map(|step| Bounds::exactly(wide.offset.wrapping_add_signed(step)));
        let constant = lanes.into_iter().fold(lanes[0], Bounds::either);
        scalar.plus(constant, Width::Wide).plus(varying, Width::Wide)
    }

    pub fn wide_steps(&self, wide: Wide) -> [i64; ROW] {
        wide.steps
            .and_then(|steps| self.as_constant(steps))
            .unwrap_or_default()
            .map(|step| (step as i32).into())
    }

    /// The vector for [`Wide::steps`], or else the outer `None` if they do not fit.
    pub fn steps_of(&mut self, steps: [Option<i64>; ROW]) -> Option<Option<Reg>> {
        let fitting = steps.map(|step| i32::try_from(step?).ok());
        let all_fit = !fitting.contains(&None);
        all_fit.then(|| self.word_of_lanes(None, |lane| fitting[lane].unwrap_or(0) as u32).vector)
    }

    pub fn is_word(&self, wide: Wide) -> bool {
        self.wide_bounds(wide).most <= Width::Word.mask()
    }

    /// The uniform terms leave the position where the sum cannot wrap.
    pub fn widen(&mut self, word: Word, mut widening: Signedness) -> Wide {
        if self.word_bounds(word).most <= i32::MAX as u64 {
            widening = Signedness::Unsigned;
        }
        let [scalar, constant, _] = self.term_bounds(word);
        let cannot_wrap = match widening {
            Signedness::Unsigned => self.is_within(word, u32::MAX.into()),
            Signedness::Signed => scalar.is_apart_from(constant),
        };
        let extend = |b: &mut Builder, scalar| {
            if widening == Signedness::Signed { b.sign_extend(scalar) } else { scalar }
        };
        if cannot_wrap && constant.most <= i32::MAX as u64 && self.known_lanes(word).is_some() {
            let scalar = word.scalar.map(|scalar| extend(self, scalar));
            return Wide { scalar, offset: word.offset.into(), steps: word.vector, varying: Varying::None };
        }
        if word.is_uniform() {
            let scalar = self.scalar_of(word);
            let scalar = extend(self, scalar);
            return self.wide_of_scalar(scalar);
        }
        Wide::of(Varying::Widened { position: word, widening, scale: 1 })
    }

    pub fn pack(&mut self, low: Word, high: Word) -> Wide {
        if high == Word::default() {
            return self.widen(low, Signedness::Unsigned);
        }
        if !high.is_uniform() {
            return Wide::of(Varying::Words([low, high].map(|half| self.vector_of(half))));
        }
        let uniform_low = if low.is_uniform() { low } else { Word::default() };
        let halves = [uniform_low, high].map(|half| self.scalar_of(half));
        let scalar = self.join_scalars(halves);
        let uniform = self.wide_of_scalar(scalar);
        let varying = Varying::Widened { position: low, widening: Signedness::Unsigned, scale: 1 };
        if low.is_uniform() { uniform } else { Wide { varying, ..uniform } }
    }

    pub fn low(&mut self, wide: Wide) -> Word {
        let varying = match wide.varying {
            Varying::None => Word::default(),
            Varying::Widened { position, scale: 1, .. } => position,
            Varying::Widened { position, scale, .. } => self.arithmetic_by(Arithmetic::Mul, position, scale),
            Varying::Words([low, _]) => self.word_of_vector(low),
            Varying::Pairs(pairs) => {
                let [low, _] = self.pairs_to_words(pairs);
                self.word_of_vector(low)
            }
        };
        let scalar = wide.scalar.map(|scalar| self.truncate(scalar));
        let steps = self.wide_steps(wide);
        let rest = self.word_of_lanes(scalar, |lane| wide.offset.wrapping_add_signed(steps[lane]) as u32);
        self.arithmetic(Arithmetic::Add, varying, rest, true)
    }

    pub fn high(&mut self, wide: Wide) -> Word {
        if self.is_word(wide) {
            return Word::default();
        }
        if let Some(word) = wide.as_sign_extension() {
            return self.arithmetic_by(Arithmetic::Sar, word, 31);
        }
        let (uniform, varying) = (wide.uniform_term(), wide.lane_terms());
        let cannot_carry = self.is_word(varying) && self.wide_bounds(uniform).zeros() >= 32;
        if wide.is_uniform() || cannot_carry {
            let scalar = self.wide_scalar_of(uniform);
            let [_, high] = self.split_scalar(scalar);
            return self.word_of_scalar(high);
        }
        let pairs = self.pairs_of(wide);
        let [_, high] = self.pairs_to_words(pairs);
        self.word_of_vector(high)
    }

    pub fn halves(&mut self, wide: Wide) -> [Word; 2] {
        [self.low(wide), self.high(wide)]
    }

    /// Pairs whose low words are `word`, for a multiplication that ignores the high ones.
    pub fn as_factors(&mut self, word: Word) -> [Reg; 2] {
        let vector = self.vector_of(word);
        if word.is_uniform() { [vector; 2] } else { self.words_to_pairs([vector; 2]) }
    }

    pub fn pairs_of(&mut self, wide: Wide) -> [Reg; 2] {
        let scalar = self.wide_scalar_of(wide);
        let uniform = self.splat(Width::Wide, scalar);
        let steps = self.wide_steps(wide);
        let step_pairs = wide.steps.map(|_| {
            let word = |half: usize, place: usize| {
                steps[place / 4 * 4 + 2 * half + place / 2 % 2] >> (32 * (place % 2))
            };
            [0, 1].map(|half| self.constant(|place| word(half, place) as u32))
        });
        let uniform_pairs = (self.as_immediate(scalar) != Some(0)).then_some([uniform; 2]);
        let terms = [self.varying_pairs(wide.varying), step_pairs, uniform_pairs].into_iter().flatten();
        let sum = terms.reduce(|x, y| [0, 1].map(|half| self.vector(Vpaddq, &[x[half], y[half]])));
        sum.unwrap_or([uniform; 2])
    }

    fn varying_pairs(&mut self, varying: Varying) -> Option<[Reg; 2]> {
        Some(match varying {
            Varying::None => return None,
            Varying::Pairs(pairs) => pairs,
            Varying::Words(words) => self.words_to_pairs(words),
            Varying::Widened { position, widening: Signedness::Unsigned, scale: 1 } => {
                let words = [self.vector_of(position), self.repeated(0)];
                self.words_to_pairs(words)
            }
            Varying::Widened { position, widening, scale } => {
                let mnemonic = if widening == Signedness::Signed { Vpmuldq } else { Vpmuludq };
                self.as_factors(position).map(|factor| self.vector_by(mnemonic, factor, scale))
            }
        })
    }
}
