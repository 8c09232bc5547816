//! Moves the bytes of each lane between vectors and places that have been checked.

use super::assembler::{Memory, Operand, immediate, scalar};
use super::{Emitter, SCRATCH, workspace};
use crate::file::{Words, each_lane};
use crate::native::isa::{CHUNK_LANES, Class, Isa, RCX};
use crate::native::layout::{BUFFER, OFFSETS};
use iced_x86::Code;
use iced_x86::Mnemonic::*;
use std::ops::Range;

#[derive(Clone, Copy)]
pub struct Places {
    pub first: Memory,
    /// How far each lane is from `first`. `None` if [`OFFSETS`] says so, and `first` then has no index.
    pub offsets: Option<Words>,
    /// For each lane.
    pub bytes: u32,
    /// Whether each lane must make a single access.
    pub is_indivisible: bool,
}

impl Places {
    pub fn buffer(bytes: u32) -> Self {
        let offsets = Some(each_lane(|lane| lane as u32 * bytes));
        Places { first: workspace(BUFFER), offsets, bytes, is_indivisible: false }
    }

    fn are_apart_by(&self, lanes: Range<usize>, distance: u32) -> bool {
        let follows = |pair: &[u32]| pair[1].wrapping_sub(pair[0]) == distance;
        !self.is_indivisible && self.offsets.is_some_and(|offsets| offsets[lanes].windows(2).all(follows))
    }

    /// Whether each of these lanes follows the previous one.
    pub fn is_run(&self, lanes: Range<usize>) -> bool {
        lanes.len() == 1 || self.are_apart_by(lanes, self.bytes)
    }
}

/// Each chunk of the vectors in the order of the lanes: its vector, its number there, and its lanes.
fn chunks(vectors: &[Operand], lanes: usize) -> impl Iterator<Item = (Operand, u8, Range<usize>)> {
    let count = CHUNK_LANES / vectors.len();
    (0..lanes).step_by(count).map(move |first| {
        (vectors[first % CHUNK_LANES / count], (first / CHUNK_LANES) as u8, first..first + count)
    })
}

