//! Instructions to IR, literally: every lane runs every instruction, and EXEC guards its writes.
//! `anywarp_opt`'s unmasking then finds the branches of single lanes.

mod angle;
mod arithmetic;
mod atomic;
mod blocks;
mod buffer;
mod calls;
mod compare;
mod control;
mod convert;
mod division;
mod entry;
mod extremes;
mod float;
mod image;
mod integer;
mod lanes;
mod matrix;
mod memory;
mod module;
mod operands;
mod packed;
mod registers;
mod scalar;
mod stack;
mod vector;

use crate::decode::{Format, Instruction};
use anywarp_ir::*;
use control::Mode;
use registers::Registers;
use std::cell::Cell;

/// What holds for all of a function's code.
struct Context<'a, 'f> {
    b: &'a Builder<'f>,
    registers: Registers<'a, 'f>,
    /// Where the code object lies in memory.
    base: Value,
    /// Some instruction acquires memory from other workgroups, so that it matters what others release.
    acquires: bool,
    has_host_calls: bool,
    entry_mode: Mode,
    divisions: division::Divisions,
}

/// One instruction, or one half of a dual one.
#[derive(Clone, Copy)]
struct Lifter<'a, 'f> {
    b: &'a Builder<'f>,
    r: &'a Registers<'a, 'f>,
    context: &'a Context<'a, 'f>,
    stack: &'a stack::Stack,
    inst: &'a Instruction,
    address: u32,
    mode: &'a Cell<Mode>,
}

fn refuse<T>(reason: &str) -> Result<T> {
    Err(Error::unsupported(reason))
}

fn unsupported<T>() -> Result<T> {
    refuse("this instruction is not supported")
}

impl Lifter<'_, '_> {
    /// All of an instruction but where it goes next.
    fn lift(self) -> Result<()> {
        match self.inst.row.format {
            Format::Sop1 | Format::Sop2 | Format::Sopc | Format::Sopk => self.scalar(),
            Format::Sopp => self.program_control(),
            Format::Vop1 | Format::Vop2 | Format::Vop3 => self.vector(),
            Format::Vopc => self.vector_compare(),
            Format::Vop3p => self.packed(),
            Format::Vopd => self.dual(),
            Format::Smem => self.scalar_load(),
            Format::Ds => self.data_share(),
            Format::Flat | Format::Scratch | Format::Global => self.flat(),
            Format::Buffer => self.buffer(),
            Format::Image => self.inst.flags.image.map_or_else(unsupported, |flags| self.image(flags)),
        }
    }
}
