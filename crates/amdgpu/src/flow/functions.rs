//! Which code belongs to a function, and whether it returns.

use super::{Flow, Transfer, transfer};
use crate::decode::Instruction;
use std::collections::BTreeMap;

impl Flow<'_> {
    /// Whether the code object has a function's symbol there. A jump to one is a tail call.
    pub fn is_function(&self, address: u32) -> bool {
        self.object.functions.contains_key(&address)
    }

    pub fn may_return(&self, entry: u32) -> bool {
        self.returning.contains(&entry)
    }

    pub fn may_return_indirectly(&self) -> bool {
        !self.pointed_to.is_disjoint(&self.returning)
    }

    /// The address of a trap, if the function at `entry` can end in no other way.
    pub fn sure_trap(&self, entry: u32, kernel: u32) -> Option<u32> {
        let find = |function: u32, kind: Transfer| {
            let mut body = self.body(function).into_iter();
            body.find(|&(address, inst)| transfer(inst, address) == kind).map(|(address, _)| address)
        };
        if self.may_return(entry) {
            return None;
        }
        let trap = find(entry, Transfer::Trap)?;
        let may_exit = self
            .entries
            .iter()
            .any(|&function| function != kernel && find(function, Transfer::Exit).is_some());
        (!may_exit).then_some(trap)
    }

    /// The instructions of the function at `entry`, without its callees.
    pub(super) fn body(&self, entry: u32) -> BTreeMap<u32, &Instruction> {
        let mut body = BTreeMap::new();
        let mut pending = vec![entry];
        while let Some(address) = pending.pop() {
            let Some(Ok(inst)) = self.instructions.get(&address) else { continue };
            if body.insert(address, inst).is_some() {
                continue;
            }
            let next = address + inst.bytes;
            match transfer(inst, address) {
                Transfer::Onward => pending.push(next),
                Transfer::Jump(target) => pending.push(target),
                Transfer::Branch(target) => pending.extend([target, next]),
                Transfer::Call(callee) => pending.extend(self.may_return(callee).then_some(next)),
                Transfer::CallIndirect => pending.extend(self.callee_may_return(address).then_some(next)),
                Transfer::JumpIndirect => {
                    pending.extend(self.guess(address).filter(|&target| !self.is_function(target)))
                }
                Transfer::Exit | Transfer::Trap => {}
            }
        }
        body
    }

    fn callee_may_return(&self, call: u32) -> bool {
        self.guess(call).map_or_else(|| self.may_return_indirectly(), |callee| self.may_return(callee))
    }

    /// Starts from none, since a function may only return after a call to another.
    pub(super) fn find_returning(&mut self) {
        let mut undecided: Vec<u32> = self.entries.iter().copied().collect();
        loop {
            let before = undecided.len();
            undecided.retain(|&entry| {
                let leaves = |(address, inst): (u32, &Instruction)| {
                    transfer(inst, address) == Transfer::JumpIndirect
                        && self.guess(address).is_none_or(|target| self.may_return(target))
                };
                let returns = self.body(entry).into_iter().any(leaves);
                self.returning.extend(returns.then_some(entry));
                !returns
            });
            if undecided.len() == before {
                return;
            }
            // Callees may lie before their callers or after them.
            undecided.reverse();
        }
    }
}
