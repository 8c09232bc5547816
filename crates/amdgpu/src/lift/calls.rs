//! Lays the code out as blocks. The IR has no calls, so each call gets a copy of its callee.
//!
//! The calls within one recursion share a copy, and so do all calls past a budget. Such a copy returns
//! by comparing its return address with those of its callers.

use super::control::Mode;
use super::stack::Stack;
use super::{Context, Lifter};
use crate::decode::Instruction;
use crate::flow::{Flow, Transfer, is_return, transfer};
use anywarp_ir::*;
use rustc_hash::FxHashMap;
use std::cell::Cell;

/// Once this many instructions are lifted, callees are no longer copied.
const COPY_BUDGET: usize = 100_000;
const MAX_COPIED_TARGETS: usize = 8;
const MAX_INSTRUCTIONS: usize = 2_000_000;

/// An instruction in one copy of a function, under one float mode.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Site {
    copy: usize,
    address: u32,
    mode: Mode,
}

struct FunctionCopy {
    entry: u32,
    /// The copy that this one was made for, unless it is shared.
    caller: Option<usize>,
    /// The copy whose calls share with this one's: itself, or the last that is not active several times over.
    scope: usize,
    /// The copy and address after each call to it.
    returns: Vec<(usize, u32)>,
    stack: Stack,
}

/// An indirect transfer. Its block gets its branches once all callers are known.
struct Dispatch {
    block: Block,
    from: Site,
    /// The address, counted from the start of the code object.
    destination: Value,
    targets: Vec<Site>,
    may_return: bool,
}

struct Layout<'a, 'f> {
    context: &'a Context<'a, 'f>,
    flow: &'a Flow<'a>,
    copies: Vec<FunctionCopy>,
    /// By scope and entry.
    shared: FxHashMap<(usize, u32), usize>,
    blocks: FxHashMap<Site, Block>,
    pending: Vec<Site>,
    dispatches: Vec<Dispatch>,
    lifted: usize,
}

