//! Gives spilled values their slots. Values whose lives do not overlap share one.

use super::liveness::Liveness;
use crate::native::isa::Class;
use crate::native::machine::{Home, Item, Machine, Reg, Stage};
use anywarp_ir::SecondaryMap;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

const SCALAR_BYTES: u32 = 8;

/// The slots of the workspace or of a frame. Small ones are cut from the room of a vector.
#[derive(Default)]
struct Pool {
    bytes: u32,
    /// Vectors' slots, and then the others.
    free: [Vec<u32>; 2],
    /// By the end of their use.
    taken: BinaryHeap<Reverse<(u32, u32, bool)>>,
}

impl Pool {
    fn take(&mut self, (start, end): (u32, u32), is_small: bool, vector_bytes: u32) -> u32 {
        while let Some(&Reverse((_, offset, was_small))) = self.taken.peek().filter(|taken| taken.0.0 < start)
        {
            self.free[usize::from(was_small)].push(offset);
            self.taken.pop();
        }
        let offset = self.free[usize::from(is_small)].pop().unwrap_or_else(|| {
            let first = self.bytes;
            self.bytes += vector_bytes;
            if is_small {
                self.free[1].extend((first + SCALAR_BYTES..self.bytes).step_by(SCALAR_BYTES as usize));
            }
            first
        });
        self.taken.push(Reverse((end, offset, is_small)));
        offset
    }
}

pub struct Slots {
    /// In the gang's frame for a value of [`Stage::Gang`], and otherwise in the workspace.
    pub offsets: SecondaryMap<Reg, u32>,
    pub workspace_bytes: u32,
    pub frame_bytes: u32,
}

pub fn assign(machine: &Machine, liveness: &Liveness, is_spilled: &SecondaryMap<Reg, bool>) -> Slots {
    let mut spans: Vec<(u32, u32)> =
        machine.regs.keys().map(|reg| (liveness.lives[reg].start, liveness.lives[reg].end)).collect();
    let mut extend = |reg: Reg, (start, end): (u32, u32)| {
        let span = &mut spans[reg.as_u32() as usize];
        *span = (span.0.min(start), span.1.max(end));
    };
    // A phi's slot is written on each edge that leads to it.
    for (item, position) in machine.items.iter().zip(0u32..) {
        let end = liveness.ends[position as usize];
        let phis = if matches!(item, Item::Else) { machine.items[end as usize].phis() } else { item.phis() };
        phis.iter().for_each(|phi| extend(phi.result, (position, end)));
    }
    let spilled: Vec<Reg> = machine.regs.keys().filter(|&reg| is_spilled[reg]).collect();
    spilled.iter().for_each(|&reg| extend(liveness.slot_owner(reg), (u32::MAX, liveness.lives[reg].end)));

    let span = |reg: Reg| spans[reg.as_u32() as usize];
    let mut owners: Vec<Reg> = spilled.iter().map(|&reg| liveness.slot_owner(reg)).collect();
    owners.sort_unstable_by_key(|&owner| (span(owner), owner));
    owners.dedup();
    let (mut offsets, mut workspace, mut frame) = (SecondaryMap::new(), Pool::default(), Pool::default());
    for owner in owners {
        let (is_small, vector_bytes) = (machine.class(owner) != Class::Vector, machine.isa.vector_bytes());
        offsets[owner] = match machine.home(owner) {
            Home::Slot(Stage::Gang) => frame.take(span(owner), is_small, vector_bytes),
            // Later stages run many times, and so these are needed to the end.
            _ => workspace.take((0, u32::MAX), is_small, vector_bytes),
        };
    }
    spilled.into_iter().for_each(|reg| offsets[reg] = offsets[liveness.slot_owner(reg)]);
    Slots { offsets, workspace_bytes: workspace.bytes, frame_bytes: frame.bytes }
}
