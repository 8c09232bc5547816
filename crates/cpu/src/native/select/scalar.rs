//! Instructions on general registers, and moves between those and vectors.

use super::bounds::Bounds;
use super::builder::{Builder, Change, Vector};
use crate::native::isa::{Class, Length};
use crate::native::machine::*;
use anywarp_ir::{Nans, Op, Type, eval};
use iced_x86::{Code, Mnemonic};
use smallvec::smallvec;

impl Arithmetic {
    const OPERATIONS: [(Arithmetic, Op); 10] = [
        (Arithmetic::Add, Op::Add),
        (Arithmetic::Sub, Op::Sub),
        (Arithmetic::Mul, Op::Mul),
        (Arithmetic::And, Op::And),
        (Arithmetic::Or, Op::Or),
        (Arithmetic::Xor, Op::Xor),
        (Arithmetic::Shl, Op::Shl),
        (Arithmetic::Shr, Op::Shr),
        (Arithmetic::Sar, Op::Sar),
        (Arithmetic::Divide, Op::UDiv),
    ];

    pub fn of(op: Op) -> Option<Arithmetic> {
        Self::OPERATIONS.into_iter().find(|&(_, own)| own == op).map(|(arithmetic, _)| arithmetic)
    }

    pub fn op(self) -> Op {
        Self::OPERATIONS[self as usize].1
    }
}

impl Condition {
    /// For a minimum or a maximum, the condition under which it is the first operand.
    pub fn of(op: Op) -> Option<Condition> {
        Some(match op {
            Op::Eq => Condition::Equal,
            Op::Ne => Condition::NotEqual,
            Op::ULt | Op::UMin => Condition::Below,
            Op::ULe => Condition::BelowOrEqual,
            Op::SLt | Op::SMin => Condition::Less,
            Op::SLe => Condition::LessOrEqual,
            Op::UMax => Condition::Above,
            Op::SMax => Condition::Greater,
            _ => return None,
        })
    }
}

impl Builder {
    pub fn scalar(&mut self, arithmetic: Arithmetic, width: Width, mut x: Reg, mut y: Reg) -> Reg {
        use Arithmetic::*;
        if arithmetic.op().is_commutative() && self.as_immediate(x).is_some() {
            std::mem::swap(&mut x, &mut y);
        }
        let constant = self.as_immediate(y);
        let numbers = self.as_immediate(x).zip(constant);
        let ty = width.pick(Type::I32, Type::I64);
        let folded =
            numbers.and_then(|(x, y)| eval::evaluate(arithmetic.op(), ty, &[x, y], Nans::Unspecified));
        let operands = [x, y].map(|operand| self.bounds(operand, width));
        let bounds = Bounds::of(arithmetic, width, operands, constant);
        if let Some(number) = folded.or((bounds.most == 0).then_some(0)) {
            return self.immediate(number);
        }
        match (arithmetic, constant) {
            (Add | Sub | Or | Xor | Shl | Shr | Sar, Some(0)) | (Mul | Divide, Some(1)) => return x,
            (And, Some(kept)) if operands[0].possible & !kept == 0 => return x,
            (Mul, Some(factor)) if factor.is_power_of_two() => {
                return self.scalar_by(Shl, width, x, factor.ilog2().into());
            }
            (Divide, None | Some(0)) => {
                let one = self.immediate(1);
                y = self.extreme(Condition::Above, width, y, one);
            }
            _ => {}
        }
        let result = self.pure(Operation::Scalar(arithmetic, width), Class::Scalar, &[x, y]);
        self.bounded(result, bounds)
    }

    pub fn scalar_by(&mut self, arithmetic: Arithmetic, width: Width, x: Reg, number: u64) -> Reg {
        let y = self.immediate(number & width.mask());
        self.scalar(arithmetic, width, x, y)
    }

    /// Arithmetic on terms for which `None` stands for 0.
    pub fn terms(&mut self, arithmetic: Arithmetic, width: Width, terms: [Option<Reg>; 2]) -> Option<Reg> {
        let [x, y] = terms.map(|term| term.unwrap_or_else(|| self.immediate(0)));
        Some(self.scalar(arithmetic, width, x, y)).filter(|&result| self.as_immediate(result) != Some(0))
    }

    pub fn unary(&mut self, code: Code, x: Reg, bounds: Bounds) -> Reg {
        let result =
            self.pure(Operation::Plain { code, immediate: None, denormals: None }, Class::Scalar, &[x]);
        self.bounded(result, bounds)
    }

