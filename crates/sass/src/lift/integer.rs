//! Integer arithmetic and comparisons.

use super::Lifter;
use crate::decode::modifier::*;
use anywarp_ir::*;

/// One operand of a sum.
#[derive(Clone, Copy)]
pub struct Term {
    pub value: Value,
    pub is_negated: bool,
}

impl From<Value> for Term {
    fn from(value: Value) -> Self {
        Term { value, is_negated: false }
    }
}

impl Lifter<'_, '_> {
    pub fn term(&self, index: usize) -> Result<Term> {
        Ok(Term { value: self.word(index)?, is_negated: self.operand(index).negate })
    }

    /// The low word of the sum, and whether the whole sum reaches once and twice 2^32.
    ///
    /// A negated term counts as its complement plus one; with `.X`, as its complement alone.
    pub fn sum(&self, terms: &[Term], carries: &[Value]) -> (Value, [Value; 2]) {
        let b = self.b;
        let complement = |term: &Term| {
            if term.is_negated && self.inst.has(EXTENDED) {
                Term { value: b.not(term.value), is_negated: false }
            } else {
                *term
            }
        };
        let carries = carries.iter().map(|&carry| Term { value: b.bit(carry), is_negated: false });
        let mut terms: Vec<Term> = terms.iter().map(complement).chain(carries).collect();
        terms.retain(|term| term.is_negated || b.as_constant(term.value) != Some(0));
        terms.sort_by_key(|term| term.is_negated);
        let zero = Term { value: b.word(0), is_negated: false };
        let low = terms.iter().fold(zero.value, |sum, term| {
            if term.is_negated { b.sub(sum, term.value) } else { b.add(sum, term.value) }
        });
        // 64-bit recovery knows the carries of two terms.
        let pair = match terms[..] {
            [] => Some([zero, zero]),
            [only] => Some([zero, only]),
            [first, second] if !first.is_negated => Some([first, second]),
            _ => None,
        };
        if let Some([x, y]) = pair {
            return (
                low,
                [
                    if y.is_negated { b.ule(y.value, x.value) } else { b.carry(x.value, y.value) },
                    b.boolean(false),
                ],
            );
        }
        let widened = |term: &Term| {
            if term.is_negated {
                b.add(b.zero_extend(b.not(term.value)), 1)
            } else {
                b.zero_extend(term.value)
            }
        };
        let overflow =
            b.high(terms.iter().fold(b.constant(Type::I64, 0), |sum, term| b.add(sum, widened(term))));
        (low, [b.ule(1, overflow), b.ule(2, overflow)])
    }

    pub fn add3(&self) -> Result<()> {
        let (low, [once, twice]) = self
            .sum(&[self.term(3)?, self.term(4)?, self.term(5)?], &[self.predicate(6)?, self.predicate(7)?]);
        self.write(0, low)?;
        self.write(1, once)?;
        self.write(2, twice)
    }

    pub fn shift_add(&self) -> Result<()> {
        let (b, mut shifted, count) = (self.b, self.term(2)?, self.immediate(5));
        shifted.value = if self.inst.has(HIGH) {
            b.high(b.shl(b.pack(shifted.value, self.word(4)?), count))
        } else {
            b.shl(shifted.value, count)
        };
        let (low, [carry, _]) = self.sum(&[shifted, self.term(3)?], &[self.predicate(6)?]);
        self.write(0, low)?;
        self.write(1, carry)
    }

    pub fn multiply_add(&self) -> Result<()> {
        let product = Term { value: self.b.mul(self.word(1)?, self.word(2)?), is_negated: false };
        self.write(0, self.sum(&[product, self.term(3)?], &[self.predicate(4)?]).0)
    }

    /// The whole product plus a pair, and the pair.
    fn wide_sum(&self) -> Result<(Value, Value)> {
        let (b, addend) = (self.b, self.integer(3, Type::I64)?);
        let factor = |index| {
            self.word(index)
                .map(|word| if self.inst.has(SIGNED) { b.sign_extend(word) } else { b.zero_extend(word) })
        };
        Ok((b.add(b.mul(factor(1)?, factor(2)?), addend), addend))
    }

