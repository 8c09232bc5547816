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

use crate::decode::{Format, Instruction, NULL, Place};
use crate::opcode::{NO_GDS, Opcode, Scalar, UNSUPPORTED};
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
    refuse(UNSUPPORTED)
}

impl Lifter<'_, '_> {
    /// All of an instruction but where it goes next.
    fn lift(self) -> Result<()> {
        let format = self.inst.row.format;
        if self.is_nullified() {
            return Ok(());
        }
        match self.inst.opcode() {
            Opcode::Jump(_) | Opcode::BranchIf(_) => Ok(()),
            Opcode::Control(control) => self.control(control),
            Opcode::Scalar(scalar) => self.scalar(scalar),
            Opcode::Compare(compare) if format.is_scalar() => self.scalar_compare(compare),
            Opcode::Compare(compare) => self.vector_compare(compare),
            Opcode::Alu(alu) if format.is_scalar() => self.scalar_float(alu),
            Opcode::Alu(_) if format == Format::Vopd => self.dual(),
            Opcode::Alu(alu) => self.vector_alu(alu),
            Opcode::Vector(vector) => self.vector(vector),
            Opcode::Packed(packed) => self.packed(packed),
            Opcode::ScalarLoad => self.scalar_load(),
            Opcode::ScalarBufferLoad => self.scalar_buffer_load(),
            Opcode::Access(_) | Opcode::Permute(_) if self.inst.flags.gds => refuse(NO_GDS),
            Opcode::Access(access) if format == Format::Ds => self.data_share(access),
            Opcode::Access(access) if format == Format::Buffer => self.buffer(Some(access.kind)),
            Opcode::Access(access) => self.flat(access),
            Opcode::Formatted => self.buffer(None),
            Opcode::Invalidate(scope) => {
                self.b.fence(scope);
                Ok(())
            }
            Opcode::Permute(permute) => self.permute(permute),
            Opcode::Image(image) => self.image(image),
            Opcode::Unsupported(reason) => refuse(reason),
        }
    }

    /// A scalar instruction whose result is discarded does not even set SCC. It may still change EXEC.
    fn is_nullified(self) -> bool {
        let discards = self.inst.results.first().is_some_and(|result| result.place == Place::Scalar(NULL));
        let changes_exec =
            matches!(self.inst.opcode(), Opcode::Scalar(Scalar::SaveExec(_) | Scalar::WriteExec(_)));
        self.inst.row.format.is_scalar() && discards && !changes_exec
    }
}
