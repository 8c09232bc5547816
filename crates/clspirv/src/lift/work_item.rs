//! The built-in variables: a thread's place in its launch.

use super::entry::{bank_bits, read_hidden};
use super::pointer::Pointer;
use super::*;
use crate::{DIMENSIONS_OFFSET, RANGE_BANK};
use anywarp_ir::{Axis, HiddenValue, Space};
use rspirv::spirv::{BuiltIn, Decoration};

/// Numbers of threads, each an `i32`. Subgroups are runs of consecutive threads, and the last may be short.
#[derive(Clone, Copy)]
pub struct Place<'a, 'f>(pub &'a Builder<'f>);

impl Place<'_, '_> {
    fn number(self, hidden: HiddenValue) -> Value {
        self.0.low(read_hidden(self.0, hidden))
    }

    pub fn size(self, axis: Axis) -> Value {
        self.number(HiddenValue::Threads(axis))
    }

    pub fn threads(self) -> Value {
        self.0.mul(self.0.mul(self.size(Axis::X), self.size(Axis::Y)), self.size(Axis::Z))
    }

    pub fn lanes(self) -> u32 {
        self.0.function().warp_width
    }

    pub fn subgroup(self) -> Value {
        self.0.shr(self.0.local_index(), self.lanes().ilog2())
    }

    pub fn subgroups(self) -> Value {
        self.0.shr(self.0.add(self.threads(), self.lanes() - 1), self.lanes().ilog2())
    }

    pub fn subgroup_size(self) -> Value {
        let (b, last) = (self.0, self.lanes() - 1);
        let is_full =
            b.or(b.eq(b.and(self.threads(), last), 0), b.ult(b.or(b.local_index(), last), self.threads()));
        b.select(is_full, self.lanes(), b.and(self.threads(), last))
    }

    /// Without the global offset. The runtime keeps it within 32 bits.
    fn in_grid(self, axis: Axis) -> Value {
        self.0.add(self.0.mul(self.0.group_id(axis), self.size(axis)), self.0.local_id(axis))
    }

    fn builtin(self, builtin: BuiltIn, axis: Axis) -> Option<Value> {
        let b = self.0;
        let offset = || bank_bits(b, RANGE_BANK, 8 * axis as u32, 8).integer(0, 64);
        let extent = |axis| self.number(HiddenValue::GridThreads(axis));
        Some(match builtin {
            BuiltIn::GlobalInvocationId => b.add(b.zero_extend(self.in_grid(axis)), offset()),
            BuiltIn::GlobalOffset => offset(),
            BuiltIn::GlobalSize => extent(axis),
            BuiltIn::GlobalLinearId => Axis::ALL.iter().rfold(b.constant(Type::I64, 0), |outer, &axis| {
                b.add(b.mul(outer, b.zero_extend(extent(axis))), b.zero_extend(self.in_grid(axis)))
            }),
            BuiltIn::LocalInvocationId => b.local_id(axis),
            BuiltIn::LocalInvocationIndex => b.local_index(),
            BuiltIn::WorkgroupId => b.group_id(axis),
            BuiltIn::WorkgroupSize | BuiltIn::EnqueuedWorkgroupSize => self.size(axis),
            BuiltIn::NumWorkgroups => self.number(HiddenValue::Groups(axis)),
            BuiltIn::WorkDim => {
                let used = b.select(b.ne(extent(Axis::Z), 1), 3, b.select(b.ne(extent(Axis::Y), 1), 2, 1));
                b.umax(bank_bits(b, RANGE_BANK, DIMENSIONS_OFFSET, 4).integer(0, 32), used)
            }
            BuiltIn::SubgroupSize => self.subgroup_size(),
            BuiltIn::SubgroupMaxSize => b.word(self.lanes()),
            BuiltIn::SubgroupId => self.subgroup(),
            BuiltIn::SubgroupLocalInvocationId => b.lane(),
            BuiltIn::NumSubgroups | BuiltIn::NumEnqueuedSubgroups => self.subgroups(),
            _ => return None,
        })
    }
}

impl Lifter<'_, '_, '_> {
    /// The value of `variable`, if it is a built-in one.
    pub(super) fn builtin(&self, variable: Id, ty: &Ty) -> Lifted {
        let Some(decoration) = self.module.decoration(variable, Decoration::BuiltIn) else { return Ok(None) };
        let (builtin, to) = (decoration.named(0, BuiltIn::from_u32)?, ty.element()?.ty().container());
        let component = |&axis: &Axis| {
            let unknown =
                || Error::unsupported(format!("the built-in variable {builtin:?} is not supported"));
            let number = Place(self.b).builtin(builtin, axis).ok_or_else(unknown)?;
            Ok(self.width(Slot::Int(self.b.type_of(number).bits()))?.resize_unsigned(number, to))
        };
        Axis::ALL.iter().take(ty.count as usize).map(component).collect::<Result<_>>().map(Some)
    }

    /// The address of a copy.
    pub(super) fn builtin_in_memory(&mut self, variable: Instruction) -> Result<Value> {
        let (_, ty) = self.module.pointee(self.result_type(variable)?)?;
        let parts = self
            .builtin(variable.result, ty)?
            .ok_or_else(|| Error::malformed("an input must be a built-in variable"))?;
        let (value, address) =
            (self.typed(ty, parts)?, self.b.word(self.allocate_local(ty.size, ty.alignment)?));
        self.store(Pointer::new(Space::Local, address, ty.alignment), &ty.slots()?, &value.parts);
        Ok(address)
    }
}
