//! The host's vector instructions. Each kernel is compiled once for each set, and a program is bound to one.
//!
//! Most kernels are loops over a row, which the compiler vectorises. It does so badly across branches, so
//! kernels that have some are written with [`Vectors`].
#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
mod x86;

use crate::file::{Bits, File, ROW, Rows, Words};
use crate::lanes::{Lane, each_lane, set_lanes};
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
pub trait Vectors {
    lanewise! {
        add: |x, y| x.wrapping_add(y);
        sub: |x, y| x.wrapping_sub(y);
        mul: |x, y| x.wrapping_mul(y);
        and: |x, y| x & y;
        xor: |x, y| x ^ y;
        shl: |x, y| x.unbounded_shl(y);
        shr: |x, y| x.unbounded_shr(y);
    }

    #[inline(always)]
    fn splat(word: u32) -> Words {
        [word; ROW]
    }

    /// On the bits of `f32`s.
    #[inline(always)]
    fn fmul(x: Words, y: Words) -> Words {
        each_lane(|lane| (f32::from_bits(x[lane]) * f32::from_bits(y[lane])).to_bits())
    }

    #[inline(always)]
    fn fma(x: Words, y: Words, z: Words) -> Words {
        each_lane(|lane| {
            f32::from_bits(x[lane]).mul_add(f32::from_bits(y[lane]), f32::from_bits(z[lane])).to_bits()
        })
    }

    #[inline(always)]
    fn equal(x: Words, y: Words) -> Bits {
        Self::signs(each_lane(|lane| (x[lane] == y[lane]).to_words().0))
    }

    /// Compares unsigned numbers.
    #[inline(always)]
    fn at_most(x: Words, y: Words) -> Bits {
        Self::signs(each_lane(|lane| (x[lane] <= y[lane]).to_words().0))
    }

    #[inline(always)]
    fn select(condition: Bits, then: Words, otherwise: Words) -> Words {
        each_lane(|lane| if condition & 1 << lane != 0 { then[lane] } else { otherwise[lane] })
    }

    /// `Op::Flush` on `f32`s.
    #[inline(always)]
    fn flush(x: Words) -> Words {
        each_lane(|lane| crate::alu::flush(x[lane]))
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

    /// Writes the `active` lanes' words, and does not touch the others.
    ///
    /// # Safety
    /// A whole row may be written at `first`.
    #[inline(always)]
    unsafe fn write_some(first: *mut u32, active: Bits, words: Words) {
        // SAFETY: each word is inside the row.
        set_lanes(active).for_each(|lane| unsafe { first.add(lane).write_unaligned(words[lane]) });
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

/// The source of a [`Kernel`]. All that `run` calls with vectors must be `#[inline(always)]`, or it is
/// compiled for the baseline.
pub trait Work {
    /// Whether it gains from a variant in which the step's rows are a multiple of `UNROLL`.
    const UNROLLS: bool = false;

    fn run<V: Vectors, const UNROLL: usize>(file: File, step: &Step, context: &mut Context) -> Outcome;
}

/// What a step does, for any instruction set.
#[derive(Clone, Copy)]
pub struct Kernel(fn(InstructionSet, Rows) -> Routine);

impl Kernel {
    pub const fn of<W: Work>() -> Kernel {
        fn compiled<W: Work, const UNROLL: usize>(set: InstructionSet) -> Routine {
            match set.0 {
                Level::Baseline => Routine(W::run::<Baseline, 1>),
                #[cfg(target_arch = "x86_64")]
                Level::Avx2 => Routine(x86::with_avx2::<W, UNROLL>),
                #[cfg(target_arch = "x86_64")]
                Level::Avx512 => Routine(x86::with_avx512::<W, UNROLL>),
            }
        }
        Kernel(|set, rows| {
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

/// Makes a [`Kernel`] of a body, in which `V` is the [`Vectors`].
macro_rules! kernel {
    (|$file:pat_param, $step:pat_param, $context:pat_param| $body:expr) => {
        $crate::vectors::kernel!(false, UNROLL, |$file, $step, $context| $body)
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
        $crate::vectors::Kernel::of::<This>()
    }};
}
pub(crate) use kernel;

/// A kernel, compiled for instructions that this processor has.
#[derive(Clone, Copy)]
pub struct Routine(unsafe fn(File, &Step, &mut Context) -> Outcome);

impl Routine {
    #[inline(always)]
    pub fn call(self, file: File, step: &Step, context: &mut Context) -> Outcome {
        // SAFETY: it came from an `InstructionSet`, which exists only once its features are detected.
        unsafe { self.0(file, step, context) }
    }
}
