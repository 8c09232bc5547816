//! Maxwell's pushes and pops. `flow` has paired them, so a pop is a jump that also rejoins the lanes of its push.

use super::Lifter;
use crate::decode::Opcode;
use crate::flow::Routine;
use anywarp_ir::*;
use std::collections::BTreeMap;

pub struct StackState {
    /// For each push, the companions at that time.
    companions: BTreeMap<u32, Variable>,
    /// For each pop with several pushes, the offset of the latest.
    latest: BTreeMap<u32, Variable>,
    /// For each push, those of `latest` that it sets.
    marks: BTreeMap<u32, Vec<Variable>>,
}

impl StackState {
    /// Its variables are set in the current block.
    pub fn new(b: &Builder, routine: &Routine) -> Self {
        let variable = || {
            let variable = b.new_variable(Type::I32);
            b.set(variable, 0);
            variable
        };
        let pushes = routine.instructions.values().filter(|inst| matches!(inst.opcode(), Opcode::Push(_)));
        let companions = pushes.map(|push| (push.offset, variable())).collect();
        let mut state = StackState { companions, latest: BTreeMap::new(), marks: BTreeMap::new() };
        for (&pop, pushes) in routine.pushes.iter().filter(|(_, pushes)| pushes.len() > 1) {
            let latest = variable();
            state.latest.insert(pop, latest);
            pushes.iter().for_each(|&push| state.marks.entry(push).or_default().push(latest));
        }
        state
    }
}

impl Lifter<'_, '_> {
    pub fn push(&self) -> Result<()> {
        let (state, offset) = (&self.kernel.stack, self.inst.offset);
        self.b.set(state.companions[&offset], self.companions());
        state.marks.get(&offset).into_iter().flatten().for_each(|&latest| self.b.set(latest, offset));
        Ok(())
    }

    pub fn pop(&self) {
        let (b, kernel, offset) = (self.b, self.kernel, self.inst.offset);
        let mut pushes = kernel.routine.pushes[&offset].iter().peekable();
        while let Some(push) = pushes.next() {
            b.set(kernel.companions, b.get(kernel.stack.companions[push]));
            let target = kernel.routine.targets[push];
            match pushes.peek() {
                Some(_) => self.leave_if(b.eq(b.get(kernel.stack.latest[&offset]), *push), target),
                None => b.jump(kernel.blocks[&target]),
            }
        }
    }
}
