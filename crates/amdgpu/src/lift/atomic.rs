//! Atomic operations. Those that the IR lacks become compare-and-swap loops.

use super::{Lifter, unsupported};
use crate::decode::Data;
use anywarp_ir::*;

impl Lifter<'_, '_> {
    /// `words` are those of one or two operands. Gives the old contents.
    pub fn atomic(self, name: &str, space: Space, address: Value, words: &[Value]) -> Result<Values> {
        self.atomic_on(self.inst.row.data, name, space, address, words)
    }

    pub fn atomic_on(
        self,
        data: Data,
        name: &str,
        space: Space,
        address: Value,
        words: &[Value],
    ) -> Result<Values> {
        let b = self.b;
        let operands: Values = words.chunks(data.registers() as usize).map(|words| b.join(words)).collect();
        let (Some(&x), Some(&y)) = (operands.first(), operands.last()) else { return unsupported() };
        let reduce = |reduction, value| b.atomic(AtomicReduction { space, reduction }, address, value);
        let update = |new: &dyn Fn(Value) -> Value| b.atomic_update(space, b.type_of(x), address, new);
        if data.is_float() {
            let (float, mode) = (|bits| b.bitcast(data.ty(), bits), self.mode.get().of(data.ty())?);
            let combine = |op| update(&|old| b.bits_of(b.apply(op, &[float(old), float(x)])));
            return Ok(b.split(match name {
                "add" => combine(Op::FAdd(FloatMode { rounding: Rounding::Nearest, ..mode })),
                "min" => combine(Op::FMin(mode.denormals)),
                "max" => combine(Op::FMax(mode.denormals)),
                _ => update(&|old| b.select(b.relation(Relation::Eq, float(old), float(y)), x, old)),
            }));
        }
        let is_signed = data.sign() == Signedness::Signed;
        Ok(b.split(match name {
            "swap" | "storexchg" => b.exchange(space, address, x),
            "cmpswap" | "cmpstore" => b.compare_exchange(space, address, y, x),
            "add" => reduce(Reduction::Add, x),
            "sub" => reduce(Reduction::Add, b.sub(0, x)),
            "and" => reduce(Reduction::And, x),
            "or" => reduce(Reduction::Or, x),
            "xor" => reduce(Reduction::Xor, x),
            "min" => reduce(if is_signed { Reduction::SMin } else { Reduction::UMin }, x),
            "max" => reduce(if is_signed { Reduction::SMax } else { Reduction::UMax }, x),
            "inc" => update(&|old| b.increment_within(old, x)),
            "dec" => update(&|old| b.decrement_within(old, x)),
            "rsub" => update(&|old| b.sub(x, old)),
            "csub" => update(&|old| b.sub(old, b.umin(old, x))),
            "mskor" => update(&|old| b.or(b.and(old, b.not(x)), y)),
            "wrap" => update(&|old| b.select(b.ule(x, old), b.sub(old, x), b.add(old, y))),
            _ => return unsupported(),
        }))
    }
}
