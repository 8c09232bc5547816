//! Registers. Each holds 32 bits of every lane in a batch; a boolean is all ones or all zeros.

/// Lanes that one trip of a step's loop handles.
pub const CHUNK: usize = 32;

pub type Words = [u32; CHUNK];

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Chunk(pub Words);

/// A uniform value fills a single chunk and has a stride of 0, so no step needs a scalar variant.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Register {
    pub first: u32,
    pub stride: u32,
}

impl Register {
    #[inline(always)]
    fn at(self, chunk: usize) -> usize {
        self.first as usize + chunk * self.stride as usize
    }

    #[inline(always)]
    pub fn read(self, file: &[Chunk], chunk: usize) -> Words {
        file[self.at(chunk)].0
    }

    #[inline(always)]
    pub fn write(self, file: &mut [Chunk], chunk: usize, words: Words) {
        file[self.at(chunk)].0 = words;
    }

    #[inline(always)]
    pub fn lane(self, file: &[Chunk], lane: usize) -> u32 {
        file[self.at(lane / CHUNK)].0[lane % CHUNK]
    }

    #[inline(always)]
    pub fn set_lane(self, file: &mut [Chunk], lane: usize, word: u32) {
        file[self.at(lane / CHUNK)].0[lane % CHUNK] = word;
    }
}

/// Runs `work` compiled for the best vector instructions. It must be marked `#[inline(always)]`.
#[inline(always)]
pub fn vectorised<R>(arch: pulp::Arch, work: impl FnMut() -> R) -> R {
    /// `pulp` takes closures too, but calls them through a shim that is not inlined and has no vector features.
    struct Work<F>(F);

    impl<R, F: FnMut() -> R> pulp::WithSimd for Work<F> {
        type Output = R;

        #[inline(always)]
        fn with_simd<S: pulp::Simd>(mut self, _: S) -> R {
            (self.0)()
        }
    }
    arch.dispatch(Work(work))
}

/// `std::array::from_fn`, in a form that is sure to be inlined into a function with vector features.
#[inline(always)]
pub fn each_lane(mut word: impl FnMut(usize) -> u32) -> Words {
    let mut words = [0; CHUNK];
    for (lane, slot) in words.iter_mut().enumerate() {
        *slot = word(lane);
    }
    words
}

/// One bit for each lane of a boolean chunk.
#[inline(always)]
pub fn bit_mask(truths: &Words) -> u32 {
    truths.iter().enumerate().fold(0, |mask, (lane, truth)| mask | truth & 1 << lane)
}

/// What one lane of one or two registers means.
pub trait Lane: Copy {
    const REGISTERS: usize;
    fn from_words(low: u32, high: u32) -> Self;
    fn to_words(self) -> (u32, u32);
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
    bool, 1, |bits| (bits as i32) < 0, |truth| u32::from(truth).wrapping_neg().into();
    u32, 1, |bits| bits as u32, |number| number.into();
    i32, 1, |bits| bits as i32, |number| number as u64;
    f32, 1, |bits| f32::from_bits(bits as u32), |number| number.to_bits().into();
    u64, 2, |bits| bits, |number| number;
    i64, 2, |bits| bits as i64, |number| number as u64;
    f64, 2, |bits| f64::from_bits(bits), |number| number.to_bits();
}

/// Makes a [`crate::program::Kernel`] of what one lane computes.
macro_rules! per_lane {
    (|$($name:ident: $ty:ty),*| $result:expr) => {
        |batch: &mut Batch, step: &Step| {
            let (file, inputs, outputs, chunks) = (&mut batch.file[..], step.inputs, step.outputs, step.chunks);
            $crate::lanes::vectorised(batch.arch, #[inline(always)] move || {
                for chunk in 0..chunks {
                    let mut next = 0;
                    $(
                        next += <$ty>::REGISTERS;
                        let $name = (inputs[next - <$ty>::REGISTERS].read(file, chunk), inputs[next - 1].read(file, chunk));
                    )*
                    let (mut low, mut high, mut registers) = ([0; CHUNK], [0; CHUNK], 0);
                    for lane in 0..CHUNK {
                        $(let $name = <$ty>::from_words($name.0[lane], $name.1[lane]);)*
                        let result = $result;
                        registers = $crate::lanes::registers_of(result);
                        (low[lane], high[lane]) = result.to_words();
                    }
                    outputs[0].write(file, chunk, low);
                    if registers == 2 {
                        outputs[1].write(file, chunk, high);
                    }
                }
            })
        }
    };
}
pub(crate) use per_lane;

#[inline(always)]
pub fn registers_of<L: Lane>(_: L) -> usize {
    L::REGISTERS
}
