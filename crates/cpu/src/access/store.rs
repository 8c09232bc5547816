//! Stores. Where lanes write the same place, the last one wins.

use super::rows::{Visitor, each_row};
use super::{DATA, is_indivisible};
use crate::file::{Bits, File, ROW, Row, Words};
use crate::lanes::{Lane, set_lanes};
use crate::program::{Context, Outcome, Step};
use crate::vectors::{Vectors, Work};
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub struct Store<const BYTES: usize>;

impl<const BYTES: usize> Work for Store<BYTES> {
    #[inline(always)]
    fn run<V: Vectors, const UNROLL: usize>(file: File, step: &Step, context: &mut Context) -> Outcome {
        each_row::<V, BYTES>(file, step, context, Storer::<V, BYTES> { file, step, vectors: PhantomData })
    }
}

struct Storer<'a, V, const BYTES: usize> {
    file: File<'a>,
    step: &'a Step,
    vectors: PhantomData<V>,
}

impl<V: Vectors, const BYTES: usize> Storer<'_, V, BYTES> {
    const WORDS: usize = BYTES.div_ceil(4);

    /// Starts with each lane's words in turn.
    #[inline(always)]
    fn interleaved(&self, row: Row) -> [Words; 4] {
        let word = |index: usize| self.file.read(self.step.inputs[DATA + index], row);
        let ([a, b], [c, d]) = match Self::WORDS {
            1 => ([word(0), [0; ROW]], [[0; ROW]; 2]),
            2 => (V::zip([word(0), word(1)]), [[0; ROW]; 2]),
            _ => {
                let (even, odd) = (V::zip([word(0), word(2)]), V::zip([word(1), word(3)]));
                (V::zip([even[0], odd[0]]), V::zip([even[1], odd[1]]))
            }
        };
        [a, b, c, d]
    }

    /// # Safety
    /// `place` has room for the access, and is aligned if it must be.
    #[inline(always)]
    unsafe fn write(&self, place: *mut u8, words: &[u32]) {
        // SAFETY: the caller has checked the place.
        unsafe {
            match BYTES {
                1 => place.write(words[0] as u8),
                2 => place.cast::<u16>().write_unaligned(words[0] as u16),
                _ if is_indivisible::<BYTES>(self.step.op) => {
                    AtomicU64::from_ptr(place.cast()).store(u64::from_words(words[0], words[1]), Relaxed)
                }
                _ => place.copy_from_nonoverlapping(words[..Self::WORDS].as_ptr().cast(), BYTES),
            }
        }
    }
}

impl<V: Vectors, const BYTES: usize> Visitor<BYTES> for Storer<'_, V, BYTES> {
    #[inline(always)]
    unsafe fn anywhere(&mut self, row: Row, active: Bits, place: impl Fn(usize) -> *mut u8) {
        let data = self.interleaved(row);
        // SAFETY: this is called only for active lanes.
        let write =
            |lane: usize| unsafe { self.write(place(lane), &data.as_flattened()[lane * Self::WORDS..]) };
        if active == Bits::MAX { (0..ROW).for_each(write) } else { set_lanes(active).for_each(write) }
    }

    #[inline(always)]
    unsafe fn run(&mut self, row: Row, active: Bits, first: *mut u8) {
        // SAFETY: the lanes' places make up these rows, and no inactive one is written.
        unsafe {
            if BYTES >= 4 && active == Bits::MAX && !is_indivisible::<BYTES>(self.step.op) {
                for (index, words) in self.interleaved(row).into_iter().enumerate().take(Self::WORDS) {
                    first.cast::<Words>().add(index).write_unaligned(words);
                }
            } else if BYTES == 4 {
                V::write_some(first.cast(), active, self.interleaved(row)[0]);
            } else {
                self.anywhere(row, active, |lane| first.add(lane * BYTES));
            }
        }
    }
}
