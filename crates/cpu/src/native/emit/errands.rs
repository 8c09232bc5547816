//! Routines that visit the active lanes of a site one by one, in order, between their places and the buffer.

use super::assembler::{Memory, Operand, immediate, scalar};
use super::{Emitter, SCRATCH, workspace};
use crate::native::isa::*;
use crate::native::layout::{BUFFER, LINE, SPARE};
use crate::native::machine::{Arithmetic, Comparands, Condition, Test, Width};
use anywarp_ir::{AtomicReduction, Nans, Op, Reduction, Space};
use iced_x86::Code::{self, *};
use iced_x86::Mnemonic;

// The registers of an errand, which it saves.
const LANE: u8 = RSI;
const OFFSET: u8 = RDI;
const FIRST: u8 = 8;
const VALUE: u8 = RBX;
const NEW: u8 = 9;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Errand {
    Store {
        bytes: u32,
    },
    /// It replaces the lane's first operand by what was in memory.
    Atomic(Op, Width),
}

fn place() -> Operand {
    Memory::at(FIRST, 0).indexed(Class::Scalar, OFFSET, 1).into()
}

/// The lane's word in a line of the buffer.
fn word(line: u32) -> Operand {
    workspace(BUFFER + line * LINE).indexed(Class::Scalar, LANE, 4).into()
}

