//! Places as sums of multiples of IR values with known ranges.
//!
//! In this form, two places that are a constant apart are seen to be so. That is what lets the elements of a
//! tile share their loads and their work.

use super::Emitter;
use anywarp_ir::{Type, Value};
use smallvec::{SmallVec, smallvec};
use std::ops::{Add, Mul, Sub};

/// A number of an [`Atom`].
pub type AtomId = usize;

/// A 32-bit value that is from 0 to `most` wherever a load or a result depends on it.
#[derive(Clone)]
pub struct Atom {
    pub value: Value,
    pub most: i64,
    /// The scope that defines it.
    pub depth: usize,
    /// Along a tiled axis, a case that is no more frequent than one in this many can be left to the slow path.
    pub rarity: Option<i64>,
    /// The dividend and the divisor, if it is a remainder.
    pub remainder_of: Option<(Index, i64)>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Index {
    /// In order of their atoms, and with no factor of 0.
    pub terms: SmallVec<[(AtomId, i64); 2]>,
    pub constant: i64,
}

/// An index for each axis.
pub type Place = SmallVec<[Index; 4]>;

/// How an atom is made from an index and a number.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Derivation {
    Quotient,
    Remainder,
    Clamp,
    Lesser,
}

impl From<i64> for Index {
    fn from(constant: i64) -> Self {
        Index { terms: SmallVec::new(), constant }
    }
}

impl<T: Into<Index>> Add<T> for Index {
    type Output = Index;

    fn add(mut self, other: T) -> Index {
        let other = other.into();
        for (atom, factor) in other.terms {
            match self.terms.binary_search_by_key(&atom, |term| term.0) {
                Ok(found) => self.terms[found].1 += factor,
                Err(gap) => self.terms.insert(gap, (atom, factor)),
            }
        }
        self.terms.retain(|term| term.1 != 0);
        Index { constant: self.constant + other.constant, ..self }
    }
}

impl<T: Into<Index>> Sub<T> for Index {
    type Output = Index;

    fn sub(self, other: T) -> Index {
        self + other.into() * -1
    }
}

impl Mul<i64> for Index {
    type Output = Index;

    fn mul(self, factor: i64) -> Index {
        let terms = self.terms.iter().filter(|_| factor != 0).map(|&(atom, own)| (atom, own * factor));
        Index { terms: terms.collect(), constant: self.constant * factor }
    }
}

pub fn gcd(x: i64, y: i64) -> i64 {
    if y == 0 { x.abs() } else { gcd(y, x % y) }
}

impl Index {
    pub fn variable_part(&self) -> Index {
        Index { terms: self.terms.clone(), constant: 0 }
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// The sum of each index times its weight.
    pub fn weighted<'a>(terms: impl IntoIterator<Item = (&'a Index, i64)>) -> Index {
        terms.into_iter().fold(Index::default(), |sum, (index, weight)| sum + index.clone() * weight)
    }

    /// `(whole, rest)` such that it is `whole * divisor + rest`.
    fn split(&self, divisor: i64) -> (Index, Index) {
        let (whole, rest): (SmallVec<_>, _) =
            self.terms.iter().copied().partition(|term| term.1 % divisor == 0);
        let whole = whole.iter().map(|&(atom, factor): &(AtomId, i64)| (atom, factor / divisor)).collect();
        (
            Index { terms: whole, constant: self.constant.div_euclid(divisor) },
            Index { terms: rest, constant: self.constant.rem_euclid(divisor) },
        )
    }
}

