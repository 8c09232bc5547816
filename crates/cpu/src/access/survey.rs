//! Finds the range and the pattern of a batch's indices.
//!
//! It is a step of its own, so that accesses with one index share it and it leaves loops along with the index.
//! Its inputs are [`Addressing::run_step`](super::Addressing::run_step) and the index.

use crate::file::{Bits, File, LANE_NUMBERS, ROW, Register, Row};
use crate::program::Step;
use crate::vectors::{Kernel, Vectors, kernel};

pub const SURVEY: Kernel = kernel!(|file, step, _| survey::<V>(file, step, false));
pub const WIDE_SURVEY: Kernel = kernel!(|file, step, _| survey::<V>(file, step, true));

/// It covers inactive lanes too.
#[derive(Clone, Copy)]
pub struct Survey {
    pub least: i32,
    pub most: i32,
    /// The bits in which some two indices differ.
    pub differing: u32,
    pub high_halves_differ: bool,
    /// The rows whose index grows by the run's step.
    pub runs: u32,
    /// The rows whose lanes have one index.
    pub constants: u32,
}

impl Survey {
    #[inline(always)]
    pub fn read(file: File, register: Register) -> Survey {
        let [least, most, differing, high, runs, constants, ..] = file.read(register, Row::FIRST);
        Survey {
            least: least as i32,
            most: most as i32,
            differing,
            high_halves_differ: high != 0,
            runs,
            constants,
        }
    }
}

#[inline(always)]
fn survey<V: Vectors>(file: File, step: &Step, is_wide: bool) {
    let [run_step, index, high, ..] = step.inputs;
    let ramp = V::mul(LANE_NUMBERS, file.read(run_step, Row::FIRST));
    let (first, first_high) = (V::splat(file.word(index, 0)), V::splat(file.word(high, 0)));
    let (mut least, mut most, mut differing, mut high_differing) = (first, first, V::splat(0), V::splat(0));
    let (mut runs, mut constants) = (0, 0);
    for row in step.rows.iter().rev() {
        let (indices, leading) = (file.read(index, row), V::splat(file.word(index, row.first_lane())));
        (least, most) = (V::signed_min(least, indices), V::signed_max(most, indices));
        differing = V::or(differing, V::xor(indices, first));
        if is_wide {
            high_differing = V::or(high_differing, V::xor(file.read(high, row), first_high));
        }
        runs = 2 * runs + u32::from(V::is_zero(V::xor(V::sub(indices, ramp), leading)));
        constants = 2 * constants + u32::from(V::is_zero(V::xor(indices, leading)));
    }
    let mut words = [0; ROW];
    words[..6].copy_from_slice(&[
        V::fold(
            least,
            #[inline(always)]
            |x, y| V::signed_min(x, y),
        ),
        V::fold(
            most,
            #[inline(always)]
            |x, y| V::signed_max(x, y),
        ),
        V::fold(
            differing,
            #[inline(always)]
            |x, y| V::or(x, y),
        ),
        (V::equal(high_differing, V::splat(0)) != Bits::MAX).into(),
        runs,
        constants,
    ]);
    file.write(step.outputs[0], Row::FIRST, words);
}
