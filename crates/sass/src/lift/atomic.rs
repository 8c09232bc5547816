//! Atomic operations. Those that the IR lacks become compare-and-swap loops.

use super::Lifter;
use crate::decode::modifier::*;
use anywarp_ir::*;

impl AtomicType {
    fn container(self) -> Type {
        if matches!(self, AtomicType::U64 | AtomicType::S64 | AtomicType::F64) {
            Type::I64
        } else {
            Type::I32
        }
    }
}

impl Lifter<'_, '_> {
    /// The address is operand `first`, and the value follows it. Gives the old contents.
    pub fn atomic(&self, space: Space, first: usize) -> Result<Value> {
        use AtomicType::*;
        let (b, op, kind): (_, AtomicOp, AtomicType) = (self.b, self.inst.choice()?, self.inst.choice()?);
        let (address, value) = (self.address(first, space)?, self.integer(first + 1, kind.container())?);
        let update =
            |new: &dyn Fn(Value) -> Value| Ok(b.atomic_update(space, kind.container(), address, new));
        let float_op = match op {
            AtomicOp::Min => Op::FMin(Denormals::Keep),
            AtomicOp::Max => Op::FMax(Denormals::Keep),
            _ => Op::FAdd(FloatMode::IEEE),
        };
        let combine = |ty, old, shift: u32| {
            b.apply(float_op, &[old, value].map(|bits| b.bitcast(ty, b.shr(bits, shift))))
        };
        let reduction = match (op, kind) {
            (AtomicOp::Exchange, _) => return Ok(b.exchange(space, address, value)),
            (AtomicOp::Add, F32) => return Ok(b.atomic_fadd(space, address, b.bitcast(Type::F32, value))),
            (AtomicOp::Add, F64) => return update(&|old| b.bits_of(combine(Type::F64, old, 0))),
            (AtomicOp::Add | AtomicOp::Min | AtomicOp::Max, F16x2) => {
                return update(&|old| {
                    self.join_halves(combine(Type::F16, old, 0), combine(Type::F16, old, 16))
                });
            }
            (AtomicOp::Increment, U32) => {
                return update(&|old| b.select(b.ule(value, old), 0, b.add(old, 1)));
            }
            (AtomicOp::Decrement, U32) => {
                return update(&|old| b.select(b.or(b.eq(old, 0), b.ult(value, old)), value, b.sub(old, 1)));
            }
            (AtomicOp::Increment | AtomicOp::Decrement, _) | (_, F16x2 | F32 | F64) => {
                return Err(Error::unsupported("this operation is not defined for this type"));
            }
            (AtomicOp::Add, _) => Reduction::Add,
            (AtomicOp::And, _) => Reduction::And,
            (AtomicOp::Or, _) => Reduction::Or,
            (AtomicOp::Xor, _) => Reduction::Xor,
            (AtomicOp::Min, U32 | U64) => Reduction::UMin,
            (AtomicOp::Max, U32 | U64) => Reduction::UMax,
            (AtomicOp::Min, S32 | S64) => Reduction::SMin,
            (AtomicOp::Max, S32 | S64) => Reduction::SMax,
        };
        Ok(b.atomic(AtomicReduction { space, reduction }, address, value))
    }

    pub fn compare_and_swap(&self, space: Space) -> Result<()> {
        let ty = self.inst.choice::<AtomicType>()?.container();
        self.write(
            0,
            self.b.compare_exchange(
                space,
                self.address(1, space)?,
                self.integer(2, ty)?,
                self.integer(3, ty)?,
            ),
        )
    }
}
