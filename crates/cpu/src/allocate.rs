//! Gives virtual registers places in the file, reusing those that are no longer needed, so that a
//! batch's working set stays in the first-level cache.

use crate::lanes::{CHUNK, Chunk, Register};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

pub struct Virtual {
    pub is_uniform: bool,
    /// A constant keeps its place throughout.
    pub constant: Option<u32>,
    /// The first and the last step that need it, counting every trip of a loop that it lives across.
    pub live: std::ops::RangeInclusive<usize>,
}

/// Gives each register's place, and the file as a batch starts. An output never shares a place with
/// an input of the same step.
pub fn allocate(virtuals: &[Virtual], chunks: usize) -> (Vec<Register>, Vec<Chunk>) {
    let (mut places, mut file) = (vec![Register::default(); virtuals.len()], Vec::new());
    let mut free: [Vec<u32>; 2] = Default::default();
    let mut occupied = BinaryHeap::new();
    let mut order: Vec<usize> = (0..virtuals.len()).collect();
    order.sort_by_key(|&index| virtuals[index].live.start());
    for index in order {
        let Virtual { is_uniform, constant, live } = &virtuals[index];
        while let Some(&Reverse((_, expired))) =
            occupied.peek().filter(|Reverse((end, _)): &&Reverse<(usize, usize)>| end < live.start())
        {
            free[places[expired].stride as usize].push(places[expired].first);
            occupied.pop();
        }
        let stride = u32::from(!is_uniform);
        let reused = if constant.is_some() { None } else { free[stride as usize].pop() };
        places[index] = Register { first: reused.unwrap_or(file.len() as u32), stride };
        if reused.is_none() {
            file.extend(std::iter::repeat_n(
                Chunk([constant.unwrap_or(0); CHUNK]),
                if *is_uniform { 1 } else { chunks },
            ));
        }
        occupied.extend(constant.is_none().then_some(Reverse((*live.end(), index))));
    }
    (places, file)
}
