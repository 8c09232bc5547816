//! Maxwell's reconvergence stack, followed ahead of time so that each pop becomes a jump.
//!
//! ```text
//!      SSY done        pushes (Sync, done)
//! @P0  BRA else
//!      SYNC            pops it, and so is a jump to done
//! else:
//!      SYNC            the same
//! done:
//! ```

use super::Routine;
use crate::decode::{Instruction, Token};
use anywarp_ir::{Error, Result};
use std::collections::BTreeMap;

/// The hardware's own stack spills to memory, but no shader nests nearly so deep.
const MAX_DEPTH: usize = 256;

/// Equal stacks have one number.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stack(Option<usize>);

impl Stack {
    pub const EMPTY: Stack = Stack(None);
}

#[derive(Clone, Copy)]
struct Entry {
    token: Token,
    /// The offset of the instruction that made it.
    push: u32,
    below: Stack,
}

#[derive(Default)]
pub struct Stacks {
    tops: Vec<Entry>,
    numbers: BTreeMap<(Stack, u32), Stack>,
}

impl Stacks {
    /// From the top down.
    fn entries(&self, stack: Stack) -> impl Iterator<Item = Entry> {
        let top = |stack: Stack| stack.0.map(|index| self.tops[index]);
        std::iter::successors(top(stack), move |entry| top(entry.below))
    }

    pub fn push(&mut self, below: Stack, token: Token, inst: &Instruction) -> Result<Stack> {
        if self.entries(below).any(|entry| entry.push == inst.offset) {
            return Err(inst.refused(Error::unsupported("a loop pushes it again before it is popped")));
        }
        if self.entries(below).count() == MAX_DEPTH {
            return Err(inst.refused(Error::limit(format!("more than {MAX_DEPTH} pushes are nested"))));
        }
        Ok(*self.numbers.entry((below, inst.offset)).or_insert_with(|| {
            self.tops.push(Entry { token, push: inst.offset, below });
            Stack(Some(self.tops.len() - 1))
        }))
    }

    /// Drops all entries down to the latest of this kind. Gives the push that made it, and what is left.
    pub fn pop(
        &self,
        stack: Stack,
        token: Token,
        inst: &Instruction,
        routine: &mut Routine,
    ) -> Result<(u32, Stack)> {
        let dropped = self.entries(stack).take_while(|entry| entry.token != token);
        routine.deserted.extend(dropped.map(|entry| routine.targets[&entry.push]));
        let entry = self.entries(stack).find(|entry| entry.token == token);
        let entry =
            entry.ok_or_else(|| inst.refused(Error::malformed("nothing was pushed for it to pop")))?;
        Ok((entry.push, entry.below))
    }

    /// A pop with several pushes is lifted as a jump to the target of the one that ran last. That one is still on the
    /// stack only if no two of them are ever there together.
    pub fn check(&self, routine: &Routine) -> Result<()> {
        for (pop, pushes) in routine.pushes.iter().filter(|(_, pushes)| pushes.len() > 1) {
            let mut own = self.tops.iter().filter(|entry| pushes.contains(&entry.push));
            if own.any(|top| self.entries(top.below).any(|entry| pushes.contains(&entry.push))) {
                let problem = Error::unsupported("it serves two pushes, of which one lies inside the other");
                return Err(routine.instructions[pop].refused(problem));
            }
        }
        Ok(())
    }
}
