//! The host's vector instructions. Each kernel is compiled once for each set, and a program is bound to one.
//!
//! Most kernels are loops over a row, which the compiler vectorises. It does so badly across branches, so
//! kernels that have some are written with [`Vectors`].
#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
mod x86;

use crate::file::each_lane;
use crate::file::{Bits, File, ROW, Rows, Words};
use crate::program::Routine;
use crate::program::{Context, Outcome, Step};
use anywarp_ir::{Error, ErrorKind, Result};
use half::f16;
use half::slice::HalfFloatSliceExt;

/// Names the instruction set to use in place of the best.
const VARIABLE: &str = "ANYWARP_CPU_VECTORS";

macro_rules! lanewise {
    ($($name:ident: |$x:ident, $y:ident| $result:expr;)*) => {$(
        #[inline(always)]
        fn $name(x: Words, y: Words) -> Words {
            each_lane(|lane| {
                let ($x, $y) = (x[lane], y[lane]);
                $result
            })
        }
    )*};
}

/// Operations on rows. The default methods are portable, and define what the others must do.
pub trait Vectors: Copy {
    lanewise! {
        sub: |x, y| x.wrapping_sub(y);
        mul: |x, y| x.wrapping_mul(y);
        and: |x, y| x & y;
        or: |x, y| x | y;
        xor: |x, y| x ^ y;
        signed_min: |x, y| (x as i32).min(y as i32) as u32;
        signed_max: |x, y| (x as i32).max(y as i32) as u32;
    }

    #[inline(always)]
    fn splat(word: u32) -> Words {
        [word; ROW]
    }

    #[inline(always)]
    fn equal(x: Words, y: Words) -> Bits {
        Self::signs(each_lane(|lane| u32::from(x[lane] == y[lane]).wrapping_neg()))
    }

    #[inline(always)]
    fn is_zero(words: Words) -> bool {
        words.into_iter().fold(0, |all, word| all | word) == 0
    }

    /// Combines all lanes, in any order.
    #[inline(always)]
    fn fold(mut words: Words, combine: impl Fn(Words, Words) -> Words) -> u32 {
        for bit in 0..ROW.ilog2() {
            words = combine(words, each_lane(|lane| words[lane ^ 1 << bit]));
        }
        words[0]
    }

    /// The sign bit of each lane.
    #[inline(always)]
    fn signs(words: Words) -> Bits {
        (0..ROW).fold(0, |bits, lane| bits | (words[lane] as i32 >> 31) as u32 & 1 << lane) as Bits
    }

    /// Looks each index up, modulo the table's length.
    #[inline(always)]
    fn pick(table: [Words; 2], indices: Words) -> Words {
        each_lane(|lane| table.as_flattened()[indices[lane] as usize % (2 * ROW)])
    }

    /// The even words of two rows, and the odd ones.
    #[inline(always)]
    fn unzip(rows: [Words; 2]) -> [Words; 2] {
        [
            Self::pick(rows, each_lane(|lane| 2 * lane as u32)),
            Self::pick(rows, each_lane(|lane| 2 * lane as u32 + 1)),
        ]
    }

    /// Undoes [`Vectors::unzip`].
    #[inline(always)]
    fn zip(rows: [Words; 2]) -> [Words; 2] {
        let source = |place: usize| (place / 2 + place % 2 * ROW) as u32;
        [Self::pick(rows, each_lane(source)), Self::pick(rows, each_lane(|lane| source(ROW + lane)))]
    }

    /// Asks for the cache line of `place`, which may be anywhere.
    #[inline(always)]
    fn prefetch(_place: *const u8) {}

    /// Four words from each lane's place.
    ///
    /// # Safety
    /// They may be read.
    #[inline(always)]
    unsafe fn read_quads(place: impl Fn(usize) -> *mut u8) -> [Words; 4] {
        // SAFETY: the caller vouches for the places.
        [0, 1, 2, 3]
            .map(|word| each_lane(|lane| unsafe { place(lane).cast::<u32>().add(word).read_unaligned() }))
    }

    /// Writes in the order of the lanes.
    ///
    /// # Safety
    /// Four words may be written at each lane's place.
    #[inline(always)]
    unsafe fn write_quads(place: impl Fn(usize) -> *mut u8, rows: [Words; 4]) {
        for lane in 0..ROW {
            // SAFETY: the caller vouches for the places.
            unsafe { place(lane).cast::<[u32; 4]>().write_unaligned(rows.each_ref().map(|row| row[lane])) }
        }
    }

    #[inline(always)]
    fn from_bytes(bytes: [u8; ROW]) -> Words {
        bytes.map(u32::from)
    }

    #[inline(always)]
    fn from_shorts(shorts: [u16; ROW]) -> Words {
        shorts.map(u32::from)
    }

    #[inline(always)]
    fn to_bytes(words: Words) -> [u8; ROW] {
        words.map(|word| word as u8)
    }

    #[inline(always)]
    fn to_shorts(words: Words) -> [u16; ROW] {
        words.map(|word| word as u16)
    }

    /// From the `f16` in each word's low half to an `f32`.
    #[inline(always)]
    fn widen_halves(words: Words) -> Words {
        let mut wide = [0.0; ROW];
        words.map(|bits| f16::from_bits(bits as u16)).convert_to_f32_slice(&mut wide);
        wide.map(f32::to_bits)
    }

    /// Rounds to nearest.
    #[inline(always)]
    fn narrow_to_halves(words: Words) -> Words {
        let mut halves = [f16::ZERO; ROW];
        halves.convert_from_f32_slice(&words.map(f32::from_bits));
        halves.map(|half| half.to_bits().into())
    }
}

