//! Loads.

use super::check::locate;
use super::rows::{Visitor, each_row};
use super::{GUARD, is_indivisible};
use crate::file::{Bits, File, ROW, Row, Rows, Words};
use crate::lanes::Lane;
use crate::program::{Context, Outcome, Step};
use crate::vectors::{Vectors, Work};
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub struct Load<const BYTES: usize>;

impl<const BYTES: usize> Work for Load<BYTES> {
    #[inline(always)]
    fn run<V: Vectors, const UNROLL: usize>(file: File, step: &Step, context: &mut Context) -> Outcome {
        each_row::<V, BYTES>(file, step, context, Loader::<V, BYTES> { file, step, vectors: PhantomData })
    }
}

/// One access for the whole batch.
pub struct UniformLoad<const BYTES: usize>;

impl<const BYTES: usize> Work for UniformLoad<BYTES> {
    #[inline(always)]
    fn run<V: Vectors, const UNROLL: usize>(file: File, step: &Step, context: &mut Context) -> Outcome {
        if file.any(step.inputs[GUARD], Rows::ONE) {
            let mut spare = [0; 16];
            let place = locate((file, step, context), (Row::FIRST, 0), BYTES as u32, &mut spare)?;
            // SAFETY: `locate` has checked the place.
            unsafe {
                Loader::<V, BYTES> { file, step, vectors: PhantomData }.same(Row::FIRST, Bits::MAX, place)
            };
        }
        Ok(())
    }
}

struct Loader<'a, V, const BYTES: usize> {
    file: File<'a>,
    step: &'a Step,
    vectors: PhantomData<V>,
}

impl<V: Vectors, const BYTES: usize> Loader<'_, V, BYTES> {
    const WORDS: usize = BYTES.div_ceil(4);

    /// Sets one word of each lane's result.
    #[inline(always)]
    fn put(&self, row: Row, word: usize, mut words: Words) {
        if BYTES >= 4 && self.step.addressing.flushed >> word & 1 != 0 {
            words = V::flush(words);
        }
        self.file.write(self.step.outputs[word], row, words);
    }

    /// `loaded` starts with each lane's words in turn.
    #[inline(always)]
    fn put_interleaved(&self, row: Row, loaded: [Words; 4]) {
        let [a, b, c, d] = loaded;
        let results = match Self::WORDS {
            1 => loaded,
            2 => {
                let [low, high] = V::unzip([a, b]);
                [low, high, c, d]
            }
            _ => {
                let ([even_ab, odd_ab], [even_cd, odd_cd]) = (V::unzip([a, b]), V::unzip([c, d]));
                let ([x, z], [y, w]) = (V::unzip([even_ab, even_cd]), V::unzip([odd_ab, odd_cd]));
                [x, y, z, w]
            }
        };
        for (word, words) in results.into_iter().enumerate().take(Self::WORDS) {
            self.put(row, word, words);
        }
    }

    /// # Safety
    /// `place` has room for the access, and is aligned if it must be.
    #[inline(always)]
    unsafe fn read(&self, place: *mut u8) -> [u32; 4] {
        // SAFETY: the caller has checked the place.
        unsafe {
            match BYTES {
                1 => [place.read().into(), 0, 0, 0],
                2 => [place.cast::<u16>().read_unaligned().into(), 0, 0, 0],
                4 => [place.cast::<u32>().read_unaligned(), 0, 0, 0],
                8 => {
                    let whole = place.cast::<u64>();
                    let (low, high) = if is_indivisible::<BYTES>(self.step.op) {
                        AtomicU64::from_ptr(whole).load(Relaxed).to_words()
                    } else {
                        whole.read_unaligned().to_words()
                    };
                    [low, high, 0, 0]
                }
                _ => place.cast::<[u32; 4]>().read_unaligned(),
            }
        }
    }
}

impl<V: Vectors, const BYTES: usize> Visitor<BYTES> for Loader<'_, V, BYTES> {
    #[inline(always)]
    unsafe fn anywhere(&mut self, row: Row, _: Bits, place: impl Fn(usize) -> *mut u8) {
        let mut loaded = [[0; ROW]; 4];
        for lane in 0..ROW {
            // SAFETY: every lane's place may be read.
            let words = unsafe { self.read(place(lane)) };
            loaded.as_flattened_mut()[lane * Self::WORDS..][..Self::WORDS]
                .copy_from_slice(&words[..Self::WORDS]);
        }
        self.put_interleaved(row, loaded);
    }

    #[inline(always)]
    unsafe fn run(&mut self, row: Row, active: Bits, first: *mut u8) {
        if BYTES < 4 || is_indivisible::<BYTES>(self.step.op) {
            // SAFETY: the places are the same.
            return unsafe { self.anywhere(row, active, |lane| first.add(lane * BYTES)) };
        }
        let mut loaded = [[0; ROW]; 4];
        for (index, words) in loaded.iter_mut().enumerate().take(Self::WORDS) {
            // SAFETY: the lanes' places make up these rows.
            *words = unsafe { first.cast::<Words>().add(index).read_unaligned() };
        }
        self.put_interleaved(row, loaded);
    }

    #[inline(always)]
    unsafe fn same(&mut self, row: Row, _: Bits, place: *mut u8) {
        // SAFETY: the place may be read.
        let words = unsafe { self.read(place) };
        for (word, value) in words.into_iter().enumerate().take(Self::WORDS) {
            self.put(row, word, V::splat(value));
        }
    }

    /// Lanes that lie just after the first one pick their words from two vector loads.
    #[inline(always)]
    unsafe fn within(&mut self, row: Row, active: Bits, memory: *mut [u8], offsets: &Words) {
        const TABLE: usize = size_of::<[Words; 2]>();
        let (host, start) = (memory.cast::<u8>(), offsets[0]);
        let distances = V::sub(*offsets, V::splat(start));
        if BYTES <= 4
            && V::equal(V::and(distances, V::splat(!((TABLE - BYTES) as u32))), V::splat(0)) == Bits::MAX
            && start as usize + TABLE <= memory.len()
        {
            // SAFETY: the table is inside `memory`.
            let table = unsafe { host.add(start as usize).cast::<[Words; 2]>().read_unaligned() };
            let mut words = V::pick(table, V::shr(distances, V::splat(2)));
            if BYTES < 4 {
                let lowest_bits = V::shl(V::and(distances, V::splat(3)), V::splat(3));
                words =
                    V::and(V::shr(words, lowest_bits), V::splat(!u32::MAX.unbounded_shl(8 * BYTES as u32)));
            }
            self.put(row, 0, words);
        } else {
            // SAFETY: the places are the same.
            unsafe { self.anywhere(row, active, |lane| host.add(offsets[lane] as usize)) }
        }
    }
}
