//! Minima, maxima and medians.

use super::Lifter;
use super::division::same;
use crate::decode::Data;
use crate::opcode::OrderStatistic;
use anywarp_ir::*;

/// Among the classes of `v_cmp_class`.
const SIGNALLING: u32 = 1;
/// How many signs and selections are looked through.
const MAX_DEPTH: u32 = 4;

fn quiet_nan(b: &Builder, ty: Type) -> Value {
    b.constant(ty, ty.infinity() | (ty.least_normal() / 2))
}

/// Whether the hardware's `value` is sure to be no signalling NaN.
fn is_quiet(b: &Builder, value: Value, depth: u32) -> bool {
    let inner = |operand: &Value| depth > 0 && is_quiet(b, *operand, depth - 1);
    match b.producer(value) {
        Some((Op::FAdd(_) | Op::FMul(_) | Op::Fma(_) | Op::FMin(_) | Op::FMax(_), _)) => true,
        Some((Op::Convert(_) | Op::FromInt(_) | Op::Round(_) | Op::Special(_), _)) => true,
        Some((Op::FDiv | Op::Scale | Op::Estimate(_), _)) => true,
        Some((Op::FNeg | Op::FAbs | Op::Flush, operands)) => inner(&operands[0]),
        Some((Op::Select, operands)) => operands[1..].iter().all(inner),
        Some(_) => false,
        None => value == quiet_nan(b, b.type_of(value)),
    }
}

/// What stands for `value` where all NaNs are alike.
fn before_quietening(b: &Builder, value: Value) -> Value {
    let Some([condition, nan, number]) = b.operands_of(Op::Select, value) else { return value };
    let tests_number = matches!(
        b.producer(condition),
        Some((Op::Compare(Comparison { relation: Relation::Unordered, .. }), tested)) if tested[..] == [number; 2]
    );
    if tests_number && nan == quiet_nan(b, b.type_of(value)) { number } else { value }
}

impl Lifter<'_, '_> {
    /// The greater or the lesser of two numbers of any type.
    pub fn extreme(self, data: Data, is_max: bool, x: Value, y: Value) -> Result<Value> {
        let ops = match data.sign() {
            _ if data.is_float() => return self.float_extreme(data, is_max, x, y),
            Signedness::Signed => [Op::SMin, Op::SMax],
            Signedness::Unsigned => [Op::UMin, Op::UMax],
        };
        Ok(self.b.apply(ops[usize::from(is_max)], &[x, y]))
    }

    /// The IR passes over any NaN. In IEEE mode the hardware gives a quiet NaN for a signalling one.
    ///
    /// Compilers therefore first quieten an operand of unknown origin, as `max(x, x)`. That and the test for a
    /// signalling NaN cost nothing where one block shows all of it.
    fn float_extreme(self, data: Data, is_max: bool, x: Value, y: Value) -> Result<Value> {
        let (b, ty, mode) = (self.b, data.ty(), self.mode.get());
        let denormals = mode.of(ty)?.denormals;
        let op = if is_max { Op::FMax(denormals) } else { Op::FMin(denormals) };
        let result = b.apply(op, &[x, y].map(|operand| before_quietening(b, operand)));
        if !mode.is_ieee() {
            return Ok(result);
        }
        let unknown = [x, y].into_iter().filter(|&operand| !is_quiet(b, operand, MAX_DEPTH));
        let signals = if same(b, x, y) && !is_quiet(b, x, MAX_DEPTH) {
            b.is_nan(result)
        } else {
            unknown.fold(b.boolean(false), |any, operand| {
                b.or(any, self.is_in_classes(operand, b.word(SIGNALLING)))
            })
        };
        Ok(b.select(signals, quiet_nan(b, ty), result))
    }

    pub fn order_statistic(self, statistic: OrderStatistic, sources: &[Value]) -> Result<Value> {
        let (b, data) = (self.b, self.inst.row.data);
        let (x, y, z) = (sources[0], sources[1], sources[sources.len() - 1]);
        let (min, max) = (|x, y| self.extreme(data, false, x, y), |x, y| self.extreme(data, true, x, y));
        match statistic {
            OrderStatistic::Min => min(x, y),
            OrderStatistic::Max => max(x, y),
            OrderStatistic::Min3 => min(min(x, y)?, z),
            OrderStatistic::Max3 => max(max(x, y)?, z),
            OrderStatistic::MinMax => max(min(x, y)?, z),
            OrderStatistic::MaxMin => min(max(x, y)?, z),
            // Compilers clamp to a range in this way. The first steps then fold.
            OrderStatistic::Median if !data.is_float() && b.as_constant(x).is_none() => {
                max(min(y, z)?, min(max(y, z)?, x)?)
            }
            OrderStatistic::Median => {
                let median = max(min(x, y)?, min(max(x, y)?, z)?)?;
                if !data.is_float() {
                    return Ok(median);
                }
                Ok(b.select(
                    b.or(b.relation(Relation::Unordered, x, y), b.is_nan(z)),
                    min(min(x, y)?, z)?,
                    median,
                ))
            }
        }
    }
}