pub fn lift_all(context: &Context, flow: &Flow, entry: u32, mode: Mode) -> Result<()> {
    let kernel = FunctionCopy {
        entry,
        caller: None,
        scope: 0,
        returns: Vec::new(),
        stack: Stack::of_kernel(context.b, flow, entry),
    };
    let (shared, blocks) = (FxHashMap::default(), FxHashMap::default());
    let mut layout = Layout {
        context,
        flow,
        copies: vec![kernel],
        shared,
        blocks,
        pending: Vec::new(),
        dispatches: Vec::new(),
        lifted: 0,
    };
    context.b.jump(layout.block(Site { copy: 0, address: entry, mode }));
    while !layout.pending.is_empty() {
        while let Some(site) = layout.pending.pop() {
            layout.lift_block(site)?;
        }
        let targets: Vec<_> =
            layout.dispatches.iter().flat_map(|dispatch| layout.targets(dispatch)).collect();
        targets.into_iter().for_each(|(_, target)| _ = layout.block(target));
    }
    layout.dispatches.iter().for_each(|dispatch| layout.finish(dispatch));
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
        let (context, mode) = (self.context, &Cell::new(site.mode));
        context.b.switch_to(self.blocks[&site]);
        context.registers.forget();
        context.b.set_origin(Some(site.address));
        context.check_frame(site.address);
        let stack = &self.copies[site.copy].stack.clone();
        loop {
            self.lifted += 1;
            if self.lifted > MAX_INSTRUCTIONS {
                return Err(Error::limit(format!("it has more than {MAX_INSTRUCTIONS} instructions")));
            }
            let (address, inst) = (site.address, self.flow.instruction(site.address)?);
            context.b.set_origin(Some(address));
            let lifter = Lifter { b: context.b, r: &context.registers, context, stack, inst, address, mode };
            let Some(next) = self.step(lifter, site).map_err(|error| at(error, inst, address))? else {
                return Ok(());
            };
            if self.flow.is_leader(next.address) {
                context.b.jump(self.block(next));
                return Ok(());
            }
            site = next;
        }
    }

    /// Gives the next instruction, unless this one ended its block.
    fn step(&mut self, lifter: Lifter, site: Site) -> Result<Option<Site>> {
        let (b, inst) = (lifter.b, lifter.inst);
        let (to, next) = (|address| Site { address, ..site }, site.address + inst.bytes);
        match transfer(inst, site.address) {
            Transfer::Onward => {
                return lifter.lift().map(|()| Some(Site { mode: lifter.mode.get(), ..to(next) }));
            }
            Transfer::Jump(target) => b.jump(self.block(to(target))),
            Transfer::Branch(target) if let Some(is_taken) = self.flow.outcome(site.address) => {
                self.context.fail_if(b.xor(lifter.branch_condition()?, is_taken), site.address);
                b.jump(self.block(to(if is_taken { target } else { next })))
            }
            Transfer::Branch(target) => {
                b.branch(lifter.branch_condition()?, self.block(to(target)), self.block(to(next)))
            }
            Transfer::Call(target) => {
                let callee = self.callee(site, target, next, self.may_copy(site, &[target]));
                lifter.write(b.add(self.context.base, self.return_address(callee.copy, site.copy, next)));
                b.jump(self.block(callee));
            }
            kind @ (Transfer::JumpIndirect | Transfer::CallIndirect) => {
                let destination = b.sub(lifter.bits(inst.sources[0]), self.context.base);
                let (is_call, is_direct) =
                    (kind == Transfer::CallIndirect, self.flow.guess(site.address).is_some());
                let targets = self.flow.targets(inst, site.address);
                let is_own = self.may_copy(site, &targets);
                let targets: Vec<Site> = targets
                    .into_iter()
                    .map(|target| if is_call { self.callee(site, target, next, is_own) } else { to(target) })
                    .collect();
                if let Some(callee) = targets.first().filter(|_| is_call) {
                    lifter.write(b.add(self.context.base, self.return_address(callee.copy, site.copy, next)));
                }
                if !is_direct && is_return(inst) {
                    lifter.stack.forget_frame(b);
                }
                self.dispatches.push(Dispatch {
                    block: b.block(),
                    from: site,
                    destination,
                    targets,
                    may_return: !is_call && !is_direct,
                });
            }
            Transfer::Exit => {
                lifter.stack.report_strays(self.context);
                self.context.report_overflow();
                b.terminate(Terminator::Exit)
            }
            Transfer::Trap => self.context.trap(site.address),
        }
        Ok(None)
    }

    /// Whether a call gets its own copy of each function that it may lead to.
    fn may_copy(&self, call: Site, entries: &[u32]) -> bool {
        let mut callers = std::iter::successors(Some(call.copy), |&copy| self.copies[copy].caller);
        let is_in_recursion = self.copies[call.copy].scope != call.copy;
        self.lifted < COPY_BUDGET
            && (entries.len() == 1 || entries.len() <= MAX_COPIED_TARGETS && !is_in_recursion)
            && callers.all(|copy| !entries.contains(&self.copies[copy].entry))
    }

    fn callee(&mut self, call: Site, entry: u32, next: u32, is_own: bool) -> Site {
        let (new, outer) = (self.copies.len(), self.copies[call.copy].scope);
        let scope = match is_own {
            true if outer == call.copy => new,
            false if self.lifted >= COPY_BUDGET => 0,
            _ => outer,
        };
        let copy = if is_own { new } else { *self.shared.entry((scope, entry)).or_insert(new) };
        let stack = self.copies[call.copy].stack.call(self.context, entry, is_own);
        if copy == self.copies.len() {
            self.copies.push(FunctionCopy {
                entry,
                caller: is_own.then_some(call.copy),
                scope,
                returns: Vec::new(),
                stack,
            });
        }
        self.copies[copy].returns.push((call.copy, next));
        Site { copy, address: entry, mode: call.mode }
    }

    /// Copies of a caller have the same addresses, so a shared callee also gets the copy's number, in the high word.
    fn return_address(&self, callee: usize, caller: usize, address: u32) -> u64 {
        let number = if self.copies[callee].caller.is_some() { 0 } else { caller as u64 };
        number << 32 | u64::from(address)
    }

    /// Each place that it can lead to, with the destination that stands for it.
    fn targets(&self, dispatch: &Dispatch) -> Vec<(u64, Site)> {
        let from = dispatch.from;
        let returns = self.copies[from.copy].returns.iter().filter(|_| dispatch.may_return);
        let returns = returns.map(|&(copy, address)| {
            (self.return_address(from.copy, copy, address), Site { copy, address, ..from })
        });
        returns.chain(dispatch.targets.iter().map(|&target| (target.address.into(), target))).collect()
    }

    fn finish(&self, dispatch: &Dispatch) {
        let b = self.context.b;
        b.switch_to(dispatch.block);
        b.set_origin(Some(dispatch.from.address));
        let mut targets = self.targets(dispatch);
        let Some((expected, last)) = targets.pop() else { return self.context.trap(dispatch.from.address) };
        for (destination, target) in targets {
            let otherwise = b.new_block();
            b.branch(b.eq(dispatch.destination, destination), self.blocks[&target], otherwise);
            b.switch_to(otherwise);
        }
        self.context.fail_if(b.ne(dispatch.destination, expected), dispatch.from.address);
        b.jump(self.blocks[&last]);
    }
}

fn at(error: Error, inst: &Instruction, address: u32) -> Error {
    let cause = format!("`{}`: {}", inst.row.name, error.message);
    error.within(format_args!("`{inst}` at {address:#x}")).with_cause(cause)
}
