//! Finds the range and the pattern of a batch's indices.
//!
//! It is a step of its own, so that accesses with one index share it and it leaves loops along with the index.
//! Its inputs are [`Addressing::run_step`](super::Addressing::run_step) and the index.

use crate::file::{File, LANE_NUMBERS, ROW, Register, Row, Words};
use crate::program::Step;
use crate::vectors::{Primitive, Vectors, primitive};

pub const SURVEY: Primitive = primitive!(|file, step, _| survey::<V>(file, step, false));
pub const WIDE_SURVEY: Primitive = primitive!(|file, step, _| survey::<V>(file, step, true));

/// It covers inactive lanes too.
#[derive(Clone, Copy)]
pub struct Survey {
    pub least: i32,
    pub most: i32,
    /// The bits in which two indices may differ.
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

    #[inline(always)]
    fn write(self, file: File, register: Register) {
        let Survey { least, most, differing, high_halves_differ, runs, constants } = self;
        let words = [least as u32, most as u32, differing, high_halves_differ.into(), runs, constants];
        for (index, word) in words.into_iter().enumerate() {
            file.set_row_word(register, Row::FIRST, index, word);
        }
    }
}

/// The survey of a batch in which every row is a run, from the ends of each. That is the usual case.
#[inline(always)]
fn survey_runs<V: Vectors>(file: File, step: &Step, ramp: Words, is_wide: bool) -> Option<Survey> {
    let [run_step, index, high, ..] = step.inputs;
    let (run_step, first) = (file.uniform(run_step), file.uniform(index));
    let strays =
        |row: Row| V::xor(V::sub(file.read(index, row), ramp), V::splat(file.row_word(index, row, 0)));
    if !V::is_zero(strays(Row::FIRST)) {
        return None;
    }
    let (mut least, mut most, mut differing, mut all_strays) = (i32::MAX, i32::MIN, 0, V::splat(0));
    for row in step.rows.iter() {
        let leading = file.row_word(index, row, 0);
        (least, most) = (least.min(leading as i32), most.max(leading as i32));
        (differing, all_strays) = (differing | leading ^ first, V::or(all_strays, strays(row)));
        if is_wide {
            all_strays = V::or(all_strays, V::xor(file.read(high, row), V::splat(file.uniform(high))));
        }
    }
    V::is_zero(all_strays).then_some(Survey {
        least,
        most: most.checked_add_unsigned(ramp[ROW - 1])?,
        differing: differing | run_step.wrapping_neg(),
        high_halves_differ: false,
        runs: step.rows.bits(),
        constants: 0,
    })
}

#[inline(always)]
fn survey<V: Vectors>(file: File, step: &Step, is_wide: bool) {
    let [run_step, index, high, ..] = step.inputs;
    let ramp = V::mul(LANE_NUMBERS, file.read(run_step, Row::FIRST));
    if let Some(survey) = survey_runs::<V>(file, step, ramp, is_wide) {
        return survey.write(file, step.outputs[0]);
    }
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
    let survey = Survey {
        least: V::fold(
            least,
            #[inline(always)]
            |x, y| V::signed_min(x, y),
        ) as i32,
        most: V::fold(
            most,
            #[inline(always)]
            |x, y| V::signed_max(x, y),
        ) as i32,
        differing: V::fold(
            differing,
            #[inline(always)]
            |x, y| V::or(x, y),
        ),
        high_halves_differ: !V::is_zero(high_differing),
        runs,
        constants,
    };
    survey.write(file, step.outputs[0]);
}
