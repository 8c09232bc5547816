//! Finds the registers that a compiled function saves as it starts and restores as it leaves.
//!
//! The calling convention of LLVM's AMDGPU guide passes nothing in them. If they went in and out of each call as the others do, every
//! value that a caller keeps in one would be an argument of all that it calls.

use super::{Flow, Transfer, transfer};
use crate::decode::{Format, Instruction, Operand, Place};
use crate::opcode::{Access, AccessKind, Lanes, Opcode, Part, Vector};
use rustc_hash::FxHashMap;

/// Those below are for arguments, results and the stack.
const FIRST_SAVED_SCALAR: u32 = 34;
const FIRST_SAVED_VECTOR: u32 = 32;

/// Where a register is saved.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Slot {
    Lane { vector: Place, lane: Place },
    Stack { base: Place, offset: i32 },
}

/// What an instruction does with a register that it mentions.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mention {
    Save(Slot),
    Restore(Slot),
    Other,
}

fn registers(operand: Operand) -> impl Iterator<Item = Place> {
    (0..operand.data.registers()).filter_map(move |index| match operand.place {
        Place::Scalar(first) => Some(Place::Scalar(first + index)),
        Place::Vector(first) => Some(Place::Vector(first + index)),
        _ => None,
    })
}

fn mentions(inst: &Instruction) -> Vec<(Place, Mention)> {
    let on_stack = |data: Operand, mention: fn(Slot) -> Mention| {
        let base = inst.sources[inst.sources.len() - 1].place;
        let offsets = (inst.offset..).step_by(4);
        registers(data)
            .zip(offsets)
            .map(|(place, offset)| (place, mention(Slot::Stack { base, offset })))
            .collect()
    };
    let is_direct = inst.row.format == Format::Scratch && inst.sources[0].place == Place::Off;
    let places = |operands: &[Operand]| operands.iter().map(|operand| operand.place).collect::<Vec<_>>();
    match (inst.opcode(), &places(&inst.results)[..], &places(&inst.sources)[..]) {
        (Opcode::Access(Access { kind: AccessKind::Store(Part::Whole), .. }), ..) if is_direct => {
            on_stack(inst.sources[1], Mention::Save)
        }
        (Opcode::Access(Access { kind: AccessKind::Load(Part::Whole), .. }), ..) if is_direct => {
            on_stack(inst.results[0], Mention::Restore)
        }
        (Opcode::Vector(Vector::Lanes(Lanes::Write)), &[vector], &[scalar, lane]) => {
            vec![(scalar, Mention::Save(Slot::Lane { vector, lane })), (vector, Mention::Other)]
        }
        (Opcode::Vector(Vector::Lanes(Lanes::Read)), &[scalar], &[vector, lane]) => {
            vec![(scalar, Mention::Restore(Slot::Lane { vector, lane })), (vector, Mention::Other)]
        }
        _ => {
            let operands = inst.parts().flat_map(Instruction::operands);
            operands.flat_map(registers).map(|place| (place, Mention::Other)).collect()
        }
    }
}

/// The first mention of each register.
fn first_mentions<'a>(insts: impl Iterator<Item = &'a Instruction>) -> FxHashMap<Place, Mention> {
    let mut first = FxHashMap::default();
    for (place, mention) in insts.flat_map(mentions) {
        first.entry(place).or_insert(mention);
    }
    first
}

impl Flow<'_> {
    /// Each is saved before any other use, restored on every way out, and read back nowhere else.
    pub fn saved_registers(&self, entry: u32) -> Vec<Place> {
        if !self.is_function(entry) {
            return Vec::new();
        }
        let body: Vec<(u32, &Instruction)> = self.body(entry).into_iter().collect();
        let is_straight = |&(address, inst): &(u32, &Instruction), next: &(u32, &Instruction)| {
            transfer(inst, address) == Transfer::Onward && !self.is_leader(next.0)
        };
        let runs: Vec<&[(u32, &Instruction)]> = body.chunk_by(is_straight).collect();
        let Some(prologue) = runs.iter().find(|run| run[0].0 == entry) else { return Vec::new() };
        let epilogues: Vec<_> = (runs.iter().filter(|run| self.leaves(run[run.len() - 1])))
            .map(|run| first_mentions(run.iter().rev().map(|&(_, inst)| inst)))
            .collect();
        let mut reads = FxHashMap::<Slot, usize>::default();
        for (_, mention) in body.iter().flat_map(|&(_, inst)| mentions(inst)) {
            if let Mention::Restore(slot) = mention {
                *reads.entry(slot).or_default() += 1;
            }
        }
        let is_saved = |&(place, mention): &(Place, Mention)| {
            let Mention::Save(slot) = mention else { return false };
            let is_restored = epilogues.iter().all(|last| last.get(&place) == Some(&Mention::Restore(slot)));
            let may_be =
                matches!(place, Place::Scalar(FIRST_SAVED_SCALAR..) | Place::Vector(FIRST_SAVED_VECTOR..));
            may_be && is_restored && reads.get(&slot) == Some(&epilogues.len())
        };
        let first = first_mentions(prologue.iter().map(|&(_, inst)| inst));
        first.into_iter().filter(is_saved).map(|(place, _)| place).collect()
    }

    /// Whether this is a return or a tail call.
    fn leaves(&self, (address, inst): (u32, &Instruction)) -> bool {
        transfer(inst, address) == Transfer::JumpIndirect
            && self.guess(address).is_none_or(|target| self.is_function(target))
    }
}
