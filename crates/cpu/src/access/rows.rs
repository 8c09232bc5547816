//! Checks the accesses of a row together, and finds their pattern.
//!
//! A step looks up the memory that its first active lane accesses, and turns that into a range of positions.
//! A row that is not wholly inside the range is checked lane by lane.

use super::check::{Extent, address, alignment_mask, locate};
use super::*;
use crate::file::{Bits, File, LANE_NUMBERS, ROW, Row, Words};
use crate::lanes::set_lanes;
use crate::program::{Context, Outcome, Step};
use crate::vectors::Vectors;

/// How far a window reaches to each side, so that its offsets fit in 32 bits.
const REACH: u64 = 1 << 30;

/// Makes the accesses of a row.
///
/// # Safety
/// In each method, every lane's place has room for the access and is aligned if it must be. That of an inactive
/// lane may only be read.
pub trait Visitor<const BYTES: usize> {
    unsafe fn anywhere(&mut self, row: Row, active: Bits, place: impl Fn(usize) -> *mut u8);

    /// Each lane follows the previous one.
    #[inline(always)]
    unsafe fn run(&mut self, row: Row, active: Bits, first: *mut u8) {
        // SAFETY: the places are the same.
        unsafe { self.anywhere(row, active, |lane| first.wrapping_add(lane * BYTES)) }
    }

    #[inline(always)]
    unsafe fn same(&mut self, row: Row, active: Bits, place: *mut u8) {
        // SAFETY: the places are the same.
        unsafe { self.anywhere(row, active, |_| place) }
    }

    /// All of `memory` may be read.
    #[inline(always)]
    unsafe fn within(&mut self, row: Row, active: Bits, memory: *mut [u8], offsets: &Words) {
        // SAFETY: the places are the same.
        unsafe { self.anywhere(row, active, |lane| memory.cast::<u8>().wrapping_add(offsets[lane] as usize)) }
    }
}

/// Positions that are known to be in bounds. A lane's *slot* is its position counted from the first of them,
/// and its access is at `host + slot * scale`.
#[derive(Clone, Copy)]
struct Window {
    host: *mut u8,
    /// Added to a shifted index, this gives the slot.
    bias: u32,
    slots: u32,
    /// The slots at which a whole row of consecutive accesses can start.
    run_slots: u32,
    /// How the index grows from lane to lane in such a row.
    run_step: u32,
    /// The low half of the first slot's guest address.
    address: u32,
    misaligned: u32,
    index_high: u32,
    lane_stride: u32,
}

impl Window {
    /// The window around one lane's access, if that is in bounds.
    #[inline(never)]
    fn around(
        file: File,
        step: &Step,
        context: &mut Context,
        (row, lane): (Row, usize),
        bytes: u32,
    ) -> Option<Window> {
        let Addressing { shift, scale, sign, .. } = step.addressing;
        let (position, address) = address(file, step, row, lane);
        let (extent, offset) = Extent::find(step, context, address, bytes)?;
        let slots_in = |room: u64| {
            let room = room.min(REACH) as u32;
            if scale.is_power_of_two() { room >> scale.trailing_zeros() } else { room / scale }
        };
        // Addresses jump where the position wraps, so the window ends there.
        let rank = if sign == Signedness::Signed { position ^ i32::MIN as u32 } else { position };
        let before = slots_in(offset).min(rank);
        let slots = before + 1 + slots_in(extent.length - u64::from(bytes) - offset).min(!rank);
        let stride = u64::from(scale) << shift;
        let can_run = stride.is_power_of_two() && stride <= bytes.into() && extent.lane_stride == 0;
        let run_step = if can_run { bytes >> stride.trailing_zeros() } else { 0 };
        Some(Window {
            host: extent.host.wrapping_add((offset - u64::from(before * scale)) as usize),
            bias: file.uniform(step.inputs[BIAS]).wrapping_sub(position.wrapping_sub(before)),
            slots,
            run_slots: if can_run { slots.saturating_sub((ROW as u32 - 1) * (run_step << shift)) } else { 0 },
            run_step,
            address: (address as u32).wrapping_sub(before * scale),
            misaligned: alignment_mask(step, bytes),
            index_high: file.word(step.inputs[INDEX_HIGH], row, lane),
            lane_stride: extent.lane_stride,
        })
    }

