//! The words after an instruction's first. Lifting takes each that it understands, and one that is left is refused.

use super::*;
use anywarp_ir::{Denormals, FloatMode, Rounding};
use smallvec::SmallVec;
use std::cell::RefCell;

pub struct Suffixes<'a>(RefCell<SmallVec<[&'a str; 8]>>);

pub const ROUNDINGS: [(&str, Rounding); 4] =
    [("rn", Rounding::Nearest), ("rm", Rounding::Down), ("rp", Rounding::Up), ("rz", Rounding::Zero)];

impl<'a> Suffixes<'a> {
    pub fn new(words: impl Iterator<Item = &'a str>) -> Self {
        Suffixes(RefCell::new(words.collect()))
    }

    pub fn check_all_taken(&self) -> Result<()> {
        match self.0.borrow().first() {
            Some(word) => Err(Error::unsupported(format!("`.{word}` is not supported here"))),
            None => Ok(()),
        }
    }
}

impl Lifter<'_, '_> {
    /// Takes the first word that `read` understands.
    pub fn take<T>(&self, read: impl Fn(&str) -> Option<T>) -> Option<T> {
        let mut words = self.suffixes.0.borrow_mut();
        let (index, meaning) =
            words.iter().enumerate().find_map(|(index, word)| Some((index, read(word)?)))?;
        words.remove(index);
        Some(meaning)
    }

    pub fn has(&self, flag: &str) -> bool {
        self.take(|word| (word == flag).then_some(())).is_some()
    }

    /// Takes all the words that change no result.
    pub fn ignore(&self, is_hint: impl Fn(&str) -> bool) {
        self.suffixes.0.borrow_mut().retain(|word| !is_hint(word));
    }

    pub fn option<T: Copy>(&self, choices: &[(&str, T)]) -> Option<T> {
        self.take(|word| choices.iter().find(|(name, _)| *name == word).map(|&(_, choice)| choice))
    }

    pub fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T> {
        self.option(choices).ok_or_else(|| {
            let names: Vec<&str> = choices.iter().map(|&(name, _)| name).collect();
            Error::malformed(format!("it needs one of `.{}`", names.join("`, `.")))
        })
    }

    /// The next type, of any width.
    pub fn any_ty(&self) -> Result<Ty> {
        self.take(Ty::from_name)
            .ok_or_else(|| Error::malformed("it lacks a type, or has one that is not supported"))
    }

    /// The next type, which a register can hold.
    pub fn ty(&self) -> Result<Ty> {
        let ty = self.any_ty()?;
        require_type(ty == PRED || (8..=64).contains(&ty.width())).map(|()| ty)
    }

    pub fn integer_ty(&self) -> Result<Ty> {
        self.ty().and_then(|ty| require_type(ty.is_integer()).map(|()| ty))
    }

    pub fn word_ty(&self) -> Result<Ty> {
        self.integer_ty().and_then(|ty| require_type(ty.bits == 32).map(|()| ty))
    }

    pub fn vector_length(&self) -> usize {
        self.option(&[("v2", 2), ("v4", 4), ("v8", 8)]).unwrap_or(1)
    }

    pub fn denormals(&self) -> Denormals {
        if self.has("ftz") { Denormals::Flush } else { Denormals::Keep }
    }

    pub fn float_mode(&self) -> FloatMode {
        FloatMode {
            rounding: self.option(&ROUNDINGS).unwrap_or(Rounding::Nearest),
            denormals: self.denormals(),
        }
    }
}
