//! Turns an indirect call into direct ones where its targets are few or known, so that they can be inlined.
//!
//! ```text
//! call_indirect %address, %x    becomes    if %address == 0x40 { call.0 %x } else if %address == 0x80 { call.1 %x }
//!                                          else { trap; halt }
//! ```

use crate::rewrite;
use anywarp_ir::*;
use rustc_hash::FxHashMap;

/// With more, the tests cost more than the inlining gains.
const MAX_TARGETS: usize = 4;

/// The functions that have an address, by their signature, with the lowest address first.
pub fn indirect_targets(module: &Module) -> FxHashMap<Signature, Vec<(u32, FunctionId)>> {
    let mut targets = FxHashMap::<Signature, Vec<_>>::default();
    for (id, function) in &module.functions {
        if let (Some(address), Some(signature)) = (function.address, &function.signature) {
            targets.entry(signature.clone()).or_default().push((address, id));
        }
    }
    targets.values_mut().for_each(|list| list.sort());
    targets
}

pub fn promote_indirect_calls(module: &mut Module) {
    if !module.has_op(|op| op == Op::CallIndirect) {
        return;
    }
    let all_targets = indirect_targets(module);
    for function in module.all_mut() {
        rewrite(function, |b, inst| {
            if inst.op != Op::CallIndirect {
                return None;
            }
            let signature = b.function().call_signature(inst);
            let mut targets = all_targets.get(&signature).cloned().unwrap_or_default();
            if let Some(known) = b.as_constant(inst.operands[0]) {
                targets.retain(|&(address, _)| u64::from(address) == known);
            }
            (targets.len() <= MAX_TARGETS).then(|| call_one_of(b, &targets, inst, &signature.results))
        });
    }
}

fn call_one_of(b: &Builder, targets: &[(u32, FunctionId)], call: &Instruction, types: &[Type]) -> Values {
    let Some((&(address, id), others)) = targets.split_first() else {
        b.trap(TrapReason::Guest);
        b.halt();
        return types.iter().map(|&ty| b.unspecified(ty)).collect();
    };
    let direct = || b.results_of(b.call(id, call.arguments()), types);
    b.choose(b.eq(call.operands[0], address), direct, || call_one_of(b, others, call, types))
}
