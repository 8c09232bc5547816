//! Atomics, which take effect in the order of the lanes.

use super::DATA;
use super::rows::{Visitor, each_row};
use crate::alu::FLUSHING;
use crate::file::{Bits, File, ROW, Row};
use crate::lanes::{Lane, set_lanes};
use crate::program::{Context, Outcome, Step};
use crate::vectors::{Vectors, Work};
use crate::warp::combine;
use anywarp_ir::*;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

pub struct Atomic<const BYTES: usize>;

impl<const BYTES: usize> Work for Atomic<BYTES> {
    #[inline(always)]
    fn run<V: Vectors, const UNROLL: usize>(file: File, step: &Step, context: &mut Context) -> Outcome {
        let nans = context.surroundings.program.nans;
        each_row::<V, BYTES>(file, step, context, Updater::<BYTES> { file, step, nans })
    }
}

struct Updater<'a, const BYTES: usize> {
    file: File<'a>,
    step: &'a Step,
    nans: Nans,
}

impl<const BYTES: usize> Updater<'_, BYTES> {
    const WORDS: usize = BYTES / 4;
    const TYPE: Type = if BYTES == 8 { Type::I64 } else { Type::I32 };

    /// What `op` leaves in memory, if it writes.
    #[inline(always)]
    fn updated(&self, op: Op, (row, lane): (Row, usize), old: u64) -> Option<u64> {
        let word = |index: usize| self.file.word(self.step.inputs[DATA + index], row, lane);
        let operand = |index: usize| match BYTES {
            8 => u64::from_words(word(2 * index), word(2 * index + 1)),
            _ => word(index).into(),
        };
        match op {
            Op::Atomic(atomic) => Some(combine(atomic.reduction, Self::TYPE, old, operand(0))),
            Op::CompareExchange(_) => (old == operand(0)).then(|| operand(1)),
            Op::AtomicFAdd(_) => eval::evaluate(Op::FAdd(FLUSHING), Type::F32, &[old, operand(0)], self.nans),
            _ => Some(operand(0)),
        }
    }

    /// # Safety
    /// `place` is that of an active lane.
    #[inline(always)]
    unsafe fn update(&self, op: Op, (row, lane): (Row, usize), place: *mut u8) {
        let updated = |old| self.updated(op, (row, lane), old);
        // SAFETY: atomics are aligned, and only this thread has memory that is not global.
        let old = unsafe {
            if BYTES == 8 {
                AtomicU64::from_ptr(place.cast())
                    .fetch_update(Relaxed, Relaxed, updated)
                    .unwrap_or_else(|old| old)
            } else if op.space() == Some(Space::Global) {
                let updated = |old: u32| updated(old.into()).map(|new| new as u32);
                let word = AtomicU32::from_ptr(place.cast());
                word.fetch_update(Relaxed, Relaxed, updated).unwrap_or_else(|old| old).into()
            } else {
                let old = place.cast::<u32>().read().into();
                place.cast::<u32>().write(updated(old).unwrap_or(old) as u32);
                old
            }
        };
        for word in 0..Self::WORDS {
            self.file.set_word(self.step.outputs[word], row, lane, (old >> (32 * word)) as u32);
        }
    }

    /// # Safety
    /// As for [`Visitor::anywhere`].
    #[inline(never)]
    unsafe fn update_row(&self, row: Row, active: Bits, places: &[*mut u8; ROW]) {
        // SAFETY: these lanes are active.
        set_lanes(active).for_each(|lane| unsafe { self.update(self.step.op, (row, lane), places[lane]) });
    }
}

impl<const BYTES: usize> Visitor<BYTES> for Updater<'_, BYTES> {
    #[inline(always)]
    unsafe fn anywhere(&mut self, row: Row, active: Bits, place: impl Fn(usize) -> *mut u8) {
        /// The commonest atomic is so cheap that telling it from the others in each lane would cost more.
        const COUNT: Op = Op::Atomic(AtomicReduction { space: Space::Shared, reduction: Reduction::Add });
        // SAFETY: only active lanes are updated.
        unsafe {
            if BYTES == 4 && active == Bits::MAX && matches!(self.step.op, COUNT) {
                for lane in 0..ROW {
                    self.update(COUNT, (row, lane), place(lane));
                }
            } else {
                self.update_row(row, active, &std::array::from_fn(place));
            }
        }
    }
}
