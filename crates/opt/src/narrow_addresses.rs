//! Computes an address in shared or local memory in 32 bits, where the guest has it in 64.
//!
//! ```text
//! load.shared (low (add (pack %base, 0), 8))    becomes    load.shared (add %base, 8)
//! ```
//!
//! An address or a count that a loop carries gets 32 bits too, if nothing depends on its upper word.

use crate::recover_types::derive_param;
use crate::{rewrite, rewrite_values};
use anywarp_ir::analysis::Cfg;
use anywarp_ir::*;

pub fn narrow_addresses(function: &mut Function) {
    rewrite(function, |b, inst| {
        if matches!(inst.op.space(), Some(Space::Shared | Space::Local)) {
            let [wide] = b.operands_of(Op::Low, inst.operands[0])?;
            inst.operands[0] = b.low_word(wide);
        }
        None
    });
}

/// Whether the low word of its result depends on the low words of its operands alone.
fn keeps_low_words(function: &Function, inst: &Instruction) -> bool {
    match inst.op {
        Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor | Op::Select => true,
        Op::Shl => function.as_constant(inst.operands[1]).is_some_and(|count| count < 32),
        _ => false,
    }
}

/// The values whose upper word something depends on.
fn find_wide(function: &Function, cfg: &Cfg) -> SecondaryMap<Value, bool> {
    let (mut sources, mut pending) = (SecondaryMap::<Value, Vec<Value>>::new(), Vec::new());
    for &block in &cfg.order {
        for inst in function.block_instructions(block).filter(|inst| inst.op != Op::Low) {
            if keeps_low_words(function, inst) {
                sources[inst.results[0]].extend(&inst.operands);
            } else {
                pending.extend(inst.uses());
            }
        }
        let terminator = &function.blocks[block].terminator;
        if terminator.edges().is_empty() {
            pending.extend(terminator.uses());
        }
        for edge in terminator.edges() {
            let params = &function.blocks[edge.target].params;
            params.iter().zip(&edge.args).for_each(|(&param, &arg)| sources[param].push(arg));
        }
    }
    let mut is_wide = SecondaryMap::new();
    while let Some(value) = pending.pop() {
        if !std::mem::replace(&mut is_wide[value], true) {
            pending.extend(&sources[value]);
        }
    }
    is_wide
}

/// Each narrow value is packed with a zero, which folding then drops.
pub fn narrow_values(function: &mut Function) {
    let cfg = Cfg::new(function);
    let (is_wide, first_new) = (find_wide(function, &cfg), function.values.next_key());
    let is_narrow = |function: &Function, value: Value| {
        value < first_new && function.type_of(value) == Type::I64 && !is_wide[value]
    };
    for &block in cfg.order.iter().filter(|&&block| block != cfg.order[0]) {
        for (index, param) in function.blocks[block].params.clone().into_iter().enumerate() {
            if is_narrow(function, param) {
                let word = derive_param(function, &cfg, block, Type::I32, |b, args| b.low(args[index]));
                let operands = Values::from_slice(&[word, function.constant(Type::I32, 0)]);
                let pack = function.new_inst(Op::Pack, operands, None, None);
                function.blocks[block].insts.insert(0, pack);
                function.replace(param, function.insts[pack].results[0]);
            }
        }
    }
    function.resolve_aliases();
    rewrite_values(function, |b, inst| {
        let applies = keeps_low_words(&b.function(), inst) && is_narrow(&b.function(), inst.results[0]);
        let low = |&operand: &Value| if b.type_of(operand) == Type::I64 { b.low(operand) } else { operand };
        applies.then(|| b.zero_extend(b.apply(inst.op, &inst.operands.iter().map(low).collect::<Values>())))
    });
}
