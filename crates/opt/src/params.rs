//! Removing block parameters.

use anywarp_ir::analysis::Cfg;
use anywarp_ir::*;

/// Drops the parameters that `keep` rejects, with their arguments.
pub fn retain_params(function: &mut Function, cfg: &Cfg, keep: impl Fn(&Function, Value) -> bool) {
    for &block in &cfg.order {
        let kept: Vec<bool> =
            function.blocks[block].params.iter().map(|&param| keep(function, param)).collect();
        if !kept.contains(&false) {
            continue;
        }
        let filter = |values: &mut Values| {
            let mut kept = kept.iter();
            values.retain(|_| kept.next() == Some(&true));
        };
        filter(&mut function.blocks[block].params);
        for from in cfg.distinct_predecessors(block) {
            let edges = function.blocks[from].terminator.edges_mut().iter_mut();
            edges.filter(|edge| edge.target == block).for_each(|edge| filter(&mut edge.args));
        }
    }
}

/// Replaces each parameter that only ever receives one value by that value.
pub fn remove_trivial(function: &mut Function) -> bool {
    let cfg = Cfg::new(function);
    let mut changed = false;
    loop {
        let mut progress = false;
        for &block in &cfg.order {
            for index in 0..function.blocks[block].params.len() {
                let param = function.blocks[block].params[index];
                if function.resolve(param) == param
                    && let Some(only) = only_argument(function, param, cfg.arguments(function, block, index))
                {
                    function.replace(param, only);
                    progress = true;
                }
            }
        }
        if !progress {
            break;
        }
        changed = true;
    }
    if changed {
        retain_params(function, &cfg, |function, param| function.resolve(param) == param);
        function.resolve_aliases();
    }
    changed
}

fn only_argument(function: &Function, param: Value, arguments: impl Iterator<Item = Value>) -> Option<Value> {
    let (mut specified, mut unspecified) = (None, None);
    for argument in arguments.map(|argument| function.resolve(argument)).filter(|&argument| argument != param)
    {
        if function.definition(argument) == Definition::Unspecified {
            unspecified = Some(argument);
        } else if specified.replace(argument).is_some_and(|other| other != argument) {
            return None;
        }
    }
    match specified {
        // A computed value need not dominate the paths on which the parameter is unspecified.
        Some(only) => Some(only).filter(|&only| unspecified.is_none() || function.is_literal(only)),
        None => unspecified,
    }
}
