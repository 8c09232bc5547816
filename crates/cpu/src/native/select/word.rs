//! Values of 32 bits, kept as sums whose terms are added only when something needs the whole.
//!
//! A thread's index is a scalar plus the constant vector `0, 1, 2, ...`, and much arithmetic keeps that shape. With
//! eight lanes and `s` a multiple of 8:
//!
//! ```text
//! %t = local_index        s + (0, 1, ..., 7)
//! %y = shr %t, 4          s >> 4                            uniform, and so a scalar
//! %x = and %t, 15         (s & 15) + (0, 1, ..., 7)
//! %a = shl %x, 2          ((s & 15) << 2) + (0, 4, ..., 28)   an address that needs no gather
//! ```

use super::bounds::Bounds;
use super::builder::Builder;
use crate::file::{Words, each_lane};
use crate::native::machine::{Arithmetic, Reg, Width};
use anywarp_ir::{Nans, Type, eval};
use iced_x86::Mnemonic::*;

/// `scalar + offset + vector[lane]`. A constant vector starts with 0, and is not all zeros.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Word {
    pub scalar: Option<Reg>,
    pub offset: u32,
    pub vector: Option<Reg>,
}

impl Word {
    pub fn constant(offset: u32) -> Word {
        Word { offset, ..Word::default() }
    }

    pub fn is_uniform(self) -> bool {
        self.vector.is_none()
    }

    pub fn as_constant(self) -> Option<u32> {
        (self == Word::constant(self.offset)).then_some(self.offset)
    }
}

impl Builder {
    pub fn word_of_scalar(&mut self, scalar: Reg) -> Word {
        match self.as_immediate(scalar) {
            Some(number) => Word::constant(number as u32),
            None => {
                Word { scalar: Some(self.bounded(scalar, Bounds::unknown(Width::Word))), ..Word::default() }
            }
        }
    }

    pub fn word_of_vector(&mut self, vector: Reg) -> Word {
        match self.as_constant(vector) {
            Some(lanes) => self.word_of_lanes(None, |lane| lanes[lane]),
            None => Word { vector: Some(vector), ..Word::default() },
        }
    }

    pub fn word_of_lanes(&mut self, scalar: Option<Reg>, constant: impl Fn(usize) -> u32) -> Word {
        let first = constant(0);
        let varies = (1..self.lanes()).any(|lane| constant(lane) != first);
        let vector = varies.then(|| self.constant(|lane| constant(lane).wrapping_sub(first)));
        let uniform = scalar.map_or(Word::default(), |scalar| self.word_of_scalar(scalar));
        Word { scalar: uniform.scalar, offset: uniform.offset.wrapping_add(first), vector }
    }

    /// What each lane adds to the scalar, if that is constant. Lanes that a vector lacks repeat the first.
    pub fn known_lanes(&self, word: Word) -> Option<Words> {
        let steps = word.vector.map_or(Some(Words::default()), |vector| self.as_constant(vector))?;
        Some(each_lane(|lane| steps[lane].wrapping_add(word.offset)))
    }

    /// The bounds of the terms.
    pub fn term_bounds(&self, word: Word) -> [Bounds; 3] {
        let of = |term: Option<Reg>| term.map_or(Bounds::exactly(0), |reg| self.bounds(reg, Width::Word));
        match self.known_lanes(word).filter(|_| !word.is_uniform()) {
            Some(lanes) => {
                let each = lanes.into_iter().map(|number| Bounds::exactly(number.into()));
                [of(word.scalar), each.fold(of(None), Bounds::either), of(None)]
            }
            None => [of(word.scalar), Bounds::exactly(word.offset.into()), of(word.vector)],
        }
    }

    pub fn word_bounds(&self, word: Word) -> Bounds {
        let [scalar, constant, vector] = self.term_bounds(word);
        scalar.plus(constant, Width::Word).plus(vector, Width::Word)
    }

    /// Whether the terms add up to at most `most`, without wrapping.
    pub fn is_within(&self, word: Word, most: u64) -> bool {
        self.term_bounds(word).iter().map(|term| term.most).sum::<u64>() <= most
    }

    /// The first lane's value.
    pub fn scalar_of(&mut self, word: Word) -> Reg {
        let first = word.vector.filter(|&vector| self.as_constant(vector).is_none());
        let first = first.map(|vector| self.first_lane(Width::Word, vector));
        let sum = self.terms(Arithmetic::Add, Width::Word, [word.scalar, first]);
        let sum = sum.unwrap_or_else(|| self.immediate(0));
        self.scalar_by(Arithmetic::Add, Width::Word, sum, word.offset.into())
    }

    pub fn vector_of(&mut self, word: Word) -> Reg {
        let uniform = Word { vector: None, ..word };
        let terms = match (word.vector, self.known_lanes(word)) {
            (None, _) => {
                let scalar = self.scalar_of(uniform);
                return self.splat(Width::Word, scalar);
            }
            // The parts of a gang differ in the constant, and share the broadcast.
            (_, Some(lanes)) => {
                (self.constant(|lane| lanes[lane]), word.scalar.map(|scalar| self.splat(Width::Word, scalar)))
            }
            (Some(vector), None) => (vector, (uniform != Word::default()).then(|| self.vector_of(uniform))),
        };
        match terms {
            (only, None) => only,
            (first, Some(second)) => {
                let sum = self.vector(Vpaddd, &[first, second]);
                self.bounded(sum, self.word_bounds(word))
            }
        }
    }

