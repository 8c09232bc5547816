//! Finds where an indirect branch can go. Compilers make a `switch` into a table of offsets in bank 1:
//!
//! ```text
//! IMNMX.U32 R0, R0, 0x3, PT      the last index
//! SHL       R0, R0, 0x2
//! LDC       R0, c[0x1][R0+0x10]
//! BRX       R0, -0x98
//! ```
//!
//! This only guesses the targets. The lifted branch compares its register with each, and traps if none fits.

use super::Routine;
use crate::Binary;
use crate::decode::{Bank, Instruction, Kind, Opcode};
use anywarp_ir::{Error, Result};
use std::collections::BTreeMap;

const TABLE_BANK: u8 = 1;
/// How many instructions may lie between two of those above.
const REACH: usize = 64;

/// The nearest instruction before `user` that has `register` as its destination.
fn producer<'r>(routine: &'r Routine, user: &Instruction, register: Kind) -> Option<&'r Instruction> {
    let earlier = routine.instructions.range(..user.offset).rev().take(REACH);
    earlier
        .map(|(_, inst)| inst)
        .find(|inst| inst.operands.first().is_some_and(|first| first.kind == register))
}

/// The number of entries, if the index is clamped as above.
fn length(routine: &Routine, load: &Instruction, index: Kind) -> Option<usize> {
    let source = |inst: &Instruction| inst.operands.get(1).map(|operand| operand.kind);
    let scaling = producer(routine, load, index)?;
    let clamp = producer(routine, scaling, source(scaling)?).filter(|inst| inst.opcode() == Opcode::Imnmx)?;
    if let Kind::Immediate(last) = clamp.operands[2].kind { Some(last as usize + 1) } else { None }
}

impl Binary {
    /// Each value that the branch's register may have, and where it leads.
    pub(super) fn jump_table(&self, branch: &Instruction, routine: &Routine) -> Result<BTreeMap<u32, u32>> {
        let load =
            producer(routine, branch, branch.operands[1].kind).filter(|inst| inst.opcode() == Opcode::Ldc);
        let Some((load, Kind::Constant { bank: Bank::Bound(TABLE_BANK), index, offset })) =
            load.map(|load| (load, load.operands[1].kind))
        else {
            return Err(Error::unsupported("its target does not come from a table in bank 1"));
        };
        let length = index.map_or(Some(1), |index| length(routine, load, Kind::Register(index)));
        let bytes = usize::try_from(offset).ok().and_then(|start| self.setup.tables.get(start..));
        let values = bytes.unwrap_or_default().as_chunks().0.iter().map(|&bytes| i32::from_le_bytes(bytes));
        if values.len() < length.unwrap_or(1) {
            return Err(Error::unsupported("its table is not in the job's `c1`, which holds bank 1 in hex"));
        }
        let base = branch.target().unwrap_or_default();
        let entry = |value: i32| Ok((value as u32, self.checked_target(branch, base + i64::from(value))?));
        match length {
            Some(length) => values.take(length).map(entry).collect(),
            // Other data may follow the table.
            None => Ok(values.map(entry).map_while(Result::ok).collect()),
        }
    }
}
