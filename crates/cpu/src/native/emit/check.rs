//! The checks of a site's two fast paths. Each jumps away unless the accesses are aligned and inside the window.

use super::access::Access;
use super::assembler::{Label, Memory, Operand, immediate, scalar};
use super::{Emitter, SCRATCH, workspace};
use crate::native::isa::*;
use crate::native::layout::Window;
use crate::native::machine::{Area, Arithmetic, Condition, Width};
use crate::native::select::{EVEN_WORDS, ODD_WORDS};
use crate::native::site::*;
use anywarp_ir::Signedness;
use iced_x86::Code::*;
use iced_x86::Mnemonic::*;
use std::mem::offset_of;

impl Emitter<'_> {
    fn window_field(&self, window: u32, field: usize) -> Operand {
        workspace(self.layout.window(window) + field as u32).into()
    }

    /// Leaves the lowest position in `eax`.
    fn add_bias(&mut self, site: &Site, position: Operand) {
        match position {
            Operand::Immediate(number) => {
                self.load_scalar(RAX, immediate(site.bias.wrapping_add(number as u32)))
            }
            _ if site.bias == 0 => self.load_scalar(RAX, position),
            _ => self.arithmetic(Arithmetic::Add, Width::Word, RAX, position, immediate(site.bias)),
        }
    }

    /// Gives the place of the lowest lane. It may use `rax` as an index.
    pub(super) fn check_steps(&mut self, access: &Access, otherwise: Label) -> Memory {
        let (site, position) = (access.site, access.operands[RUN_POSITION]);
        let (area, place) = (self.area(site.area), self.area(site.area).indexed(Class::Scalar, RAX, 1));
        let Some(window) = site.window else {
            // The proof for shared memory shows that no sum wraps.
            if site.area != Area::Local && site.index == Index::Steps
                || matches!(position, Operand::Immediate(_))
            {
                return self.offset_by(area.plus(site.bias), position);
            }
            self.add_bias(site, position);
            return place;
        };
        if site.area == Area::Workspace {
            self.lowest_address(access, otherwise);
        } else {
            self.add_bias(site, position);
        }
        if site.misaligned != 0 {
            self.asm.put(Test_rm8_imm8, &[scalar(RAX), immediate(site.misaligned)]);
            self.jump_if(Condition::NotEqual, otherwise);
        }
        if site.area == Area::Workspace {
            self.asm.put(Sub_r64_rm64, &[scalar(RAX), self.window_field(window, offset_of!(Window, start))]);
        }
        self.asm
            .put(Cmp_r64_rm64, &[scalar(RAX), self.window_field(window, offset_of!(Window, room_for_span))]);
        self.jump_if(Condition::AboveOrEqual, otherwise);
        if site.area == Area::Workspace {
            self.asm.put(Add_r64_rm64, &[scalar(RAX), self.window_field(window, offset_of!(Window, host))]);
        }
        place
    }

    /// Leaves it in `rax`, unless the position wraps between the lowest lane and the highest.
    fn lowest_address(&mut self, access: &Access, otherwise: Label) {
        let (site, base, position) = (access.site, access.operands[RUN_BASE], access.operands[RUN_POSITION]);
        if position == immediate(0) && site.bias == 0 {
            return self.arithmetic(Arithmetic::Add, Width::Wide, RAX, base, immediate(site.offset));
        }
        self.add_bias(site, position);
        let (most, beyond) = match site.widening {
            Signedness::Unsigned => (u32::MAX, Condition::Above),
            Signedness::Signed => (i32::MAX as u32, Condition::Greater),
        };
        self.asm.put(Cmp_rm32_imm32, &[scalar(RAX), immediate(most - site.last_step())]);
        self.jump_if(beyond, otherwise);
        if site.widening == Signedness::Signed {
            self.asm.put(iced_x86::Code::Cdqe, &[]);
        }
        let mut scale = site.scale;
        if !matches!(scale, 1 | 2 | 4 | 8) {
            self.arithmetic(
                Arithmetic::Mul,
                Width::Wide,
                RAX,
                scalar(RAX),
                immediate(std::mem::replace(&mut scale, 1)),
            );
        }
        let address =
            Memory::at(self.in_register(base, RCX), site.offset as u32).indexed(Class::Scalar, RAX, scale);
        self.asm.put(Lea_r64_m, &[scalar(RAX), address.into()]);
    }

    /// Jumps unless `words` is 0 in each active lane. It may use the scratch registers of vectors and masks.
    pub(super) fn require_zero(&mut self, access: &Access, mut words: Operand, otherwise: Label) {
        if matches!(words, Operand::Memory(_)) {
            self.copy(Class::Vector, SCRATCH, std::mem::replace(&mut words, SCRATCH));
        }
        let found = Operand::Register(Class::Mask, SCRATCH_MASK);
        match (self.asm.isa, access.mask()) {
            (Isa::Avx2, mask) => self.asm.whole(Vptest, &[words, mask.unwrap_or(words)]),
            (Isa::Avx512, None) => self.asm.whole(Vptestmd, &[found, words, words]),
            (Isa::Avx512, Some(mask)) => {
                let mask = self.in_mask_register(mask);
                self.asm.masked(Vptestmd, mask, &[found, words, words]);
            }
        }
        if self.asm.isa == Isa::Avx512 {
            self.asm.whole(Kortestw, &[found; 2]);
        }
        self.jump_if(Condition::NotEqual, otherwise);
    }

    /// Leaves the lanes' offsets in the first temporary, and gives what they count from. That may be in `rax`.
    pub(super) fn check_index(&mut self, access: &Access, otherwise: Label) -> Memory {
        let (site, [offsets, work]) = (access.site, access.temporaries());
        let (position, index) = (access.operands[POSITION], access.operands[INDEX]);
        if let Operand::Immediate(number) = position {
            self.copy(Class::Vector, offsets, index);
            if let bias @ 1.. = site.bias.wrapping_add(number as u32) {
                let bias = self.repeated(bias);
                self.asm.whole(Vpaddd, &[offsets, offsets, bias]);
            }
        } else {
            self.add_bias(site, position);
            self.splat(Width::Word, offsets, scalar(RAX));
            self.asm.whole(Vpaddd, &[offsets, offsets, index]);
        }
        let Some(window) = site.window else { return self.area(site.area) };

        // The scratch vector collects bits that must be zero.
        if site.area == Area::Workspace {
            self.offsets_in_window(access, window);
        } else {
            self.asm.chunk(Vpxor, &[SCRATCH; 3]);
        }
        let [minus_one, misaligned] = [u32::MAX, site.misaligned.into()].map(|word| self.repeated(word));
        if site.misaligned != 0 {
            self.asm.whole(Vpand, &[work, offsets, misaligned]);
            self.asm.whole(Vpor, &[SCRATCH, SCRATCH, work]);
        }
        // The room is below 2^31, so an offset is in it if neither that nor `room - 1 - offset` is negative.
        self.splat(Width::Word, work, self.window_field(window, offset_of!(Window, room_for_lane)));
        self.asm.whole(Vpaddd, &[work, work, minus_one]);
        self.asm.whole(Vpsubd, &[work, work, offsets]);
        self.asm.whole(Vpor, &[work, work, offsets]);
        self.asm.whole(Vpsrld, &[work, work, immediate(31)]);
        self.asm.whole(Vpor, &[SCRATCH, SCRATCH, work]);
        self.require_zero(access, SCRATCH, otherwise);
        if site.area != Area::Workspace {
            return self.area(site.area);
        }
        let host = self.window_field(window, offset_of!(Window, host));
        self.arithmetic(Arithmetic::Add, Width::Wide, RAX, scalar(WORKSPACE), host);
        Memory::at(RAX, 0)
    }

    /// Turns positions into 64-bit distances from the window's start. Their high words go to the scratch vector.
    fn offsets_in_window(&mut self, access: &Access, window: u32) {
        let (site, [first, second]) = (access.site, access.temporaries());
        let high = if site.index == Index::Wide { access.operands[INDEX_HIGH] } else { first };
        self.asm.whole(Vpunpckhdq, &[second, first, high]);
        self.asm.whole(Vpunpckldq, &[first, first, high]);
        self.arithmetic(Arithmetic::Add, Width::Wide, RAX, access.operands[BASE], immediate(site.offset));
        self.asm.put(Sub_r64_rm64, &[scalar(RAX), self.window_field(window, offset_of!(Window, start))]);
        self.splat(Width::Wide, SCRATCH, scalar(RAX));
        for pair in [first, second] {
            if site.index == Index::Word {
                let scale = self.repeated(site.scale);
                self.asm.whole(
                    if site.widening == Signedness::Signed { Vpmuldq } else { Vpmuludq },
                    &[pair, pair, scale],
                );
            }
            self.asm.whole(Vpaddq, &[pair, pair, SCRATCH]);
        }
        self.asm.whole(Vshufps, &[SCRATCH, first, second, immediate(ODD_WORDS)]);
        self.asm.whole(Vshufps, &[first, first, second, immediate(EVEN_WORDS)]);
    }
}
