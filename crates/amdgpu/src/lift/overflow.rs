//! Fails a launch that outgrows its stack, where the compiler could not bound that.
//!
//! A function whose frame does not fit ends its wave before it starts, so no saved register or return address is
//! ever lost. Frames and arrays of a computed size are left to a check of each access, which drops the access and
//! is reported when the wave ends.

use super::{Context, Lifter};
use crate::convention::{DYNAMIC_STACK_BYTES, local_bytes};
use crate::flow::{Flow, STACK_POINTER};
use crate::object::Descriptor;
use anywarp_ir::*;
use rustc_hash::FxHashMap;

pub struct StackLimit {
    bytes: u32,
    /// The trap word for the last access that was dropped, or 0.
    dropped: Variable,
    /// The least that each callee needs above the stack pointer, by its entry.
    frames: FxHashMap<u32, u32>,
}

fn trap_word(address: u32) -> u32 {
    TRAP_STACK_OVERFLOW | (address + 1)
}

impl StackLimit {
    /// Version 4 of code objects has no flag for such a stack. There LLVM adds a guess of at least 4096 bytes instead.
    pub fn new(b: &Builder, flow: &Flow, descriptor: &Descriptor) -> Option<Self> {
        if !descriptor.has_dynamic_stack && descriptor.local_bytes < DYNAMIC_STACK_BYTES {
            return None;
        }
        let dropped = b.new_variable(Type::I32);
        b.set(dropped, 0);
        let callees = flow.entries.iter().filter(|&&entry| entry != descriptor.entry);
        let frames = callees.map(|&entry| (entry, flow.least_frame_bytes(entry))).collect();
        Some(StackLimit { bytes: local_bytes(descriptor), dropped, frames })
    }

    fn has_room(&self, b: &Builder, address: Value, bytes: u32) -> Value {
        self.bytes.checked_sub(bytes).map_or(b.boolean(false), |last| b.ule(address, last))
    }
}

impl Context<'_, '_> {
    /// Ends the wave if a function starts at `address` and has no room for its frame.
    pub fn check_frame(&self, address: u32) {
        let (b, Some(limit)) = (self.b, &self.stack_limit) else { return };
        let Some(&frame @ 1..) = limit.frames.get(&address) else { return };
        let (fits, overflows) = (b.new_block(), b.new_block());
        b.branch(limit.has_room(b, self.registers.word(STACK_POINTER), frame), fits, overflows);
        b.switch_to(overflows);
        self.fail_with(b.boolean(true), b.word(trap_word(address)));
        b.terminate(Terminator::Exit);
        b.switch_to(fits);
    }

    /// For the end of a wave.
    pub fn report_overflow(&self) {
        if let Some(dropped) = self.stack_limit.as_ref().map(|limit| self.b.get(limit.dropped)) {
            self.fail_with(self.b.ne(dropped, 0), dropped);
        }
    }
}

impl Lifter<'_, '_> {
    /// Makes an access to scratch memory in the lanes where it lies within the stack.
    pub fn within_stack(self, address: Value, bytes: u32, access: impl FnOnce() -> Values) -> Values {
        let (b, Some(limit)) = (self.b, &self.context.stack_limit) else { return access() };
        let has_room = limit.has_room(b, address, bytes);
        let overflows = b.guard().map_or(b.not(has_room), |guard| b.and(guard, b.not(has_room)));
        b.set(limit.dropped, b.select(overflows, trap_word(self.address), b.get(limit.dropped)));
        b.guarded(has_room, access)
    }
}
