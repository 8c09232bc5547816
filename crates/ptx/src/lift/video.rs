//! The video instructions, which work on the bytes and halves of words.

use super::integer::clamped;
use super::operands::{Named, Register};
use super::*;
use anywarp_ir::Op;

/// Of the signed result before it saturates.
const INTERMEDIATE_BITS: u32 = 34;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    Add,
    Subtract,
    Average,
    Distance,
    Min,
    Max,
    ShiftLeft,
    ShiftRight,
    Compare,
}

/// The parts that a selector such as `b3210` or `h1` names, from the last. All have the width that is given too.
fn parts(selector: &str) -> Result<(u32, Vec<u32>)> {
    let unknown = || Error::malformed(format!("`.{selector}` selects no bytes or halves"));
    let (width, digits) = selector
        .strip_prefix('b')
        .map(|digits| (8, digits))
        .or(selector.strip_prefix('h').map(|digits| (16, digits)))
        .ok_or_else(unknown)?;
    let numbers = digits.chars().rev().map(|digit| digit.to_digit(64 / width).ok_or_else(unknown));
    Ok((width, numbers.collect::<Result<_>>()?))
}

impl<'a> Lifter<'a, '_> {
    fn selected(&self, index: usize) -> Result<(Option<Register>, Option<&'a str>)> {
        let &Operand::Name { name, .. } = self.operand(index)? else { return Ok((None, None)) };
        Ok(if let Named::Register(register, selector) = self.named(name)? {
            (Some(register), selector)
        } else {
            (None, None)
        })
    }

    fn whole_word(&self, index: usize) -> Result<Value> {
        self.selected(index)?
            .0
            .map_or_else(|| self.get(index, U32), |register| self.read_register(register, U32))
    }

    fn put_whole_word(&self, word: Value) -> Result<()> {
        self.selected(0)?
            .0
            .map_or_else(|| self.put(U32, word), |register| self.write_register(register, U32, word))
    }

    /// The one part that an operand selects, as its first bit and its width.
    fn single_part(&self, index: usize) -> Result<[u32; 2]> {
        match self.selected(index)?.1.map(parts).transpose()? {
            None => Ok([0, 32]),
            Some((width, numbers)) if numbers.len() == 1 && numbers[0] * width < 32 => {
                Ok([numbers[0] * width, width])
            }
            Some(_) => Err(Error::malformed("an operand selects one byte or one half")),
        }
    }

    /// The types of the result and the two sources, and what computes on those as `i64`.
    fn video_function(&self, operation: Operation) -> Result<([Ty; 3], impl Fn(Value, Value) -> Value)> {
        let b = self.b;
        let result_ty = if operation == Operation::Compare { U32 } else { self.word_ty()? };
        let types = [result_ty, self.word_ty()?, self.word_ty()?];
        let relation = (operation == Operation::Compare).then(|| self.integer_relation(true)).transpose()?;
        let limit = matches!(operation, Operation::ShiftLeft | Operation::ShiftRight)
            .then(|| self.count_limit())
            .transpose()?;
        let compute = move |x, y| match (operation, &relation, &limit) {
            (_, Some(relation), _) => b.zero_extend(b.bit(relation(x, y))),
            (Operation::ShiftLeft, _, Some(limit)) => b.shl(x, limit(b.low(y))),
            (_, _, Some(limit)) => b.sar(x, limit(b.low(y))),
            (Operation::Add, ..) => b.add(x, y),
            (Operation::Average, ..) => {
                let sum = b.add(x, y);
                b.sar(b.select(b.slt(sum, 0), sum, b.add(sum, 1)), 1)
            }
            (Operation::Distance, ..) => b.smax(b.sub(x, y), b.sub(y, x)),
            (Operation::Min, ..) => b.smin(x, y),
            (Operation::Max, ..) => b.smax(x, y),
            _ => b.sub(x, y),
        };
        Ok((types, compute))
    }

    pub fn video(&self, operation: Operation) -> Result<()> {
        let (b, (types, compute)) = (self.b, self.video_function(operation)?);
        let source = |index: usize| {
            let ([first, width], sign) = (self.single_part(index)?, types[index].sign());
            Ok(resized(b, b.field(self.whole_word(index)?, first, width, sign), Type::I64, sign))
        };
        let saturates = self.has("sat");
        let can_carry = matches!(operation, Operation::Add | Operation::Distance) && types[0] == U32;
        if self.selected(0)?.1.is_some() || saturates && can_carry {
            return Err(Error::unsupported("NVIDIA's GPUs and its manual disagree about this form"));
        }
        let mut result = compute(source(1)?, source(2)?);
        if saturates {
            let spare = 64 - INTERMEDIATE_BITS;
            result = clamped(b, types[0], b.sar(b.shl(result, spare), spare));
        }
        let word = match self.option(&[("add", Op::Add), ("min", Op::SMin), ("max", Op::SMax)]) {
            Some(op) => {
                b.low(b.apply(op, &[result, resized(b, self.get(3, U32)?, Type::I64, types[0].sign())]))
            }
            None => b.low(result),
        };
        self.put_whole_word(word)
    }

    pub fn packed_video(&self, operation: Operation, count: u32) -> Result<()> {
        let (b, width, (types, compute)) = (self.b, 32 / count, self.video_function(operation)?);
        let numbers = |index: usize, first: u32| match self.selected(index)?.1.map(parts).transpose()? {
            None => Ok((first..first + count).collect()),
            Some((own, numbers)) if own == width && (index == 0 || numbers.len() == count as usize) => {
                Ok(numbers)
            }
            Some(_) => Err(Error::malformed("a selector does not fit the instruction")),
        };
        let (words, other) = ([self.whole_word(1)?, self.whole_word(2)?], self.get(3, U32)?);
        let [written, left, right]: [Vec<u32>; 3] = [numbers(0, 0)?, numbers(1, 0)?, numbers(2, count)?];
        let element = |number: u32, ty: Ty| {
            resized(
                b,
                b.field(words[(number / count) as usize], number % count * width, width, ty.sign()),
                Type::I64,
                ty.sign(),
            )
        };
        let (saturates, accumulates) = (self.has("sat"), self.has("add"));
        let mut word = other;
        for lane in (0..count).filter(|lane| written.contains(lane)) {
            let exact =
                compute(element(left[lane as usize], types[1]), element(right[lane as usize], types[2]));
            let result =
                b.low(if saturates { clamped(b, Ty::new(types[0].kind, width), exact) } else { exact });
            word = match accumulates {
                true => b.add(word, result),
                false => anywarp_devicelib::nvidia::insert_field(
                    b,
                    result,
                    word,
                    [b.word(lane * width), b.word(width)],
                ),
            };
        }
        self.put_whole_word(word)
    }
}
