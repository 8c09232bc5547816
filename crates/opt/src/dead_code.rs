//! Removes instructions and parameters that no effect or branch depends on.

use super::params::retain_params;
use anywarp_ir::analysis::Cfg;
use anywarp_ir::*;

pub fn remove_dead_code(function: &mut Function) {
    let cfg = Cfg::new(function);
    let mut is_needed = SecondaryMap::<Inst, bool>::with_capacity(function.insts.len());
    let mut param_index = SecondaryMap::<Value, usize>::new();
    let mut pending = Vec::new();
    for &block in &cfg.order {
        let data = &function.blocks[block];
        for &inst in data.insts.iter().filter(|&&inst| function.insts[inst].op.has_side_effect()) {
            is_needed[inst] = true;
            pending.extend(function.insts[inst].uses());
        }
        pending.extend(data.terminator.operands());
        for (index, &param) in data.params.iter().enumerate() {
            param_index[param] = index;
        }
    }
    let mut is_live = SecondaryMap::<Value, bool>::new();
    while let Some(value) = pending.pop() {
        if std::mem::replace(&mut is_live[value], true) {
            continue;
        }
        match function.definition(value) {
            Definition::Result(inst) if !is_needed[inst] => {
                is_needed[inst] = true;
                pending.extend(function.insts[inst].uses());
            }
            Definition::Param(block) => pending.extend(cfg.arguments(function, block, param_index[value])),
            _ => {}
        }
    }
    for &block in &cfg.order {
        function.blocks[block].insts.retain(|&inst| is_needed[inst]);
    }
    retain_params(function, &cfg, |_, param| is_live[param]);
}