    pub fn truncate(&mut self, x: Reg) -> Reg {
        let bounds = self.bounds(x, Width::Wide);
        match self.as_immediate(x) {
            Some(number) => self.immediate(number & Width::Word.mask()),
            None if bounds.most <= Width::Word.mask() => x,
            None if bounds.zeros() >= 32 => self.immediate(0),
            None => self.unary(Code::Mov_r32_rm32, x, Bounds::new(bounds.possible, Width::Word.mask())),
        }
    }

    pub fn sign_extend(&mut self, x: Reg) -> Reg {
        let bounds = self.bounds(x, Width::Word);
        match self.as_immediate(x) {
            Some(number) => self.immediate(number as i32 as u64),
            None if bounds.most <= i32::MAX as u64 => x,
            None => self.unary(Code::Movsxd_r64_rm32, x, Bounds::aligned(bounds.zeros(), Width::Wide)),
        }
    }

    /// The low and the high word.
    pub fn split_scalar(&mut self, x: Reg) -> [Reg; 2] {
        let halves = [self.truncate(x), self.scalar_by(Arithmetic::Shr, Width::Wide, x, 32)];
        if halves.iter().all(|&half| self.as_immediate(half).is_none()) {
            self.originals.insert((Change::Join, halves), [x; 2]);
        }
        halves
    }

    pub fn join_scalars(&mut self, halves @ [low, high]: [Reg; 2]) -> Reg {
        if let Some(&[whole, _]) = self.originals.get(&(Change::Join, halves)) {
            return whole;
        }
        let shifted = self.scalar_by(Arithmetic::Shl, Width::Wide, high, 32);
        self.scalar(Arithmetic::Or, Width::Wide, low, shifted)
    }

    pub fn test(&mut self, test: Test, operands: &[Reg]) -> Reg {
        let truth = self.pure(Operation::Test(test), Class::Scalar, operands);
        self.tests.insert(truth, (test, operands.into()));
        self.bounded(truth, Bounds::at_most(1))
    }

    pub fn compare_scalars(&mut self, condition: Condition, width: Width, x: Reg, y: Reg) -> Reg {
        self.test(Test { comparands: Comparands::Scalars(width), condition }, &[x, y])
    }

    /// A test that holds if a scalar truth does.
    pub fn test_of(&mut self, truth: Reg) -> (Test, Regs) {
        let is_set = Test { comparands: Comparands::Scalars(Width::Word), condition: Condition::NotEqual };
        self.tests.get(&truth).cloned().unwrap_or_else(|| (is_set, smallvec![truth, self.immediate(0)]))
    }

    pub fn choose(&mut self, truth: Reg, width: Width, then: Reg, otherwise: Reg) -> Reg {
        let (test, mut operands) = self.test_of(truth);
        operands.extend([then, otherwise]);
        let result = self.pure(Operation::Choose(test), Class::Scalar, &operands);
        self.bounded(result, self.bounds(then, width).either(self.bounds(otherwise, width)))
    }

    /// `x` if it meets `condition` against `y`, and else `y`.
    pub fn extreme(&mut self, condition: Condition, width: Width, x: Reg, y: Reg) -> Reg {
        let truth = self.compare_scalars(condition, width, x, y);
        self.choose(truth, width, x, y)
    }

    pub fn splat(&mut self, width: Width, scalar: Reg) -> Reg {
        if let Some(&[vector, _]) = self.originals.get(&(Change::Splat(width), [scalar; 2])) {
            return vector;
        }
        match (self.as_immediate(scalar), width) {
            (Some(number), Width::Word) => self.repeated(number as u32),
            (Some(number), Width::Wide) => self.repeated_wide(number),
            (None, Width::Word) => {
                let vector = self.pure(Operation::Splat(width), Class::Vector, &[scalar]);
                self.bounded(vector, self.bounds(scalar, width))
            }
            (None, Width::Wide) => self.pure(Operation::Splat(width), Class::Vector, &[scalar]),
        }
    }

    pub fn first_lane(&mut self, width: Width, vector: Reg) -> Reg {
        let moving =
            Vector { length: Length::Chunk, ..Vector::new(width.pick(Mnemonic::Vmovd, Mnemonic::Vmovq)) };
        let scalar = self.instruction(moving.giving(Class::Scalar), &[vector]);
        self.bounded(scalar, width.pick(self.bounds(vector, width), Bounds::unknown(width)))
    }

    /// The value of a vector whose lanes are all the same.
    pub fn each_lane(&mut self, width: Width, vector: Reg) -> Reg {
        let scalar = self.first_lane(width, vector);
        self.originals.insert((Change::Splat(width), [scalar; 2]), [vector; 2]);
        scalar
    }
}
