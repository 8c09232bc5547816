//! Finds the instructions that can run. Whatever else the file holds is never decoded.

use crate::decode::{Instruction, Kind, Opcode, decode, word_at};
use crate::{Binary, INSTRUCTION_BYTES, MAX_CODE_BYTES};
use anywarp_ir::{Error, Result};
use std::collections::{BTreeMap, BTreeSet};

pub struct Flow {
    pub instructions: BTreeMap<u32, Instruction>,
    /// Offset 0 and the targets of branches.
    pub entries: BTreeSet<u32>,
}

impl Instruction {
    pub fn next_offset(&self) -> u32 {
        self.offset + INSTRUCTION_BYTES
    }

    pub fn is_jump(&self) -> bool {
        matches!(self.opcode(), Opcode::Bra | Opcode::BraU | Opcode::Exit)
    }

    pub fn may_jump(&self) -> bool {
        self.is_jump() && !self.guard.is_false() && !self.operands[0].is_false()
    }

    pub fn may_continue(&self) -> bool {
        !(self.is_jump() && self.guard.is_true() && self.operands[0].is_true())
    }

    pub fn target(&self) -> Option<i64> {
        self.operands
            .iter()
            .find_map(|operand| if let Kind::Target(target) = operand.kind { Some(target) } else { None })
    }
}

impl Binary {
    pub(crate) fn explore(&self) -> Result<Flow> {
        let code = &self.code[..];
        if code.len() > MAX_CODE_BYTES {
            return Err(Error::limit(format!(
                "{} bytes of code are over the limit of {MAX_CODE_BYTES}",
                code.len()
            )));
        }
        let mut flow = Flow { instructions: BTreeMap::new(), entries: BTreeSet::from([0]) };
        // Lowest first, so that an error names the first instruction at fault.
        let mut pending = flow.entries.clone();
        while let Some(offset) = pending.pop_first() {
            if flow.instructions.contains_key(&offset) {
                continue;
            }
            let instruction = decode(
                word_at(code, offset).ok_or_else(|| truncated(code, offset))?,
                offset,
                self.setup.family,
            )?;
            if let Some(target) = instruction.target() {
                let target = checked_target(code, &instruction, target)?;
                if instruction.may_jump() {
                    flow.entries.insert(target);
                    pending.insert(target);
                }
            }
            pending.extend(instruction.may_continue().then(|| instruction.next_offset()));
            flow.instructions.insert(offset, instruction);
        }
        Ok(flow)
    }
}

fn truncated(code: &[u8], offset: u32) -> Error {
    Error::malformed(match code.len() - offset as usize {
        _ if code.is_empty() => "the code is empty".to_owned(),
        0 => format!("the code is truncated: execution runs past its end at {offset:#x} without an EXIT"),
        bytes => format!(
            "the code is truncated: the instruction at {offset:#x} has {bytes} of its {INSTRUCTION_BYTES} bytes"
        ),
    })
}

fn checked_target(code: &[u8], instruction: &Instruction, target: i64) -> Result<u32> {
    let problem = if !(0..code.len() as i64).contains(&target) {
        format!("outside the code, which ends at {:#x}; is the file truncated?", code.len())
    } else if target % i64::from(INSTRUCTION_BYTES) != 0 {
        "in the middle of an instruction".to_owned()
    } else {
        return Ok(target as u32);
    };
    Err(Error::malformed(format!(
        "the branch target of `{instruction}` at {:#x} is {problem}",
        instruction.offset
    )))
}
