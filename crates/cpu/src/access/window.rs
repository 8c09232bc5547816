//! Checks the accesses of many lanes together.
//!
//! A step checks its first active lane, and turns the memory around that access into a range of indices. If the
//! survey lies inside the range, so does every lane. Otherwise each row is compared with it, and a row with an
//! active lane outside takes the plain path.

use super::check::{Extent, address, is_aligned, one_by_one};
use super::survey::Survey;
use super::*;
use crate::addressing::{Addressing, Widening};
use crate::file::{Bits, File, LIST_ROOM, ones};
use crate::program::{Context, Outcome, Step};
use crate::vectors::Vectors;

/// The most indices to each side of the first lane's, so that no difference within a window wraps.
const REACH: u64 = (1 << 30) - 1;
const CACHE_LINE: usize = 64;

/// Indices whose accesses are known to be in bounds and aligned.
#[derive(Clone, Copy)]
struct Window {
    least: i32,
    most: i32,
    /// One of them. The others agree with it in `fixed_bits`.
    index: u32,
    fixed_bits: u32,
    high_half: u32,
    /// Where index 0 would lie in lane 0, which may be outside the memory.
    origin: *mut u8,
    stride: isize,
    lane_stride: usize,
}

impl Window {
    /// The window around one lane's access, if that is no fault.
    #[inline(always)]
    fn around(file: File, step: &Step, context: &mut Context, lane: usize, bytes: usize) -> Option<Window> {
        let (Addressing { shift, widening, misaligned, .. }, stride) =
            (step.addressing, step.addressing.stride());
        let ((position, address), index) = (address(file, step, lane), file.word(step.inputs[INDEX], lane));
        let (extent, offset) =
            Extent::find(step, context, address, bytes).filter(|_| is_aligned(step, address))?;
        // Addresses jump where the position wraps, so the window ends there too.
        let rank = if widening == Widening::Sign { position ^ i32::MIN as u32 } else { position };
        let indices_in = |bytes: u64, positions: u32| {
            let fitting =
                if stride.is_power_of_two() { bytes >> stride.trailing_zeros() } else { bytes / stride };
            fitting.min((positions >> shift).into()).min(REACH) as i32
        };
        let from_origin = (index as i32 as isize).wrapping_mul(stride as isize);
        Some(Window {
            least: (index as i32).saturating_sub(indices_in(offset, rank)),
            most: (index as i32).saturating_add(indices_in(extent.length - bytes as u64 - offset, !rank)),
            index,
            fixed_bits: (u64::from(misaligned) >> stride.trailing_zeros()) as u32,
            high_half: file.word(step.inputs[INDEX_HIGH], lane),
            origin: extent.host.wrapping_add(offset as usize).wrapping_sub(from_origin as usize),
            stride: stride as isize,
            lane_stride: extent.lane_stride,
        })
    }

    /// The survey must cover the lane that the window is around.
    #[inline(always)]
    fn holds(&self, survey: &Survey) -> bool {
        (self.least <= survey.least)
            & (survey.most <= self.most)
            & (survey.differing & self.fixed_bits == 0)
            & !survey.high_halves_differ
    }

    #[inline(always)]
    fn lanes_inside<V: Vectors>(&self, file: File, step: &Step, row: Row) -> Bits {
        let (indices, highs) = (file.read(step.inputs[INDEX], row), file.read(step.inputs[INDEX_HIGH], row));
        let clamped =
            V::signed_min(V::signed_max(indices, V::splat(self.least as u32)), V::splat(self.most as u32));
        let misaligned = V::and(V::xor(indices, V::splat(self.index)), V::splat(self.fixed_bits));
        let elsewhere = V::or(V::xor(indices, clamped), V::xor(highs, V::splat(self.high_half)));
        V::equal(V::or(misaligned, elsewhere), V::splat(0))
    }

    /// Where lane 0 would find `index`.
    #[inline(always)]
    fn place(&self, index: u32) -> *mut u8 {
        self.origin.wrapping_offset((index as i32 as isize).wrapping_mul(self.stride))
    }
}

