//! Atomics, which take effect in the order of the lanes.

use super::window::each_access;
use super::{DATA, Visitor, look_ahead};
use crate::alu::flush;
use crate::file::{File, ROW, Row};
use crate::lanes::Lane;
use crate::program::{Context, Outcome, Step};
use crate::vectors::{Primitive, Vectors, Work};
use crate::warp::combine;
use anywarp_ir::*;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

pub fn primitive(op: Op, t: Type) -> Primitive {
    match op {
        _ if t == Type::I64 => Primitive::of::<Atomic<8>>(),
        Op::Atomic(AtomicReduction { space, reduction: Reduction::Add }) => match space {
            Space::Global => Primitive::of::<Count<true>>(),
            _ => Primitive::of::<Count<false>>(),
        },
        _ => Primitive::of::<Atomic<4>>(),
    }
}

struct Atomic<const BYTES: usize>;

impl<const BYTES: usize> Work for Atomic<BYTES> {
    #[inline(always)]
    fn run<V: Vectors, const UNROLL: usize>(file: File, step: &Step, context: &mut Context) -> Outcome {
        let nans = context.surroundings.program.nans;
        each_access::<V, BYTES>(file, step, context, Updater::<BYTES> { file, step, nans })
    }
}

#[derive(Clone, Copy)]
struct Updater<'a, const BYTES: usize> {
    file: File<'a>,
    step: &'a Step,
    nans: Nans,
}

/// One lane's atomic.
pub struct Update<const BYTES: usize, W> {
    pub op: Op,
    pub nans: Nans,
    /// Gives each word of the operands.
    pub word: W,
}

impl<const BYTES: usize, W: Fn(usize) -> u32> Update<BYTES, W> {
    const TYPE: Type = if BYTES == 8 { Type::I64 } else { Type::I32 };

    /// What the operation leaves in memory, if it writes.
    #[inline(always)]
    fn updated(&self, old: u64) -> Option<u64> {
        let word = &self.word;
        let operand = |index: usize| match BYTES {
            8 => u64::from_words(word(2 * index), word(2 * index + 1)),
            _ => word(index).into(),
        };
        match self.op {
            Op::Atomic(atomic) => Some(combine(atomic.reduction, Self::TYPE, old, operand(0))),
            Op::CompareExchange(_) => (old == operand(0)).then(|| operand(1)),
            Op::AtomicFAdd(sum) => self.sum(sum, old, operand(0)),
            _ => Some(operand(0)),
        }
    }

    /// The evaluator has the rare cases.
    #[inline(always)]
    fn sum(&self, sum: AtomicSum, old: u64, term: u64) -> Option<u64> {
        let (op, t) = sum.form(Self::TYPE);
        let single = |bits: u64| f32::from_bits(bits as u32);
        let flushed = |bits: u64| u64::from(flush(bits as u32));
        let add = |x, y| u64::from((single(x) + single(y)).to_bits());
        let bits = match (t, sum.denormals) {
            (Type::F32, Denormals::Keep) => Some(add(old, term)),
            (Type::F32, Denormals::Flush) => Some(flushed(add(flushed(old), flushed(term)))),
            (_, Denormals::Keep) => Some((f64::from_bits(old) + f64::from_bits(term)).to_bits()),
            (_, Denormals::Flush) => None,
        };
        bits.filter(|&bits| !t.is_nan(bits)).or_else(|| eval::evaluate(op, t, &[old, term], self.nans))
    }

    /// Gives what was there.
    ///
    /// # Safety
    /// The place has been checked.
    #[inline(always)]
    pub unsafe fn make(&self, place: *mut u8) -> u64 {
        let updated = |old| self.updated(old);
        // SAFETY: atomics are aligned, and only this thread has memory that is not global.
        unsafe {
            if BYTES == 8 {
                AtomicU64::from_ptr(place.cast())
                    .fetch_update(Relaxed, Relaxed, updated)
                    .unwrap_or_else(|old| old)
            } else if self.op.space() == Some(Space::Global) {
                let updated = |old: u32| updated(old.into()).map(|new| new as u32);
                let word = AtomicU32::from_ptr(place.cast());
                word.fetch_update(Relaxed, Relaxed, updated).unwrap_or_else(|old| old).into()
            } else {
                let old = place.cast::<u32>().read().into();
                place.cast::<u32>().write(updated(old).unwrap_or(old) as u32);
                old
            }
        }
    }
}

impl<const BYTES: usize> Visitor<BYTES> for Updater<'_, BYTES> {
    #[inline(never)]
    unsafe fn lane(&self, lane: usize, place: *mut u8) {
        let word = |index: usize| self.file.word(self.step.inputs[DATA + index], lane);
        // SAFETY: the place is the same.
        let old = unsafe { Update::<BYTES, _> { op: self.step.op, nans: self.nans, word }.make(place) };
        for word in 0..BYTES / 4 {
            self.file.set_word(self.step.outputs[word], lane, (old >> (32 * word)) as u32);
        }
    }
}

/// A 32-bit sum, the commonest atomic. Telling it from the others would cost more than making it.
struct Count<const IS_GLOBAL: bool>;

impl<const IS_GLOBAL: bool> Work for Count<IS_GLOBAL> {
    #[inline(always)]
    fn run<V: Vectors, const UNROLL: usize>(file: File, step: &Step, context: &mut Context) -> Outcome {
        each_access::<V, 4>(file, step, context, Counter::<IS_GLOBAL> { file, step })
    }
}

#[derive(Clone, Copy)]
struct Counter<'a, const IS_GLOBAL: bool> {
    file: File<'a>,
    step: &'a Step,
}

impl<const IS_GLOBAL: bool> Counter<'_, IS_GLOBAL> {
    /// # Safety
    /// As for [`Visitor::lane`].
    #[inline(always)]
    unsafe fn add(&self, row: Row, lane: usize, place: *mut u8) {
        let (count, addend) = (place.cast::<u32>(), self.file.row_word(self.step.inputs[DATA], row, lane));
        // SAFETY: atomics are aligned, and only this thread has memory that is not global.
        let old = unsafe {
            if IS_GLOBAL {
                AtomicU32::from_ptr(count).fetch_add(addend, Relaxed)
            } else {
                count.replace(count.read().wrapping_add(addend))
            }
        };
        self.file.set_row_word(self.step.outputs[0], row, lane, old);
    }
}

impl<const IS_GLOBAL: bool> Visitor<4> for Counter<'_, IS_GLOBAL> {
    #[inline(always)]
    unsafe fn lane(&self, lane: usize, place: *mut u8) {
        // SAFETY: the place is the same.
        unsafe { self.add(Row::of_lane(lane), lane, place) }
    }

    #[inline(always)]
    unsafe fn row(&self, row: Row, place: impl Fn(usize) -> *mut u8) {
        look_ahead(
            ROW,
            place,
            #[inline(always)]
            // SAFETY: the places are the same.
            |lane, place| unsafe { self.add(row, lane, place) },
        );
    }
}
