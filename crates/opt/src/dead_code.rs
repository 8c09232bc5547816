//! Removes instructions and parameters that no effect or branch depends on.

use super::params::retain_params;
use anywarp_ir::analysis::Cfg;
use anywarp_ir::*;

/// What each instruction and parameter uses, packed. In a large function, following uses through the instructions themselves
/// would miss the processor's cache at each step.
#[derive(Default)]
struct Users {
    uses: Vec<Value>,
    /// For each user, the end of its part of `uses`.
    ends: Vec<u32>,
    /// One more than the user that defines each value, or 0.
    definers: SecondaryMap<Value, u32>,
}

impl Users {
    fn add(&mut self, defined: &[Value], uses: impl Iterator<Item = Value>) -> u32 {
        self.uses.extend(uses);
        self.ends.push(self.uses.len() as u32);
        let count = self.ends.len() as u32;
        defined.iter().for_each(|&value| self.definers[value] = count);
        count - 1
    }

    fn definer(&self, value: Value) -> Option<u32> {
        self.definers[value].checked_sub(1)
    }

    /// Marks `pending`, and the users that they depend on.
    fn needed(&self, mut pending: Vec<u32>) -> Vec<bool> {
        let mut is_needed = vec![false; self.ends.len()];
        pending.iter().for_each(|&user| is_needed[user as usize] = true);
        while let Some(user) = pending.pop() {
            let start = user.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
            let uses = &self.uses[start as usize..self.ends[user as usize] as usize];
            let definers = uses.iter().filter_map(|&value| self.definer(value));
            pending.extend(definers.filter(|&user| !std::mem::replace(&mut is_needed[user as usize], true)));
        }
        is_needed
    }
}

pub fn remove_dead_code(function: &mut Function) {
    let cfg = Cfg::new(function);
    let mut users =
        Users { definers: SecondaryMap::with_capacity(function.values.len()), ..Users::default() };
    let mut roots = Vec::new();
    for inst in cfg.order.iter().flat_map(|&block| function.block_instructions(block)) {
        let user = users.add(&inst.results, inst.uses());
        roots.extend(inst.op.has_side_effect().then_some(user));
    }
    for &block in &cfg.order {
        let data = &function.blocks[block];
        roots.push(users.add(&[], data.terminator.operands().iter().copied()));
        for (index, &param) in data.params.iter().enumerate() {
            users.add(&[param], cfg.arguments(function, block, index));
        }
    }

    let is_needed = users.needed(roots);
    // The instructions are the first users, in this order.
    let mut of_insts = is_needed.iter();
    for &block in &cfg.order {
        function.blocks[block].insts.retain(|_| of_insts.next() == Some(&true));
    }
    retain_params(function, &cfg, |_, param| {
        users.definer(param).is_some_and(|user| is_needed[user as usize])
    });
}