impl Emitter<'_> {
    /// It may use `rcx`.
    fn place(&mut self, places: &Places, lane: usize) -> Operand {
        if let Some(offsets) = places.offsets {
            return places.first.plus(offsets[lane]).into();
        }
        self.asm.put(Code::Mov_r32_rm32, &[scalar(RCX), workspace(OFFSETS + 4 * lane as u32).into()]);
        places.first.indexed(Class::Scalar, RCX, 1).into()
    }

    pub(super) fn load_lanes(&mut self, places: &Places, results: &[Operand]) {
        let all = self.asm.isa.lanes();
        if places.bytes <= 4 && places.is_run(0..all) {
            let first = self.place(places, 0);
            return self
                .asm
                .whole([Vpmovzxbd, Vpmovzxwd, Vmovdqu][places.bytes.ilog2() as usize], &[results[0], first]);
        }
        if places.bytes == 4 && places.are_apart_by(0..all, 0) {
            let first = self.place(places, 0);
            return self.asm.whole(Vpbroadcastd, &[results[0], first]);
        }
        let has_runs = places.bytes == 4 && chunks(results, all).all(|(.., lanes)| places.is_run(lanes));
        if places.bytes <= 4 && self.asm.isa == Isa::Avx2 && !has_runs {
            return self.load_by_blending(places, results[0]);
        }
        for (result, chunk, lanes) in chunks(results, all) {
            let source = if places.bytes >= 4 && places.is_run(lanes.clone()) {
                self.place(places, lanes.start)
            } else {
                self.load_chunk(places, SCRATCH, lanes);
                SCRATCH
            };
            if chunk > 0 {
                self.asm.whole(Vinserti128, &[result, result, source, immediate(chunk)]);
            } else {
                self.asm.chunk(Vmovdqu, &[result, source]);
            }
        }
    }

    /// A broadcast from memory needs no shuffle, and serves all lanes that have one place.
    fn load_by_blending(&mut self, places: &Places, result: Operand) {
        let (all, size) = (self.asm.isa.lanes(), places.bytes.ilog2() as usize);
        let is_alike = |x: usize, y: usize| places.offsets.map_or(x == y, |offsets| offsets[x] == offsets[y]);
        for lane in (0..all).filter(|&lane| !(0..lane).any(|earlier| is_alike(earlier, lane))) {
            let place = self.place(places, lane);
            self.asm.whole(
                [Vpbroadcastb, Vpbroadcastw, Vpbroadcastd][size],
                &[if lane == 0 { result } else { SCRATCH }, place],
            );
            if lane > 0 {
                let bits = (0..all).rfold(0, |bits, other| bits << 1 | u8::from(is_alike(lane, other)));
                self.asm.whole(Vpblendd, &[result, result, SCRATCH, immediate(bits)]);
            }
        }
        if places.bytes < 4 {
            self.asm.whole(Vpsrld, &[result, result, immediate(32 - 8 * places.bytes)]);
        }
    }

    fn load_chunk(&mut self, places: &Places, target: Operand, lanes: Range<usize>) {
        let bytes = places.bytes;
        if bytes >= 4 && places.are_apart_by(lanes.clone(), 0) {
            let place = self.place(places, lanes.start);
            return self.asm.chunk(if bytes == 4 { Vpbroadcastd } else { Vpbroadcastq }, &[target, place]);
        }
        if bytes < 4 {
            self.asm.chunk(Vpxor, &[target; 3]);
        }
        for (lane, index) in lanes.zip(0u8..) {
            let place = self.place(places, lane);
            match (bytes, index) {
                (1, _) => self.asm.chunk(Vpinsrb, &[target, target, place, immediate(4 * index)]),
                (2, _) => self.asm.chunk(Vpinsrw, &[target, target, place, immediate(2 * index)]),
                (4, 0) => self.asm.chunk(Vmovd, &[target, place]),
                (4, _) => self.asm.chunk(Vpinsrd, &[target, target, place, immediate(index)]),
                (_, 0) => self.asm.chunk(Vmovq, &[target, place]),
                _ => self.asm.chunk(Vmovhps, &[target, target, place]),
            }
        }
    }

    /// Of lanes that have one place, the last wins.
    pub(super) fn store_lanes(&mut self, places: &Places, data: &[Operand]) {
        let (all, bytes) = (self.asm.isa.lanes(), places.bytes);
        if bytes == 4 && places.is_run(0..all) {
            let first = self.place(places, 0);
            return self.asm.whole(Vmovdqu, &[first, data[0]]);
        }
        for (vector, chunk, lanes) in chunks(data, all) {
            let is_run = places.is_run(lanes.clone());
            if is_run && bytes >= 4 && chunk > 0 {
                let place = self.place(places, lanes.start);
                self.asm.whole(Vextracti128, &[place, vector, immediate(chunk)]);
                continue;
            }
            let source = if chunk == 0 { vector } else { SCRATCH };
            if chunk > 0 {
                self.asm.whole(Vextracti128, &[source, vector, immediate(chunk)]);
            }
            let (count, size) = if is_run { (1, bytes * lanes.len() as u32) } else { (lanes.len(), bytes) };
            for (lane, index) in lanes.zip(0u8..).take(count) {
                let place = self.place(places, lane);
                match (size, index) {
                    (1, _) => self.asm.chunk(Vpextrb, &[place, source, immediate(index)]),
                    (2, _) => self.asm.chunk(Vpextrw, &[place, source, immediate(index)]),
                    (4, 0) => self.asm.chunk(Vmovd, &[place, source]),
                    (4, _) => self.asm.chunk(Vpextrd, &[place, source, immediate(index)]),
                    (8, 0) => self.asm.chunk(Vmovq, &[place, source]),
                    (8, _) => self.asm.chunk(Vmovhps, &[place, source]),
                    _ => self.asm.chunk(Vmovdqu, &[place, source]),
                }
            }
        }
    }
}
