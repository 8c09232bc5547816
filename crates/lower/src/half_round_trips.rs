//! Hides that an `f16` was rounded. Whatever its decorations say, NVIDIA's driver 580 drops a narrowing whose result is widened
//! again, and can fuse a product into a sum.

use anywarp_ir::*;
use anywarp_opt::rewrite_values;

/// Changes one NaN into another in each such value. The driver sees through steps that change nothing, and
/// could follow a value through choices, loops and memory, so none is spared for where it seems to go.
pub fn hide_half_round_trips(function: &mut Function) {
    let crosses_calls = !function.is_kernel() || !function.calls().is_empty();
    let may_meet = |is_reader: fn(Op) -> bool| {
        let reads_half =
            |inst: &Instruction| is_reader(inst.op) && function.type_of(inst.operands[0]) == Type::F16;
        crosses_calls || function.instructions().any(reads_half)
    };
    let may_widen = may_meet(|op| matches!(op, Op::Convert(_)));
    let may_add = may_meet(|op| matches!(op, Op::FAdd(_)));
    if !may_widen && !may_add {
        return;
    }
    rewrite_values(function, |b, inst| {
        let is_at_risk = match inst.op {
            Op::Convert(Conversion { to: Type::F16, .. }) => may_widen,
            Op::FMul(_) => may_add && b.type_of(inst.operands[0]) == Type::F16,
            _ => false,
        };
        is_at_risk.then(|| b.bitcast(Type::F16, b.umin(b.bits_of(b.apply(inst.op, &inst.operands)), 0xfffe)))
    });
}
