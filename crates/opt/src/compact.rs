//! Renumbers a function in program order, without what is no longer part of it.
//!
//! Arenas only grow, and lifting leaves mostly garbage in them. A large function then falls out of
//! the cache, and each later pass slows down.

use anywarp_ir::analysis::Cfg;
use anywarp_ir::*;

/// No handle stays valid.
pub fn compact(function: &mut Function) {
    let order = Cfg::reachable(function);
    let mut old = function.take_body();
    let mut blocks = SecondaryMap::with_default(function.entry);
    order[1..].iter().for_each(|&block| blocks[block] = function.new_block());
    let mut values = SecondaryMap::<Value, Option<Value>>::with_capacity(old.values.len());
    let renamed = |function: &mut Function, values: &SecondaryMap<_, Option<Value>>, value| {
        let data = &old.values[value];
        values[value].unwrap_or_else(|| function.interned(data.ty, data.definition))
    };
    for block in order {
        let BlockData { params, insts, mut terminator } = std::mem::take(&mut old.blocks[block]);
        let block = blocks[block];
        params
            .into_iter()
            .for_each(|param| values[param] = Some(function.add_param(block, old.values[param].ty)));
        for inst in insts {
            let mut inst = old.insts[inst].clone();
            inst.uses_mut().for_each(|value| *value = renamed(function, &values, *value));
            for result in &mut inst.results {
                let definition = Definition::Result(function.insts.next_key());
                let new = function.values.push(ValueData { definition, ..old.values[*result] });
                values[std::mem::replace(result, new)] = Some(new);
            }
            function.blocks[block].insts.push(function.insts.push(inst));
        }
        terminator.uses_mut().for_each(|value| *value = renamed(function, &values, *value));
        terminator.edges_mut().iter_mut().for_each(|edge| edge.target = blocks[edge.target]);
        function.blocks[block].terminator = terminator;
    }
}
