//! How the gangs of a workgroup take turns.
//!
//! Each frame holds the address at which its gang resumes. A gang that gets to a barrier notes that, and jumps to the
//! next frame's. So each has had its turn before the first goes on, even if they wait at different barriers or have
//! exited. In a kernel that may wait for another warp, the host decides who is next instead.

use super::assembler::{Label, Memory, immediate, scalar};
use super::{Emitter, SCRATCH, frame, workspace};
use crate::native::group::Pause;
use crate::native::isa::{Class, FRAME, RAX};
use crate::native::layout::*;
use crate::native::machine::{Condition, Stage};
use iced_x86::Code::*;
use iced_x86::Mnemonic;

impl Emitter<'_> {
    pub(super) fn enter(&mut self, stage: Stage) {
        self.asm.bind(self.stages[stage as usize]);
        if stage == Stage::Gang && self.plan.local_bytes() > 0 {
            self.clear_local();
        }
    }

    /// Memory starts as zeros, so that a kernel which reads it unwritten does so alike on each run.
    fn clear_local(&mut self) {
        self.asm.chunk(Mnemonic::Vpxor, &[SCRATCH; 3]);
        self.load_scalar(RAX, immediate(0));
        let top = self.asm.here();
        self.copy(Class::Vector, frame(self.layout.local).indexed(Class::Scalar, RAX, 1).into(), SCRATCH);
        self.asm.put(Add_rm32_imm32, &[scalar(RAX), immediate(self.asm.isa.vector_bytes())]);
        self.asm.put(Cmp_rm32_imm32, &[scalar(RAX), immediate(self.plan.local_bytes())]);
        self.jump_if(Condition::Below, top);
    }

    /// Stores the address of a label in a field of the frame.
    pub(super) fn note_address(&mut self, field: u32, label: Label) {
        self.asm.put(Lea_r64_m, &[scalar(RAX), Memory::of(label).into()]);
        self.copy(Class::Scalar, frame(field).into(), scalar(RAX));
    }

    /// A turn ends after so many trips, which lets the host look at the clock.
    pub(super) fn repeat(&mut self, top: Label) {
        self.asm.put(Sub_rm32_imm32, &[workspace(TRIPS).into(), immediate(1)]);
        self.jump_if(Condition::NotEqual, top);
        self.note_address(CONTINUE, top);
        self.asm.jump(Jmp_rel32_64, self.routines.suspend);
    }

    /// Each place has its own two jumps, so that the processor can predict them.
    fn next_gang(&mut self) {
        let wrap = self.asm.new_label();
        self.asm.put(Cmp_r64_rm64, &[scalar(FRAME), workspace(LAST_FRAME).into()]);
        self.jump_if(Condition::Equal, wrap);
        self.asm.put(Add_rm64_imm32, &[scalar(FRAME), immediate(self.layout.frame_bytes)]);
        self.asm.put(Jmp_rm64, &[frame(RESUME).into()]);
        self.asm.bind(wrap);
        self.asm.put(Lea_r64_m, &[scalar(FRAME), workspace(self.layout.frames).into()]);
        self.asm.put(Jmp_rm64, &[frame(RESUME).into()]);
    }

    pub(super) fn barrier(&mut self) {
        let after = self.asm.new_label();
        self.note_address(RESUME, after);
        if self.plan.takes_turns {
            self.pause(Pause::AtBarrier)
        } else {
            self.next_gang()
        }
        self.asm.bind(after);
    }

    pub(super) fn end_gang(&mut self) {
        let (passing, last) = (self.asm.new_label(), self.asm.new_label());
        if self.plan.takes_turns {
            return self.pause(Pause::Exited);
        }
        self.asm.put(Sub_rm32_imm32, &[workspace(LIVING).into(), immediate(1)]);
        self.jump_if(Condition::Equal, last);
        if self.plan.has_barriers {
            self.note_address(RESUME, passing);
            self.asm.bind(passing);
            self.next_gang();
        } else {
            self.asm.put(Add_rm64_imm32, &[frame(FIRST_THREAD).into(), immediate(self.plan.width())]);
            self.asm.jump(Jmp_rel32_64, self.stages[Stage::Gang as usize]);
        }
        self.asm.bind(last);
        self.pause(Pause::Exited);
    }

    pub(super) fn pause(&mut self, pause: Pause) {
        self.load_scalar(RAX, immediate(pause as u32));
        self.asm.jump(Jmp_rel32_64, self.routines.leave);
    }
}