impl Emitter<'_> {
    /// An index of its own for a value of the current scope.
    pub fn atom(&mut self, value: Value, most: i64) -> Index {
        self.push_atom(Atom { value, most, depth: self.depth(), rarity: None, remainder_of: None })
    }

    /// The same number as an index from 0 to `most`, of which a fast path may assume things.
    pub fn tiled_atom(&mut self, index: &Index, most: i64, rarity: i64) -> Index {
        let (value, depth) = (self.word(index), self.depth_of(index));
        self.push_atom(Atom { value, most, depth, rarity: Some(rarity), remainder_of: None })
    }

    fn push_atom(&mut self, atom: Atom) -> Index {
        if atom.most == 0 {
            return Index::default();
        }
        self.atoms.push(atom);
        Index { terms: smallvec![(self.atoms.len() - 1, 1)], constant: 0 }
    }

    /// Its least and greatest value.
    pub fn range(&self, index: &Index) -> [i64; 2] {
        let spans = index.terms.iter().map(|&(atom, factor)| self.atoms[atom].most * factor);
        spans.fold([index.constant; 2], |[least, most], span| [least + span.min(0), most + span.max(0)])
    }

    pub fn depth_of(&self, index: &Index) -> usize {
        index.terms.iter().map(|&(atom, _)| self.atoms[atom].depth).max().unwrap_or(0)
    }

    pub fn rarity(&self, index: &Index) -> Option<i64> {
        index.terms.iter().filter_map(|&(atom, _)| self.atoms[atom].rarity).max()
    }

    /// Its value in `ty`, which wraps.
    pub fn number(&self, index: &Index, ty: Type) -> Value {
        self.at_depth(self.depth_of(index), |b| {
            let term = |&(atom, factor): &(AtomId, i64)| {
                let value = self.atoms[atom].value;
                b.mul(if ty == Type::I64 { b.zero_extend(value) } else { value }, factor as u64)
            };
            let sum = index.terms.iter().map(term).reduce(|sum, term| b.add(sum, term));
            b.add(sum.unwrap_or(b.constant(ty, 0)), index.constant as u64)
        })
    }

    pub fn word(&self, index: &Index) -> Value {
        self.number(index, Type::I32)
    }

    /// The narrower type that holds all its values, with a sign.
    fn type_for(&self, index: &Index) -> Type {
        if self.range(index).iter().all(|&end| i32::try_from(end).is_ok()) { Type::I32 } else { Type::I64 }
    }

    /// Whether it is at least 0 and less than `size`.
    pub fn is_within(&self, index: &Index, size: i64) -> Value {
        match self.range(index) {
            [least, most] if least >= 0 && most < size => self.b.boolean(true),
            [least, most] if most < 0 || least >= size => self.b.boolean(false),
            _ => {
                let number = self.number(index, self.type_for(index));
                self.at_depth(self.depth_of(index), |b| b.ult(number, size as u64))
            }
        }
    }

    fn derive(&mut self, derivation: Derivation, index: &Index, number: i64, most: i64) -> Index {
        let key = (derivation, index.clone(), number);
        if let Some(known) = self.derived.get(&key) {
            return known.clone();
        }
        let (depth, own) = (self.depth_of(index), self.number(index, self.type_for(index)));
        let value = self.at_depth(depth, |b| {
            let number = b.constant(b.type_of(own), number as u64);
            b.split(match derivation {
                Derivation::Quotient => b.udiv(own, number),
                Derivation::Remainder => b.sub(own, b.mul(b.udiv(own, number), number)),
                Derivation::Clamp => b.smin(b.smax(own, 0), number),
                Derivation::Lesser => b.smin(own, b.sub(number, own)),
            })[0]
        });
        let remainder_of = (derivation == Derivation::Remainder).then(|| (index.clone(), number));
        let atom = self.push_atom(Atom { value, most, depth, rarity: None, remainder_of });
        self.derived.insert(key, atom.clone());
        atom
    }

    /// The quotient, rounded down, and the remainder. The quotient must fit in 32 bits.
    pub fn divide(&mut self, index: &Index, divisor: i64) -> (Index, Index) {
        let (whole, rest) = index.split(divisor);
        let below = self.range(&rest)[0].div_euclid(divisor);
        let (whole, rest) = (whole + below, rest - below * divisor);
        let most = self.range(&rest)[1];
        if most < divisor {
            return (whole, rest);
        }
        // Low digits that never carry stay out of the division.
        for unit in rest.terms.iter().map(|term| gcd(term.1, divisor)).filter(|&unit| unit > 1) {
            let (high, low) = rest.split(unit);
            if matches!(self.range(&low), [(0..), most] if most < unit) {
                let (quotient, remainder) = self.divide(&high, divisor / unit);
                return (whole + quotient, remainder * unit + low);
            }
        }
        let quotient = self.derive(Derivation::Quotient, &rest, divisor, most / divisor);
        (whole + quotient, self.derive(Derivation::Remainder, &rest, divisor, divisor - 1))
    }

    pub fn clamp(&mut self, index: &Index, most: i64) -> Index {
        match self.range(index) {
            [low, high] if low >= 0 && high <= most => index.clone(),
            [low, high] if low >= most || high <= 0 => low.clamp(0, most).into(),
            _ => self.derive(Derivation::Clamp, index, most, most),
        }
    }

    /// The lesser of an index from 0 to `sum` and what it lacks of that.
    pub fn mirror(&mut self, index: &Index, sum: i64) -> Index {
        match index.as_constant() {
            Some(constant) => constant.min(sum - constant).into(),
            None => self.derive(Derivation::Lesser, index, sum, sum / 2),
        }
    }

    /// The place of item `index` in a box of `sizes`, with the last axis fastest. The first is not reduced.
    pub fn place_in(&mut self, index: Index, sizes: &[i64]) -> Place {
        let (mut place, mut rest): (Place, _) = (smallvec![Index::default(); sizes.len()], index);
        let first = sizes.iter().position(|&size| size > 1).unwrap_or(0);
        for axis in (first..sizes.len()).rev() {
            (rest, place[axis]) =
                if axis == first { (Index::default(), rest) } else { self.divide(&rest, sizes[axis]) };
        }
        place
    }

    /// Puts together again what [`Self::divide`] took apart.
    pub fn rejoin(&self, mut index: Index) -> Index {
        loop {
            let joined = index.terms.iter().find_map(|&(atom, factor)| {
                let (dividend, divisor) = self.atoms[atom].remainder_of.as_ref()?;
                let quotient = self.derived.get(&(Derivation::Quotient, dividend.clone(), *divisor))?;
                let parts = quotient.clone() * *divisor + Index { terms: smallvec![(atom, 1)], constant: 0 };
                let has_both =
                    index.terms.contains(&(quotient.terms.first()?.0, factor.checked_mul(*divisor)?));
                has_both.then(|| (dividend.clone() - parts) * factor)
            });
            let Some(change) = joined else { return index };
            index = index + change;
        }
    }
}
