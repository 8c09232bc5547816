//! From decoded instructions to IR. Each register is a variable, and each family has a file.
//!
//! Uniform registers are lifted like the others, one for each lane: compilers write them only where
//! the whole warp runs together.

mod atomic;
mod attribute;
mod bits;
mod control;
mod convert;
mod dispatch;
mod flagged_sums;
mod flags;
mod float;
mod integer;
mod matrix;
mod memory;
mod operands;
mod pixel;
mod predicates;
mod reconvergence;
mod stack;
mod surface;
mod texture;
mod warp;

use crate::Binary;
use crate::decode::{File, Instruction, Register};
use crate::flow::Routine;
use anywarp_ir::*;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

const WARP_WIDTH: u32 = 32;

/// What lives as long as one routine is being lifted.
struct ShaderLifter<'f> {
    b: Builder<'f>,
    binary: &'f Binary,
    routine: &'f Routine,
    /// The function for each routine's entry.
    callees: &'f BTreeMap<u32, FunctionId>,
    /// The blocks that branches go to, by offset.
    blocks: BTreeMap<u32, Block>,
    /// The registers that any routine so far has used.
    used: &'f RefCell<BTreeSet<Variable>>,
    /// The lanes that this one has not parted from; see `control.rs`.
    companions: Variable,
    stack: stack::StackState,
}

/// One instruction being lifted. Its functions read all sources before they write a result.
struct Lifter<'k, 'f> {
    kernel: &'k ShaderLifter<'f>,
    b: &'k Builder<'f>,
    inst: &'k Instruction,
    /// Lanes in which this is false keep their registers.
    guard: Value,
}

impl Binary {
    /// The caller sets a kernel's workgroup size and its amounts of memory.
    pub fn lift(&self, name: &str) -> Result<Module> {
        let mut kernel = Function::new(name, WARP_WIDTH);
        kernel.nans = Nans::AllOnes;
        if let Some(header) = &self.header {
            (kernel.stage, kernel.local_bytes) = (header.stage, header.local_bytes());
            kernel.modes = header.modes(self.setup.modes.clone())?;
        }
        let (routines, mut module) = (self.explore()?, Module::from(kernel));
        let mut callees = BTreeMap::new();
        for routine in &routines[1..] {
            let callee = module.kernel.new_callee(&format!("{:#x}", routine.entry), Signature::default());
            callees.insert(routine.entry, module.functions.push(callee));
        }
        // The kernel comes last, since it clears the registers of all.
        let used = RefCell::default();
        for (function, routine) in module.functions.values_mut().zip(&routines[1..]) {
            self.lift_routine(function, routine, &callees, &used)?;
            module.kernel.modes.sample_shading |= function.modes.sample_shading;
        }
        self.lift_routine(&mut module.kernel, &routines[0], &callees, &used)?;
        if !callees.is_empty() {
            anywarp_opt::pass_in_registers(&mut module, all_registers().count() + 1, &SecondaryMap::new());
        }
        reconvergence::check_branches(&module, &routines)?;
        Ok(module)
    }

    fn lift_routine(
        &self,
        function: &mut Function,
        routine: &Routine,
        callees: &BTreeMap<u32, FunctionId>,
        used: &RefCell<BTreeSet<Variable>>,
    ) -> Result<()> {
        let entry = function.entry;
        let b = Builder::new(function, entry);
        // Every function numbers the registers and the companions alike.
        all_registers().for_each(|register| _ = b.new_variable(register.ty()));
        let companions = b.new_variable(Type::I32);
        let blocks = routine.labels.iter().map(|&offset| (offset, b.new_block())).collect();
        let stack = stack::StackState::new(&b, routine);
        let lifter = ShaderLifter { b, binary: self, routine, callees, blocks, used, companions, stack };
        let b = &lifter.b;

        let mut homes = BTreeMap::new();
        for inst in routine.instructions.values() {
            if let Some(&block) = lifter.blocks.get(&inst.offset) {
                // After an unconditional jump this is a block that nothing reaches.
                if b.block() != entry {
                    b.jump(block);
                }
                b.switch_to(block);
            }
            homes.insert(inst.offset, b.block());
            lifter.lift(inst).map_err(|error| inst.refused(error))?;
        }
        b.switch_to(entry);
        lifter.start();
        drop(lifter);
        reconvergence::check_loops(function, routine, &homes)
    }
}

/// In the order of their variables.
fn all_registers() -> impl Iterator<Item = Register> {
    File::ALL.into_iter().flat_map(|file| (0..file.sink()).map(move |index| Register { file, index }))
}

impl<'f> ShaderLifter<'f> {
    fn variable(&self, register: Register) -> Variable {
        let earlier = File::ALL.into_iter().take_while(|&file| file != register.file);
        let first: usize = earlier.map(|file| usize::from(file.sink())).sum();
        let variable = Variable::new(first + usize::from(register.index));
        self.used.borrow_mut().insert(variable);
        variable
    }

    fn lifter<'k>(&'k self, inst: &'k Instruction) -> Lifter<'k, 'f> {
        Lifter { kernel: self, b: &self.b, inst, guard: self.b.boolean(true) }
    }

    /// In a kernel, registers start as 0 and predicates as false.
    fn start(&self) {
        let (b, entry) = (&self.b, self.routine.entry);
        b.set_origin(None);
        if b.function().is_kernel() {
            self.used.borrow().iter().for_each(|&register| b.set(register, 0));
            b.set(self.companions, u32::MAX);
            let start = self.lifter(&self.routine.instructions[&entry]);
            if start.stage() != Stage::Geometry {
                start.write_defaults();
            }
        }
        b.jump(self.blocks[&entry]);
    }

    fn lift(&self, inst: &Instruction) -> Result<()> {
        let b = &self.b;
        b.set_origin(Some(inst.offset));
        let mut lifter = self.lifter(inst);
        if self.routine.deserted.contains(&inst.offset) {
            lifter.forget_absent_lanes();
        }
        lifter.guard = lifter.condition(inst.guard)?;
        b.guarded(lifter.guard, || lifter.dispatch())
    }
}

impl Lifter<'_, '_> {
    fn stage(&self) -> Stage {
        self.b.function().stage
    }
}
