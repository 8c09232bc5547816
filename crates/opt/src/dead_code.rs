//! Removes instructions and parameters that no effect or branch depends on.

use super::params::retain_params;
use anywarp_ir::analysis::Cfg;
use anywarp_ir::*;

pub fn remove_dead_code(function: &mut Function) {
    let cfg = Cfg::new(function);
    let mut pending = Vec::new();
    let mut param_index = SecondaryMap::<Value, usize>::new();
    for &block in &cfg.order {
        pending.extend(
            function
                .block_instructions(block)
                .filter(|inst| inst.op.has_side_effect())
                .flat_map(Instruction::uses),
        );
        pending.extend(function.blocks[block].terminator.operands());
        function.blocks[block]
            .params
            .iter()
            .enumerate()
            .for_each(|(index, &param)| param_index[param] = index);
    }
    let mut live = SecondaryMap::<Value, bool>::new();
    while let Some(value) = pending.pop() {
        if std::mem::replace(&mut live[value], true) {
            continue;
        }
        match function.definition(value) {
            Definition::Result(inst) => pending.extend(function.insts[inst].uses()),
            Definition::Param(block) => pending.extend(cfg.arguments(function, block, param_index[value])),
            _ => {}
        }
    }
    for &block in &cfg.order {
        let insts = &function.insts;
        let is_needed =
            |inst: &Instruction| inst.op.has_side_effect() || inst.results.iter().any(|&result| live[result]);
        function.blocks[block].insts.retain(|&inst| is_needed(&insts[inst]));
    }
    retain_params(function, &cfg, |_, param| live[param]);
}
