//! Follows the constants that assembly builds a long branch from, as Tensile's kernels do:
//!
//! ```text
//!     s_getpc_b64 s[20:21]
//!     s_add_i32 s22, DISTANCE, 4
//!     s_cmp_ge_i32 s22, 0
//!     s_cbranch_scc1 forward
//!     s_abs_i32 s22, s22
//!     s_sub_u32 s20, s20, s22
//!     ...
//!     s_setpc_b64 s[20:21]
//! forward:
//!     s_add_u32 s20, s20, s22
//!     ...
//! ```
//!
//! The arm for the other sign leads to an address that need not hold code, so the test is followed too.

use crate::decode::{Class, Format, Instruction, Place, VCC};
use crate::opcode::{Compare, Condition, Jump, Opcode, Scalar, ScalarInteger, ScalarMove};
use anywarp_ir::Relation;
use std::collections::BTreeMap;

#[derive(Clone, Default)]
pub struct Constants {
    /// By scalar register.
    words: BTreeMap<u32, u32>,
    /// Only known after a test of a constant's sign.
    scc: Option<bool>,
}

impl Constants {
    pub fn of(&self, place: Place) -> Option<u32> {
        match place {
            Place::Scalar(register) => self.words.get(&register).copied(),
            Place::Integer(number) => Some(number as u32),
            Place::Literal(bits) => Some(bits),
            _ => None,
        }
    }

    /// Whether a conditional branch is taken, if that is known.
    pub fn takes(&self, branch: &Instruction) -> Option<bool> {
        match branch.opcode() {
            Opcode::BranchIf(Condition::SccClear) => self.scc.map(|scc| !scc),
            Opcode::BranchIf(Condition::SccSet) => self.scc,
            _ => None,
        }
    }

    /// Keeps what `other` agrees with, and says whether anything was lost.
    pub fn meet(&mut self, other: &Constants) -> bool {
        let before = (self.words.len(), self.scc);
        self.words.retain(|register, word| other.words.get(register) == Some(word));
        self.scc = self.scc.filter(|&scc| other.scc == Some(scc));
        (self.words.len(), self.scc) != before
    }

    pub fn step(&mut self, instruction: &Instruction) {
        let (result, scc) = (self.result(instruction), self.sign_test(instruction));
        if !matches!(instruction.row.format, Format::Sopp) {
            self.scc = scc;
        }
        // These write registers that they do not name.
        if matches!(
            instruction.opcode(),
            Opcode::Jump(Jump::Call | Jump::SwapPc) | Opcode::Scalar(Scalar::Move(ScalarMove::ToIndexed))
        ) {
            self.words.clear();
        }
        for operand in &instruction.results {
            let Place::Scalar(first) = operand.place else { continue };
            for register in first..first + operand.data.registers() {
                self.words.remove(&register);
            }
            self.words.extend(result.filter(|_| first < VCC).map(|word| (first, word)));
        }
    }

    fn source(&self, instruction: &Instruction, index: usize) -> Option<u32> {
        self.of(instruction.sources[index].place)
    }

    /// Of the low word.
    fn result(&self, instruction: &Instruction) -> Option<u32> {
        let source = |index| self.source(instruction, index);
        let integer = match instruction.opcode() {
            Opcode::Scalar(Scalar::Move(ScalarMove::Move)) => return source(0),
            Opcode::Scalar(Scalar::Integer(integer)) if instruction.row.data.bits == 32 => integer,
            _ => return None,
        };
        Some(match integer {
            ScalarInteger::Extend if instruction.row.format == Format::Sopk => {
                instruction.immediate() as i16 as u32
            }
            ScalarInteger::Abs => (source(0)? as i32).unsigned_abs(),
            ScalarInteger::Add => source(0)?.wrapping_add(source(1)?),
            ScalarInteger::Sub => source(0)?.wrapping_sub(source(1)?),
            ScalarInteger::Mul => source(0)?.wrapping_mul(source(1)?),
            ScalarInteger::ShiftLeft => source(0)?.wrapping_shl(source(1)?),
            _ => return None,
        })
    }

    fn sign_test(&self, instruction: &Instruction) -> Option<bool> {
        let is_signed = instruction.row.format == Format::Sopc && instruction.row.data.class == Class::Signed;
        let holds: fn(i32) -> bool = match instruction.opcode() {
            _ if !is_signed => return None,
            Opcode::Compare(Compare::Relation(Relation::Lt)) => |number| number < 0,
            Opcode::Compare(Compare::Relation(Relation::Le)) => |number| number <= 0,
            Opcode::Compare(Compare::Relation(Relation::Gt)) => |number| number > 0,
            Opcode::Compare(Compare::Relation(Relation::Ge)) => |number| number >= 0,
            _ => return None,
        };
        let number = self.source(instruction, 0)? as i32;
        (instruction.sources[1].place == Place::Integer(0)).then(|| holds(number))
    }
}
