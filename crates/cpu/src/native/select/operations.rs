//! From a pure operation on forms to the form of its result.

use super::builder::Builder;
use super::float::Floats;
use super::form::{Form, width_of};
use super::wide::{Varying, Wide};
use super::word::Word;
use crate::file::Words;
use crate::native::machine::{Arithmetic, Condition, Width};
use anywarp_ir::*;
use smallvec::SmallVec;

/// An operation with its type parameter.
#[derive(Clone, Copy)]
pub struct Pure {
    pub op: Op,
    pub t: Type,
    /// What the processor must be doing with denormals, if that matters.
    pub denormals: Option<Denormals>,
    /// Whether the result may become part of an address.
    pub is_term: bool,
}

impl Builder {
    /// Computes an operation whose operands are constant in each lane, such as a function of the lane's number.
    pub fn fold(&mut self, Pure { op, t, .. }: Pure, operands: &[Form]) -> Option<Form> {
        if t.is_float() || op.result_type(t).bits() > 32 {
            return None;
        }
        let constants = operands.iter().map(|&operand| self.constant_lanes(operand));
        let constants: SmallVec<[Words; 3]> = constants.collect::<Option<_>>()?;
        let mut results = Words::default();
        for (lane, result) in results.iter_mut().enumerate().take(self.lanes()) {
            let numbers: SmallVec<[u64; 3]> = constants.iter().map(|lanes| lanes[lane].into()).collect();
            *result = eval::evaluate(op, t, &numbers, Nans::Unspecified)? as u32;
        }
        Some(match op.result_type(t) {
            Type::Bool => {
                Form::Truth(self.constant_truth(results.iter().rfold(0, |bits, bit| bits << 1 | bit)))
            }
            _ => Form::Word(self.word_of_lanes(None, |lane| results[lane])),
        })
    }

    /// `None` if the operation is left to the interpreter's step.
    pub fn operation(&mut self, pure: Pure, operands: &[Form]) -> Option<Form> {
        Some(match (pure.op, operands) {
            (Op::Select, &[condition, then, otherwise]) => self.select(pure.t, condition, then, otherwise),
            (Op::Bitcast(Type::F16), &[Form::Word(x)]) => {
                Form::Word(self.arithmetic_by(Arithmetic::And, x, 0xffff))
            }
            (Op::Bitcast(_), &[x]) => x,
            (Op::Not, &[Form::Truth(x)]) => Form::Truth(self.not(x)),
            (Op::Not, &[x]) => {
                let ones = self.constant_form(pure.t, pure.t.mask());
                return self.operation(Pure { op: Op::Xor, ..pure }, &[x, ones]);
            }
            (op, &[Form::Truth(x), Form::Truth(y)]) => Form::Truth(self.logic(Arithmetic::of(op)?, x, y)),
            (Op::FromInt(_), &[x]) => return self.conversion(pure, x),
            _ if pure.t.is_float() => return self.on_floats(pure, operands),
            (op, &[Form::Word(x)]) => return self.on_word(op, x),
            (_, &[Form::Word(x), Form::Word(y)]) => return self.on_words(pure, x, y),
            (Op::Low, &[Form::Wide(x)]) => Form::Word(self.low(x)),
            (Op::High, &[Form::Wide(x)]) => Form::Word(self.high(x)),
            (op, &[Form::Wide(x), y]) => {
                let y = self.wide(y);
                return self.on_wides(op, x, y);
            }
            _ => return None,
        })
    }

    fn select(&mut self, t: Type, condition: Form, then: Form, otherwise: Form) -> Form {
        let truth = self.truth(condition);
        if let Some(number) = self.as_immediate(truth) {
            return if number == 1 { then } else { otherwise };
        }
        match (then, otherwise) {
            (Form::Truth(x), Form::Truth(y)) => Form::Truth(self.select_truth(truth, x, y)),
            (Form::Word(x), Form::Word(y)) if t.is_float() => Form::Word(self.blend_words(truth, x, y)),
            (Form::Word(x), Form::Word(y)) => Form::Word(self.select_word(truth, x, y)),
            _ => {
                let [x, y] = [then, otherwise].map(|choice| self.wide(choice));
                Form::Wide(if t.is_float() {
                    self.blend_pairs(truth, x, y)
                } else {
                    self.select_wide(truth, x, y)
                })
            }
        }
    }

    fn on_word(&mut self, op: Op, x: Word) -> Option<Form> {
        match op {
            Op::SignExtend => Some(Form::Wide(self.widen(x, Signedness::Signed))),
            Op::HighestBit | Op::CountBits | Op::ReverseBits => Some(Form::Word(self.on_bits(op, x))),
            _ => None,
        }
    }

    fn on_words(&mut self, Pure { op, is_term, .. }: Pure, x: Word, y: Word) -> Option<Form> {
        Some(match op {
            Op::Pack => Form::Wide(self.pack(x, y)),
            Op::Dot(signs) => Form::Word(self.dot(signs, x, y)),
            Op::Carry => {
                let sum = self.arithmetic(Arithmetic::Add, x, y, false);
                Form::Truth(self.compare_words(Condition::Below, sum, x))
            }
            Op::UMin | Op::UMax | Op::SMin | Op::SMax => {
                Form::Word(self.extreme_word(Condition::of(op)?, x, y))
            }
            _ if let Some(condition) = Condition::of(op) => Form::Truth(self.compare_words(condition, x, y)),
            _ => Form::Word(self.arithmetic(Arithmetic::of(op)?, x, y, is_term)),
        })
    }

