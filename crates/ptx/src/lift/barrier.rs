//! Barriers and fences.

use super::memory::SCOPES;
use super::*;
use anywarp_ir::{
    Access, AtomicReduction, Axis, HiddenValue, Order, Ordered, Reduction, Scope, Size, Space, TrapReason,
};

const SHARED_WORD: Access = Access::new(Space::Shared, Size::B4, Order::Coherent);
/// An `mbarrier` is a word with its phase and the arrivals that are pending, and then a word with the arrivals of each phase.
const PHASE_BIT: u32 = 31;
const EXPECTED: u32 = 4;

#[derive(Clone, Copy)]
enum Tally {
    Count,
    All,
    Any,
}

impl Lifter<'_, '_> {
    /// The IR has one barrier, for the whole block. One for fewer threads fails the launch.
    fn check_thread_count(&self, index: usize) -> Result<()> {
        let b = self.b;
        let sizes = Axis::ALL.iter().map(|&axis| self.hidden_word(HiddenValue::Threads(axis)));
        let threads = sizes.fold(b.word(1), |product, size| b.mul(product, size));
        b.trap_if(b.ult(self.get(index, U32)?, threads), TrapReason::Guest);
        Ok(())
    }

    pub fn barrier(&self) -> Result<()> {
        let b = self.b;
        self.ignore(|word| ["cta", "aligned", "sync"].contains(&word));
        if self.has("warp") {
            self.members(0)?;
            b.warp_sync(Ordered::All);
            return Ok(());
        }
        if self.has("arrive") {
            return Err(Error::unsupported("a barrier that some threads do not wait at is not supported"));
        }
        let first = usize::from(self.has("red"));
        self.get(first, U32)?;
        if self.inst.operands.len() > 2 * first + 1 {
            self.check_thread_count(first + 1)?;
        }
        if first == 1 {
            return self.reducing_barrier();
        }
        b.barrier(Ordered::All);
        Ok(())
    }

    fn reducing_barrier(&self) -> Result<()> {
        let (b, ty) = (self.b, self.ty()?);
        let tally = self.choice(&[("popc", Tally::Count), ("and", Tally::All), ("or", Tally::Any)])?;
        require_type(if matches!(tally, Tally::Count) { ty == U32 } else { ty == PRED })?;
        let vote = self.get((self.inst.operands.len() - 1).clamp(2, 3), PRED)?;
        let counts = if matches!(tally, Tally::All) { b.not(vote) } else { vote };
        let counter = b.word(self.linker.shared_offset(None)?);
        self.mark_atomic();
        b.store(SHARED_WORD, counter, 0);
        b.barrier(Ordered::All);
        b.guarded(counts, || {
            b.atomic(AtomicReduction { space: Space::Shared, reduction: Reduction::Add }, counter, b.word(1))
        });
        b.barrier(Ordered::Shared);
        let count = b.load(SHARED_WORD, counter)[0];
        b.barrier(Ordered::Shared);
        let result = match tally {
            Tally::Count => count,
            Tally::All => b.eq(count, 0),
            Tally::Any => b.ne(count, 0),
        };
        self.put(ty, result)
    }

    pub fn fence(&self) -> Result<()> {
        self.ignore(|word| ["sc", "acq_rel", "acquire", "release", "proxy"].contains(&word));
        let scope = if self.has("alias") { Scope::Device } else { self.choice(&SCOPES)? };
        self.b.fence(scope);
        Ok(())
    }

    /// Gives the barrier's first word as it was.
    fn arrive(&self, barrier: Value, count: Value) -> Value {
        let b = self.b;
        b.fence(Scope::Workgroup);
        b.atomic_update(Space::Shared, Type::I32, barrier, |state| {
            let left = b.sub(state, count);
            let next_phase =
                b.or(b.xor(left, 1u32 << PHASE_BIT), b.load(SHARED_WORD, b.add(barrier, EXPECTED))[0]);
            b.select(b.eq(b.shl(left, 1), 0), next_phase, left)
        })
    }

    /// The copies have ended. Without `.noinc`, the arrival only undoes its own increment.
    pub fn arrive_after_copies(&self) -> Result<()> {
        let barrier = self.shared_address(0)?;
        self.ignore(|word| ["arrive", "b64"].contains(&word));
        self.mark_atomic();
        if self.has("noinc") {
            self.arrive(barrier, self.b.word(1));
        }
        Ok(())
    }

    pub fn memory_barrier(&self) -> Result<()> {
        let b = self.b;
        self.ignore(|word| ["b64", "cta", "release", "acquire", "noComplete"].contains(&word));
        self.mark_atomic();
        let drops = self.has("arrive_drop");
        if drops || self.has("arrive") {
            let barrier = self.shared_address(1)?;
            let count = self.optional_operand(2).map_or(Ok(b.word(1)), |count| self.read(count, U32))?;
            if drops {
                let add = AtomicReduction { space: Space::Shared, reduction: Reduction::Add };
                b.atomic(add, b.add(barrier, EXPECTED), b.sub(0, count));
            }
            return self.put(U64, b.zero_extend(self.arrive(barrier, count)));
        }
        if self.has("test_wait") {
            let parity = if self.has("parity") {
                self.get(2, U32)?
            } else {
                b.shr(b.low(self.get(2, U64)?), PHASE_BIT)
            };
            let phase = b.shr(b.load(SHARED_WORD, self.shared_address(1)?)[0], PHASE_BIT);
            b.fence(Scope::Workgroup);
            return self.put(PRED, b.ne(phase, b.and(parity, 1)));
        }
        if self.has("pending_count") {
            return self.put(U32, b.and(b.low(self.get(1, U64)?), u32::MAX >> 1));
        }
        let barrier = self.shared_address(0)?;
        if self.choice(&[("init", true), ("inval", false)])? {
            b.in_pieces(SHARED_WORD, 8, barrier, &[self.get(1, U32)?; 2]);
        }
        Ok(())
    }
}
