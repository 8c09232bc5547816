//! Lifts a kernel, and each function that it can call.

use super::blocks::{Progress, lift_blocks};
use super::calls::Callees;
use super::control::Mode;
use super::entry::packet_address;
use super::registers::Registers;
use super::stack::{Stack, kernel_spills};
use super::{Context, division};
use crate::convention::{DATA_ADDRESS, convention, has_unbounded_stack, heap_of_version_4, local_bytes};
use crate::decode::{Format, Instruction, Place};
use crate::flow::Flow;
use crate::object::{Descriptor, EntryPoint};
use crate::opcode::{self, AccessKind, Opcode};
use anywarp_ir::*;
use std::ops::Range;

/// By LLVM's memory model for GFX11. A volatile load has `dlc` too, and a non-temporal one `slc`.
fn is_atomic_load(inst: &Instruction) -> bool {
    let is_vector = matches!(inst.row.format, Format::Flat | Format::Global | Format::Buffer);
    let is_load = matches!(inst.opcode(), Opcode::Access(opcode::Access { kind: AccessKind::Load(_), .. }));
    is_vector && is_load && inst.flags.glc && !inst.flags.dlc && !inst.flags.slc
}

struct ModuleLifter<'a> {
    flow: Flow<'a>,
    descriptor: Descriptor,
    acquires: bool,
    has_host_calls: bool,
    kernel_spills: Range<u32>,
    progress: Progress,
}

/// The variables of a function that stand for registers.
struct RegisterVariables {
    count: usize,
    saved: Vec<Variable>,
}

impl EntryPoint<'_> {
    pub fn lift(self) -> Result<Module> {
        self.lift_with_stack(0)
    }

    /// `extra_bytes` are added to a stack that the compiler could not bound.
    pub fn lift_with_stack(self, extra_bytes: u32) -> Result<Module> {
        let mut descriptor = self.descriptor()?;
        if has_unbounded_stack(&descriptor) {
            descriptor.local_bytes = descriptor.local_bytes.saturating_add(extra_bytes);
        }
        let flow = Flow::explore(self.object, &descriptor)?;
        let mut module = Module::from(self.header(&flow, &descriptor));
        let (entry, mode) = (descriptor.entry, Mode(descriptor.mode));
        let acquires = flow.decoded().any(|inst| inst.opcode() == Opcode::Invalidate(Scope::Device));
        let mut lifter = ModuleLifter {
            acquires,
            has_host_calls: self.has_hidden_argument("hidden_hostcall_buffer"),
            kernel_spills: kernel_spills(&flow, entry),
            progress: Progress { callees: Callees::new(mode), lifted: 0 },
            flow,
            descriptor,
        };
        let registers = lifter.lift(&mut module.kernel, entry, mode)?.count;
        let mut saved = SecondaryMap::new();
        while let Some((entry, mode)) = lifter.progress.callees.entry(module.functions.next_key()) {
            let name = self.object.functions.get(&entry).cloned().unwrap_or_else(|| format!("{entry:#x}"));
            let return_address = Signature { arguments: vec![Type::I32], results: Vec::new() };
            let mut function = module.kernel.new_callee(&name, return_address);
            let variables = lifter.lift(&mut function, entry, mode)?;
            saved[module.functions.push(function)] = variables.saved;
        }
        for (id, function) in &mut module.functions {
            function.address = lifter.progress.callees.address(&lifter.flow, id);
        }
        if !module.functions.is_empty() {
            anywarp_opt::pass_in_registers(&mut module, registers, &saved);
        }
        Ok(module)
    }

    fn has_hidden_argument(self, kind: &str) -> bool {
        self.note.arguments.iter().any(|argument| argument.kind == kind)
    }

    /// The kernel without its code.
    fn header(self, flow: &Flow, descriptor: &Descriptor) -> Function {
        let mut kernel = Function::new(self.name(), descriptor.wave_size);
        kernel.shared_bytes = descriptor.shared_bytes;
        kernel.local_bytes = local_bytes(descriptor);
        kernel.convention = convention(self.note, descriptor);
        kernel.convention.hidden_arguments.extend(heap_of_version_4(self.note, &self.object.image));
        kernel.convention.has_images =
            flow.decoded().any(|inst| matches!(inst.opcode(), Opcode::Image(_) | Opcode::Formatted));
        let atomic_loads =
            flow.instructions.iter().filter(|(_, inst)| inst.as_ref().is_ok_and(is_atomic_load));
        kernel.convention.atomic_origins = atomic_loads.map(|(&address, _)| address).collect();

        let apertures = [(Space::Shared, "hidden_shared_base"), (Space::Local, "hidden_private_base")];
        for (space, argument) in apertures {
            let is_its_aperture = |place| matches!(place, Place::Aperture { is_private, .. } if is_private == (space == Space::Local));
            let mut operands = flow.decoded().flat_map(Instruction::parts).flat_map(Instruction::operands);
            if !self.has_hidden_argument(argument) && !operands.any(|operand| is_its_aperture(operand.place))
            {
                kernel.convention.unmapped_spaces.push(space);
            }
        }
        kernel
    }
}

impl ModuleLifter<'_> {
    fn lift(&mut self, function: &mut Function, entry: u32, entry_mode: Mode) -> Result<RegisterVariables> {
        let is_kernel = function.is_kernel();
        // Assembly may use the stack pointer's register for anything. A stripped file does not say which code is compiled.
        let has_frame = self.flow.is_function(entry) || function.convention.has_unbounded_stack;
        if !is_kernel && has_frame {
            function.frame_bytes = self.flow.least_frame_bytes(entry);
        }
        let (frame_bytes, first_block) = (function.frame_bytes, function.entry);
        let b = &Builder::new(function, first_block);
        let context = Context {
            b,
            registers: Registers::new(b, self.descriptor.vector_registers),
            base: packet_address(b, DATA_ADDRESS),
            acquires: self.acquires,
            has_host_calls: self.has_host_calls,
            entry_mode,
            divisions: division::Divisions::default(),
        };
        if is_kernel {
            context.start_wave(&self.descriptor);
        } else if frame_bytes > 0 {
            b.set_origin(Some(entry));
            context.check_frame(frame_bytes);
        }
        if !is_kernel && let Some(trap) = self.flow.sure_trap(entry, self.descriptor.entry) {
            b.set_origin(Some(trap));
            b.doomed(context.registers.exec());
        }
        let stack = Stack::new(&context, &self.flow, entry, &self.kernel_spills);
        lift_blocks(&context, &self.flow, &stack, &mut self.progress, entry)?;
        let saved = context.registers.variables(&self.flow.saved_registers(entry));
        Ok(RegisterVariables { count: context.registers.count(), saved })
    }
}
