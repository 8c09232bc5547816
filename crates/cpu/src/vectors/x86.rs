//! AVX2 and AVX-512.
//!
//! The two types are private, so their methods are reached only through the function that enables their
//! features. That is the reason for each `unsafe` block that gives no other.

use super::{Vectors, Work};
use crate::file::{Bits, File, LANE_NUMBERS, Words};
use crate::program::{Context, Outcome, Step};
use std::arch::x86_64::*;
use std::mem::transmute;

macro_rules! instruction_set {
    ($vectors:ident, $detect:ident, $enter:ident, $($feature:tt),*) => {
        struct $vectors;

        pub fn $detect() -> bool {
            $(is_x86_feature_detected!($feature))&&*
        }

        $(#[target_feature(enable = $feature)])*
        pub fn $enter<W: Work, const UNROLL: usize>(file: File, step: &Step, context: &mut Context) -> Outcome {
            W::run::<$vectors, UNROLL>(file, step, context)
        }
    };
}

instruction_set! { Avx2, has_avx2, with_avx2, "avx2", "fma", "f16c", "bmi1", "bmi2", "lzcnt", "popcnt" }
instruction_set! {
    Avx512, has_avx512, with_avx512,
    "avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl", "bmi1", "bmi2", "lzcnt", "popcnt"
}

/// Converts between a row and each arrangement of vectors that holds one.
macro_rules! views {
    ($($from:ident, $to:ident, $vectors:ty;)*) => {$(
        #[inline(always)]
        fn $to(words: Words) -> $vectors {
            // SAFETY: any bits are valid in both.
            unsafe { transmute::<Words, $vectors>(words) }
        }

        #[inline(always)]
        fn $from(vectors: $vectors) -> Words {
            // SAFETY: any bits are valid in both.
            unsafe { transmute::<$vectors, Words>(vectors) }
        }
    )*};
}

views! {
    from_whole, whole, __m512i;
    from_whole_floats, whole_floats, __m512;
    from_integers, integers, [__m256i; 2];
    from_floats, floats, [__m256; 2];
}

/// Makes both halves of a row. Unlike `map`, this is sure to be inlined.
macro_rules! both {
    (|$half:ident| $vector:expr) => {
        [
            {
                let $half = 0;
                $vector
            },
            {
                let $half = 1;
                $vector
            },
        ]
    };
}

/// Methods that are one instruction for each vector.
macro_rules! lanewise {
    ($($name:ident($($operand:ident),*): $from:ident, $to:ident, $instruction:ident;)*) => {$(
        #[inline(always)]
        fn $name($($operand: Words),*) -> Words {
            // SAFETY: see the module.
            $from(unsafe { $instruction($($to($operand)),*) })
        }
    )*};
    (both $($name:ident($($operand:ident),*): $from:ident, $to:ident, $instruction:ident;)*) => {$(
        #[inline(always)]
        fn $name($($operand: Words),*) -> Words {
            // SAFETY: see the module.
            $from(unsafe { both!(|half| $instruction($($to($operand)[half]),*)) })
        }
    )*};
}

const SIGN: u32 = (-0.0f32).to_bits();
const EXPONENT: u32 = f32::INFINITY.to_bits();

impl Vectors for Avx512 {
    lanewise! {
        add(x, y): from_whole, whole, _mm512_add_epi32;
        sub(x, y): from_whole, whole, _mm512_sub_epi32;
        mul(x, y): from_whole, whole, _mm512_mullo_epi32;
        and(x, y): from_whole, whole, _mm512_and_si512;
        xor(x, y): from_whole, whole, _mm512_xor_si512;
        shl(x, y): from_whole, whole, _mm512_sllv_epi32;
        shr(x, y): from_whole, whole, _mm512_srlv_epi32;
        fmul(x, y): from_whole_floats, whole_floats, _mm512_mul_ps;
        fma(x, y, z): from_whole_floats, whole_floats, _mm512_fmadd_ps;
    }

    #[inline(always)]
    fn splat(word: u32) -> Words {
        // SAFETY: see the module.
        from_whole(unsafe { _mm512_set1_epi32(word as i32) })
    }

    #[inline(always)]
    fn equal(x: Words, y: Words) -> Bits {
        // SAFETY: see the module.
        unsafe { _mm512_cmpeq_epi32_mask(whole(x), whole(y)) }
    }

    #[inline(always)]
    fn at_most(x: Words, y: Words) -> Bits {
        // SAFETY: see the module.
        unsafe { _mm512_cmple_epu32_mask(whole(x), whole(y)) }
    }

    #[inline(always)]
    fn select(condition: Bits, then: Words, otherwise: Words) -> Words {
        // SAFETY: see the module.
        from_whole(unsafe { _mm512_mask_blend_epi32(condition, whole(otherwise), whole(then)) })
    }

    #[inline(always)]
    fn flush(x: Words) -> Words {
        let is_small = Self::equal(Self::and(x, Self::splat(EXPONENT)), Self::splat(0));
        Self::select(is_small, Self::and(x, Self::splat(SIGN)), x)
    }

    #[inline(always)]
    fn signs(words: Words) -> Bits {
        // SAFETY: see the module.
        unsafe { _mm512_movepi32_mask(whole(words)) }
    }

    #[inline(always)]
    fn pick(table: [Words; 2], indices: Words) -> Words {
        // SAFETY: see the module.
        from_whole(unsafe { _mm512_permutex2var_epi32(whole(table[0]), whole(indices), whole(table[1])) })
    }

    #[inline(always)]
    unsafe fn write_some(first: *mut u32, active: Bits, words: Words) {
        // SAFETY: the caller vouches for the row.
        unsafe { _mm512_mask_storeu_epi32(first.cast(), active, whole(words)) }
    }

    #[inline(always)]
    fn widen_halves(words: Words) -> Words {
        // SAFETY: see the module.
        from_whole(unsafe { _mm512_castps_si512(_mm512_cvtph_ps(_mm512_cvtepi32_epi16(whole(words)))) })
    }

    #[inline(always)]
    fn narrow_to_halves(words: Words) -> Words {
        // SAFETY: see the module.
        from_whole(unsafe {
            _mm512_cvtepu16_epi32(_mm512_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(_mm512_castsi512_ps(whole(
                words,
            ))))
        })
    }
}

impl Avx2 {
    lanewise! {
        both
        equal_words(x, y): from_integers, integers, _mm256_cmpeq_epi32;
        min(x, y): from_integers, integers, _mm256_min_epu32;
        blend(otherwise, then, signs): from_floats, floats, _mm256_blendv_ps;
    }

    /// Moves each lane's bit to its sign.
    #[inline(always)]
    fn as_signs(bits: Bits) -> Words {
        Self::shl(Self::splat(bits.into()), Self::sub(Self::splat(31), LANE_NUMBERS))
    }
}

impl Vectors for Avx2 {
    lanewise! {
        both
        add(x, y): from_integers, integers, _mm256_add_epi32;
        sub(x, y): from_integers, integers, _mm256_sub_epi32;
        mul(x, y): from_integers, integers, _mm256_mullo_epi32;
        and(x, y): from_integers, integers, _mm256_and_si256;
        xor(x, y): from_integers, integers, _mm256_xor_si256;
        shl(x, y): from_integers, integers, _mm256_sllv_epi32;
        shr(x, y): from_integers, integers, _mm256_srlv_epi32;
        fmul(x, y): from_floats, floats, _mm256_mul_ps;
        fma(x, y, z): from_floats, floats, _mm256_fmadd_ps;
    }

    #[inline(always)]
    fn splat(word: u32) -> Words {
        // SAFETY: see the module.
        from_integers([unsafe { _mm256_set1_epi32(word as i32) }; 2])
    }

    #[inline(always)]
    fn equal(x: Words, y: Words) -> Bits {
        Self::signs(Self::equal_words(x, y))
    }

    #[inline(always)]
    fn at_most(x: Words, y: Words) -> Bits {
        Self::equal(x, Self::min(x, y))
    }

    #[inline(always)]
    fn select(condition: Bits, then: Words, otherwise: Words) -> Words {
        Self::blend(otherwise, then, Self::as_signs(condition))
    }

    #[inline(always)]
    fn flush(x: Words) -> Words {
        let is_small = Self::equal_words(Self::and(x, Self::splat(EXPONENT)), Self::splat(0));
        Self::xor(x, Self::and(x, Self::shr(is_small, Self::splat(1))))
    }

    #[inline(always)]
    fn signs(words: Words) -> Bits {
        // SAFETY: see the module.
        let [low, high] = unsafe { both!(|half| _mm256_movemask_ps(floats(words)[half])) };
        (high << 8 | low) as Bits
    }

    #[inline(always)]
    fn pick(table: [Words; 2], indices: Words) -> Words {
        // SAFETY: see the module.
        from_floats(unsafe {
            both!(|half| {
                let indices = integers(indices)[half];
                let in_second_half = _mm256_castsi256_ps(_mm256_slli_epi32::<28>(indices));
                let in_second_row = _mm256_castsi256_ps(_mm256_slli_epi32::<27>(indices));
                let [first, second] = both!(|row| {
                    let [low, high] =
                        both!(|part| _mm256_permutevar8x32_ps(floats(table[row])[part], indices));
                    _mm256_blendv_ps(low, high, in_second_half)
                });
                _mm256_blendv_ps(first, second, in_second_row)
            })
        })
    }

    #[inline(always)]
    fn unzip(rows: [Words; 2]) -> [Words; 2] {
        /// `PAIR` picks two words from each 128 bits.
        #[inline(always)]
        fn every_other<const PAIR: i32>(rows: [Words; 2]) -> Words {
            // SAFETY: see the module.
            from_integers(unsafe {
                both!(|row| {
                    let [low, high] = floats(rows[row]);
                    _mm256_permute4x64_epi64::<0b11_01_10_00>(_mm256_castps_si256(_mm256_shuffle_ps::<PAIR>(
                        low, high,
                    )))
                })
            })
        }
        [every_other::<0b10_00_10_00>(rows), every_other::<0b11_01_11_01>(rows)]
    }

    #[inline(always)]
    fn zip([even, odd]: [Words; 2]) -> [Words; 2] {
        // SAFETY: see the module.
        unsafe {
            both!(|half| {
                let (even, odd) = (floats(even)[half], floats(odd)[half]);
                let (low, high) = (_mm256_unpacklo_ps(even, odd), _mm256_unpackhi_ps(even, odd));
                from_floats([
                    _mm256_permute2f128_ps::<0x20>(low, high),
                    _mm256_permute2f128_ps::<0x31>(low, high),
                ])
            })
        }
    }

    #[inline(always)]
    unsafe fn write_some(first: *mut u32, active: Bits, words: Words) {
        for half in 0..2 {
            let (mask, words) = (integers(Self::as_signs(active))[half], integers(words)[half]);
            // SAFETY: the caller vouches for the row.
            unsafe { _mm256_maskstore_epi32(first.cast::<__m256i>().add(half).cast(), mask, words) }
        }
    }

    #[inline(always)]
    fn widen_halves(words: Words) -> Words {
        // SAFETY: see the module.
        from_floats(unsafe {
            both!(|half| {
                let halves = _mm256_and_si256(integers(words)[half], _mm256_set1_epi32(u16::MAX.into()));
                _mm256_cvtph_ps(_mm_packus_epi32(
                    _mm256_castsi256_si128(halves),
                    _mm256_extracti128_si256::<1>(halves),
                ))
            })
        })
    }

    #[inline(always)]
    fn narrow_to_halves(words: Words) -> Words {
        // SAFETY: see the module.
        from_integers(unsafe {
            both!(|half| _mm256_cvtepu16_epi32(_mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(
                floats(words)[half]
            )))
        })
    }
}