    /// A word that is known to be the same in all lanes.
    pub fn uniform_word(&mut self, word: Word) -> Word {
        if self.known_lanes(word).is_some() {
            return Word { vector: None, ..word };
        }
        let vector = self.vector_of(word);
        let scalar = self.each_lane(Width::Word, vector);
        self.word_of_scalar(scalar)
    }

    /// `None` if the result is no simpler than its vector. With `keeps_apart`, that is so less often.
    pub fn on_terms(&mut self, arithmetic: Arithmetic, x: Word, y: Word, keeps_apart: bool) -> Option<Word> {
        use Arithmetic::*;
        let is_apart = self.word_bounds(x).is_apart_from(self.word_bounds(y));
        match (arithmetic, y.as_constant()) {
            (Add | Sub, _) => self.sum(arithmetic, x, y, keeps_apart),
            (Or | Xor, _) if is_apart => self.sum(Add, x, y, keeps_apart),
            (And, _) if is_apart => Some(Word::default()),
            (And, Some(kept)) if self.word_bounds(x).possible as u32 & !kept == 0 => Some(x),
            (Shl, Some(count)) => self.product(x, Word::constant(1 << (count % 32)), keeps_apart),
            (Shl, None) if y.is_uniform() && !x.is_uniform() => {
                let factor = self.arithmetic(Shl, Word::constant(1), y, false);
                self.product(x, factor, keeps_apart).filter(|_| keeps_apart)
            }
            (Mul, _) if y.is_uniform() => self.product(x, y, keeps_apart),
            (And | Or | Xor | Shr | Sar, Some(constant)) => self.on_fields(arithmetic, x, constant),
            _ => None,
        }
    }

    fn sum(&mut self, arithmetic: Arithmetic, x: Word, y: Word, keeps_apart: bool) -> Option<Word> {
        let combine = if arithmetic == Arithmetic::Add { u32::wrapping_add } else { u32::wrapping_sub };
        let lanes = self.known_lanes(x).zip(self.known_lanes(y));
        if lanes.is_none() && !y.is_uniform() && !keeps_apart {
            return None;
        }
        let scalar = self.terms(arithmetic, Width::Word, [x.scalar, y.scalar]);
        if let Some((x, y)) = lanes {
            return Some(self.word_of_lanes(scalar, |lane| combine(x[lane], y[lane])));
        }
        let uniform = self.word_of_lanes(scalar, |_| combine(x.offset, y.offset));
        let vector = match (x.vector, y.vector) {
            (only, None) => only,
            (None, only) if arithmetic == Arithmetic::Add => only,
            (first, Some(second)) => {
                let first = first.unwrap_or_else(|| self.repeated(0));
                Some(self.on_vectors(arithmetic, first, second, None))
            }
        };
        Some(Word { vector, ..uniform })
    }

    /// `factor` is uniform.
    fn product(&mut self, x: Word, factor: Word, keeps_apart: bool) -> Option<Word> {
        let multiplier = self.scalar_of(factor);
        let constant = factor.as_constant();
        if let Some((lanes, number)) = self.known_lanes(x).zip(constant) {
            let scalar = self.terms(Arithmetic::Mul, Width::Word, [x.scalar, Some(multiplier)]);
            return Some(self.word_of_lanes(scalar, |lane| lanes[lane].wrapping_mul(number)));
        }
        let vector = x.vector.filter(|_| keeps_apart)?;
        let uniform = self.arithmetic(Arithmetic::Mul, Word { vector: None, ..x }, factor, false);
        let multiplier = self.splat(Width::Word, multiplier);
        Some(Word { vector: Some(self.on_vectors(Arithmetic::Mul, vector, multiplier, constant)), ..uniform })
    }

    /// Where the lanes differ only in low bits that the scalar lacks, an operation on bits takes the two apart.
    fn on_fields(&mut self, arithmetic: Arithmetic, x: Word, constant: u32) -> Option<Word> {
        let lanes = self.known_lanes(x)?;
        let low = (1u64 << self.bounds(x.scalar?, Width::Word).zeros().min(31)) as u32 - 1;
        let common = lanes[0] & !low;
        if lanes.iter().any(|lane| lane & !low != common) {
            return None;
        }
        let is_shift = matches!(arithmetic, Arithmetic::Shr | Arithmetic::Sar);
        let [for_high, for_low] = if is_shift { [constant; 2] } else { [constant & !low, constant & low] };
        let high = self.scalar_of(Word { offset: common, vector: None, ..x });
        let high = self.scalar_by(arithmetic, Width::Word, high, for_high.into());
        let mut results = Words::default();
        for (result, lane) in results.iter_mut().zip(lanes) {
            let operands = [lane & low, for_low].map(u64::from);
            *result = eval::evaluate(arithmetic.op(), Type::I32, &operands, Nans::Unspecified)? as u32;
        }
        Some(self.word_of_lanes(Some(high), |lane| results[lane]))
    }
}
