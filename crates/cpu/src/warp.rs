//! A thread's inputs, and operations across lanes. Predication has already masked their operands.

use crate::lanes::{CHUNK, Lane, bit_mask, each_lane};
use crate::program::{Action, Batch, Step, Surroundings};
use anywarp_ir::*;
use std::sync::LazyLock;
use std::sync::atomic::{Ordering, fence};
use std::time::Instant;

pub fn action(op: Op) -> Option<Action> {
    Some(match op {
        Op::LocalIndex => Action::Compute(local_index),
        Op::AnyLane => Action::Compute(any_lane),
        Op::Ballot => Action::Compute(ballot),
        Op::Shuffle => Action::Compute(shuffle),
        Op::Reduce(_) => Action::Compute(reduce),
        Op::Clock => Action::Compute(clock),
        Op::Fence(_) => Action::Compute(|_, _| fence(Ordering::SeqCst)),
        Op::GroupId(_) => Action::Affect(group_id),
        Op::Barrier(_) => Action::Barrier,
        _ => return None,
    })
}

fn local_index(batch: &mut Batch, step: &Step) {
    for chunk in 0..step.chunks {
        step.outputs[0].write(
            &mut batch.file,
            chunk,
            each_lane(|lane| batch.first_thread + (chunk * CHUNK + lane) as u32),
        );
    }
}

fn group_id(batch: &mut Batch, step: &Step, surroundings: &mut Surroundings) -> Result<()> {
    if let Op::GroupId(axis) = step.op {
        step.outputs[0].write(&mut batch.file, 0, [surroundings.group[axis as usize]; CHUNK]);
    }
    Ok(())
}

fn clock(batch: &mut Batch, step: &Step) {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    let (low, high) = (START.elapsed().as_nanos() as u64).to_words();
    for chunk in 0..step.chunks {
        step.outputs[0].write(&mut batch.file, chunk, [low; CHUNK]);
        step.outputs[1].write(&mut batch.file, chunk, [high; CHUNK]);
    }
}

fn any_lane(batch: &mut Batch, step: &Step) {
    let holds_in =
        |chunk| step.inputs[0].read(&batch.file, chunk).iter().fold(0, |any, truth| any | truth) != 0;
    let (truth, _) = (0..batch.chunks).any(holds_in).to_words();
    step.outputs[0].write(&mut batch.file, 0, [truth; CHUNK]);
}

fn ballot(batch: &mut Batch, step: &Step) {
    let width = batch.warp_width;
    for chunk in 0..step.chunks {
        let mask_of = |chunk| bit_mask(&step.inputs[0].read(&batch.file, chunk));
        if width > CHUNK {
            let halves = [mask_of(chunk & !1), mask_of(chunk | 1)];
            step.outputs
                .iter()
                .zip(halves)
                .for_each(|(output, half)| output.write(&mut batch.file, chunk, [half; CHUNK]));
        } else {
            let mask = mask_of(chunk);
            step.outputs[0].write(
                &mut batch.file,
                chunk,
                each_lane(|lane| mask >> (lane & !(width - 1)) & u32::MAX >> (CHUNK - width)),
            );
        }
    }
}

fn shuffle(batch: &mut Batch, step: &Step) {
    let within_warp = batch.warp_width - 1;
    for chunk in 0..step.chunks {
        let sources = step.inputs[1].read(&batch.file, chunk);
        let words = each_lane(|lane| {
            step.inputs[0].lane(
                &batch.file,
                (chunk * CHUNK + lane) & !within_warp | sources[lane] as usize & within_warp,
            )
        });
        step.outputs[0].write(&mut batch.file, chunk, words);
    }
}

fn reduce(batch: &mut Batch, step: &Step) {
    let Op::Reduce(reduction) = step.op else { return };
    for first in (0..step.chunks * CHUNK).step_by(batch.warp_width) {
        let lanes = first..first + batch.warp_width;
        let values = lanes.clone().map(|lane| u64::from(step.inputs[0].lane(&batch.file, lane)));
        let total = values
            .fold(reduction.identity(Type::I32), |total, value| combine(reduction, Type::I32, total, value));
        lanes.for_each(|lane| step.outputs[0].set_lane(&mut batch.file, lane, total as u32));
    }
}

#[inline(always)]
pub fn combine(reduction: Reduction, ty: Type, x: u64, y: u64) -> u64 {
    match reduction {
        Reduction::Add => x.wrapping_add(y) & ty.mask(),
        Reduction::And => x & y,
        Reduction::Or => x | y,
        Reduction::Xor => x ^ y,
        Reduction::UMin => x.min(y),
        Reduction::UMax => x.max(y),
        Reduction::SMin => std::cmp::min_by_key(x, y, |&bits| ty.signed(bits)),
        Reduction::SMax => std::cmp::max_by_key(x, y, |&bits| ty.signed(bits)),
    }
}
