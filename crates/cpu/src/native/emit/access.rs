//! The three paths of a [`Site`], and what each does for its active lanes.

use super::assembler::{Label, Memory, Operand, Section, immediate, scalar};
use super::errands::Errand;
use super::lanes::Places;
use super::{Emitter, SCRATCH, number, workspace};
use crate::file::Words;
use crate::native::isa::*;
use crate::native::layout::OFFSETS;
use crate::native::machine::{Area, Condition, Width};
use crate::native::site::*;
use anywarp_ir::{Denormals, Op};
use iced_x86::Code::*;
use iced_x86::Mnemonic::*;

/// A site with its operands in their places.
pub struct Access<'a> {
    pub number: u32,
    pub site: &'a Site,
    pub operands: &'a [Operand],
    pub results: &'a [Operand],
    temporaries: &'a [Operand],
    /// Where all paths end.
    pub done: Label,
}

impl Access<'_> {
    pub fn masks(&self) -> &[Operand] {
        &self.operands[MASKS..]
    }

    pub fn mask(&self) -> Option<Operand> {
        self.masks().first().copied()
    }

    pub fn data(&self) -> &[Operand] {
        let all = &self.operands[DATA];
        &all[..all.iter().take_while(|operand| matches!(operand, Operand::Register(..))).count()]
    }

    pub fn temporaries(&self) -> [Operand; TEMPORARIES] {
        [self.temporaries[0], self.temporaries[1]]
    }

    /// Whether no other thread of the host has the memory, so that inactive lanes may write what is there.
    fn is_private(&self) -> bool {
        self.site.area != Area::Workspace
    }
}

