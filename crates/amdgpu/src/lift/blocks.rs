//! Lays one function's code out as blocks.

use super::calls::{Callee, Callees};
use super::control::Mode;
use super::stack::Stack;
use super::{Context, Lifter};
use crate::decode::Instruction;
use crate::flow::{Flow, Transfer, is_return, transfer};
use crate::opcode::{Condition, Opcode};
use anywarp_ir::*;
use rustc_hash::FxHashMap;
use std::cell::Cell;

/// Of a kernel with its functions.
const MAX_INSTRUCTIONS: usize = 2_000_000;

/// An instruction under one float mode.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Site {
    address: u32,
    mode: Mode,
}

/// What is carried from one function to the next.
pub struct Progress {
    pub callees: Callees,
    pub lifted: usize,
}

struct Layout<'a, 'f> {
    context: &'a Context<'a, 'f>,
    flow: &'a Flow<'a>,
    stack: &'a Stack,
    progress: &'a mut Progress,
    blocks: FxHashMap<Site, Block>,
    pending: Vec<Site>,
}

pub fn lift_blocks<'a>(
    context: &'a Context<'a, '_>,
    flow: &'a Flow,
    stack: &'a Stack,
    progress: &'a mut Progress,
    entry: u32,
) -> Result<()> {
    let mut layout =
        Layout { context, flow, stack, progress, blocks: FxHashMap::default(), pending: Vec::new() };
    context.b.jump(layout.block(Site { address: entry, mode: context.entry_mode }));
    while let Some(site) = layout.pending.pop() {
        layout.lift_block(site)?;
    }
    Ok(())
}

impl Layout<'_, '_> {
    fn block(&mut self, site: Site) -> Block {
        *self.blocks.entry(site).or_insert_with(|| {
            self.pending.push(site);
            self.context.b.new_block()
        })
    }

    fn lift_block(&mut self, mut site: Site) -> Result<()> {
        let (context, stack) = (self.context, self.stack);
        let mode = &Cell::new(site.mode);
        context.b.switch_to(self.blocks[&site]);
        context.registers.forget();
        loop {
            self.progress.lifted += 1;
            if self.progress.lifted > MAX_INSTRUCTIONS {
                return Err(Error::limit(format!("it has more than {MAX_INSTRUCTIONS} instructions")));
            }
            let address = site.address;
            let inst = self.flow.instruction(address)?;
            context.b.set_origin(Some(address));
            let lifter = Lifter { b: context.b, r: &context.registers, context, stack, inst, address, mode };
            let goes_on = self.step(lifter, site).map_err(|error| at(error, inst, address))?;
            if !goes_on {
                return Ok(());
            }
            site = Site { address: address + inst.bytes, mode: mode.get() };
            if self.flow.is_leader(site.address) {
                context.b.jump(self.block(site));
                return Ok(());
            }
        }
    }

    /// Says whether the block goes on with the next instruction.
    fn step(&mut self, lifter: Lifter, site: Site) -> Result<bool> {
        let (b, inst) = (lifter.b, lifter.inst);
        let to = |address| Site { address, ..site };
        let next = site.address + inst.bytes;
        match transfer(inst, site.address) {
            Transfer::Onward => return lifter.lift().map(|()| true),
            Transfer::Call(entry) => return self.call(lifter, Callee::Direct(entry)),
            Transfer::CallIndirect => return self.call(lifter, self.checked_guess(lifter)),
            Transfer::Jump(target) => b.jump(self.block(to(target))),
            Transfer::Branch(target) if let Some(is_taken) = self.flow.outcome(site.address) => {
                b.trap_if(b.xor(lifter.branch_condition()?, is_taken), TrapReason::Guest);
                b.jump(self.block(to(if is_taken { target } else { next })))
            }
            Transfer::Branch(target) => {
                b.branch(self.wave_condition(lifter)?, self.block(to(target)), self.block(to(next)))
            }
            Transfer::JumpIndirect => match self.checked_guess(lifter) {
                Callee::Direct(target) if !self.flow.is_function(target) => b.jump(self.block(to(target))),
                callee @ Callee::Direct(_) => {
                    lifter.tail_call(self.flow, &mut self.progress.callees, callee)?
                }
                Callee::Indirect(destination) => self.return_or_tail_call(lifter, destination)?,
            },
            Transfer::Exit => b.end_thread(),
            Transfer::Trap => {
                b.trap(TrapReason::Guest);
                b.end_thread();
            }
        }
        Ok(false)
    }

    /// A scalar register that came through a call is not seen to be uniform, so there a branch on SCC votes.
    fn wave_condition(&self, lifter: Lifter) -> Result<Value> {
        let condition = lifter.branch_condition()?;
        let tests_scc =
            matches!(lifter.inst.opcode(), Opcode::BranchIf(Condition::SccClear | Condition::SccSet));
        Ok(if tests_scc && self.flow.entries.len() > 1 { lifter.r.any(condition) } else { condition })
    }

    /// Where an indirect transfer leads. If that was guessed, the code checks the guess.
    fn checked_guess(&self, lifter: Lifter) -> Callee {
        let destination = lifter.destination();
        let Some(guess) = self.flow.guess(lifter.address) else { return Callee::Indirect(destination) };
        lifter.b.trap_if(lifter.b.ne(destination, u64::from(guess)), TrapReason::Guest);
        Callee::Direct(guess)
    }

    /// Says whether the callee may return. If not, what follows the call need not be code.
    fn call(&mut self, lifter: Lifter, callee: Callee) -> Result<bool> {
        lifter.call(self.flow, &mut self.progress.callees, callee)?;
        let may_return = match callee {
            Callee::Direct(entry) => self.flow.may_return(entry),
            Callee::Indirect(_) => self.flow.may_return_indirectly(),
        };
        if !may_return {
            lifter.b.end_thread();
        }
        Ok(may_return)
    }

    fn return_or_tail_call(&mut self, lifter: Lifter, destination: Value) -> Result<()> {
        let b = lifter.b;
        let goes_elsewhere = b.ne(destination, b.zero_extend(lifter.return_address()));
        if is_return(lifter.inst) {
            b.trap_if(goes_elsewhere, TrapReason::Guest);
            return lifter.leave();
        }
        let (calling, returning) = (b.new_block(), b.new_block());
        b.branch(lifter.r.any(goes_elsewhere), calling, returning);
        b.switch_to(returning);
        lifter.leave()?;
        b.switch_to(calling);
        lifter.tail_call(self.flow, &mut self.progress.callees, Callee::Indirect(destination))
    }
}

fn at(error: Error, inst: &Instruction, address: u32) -> Error {
    let cause = format!("`{}`: {}", inst.row.name, error.message);
    error.within(format_args!("`{inst}` at {address:#x}")).with_cause(cause)
}
