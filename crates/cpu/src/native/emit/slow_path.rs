//! Calls from native code to [`crate::native::slow_path`]. Operands and results cross in the workspace.

use super::access::Access;
use super::assembler::{Operand, immediate, scalar};
use super::lanes::Places;
use super::{Emitter, number, workspace};
use crate::native::isa::{Class, RAX, RCX, RDX};
use crate::native::layout::{self, BUFFER, LINE};
use crate::native::machine::{Arithmetic, Condition, Width};
use crate::native::site::{self, Purpose};
use crate::native::slow_path::Request;
use iced_x86::Code;

impl Emitter<'_> {
    fn call(&mut self, request: Request) {
        self.load_scalar(RAX, immediate(request.number()));
        self.asm.jump(Code::Call_rel32_64, self.routines.slow_path);
        self.jump_if(Condition::NotEqual, self.routines.fail);
    }

    pub(super) fn hand_over_words(&mut self, vectors: &[Operand]) {
        for (&vector, line) in vectors.iter().zip(0..) {
            self.copy(Class::Vector, workspace(BUFFER + line * LINE).into(), vector);
        }
    }

    pub(super) fn take_words(&mut self, vectors: &[Operand]) {
        for (&vector, line) in vectors.iter().zip(0..) {
            self.copy(Class::Vector, vector, workspace(BUFFER + line * LINE).into());
        }
    }

    pub(super) fn call_step(&mut self, step: u32, results: &[Operand], operands: &[Operand]) {
        self.hand_over_words(operands);
        self.call(Request::Step(step));
        self.take_words(results);
    }

    /// A load's results come from the buffer even if no lane is active, so that they keep within their bounds.
    pub(super) fn slow_access(&mut self, access: &Access) {
        let (purpose, buffer) = (access.site.purpose, Places::buffer(access.site.bytes));
        let served = self.asm.new_label();
        self.lane_bits(RDX, access.mask());
        for (part, &mask) in access.masks().iter().enumerate().skip(1) {
            self.lane_bits(RCX, Some(mask));
            self.arithmetic(
                Arithmetic::Shl,
                Width::Wide,
                RCX,
                scalar(RCX),
                immediate((part * self.asm.isa.lanes()) as u32),
            );
            self.arithmetic(Arithmetic::Or, Width::Wide, RDX, scalar(RDX), scalar(RCX));
        }
        self.skip_if_idle(served);
        self.copy(Class::Scalar, workspace(layout::ACTIVE).into(), scalar(RDX));
        for (operand, field) in [(site::BASE, layout::BASE), (site::POSITION, layout::POSITION)] {
            self.copy(Class::Scalar, workspace(field).into(), access.operands[operand]);
        }
        for (operand, field) in [(site::INDEX, layout::INDEX), (site::INDEX_HIGH, layout::INDEX_HIGH)] {
            if access.operands[operand] != immediate(0) {
                self.copy(Class::Vector, workspace(field).into(), access.operands[operand]);
            }
        }
        match purpose {
            Purpose::Store => self.store_lanes(&buffer, access.data()),
            _ => self.hand_over_words(access.data()),
        }
        self.call(Request::Site(access.number));
        self.asm.bind(served);
        match purpose {
            Purpose::Load => self.load_lanes(&buffer, access.results),
            Purpose::Locate => self.load_scalar(number(access.results[0]), immediate(BUFFER)),
            Purpose::Cover => {
                let copy = access.site.cover.as_ref().map_or(0, |cover| cover.copy);
                self.load_scalar(number(access.results[0]), immediate(self.layout.copies + copy));
            }
            _ => self.take_words(access.results),
        }
    }
}
