//! Atomics, fences and barriers.

use super::bits::{from_integer, integer_of};
use super::pointer::Pointer;
use super::*;
use anywarp_devicelib::math::Real;
use anywarp_ir::{Access, AtomicReduction, Order, Ordered, Reduction, Scope, Size, Space};
use rspirv::spirv::{self, MemorySemantics};

pub const SHARED_MEMORY: u32 = MemorySemantics::WORKGROUP_MEMORY.bits();
pub const GLOBAL_MEMORY: u32 = MemorySemantics::CROSS_WORKGROUP_MEMORY.bits();
const BEYOND_SHARED: u32 = GLOBAL_MEMORY | MemorySemantics::IMAGE_MEMORY.bits();
const BOTH_WAYS: u32 =
    MemorySemantics::ACQUIRE_RELEASE.bits() | MemorySemantics::SEQUENTIALLY_CONSISTENT.bits();
const ACQUIRES: u32 = MemorySemantics::ACQUIRE.bits() | BOTH_WAYS;
const RELEASES: u32 = MemorySemantics::RELEASE.bits() | BOTH_WAYS;

pub const SUBGROUP: u32 = spirv::Scope::Subgroup as u32;
pub const WORKGROUP: u32 = spirv::Scope::Workgroup as u32;

/// What an atomic instruction does with its operands after the semantics.
#[derive(Clone, Copy)]
enum Change {
    Reduce(Reduction),
    Subtract,
    Count(i32),
    Exchange,
    CompareExchange,
    Load,
    Store,
    TestAndSet,
    Clear,
    Float(for<'a, 'f> fn(Real<'a, 'f>, Real<'a, 'f>) -> Real<'a, 'f>),
}

fn change(op: Op) -> Option<Change> {
    Some(match op {
        Op::AtomicIAdd => Change::Reduce(Reduction::Add),
        Op::AtomicAnd => Change::Reduce(Reduction::And),
        Op::AtomicOr => Change::Reduce(Reduction::Or),
        Op::AtomicXor => Change::Reduce(Reduction::Xor),
        Op::AtomicUMin => Change::Reduce(Reduction::UMin),
        Op::AtomicUMax => Change::Reduce(Reduction::UMax),
        Op::AtomicSMin => Change::Reduce(Reduction::SMin),
        Op::AtomicSMax => Change::Reduce(Reduction::SMax),
        Op::AtomicISub => Change::Subtract,
        Op::AtomicIIncrement => Change::Count(1),
        Op::AtomicIDecrement => Change::Count(-1),
        Op::AtomicExchange => Change::Exchange,
        Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => Change::CompareExchange,
        Op::AtomicLoad => Change::Load,
        Op::AtomicStore => Change::Store,
        Op::AtomicFlagTestAndSet => Change::TestAndSet,
        Op::AtomicFlagClear => Change::Clear,
        Op::AtomicFAddEXT => Change::Float(|x, y| x + y),
        Op::AtomicFMinEXT => Change::Float(|x, y| x.min(y)),
        Op::AtomicFMaxEXT => Change::Float(|x, y| x.max(y)),
        _ => return None,
    })
}

impl<'m> Lifter<'m, '_, '_> {
    /// A scope and the semantics after it. What is not constant is taken at its strongest.
    fn ordering(&mut self, inst: Instruction, index: usize) -> Result<(Scope, u32)> {
        let is_near = matches!(self.flags(inst, index)?, Some(WORKGROUP..));
        Ok((
            if is_near { Scope::Workgroup } else { Scope::Device },
            self.flags(inst, index + 1)?.unwrap_or(u32::MAX),
        ))
    }