impl Emitter<'_> {
    /// Takes a pointer in `rax`, the address of the lanes' offsets from it in `rcx`, and their bits in `edx`, which is
    /// not 0. It keeps every value.
    pub(super) fn call_errand(&mut self, errand: Errand) {
        let known = self.errands.iter().find(|&&(own, _)| own == errand).map(|&(_, label)| label);
        let label = known.unwrap_or_else(|| self.asm.new_label());
        self.errands.extend(known.is_none().then_some((errand, label)));
        self.asm.jump(Call_rel32_64, label);
    }

    pub(super) fn errands(&mut self) {
        for (errand, label) in std::mem::take(&mut self.errands) {
            self.asm.bind(label);
            self.each_lane(errand);
        }
    }

    fn each_lane(&mut self, errand: Errand) {
        let saved = [LANE, OFFSET, FIRST, VALUE, NEW];
        saved.into_iter().for_each(|register| self.asm.put(Push_r64, &[scalar(register)]));
        self.load_scalar(FIRST, scalar(RAX));
        let top = self.asm.here();
        self.asm.put(Tzcnt_r32_rm32, &[scalar(LANE), scalar(RDX)]);
        self.asm
            .put(Mov_r32_rm32, &[scalar(OFFSET), Memory::at(RCX, 0).indexed(Class::Scalar, LANE, 4).into()]);
        match errand {
            Errand::Store { bytes } => self.store_lane(bytes),
            Errand::Atomic(op, width) => self.update_lane(op, width),
        }
        self.asm.put(VEX_Blsr_r32_rm32, &[scalar(RDX); 2]);
        self.jump_if(Condition::NotEqual, top);
        saved.into_iter().rev().for_each(|register| self.asm.put(Pop_r64, &[scalar(register)]));
        self.asm.put(Retnq, &[]);
    }

    fn store_lane(&mut self, bytes: u32) {
        let own = workspace(BUFFER).indexed(Class::Scalar, LANE, bytes.min(8)).into();
        let (load, store) = match bytes {
            1 => (Movzx_r32_rm8, Mov_rm8_r8),
            2 => (Movzx_r32_rm16, Mov_rm16_r16),
            4 => (Mov_r32_rm32, Mov_rm32_r32),
            8 => (Mov_r64_rm64, Mov_rm64_r64),
            _ => {
                self.asm.put(Add_r32_rm32, &[scalar(LANE); 2]);
                self.asm.chunk(Mnemonic::Vmovdqu, &[SCRATCH, own]);
                return self.asm.chunk(Mnemonic::Vmovdqu, &[place(), SCRATCH]);
            }
        };
        self.asm.put(load, &[scalar(VALUE), own]);
        self.asm.put(store, &[place(), scalar(VALUE)]);
    }

    /// It may use [`NEW`].
    fn load_operand(&mut self, register: u8, operand: u32, width: Width) {
        let first = operand * width.pick(1, 2);
        self.asm.put(Mov_r32_rm32, &[scalar(register), word(first)]);
        if width == Width::Wide {
            self.asm.put(Mov_r32_rm32, &[scalar(NEW), word(first + 1)]);
            self.arithmetic(Arithmetic::Shl, width, NEW, scalar(NEW), immediate(32));
            self.arithmetic(Arithmetic::Or, width, register, scalar(register), scalar(NEW));
        }
    }

    fn locked(&mut self, code: Code, register: u8) {
        self.asm.put_with(code, &[place(), scalar(register)], |instruction| {
            instruction.set_has_lock_prefix(true)
        });
    }

    /// Only this thread of the host has memory that is not global.
    fn update_lane(&mut self, op: Op, width: Width) {
        if op == Op::Atomic(AtomicReduction { space: Space::Global, reduction: Reduction::Add }) {
            self.load_operand(RAX, 0, width);
            self.locked(width.pick(Xadd_rm32_r32, Xadd_rm64_r64), RAX);
        } else {
            self.asm.put(width.pick(Mov_r32_rm32, Mov_r64_rm64), &[scalar(RAX), place()]);
            let (again, done) = (self.asm.here(), self.asm.new_label());
            self.updated(op, width);
            if op.space() == Some(Space::Global) {
                // A relaxed atomic that changes nothing need not take the line from other cores.
                self.compare(Comparands::Scalars(width), &[scalar(RAX), scalar(NEW)]);
                self.jump_if(Condition::Equal, done);
                self.locked(width.pick(Cmpxchg_rm32_r32, Cmpxchg_rm64_r64), NEW);
                self.jump_if(Condition::NotEqual, again);
            } else {
                self.asm.put(width.pick(Mov_rm32_r32, Mov_rm64_r64), &[place(), scalar(NEW)]);
            }
            self.asm.bind(done);
        }
        self.asm.put(Mov_rm32_r32, &[word(0), scalar(RAX)]);
        if width == Width::Wide {
            self.arithmetic(Arithmetic::Shr, width, RAX, scalar(RAX), immediate(32));
            self.asm.put(Mov_rm32_r32, &[word(1), scalar(RAX)]);
        }
    }

    /// Puts in [`NEW`] what the atomic makes of the value in `rax`.
    fn updated(&mut self, op: Op, width: Width) {
        let (old, value, spare) = (scalar(RAX), scalar(VALUE), workspace(SPARE).into());
        let test = |condition| Test { comparands: Comparands::Scalars(width), condition };
        self.load_operand(VALUE, 0, width);
        match op {
            Op::Atomic(atomic) if let Some(arithmetic) = Arithmetic::of(atomic.reduction.op()) => {
                self.arithmetic(arithmetic, width, NEW, old, value);
            }
            Op::Atomic(atomic) if let Some(condition) = Condition::of(atomic.reduction.op()) => {
                self.choose(test(condition), NEW, &[old, value, old, value]);
            }
            Op::CompareExchange(_) => {
                self.copy(Class::Scalar, spare, value);
                self.load_operand(VALUE, 1, width);
                self.choose(test(Condition::Equal), NEW, &[old, spare, value, old]);
            }
            Op::AtomicFAdd(_) => self.float_sum(width),
            _ => self.load_scalar(NEW, value),
        }
    }

    fn float_sum(&mut self, width: Width) {
        let (moving, spare) = (width.pick(Mnemonic::Vmovd, Mnemonic::Vmovq), workspace(SPARE).into());
        let sum = width.pick(VEX_Vaddss_xmm_xmm_xmmm32, VEX_Vaddsd_xmm_xmm_xmmm64);
        self.copy(Class::Scalar, spare, scalar(VALUE));
        self.asm.chunk(moving, &[SCRATCH, scalar(RAX)]);
        self.asm.put(sum, &[SCRATCH, SCRATCH, spare]);
        self.asm.chunk(moving, &[scalar(NEW), SCRATCH]);
        if width == Width::Word && self.plan.nans == Nans::AllOnes {
            let nan = self.repeated(i32::MAX as u32);
            self.asm.put(VEX_Vucomiss_xmm_xmmm32, &[SCRATCH; 2]);
            self.asm.put(Cmovp_r32_rm32, &[scalar(NEW), nan]);
        }
    }
}
