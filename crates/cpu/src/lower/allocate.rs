//! Gives virtual registers their places. The two sides of a copy share one where they can, and places are
//! reused, so that a batch's working set stays in the first-level cache.

use crate::file::{Class, Register, Storage};
use anywarp_ir::Result;
use smallvec::SmallVec;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// From one moment up to and including another, in the order of the steps.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    pub first: u32,
    pub last: u32,
}

pub struct Virtual {
    pub class: Class,
    /// A constant keeps its place throughout.
    pub constant: Option<u32>,
    /// When its contents matter, in order, counting every trip of a loop that it lives across.
    pub spans: SmallVec<[Span; 2]>,
}

impl Virtual {
    fn overlaps(&self, other: &Virtual) -> bool {
        let (few, many) = if self.spans.len() < other.spans.len() { (self, other) } else { (other, self) };
        few.spans.iter().any(|span| {
            let next = many.spans.partition_point(|other| other.last < span.first);
            many.spans.get(next).is_some_and(|other| other.first <= span.last)
        })
    }
}

/// Merges the two sides of each copy that are never needed at once, earlier copies first. Gives the
/// register that stands for each.
pub fn coalesce(virtuals: &mut [Virtual], copies: impl Iterator<Item = [usize; 2]>) -> Vec<usize> {
    fn root(parents: &mut [usize], mut register: usize) -> usize {
        while parents[register] != register {
            parents[register] = parents[parents[register]];
            register = parents[register];
        }
        register
    }
    let mut parents: Vec<usize> = (0..virtuals.len()).collect();
    for sides in copies {
        let sides = sides.map(|side| root(&mut parents, side));
        if let Ok([source, target]) = virtuals.get_disjoint_mut(sides)
            && source.constant.is_none()
            && source.class == target.class
            && !source.overlaps(target)
        {
            source.spans.extend(target.spans.drain(..));
            source.spans.sort();
            parents[sides[1]] = sides[0];
        }
    }
    (0..virtuals.len()).map(|register| root(&mut parents, register)).collect()
}

/// Adds the places to `storage`, and gives each register's. One that was merged away has none.
pub fn allocate(virtuals: &[Virtual], storage: &mut Storage) -> Result<Vec<Register>> {
    let mut places = vec![Register::default(); virtuals.len()];
    let mut lives = Vec::new();
    for (index, register) in virtuals.iter().enumerate() {
        if let Some(word) = register.constant {
            places[index] = storage.add(register.class, word)?;
        } else if let Some((first, last)) = register.spans.first().zip(register.spans.last()) {
            lives.push((first.first, last.last, index));
        }
    }
    lives.sort_unstable();
    let (mut free, mut occupied): ([Vec<Register>; 3], _) = (Default::default(), BinaryHeap::new());
    for (first, last, index) in lives {
        while let Some(&Reverse((_, expired))) =
            occupied.peek().filter(|Reverse((end, _)): &&Reverse<(u32, usize)>| *end < first)
        {
            free[virtuals[expired].class as usize].push(places[expired]);
            occupied.pop();
        }
        let class = virtuals[index].class;
        places[index] = free[class as usize].pop().map_or_else(|| storage.add(class, 0), Ok)?;
        occupied.push(Reverse((last, index)));
    }
    Ok(places)
}