    pub(super) fn atomic(&mut self, inst: Instruction<'m>) -> Lifted {
        let b = self.b;
        match inst.op {
            Op::ControlBarrier => {
                let (scope, semantics) = self.ordering(inst, 1)?;
                let memory = if semantics & BEYOND_SHARED == 0 { Ordered::Shared } else { Ordered::All };
                let fence = || (scope == Scope::Device && memory == Ordered::All).then(|| b.fence(scope));
                fence();
                if self.is_workgroup(inst)? {
                    b.barrier(memory)
                } else {
                    b.warp_sync(memory)
                }
                fence();
            }
            // OpenCL 1.2 has only this fence, of a workgroup, and programs use it between workgroups.
            Op::MemoryBarrier => b.fence(if self.ordering(inst, 0)?.1 & BEYOND_SHARED == 0 {
                Scope::Workgroup
            } else {
                Scope::Device
            }),
            _ => {
                let Some(change) = change(inst.op) else { return Ok(None) };
                let (scope, mut semantics) = self.ordering(inst, 1)?;
                if let Change::CompareExchange = change {
                    semantics |= self.flags(inst, 3)?.unwrap_or(u32::MAX);
                }
                (semantics & RELEASES != 0).then(|| b.fence(scope));
                let result = self.change(inst, change)?;
                (semantics & ACQUIRES != 0).then(|| b.fence(scope));
                return Ok(Some(result));
            }
        }
        Ok(Some(Values::new()))
    }

    /// Whether the first operand names the workgroup, and not the subgroup.
    pub(super) fn is_workgroup(&mut self, inst: Instruction) -> Result<bool> {
        match self.flags(inst, 0)? {
            Some(scope @ (WORKGROUP | SUBGROUP)) => Ok(scope == WORKGROUP),
            _ => Err(Error::unsupported("only a workgroup or a subgroup can act together")),
        }
    }

    fn change(&mut self, inst: Instruction, change: Change) -> Result<Values> {
        let (b, (pointer, _)) = (self.b, self.pointer_operand(inst, 0)?);
        let (slot, given) = match change {
            Change::TestAndSet => (Slot::Int(32), [b.word(1); 2]),
            Change::Clear => (Slot::Int(32), [b.word(0); 2]),
            Change::Load | Change::Count(_) => {
                let slot = self.result_type(inst)?.element()?;
                (slot, [b.constant(slot.ty(), 0); 2])
            }
            Change::CompareExchange => {
                self.components(inst.without_first(4)).map(|(slot, rows)| (slot, rows[0]))?
            }
            _ => self.components::<1>(inst.without_first(3)).map(|(slot, rows)| (slot, [rows[0][0]; 2]))?,
        };
        if ![32, 64].contains(&slot.bits()) {
            return Err(Error::unsupported("atomics have 32 or 64 bits"));
        }
        require(!matches!(change, Change::Float(_)) || slot.ty().is_float())?;
        let [value, expected] = given.map(|x| integer_of(b, slot, x));
        let coherent = Pointer { order: Order::Coherent, ..pointer.aligned((slot.bits() / 8).into()) };
        if let Change::Load | Change::Store | Change::Clear = change {
            self.shared.atomic_origins.push(inst.offset);
        }
        let (change, value) = match change {
            Change::Load => return Ok(self.load(coherent, &[(0, slot)])),
            Change::Store | Change::Clear => {
                self.store(coherent, &[(0, slot)], &given[..1]);
                return Ok(Values::new());
            }
            Change::Subtract => (Change::Reduce(Reduction::Add), b.sub(0, value)),
            Change::Count(step) => (Change::Reduce(Reduction::Add), b.add(value, step)),
            _ => (change, value),
        };
        let updated = |old| match change {
            Change::Reduce(reduction) => b.apply(reduction.op(), &[old, value]),
            Change::CompareExchange => b.select(b.eq(old, expected), value, old),
            Change::Float(combine) => {
                let number = Real::new(b, given[0]);
                combine(number.with_bits(old), number).bits()
            }
            _ => value,
        };
        let update = |space, address| match (space, change) {
            // A generic pointer can lead here, where no other thread comes.
            (Space::Local, _) => {
                let access = Access::new(space, Size::of(slot.ty()), Order::Plain);
                let old = b.join(&b.load(access, address));
                b.store(access, address, &b.split(updated(old))[..]);
                old
            }
            (_, Change::Reduce(reduction)) => b.atomic(AtomicReduction { space, reduction }, address, value),
            (_, Change::CompareExchange) => b.compare_exchange(space, address, expected, value),
            (_, Change::Float(_)) => b.atomic_update(space, b.type_of(value), address, updated),
            _ => b.exchange(space, address, value),
        };
        let found = pointer.access(b, |space, address| one(update(space, address)))[0];
        Ok(one(from_integer(b, if let Change::TestAndSet = change { Slot::Bool } else { slot }, found)))
    }
}
