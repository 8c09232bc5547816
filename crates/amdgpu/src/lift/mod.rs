//! Instructions to IR, literally: every lane runs every instruction, and EXEC guards its writes.
//! `passes::unmask` then finds the branches of single lanes.

mod angle;
mod arithmetic;
mod atomic;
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
mod operands;
mod overflow;
mod packed;
mod registers;
mod scalar;
mod stack;
mod vector;

use crate::convention::{convention, local_bytes};
use crate::decode::{Format, Instruction, Place};
use crate::flow::Flow;
use crate::object::Kernel;
use anywarp_ir::*;
use control::Mode;
use registers::Registers;
use std::cell::Cell;

/// What holds for all of a kernel's code.
struct Context<'a, 'f> {
    b: &'a Builder<'f>,
    registers: Registers<'a, 'f>,
    /// Where the code object lies in memory.
    base: Value,
    /// Some instruction acquires memory from other workgroups, so that it matters what others release.
    acquires: bool,
    has_host_calls: bool,
    /// The spaces other than global memory that a flat address may lie in.
    apertures: Vec<Space>,
    divisions: division::Divisions,
    stack_limit: Option<overflow::StackLimit>,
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

/// By LLVM's memory model for GFX11. A volatile load has `dlc` too, and a non-temporal one `slc`.
fn is_atomic_load(inst: &Instruction) -> bool {
    let is_vector = matches!(inst.row.format, Format::Flat | Format::Global | Format::Buffer);
    is_vector && inst.stem().starts_with("load") && inst.flags.glc && !inst.flags.dlc && !inst.flags.slc
}

impl Kernel<'_> {
    pub fn lift(self) -> Result<Function> {
        let descriptor = self.descriptor()?;
        let flow = Flow::explore(self.object, &descriptor)?;
        let mut function = Function::new(self.name(), descriptor.wave_size);
        (function.shared_bytes, function.local_bytes) = (descriptor.shared_bytes, local_bytes(&descriptor));
        let has_images =
            flow.decoded().any(|inst| inst.row.format == Format::Image || inst.stem().contains("format"));
        let is_atomic = |(&address, inst): (&u32, &Result<Instruction>)| {
            inst.as_ref().is_ok_and(is_atomic_load).then_some(address)
        };
        let atomic_origins = flow.instructions.iter().filter_map(is_atomic).collect();
        function.convention = Convention { has_images, atomic_origins, ..convention(self.note, &descriptor) };

        let makes_flat = |is_private, hidden| {
            let is_aperture =
                |place| matches!(place, Place::Aperture { is_private: its, .. } if its == is_private);
            flow.decoded()
                .flat_map(Instruction::parts)
                .flat_map(Instruction::operands)
                .any(|operand| is_aperture(operand.place))
                || self.note.arguments.iter().any(|argument| argument.kind == hidden)
        };
        let apertures =
            [(Space::Shared, false, "hidden_shared_base"), (Space::Local, true, "hidden_private_base")];
        let entry = function.entry;
        let b = &Builder::new(&mut function, entry);
        let context = Context {
            b,
            registers: Registers::new(b, descriptor.vector_registers),
            base: entry::packet_address(b, crate::convention::DATA_ADDRESS),
            acquires: flow.decoded().any(|inst| inst.row.name == "buffer_gl1_inv"),
            has_host_calls: self
                .note
                .arguments
                .iter()
                .any(|argument| argument.kind == "hidden_hostcall_buffer"),
            apertures: apertures
                .into_iter()
                .filter(|&(_, is_private, hidden)| makes_flat(is_private, hidden))
                .map(|(space, ..)| space)
                .collect(),
            divisions: division::Divisions::default(),
            stack_limit: overflow::StackLimit::new(b, &flow, &descriptor),
        };
        context.start_wave(&descriptor);
        calls::lift_all(&context, &flow, descriptor.entry, Mode(descriptor.mode))?;
        Ok(function)
    }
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
