//! The stack frame of a function: its size, and its spills if it was compiled without optimisation.
//!
//! LLVM lays out a frame's objects first, and then its spills. Scalar registers are spilled through
//! whole vectors, with every lane switched on, and nothing else is stored that way. So the spills
//! reach at least from the first such slot to the frame's end. The lifted code checks this.

use super::Flow;
use crate::decode::{Class, Format, Instruction, Place};
use crate::opcode::{
    Access, AccessKind, Control, Lanes, Logic, Opcode, Part, Scalar, ScalarInteger, ScalarMove, Vector,
};
use std::ops::Range;

pub const STACK_POINTER: u32 = 32;
pub const FRAME_POINTER: u32 = 33;

#[derive(Clone, Debug)]
pub struct FrameLayout {
    /// What the function adds to the stack pointer.
    pub bytes: u32,
    /// Offsets from the frame's start.
    pub spills: Range<u32>,
    /// The scalar address of an access at such an offset.
    base: Place,
}

impl FrameLayout {
    fn offset(&self, inst: &Instruction) -> Option<u32> {
        let is_direct = inst.row.format == Format::Scratch
            && inst.sources[0].place == Place::Off
            && inst.sources.last()?.place == self.base;
        u32::try_from(inst.offset).ok().filter(|_| is_direct)
    }

    /// Whether `inst` adds the offset of a spill to the frame's address, as it would for an object that lay among them.
    fn makes_spill_address(&self, inst: &Instruction) -> bool {
        let is_spill_offset = |place| match place {
            Place::Integer(offset) => self.spills.contains(&(offset as u32)),
            Place::Literal(offset) => self.spills.contains(&offset),
            _ => false,
        };
        let mut sources = inst.sources.iter().map(|source| source.place);
        self.base != Place::Off
            && sources.clone().any(|place| place == self.base)
            && sources.any(is_spill_offset)
    }

    /// The number of the first word among the spills that `inst` accesses.
    pub fn spill(&self, inst: &Instruction) -> Option<usize> {
        let offset = self.offset(inst).filter(|offset| self.spills.contains(offset))?;
        Some((offset - self.spills.start) as usize / 4)
    }
}

/// What an instruction adds to the stack pointer, if that is a fixed size.
fn stack_growth(inst: &Instruction) -> Option<u32> {
    let stack = Place::Scalar(STACK_POINTER);
    let bytes = match (inst.opcode(), &inst.sources[..]) {
        (Opcode::Scalar(Scalar::Integer(ScalarInteger::AddImmediate)), _) => (inst.immediate() as i16).into(),
        (Opcode::Scalar(Scalar::Integer(ScalarInteger::Add)), [from, size])
            if from.place == stack && inst.row.data.class == Class::Signed =>
        {
            match size.place {
                Place::Integer(bytes) => bytes,
                Place::Literal(bytes) => bytes as i32,
                _ => return None,
            }
        }
        _ => return None,
    };
    u32::try_from(bytes).ok().filter(|_| inst.results[0].place == stack)
}

/// Where an access at a fixed distance from the stack pointer or the frame pointer ends.
fn direct_end(inst: &Instruction) -> Option<u32> {
    let is_direct = inst.row.format == Format::Scratch
        && inst.sources[0].place == Place::Off
        && [STACK_POINTER, FRAME_POINTER].map(Place::Scalar).contains(&inst.sources.last()?.place);
    u32::try_from(inst.offset).ok().filter(|_| is_direct).map(|offset| offset + inst.row.data.bits / 8)
}

impl Flow<'_> {
    /// The stack that the function at `entry` is sure to have. One that calls no other leaves the stack pointer alone.
    pub fn least_frame_bytes(&self, entry: u32) -> u32 {
        let needs = self.body(entry).into_values().filter_map(|inst| stack_growth(inst).or(direct_end(inst)));
        needs.max().unwrap_or(0)
    }

    /// `None` unless the frame starts where the stack pointer stood, or for a kernel at 0.
    pub fn frame_layout(&self, entry: u32, is_kernel: bool) -> Option<FrameLayout> {
        let is_wait = |inst: &Instruction| {
            matches!(inst.opcode(), Opcode::Control(Control::Wait | Control::WaitForStores))
        };
        let body: Vec<&Instruction> = self.body(entry).into_values().filter(|inst| !is_wait(inst)).collect();
        let count_moves = |result: Place, source: Place| {
            let moves =
                body.iter().filter(|inst| inst.opcode() == Opcode::Scalar(Scalar::Move(ScalarMove::Move)));
            moves.filter(|inst| inst.results[0].place == result && inst.sources[0].place == source).count()
        };
        let stack = Place::Scalar(STACK_POINTER);
        let frame = Place::Scalar(FRAME_POINTER);
        let base = match count_moves(frame, if is_kernel { Place::Integer(0) } else { stack }) {
            1 => frame,
            0 if is_kernel => Place::Off,
            _ => return None,
        };
        let bytes = body.iter().find_map(|inst| stack_growth(inst));
        let mut layout = FrameLayout { bytes: bytes.unwrap_or(0), spills: 0..0, base };

        // Optimised code only saves such vectors as it starts, before it writes a lane.
        let after_a_lane = body
            .iter()
            .position(|inst| inst.opcode() == Opcode::Vector(Vector::Lanes(Lanes::Write)))
            .unwrap_or(body.len());
        let whole = body[after_a_lane..].windows(2).filter(|pair| {
            pair[0].opcode() == Opcode::Scalar(Scalar::SaveExec(Logic::Or))
                && pair[0].sources[0].place == Place::Integer(-1)
                && matches!(
                    pair[1].opcode(),
                    Opcode::Access(Access { kind: AccessKind::Store(Part::Whole), .. })
                )
        });
        if let Some(start) = whole.filter_map(|pair| layout.offset(pair[1])).min() {
            let accesses =
                body.iter().filter_map(|inst| Some((layout.offset(inst)?, inst.row.data.bits / 8)));
            let mut spills = accesses.filter(|&(offset, bytes)| offset + bytes > start);
            let end = spills.try_fold(start, |end, (offset, bytes)| {
                (offset >= start && (offset | bytes).is_multiple_of(4)).then_some(end.max(offset + bytes))
            });
            layout.spills = start..end?;
            if body.iter().any(|inst| layout.makes_spill_address(inst)) {
                return None;
            }
        }
        Some(layout)
    }
}
