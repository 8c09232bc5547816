//! Calls and returns.
//!
//! A function's only declared argument is the address that it must return to. All else passes in registers, which
//! [`pass_in_registers`](anywarp_opt::pass_in_registers) turns into arguments and results once every function is lifted.

use super::control::Mode;
use super::{Lifter, refuse};
use crate::flow::{FRAME_POINTER, Flow, RETURN_ADDRESS, STACK_POINTER};
use anywarp_ir::*;
use rustc_hash::FxHashMap;

/// The functions that calls were found to. One is lifted for each float mode that it is called in.
pub struct Callees {
    /// The one in which indirect calls are made.
    kernel_mode: Mode,
    ids: FxHashMap<(u32, Mode), FunctionId>,
    entries: PrimaryMap<FunctionId, (u32, Mode)>,
    has_indirect_calls: bool,
}

impl Callees {
    pub fn new(kernel_mode: Mode) -> Self {
        Callees {
            kernel_mode,
            ids: FxHashMap::default(),
            entries: PrimaryMap::new(),
            has_indirect_calls: false,
        }
    }

    fn id(&mut self, entry: u32, mode: Mode) -> FunctionId {
        *self.ids.entry((entry, mode)).or_insert_with(|| self.entries.push((entry, mode)))
    }

    pub fn entry(&self, id: FunctionId) -> Option<(u32, Mode)> {
        self.entries.get(id).copied()
    }

    /// What an indirect call knows the function by, if one may lead there.
    pub fn address(&self, flow: &Flow, id: FunctionId) -> Option<u32> {
        let (entry, mode) = self.entries[id];
        (self.has_indirect_calls && mode == self.kernel_mode && flow.pointed_to.contains(&entry))
            .then_some(entry)
    }
}

#[derive(Clone, Copy)]
pub enum Callee {
    Direct(u32),
    /// An `i64` that counts from the start of the code object.
    Indirect(Value),
}

impl Lifter<'_, '_> {
    /// Where an indirect transfer leads, counted from the start of the code object.
    pub fn destination(self) -> Value {
        self.b.sub(self.bits(self.inst.sources[0]), self.context.base)
    }

    fn invoke(self, flow: &Flow, callees: &mut Callees, callee: Callee, return_address: Value) -> Result<()> {
        let (b, mode) = (self.b, self.mode.get());
        match callee {
            Callee::Direct(entry) => _ = b.call(callees.id(entry, mode), return_address),
            Callee::Indirect(_) if mode != callees.kernel_mode => {
                return refuse("an indirect call in another float mode than the kernel's is not supported");
            }
            Callee::Indirect(destination) => {
                if !std::mem::replace(&mut callees.has_indirect_calls, true) {
                    flow.pointed_to.iter().for_each(|&entry| _ = callees.id(entry, mode));
                }
                // No function is at an odd address, so the call traps.
                let address = b.select(b.eq(b.high(destination), 0), b.low(destination), 1);
                // The broadcast shows the passes that the whole wave calls one function.
                b.call_indirect(b.shuffle(address, 0), return_address);
            }
        }
        self.r.forget();
        Ok(())
    }

    pub fn call(self, flow: &Flow, callees: &mut Callees, callee: Callee) -> Result<()> {
        let (b, r) = (self.b, self.r);
        let next = self.address + self.inst.bytes;
        self.write(b.add(self.context.base, u64::from(next)));
        let is_compiled = !matches!(callee, Callee::Direct(entry) if !flow.is_function(entry));
        let follows_abi = is_compiled && self.inst.results[0].place == RETURN_ADDRESS;
        let pointers = [STACK_POINTER, FRAME_POINTER].map(|register| (register, r.word(register)));
        self.invoke(flow, callees, callee, b.word(next))?;
        // LLVM's functions restore these through memory. The caller's frame is only found while they are known.
        for (register, before) in pointers.into_iter().filter(|_| follows_abi) {
            b.trap_if(b.ne(r.word(register), before), TrapReason::Guest);
            r.set_word(register, before);
        }
        Ok(())
    }

    /// Ends the block with a call that returns to this function's caller.
    pub fn tail_call(self, flow: &Flow, callees: &mut Callees, callee: Callee) -> Result<()> {
        self.invoke(flow, callees, callee, self.return_address())?;
        self.leave()
    }

    /// Nothing returns to 0, where the code object's header lies.
    pub fn return_address(self) -> Value {
        let is_kernel = self.b.function().is_kernel();
        if is_kernel { self.b.word(0) } else { self.b.function_mut().argument(0) }
    }

    /// Ends the block with a return.
    pub fn leave(self) -> Result<()> {
        let b = self.b;
        if b.function().is_kernel() {
            b.trap(TrapReason::Guest);
            b.end_thread();
            return Ok(());
        }
        if self.mode.get() != self.context.entry_mode {
            return refuse(
                "a function that returns in another float mode than it was called in is not supported",
            );
        }
        self.stack.forget_frame(b);
        b.terminate(Terminator::Return(Vec::new()));
        Ok(())
    }
}
