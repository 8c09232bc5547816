//! Runs the lanes of one warp. This file defines reconvergence.
//!
//! Of the lanes that can run, those earliest in [`Loops::order`](crate::analysis::Loops::order) go first, together. A lane
//! that goes around a loop again waits at the loop's end for the others that are still in this trip. A lane inside a call is
//! earlier than one that has returned from it.

use super::cross_lane::across_lanes;
use super::lane::{Bits, Lane, Place, UNSPECIFIED, Workgroup};
use crate::*;

pub struct Warp<'a> {
    lanes: Vec<Lane<'a>>,
}

#[derive(PartialEq)]
pub enum Pause {
    /// Each lane is at a barrier or has exited.
    Stopped,
    /// The warp went around a loop, and gives the others a turn.
    Yielded,
}

impl<'a> Warp<'a> {
    pub fn new(lanes: impl Iterator<Item = Lane<'a>>) -> Self {
        Warp { lanes: lanes.collect() }
    }

    pub fn has_exited(&self) -> bool {
        self.lanes.iter().all(|lane| lane.frame().place == Place::Exited)
    }

    pub fn leave_barrier(&mut self) {
        for frame in self.lanes.iter_mut().map(Lane::frame_mut) {
            if let Place::Waiting(block, index) = frame.place {
                frame.place = Place::At(block, index);
            }
        }
    }

    pub fn advance(&mut self, group: &mut Workgroup<'a, '_>) -> Result<Pause> {
        loop {
            let progress: Vec<_> = self.lanes.iter().map(Lane::progress).collect();
            let Some(earliest) = progress.iter().flatten().min() else { return Ok(Pause::Stopped) };
            let is_earliest = progress.iter().map(|own| own.as_ref() == Some(earliest));
            let mut active: Vec<&mut Lane> = self
                .lanes
                .iter_mut()
                .zip(is_earliest)
                .filter_map(|(lane, runs)| runs.then_some(lane))
                .collect();
            let Place::At(block, index) = active[0].frame().place else {
                for frame in active.into_iter().map(Lane::frame_mut) {
                    if let Place::Repeating(_, header) = frame.place {
                        frame.place = Place::At(header, 0);
                    }
                }
                return Ok(Pause::Yielded);
            };
            let function = active[0].frame().function;
            let Some(&inst) = function.blocks[block].insts.get(index) else {
                active.into_iter().for_each(|lane| lane.leave(block));
                continue;
            };
            let inst = &function.insts[inst];
            if inst.op.is_call() {
                active.into_iter().try_for_each(|lane| lane.call(group, inst))?;
                continue;
            }
            let next = if matches!(inst.op, Op::Barrier(_)) { Place::Waiting } else { Place::At };
            active.retain_mut(|lane| {
                lane.frame_mut().place = next(block, index + 1);
                lane.write_all(&inst.results, std::iter::repeat(UNSPECIFIED));
                inst.guard.is_none_or(|guard| lane.read(guard) == 1)
            });
            execute(group, function, inst, &mut active)?;
        }
    }
}

fn execute(
    group: &mut Workgroup,
    function: &Function,
    inst: &Instruction,
    active: &mut [&mut Lane],
) -> Result<()> {
    let numbered = |lane: &&mut Lane| (lane.index % function.warp_width, lane.read_all(&inst.operands));
    let all: Vec<(u32, Bits)> = active.iter().map(numbered).collect();
    for (lane, (number, operands)) in active.iter_mut().zip(&all) {
        let results = match inst.op.effect() {
            Effect::CrossLane => across_lanes(inst.op, function, *number, operands, &all),
            _ => lane.execute(group, inst, operands)?,
        };
        lane.write_all(&inst.results, results);
    }
    Ok(())
}
