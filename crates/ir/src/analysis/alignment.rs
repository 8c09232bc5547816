//! How many low bits of each integer are always zero.

use super::Cfg;
use crate::*;

/// No access gains from more low zeros than these.
pub const MOST_ALIGNMENT: u32 = Size::B16 as u32;

pub struct Alignments(SecondaryMap<Value, u32>);

impl Alignments {
    pub fn new(function: &Function) -> Self {
        Alignments(of_computed(function))
    }

    /// The largest access that `address` is sure to be aligned for.
    pub fn of(&self, function: &Function, address: Value) -> Size {
        let zeros = match function.definition(address) {
            Definition::Constant(bits) => bits.trailing_zeros(),
            Definition::Argument(_) => 0,
            _ => self.0[address],
        };
        Size::ALL[zeros.min(MOST_ALIGNMENT) as usize]
    }
}

/// Loops start from the best case.
fn of_computed(function: &Function) -> SecondaryMap<Value, u32> {
    let convention = &function.convention;
    let arguments = convention
        .pointers
        .iter()
        .map(|&offset| u64::from(offset))
        .zip(convention.alignments.iter().copied());
    let addresses = convention.hidden_arguments.iter().filter(|hidden| hidden.value.is_address());
    let seeds: rustc_hash::FxHashMap<u64, u32> =
        arguments.chain(addresses.map(|hidden| (hidden.address(), MOST_ALIGNMENT))).collect();
    let (order, mut zeros) = (Cfg::reachable(function), SecondaryMap::with_default(MOST_ALIGNMENT));
    let plainly = |value| function.known(value).possible.trailing_zeros().min(MOST_ALIGNMENT);
    let read = |zeros: &SecondaryMap<Value, u32>, value| {
        let is_defined_here =
            matches!(function.definition(value), Definition::Result(_) | Definition::Param(_));
        if is_defined_here { zeros[value] } else { plainly(value) }
    };
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in &order {
            for inst in function.block_instructions(block) {
                for &result in &inst.results {
                    let of = |index: usize| read(&zeros, inst.operands[index]);
                    let count =
                        || function.known(inst.operands[1]).certain as u32 % function.type_of(result).bits();
                    let found = match inst.op {
                        Op::Add | Op::Sub | Op::Or | Op::Xor | Op::UMin | Op::UMax | Op::SMin | Op::SMax => {
                            of(0).min(of(1))
                        }
                        Op::And => of(0).max(of(1)),
                        Op::Mul => of(0) + of(1),
                        Op::Shl => of(0) + count(),
                        Op::Select => of(1).min(of(2)),
                        Op::Pack | Op::Low | Op::SignExtend => of(0),
                        _ => function
                            .constant_source(result)
                            .and_then(|address| seeds.get(&address))
                            .copied()
                            .unwrap_or(0),
                    };
                    zeros[result] = found.clamp(plainly(result), MOST_ALIGNMENT);
                }
            }
            for edge in function.blocks[block].terminator.edges() {
                for (&argument, &param) in edge.args.iter().zip(&function.blocks[edge.target].params) {
                    changed |= read(&zeros, argument) < zeros[param];
                    zeros[param] = zeros[param].min(read(&zeros, argument));
                }
            }
        }
    }
    zeros
}
