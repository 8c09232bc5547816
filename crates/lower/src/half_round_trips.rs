//! Hides that an `f16` was narrowed. NVIDIA's driver 580 drops a narrowing whose result is widened again,
//! whatever its decorations say.

use anywarp_ir::*;
use anywarp_opt::rewrite_values;

/// Changes one NaN into another in each narrowed value. The driver sees through steps that change nothing, and
/// could follow a value through choices, loops and memory, so none is spared for where it seems to go.
pub fn hide_half_round_trips(function: &mut Function) {
    let widens = |inst: &Instruction| {
        matches!(inst.op, Op::Convert(_)) && function.type_of(inst.operands[0]) == Type::F16
    };
    let crosses_calls = !function.is_kernel() || !function.calls().is_empty();
    if crosses_calls || function.instructions().any(widens) {
        rewrite_values(function, |b, inst| {
            matches!(inst.op, Op::Convert(Conversion { to: Type::F16, .. }))
                .then(|| b.bitcast(Type::F16, b.umin(b.bits_of(b.apply(inst.op, &inst.operands)), 0xfffe)))
        });
    }
}
