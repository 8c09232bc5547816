//! Which loads each value is computed from.

use anywarp_ir::analysis::Cfg;
use anywarp_ir::*;
use rustc_hash::FxHashSet;
use std::collections::VecDeque;

/// A search stops after so many values, since each of a large kernel's stores may depend on all of it.
const MAX_VISITED: usize = 4096;

pub(crate) struct Flow {
    /// The operands of a computed value, or the arguments of a parameter.
    inputs: SecondaryMap<Value, Values>,
    is_loaded: SecondaryMap<Value, bool>,
    /// Whether a value is loaded, or is computed from one that is.
    follows_load: SecondaryMap<Value, bool>,
}

impl Flow {
    pub fn new(function: &Function) -> Self {
        let mut flow = Flow {
            inputs: SecondaryMap::new(),
            is_loaded: SecondaryMap::new(),
            follows_load: SecondaryMap::new(),
        };
        let mut pending = Vec::new();
        for block in Cfg::reachable(function) {
            for inst in function.block_instructions(block) {
                let is_load = matches!(inst.op, Op::Load(access) if access.space != Space::Constant);
                for &result in &inst.results {
                    if is_load {
                        flow.is_loaded[result] = true;
                        pending.push(result);
                    } else if !inst.op.is_atomic() {
                        flow.inputs[result] = inst.operands.clone();
                    }
                }
            }
            for edge in function.blocks[block].terminator.edges() {
                let params = &function.blocks[edge.target].params;
                params.iter().zip(&edge.args).for_each(|(&param, &arg)| flow.inputs[param].push(arg));
            }
        }
        let mut users = SecondaryMap::<Value, Values>::new();
        for (value, inputs) in flow.inputs.iter() {
            inputs.iter().for_each(|&input| users[input].push(value));
        }
        while let Some(value) = pending.pop() {
            if !std::mem::replace(&mut flow.follows_load[value], true) {
                pending.extend(&users[value]);
            }
        }
        flow
    }

    pub fn follows_load(&self, value: Value) -> bool {
        self.follows_load[value]
    }

    pub fn is_loaded(&self, value: Value) -> bool {
        self.is_loaded[value]
    }

    /// The loaded values that `values` are computed from, nearest first.
    pub fn loaded(&self, values: &[Value]) -> impl Iterator<Item = Value> {
        let mut pending: VecDeque<Value> = values.iter().copied().collect();
        let mut seen: FxHashSet<Value> = pending.iter().copied().collect();
        let visit = move || {
            let value = pending.pop_front()?;
            let inputs = self.inputs[value].iter().copied();
            pending.extend(inputs.filter(|&input| self.follows_load[input] && seen.insert(input)));
            Some(value)
        };
        std::iter::from_fn(visit).take(MAX_VISITED).filter(|&value| self.is_loaded[value])
    }
}
