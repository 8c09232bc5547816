//! Turns what one lane computes into a kernel.

use crate::file::each_lane;
use crate::file::{Bits, File, ROW, Register, Row, Words};
use crate::program::Step;
use crate::vectors::Vectors;

/// Chooses between rows by the bits of a mask.
#[derive(Clone, Copy)]
pub struct Selector(Words);

impl Selector {
    /// The compiler tests constant bits in a different way for each lane, so they are hidden from it.
    #[inline(always)]
    pub fn new() -> Self {
        static LANE_BITS: Words =
            [1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768];
        Selector(*std::hint::black_box(&LANE_BITS))
    }

    #[inline(always)]
    pub fn select(self, bits: Bits, then: Words, otherwise: Words) -> Words {
        each_lane(|lane| {
            let is_clear = (u32::from(bits) & self.0[lane] == 0).to_words().0;
            then[lane] & !is_clear | otherwise[lane] & is_clear
        })
    }
}

/// What one lane of one or two registers means.
pub trait Lane: Copy {
    const REGISTERS: usize;
    const IS_MASK: bool = false;
    fn from_words(low: u32, high: u32) -> Self;
    fn to_words(self) -> (u32, u32);
}

impl Lane for bool {
    const REGISTERS: usize = 1;
    const IS_MASK: bool = true;

    #[inline(always)]
    fn from_words(low: u32, _: u32) -> Self {
        low != 0
    }

    #[inline(always)]
    fn to_words(self) -> (u32, u32) {
        (u32::from(self).wrapping_neg(), 0)
    }
}

macro_rules! lanes {
    ($($ty:ty, $registers:literal, |$bits:ident| $from:expr, |$this:ident| $to:expr;)*) => {$(
        impl Lane for $ty {
            const REGISTERS: usize = $registers;

            #[inline(always)]
            fn from_words(low: u32, high: u32) -> Self {
                let $bits = u64::from(high) << 32 | u64::from(low);
                $from
            }

            #[inline(always)]
            fn to_words(self) -> (u32, u32) {
                let $this = self;
                let bits: u64 = $to;
                (bits as u32, (bits >> 32) as u32)
            }
        }
    )*};
}

lanes! {
    u32, 1, |bits| bits as u32, |number| number.into();
    i32, 1, |bits| bits as i32, |number| number as u64;
    f32, 1, |bits| f32::from_bits(bits as u32), |number| number.to_bits().into();
    u64, 2, |bits| bits, |number| number;
    i64, 2, |bits| bits as i64, |number| number as u64;
    f64, 2, |bits| f64::from_bits(bits), |number| number.to_bits();
}

/// The low and the high words of the next operand in `inputs`.
#[inline(always)]
pub fn next_operand<L: Lane>(file: File, inputs: &mut &[Register], row: Row) -> [Words; 2] {
    let (low, high) = (inputs[0], inputs[L::REGISTERS - 1]);
    *inputs = &inputs[L::REGISTERS..];
    [file.read(low, row), file.read(high, row)]
}

#[inline(always)]
pub fn take_bit(bits: &mut u32) -> bool {
    std::mem::replace(bits, *bits >> 1) & 1 == 1
}

/// Writes one row of a step's result. A uniform truth is a word, and not a bit.
#[inline(always)]
pub fn put_result<V: Vectors, L: Lane>(
    file: File,
    step: &Step,
    row: Row,
    is_wide: bool,
    result: impl Fn(usize) -> L,
) {
    let (mut low, mut high) = ([0; ROW], [0; ROW]);
    for lane in 0..ROW {
        (low[lane], high[lane]) = result(lane).to_words();
    }
    if L::IS_MASK && is_wide {
        return file.set_bits(step.outputs[0], row, V::signs(low));
    }
    file.write(step.outputs[0], row, low);
    if L::REGISTERS == 2 {
        file.write(step.outputs[1], row, high);
    }
}

/// Makes a kernel of what one lane computes. A row's operands are read before its result is written, so they
/// may share registers.
///
/// The operands in `uniform`, a bit for each, are read only once.
macro_rules! per_lane {
    (|$($name:ident: $ty:ty),*| $result:expr) => {
        $crate::lanes::per_lane!(uniform 0, |$($name: $ty),*| $result)
    };
    (uniform $uniform:literal, |$($name:ident: $ty:ty),*| $result:expr) => {
        $crate::vectors::primitive!($(<$ty as $crate::lanes::Lane>::REGISTERS == 1)&&*, UNROLL, |file, step, _| {
            let mut inputs = &step.inputs[..];
            $(let $name = $crate::lanes::next_operand::<$ty>(file, &mut inputs, $crate::file::Row::FIRST);)*
            step.rows.for_each::<UNROLL>(
                #[inline(always)]
                |row, is_wide| {
                    let (mut inputs, mut uniform) = (&step.inputs[..], $uniform);
                    $(
                        let own = $crate::lanes::next_operand::<$ty>(file, &mut inputs, row);
                        let $name = if $crate::lanes::take_bit(&mut uniform) { $name } else { own };
                    )*
                    $crate::lanes::put_result::<V, _>(file, step, row, is_wide, #[inline(always)] |lane| {
                        $(let $name = <$ty as $crate::lanes::Lane>::from_words($name[0][lane], $name[1][lane]);)*
                        $result
                    });
                },
            );
        })
    };
}
pub(crate) use per_lane;

/// Makes a kernel of what one row computes, with `V` as the [`Vectors`].
macro_rules! per_row {
    (|$name:ident| $result:expr) => {
        $crate::vectors::primitive!(|file, step, _| for row in step.rows.iter() {
            let $name = file.read(step.inputs[0], row);
            file.write(step.outputs[0], row, $result);
        })
    };
}
pub(crate) use per_row;
