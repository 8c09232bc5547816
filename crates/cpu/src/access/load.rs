//! Loads.

use super::check::with_place;
use super::window::each_access;
use super::{GUARD, Visitor, is_indivisible};
use crate::file::{File, ROW, Row, Words};
use crate::lanes::Lane;
use crate::program::{Context, Outcome, Step};
use crate::vectors::{Vectors, Work};
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub struct Load<const BYTES: usize>;

impl<const BYTES: usize> Work for Load<BYTES> {
    #[inline(always)]
    fn run<V: Vectors, const UNROLL: usize>(file: File, step: &Step, context: &mut Context) -> Outcome {
        each_access::<V, BYTES>(file, step, context, Loader::<V, BYTES> { file, step, vectors: PhantomData })
    }
}

/// One access for the whole batch.
pub struct UniformLoad<const BYTES: usize>;

impl<const BYTES: usize> Work for UniformLoad<BYTES> {
    #[inline(always)]
    fn run<V: Vectors, const UNROLL: usize>(file: File, step: &Step, context: &mut Context) -> Outcome {
        if file.bits(step.inputs[GUARD], Row::FIRST) == 0 {
            return Ok(());
        }
        let loader = Loader::<V, BYTES> { file, step, vectors: PhantomData };
        // SAFETY: the place has been checked.
        with_place(
            (file, step, context),
            0,
            BYTES,
            #[inline(always)]
            |place| unsafe { loader.same(Row::FIRST, place) },
        )
    }
}

#[derive(Clone, Copy)]
struct Loader<'a, V, const BYTES: usize> {
    file: File<'a>,
    step: &'a Step,
    vectors: PhantomData<V>,
}

impl<V: Vectors, const BYTES: usize> Loader<'_, V, BYTES> {
    const WORDS: usize = BYTES.div_ceil(4);

    #[inline(always)]
    fn put<const COUNT: usize>(&self, row: Row, results: [Words; COUNT]) {
        for (&output, words) in self.step.outputs.iter().zip(results) {
            self.file.write(output, row, words);
        }
    }

    /// # Safety
    /// `place` has room for the access, and is aligned if it must be.
    #[inline(always)]
    unsafe fn read(&self, place: *mut u8) -> [u32; 4] {
        // SAFETY: the caller has checked the place.
        unsafe {
            let word = |index: usize| place.cast::<u32>().add(index).read_unaligned();
            match BYTES {
                1 => [place.read().into(), 0, 0, 0],
                2 => [place.cast::<u16>().read_unaligned().into(), 0, 0, 0],
                4 => [word(0), 0, 0, 0],
                _ if is_indivisible::<BYTES>(self.step.op) => {
                    let (low, high) = AtomicU64::from_ptr(place.cast()).load(Relaxed).to_words();
                    [low, high, 0, 0]
                }
                8 => [word(0), word(1), 0, 0],
                _ => [word(0), word(1), word(2), word(3)],
            }
        }
    }
}

impl<V: Vectors, const BYTES: usize> Visitor<BYTES> for Loader<'_, V, BYTES> {
    const ONLY_READS: bool = true;

    #[inline(always)]
    unsafe fn lane(&self, lane: usize, place: *mut u8) {
        // SAFETY: the place may be read.
        let words = unsafe { self.read(place) };
        for (&output, word) in self.step.outputs[..Self::WORDS].iter().zip(words) {
            self.file.set_word(output, lane, word);
        }
    }

    #[inline(always)]
    unsafe fn row(&self, row: Row, place: impl Fn(usize) -> *mut u8) {
        if BYTES == 16 {
            // SAFETY: each place may be read.
            return self.put(row, unsafe { V::read_quads(place) });
        }
        for lane in 0..ROW {
            // SAFETY: the place may be read.
            let words = unsafe { self.read(place(lane)) };
            for (&output, word) in self.step.outputs[..Self::WORDS].iter().zip(words) {
                self.file.set_row_word(output, row, lane, word);
            }
        }
    }

    #[inline(always)]
    unsafe fn run(&self, row: Row, first: *mut u8) {
        // SAFETY: the lanes' places make up what is read.
        unsafe {
            match BYTES {
                1 => self.put(row, [V::from_bytes(first.cast::<[u8; ROW]>().read())]),
                2 => self.put(row, [V::from_shorts(first.cast::<[u16; ROW]>().read_unaligned())]),
                4 => self.put(row, [first.cast::<Words>().read_unaligned()]),
                8 if !is_indivisible::<BYTES>(self.step.op) => {
                    self.put(row, V::unzip(first.cast::<[Words; 2]>().read_unaligned()))
                }
                _ => self.row(
                    row,
                    #[inline(always)]
                    |lane| first.add(lane * BYTES),
                ),
            }
        }
    }

    #[inline(always)]
    unsafe fn same(&self, row: Row, place: *mut u8) {
        // SAFETY: the place may be read.
        let words = unsafe { self.read(place) };
        for (&output, word) in self.step.outputs[..Self::WORDS].iter().zip(words) {
            self.file.write(output, row, V::splat(word));
        }
    }
}
