//! Lets the host compute once what depends only on a launch's arguments, and would otherwise be computed by every thread.
//!
//! ```text
//! %size = mul %width, %height                  becomes    %inverse = parameter.4
//! %inverse = (the 8 steps that invert %size)
//! ```
//!
//! That leaves a product and a correction of a division by a size.

use crate::Parameter;
use crate::bind_constants::parameter;
use anywarp_ir::analysis::Cfg;
use anywarp_ir::*;
use anywarp_opt::rewrite_values;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

/// A value that takes fewer instructions is not worth a parameter.
const MIN_COST: u32 = 3;
/// The values that take as many come first, from the cheapest. The dearest are often on a path that no thread takes, such as
/// that of a division whose operands need 64 bits.
const HIGH_COST: u32 = 8;
/// This bounds what a launch costs the host, at a few microseconds.
const MAX_STEPS: usize = 256;
/// What LLVM scales a divisor's reciprocal by, for 32 and for 64 bits.
const DIVISION_FACTORS: [u64; 2] = [0x4f7f_fffe, 0x5f7f_fffc];

/// Each gives one number.
#[derive(Clone, Debug, Serialize, Deserialize)]
enum Step {
    Literal(u64),
    /// The word at this [`Space::Constant`] address.
    Word(u64),
    /// An operation with its type parameter, on the numbers of earlier steps.
    Apply(Op, Type, Vec<u32>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Preamble {
    steps: Vec<Step>,
    nans: Nans,
}

impl Default for Preamble {
    fn default() -> Self {
        Preamble { steps: Vec::new(), nans: Nans::Unspecified }
    }
}

impl Preamble {
    /// The numbers that [`Parameter::Computed`] names.
    pub fn evaluate(&self, dispatch: &Dispatch) -> Vec<u64> {
        let mut numbers: Vec<u64> = Vec::with_capacity(self.steps.len());
        for step in &self.steps {
            numbers.push(match step {
                Step::Literal(bits) => *bits,
                Step::Word(address) => dispatch.constant_word(*address).into(),
                Step::Apply(op, t, sources) => {
                    let operand = |index: usize| sources.get(index).map_or(0, |&step| numbers[step as usize]);
                    eval::evaluate(*op, *t, &[0, 1, 2].map(operand), self.nans).unwrap_or_default()
                }
            });
        }
        numbers
    }

    /// Adds the steps that `value` needs, and gives its own. `None` once there are too many.
    fn include(
        &mut self,
        function: &Function,
        known: &mut FxHashMap<Value, u32>,
        value: Value,
        depth: usize,
    ) -> Option<u32> {
        if let Some(&step) = known.get(&value) {
            return Some(step);
        }
        let step = match (function.constant_source(value), function.producer(value)) {
            _ if self.steps.len() + depth >= MAX_STEPS => return None,
            (Some(address), _) => Step::Word(address),
            (None, None) => Step::Literal(function.as_constant(value).unwrap_or(0)),
            (None, Some(inst)) => {
                let sources =
                    inst.operands.iter().map(|&operand| self.include(function, known, operand, depth + 1));
                Step::Apply(
                    inst.op,
                    inst.op.type_parameter(&inst.operands, function),
                    sources.collect::<Option<_>>()?,
                )
            }
        };
        known.insert(value, self.steps.len() as u32);
        self.steps.push(step);
        known.get(&value).copied()
    }
}

/// The reciprocals that only start a division of integers, whose result does not depend on their last bits. Any other
/// approximation stays on the device, so that it equals the device's own for the same number.
fn division_estimates(function: &Function) -> FxHashSet<Value> {
    let uses = function.use_counts();
    let is_factor =
        |&value: &Value| function.as_constant(value).is_some_and(|bits| DIVISION_FACTORS.contains(&bits));
    let is_estimate = |&value: &Value| {
        uses[value] == 1
            && function.operands_of::<1>(Op::Special(SpecialFunction::Reciprocal), value).is_some()
    };
    let products = function
        .instructions()
        .filter(|inst| matches!(inst.op, Op::FMul(_)) && inst.operands.iter().any(is_factor));
    products.flat_map(|inst| inst.operands.iter().copied()).filter(is_estimate).collect()
}

/// For each value that the host can compute, about how many instructions it takes a thread.
fn costs(function: &Function) -> SecondaryMap<Value, Option<u32>> {
    let estimates = division_estimates(function);
    let mut costs = SecondaryMap::new();
    for inst in function.instructions() {
        let own = match inst.op {
            Op::Load(Access { space: Space::Constant, size, unaligned: false, .. }) if size >= Size::B4 => {
                if function
                    .as_constant(inst.operands[0])
                    .is_some_and(|address| address % u64::from(size.bytes()) == 0)
                {
                    inst.results.iter().for_each(|&word| costs[word] = Some(0));
                }
                continue;
            }
            op if op.is_approximate() && !estimates.contains(&inst.results[0]) => continue,
            op if op.effect() != Effect::Pure || op.port().is_some() || inst.operands.is_empty() => continue,
            Op::Pack | Op::Low | Op::High | Op::Bitcast(_) | Op::FNeg | Op::FAbs => 0,
            Op::UDiv | Op::FDiv | Op::Sqrt | Op::Scale => MIN_COST,
            _ => 1,
        };
        let cost_of = |operand: Value| if function.is_literal(operand) { Some(0) } else { costs[operand] };
        costs[inst.results[0]] = inst
            .operands
            .iter()
            .try_fold(own, |sum: u32, &operand| Some(sum.saturating_add(cost_of(operand)?)));
    }
    costs
}

/// Adds at most `room` parameters. [`bind_constants`](crate::bind_constants) follows.
pub fn precompute(function: &mut Function, parameters: &mut Vec<Parameter>, room: usize) -> Preamble {
    if room == 0 {
        return Preamble::default();
    }
    let costs = costs(function);
    let mut needed = Vec::new();
    for block in Cfg::reachable(function) {
        let stays = |inst: &&Instruction| inst.results.first().is_none_or(|&result| costs[result].is_none());
        needed.extend(function.block_instructions(block).filter(stays).flat_map(Instruction::uses));
        needed.extend(function.blocks[block].terminator.uses());
    }
    needed.retain(|&value| costs[value] >= Some(MIN_COST));
    needed.sort_by_key(|&value| {
        (costs[value] < Some(HIGH_COST), costs[value].map(|cost| cost.abs_diff(HIGH_COST)), value)
    });
    needed.dedup();

    let mut preamble = Preamble { steps: Vec::new(), nans: function.nans };
    let (mut known, mut chosen) = (FxHashMap::default(), FxHashMap::default());
    let mut left = room;
    for value in needed {
        let Some(rest) = left.checked_sub(function.type_of(value).bits().div_ceil(32) as usize) else {
            break;
        };
        let before = preamble.steps.len();
        let Some(step) = preamble.include(function, &mut known, value, 0) else {
            preamble.steps.truncate(before);
            known.retain(|_, step| (*step as usize) < before);
            continue;
        };
        chosen.insert(value, step);
        left = rest;
    }
    if !chosen.is_empty() {
        rewrite_values(function, |b, inst| {
            let &result = inst.results.first()?;
            let &step = chosen.get(&result)?;
            let mut half = |is_high| parameter(b, parameters, Parameter::Computed { step, is_high });
            Some(match b.type_of(result) {
                Type::Bool => b.ne(half(false), 0),
                ty if ty.bits() == 64 => b.bitcast(ty, b.pack(half(false), half(true))),
                ty => b.bitcast(ty, half(false)),
            })
        });
        anywarp_opt::remove_dead_code(function);
    }
    preamble
}