    /// Visits a row if all its active lanes are inside and aligned, and says whether they are.
    #[inline(always)]
    fn visit<V: Vectors, const BYTES: usize>(
        &self,
        (file, step): (File, &Step),
        (row, active): (Row, Bits),
        visitor: &mut impl Visitor<BYTES>,
    ) -> bool {
        let Addressing { shift, scale, is_wide, .. } = step.addressing;
        if is_wide {
            let highs = file.read(step.inputs[INDEX_HIGH], row);
            if !V::equal(highs, V::splat(self.index_high)) & active != 0 {
                return false;
            }
        }
        let slot = |index: u32| index.wrapping_shl(shift).wrapping_add(self.bias);
        let is_aligned = |offset: u32| self.address.wrapping_add(offset) & self.misaligned == 0;
        let place = |slot: u32| self.host.wrapping_add((slot * scale) as usize);
        let (indices, leader) = (file.read(step.inputs[INDEX], row), active.trailing_zeros());
        let leading = file.word(step.inputs[INDEX], row, leader as usize);

        let first = leading.wrapping_sub(leader * self.run_step);
        if !V::equal(V::sub(indices, V::mul(LANE_NUMBERS, V::splat(self.run_step))), V::splat(first)) & active
            == 0
            && slot(first) < self.run_slots
            && is_aligned(slot(first) * scale)
        {
            // SAFETY: the row's first and last slots are in the window.
            unsafe { visitor.run(row, active, place(slot(first))) };
            return true;
        }
        if !V::equal(indices, V::splat(leading)) & active == 0
            && self.lane_stride == 0
            && slot(leading) < self.slots
            && is_aligned(slot(leading) * scale)
        {
            // SAFETY: the slot is in the window.
            unsafe { visitor.same(row, active, place(slot(leading))) };
            return true;
        }

        let indices = V::select(active, indices, V::splat(leading));
        let slots = V::add(V::shl(indices, V::splat(shift % 32)), V::splat(self.bias));
        let mut offsets = V::mul(slots, V::splat(scale));
        let misaligned = V::and(V::add(offsets, V::splat(self.address)), V::splat(self.misaligned));
        if V::at_most(slots, V::splat(self.slots - 1)) & V::equal(misaligned, V::splat(0)) != Bits::MAX {
            return false;
        }
        let (mut host, length) = (self.host, (self.slots - 1) as usize * scale as usize + BYTES);
        if self.lane_stride != 0 {
            host = host.wrapping_add(row.first_lane() * self.lane_stride as usize);
            offsets = V::add(offsets, V::mul(LANE_NUMBERS, V::splat(self.lane_stride)));
        }
        // SAFETY: all slots are in the window, and each lane's local memory is as large as the first one's.
        unsafe { visitor.within(row, active, std::ptr::slice_from_raw_parts_mut(host, length), &offsets) };
        true
    }
}

/// Checks and visits each row that has an active lane.
#[inline(always)]
pub fn each_row<V: Vectors, const BYTES: usize>(
    file: File,
    step: &Step,
    context: &mut Context,
    mut visitor: impl Visitor<BYTES>,
) -> Outcome {
    let mut rows = step
        .rows
        .iter()
        .map(|row| (row, file.bits(step.inputs[GUARD], row)))
        .filter(|&(_, active)| active != 0);
    'windows: while let Some((mut row, mut active)) = rows.next() {
        let leader = active.trailing_zeros() as usize;
        if let Some(window) = Window::around(file, step, context, (row, leader), BYTES as u32) {
            while window.visit::<V, BYTES>((file, step), (row, active), &mut visitor) {
                let Some(next) = rows.next() else { break 'windows };
                (row, active) = next;
            }
        }
        std::hint::cold_path();
        let mut spare = [[0; 16]; ROW];
        let places = locate_each((file, step, context), (row, active), BYTES as u32, &mut spare)?;
        // SAFETY: `locate` has checked each place.
        unsafe { visitor.anywhere(row, active, |lane| places[lane]) };
    }
    Ok(())
}

/// An inactive lane gets an active one's place.
#[inline(never)]
fn locate_each(
    (file, step, context): (File, &Step, &mut Context),
    (row, active): (Row, Bits),
    bytes: u32,
    spare: &mut [[u8; 16]; ROW],
) -> Outcome<[*mut u8; ROW]> {
    let mut places = None;
    for lane in set_lanes(active) {
        let place = locate((file, step, context), (row, lane), bytes, &mut spare[lane])?;
        places.get_or_insert([place; ROW])[lane] = place;
    }
    places.ok_or_else(|| Box::new(Error::bug("a row without active lanes was accessed")))
}
