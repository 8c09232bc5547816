//! What stands for an IR value in one part of a gang, and the registers that carry it from block to block.

use super::builder::Builder;
use super::wide::{Varying, Wide};
use super::word::Word;
use crate::file::Words;
use crate::native::isa::Class;
use crate::native::machine::{Condition, Reg, Regs, Width};
use anywarp_ir::{Signedness, Type};
use smallvec::smallvec;

/// A float has the form of the integer with its bits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Truth(Reg),
    Word(Word),
    Wide(Wide),
}

impl Form {
    /// The same value, with each register replaced.
    pub fn map(self, replace: &mut impl FnMut(Reg) -> Reg) -> Form {
        let mut in_word = |word: Word| Word {
            scalar: word.scalar.map(&mut *replace),
            vector: word.vector.map(&mut *replace),
            ..word
        };
        match self {
            Form::Truth(truth) => Form::Truth(replace(truth)),
            Form::Word(word) => Form::Word(in_word(word)),
            Form::Wide(wide) => {
                let varying = match wide.varying {
                    Varying::None => Varying::None,
                    Varying::Widened { position, widening, scale } => {
                        Varying::Widened { position: in_word(position), widening, scale }
                    }
                    Varying::Words(words) => Varying::Words(words.map(&mut *replace)),
                    Varying::Pairs(pairs) => Varying::Pairs(pairs.map(&mut *replace)),
                };
                Form::Wide(Wide { scalar: wide.scalar.map(replace), varying, ..wide })
            }
        }
    }
}

pub fn width_of(ty: Type) -> Width {
    if ty.bits() == 64 { Width::Wide } else { Width::Word }
}

/// A value's type, and whether it is the same in all lanes of the gang.
#[derive(Clone, Copy)]
pub struct Carrier {
    pub ty: Type,
    pub is_uniform: bool,
}

impl Carrier {
    /// A uniform float stays in a vector, where its arithmetic is done.
    pub fn classes(self, b: &Builder) -> &'static [Class] {
        match (self.ty, self.is_uniform) {
            (Type::Bool | Type::I32 | Type::I64, true) => &[Class::Scalar],
            (Type::Bool, false) if b.isa().mask_class() == Class::Mask => &[Class::Mask],
            (Type::I64 | Type::F64, false) => &[Class::Vector; 2],
            _ => &[Class::Vector],
        }
    }
}

impl Builder {
    pub fn constant_form(&mut self, ty: Type, bits: u64) -> Form {
        match ty {
            Type::Bool => Form::Truth(self.immediate(bits)),
            Type::I64 | Type::F64 => Form::Wide(Wide::constant(bits)),
            _ => Form::Word(Word::constant(bits as u32)),
        }
    }

    /// The low word.
    pub fn word(&mut self, form: Form) -> Word {
        match form {
            Form::Word(word) => word,
            Form::Wide(wide) => self.low(wide),
            Form::Truth(truth) => self.select_word(truth, Word::constant(1), Word::default()),
        }
    }

    /// A word gets zeros above it.
    pub fn wide(&mut self, form: Form) -> Wide {
        if let Form::Wide(wide) = form {
            return wide;
        }
        let word = self.word(form);
        self.widen(word, Signedness::Unsigned)
    }

    pub fn truth(&mut self, form: Form) -> Reg {
        if let Form::Truth(truth) = form {
            return truth;
        }
        let word = self.word(form);
        self.compare_words(Condition::NotEqual, word, Word::default())
    }

    pub fn vector_form(&mut self, vector: Reg) -> Form {
        Form::Word(self.word_of_vector(vector))
    }

    pub fn as_vector(&mut self, form: Form) -> Reg {
        let word = self.word(form);
        self.vector_of(word)
    }

    pub fn as_pairs(&mut self, form: Form) -> [Reg; 2] {
        let wide = self.wide(form);
        self.pairs_of(wide)
    }

    pub fn is_uniform(&self, form: Form) -> bool {
        match form {
            Form::Truth(truth) => self.is_scalar(truth),
            Form::Word(word) => word.is_uniform(),
            Form::Wide(wide) => wide.is_uniform(),
        }
    }

    /// The form of a value that is known to be the same in all lanes.
    pub fn uniform(&mut self, form: Form) -> Form {
        match form {
            Form::Truth(truth) => Form::Truth(self.any_lane(truth)),
            Form::Word(word) => Form::Word(self.uniform_word(word)),
            Form::Wide(wide) => Form::Wide(self.uniform_wide(wide)),
        }
    }

    /// What each lane has, if that is constant and no wider than a word.
    pub fn constant_lanes(&self, form: Form) -> Option<Words> {
        match form {
            Form::Truth(truth) => {
                let bits = self.as_constant_truth(truth)?;
                Some(std::array::from_fn(|lane| bits >> lane & 1))
            }
            Form::Word(word) if word.scalar.is_none() => self.known_lanes(word),
            _ => None,
        }
    }

    /// Registers of the carrier's classes.
    pub fn load_carrier(&mut self, carrier: Carrier, form: Form) -> Regs {
        let form = if carrier.is_uniform { self.uniform(form) } else { form };
        match (form, carrier.classes(self)) {
            (Form::Truth(truth), [Class::Scalar]) => smallvec![truth],
            (Form::Truth(truth), _) => smallvec![self.mask(truth)],
            (Form::Word(word), [Class::Scalar]) => smallvec![self.scalar_of(word)],
            (Form::Word(word), _) => smallvec![self.vector_of(word)],
            (Form::Wide(wide), [Class::Scalar]) => smallvec![self.wide_scalar_of(wide)],
            (Form::Wide(wide), classes) => self.pairs_of(wide)[..classes.len()].into(),
        }
    }

    /// Undoes [`Builder::load_carrier`].
    pub fn unload_carrier(&mut self, carrier: Carrier, regs: &[Reg]) -> Form {
        let (first, last) = (regs[0], regs[regs.len() - 1]);
        let form = match (carrier.ty, width_of(carrier.ty), self.is_scalar(first)) {
            (Type::Bool, ..) => return Form::Truth(first),
            (_, Width::Word, true) => Form::Word(self.word_of_scalar(first)),
            (_, Width::Word, false) => self.vector_form(first),
            (_, Width::Wide, true) => Form::Wide(self.wide_of_scalar(first)),
            (_, Width::Wide, false) => Form::Wide(Wide::of_pairs([first, last])),
        };
        if carrier.is_uniform { self.uniform(form) } else { form }
    }
}