    fn on_wides(&mut self, op: Op, x: Wide, y: Wide) -> Option<Form> {
        let Some(condition) = Condition::of(op) else {
            return self.wide_arithmetic(Arithmetic::of(op)?, x, y).map(Form::Wide);
        };
        let truth = self.compare_wides(condition, x, y);
        let is_extreme = matches!(op, Op::UMin | Op::UMax | Op::SMin | Op::SMax);
        Some(if is_extreme { Form::Wide(self.select_wide(truth, x, y)) } else { Form::Truth(truth) })
    }

    fn floats(&mut self, Pure { t, denormals, .. }: Pure) -> Floats<'_> {
        Floats { b: self, width: width_of(t), denormals }
    }

    fn on_floats(&mut self, pure: Pure, operands: &[Form]) -> Option<Form> {
        match (pure.op, pure.t, operands) {
            (Op::Convert(_) | Op::ToInt(_), _, &[x]) => self.conversion(pure, x),
            (op, Type::F16, &[Form::Word(x)]) => self.on_half(op, x).map(Form::Word),
            (_, Type::F16, _) => None,
            (Op::Compare(comparison), t, &[x, y]) => {
                let comparison = self.floats(pure).comparison(comparison.relation);
                Some(Form::Truth(if t == Type::F64 {
                    let [x, y] = [x, y].map(|operand| self.as_pairs(operand));
                    self.compare_pairs(comparison, x, y)
                } else {
                    let [x, y] = [x, y].map(|operand| self.as_vector(operand));
                    self.compare(comparison, x, y)
                }))
            }
            (op, Type::F32, _) => {
                let vectors: SmallVec<[_; 3]> =
                    operands.iter().map(|&operand| self.as_vector(operand)).collect();
                let result = self.floats(pure).operation(op, &vectors)?;
                Some(self.vector_form(result))
            }
            (op, ..) => {
                let pairs: SmallVec<[_; 3]> =
                    operands.iter().map(|&operand| self.as_pairs(operand)).collect();
                let [first, second] = [0, 1].map(|half| {
                    let vectors: SmallVec<[_; 3]> = pairs.iter().map(|pairs| pairs[half]).collect();
                    self.floats(pure).operation(op, &vectors)
                });
                Some(Form::Wide(Wide::of_pairs([first?, second?])))
            }
        }
    }

    fn on_half(&mut self, op: Op, x: Word) -> Option<Word> {
        let sign = Type::F16.sign_bit() as u32;
        match op {
            Op::FNeg => Some(self.arithmetic_by(Arithmetic::Xor, x, sign)),
            Op::FAbs => Some(self.arithmetic_by(Arithmetic::And, x, sign - 1)),
            Op::Flush => {
                let exponent = self.arithmetic_by(Arithmetic::And, x, Type::F16.infinity() as u32);
                let is_tiny = self.compare_words(Condition::Equal, exponent, Word::default());
                let zero = self.arithmetic_by(Arithmetic::And, x, sign);
                Some(self.select_word(is_tiny, zero, x))
            }
            _ => None,
        }
    }

    /// To or from a float.
    fn conversion(&mut self, pure: Pure, x: Form) -> Option<Form> {
        let (from, to) = (pure.t, pure.op.result_type(pure.t));
        let sign = match pure.op {
            Op::FromInt(IntConversion { sign, rounding: Rounding::Nearest, .. })
            | Op::ToInt(Truncation { sign, .. }) => sign,
            Op::Convert(Conversion { mode: FloatMode::IEEE, .. }) => Signedness::Signed,
            _ => return None,
        };
        if from == Type::I64 {
            return self.convert_if_word(pure, to, x);
        }
        let pairs = if from == Type::F64 { self.as_pairs(x) } else { [self.as_vector(x); 2] };
        let [vector, _] = pairs;
        let width = if from == Type::F64 { Width::Wide } else { Width::Word };
        let mut floats = Floats { b: self, width, denormals: pure.denormals };
        let result = match (from, to) {
            (Type::I32, Type::F64) => {
                return Some(Form::Wide(Wide::of_pairs(floats.doubles_of_word(sign, vector))));
            }
            (Type::F32, Type::F64) => return Some(Form::Wide(Wide::of_pairs(floats.widen_singles(vector)))),
            (Type::I32, Type::F32) => floats.single_of_word(sign, vector),
            (Type::F32, Type::I32) => floats.single_to_word(sign, vector),
            (Type::F64, Type::I32) => floats.doubles_to_word(sign, pairs),
            (Type::F64, Type::F32) => floats.narrow_doubles(pairs),
            (Type::F16, Type::F32) => floats.widen_halves(vector),
            (Type::F32, Type::F16) => floats.narrow_to_halves(vector),
            _ => return None,
        };
        Some(self.vector_form(result))
    }

    /// Many a 64-bit integer is only a widened word.
    fn convert_if_word(&mut self, pure: Pure, to: Type, x: Form) -> Option<Form> {
        let wide = self.wide(x);
        let is_signed = matches!(pure.op, Op::FromInt(IntConversion { sign: Signedness::Signed, .. }));
        let sign = match wide.varying {
            _ if self.is_word(wide) => Signedness::Unsigned,
            Varying::Widened { .. } if is_signed && wide.as_sign_extension().is_some() => Signedness::Signed,
            _ => return None,
        };
        let op = Op::FromInt(IntConversion { to, sign, rounding: Rounding::Nearest });
        let word = Form::Word(self.low(wide));
        self.conversion(Pure { op, t: Type::I32, ..pure }, word)
    }
}
