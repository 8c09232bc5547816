//! The code that all of a kernel shares: the ways in and out.

use super::assembler::{Assembler, Label, Operand, Section, scalar};
use super::{Emitter, frame, workspace};
use crate::file::ones;
use crate::native::group::Pause;
use crate::native::isa::*;
use crate::native::layout::*;
use anywarp_ir::Denormals;
use iced_x86::Code::*;

/// The registers that the System V convention has a function keep.
const CALLEE_SAVED: [u8; 6] = [RBX, 5, 12, 13, FRAME, WORKSPACE];

pub struct Routines {
    /// Returns to the host, with a [`Pause`] in `eax`.
    pub leave: Label,
    /// Ends a turn in a loop.
    pub suspend: Label,
    pub fail: Label,
    /// Called with a request in `eax`. It keeps every value, and clears the zero flag on a fault.
    pub slow_path: Label,
}

impl Routines {
    pub fn new(asm: &mut Assembler) -> Self {
        let [leave, suspend, fail, slow_path] = [(); 4].map(|_| asm.new_label());
        Routines { leave, suspend, fail, slow_path }
    }
}

impl Emitter<'_> {
    /// It leaves the stack so that a routine's own calls find it aligned.
    pub(super) fn enter_from_host(&mut self) {
        CALLEE_SAVED.into_iter().for_each(|register| self.asm.put(Push_r64, &[scalar(register)]));
        self.load_scalar(WORKSPACE, scalar(RDI));
        self.load_scalar(FRAME, workspace(NEXT_FRAME).into());
        self.asm.put(Jmp_rm64, &[frame(RESUME).into()]);
    }

    pub(super) fn routines(&mut self) {
        self.asm.section = Section::Cold;
        self.asm.bind(self.routines.fail);
        self.pause(Pause::Failed);

        self.asm.bind(self.routines.leave);
        self.copy(Class::Scalar, workspace(NEXT_FRAME).into(), scalar(FRAME));
        self.asm.put(VEX_Vzeroupper, &[]);
        CALLEE_SAVED.into_iter().rev().for_each(|register| self.asm.put(Pop_r64, &[scalar(register)]));
        self.asm.put(Retnq, &[]);

        let wake = self.asm.new_label();
        self.asm.bind(self.routines.suspend);
        self.save_registers();
        self.note_address(RESUME, wake);
        self.pause(Pause::InLoop);
        self.asm.bind(wake);
        self.restore_registers();
        self.asm.put(Jmp_rm64, &[frame(CONTINUE).into()]);

        self.asm.bind(self.routines.slow_path);
        self.save_registers();
        self.asm.put(VEX_Vzeroupper, &[]);
        self.copy(Class::Scalar, workspace(NEXT_FRAME).into(), scalar(FRAME));
        self.load_scalar(RDI, workspace(CALL).into());
        self.load_scalar(RSI, scalar(RAX));
        let flushes = self.plan.denormals == Denormals::Flush;
        if flushes {
            self.asm.put(VEX_Vstmxcsr_m32, &[workspace(FLOAT_CONTROL).into()]);
            self.treat_denormals(Some(Denormals::Keep));
        }
        self.asm.put(Call_rm64, &[workspace(SLOW_PATH).into()]);
        if flushes {
            self.asm.put(VEX_Vldmxcsr_m32, &[workspace(FLOAT_CONTROL).into()]);
        }
        self.restore_registers();
        self.asm.put(Test_rm32_r32, &[scalar(RAX); 2]);
        self.asm.put(Retnq, &[]);
    }

    /// Each register that may hold a value, with its place in the frame.
    fn saved_registers(&self) -> Vec<(Class, Operand, Operand)> {
        let rooms = [(Class::Vector, 0, LINE), (Class::Scalar, 32 * LINE, 8), (Class::Mask, 34 * LINE, 8)];
        let of_class = |(class, first, bytes): (Class, u32, u32)| {
            let place = move |number: usize| frame(self.layout.saved + first + number as u32 * bytes).into();
            let numbers = ones(self.asm.isa.allocatable(class).into());
            numbers.map(move |number| (class, Operand::Register(class, number as u8), place(number)))
        };
        rooms.into_iter().flat_map(of_class).collect()
    }

    fn save_registers(&mut self) {
        self.saved_registers()
            .into_iter()
            .for_each(|(class, register, place)| self.copy(class, place, register));
    }

    fn restore_registers(&mut self) {
        self.saved_registers()
            .into_iter()
            .for_each(|(class, register, place)| self.copy(class, register, place));
    }
}
