//! Stores. Where lanes write the same place, the last one wins.

use super::window::each_access;
use super::{DATA, Visitor, is_indivisible, look_ahead};
use crate::file::{Bits, File, ROW, Row, Words};
use crate::lanes::{Lane, Selector};
use crate::program::{Context, Outcome, Step};
use crate::vectors::{Vectors, Work};
use anywarp_ir::Space;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub struct Store<const BYTES: usize>;

impl<const BYTES: usize> Work for Store<BYTES> {
    #[inline(always)]
    fn run<V: Vectors, const UNROLL: usize>(file: File, step: &Step, context: &mut Context) -> Outcome {
        each_access::<V, BYTES>(file, step, context, Storer::<V, BYTES> { file, step, vectors: PhantomData })
    }
}

#[derive(Clone, Copy)]
struct Storer<'a, V, const BYTES: usize> {
    file: File<'a>,
    step: &'a Step,
    vectors: PhantomData<V>,
}

impl<V: Vectors, const BYTES: usize> Storer<'_, V, BYTES> {
    #[inline(always)]
    fn data(&self, row: Row, word: usize) -> Words {
        self.file.read(self.step.inputs[DATA + word], row)
    }

    /// # Safety
    /// `place` has room for the access, and is aligned if it must be.
    #[inline(always)]
    unsafe fn write(&self, place: *mut u8, word: impl Fn(usize) -> u32) {
        // SAFETY: the caller has checked the place.
        unsafe {
            match BYTES {
                1 => place.write(word(0) as u8),
                2 => place.cast::<u16>().write_unaligned(word(0) as u16),
                4 => place.cast::<u32>().write_unaligned(word(0)),
                _ if is_indivisible::<BYTES>(self.step.op) => {
                    AtomicU64::from_ptr(place.cast()).store(u64::from_words(word(0), word(1)), Relaxed)
                }
                8 => place.cast::<[u32; 2]>().write_unaligned([word(0), word(1)]),
                _ => place.cast::<[u32; 4]>().write_unaligned([word(0), word(1), word(2), word(3)]),
            }
        }
    }
}

impl<V: Vectors, const BYTES: usize> Visitor<BYTES> for Storer<'_, V, BYTES> {
    #[inline(always)]
    unsafe fn lane(&self, lane: usize, place: *mut u8) {
        // SAFETY: the place may be written.
        unsafe { self.write(place, |word| self.file.word(self.step.inputs[DATA + word], lane)) }
    }

    #[inline(always)]
    unsafe fn row(&self, row: Row, place: impl Fn(usize) -> *mut u8) {
        if BYTES == 16 {
            let data = [self.data(row, 0), self.data(row, 1), self.data(row, 2), self.data(row, 3)];
            // SAFETY: each place may be written.
            return unsafe { V::write_quads(place, data) };
        }
        look_ahead(
            ROW,
            place,
            #[inline(always)]
            // SAFETY: the place may be written.
            |lane, place| unsafe {
                self.write(place, |word| self.file.row_word(self.step.inputs[DATA + word], row, lane))
            },
        );
    }

    /// Global memory may be another thread's to write.
    #[inline(always)]
    fn blends(&self) -> bool {
        BYTES == 4 && self.step.addressing.space == Space::Shared
    }

    #[inline(always)]
    unsafe fn blend(&self, row: Row, active: Bits, first: *mut u8) {
        // If it saw one place, the compiler would make a masked store, which is slow on AMD's processors.
        let (old, new) = (first.cast::<Words>(), std::hint::black_box(first).cast::<Words>());
        // SAFETY: the lanes' places make up what is read and written.
        unsafe {
            new.write_unaligned(Selector::new().select(active, self.data(row, 0), old.read_unaligned()))
        }
    }

    #[inline(always)]
    unsafe fn run(&self, row: Row, first: *mut u8) {
        // SAFETY: the lanes' places make up what is written.
        unsafe {
            match BYTES {
                1 => first.cast::<[u8; ROW]>().write(V::to_bytes(self.data(row, 0))),
                2 => first.cast::<[u16; ROW]>().write_unaligned(V::to_shorts(self.data(row, 0))),
                4 => first.cast::<Words>().write_unaligned(self.data(row, 0)),
                8 if !is_indivisible::<BYTES>(self.step.op) => {
                    first.cast::<[Words; 2]>().write_unaligned(V::zip([self.data(row, 0), self.data(row, 1)]))
                }
                _ => self.row(
                    row,
                    #[inline(always)]
                    |lane| first.add(lane * BYTES),
                ),
            }
        }
    }
}
