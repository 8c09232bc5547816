//! Which arrays an access to shared or local memory is meant for.
//!
//! SPIR-V says what each pointer comes from. Machine code only has numbers, and `b[i - 1]` looks like an access to the array before
//! `b`. But an address that never chooses between two bases is meant for one array, whichever that is.

use anywarp_ir::analysis::Cfg;
use anywarp_ir::*;

/// An address with a deeper expression than this is not judged.
const MAX_DEPTH: u32 = 12;
/// A term that is either 0 or at least this much may be the distance between two arrays.
const LEAST_DISTANCE: u64 = 16;

pub(crate) enum Reach {
    Any,
    /// By their indices.
    Among(Vec<usize>),
    OneArray,
}

pub(crate) struct Reaches<'a> {
    pub function: &'a Function,
    pub cfg: &'a Cfg,
    pub arrays: &'a Arrays,
}

impl Reaches<'_> {
    pub fn of(&self, access: &Instruction) -> Reach {
        let is_in_space = |&index: &usize| Some(self.arrays.all[index].space) == access.op.space();
        match (&self.arrays.reached, access.origin) {
            _ if !(0..self.arrays.all.len()).any(|index| is_in_space(&index)) => Reach::Any,
            (Some(reached), Some(origin)) => {
                let own: Vec<usize> =
                    reached.get(&origin).into_iter().flatten().copied().filter(is_in_space).collect();
                if own.is_empty() { Reach::Any } else { Reach::Among(own) }
            }
            (None, _) if self.has_one_base(access.operands[0], MAX_DEPTH) => Reach::OneArray,
            _ => Reach::Any,
        }
    }

    fn has_one_base(&self, address: Value, depth: u32) -> bool {
        let function = self.function;
        let Some(depth) = depth.checked_sub(1) else { return false };
        let known = function.known(address);
        let varying = known.possible & !known.certain;
        match function.definition(address) {
            Definition::Constant(_) => true,
            _ if varying.is_power_of_two() && varying >= LEAST_DISTANCE => false,
            Definition::Param(block) => {
                self.only_start(block, address).is_some_and(|start| self.has_one_base(start, depth))
            }
            Definition::Result(inst) => match (function.insts[inst].op, &function.insts[inst].operands[..]) {
                (Op::Add | Op::Sub | Op::Or, terms) => {
                    terms.iter().all(|&term| self.has_one_base(term, depth))
                }
                (Op::Shl | Op::Mul, factors) => !factors.iter().any(|&factor| self.is_choice(factor)),
                (Op::And | Op::Shr | Op::Sar | Op::LocalId(_) | Op::LocalIndex | Op::GroupId(_), _) => true,
                // A loaded or chosen number may be a pointer.
                _ => false,
            },
            _ => false,
        }
    }

    /// Whether it has one of two fixed values, as the number of a buffer has.
    fn is_choice(&self, value: Value) -> bool {
        let is_fixed = |arm| self.function.as_constant(arm).is_some();
        self.function
            .operands_of(Op::Select, value)
            .is_some_and(|[_, then, otherwise]| is_fixed(then) && is_fixed(otherwise))
    }

    /// The first value of a parameter that only ever steps from there.
    fn only_start(&self, block: Block, param: Value) -> Option<Value> {
        let function = self.function;
        let index = function.blocks[block].params.iter().position(|&own| own == param)?;
        let is_step = |&value: &Value| {
            function.operands_of::<2>(Op::Add, value).is_some_and(|terms| terms.contains(&param))
        };
        let mut starts = self.cfg.arguments(function, block, index).filter(|value| !is_step(value));
        let first = starts.next()?;
        starts.all(|other| other == first).then_some(first)
    }
}
