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

use crate::decode::{Format, Instruction, Place, VCC};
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
        match branch.stem() {
            "cbranch_scc0" => self.scc.map(|scc| !scc),
            "cbranch_scc1" => self.scc,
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
        if matches!(instruction.stem(), "call" | "swappc" | "movreld") {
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
        Some(match instruction.row.name.as_str() {
            "s_mov_b32" | "s_mov_b64" => source(0)?,
            "s_movk_i32" => instruction.immediate() as i16 as u32,
            "s_abs_i32" => (source(0)? as i32).unsigned_abs(),
            "s_add_i32" | "s_add_u32" => source(0)?.wrapping_add(source(1)?),
            "s_sub_i32" | "s_sub_u32" => source(0)?.wrapping_sub(source(1)?),
            "s_mul_i32" => source(0)?.wrapping_mul(source(1)?),
            "s_lshl_b32" => source(0)?.wrapping_shl(source(1)?),
            _ => return None,
        })
    }

    fn sign_test(&self, instruction: &Instruction) -> Option<bool> {
        let holds: fn(i32) -> bool = match instruction.row.name.as_str() {
            "s_cmp_lt_i32" => |number| number < 0,
            "s_cmp_le_i32" => |number| number <= 0,
            "s_cmp_gt_i32" => |number| number > 0,
            "s_cmp_ge_i32" => |number| number >= 0,
            _ => return None,
        };
        let number = self.source(instruction, 0)? as i32;
        (instruction.sources[1].place == Place::Integer(0)).then(|| holds(number))
    }
}