/// Checks and makes the access of each active lane, in order.
#[inline(always)]
pub fn each_access<V: Vectors, const BYTES: usize>(
    file: File,
    step: &Step,
    context: &mut Context,
    visitor: impl Visitor<BYTES> + Copy,
) -> Outcome {
    let active = file.lanes(step.inputs[GUARD], step.rows);
    let Some(leader) = active.first() else { return Ok(()) };
    let Some(window) = Window::around(file, step, context, leader, BYTES) else {
        return one_by_one((file, step, context), &mut active.iter(), visitor);
    };
    let survey = Survey::read(file, step.inputs[SURVEYED]);
    let (holds_all, only_reads, blends) = (window.holds(&survey), only_reads(&visitor), visitor.blends());
    let (index, has_patterns) = (step.inputs[INDEX], window.lane_stride == 0);
    let runs = if has_patterns && step.addressing.run_step(BYTES as u32).is_some() { survey.runs } else { 0 };
    let constants = if has_patterns { survey.constants } else { 0 };
    let first_place = |row: Row| window.place(file.row_word(index, row, 0));
    let own_place =
        |lane: usize| window.place(file.word(index, lane)).wrapping_add(lane * window.lane_stride);

    // SAFETY: only places in the window are visited, and those of inactive lanes only to be read or blended. Each
    // lane's local memory is as large as the first one's.
    unsafe {
        if holds_all && active.is_all(step.rows) {
            if runs == step.rows.bits() {
                // Where the batch's accesses follow each other, those of a later step or workgroup usually go on
                // from there. The processor's own prefetching stops while other steps run.
                let span = step.rows.lanes() * BYTES;
                let streams = step.addressing.space == Space::Global
                    && survey.most.abs_diff(survey.least) as usize * window.stride as usize == span - BYTES;
                for row in step.rows.iter() {
                    if streams {
                        for line in (0..ROW * BYTES).step_by(CACHE_LINE) {
                            V::prefetch(first_place(row).wrapping_add(span + line));
                        }
                    }
                    visitor.run(row, first_place(row));
                }
                return Ok(());
            }
        } else if holds_all
            && !only_reads
            && has_patterns
            && (runs == 0 || !(blends || active.has_whole_row()))
        {
            let mut room = [0; LIST_ROOM];
            let lanes = active.list(&mut room);
            let place = |lane: u8| window.place(file.word(index, lane.into()));
            let (groups, rest) = lanes.as_chunks::<AHEAD>();
            for group in groups {
                look_ahead(
                    AHEAD,
                    #[inline(always)]
                    |number| place(group[number]),
                    #[inline(always)]
                    |number, place| visitor.lane(group[number].into(), place),
                );
            }
            for &lane in rest {
                visitor.lane(lane.into(), place(lane));
            }
            return Ok(());
        }
        for row in step.rows.iter() {
            let active = file.bits(step.inputs[GUARD], row);
            if active == 0 {
                continue;
            }
            let inside = if holds_all { Bits::MAX } else { window.lanes_inside::<V>(file, step, row) };
            let lanes = ones(active.into()).map(|lane| row.first_lane() + lane);
            if inside == Bits::MAX && (only_reads || active == Bits::MAX) {
                if row.is_in(runs) {
                    visitor.run(row, first_place(row));
                } else if row.is_in(constants) {
                    visitor.same(row, first_place(row));
                } else if has_patterns {
                    visitor.row(
                        row,
                        #[inline(always)]
                        |lane| window.place(file.row_word(index, row, lane)),
                    );
                } else {
                    for lane in lanes {
                        visitor.lane(lane, own_place(lane));
                    }
                }
            } else if blends && inside == Bits::MAX && row.is_in(runs) {
                visitor.blend(row, active, first_place(row));
            } else if active & !inside == 0 {
                for lane in lanes {
                    visitor.lane(lane, own_place(lane));
                }
            } else {
                one_by_one((file, step, context), &mut lanes.clone(), visitor)?;
            }
        }
    }
    Ok(())
}

#[inline(always)]
fn only_reads<const BYTES: usize, T: Visitor<BYTES>>(_: &T) -> bool {
    T::ONLY_READS
}