    pub fn multiply_add_wide(&self) -> Result<()> {
        let (sum, addend) = self.wide_sum()?;
        self.write(0, sum)?;
        self.write(4, self.b.ult(sum, addend))
    }

    pub fn multiply_add_high(&self) -> Result<()> {
        let (sum, addend) = self.wide_sum()?;
        self.write(0, self.b.high(sum))?;
        self.write(4, self.b.ult(sum, addend))
    }

    fn compare_ints(&self, x: Value, y: Value) -> Result<Value> {
        let (b, comparison) = (self.b, self.inst.choice()?);
        let [less, at_most] = if self.inst.has(SIGNED) { [Op::SLt, Op::SLe] } else { [Op::ULt, Op::ULe] };
        Ok(match comparison {
            IntCompare::Never | IntCompare::Always => b.boolean(comparison == IntCompare::Always),
            IntCompare::Eq => b.eq(x, y),
            IntCompare::Ne => b.ne(x, y),
            IntCompare::Lt => b.apply(less, &[x, y]),
            IntCompare::Le => b.apply(at_most, &[x, y]),
            IntCompare::Gt => b.apply(less, &[y, x]),
            IntCompare::Ge => b.apply(at_most, &[y, x]),
        })
    }

    /// Of operand `first` with the next. If they are equal high words, the low words decide: through a
    /// predicate, or through the flags of their difference.
    pub fn int_comparison(&self, first: usize) -> Result<Value> {
        let (b, x, y) = (self.b, self.word(first)?, self.word(first + 1)?);
        let outcome = self.compare_ints(x, y)?;
        let of_low_words = match self.inst.choice()? {
            IntCompare::Never | IntCompare::Always => return Ok(outcome),
            _ if self.inst.has(COMPARE_EXTENDED) => self.predicate(5)?,
            _ if !self.inst.has(EXTENDED) => return Ok(outcome),
            IntCompare::Eq => self.holds(Condition::Equ)?,
            IntCompare::Ne => self.holds(Condition::Ne)?,
            IntCompare::Lt => self.holds(Condition::Lower)?,
            IntCompare::Le => self.holds(Condition::LowerOrSame)?,
            IntCompare::Gt => self.holds(Condition::Higher)?,
            IntCompare::Ge => self.holds(Condition::HigherOrSame)?,
        };
        Ok(b.select(b.eq(x, y), of_low_words, outcome))
    }

    pub fn select_by_int(&self) -> Result<()> {
        let takes_first = self.compare_ints(self.word(3)?, self.b.word(0))?;
        self.write(0, self.b.select(takes_first, self.word(1)?, self.word(2)?))
    }

    pub fn int_min_max(&self) -> Result<()> {
        let (b, sources) = (self.b, [self.word(1)?, self.word(2)?]);
        let [min, max] = if self.inst.has(SIGNED) { [Op::SMin, Op::SMax] } else { [Op::UMin, Op::UMax] };
        self.write(0, b.select(self.predicate(3)?, b.apply(min, &sources), b.apply(max, &sources)))
    }

    pub fn int_abs(&self) -> Result<()> {
        let x = self.word(1)?;
        self.write(0, self.b.smax(x, self.b.sub(0, x)))
    }

    pub fn dot4(&self) -> Result<()> {
        let (b, x, y) = (self.b, self.word(1)?, self.word(2)?);
        let product = |bit| {
            b.mul(
                b.field(x, bit, 8, self.signedness(DOT_A_SIGNED)),
                b.field(y, bit, 8, self.signedness(DOT_B_SIGNED)),
            )
        };
        self.write(0, (0..32).step_by(8).fold(self.word(3)?, |sum, bit| b.add(sum, product(bit))))
    }
}
