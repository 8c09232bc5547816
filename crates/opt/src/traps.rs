//! Turns `halt` and `trap` into what every back end has.
//!
//! A thread keeps its first trap in a register, and stores it to the trap word as it exits. So a check costs no branch.
//!
//! ```text
//! trap.guest if %c @0x40    becomes    %word = select (%c and %word == 0), 0x41, %word
//! exit                                 store.global (trap address), %word if %word != 0
//!                                      exit
//! ```

use crate::rewrite::remove_ops;
use crate::{promote_variables, rewrite};
use anywarp_ir::analysis::Cfg;
use anywarp_ir::*;

/// In a kernel, a `halt` is an exit.
pub fn lower_halts(kernel: &mut Function) {
    for block in Cfg::reachable(kernel) {
        let halt = kernel.block_instructions(block).position(|inst| inst.op == Op::Halt);
        if let Some(index) = halt {
            kernel.blocks[block].insts.truncate(index);
            kernel.blocks[block].terminator = Terminator::Exit;
        }
    }
}

/// For code that cannot fail.
pub fn remove_traps(kernel: &mut Function) {
    remove_ops(kernel, |op| matches!(op, Op::Trap(_)));
}

/// The kernel has no calls or halts, and its convention [allows traps](Convention::allow_traps) if it has any.
pub fn lower_traps(kernel: &mut Function) -> Result<()> {
    if !kernel.instructions().any(|inst| matches!(inst.op, Op::Trap(_))) {
        return Ok(());
    }
    let address =
        kernel.convention.trap_address().ok_or_else(|| Error::bug("a trap has nowhere to report to"))?;
    let first_trap = kernel.variables.push(Type::I32);
    let none = kernel.constant(Type::I32, 0);
    let reset = kernel.new_inst(Op::Set(first_trap), Values::from_slice(&[none]), None, None);
    kernel.blocks[kernel.entry].insts.insert(0, reset);
    rewrite(kernel, |b, inst| {
        let Op::Trap(reason) = inst.op else { return None };
        let flag = match reason {
            TrapReason::Guest => 0,
            TrapReason::StackOverflow => TRAP_STACK_OVERFLOW,
            TrapReason::Assertion => TRAP_ASSERTION,
        };
        let word = flag | inst.origin.unwrap_or(0).wrapping_add(1).max(1);
        let earlier = b.get(first_trap);
        let is_first = b.and(inst.guard.unwrap_or(b.boolean(true)), b.eq(earlier, 0));
        b.set(first_trap, b.select(is_first, word, earlier));
        Some(Values::new())
    });

    let exits = Cfg::reachable(kernel)
        .into_iter()
        .filter(|&block| matches!(kernel.blocks[block].terminator, Terminator::Exit));
    let exits: Vec<Block> = exits.collect();
    let report = kernel.new_block();
    for block in exits {
        kernel.blocks[block].terminator = Terminator::Jump(report.into());
    }
    let b = Builder::new(kernel, report);
    let word = b.get(first_trap);
    let place = b.read_hidden(address);
    b.guarded(b.ne(word, 0), || b.store(Access::new(Space::Global, Size::B4, Order::Plain), place, word));
    promote_variables(kernel);
    Ok(())
}
