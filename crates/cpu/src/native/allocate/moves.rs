//! Puts moves that happen at once into an order.

use super::Place;
use crate::native::isa::Class;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy)]
pub struct Move {
    pub class: Class,
    pub to: Place,
    pub from: Place,
}

/// No two moves have one destination. A cycle goes through [`Place::Spare`].
pub fn in_sequence(mut moves: Vec<Move>) -> Vec<Move> {
    moves.retain(|step| step.to != step.from);
    let mut readers = FxHashMap::<Place, u32>::default();
    moves.iter().for_each(|step| *readers.entry(step.from).or_default() += 1);
    let mut waiting: FxHashMap<Place, Move> = moves.iter().map(|&step| (step.to, step)).collect();
    let mut sequence = Vec::new();

    // Each move frees its source, which may be another's destination.
    for step in &moves {
        let mut place = step.to;
        while readers.get(&place).is_none_or(|&count| count == 0)
            && let Some(ready) = waiting.remove(&place)
        {
            sequence.push(ready);
            place = ready.from;
            readers.entry(place).and_modify(|count| *count -= 1);
        }
    }
    // Only cycles are left.
    for first in moves.iter().map(|step| step.to) {
        let Some(mut step) = waiting.remove(&first) else { continue };
        sequence.push(Move { class: step.class, to: Place::Spare, from: first });
        while let Some(next) = waiting.remove(&step.from) {
            sequence.push(std::mem::replace(&mut step, next));
        }
        sequence.push(Move { from: Place::Spare, ..step });
    }
    sequence
}
