//! Atomic operations. Those that the IR lacks become compare-and-swap loops.

use super::{Lifter, unsupported};
use crate::decode::Data;
use crate::opcode::Atomic;
use anywarp_ir::*;

impl Lifter<'_, '_> {
    /// `words` are those of one or two operands. Gives the old contents.
    pub fn atomic(self, atomic: Atomic, space: Space, address: Value, words: &[Value]) -> Result<Values> {
        self.atomic_on(self.inst.row.data, atomic, space, address, words)
    }

    pub fn atomic_on(
        self,
        data: Data,
        atomic: Atomic,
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
            return Ok(b.split(match atomic {
                Atomic::Add => b.atomic_fadd(AtomicSum { space, denormals: mode.denormals }, address, x),
                Atomic::Min => combine(Op::FMin(mode.denormals)),
                Atomic::Max => combine(Op::FMax(mode.denormals)),
                Atomic::CompareExchange => {
                    update(&|old| b.select(b.relation(Relation::Eq, float(old), float(y)), x, old))
                }
                _ => return unsupported(),
            }));
        }
        let is_signed = data.sign() == Signedness::Signed;
        Ok(b.split(match atomic {
            Atomic::Exchange => b.exchange(space, address, x),
            Atomic::CompareExchange => b.compare_exchange(space, address, y, x),
            Atomic::Add => reduce(Reduction::Add, x),
            Atomic::Sub => reduce(Reduction::Add, b.sub(0, x)),
            Atomic::And => reduce(Reduction::And, x),
            Atomic::Or => reduce(Reduction::Or, x),
            Atomic::Xor => reduce(Reduction::Xor, x),
            Atomic::Min => reduce(if is_signed { Reduction::SMin } else { Reduction::UMin }, x),
            Atomic::Max => reduce(if is_signed { Reduction::SMax } else { Reduction::UMax }, x),
            Atomic::Increment => update(&|old| b.increment_within(old, x)),
            Atomic::Decrement => update(&|old| b.decrement_within(old, x)),
            Atomic::SubReversed => update(&|old| b.sub(x, old)),
            Atomic::SubClamped => update(&|old| b.sub(old, b.umin(old, x))),
            Atomic::MaskOr => update(&|old| b.or(b.and(old, b.not(x)), y)),
            Atomic::Wrap => update(&|old| b.select(b.ule(x, old), b.sub(old, x), b.add(old, y))),
        }))
    }
}
