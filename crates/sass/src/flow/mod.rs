//! Finds the instructions that can run, and where each can go. Whatever else the file holds is never decoded.

mod stack;
mod tables;

use crate::decode::{Instruction, Kind, Opcode};
use crate::{Binary, MAX_CODE_BYTES};
use anywarp_ir::{Error, Result};
use stack::{Stack, Stacks};
use std::collections::{BTreeMap, BTreeSet};

/// Code that several routines or stacks reach is visited for each. This many visits for each instruction is far above what compilers cause.
const MAX_VISITS: usize = 32;

/// The shader's own code, or a function that it calls.
#[derive(Default)]
pub struct Routine {
    pub entry: u32,
    pub instructions: BTreeMap<u32, Instruction>,
    /// The entry and the targets of jumps.
    pub labels: BTreeSet<u32>,
    /// The offset that each push, branch and call names.
    pub targets: BTreeMap<u32, u32>,
    /// For each pop, the pushes whose entry it may take.
    pub pushes: BTreeMap<u32, BTreeSet<u32>>,
    /// Where lanes meet again, but for some that left by another way: the targets of pushes that a pop can drop.
    pub deserted: BTreeSet<u32>,
    /// Whether lanes can leave a barrier register's set.
    pub has_break: bool,
    /// For each indirect branch, the values that its register may have, and where each leads.
    pub tables: BTreeMap<u32, BTreeMap<u32, u32>>,
}

impl Instruction {
    pub fn next_offset(&self) -> u32 {
        self.family.first_instruction(self.offset + self.family.instruction_bytes())
    }

    /// Such an instruction has a second guard as its first operand.
    pub fn is_jump(&self) -> bool {
        matches!(self.opcode(), Opcode::Bra | Opcode::Brx | Opcode::Ret | Opcode::Exit | Opcode::Pop(_))
    }

    /// Whether a jump or a call can be taken.
    pub fn may_jump(&self) -> bool {
        !self.guard.is_false() && !self.operands[0].is_false()
    }

    pub fn may_continue(&self) -> bool {
        !(self.is_jump() && self.guard.is_true() && self.operands[0].is_true())
    }

    pub fn target(&self) -> Option<i64> {
        self.operands
            .iter()
            .find_map(|operand| if let Kind::Target(target) = operand.kind { Some(target) } else { None })
    }

    /// Puts the instruction and its place before a problem.
    pub fn refused(&self, error: Error) -> Error {
        Error {
            cause: Some(format!("{}: {error}", self.row.mnemonic)),
            message: format!("`{self}` at {:#x} ({}): {error}", self.offset, self.hex()),
            ..error
        }
    }
}

impl Binary {
    /// The shader's own code comes first.
    pub(crate) fn explore(&self) -> Result<Vec<Routine>> {
        if self.code.len() > MAX_CODE_BYTES {
            let size = self.code.len();
            return Err(Error::limit(format!("{size} bytes of code are over the limit of {MAX_CODE_BYTES}")));
        }
        let mut visits_left = MAX_VISITS * (self.instruction_count() + 1);
        let mut routines = vec![self.explore_from(self.setup.family.first_instruction(0), &mut visits_left)?];
        let (mut done, mut callees) = (0, BTreeSet::new());
        while let Some(caller) = routines.get(done) {
            let calls = caller.instructions.values().filter(|inst| inst.opcode() == Opcode::Call);
            let entries = calls.filter_map(|call| caller.targets.get(&call.offset).copied());
            for entry in entries.filter(|&entry| callees.insert(entry)).collect::<Vec<_>>() {
                routines.push(self.explore_from(entry, &mut visits_left)?);
            }
            done += 1;
        }
        Ok(routines)
    }

    fn explore_from(&self, entry: u32, visits_left: &mut usize) -> Result<Routine> {
        let mut routine = Routine { entry, labels: BTreeSet::from([entry]), ..Routine::default() };
        let mut stacks = Stacks::default();
        // Lowest first, so that an error names the first instruction at fault.
        let (mut pending, mut seen) = (BTreeSet::from([(entry, Stack::EMPTY)]), BTreeSet::new());
        while let Some(state @ (offset, stack)) = pending.pop_first() {
            if !seen.insert(state) {
                continue;
            }
            *visits_left = visits_left.checked_sub(1).ok_or_else(|| {
                Error::limit(format!("the code at {offset:#x} is reached through too many calls and pushes"))
            })?;
            let inst =
                routine.instructions.remove(&offset).map_or_else(|| self.instruction_at(offset), Ok)?;
            let (jumps, after) = self.follow(&inst, stack, &mut stacks, &mut routine)?;
            routine.has_break |= inst.opcode() == Opcode::Break;
            routine.labels.extend(jumps.iter().map(|&(target, _)| target));
            pending.extend(jumps);
            pending.extend(inst.may_continue().then(|| (inst.next_offset(), after)));
            routine.instructions.insert(offset, inst);
        }
        stacks.check(&routine)?;
        Ok(routine)
    }

    /// Notes what `inst` names. Gives where it can jump with which stack, and the stack with which it goes on.
    fn follow(
        &self,
        inst: &Instruction,
        stack: Stack,
        stacks: &mut Stacks,
        routine: &mut Routine,
    ) -> Result<(Vec<(u32, Stack)>, Stack)> {
        let target = inst.target().filter(|_| inst.opcode() != Opcode::Brx);
        let target = target.map(|target| self.checked_target(inst, target)).transpose()?;
        routine.targets.extend(target.map(|target| (inst.offset, target)));
        let jumps = match inst.opcode() {
            Opcode::Push(token) => return Ok((Vec::new(), stacks.push(stack, token, inst)?)),
            _ if !inst.is_jump() || !inst.may_jump() => Vec::new(),
            Opcode::Pop(token) => {
                let (push, below) = stacks.pop(stack, token, inst, routine)?;
                routine.pushes.entry(inst.offset).or_default().insert(push);
                vec![(routine.targets[&push], below)]
            }
            Opcode::Brx => {
                let table = self.jump_table(inst, routine).map_err(|error| inst.refused(error))?;
                let jumps = table.values().map(|&target| (target, stack)).collect();
                routine.tables.insert(inst.offset, table);
                jumps
            }
            _ => target.map(|target| (target, stack)).into_iter().collect(),
        };
        Ok((jumps, stack))
    }

    fn instruction_at(&self, offset: u32) -> Result<Instruction> {
        let family = self.setup.family;
        if let Some(word) = family.word_at(&self.code, offset) {
            return family.decode(word, offset);
        }
        Err(Error::malformed(match self.code.len().saturating_sub(offset as usize) {
            _ if self.code.is_empty() => "the code is empty".to_owned(),
            0 => format!("the code is truncated: execution runs past its end at {offset:#x} without an EXIT"),
            bytes => format!(
                "the code is truncated: the instruction at {offset:#x} has {bytes} of its {} bytes",
                family.instruction_bytes()
            ),
        }))
    }

    fn checked_target(&self, inst: &Instruction, target: i64) -> Result<u32> {
        let problem = if !(0..self.code.len() as i64).contains(&target) {
            format!("outside the code, which ends at {:#x}; is the file truncated?", self.code.len())
        } else if target % i64::from(inst.family.instruction_bytes()) != 0 {
            "in the middle of an instruction".to_owned()
        } else {
            return Ok(inst.family.first_instruction(target as u32));
        };
        Err(Error::malformed(format!("the branch target of `{inst}` at {:#x} is {problem}", inst.offset)))
    }
}
