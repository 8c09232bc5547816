//! Decides how the processor treats denormals in each task. Where it flushes, the flushes by hand go.

use super::tasks::Tasks;
use anywarp_ir::*;

/// Whether the processor's own flushing is all that sets the operation apart from one that keeps denormals.
pub fn can_be_left_to_processor(op: Op, t: Type) -> bool {
    let is_exact = matches!(op, Op::FAdd(_) | Op::FMul(_) | Op::Fma(_) | Op::Compare(_) | Op::Special(_));
    is_exact && t == Type::F32 && op.denormals() == Some(Denormals::Flush)
}

/// Whether an operation gives the same either way. One that flushes has had its operands flushed.
pub fn is_indifferent(op: Op, t: Type) -> bool {
    match op {
        Op::FMin(denormals)
        | Op::FMax(denormals)
        | Op::Saturate(denormals)
        | Op::Round(FloatMode { denormals, .. }) => denormals == Denormals::Flush,
        Op::Compare(comparison) => matches!(comparison.relation, Relation::Ordered | Relation::Unordered),
        Op::Select | Op::FNeg | Op::FAbs | Op::Flush | Op::ToInt(_) => true,
        Op::Bitcast(_) => true,
        // The processor's conversions of halves ignore its flags, and a denormal `f32` is 0 as a half.
        Op::Convert(Conversion { to, .. }) => t != Type::F64 && to != Type::F64,
        Op::AtomicFAdd(sum) => sum.denormals == Denormals::Flush,
        _ => !t.is_float(),
    }
}

/// What `value` is the flushed form of, or else itself.
pub fn unflushed(function: &Function, value: Value) -> Value {
    function.operands_of(Op::Flush, value).map_or(value, |[operand]| operand)
}

pub fn choose_modes(function: &Function, tasks: &mut Tasks, processor_flushes: bool) {
    let is_left_to_processor = |op, t| processor_flushes && can_be_left_to_processor(op, t);
    for block in tasks.blocks.clone() {
        for task in &mut tasks[block] {
            if is_left_to_processor(task.op, task.t) {
                (task.op, task.denormals) = (task.op.keeping_denormals(), Some(Denormals::Flush));
                task.inputs.iter_mut().for_each(|input| *input = unflushed(function, *input));
            } else if task.op == Op::Flush
                && function.producer(task.inputs[0]).is_some_and(|inst| is_left_to_processor(inst.op, task.t))
            {
                task.rename(task.inputs[0]);
            } else if !is_indifferent(task.op, task.t) {
                task.denormals = Some(Denormals::Keep);
            }
        }
    }
}
