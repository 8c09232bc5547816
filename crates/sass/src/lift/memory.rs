//! Loads, stores and fences.

use super::Lifter;
use crate::decode::modifier::*;
use crate::decode::{Bank, Kind};
use anywarp_ir::*;

impl Width {
    fn size(self) -> Size {
        match self {
            Width::U8 | Width::S8 => Size::B1,
            Width::U16 | Width::S16 => Size::B2,
            Width::B32 => Size::B4,
            Width::B64 => Size::B8,
            Width::B128 => Size::B16,
        }
    }
}

impl Lifter<'_, '_> {
    pub fn address(&self, index: usize, space: Space) -> Result<Value> {
        let Kind::Address { base, scale, offset } = self.operand(index).kind else {
            return Err(Error::bug("no address"));
        };
        let b = self.b;
        let base = b.join(&self.read_registers(base, Size::of(space.address_type()).words())?);
        Ok(b.add(b.mul(base, scale), offset))
    }

    pub fn access(&self, space: Space, size: Size) -> Access {
        let order = match (space, self.inst.option()) {
            (Space::Local, _) | (_, Some(Consistency::Weak)) => Order::Plain,
            (_, Some(Consistency::Constant)) => Order::ReadOnly,
            _ => Order::Coherent,
        };
        Access { space, size, order }
    }

    /// Zeros where `condition` is false.
    fn load_if(&self, condition: Value, access: Access, address: Value) -> Values {
        let b = self.b;
        b.guarded(condition, || b.load(access, address))
            .into_iter()
            .map(|word| b.select(condition, word, 0))
            .collect()
    }

    pub fn read_constant(&self, operand: Kind, size: Size) -> Result<Values> {
        let Kind::Constant { bank, index, offset } = operand else { return Err(Error::bug("no constant")) };
        let b = self.b;
        let index =
            index.map_or(Ok(b.word(0)), |index| self.read_registers(index, 1).map(|words| words[0]))?;
        let access = |space| Access { space, size, order: Order::ReadOnly };
        match bank {
            Bank::Bound(bank) => {
                let half = |first| b.field(index, first, 16, Signedness::Unsigned);
                let (more_banks, index) = if self.inst.option() == Some(BankIndexing::Segmented) {
                    (half(16), half(0))
                } else {
                    (b.word(0), index)
                };
                let address = b.pack(b.add(index, offset), b.add(more_banks, u32::from(bank)));
                // A fixed word can always be read, and without a guard its reads can be shared.
                let guard = b.set_guard(b.guard().filter(|_| b.as_constant(address).is_none()));
                let words = b.load(access(Space::Constant), address);
                b.set_guard(guard);
                Ok(words)
            }
            Bank::Bindless(handle) => {
                let handle = b.join(&self.read_registers(handle, 2)?);
                let start = b.mul(b.and(handle, (1u64 << BankHandle::ADDRESS_BITS) - 1), BankHandle::UNIT);
                let length = b.mul(b.low(b.shr(handle, BankHandle::ADDRESS_BITS)), BankHandle::UNIT);
                let offset = b.add(index, offset);
                Ok(self.load_if(
                    b.ult(offset, length),
                    access(Space::Global),
                    b.add(start, b.zero_extend(offset)),
                ))
            }
        }
    }

    pub fn load(&self, space: Space) -> Result<()> {
        let width: Width = self.inst.choice()?;
        let size = width.size();
        let mut words = match space {
            Space::Constant => self.read_constant(self.operand(1).kind, size)?,
            Space::Global => {
                self.load_if(self.predicate(2)?, self.access(space, size), self.address(1, space)?)
            }
            Space::Shared | Space::Local => self.b.load(self.access(space, size), self.address(1, space)?),
        };
        if matches!(width, Width::S8 | Width::S16) {
            words[0] = self.b.field(words[0], 0, 8 * size.bytes(), Signedness::Signed);
        }
        self.write_words(0, &words)
    }

    pub fn store(&self, space: Space) -> Result<()> {
        let access = self.access(space, self.inst.choice::<Width>()?.size());
        if access.order == Order::ReadOnly {
            return Err(Error::malformed("a store cannot be `.CONSTANT`"));
        }
        self.b.store(access, self.address(0, space)?, &self.words(1, access.size.words())?[..]);
        Ok(())
    }

    /// Writing back or invalidating the whole first-level cache is one half of a device-wide fence.
    pub fn fence(&self) -> Result<()> {
        self.b.fence(if self.inst.option() == Some(FenceScope::Workgroup) {
            Scope::Workgroup
        } else {
            Scope::Device
        });
        Ok(())
    }
}
