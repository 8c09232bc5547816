//! Atomic operations. Those that the IR lacks become compare-and-swap loops.

use super::*;
use anywarp_ir::{AtomicReduction, AtomicSum, Denormals, FloatMode, Reduction, Space};

#[derive(Clone, Copy)]
enum Update {
    Reduce(Reduction),
    Exchange,
    CompareExchange,
    Increment,
    Decrement,
}

/// The operations that `atom` and `redux` share, for this type.
pub fn reductions(ty: Ty) -> [(&'static str, Reduction); 6] {
    let [min, max] = if ty.kind == Kind::Signed {
        [Reduction::SMin, Reduction::SMax]
    } else {
        [Reduction::UMin, Reduction::UMax]
    };
    [
        ("add", Reduction::Add),
        ("and", Reduction::And),
        ("or", Reduction::Or),
        ("xor", Reduction::Xor),
        ("min", min),
        ("max", max),
    ]
}

impl Lifter<'_, '_> {
    /// Replaces 16 or 32 bits by `update` of them.
    fn update_part(
        &self,
        ty: Ty,
        space: Space,
        address: Value,
        update: impl FnOnce(Value) -> Value,
    ) -> Value {
        let b = self.b;
        if ty.width() == 32 {
            return b.atomic_update(space, Type::I32, address, update);
        }
        let shift = b.shl(b.and(b.split(address)[0], 2), 3);
        let part = |word| b.and(b.shr(word, shift), 0xffff);
        let replace = |word| b.xor(word, b.shl(b.xor(part(word), b.and(update(part(word)), 0xffff)), shift));
        part(b.atomic_update(space, Type::I32, b.and(address, -4), replace))
    }

    /// An `f32` sum flushes denormals in global memory alone.
    fn atomic_float_sum(&self, ty: Ty, space: Space, address: Value, value: Value) -> Value {
        let b = self.b;
        let sum = |space, address, denormals| b.atomic_fadd(AtomicSum { space, denormals }, address, value);
        match (ty, space) {
            (F32, Space::Global) => sum(space, address, Denormals::Flush),
            (F32, Space::Generic) => {
                let is_shared = b.eq(b.high(address), Space::Shared.aperture().unwrap_or(0));
                let shared = b.guarded(is_shared, || sum(Space::Shared, b.low(address), Denormals::Keep));
                b.select(
                    is_shared,
                    shared,
                    b.guarded(b.not(is_shared), || sum(Space::Global, address, Denormals::Flush)),
                )
            }
            (F32 | F64, _) => sum(space, address, Denormals::Keep),
            _ => self.update_part(ty, space, address, |old| {
                let pairs = self.decode(ty, old).into_iter().zip(self.decode(ty, value));
                self.encode(ty, &pairs.map(|(x, y)| b.fadd(FloatMode::IEEE, x, y)).collect::<Values>())
            }),
        }
    }

    pub fn atomic(&self, has_result: bool) -> Result<()> {
        let (b, first, ty) = (self.b, usize::from(has_result), self.ty()?);
        let others = [
            ("exch", Update::Exchange),
            ("cas", Update::CompareExchange),
            ("inc", Update::Increment),
            ("dec", Update::Decrement),
        ];
        let update = self
            .option(&reductions(ty))
            .map_or_else(|| self.choice(&others), |reduction| Ok(Update::Reduce(reduction)))?;
        let ((space, address), value) = (self.writable(first, self.state_space())?, self.get(first + 1, ty)?);
        require_type(space != Space::Local && ty.width() >= 16)?;
        self.ignore_cache_hints(first + 2);
        self.has("noftz");
        self.mark_atomic();
        if self.has("sys") && space != Space::Shared {
            self.linker.facts.borrow_mut().has_system_atomics = true;
        }
        let old = self.semantics().around(b, || {
            Ok(match (update, ty.is_integer(), ty.width()) {
                (Update::Reduce(Reduction::Add), ..) if ty.is_float() => {
                    self.atomic_float_sum(ty, space, address, value)
                }
                (Update::CompareExchange, true, 16) => {
                    let new = self.get(first + 2, ty)?;
                    self.update_part(ty, space, address, |old| b.select(b.eq(old, value), new, old))
                }
                (Update::CompareExchange, true, _) => {
                    b.compare_exchange(space, address, value, self.get(first + 2, ty)?)
                }
                (Update::Exchange, true, 32 | 64) => b.exchange(space, address, value),
                (Update::Reduce(reduction), true, 32 | 64) => {
                    b.atomic(AtomicReduction { space, reduction }, address, value)
                }
                (Update::Increment, true, 32) => {
                    self.update_part(ty, space, address, |old| b.increment_within(old, value))
                }
                (Update::Decrement, true, 32) => {
                    self.update_part(ty, space, address, |old| b.decrement_within(old, value))
                }
                _ => return Err(undefined_for_type()),
            })
        })?;
        if has_result { self.put(ty, old) } else { Ok(()) }
    }
}
