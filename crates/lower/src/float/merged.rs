//! Properties of floats that survive block parameters and selections, and what they save.

use anywarp_ir::analysis::{Cfg, bits_matter};
use anywarp_ir::*;
use anywarp_opt::rewrite_values;
use smallvec::SmallVec;

/// Each block parameter or select, with each value that it may take.
pub fn merges(function: &Function) -> Vec<[Value; 2]> {
    let mut merges = Vec::new();
    for block in Cfg::reachable(function) {
        for select in function.block_instructions(block).filter(|inst| inst.op == Op::Select) {
            merges.extend(select.operands[1..].iter().map(|&arm| [select.results[0], arm]));
        }
        for edge in function.blocks[block].terminator.edges() {
            let params = &function.blocks[edge.target].params;
            merges.extend(params.iter().zip(&edge.args).map(|(&param, &argument)| [param, argument]));
        }
    }
    merges
}

/// The floats that satisfy `holds`, or are parameters or selections of such floats alone.
fn closure(function: &Function, holds: impl Fn(Value) -> bool) -> SecondaryMap<Value, bool> {
    let mut result = SecondaryMap::with_default(true);
    let mut targets = SecondaryMap::<Value, SmallVec<[Value; 2]>>::new();
    let mut is_merge = SecondaryMap::<Value, bool>::new();
    for [merge, source] in merges(function) {
        targets[source].push(merge);
        is_merge[merge] = true;
    }
    let fails = |&value: &Value| {
        !function.type_of(value).is_float()
            || !(is_merge[value] || function.definition(value) == Definition::Unspecified || holds(value))
    };
    let mut pending: Vec<Value> = function.values.keys().filter(fails).collect();
    while let Some(value) = pending.pop() {
        if std::mem::replace(&mut result[value], false) {
            pending.extend_from_slice(&targets[value]);
        }
    }
    result
}

/// Gives a computed NaN the bits of [`Nans::AllOnes`], as late as something can see them.
pub fn settle_nans(function: &mut Function) {
    let computed = closure(function, |value| {
        let ty = function.type_of(value);
        let is_number = function.as_constant(value).is_some_and(|bits| !ty.is_nan(bits));
        is_number
            || function
                .producer(value)
                .is_some_and(|inst| inst.op.replaces_nans(inst.op.type_parameter(&inst.operands, function)))
    });
    let bits_matter = bits_matter(function);
    let settle = |b: &Builder, value: &mut Value| {
        if computed[*value] && !b.function().is_literal(*value) && b.type_of(*value) != Type::F64 {
            *value = b.select(b.is_nan(*value), b.type_of(*value).sign_bit() - 1, *value);
        }
    };
    rewrite_values(function, |b, inst| {
        let passes_on = match inst.op {
            Op::Select => computed[inst.results[0]],
            Op::FNeg | Op::FAbs => !bits_matter[inst.results[0]],
            Op::Convert(_) => inst.op.replaces_nans(b.type_of(inst.operands[0])),
            op => op.reads_numbers(),
        };
        inst.operands.iter_mut().filter(|_| !passes_on).for_each(|operand| settle(b, operand));
        None
    });
    for block in Cfg::reachable(function) {
        let mut terminator = std::mem::take(&mut function.blocks[block].terminator);
        let b = Builder::new(function, block);
        for edge in terminator.edges_mut() {
            let params = b.function().blocks[edge.target].params.clone();
            edge.args
                .iter_mut()
                .zip(params)
                .filter(|(_, param)| !computed[*param])
                .for_each(|(arg, _)| settle(&b, arg));
        }
        b.terminate(terminator);
    }
}

pub fn drop_needless_flushes(function: &mut Function) {
    // An operation that flushes has by now been made to, unless denormals may follow the device.
    let flushes = |op: Op| matches!(op, Op::Flush | Op::FromInt(_)) || op != op.keeping_denormals();
    let flushed = closure(function, |value| {
        let ty = function.type_of(value);
        let is_normal = function
            .as_constant(value)
            .is_some_and(|bits| bits & ty.infinity() != 0 || bits & !ty.sign_bit() == 0);
        is_normal || function.producer(value).is_some_and(|inst| flushes(inst.op))
    });
    let needless: rustc_hash::FxHashSet<Value> = function
        .instructions()
        .filter(|inst| inst.op == Op::Flush && flushed[inst.operands[0]])
        .map(|inst| inst.results[0])
        .collect();
    rewrite_values(function, |_, inst| {
        (inst.op == Op::Flush && needless.contains(&inst.results[0])).then(|| inst.operands[0])
    });
}