/// What every processor of the architecture has. On AArch64 that includes NEON.
#[derive(Clone, Copy)]
struct Baseline;

impl Vectors for Baseline {}

/// `x as i32`, which the compiler does not vectorise for x86.
#[inline(always)]
pub fn truncate_to_signed(x: f32) -> i32 {
    let limit = -(i32::MIN as f32);
    // SAFETY: the operand is a number in range.
    let inside: i32 = unsafe { (if x.abs() < limit { x } else { 0.0 }).to_int_unchecked() };
    inside | if x >= limit { i32::MAX } else { 0 } | if x <= -limit { i32::MIN } else { 0 }
}

/// `x as u32`, likewise.
#[inline(always)]
pub fn truncate_to_unsigned(x: f32) -> u32 {
    let limit = (1u64 << 32) as f32;
    // SAFETY: the operand is a number in range.
    let inside: u32 = unsafe { (if (x > 0.0) & (x < limit) { x } else { 0.0 }).to_int_unchecked() };
    inside | if x >= limit { u32::MAX } else { 0 }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Level {
    Baseline,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
}

/// Vector instructions that this processor has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InstructionSet(Level);

impl InstructionSet {
    /// The best comes first.
    pub fn available() -> Vec<InstructionSet> {
        let levels = [
            #[cfg(target_arch = "x86_64")]
            x86::has_avx512().then_some(Level::Avx512),
            #[cfg(target_arch = "x86_64")]
            x86::has_avx2().then_some(Level::Avx2),
            Some(Level::Baseline),
        ];
        levels.into_iter().flatten().map(InstructionSet).collect()
    }

    /// The one that `ANYWARP_CPU_VECTORS` names, or else the best.
    pub fn chosen() -> Result<InstructionSet> {
        let (available, wanted) = (Self::available(), std::env::var_os(VARIABLE).unwrap_or_default());
        let is_wanted = |set: &InstructionSet| wanted.is_empty() || wanted.eq_ignore_ascii_case(set.name());
        available.iter().copied().find(is_wanted).ok_or_else(|| {
            let names: Vec<&str> = available.iter().map(|set| set.name()).collect();
            let message = format!("{VARIABLE} is {wanted:?}, and this processor has {}", names.join(", "));
            Error::new(ErrorKind::Device, message)
        })
    }

    /// Whether the processor can be left to flush denormals. The baseline may fuse a multiply-add in software.
    pub(crate) fn flushes(self) -> bool {
        self.0 != Level::Baseline && crate::denormals::can_flush()
    }

    /// What native code is made of, if it can be had.
    #[cfg(target_arch = "x86_64")]
    pub(crate) fn isa(self) -> Option<crate::native::Isa> {
        match self.0 {
            Level::Baseline => None,
            Level::Avx2 => Some(crate::native::Isa::Avx2),
            Level::Avx512 => Some(crate::native::Isa::Avx512),
        }
    }

    /// Whether kernels can be compiled to native code for it.
    pub fn has_native_code(self) -> bool {
        self.0 != Level::Baseline
    }

    pub fn name(self) -> &'static str {
        match self.0 {
            Level::Baseline => "baseline",
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => "AVX2",
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => "AVX-512",
        }
    }
}

/// The source of a [`Primitive`]. All that `run` calls with vectors must be `#[inline(always)]`, or it is
/// compiled for the baseline.
pub trait Work {
    /// Whether it gains from a variant in which the step's rows are a multiple of `UNROLL`.
    const UNROLLS: bool = false;

    fn run<V: Vectors, const UNROLL: usize>(file: File, step: &Step, context: &mut Context) -> Outcome;
}

/// What a step does, for any instruction set.
#[derive(Clone, Copy)]
pub struct Primitive(fn(InstructionSet, Rows) -> Routine);

impl Primitive {
    pub const fn of<W: Work>() -> Primitive {
        fn compiled<W: Work, const UNROLL: usize>(set: InstructionSet) -> Routine {
            let code = match set.0 {
                Level::Baseline => W::run::<Baseline, 1>,
                #[cfg(target_arch = "x86_64")]
                Level::Avx2 => x86::with_avx2::<W, UNROLL>,
                #[cfg(target_arch = "x86_64")]
                Level::Avx512 => x86::with_avx512::<W, UNROLL>,
            };
            // SAFETY: an `InstructionSet` exists only once its features are detected.
            unsafe { Routine::new(code) }
        }
        Primitive(|set, rows| {
            if W::UNROLLS && rows.lanes().is_multiple_of(4 * ROW) {
                compiled::<W, 4>(set)
            } else {
                compiled::<W, 1>(set)
            }
        })
    }

    /// The routine for a step with this many rows.
    pub fn bind(self, set: InstructionSet, rows: Rows) -> Routine {
        self.0(set, rows)
    }
}

/// Makes a [`Primitive`] of a body, in which `V` is the [`Vectors`].
macro_rules! primitive {
    (|$file:pat_param, $step:pat_param, $context:pat_param| $body:expr) => {
        $crate::vectors::primitive!(false, UNROLL, |$file, $step, $context| $body)
    };
    ($unrolls:expr, $unroll:ident, |$file:pat_param, $step:pat_param, $context:pat_param| $body:expr) => {{
        struct This;

        impl $crate::vectors::Work for This {
            const UNROLLS: bool = $unrolls;

            #[inline(always)]
            fn run<V: $crate::vectors::Vectors, const $unroll: usize>(
                $file: $crate::file::File,
                $step: &$crate::program::Step,
                $context: &mut $crate::program::Context,
            ) -> $crate::program::Outcome {
                $body;
                Ok(())
            }
        }
        $crate::vectors::Primitive::of::<This>()
    }};
}
pub(crate) use primitive;
