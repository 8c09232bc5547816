//! Atomic operations. Those that the IR lacks become compare-and-swap loops.

use super::Lifter;
use crate::decode::Kind;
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
    /// What the operation is on integers, if it is a reduction.
    pub fn reduction(&self) -> Result<Option<Reduction>> {
        let is_signed = matches!(self.inst.choice()?, AtomicType::S32 | AtomicType::S64);
        Ok(Some(match self.inst.choice()? {
            AtomicOp::Add => Reduction::Add,
            AtomicOp::And => Reduction::And,
            AtomicOp::Or => Reduction::Or,
            AtomicOp::Xor => Reduction::Xor,
            AtomicOp::Min if is_signed => Reduction::SMin,
            AtomicOp::Max if is_signed => Reduction::SMax,
            AtomicOp::Min => Reduction::UMin,
            AtomicOp::Max => Reduction::UMax,
            AtomicOp::Increment | AtomicOp::Decrement | AtomicOp::Exchange => return Ok(None),
        }))
    }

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
        match (op, kind, self.reduction()?) {
            (AtomicOp::Exchange, ..) => Ok(b.exchange(space, address, value)),
            (AtomicOp::Add, F32, _) => {
                Ok(b.atomic_fadd(AtomicSum { space, denormals: Denormals::Flush }, address, value))
            }
            (AtomicOp::Add, F64, _) => {
                Ok(b.atomic_fadd(AtomicSum { space, denormals: Denormals::Keep }, address, value))
            }
            (AtomicOp::Add | AtomicOp::Min | AtomicOp::Max, F16x2, _) => {
                update(&|old| self.join_halves(combine(Type::F16, old, 0), combine(Type::F16, old, 16)))
            }
            (AtomicOp::Increment, U32, _) => update(&|old| b.increment_within(old, value)),
            (AtomicOp::Decrement, U32, _) => update(&|old| b.decrement_within(old, value)),
            (_, U32 | S32 | U64 | S64, Some(reduction)) => {
                Ok(b.atomic(AtomicReduction { space, reduction }, address, value))
            }
            _ => Err(Error::unsupported("this operation is not defined for this type")),
        }
    }

    /// The hardware adds the number of lanes that share an address at once. One each comes to the same.
    pub fn count_lanes(&self) -> Result<()> {
        let add = AtomicReduction { space: Space::Shared, reduction: Reduction::Add };
        self.write(0, self.b.atomic(add, self.address(1, Space::Shared)?, 1))
    }

    pub fn compare_and_swap(&self, space: Space) -> Result<()> {
        let (b, ty) = (self.b, self.inst.choice::<AtomicType>()?.container());
        let expected = self.integer(2, ty)?;
        // Maxwell has the new value in the registers after the expected one.
        let words = Size::of(ty).words();
        let new = match self.operand(3).kind {
            Kind::Absent => b.join(&self.words(2, 2 * words)?[words..]),
            _ => self.integer(3, ty)?,
        };
        let old = b.compare_exchange(space, self.address(1, space)?, expected, new);
        match self.inst.option() {
            Some(Swap::Store | Swap::Spin) => self.write(0, b.bit(b.eq(old, expected))),
            Some(Swap::Plain) | None => self.write(0, old),
        }
    }
}
