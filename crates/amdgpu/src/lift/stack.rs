//! A function's stack frame.
//!
//! The spills of unoptimised code are kept in variables. Its pointers and masks all pass through them, and in memory any store at
//! a computed address would hide them from the passes. Any other access is checked not to reach the function's own spills, or
//! the kernel's.

use super::{Context, Lifter};
use crate::flow::{Flow, FrameLayout, STACK_POINTER};
use anywarp_ir::*;
use std::ops::Range;

/// How much of a frame is declared dead.
const MAX_FORGOTTEN_BYTES: u32 = 256;

struct Frame {
    layout: FrameLayout,
    start: Value,
    spills: Vec<Variable>,
}

#[derive(Default)]
pub struct Stack {
    /// `None` if the function's spills stay in memory.
    own: Option<Frame>,
    /// The start and the size of each run of spills that no access may reach.
    forbidden: Vec<(Value, u32)>,
}

/// Where the kernel's own spills lie. Only if it has some is the code taken to be unoptimised.
pub fn kernel_spills(flow: &Flow, entry: u32) -> Range<u32> {
    flow.frame_layout(entry, true).map_or(0..0, |layout| layout.spills)
}

impl Stack {
    /// For the start of the function at `entry`.
    pub fn new(context: &Context, flow: &Flow, entry: u32, kernel_spills: &Range<u32>) -> Stack {
        if kernel_spills.is_empty() {
            return Stack::default();
        }
        let b = context.b;
        let is_kernel = b.function().is_kernel();
        let mut stack =
            Stack { own: None, forbidden: vec![(b.word(kernel_spills.start), kernel_spills.len() as u32)] };
        let Some(layout) = flow.frame_layout(entry, is_kernel) else { return stack };
        let start = if is_kernel { b.word(0) } else { context.registers.word(STACK_POINTER) };
        let size = layout.spills.len() as u32;
        if size > 0 && !is_kernel {
            stack.forbidden.push((b.add(start, layout.spills.start), size));
        }
        let spills = (0..size / 4).map(|_| b.new_variable(Type::I32)).collect();
        stack.own = Some(Frame { layout, start, spills });
        if !is_kernel {
            stack.forget_frame(b);
        }
        stack
    }

    /// Tells the passes that a frame holds nothing before its function starts, or after it returns.
    pub fn forget_frame(&self, b: &Builder) {
        let Some(frame) = &self.own else { return };
        let word = Access::new(Space::Local, Size::B4, Order::Plain);
        for offset in (0..frame.layout.bytes.min(MAX_FORGOTTEN_BYTES)).step_by(4) {
            b.store(word, b.add(frame.start, offset), b.unspecified(Type::I32));
        }
    }
}

impl Context<'_, '_> {
    /// Ends the wave if the stack has no room for a frame of `bytes`, so no saved register or return address is ever lost.
    pub fn check_frame(&self, bytes: u32) {
        let b = self.b;
        let pointer = self.registers.word(STACK_POINTER);
        let last = b.function().local_bytes.checked_sub(bytes);
        // Where the check passes this is the pointer itself, but the passes can see that it is aligned and in range.
        let checked = b.and(b.umin(pointer, last.unwrap_or(0)), !3u32);
        let overflows = b.or(b.ne(pointer, checked), last.is_none());
        b.abort_if(self.registers.any(overflows), TrapReason::StackOverflow);
        self.registers.set_word(STACK_POINTER, checked);
    }
}

impl Lifter<'_, '_> {
    /// Stores `data` or loads, if this instruction is a spill or a reload.
    pub fn spill(self, base: Value, data: &[Value]) -> Option<Values> {
        let b = self.b;
        let frame = self.stack.own.as_ref()?;
        let first = frame.layout.spill(self.inst)?;
        let slots = &frame.spills[first..][..self.inst.row.data.registers() as usize];
        b.trap_if(b.ne(base, frame.start), TrapReason::Guest);
        for (&slot, &word) in slots.iter().zip(data) {
            b.set(slot, b.select(self.r.exec(), word, b.get(slot)));
        }
        Some(slots.iter().map(|&slot| b.get(slot)).collect())
    }

    /// For any other access.
    pub fn avoid_spills(self, space: Space, address: Value, bytes: u32) {
        let b = self.b;
        let (is_local, address) = match space {
            _ if self.stack.forbidden.is_empty() => return,
            Space::Local => (b.boolean(true), address),
            Space::Generic => (b.eq(b.high(address), crate::convention::aperture(true)), b.low(address)),
            _ => return,
        };
        let last_byte = b.add(address, bytes - 1);
        let overlaps = |&(start, size): &(Value, u32)| b.ult(b.sub(last_byte, start), size + bytes - 1);
        let reaches_one =
            self.stack.forbidden.iter().map(overlaps).fold(b.boolean(false), |any, it| b.or(any, it));
        b.trap_if(b.and(is_local, reaches_one), TrapReason::Guest);
    }
}
