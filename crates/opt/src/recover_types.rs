//! Gives block parameters and selections the types that guest registers do not record.

use crate::dead_code::remove_dead_code;
use crate::fold::fold;
use anywarp_ir::analysis::Cfg;
use anywarp_ir::*;
use smallvec::SmallVec;

/// Adds a parameter to `block`, whose argument `make` builds from those of an edge.
pub(crate) fn derive_param(
    function: &mut Function,
    cfg: &Cfg,
    block: Block,
    ty: Type,
    make: impl Fn(&Builder, &[Value]) -> Value,
) -> Value {
    for from in cfg.distinct_predecessors(block) {
        let mut terminator = std::mem::take(&mut function.blocks[from].terminator);
        let b = Builder::new(function, from);
        for edge in terminator.edges_mut().iter_mut().filter(|edge| edge.target == block) {
            edge.args.iter_mut().for_each(|arg| *arg = b.function().resolve(*arg));
            edge.args.push(make(&b, &edge.args));
        }
        b.terminate(terminator);
    }
    function.add_param(block, ty)
}

/// Redefines the parameter `old` as `op` of a newer one.
fn redefine(function: &mut Function, block: Block, old: Value, op: Op, new: Value) {
    let inst = function.new_inst(op, Values::from_slice(&[new]), None, None);
    function.blocks[block].insts.insert(0, inst);
    function.replace(old, function.insts[inst].results[0]);
}

fn index_of(function: &Function, param: Value) -> Option<(Block, usize)> {
    let Definition::Param(block) = function.definition(param) else { return None };
    Some((block, function.blocks[block].params.iter().position(|&other| other == param)?))
}

/// Merges two parameters that are packed together into one of 64 bits.
pub fn pair_params(function: &mut Function) {
    // A new pair packs its arguments, which can expose the pairs that feed it.
    for _ in 0..8 {
        let cfg = Cfg::new(function);
        let packs = function.instructions().filter(|inst| inst.op == Op::Pack);
        let pairs: Vec<[Value; 2]> = packs.map(|inst| [inst.operands[0], inst.operands[1]]).collect();
        let mut changed = false;
        for [low, high] in pairs {
            if let (Some((block, low_at)), Some((same, high_at))) =
                (index_of(function, low), index_of(function, high))
                && block == same
                && low != high
            {
                let whole = derive_param(function, &cfg, block, Type::I64, |b, args| {
                    b.pack(args[low_at], args[high_at])
                });
                redefine(function, block, low, Op::Low, whole);
                redefine(function, block, high, Op::High, whole);
                changed = true;
            }
        }
        if !changed {
            break;
        }
        function.resolve_aliases();
        fold(function);
        remove_dead_code(function);
    }
}

/// Makes a connected set of integer parameters and selections floats, if floats are what mostly
/// flows in and out.
pub fn retype(function: &mut Function) {
    let cfg = Cfg::new(function);
    let float_types = elect_types(function, &cfg);
    for &block in &cfg.order {
        for (index, param) in function.blocks[block].params.clone().into_iter().enumerate() {
            if let Some(ty) = float_types[param] {
                let float = derive_param(function, &cfg, block, ty, |b, args| b.bitcast(ty, args[index]));
                redefine(function, block, param, Op::Bitcast(ty.container()), float);
            }
        }
    }
    super::rewrite::rewrite_values(function, |b, inst| {
        let (Op::Select, &[condition, then, otherwise]) = (inst.op, &inst.operands[..]) else { return None };
        let ty = float_types[inst.results[0]]?;
        Some(b.bits_of(b.select(condition, b.bitcast(ty, then), b.bitcast(ty, otherwise))))
    });
}

fn elect_types(function: &Function, cfg: &Cfg) -> SecondaryMap<Value, Option<Type>> {
    let is_merge = |value| {
        matches!(function.definition(value), Definition::Param(_))
            || function.operands_of::<3>(Op::Select, value).is_some()
    };
    let mut neighbours = SecondaryMap::<Value, SmallVec<[Value; 2]>>::new();
    let mut votes = SecondaryMap::<Value, i32>::new();
    // Casts of `f16` drop or add bits, so they do not vote for a float.
    let vote_of = |op, float: Type| match op {
        Op::Bitcast(_) if float != Type::F16 => 1,
        Op::Load(_) | Op::Store(_) | Op::Select | Op::Shuffle | Op::Pack | Op::Low | Op::High => 0,
        _ => -1,
    };
    let mut flows = Vec::new();
    for &block in &cfg.order {
        for inst in function.block_instructions(block) {
            let result_type = inst.results.first().map_or(Type::I32, |&result| function.type_of(result));
            inst.operands.iter().for_each(|&operand| votes[operand] += vote_of(inst.op, result_type));
            if inst.op == Op::Select {
                flows.extend(inst.operands[1..].iter().map(|&arm| (arm, inst.results[0])));
            }
        }
        for edge in function.blocks[block].terminator.edges() {
            flows.extend(edge.args.iter().copied().zip(function.blocks[edge.target].params.iter().copied()));
        }
    }
    for (source, merge) in flows {
        if is_merge(source) {
            neighbours[source].push(merge);
            neighbours[merge].push(source);
        } else if let Some(inst) = function.producer(source) {
            votes[merge] += vote_of(inst.op, inst.op.type_parameter(&inst.operands, function));
        }
    }

    let mut float_types = SecondaryMap::new();
    let mut seen = SecondaryMap::<Value, bool>::new();
    for root in
        cfg.order.iter().flat_map(|&block| function.definitions(block)).filter(|&value| is_merge(value))
    {
        let ty = match function.type_of(root) {
            Type::I32 => Type::F32,
            Type::I64 => Type::F64,
            _ => continue,
        };
        let (mut web, mut pending) = (Vec::new(), vec![root]);
        while let Some(value) = pending.pop() {
            if !std::mem::replace(&mut seen[value], true) {
                web.push(value);
                pending.extend_from_slice(&neighbours[value]);
            }
        }
        if web.iter().map(|&value| votes[value]).sum::<i32>() > 0 {
            web.into_iter().for_each(|value| float_types[value] = Some(ty));
        }
    }
    float_types
}
