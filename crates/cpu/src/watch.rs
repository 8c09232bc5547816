//! Hands a kernel's notes to the checker.

use crate::file::{File, ROW, Row};
use crate::program::{Context, Outcome, Step};
use crate::vectors::{Primitive, primitive};
use anywarp_check::{LANES, Lanes};
use anywarp_ir::Op;

// A step's inputs.
const APPLIES: usize = 0;
const ADDRESS_LOW: usize = 1;
const ADDRESS_HIGH: usize = 2;
const GUARD: usize = 3;

pub fn primitive() -> Primitive {
    primitive!(|file, step, context| note(file, step, context)?)
}

#[inline(always)]
fn note(file: File, step: &Step, context: &mut Context) -> Outcome {
    let (Op::Note(site), Some(watch)) = (step.op, &mut context.surroundings.watch) else { return Ok(()) };
    let [together, applies] = [GUARD, APPLIES].map(|input| file.lanes(step.inputs[input], step.rows));
    let mut lanes = Lanes { first_thread: 0, together: 0, active: 0, low: [0; LANES], high: [0; LANES] };
    for ((first, together), (_, applies)) in
        together.words().zip(applies.words()).filter(|((_, mask), _)| *mask != 0)
    {
        (lanes.first_thread, lanes.together, lanes.active) =
            (context.first_thread + first as u32, together, applies);
        for (input, words) in [(ADDRESS_LOW, &mut lanes.low), (ADDRESS_HIGH, &mut lanes.high)] {
            for (index, row) in words.as_chunks_mut::<ROW>().0.iter_mut().enumerate() {
                *row = file.read(step.inputs[input], Row::of_lane(first + index * ROW));
            }
        }
        watch.note(site, &mut lanes)?;
    }
    Ok(())
}