impl Emitter<'_> {
    pub(super) fn access(&mut self, number: u32, results: &[Operand], operands: &[Operand]) {
        let site = &self.machine.sites[number as usize];
        let has_index = site.index != Index::Steps;
        let (results, temporaries) =
            results.split_at(results.len() - if has_index { TEMPORARIES } else { 0 });
        let [scattered, slow, done] = [(); 3].map(|_| self.asm.new_label());
        let access = &Access { number, site, operands, results, temporaries, done };
        if self.is_left_to_slow_path(site) {
            self.slow_access(access);
            return self.asm.bind(done);
        }
        if let Some(steps) = site.steps {
            let (uneven, has_broadcast) = (self.asm.new_label(), has_index && site.purpose == Purpose::Load);
            if has_index {
                let expected = self.asm.constant(steps).into();
                self.copy(Class::Vector, SCRATCH, expected);
                self.asm.whole(Vpxor, &[SCRATCH, SCRATCH, operands[DISTANCES]]);
                self.require_zero(access, SCRATCH, if has_broadcast { uneven } else { scattered });
            }
            self.first_path(access, steps, if has_index { scattered } else { slow });
            if has_broadcast {
                self.asm.bind(uneven);
                self.require_zero(access, operands[DISTANCES], scattered);
                self.first_path(access, Words::default(), scattered);
            }
        }
        if has_index {
            self.asm.bind(scattered);
            let Site { bytes, is_indivisible, .. } = *site;
            let first = self.check_index(access, slow);
            self.visit_scattered(access, &Places { first, offsets: None, bytes, is_indivisible });
        }
        self.asm.bind(done);
        if site.window.is_some() {
            self.out_of_line(slow, done, |emitter| emitter.slow_access(access));
        }
    }

    /// A sum of floats that flushes needs the processor to do that as the IR does, which it does only for `f32`.
    fn is_left_to_slow_path(&self, site: &Site) -> bool {
        let flushes = |op| matches!(op, Op::AtomicFAdd(sum) if sum.denormals == Denormals::Flush);
        site.purpose == Purpose::Atomic
            && flushes(self.op_of(site))
            && (site.bytes == 8 || !self.plan.set.flushes())
    }

    fn op_of(&self, site: &Site) -> Op {
        self.machine.steps[site.pieces.start as usize].op
    }

    /// The steps are at most the site's own.
    fn first_path(&mut self, access: &Access, steps: Words, otherwise: Label) {
        let Site { bytes, is_indivisible, index, .. } = *access.site;
        let first = self.check_steps(access, otherwise);
        let places = Places { first, offsets: Some(access.site.offsets(steps)), bytes, is_indivisible };
        self.visit(access, &places);
        if index != Index::Steps {
            self.asm.jump(Jmp_rel32_64, access.done);
        }
    }

    fn out_of_line(&mut self, start: Label, end: Label, emit: impl FnOnce(&mut Self)) {
        self.asm.section = Section::Cold;
        self.asm.bind(start);
        emit(self);
        self.asm.jump(Jmp_rel32_64, end);
        self.asm.section = Section::Hot;
    }

    /// It may use the scratch mask.
    pub(super) fn in_mask_register(&mut self, mask: Operand) -> u8 {
        if let Operand::Register(_, number) = mask {
            return number;
        }
        self.copy(Class::Mask, Operand::Register(Class::Mask, SCRATCH_MASK), mask);
        SCRATCH_MASK
    }

    /// Puts a bit for each active lane in a general register. It may use the scratch vector.
    pub(super) fn lane_bits(&mut self, register: u8, mask: Option<Operand>) {
        match (self.asm.isa, mask) {
            (isa, None) => self.load_scalar(register, immediate(isa.all_lanes())),
            (Isa::Avx512, Some(mask @ Operand::Memory(_))) => {
                self.asm.put(Movzx_r32_rm16, &[scalar(register), mask])
            }
            (Isa::Avx512, Some(mask)) => self.asm.whole(Kmovw, &[scalar(register), mask]),
            (Isa::Avx2, Some(mask @ Operand::Memory(_))) => {
                self.copy(Class::Vector, SCRATCH, mask);
                self.lane_bits(register, Some(SCRATCH));
            }
            (Isa::Avx2, Some(mask)) => self.asm.whole(Vmovmskps, &[scalar(register), mask]),
        }
    }

    /// Keeps the active lanes of `words`, and gives the others those of `otherwise`. It may use the scratch registers.
    fn keep_active(&mut self, result: Operand, mask: Operand, words: Operand, otherwise: Operand) {
        if self.asm.isa == Isa::Avx512 {
            let mask = self.in_mask_register(mask);
            self.copy(Class::Vector, SCRATCH, otherwise);
            return self.asm.masked(Vpblendmd, mask, &[result, SCRATCH, words]);
        }
        self.asm.whole(Vpxor, &[SCRATCH, words, otherwise]);
        self.asm.whole(Vpand, &[SCRATCH, SCRATCH, mask]);
        self.asm.whole(Vpxor, &[result, SCRATCH, otherwise]);
    }

    /// Makes the accesses of lanes whose places are all in bounds, or for a store those of the active ones.
    fn visit(&mut self, access: &Access, places: &Places) {
        match (access.site.purpose, access.mask()) {
            (Purpose::Probe, _) => {}
            (Purpose::Locate | Purpose::Cover, _) => {
                let area = if access.is_private() { self.layout.shared } else { 0 };
                self.asm.put(Lea_r64_m, &[access.results[0], Memory::at(RAX, area).into()]);
            }
            (Purpose::Load, _) => self.load_lanes(places, access.results),
            (Purpose::Store, None) => self.store_lanes(places, access.data()),
            (Purpose::Store, Some(mask)) => self.store_active(access, mask, places),
            (Purpose::Atomic, _) => self.update(access, places),
        }
    }

    /// The first temporary has the offsets.
    fn visit_scattered(&mut self, access: &Access, places: &Places) {
        let (site, [offsets, _]) = (access.site, access.temporaries());
        let idle_offset = match (site.purpose, site.area) {
            (Purpose::Probe, _) => return,
            (Purpose::Load, _) if site.bytes == 4 => return self.gather(access, places.first),
            // Even an empty window starts at something that can be read.
            (Purpose::Load, _) => Some(0),
            (Purpose::Store, Area::Shared) => Some(self.layout.after_shared - self.layout.shared),
            (Purpose::Store, Area::Local) => Some(self.plan.local_bytes()),
            _ => None,
        };
        if let Some((mask, idle_offset)) = access.mask().zip(idle_offset) {
            let idle_offset = self.repeated(idle_offset);
            self.keep_active(offsets, mask, offsets, idle_offset);
        }
        self.copy(Class::Vector, workspace(OFFSETS).into(), offsets);
        if site.purpose == Purpose::Store && access.is_private() {
            self.store_lanes(places, access.data());
        } else {
            self.visit(access, places);
        }
    }

    fn gather(&mut self, access: &Access, first: Memory) {
        let (result, [offsets, _]) = (access.results[0], access.temporaries());
        let places = |offsets| first.indexed(Class::Vector, number(offsets), 1).into();
        // The instruction keeps the inactive lanes of its result, and clears its mask.
        self.asm.chunk(Vpxor, &[result; 3]);
        let mask = access.mask().unwrap_or_else(|| self.repeated(u32::MAX));
        if self.asm.isa == Isa::Avx512 {
            self.copy(Class::Mask, Operand::Register(Class::Mask, SCRATCH_MASK), mask);
            // Bochs, which can test this code on any machine, refuses an index in the upper 16 registers.
            self.copy(Class::Vector, SCRATCH, offsets);
            self.asm.masked(Vpgatherdd, SCRATCH_MASK, &[result, places(SCRATCH)]);
        } else {
            self.copy(Class::Vector, SCRATCH, mask);
            self.asm.whole(Vpgatherdd, &[result, places(offsets), SCRATCH]);
        }
    }

    fn store_active(&mut self, access: &Access, mask: Operand, places: &Places) {
        let (isa, data, run) = (self.asm.isa, access.data(), places.first.into());
        let is_run_of_words = places.bytes == 4 && places.is_run(0..isa.lanes());
        if is_run_of_words && isa == Isa::Avx512 {
            let mask = self.in_mask_register(mask);
            return self.asm.masked(Vmovdqu, mask, &[run, data[0]]);
        }
        // AVX2's masked store takes many times as long on AMD's processors.
        if is_run_of_words && access.is_private() {
            self.keep_active(SCRATCH, mask, data[0], run);
            return self.copy(Class::Vector, run, SCRATCH);
        }
        let partial = self.asm.new_label();
        self.lane_bits(RDX, Some(mask));
        self.asm.put(Cmp_rm32_imm32, &[scalar(RDX), immediate(isa.all_lanes())]);
        self.jump_if(Condition::NotEqual, partial);
        self.store_lanes(places, data);
        self.out_of_line(partial, access.done, |emitter| {
            emitter.skip_if_idle(access.done);
            emitter.store_lanes(&Places::buffer(places.bytes), data);
            emitter.run_errand(Errand::Store { bytes: places.bytes }, places);
        });
    }

    /// `rdx` has the active lanes.
    pub(super) fn skip_if_idle(&mut self, target: Label) {
        self.asm.put(Test_rm64_r64, &[scalar(RDX); 2]);
        self.jump_if(Condition::Equal, target);
    }

    fn run_errand(&mut self, errand: Errand, places: &Places) {
        let offsets = places.offsets.map_or(workspace(OFFSETS), |offsets| self.asm.constant(offsets));
        self.asm.put(Lea_r64_m, &[scalar(RAX), places.first.into()]);
        self.asm.put(Lea_r64_m, &[scalar(RCX), offsets.into()]);
        self.call_errand(errand);
    }

    fn update(&mut self, access: &Access, places: &Places) {
        let (op, before) = (self.op_of(access.site), self.denormals);
        self.lane_bits(RDX, access.mask());
        self.skip_if_idle(access.done);
        self.hand_over_words(access.data());
        self.treat_denormals(if let Op::AtomicFAdd(sum) = op { Some(sum.denormals) } else { None });
        self.run_errand(
            Errand::Atomic(op, if places.bytes == 8 { Width::Wide } else { Width::Word }),
            places,
        );
        self.treat_denormals(Some(before));
        self.take_words(access.results);
    }
}
