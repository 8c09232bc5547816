//! Keeps the spills of unoptimised code in variables. Its pointers and masks all pass through them,
//! and in memory any store at a computed address would hide them from the passes.
//!
//! That no other access reaches a spill is checked as the kernel runs, and reported when it ends.

use super::{Context, Lifter};
use crate::flow::{Flow, FrameLayout, STACK_POINTER};
use anywarp_ir::*;
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// Frames below this many with spills keep theirs in memory.
const MAX_AREAS: usize = 8;
/// How much of a frame is declared dead.
const MAX_FORGOTTEN_BYTES: u32 = 256;

/// The start and the size of a frame's spills.
type Area = [Variable; 2];

struct Frame {
    layout: FrameLayout,
    start: Variable,
    spills: Vec<Variable>,
}

/// The stack as one copy of a function sees it.
#[derive(Clone, Default)]
pub struct Stack {
    own: Option<Rc<Frame>>,
    /// Those of this copy and its callers.
    areas: Vec<Area>,
    /// It may be active several times over, so its frame stays in memory.
    is_reentrant: bool,
    /// `None` for optimised code.
    shared: Option<Rc<Shared>>,
}

struct Shared {
    /// 1 plus the address of an access that failed its check, or 0.
    stray: Variable,
    /// The areas of whoever called the shared copies.
    areas: [Area; MAX_AREAS],
    layouts: FxHashMap<u32, Option<FrameLayout>>,
}

fn holding(b: &Builder, value: Value) -> Variable {
    let variable = b.new_variable(Type::I32);
    b.set(variable, value);
    variable
}

impl Stack {
    pub fn of_kernel(b: &Builder, flow: &Flow, entry: u32) -> Stack {
        let Some(layout) = flow.frame_layout(entry, true).filter(|layout| !layout.spills.is_empty()) else {
            return Stack::default();
        };
        let zero = || holding(b, b.word(0));
        let layouts = flow.entries.iter().map(|&entry| (entry, flow.frame_layout(entry, false))).collect();
        let shared = Shared { stray: zero(), areas: std::array::from_fn(|_| [zero(), zero()]), layouts };
        Stack { shared: Some(Rc::new(shared)), ..Stack::default() }.with_frame(b, layout, b.word(0))
    }

    fn with_frame(mut self, b: &Builder, layout: FrameLayout, start: Value) -> Stack {
        let size = layout.spills.len() as u32;
        if size > 0 {
            self.areas.push([b.add(start, layout.spills.start), b.word(size)].map(|value| holding(b, value)));
        }
        let spills = (0..size / 4).map(|_| holding(b, b.unspecified(Type::I32))).collect();
        Stack { own: Some(Rc::new(Frame { layout, start: holding(b, start), spills })), ..self }
    }

    /// The stack of the function at `entry`, which is about to be called.
    pub fn call(&self, context: &Context, entry: u32, is_own_copy: bool) -> Stack {
        let (b, mut callee) = (context.b, Stack { own: None, ..self.clone() });
        let Some(shared) = self.shared.as_ref().filter(|_| !self.is_reentrant) else { return callee };
        if !is_own_copy {
            for (index, area) in shared.areas.iter().enumerate() {
                let values = self.areas.get(index).map_or([b.word(0); 2], |own| own.map(|part| b.get(part)));
                area.iter().zip(values).for_each(|(&part, value)| b.set(part, value));
            }
            (callee.areas, callee.is_reentrant) = (shared.areas.to_vec(), true);
        } else if let Some(Some(layout)) = shared.layouts.get(&entry).filter(|_| self.areas.len() < MAX_AREAS)
        {
            callee = callee.with_frame(b, layout.clone(), context.registers.word(STACK_POINTER));
            callee.forget_frame(b);
        }
        callee
    }

    /// Tells the passes that a frame holds nothing before its function starts, or after it returns.
    pub fn forget_frame(&self, b: &Builder) {
        let Some(frame) = &self.own else { return };
        let word = Access::new(Space::Local, Size::B4, Order::Plain);
        for offset in (0..frame.layout.bytes.min(MAX_FORGOTTEN_BYTES)).step_by(4) {
            b.store(word, b.add(b.get(frame.start), offset), b.unspecified(Type::I32));
        }
    }

    pub fn report_strays(&self, context: &Context) {
        if let Some(stray) = self.shared.as_ref().map(|shared| context.b.get(shared.stray)) {
            context.fail_with(context.b.ne(stray, 0), stray);
        }
    }
}

impl Lifter<'_, '_> {
    fn is_stray_if(self, condition: Value) {
        let (b, Some(shared)) = (self.b, &self.stack.shared) else { return };
        let condition = b.guard().map_or(condition, |guard| b.and(guard, condition));
        b.set(shared.stray, b.select(condition, self.address + 1, b.get(shared.stray)));
    }

    /// Stores `data` or loads, if this instruction is a spill or a reload.
    pub fn spill(self, base: Value, data: &[Value]) -> Option<Values> {
        let (b, frame) = (self.b, self.stack.own.as_ref()?);
        let slots =
            &frame.spills[frame.layout.spill(self.inst)?..][..self.inst.row.data.registers() as usize];
        self.is_stray_if(b.ne(base, b.get(frame.start)));
        for (&slot, &word) in slots.iter().zip(data) {
            b.set(slot, b.select(self.r.exec(), word, b.get(slot)));
        }
        Some(slots.iter().map(|&slot| b.get(slot)).collect())
    }

    /// For any other access to scratch memory.
    pub fn avoid_spills(self, address: Value, bytes: u32) {
        let b = self.b;
        let overlaps = |area: &Area| {
            let [start, size] = area.map(|part| b.get(part));
            b.and(b.ne(size, 0), b.ult(b.sub(b.add(address, bytes - 1), start), b.add(size, bytes - 1)))
        };
        self.is_stray_if(
            self.stack.areas.iter().fold(b.boolean(false), |any, area| b.or(any, overlaps(area))),
        );
    }
}
