//! AVX2 and AVX-512.
//!
//! [`Avx`] is private, so its methods are reached only through the function that enables their features.

use super::{Vectors, Work};
use crate::file::{Bits, File, ROW, Words};
use crate::program::{Context, Outcome, Step};
use std::arch::x86_64::*;
use std::mem::transmute;

/// Few operations gain from 512 bits by hand. The loops that the compiler vectorises use them anyway.
#[derive(Clone, Copy)]
struct Avx<const HAS_512: bool>;

macro_rules! instruction_set {
    ($has_512:literal, $detect:ident, $enter:ident, $($feature:tt),*) => {
        pub fn $detect() -> bool {
            $(is_x86_feature_detected!($feature))&&*
        }

        $(#[target_feature(enable = $feature)])*
        pub fn $enter<W: Work, const UNROLL: usize>(file: File, step: &Step, context: &mut Context) -> Outcome {
            W::run::<Avx<$has_512>, UNROLL>(file, step, context)
        }
    };
}

instruction_set! { false, has_avx2, with_avx2, "avx2", "fma", "f16c", "bmi1", "bmi2", "lzcnt", "popcnt" }
instruction_set! {
    true, has_avx512, with_avx512, "avx2", "fma", "f16c", "bmi1", "bmi2", "lzcnt", "popcnt",
    "avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"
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

/// Methods that are one instruction for each half.
macro_rules! lanewise {
    ($($name:ident: $instruction:ident;)*) => {$(
        #[inline(always)]
        fn $name(x: Words, y: Words) -> Words {
            // SAFETY: see the module.
            from_integers(unsafe { both!(|half| $instruction(integers(x)[half], integers(y)[half])) })
        }
    )*};
}

/// Transposes the 4 x 4 words in each 128 bits of four vectors.
#[inline(always)]
fn transpose([a, b, c, d]: [__m256i; 4]) -> [__m256i; 4] {
    // SAFETY: see the module.
    unsafe {
        let (low_ab, low_cd) = (_mm256_unpacklo_epi32(a, b), _mm256_unpacklo_epi32(c, d));
        let (high_ab, high_cd) = (_mm256_unpackhi_epi32(a, b), _mm256_unpackhi_epi32(c, d));
        [
            _mm256_unpacklo_epi64(low_ab, low_cd),
            _mm256_unpackhi_epi64(low_ab, low_cd),
            _mm256_unpacklo_epi64(high_ab, high_cd),
            _mm256_unpackhi_epi64(high_ab, high_cd),
        ]
    }
}

/// For instructions that work on each 128 bits alone: puts their four results of 64 bits in order.
const INTERLEAVED_QUARTERS: i32 = 0b11_01_10_00;

impl<const HAS_512: bool> Vectors for Avx<HAS_512> {
    lanewise! {
        sub: _mm256_sub_epi32;
        mul: _mm256_mullo_epi32;
        and: _mm256_and_si256;
        or: _mm256_or_si256;
        xor: _mm256_xor_si256;
        signed_min: _mm256_min_epi32;
        signed_max: _mm256_max_epi32;
    }

    #[inline(always)]
    fn splat(word: u32) -> Words {
        // SAFETY: see the module.
        from_integers([unsafe { _mm256_set1_epi32(word as i32) }; 2])
    }

    #[inline(always)]
    fn equal(x: Words, y: Words) -> Bits {
        // SAFETY: see the module.
        Self::signs(from_integers(unsafe {
            both!(|half| _mm256_cmpeq_epi32(integers(x)[half], integers(y)[half]))
        }))
    }

    #[inline(always)]
    fn is_zero(words: Words) -> bool {
        let [low, high] = integers(words);
        // SAFETY: see the module.
        unsafe {
            let either = _mm256_or_si256(low, high);
            _mm256_testz_si256(either, either) != 0
        }
    }

    #[inline(always)]
    fn fold(mut words: Words, combine: impl Fn(Words, Words) -> Words) -> u32 {
        let [low, high] = integers(words);
        words = combine(words, from_integers([high, low]));
        // SAFETY: see the module.
        unsafe {
            words =
                combine(words, from_integers([_mm256_permute4x64_epi64::<0b11_10>(integers(words)[0]); 2]));
            words = combine(words, from_integers([_mm256_shuffle_epi32::<0b11_10>(integers(words)[0]); 2]));
            combine(words, from_integers([_mm256_shuffle_epi32::<0b01>(integers(words)[0]); 2]))[0]
        }
    }

    #[inline(always)]
    fn signs(words: Words) -> Bits {
        // SAFETY: see the module.
        unsafe {
            if HAS_512 {
                return _mm512_movepi32_mask(whole(words));
            }
            let [low, high] = both!(|half| _mm256_movemask_ps(floats(words)[half]));
            (high << 8 | low) as Bits
        }
    }

    #[inline(always)]
    fn pick(table: [Words; 2], indices: Words) -> Words {
        // SAFETY: see the module.
        unsafe {
            if HAS_512 {
                return from_whole(_mm512_permutex2var_epi32(
                    whole(table[0]),
                    whole(indices),
                    whole(table[1]),
                ));
            }
            from_floats(both!(|half| {
                let indices = integers(indices)[half];
                let in_second_half = _mm256_castsi256_ps(_mm256_slli_epi32::<28>(indices));
                let in_second_row = _mm256_castsi256_ps(_mm256_slli_epi32::<27>(indices));
                let [first, second] = both!(|row| {
                    let [low, high] =
                        both!(|part| _mm256_permutevar8x32_ps(floats(table[row])[part], indices));
                    _mm256_blendv_ps(low, high, in_second_half)
                });
                _mm256_blendv_ps(first, second, in_second_row)
            }))
        }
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
                    let picked = _mm256_castps_si256(_mm256_shuffle_ps::<PAIR>(low, high));
                    _mm256_permute4x64_epi64::<INTERLEAVED_QUARTERS>(picked)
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
    fn prefetch(place: *const u8) {
        // SAFETY: see the module. A prefetch never faults.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(place.cast()) }
    }

    #[inline(always)]
    unsafe fn read_quads(place: impl Fn(usize) -> *mut u8) -> [Words; 4] {
        // SAFETY: see the module. The caller vouches for the places.
        unsafe {
            let mut halves = [[_mm256_setzero_si256(); 4]; 2];
            for (half, vectors) in halves.iter_mut().enumerate() {
                for (lane, vector) in (half * ROW / 2..).zip(vectors) {
                    *vector = _mm256_loadu2_m128i(place(lane + 4).cast(), place(lane).cast());
                }
            }
            let [[a, b, c, d], [e, f, g, h]] = both!(|half| transpose(halves[half]));
            [from_integers([a, e]), from_integers([b, f]), from_integers([c, g]), from_integers([d, h])]
        }
    }

    #[inline(always)]
    unsafe fn write_quads(place: impl Fn(usize) -> *mut u8, [a, b, c, d]: [Words; 4]) {
        for half in 0..2 {
            let quads =
                transpose([integers(a)[half], integers(b)[half], integers(c)[half], integers(d)[half]]);
            // SAFETY: see the module. The caller vouches for the places.
            unsafe {
                for (lane, &two) in (half * ROW / 2..).zip(&quads) {
                    _mm_storeu_si128(place(lane).cast(), _mm256_castsi256_si128(two));
                }
                for (lane, &two) in (half * ROW / 2 + 4..).zip(&quads) {
                    _mm_storeu_si128(place(lane).cast(), _mm256_extracti128_si256::<1>(two));
                }
            }
        }
    }

    #[inline(always)]
    fn from_bytes(bytes: [u8; ROW]) -> Words {
        // SAFETY: see the module. Each load is of half of `bytes`.
        from_integers(unsafe {
            both!(|half| _mm256_cvtepu8_epi32(_mm_loadu_si64(bytes.as_ptr().add(half * ROW / 2))))
        })
    }

    #[inline(always)]
    fn from_shorts(shorts: [u16; ROW]) -> Words {
        // SAFETY: see the module. Any bits are valid in both types.
        from_integers(unsafe {
            both!(|half| _mm256_cvtepu16_epi32(transmute::<[u16; ROW], [__m128i; 2]>(shorts)[half]))
        })
    }

    #[inline(always)]
    fn to_bytes(words: Words) -> [u8; ROW] {
        let shorts = Self::to_shorts(Self::and(words, Self::splat(u8::MAX.into())));
        // SAFETY: see the module. Any bits are valid in these types.
        unsafe {
            let [low, high] = transmute::<[u16; ROW], [__m128i; 2]>(shorts);
            transmute::<__m128i, [u8; ROW]>(_mm_packus_epi16(low, high))
        }
    }

    #[inline(always)]
    fn to_shorts(words: Words) -> [u16; ROW] {
        let [low, high] = integers(Self::and(words, Self::splat(u16::MAX.into())));
        // SAFETY: see the module. Any bits are valid in both types.
        unsafe {
            let packed = _mm256_permute4x64_epi64::<INTERLEAVED_QUARTERS>(_mm256_packus_epi32(low, high));
            transmute::<__m256i, [u16; ROW]>(packed)
        }
    }

    #[inline(always)]
    fn widen_halves(words: Words) -> Words {
        // SAFETY: see the module. Any bits are valid in both types.
        from_floats(unsafe {
            let halves = transmute::<[u16; ROW], [__m128i; 2]>(Self::to_shorts(words));
            both!(|half| _mm256_cvtph_ps(halves[half]))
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
