//! Which floats are used as more than numbers.

use super::Cfg;
use crate::*;

/// The values whose exact bits something may see: a NaN's, or a denormal's that arithmetic would flush.
pub fn bits_matter(function: &Function) -> SecondaryMap<Value, bool> {
    let mut matter = SecondaryMap::new();
    for block in Cfg::reachable(function).into_iter().rev() {
        function.blocks[block].terminator.uses().for_each(|value| matter[value] = true);
        for inst in function.block_instructions(block).rev() {
            let sees_bits = if matches!(inst.op, Op::FNeg | Op::FAbs) {
                matter[inst.results[0]]
            } else {
                !inst.op.reads_numbers()
            };
            inst.uses().for_each(|value| matter[value] |= sees_bits);
        }
    }
    matter
}
