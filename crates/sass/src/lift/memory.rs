//! Loads, stores and fences.

use super::Lifter;
use crate::Move;
use crate::decode::modifier::*;
use crate::decode::{Bank, Kind};
use anywarp_ir::*;

impl Width {
    pub fn size(self) -> Size {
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
        let Kind::Address { base, is_narrow, scale, uniform, offset } = self.operand(index).kind else {
            return Err(Error::bug("no address"));
        };
        if space == Space::Shared && self.stage() != Stage::Compute {
            return Err(Error::unsupported(format!("a {} shader has no shared memory", self.stage())));
        }
        let (b, words) = (self.b, Size::of(space.address_type()).words());
        let base = if is_narrow {
            b.zero_extend(self.read_registers(base, 1)?[0])
        } else {
            b.join(&self.read_registers(base, words)?)
        };
        let mut address = b.mul(base, scale);
        if let Some(uniform) = uniform {
            address = b.add(address, b.join(&self.read_registers(uniform, words)?));
        }
        Ok(b.add(address, offset))
    }

    pub fn access(&self, space: Space, size: Size) -> Access {
        let order = match (space, self.inst.option()) {
            (Space::Local, _) | (_, Some(Consistency::Weak)) => Order::Plain,
            (_, Some(Consistency::Constant)) => Order::ReadOnly,
            _ => Order::Coherent,
        };
        Access::new(space, size, order)
    }

    /// Zeros where `condition` is false.
    fn load_if(&self, condition: Value, access: Access, address: Value) -> Values {
        let b = self.b;
        b.guarded(condition, || b.load(access, address))
            .into_iter()
            .map(|word| b.select(condition, word, 0))
            .collect()
    }

    fn moved(&self, place: Place) -> Result<Place> {
        let moves = &self.kernel.binary.setup.moves;
        match moves.iter().find(|one| one.bank == place.bank && one.range.contains(&place.offset)) {
            Some(Move { range, to: Some(to), .. }) => {
                Ok(Place { offset: to.offset + place.offset - range.start, ..*to })
            }
            Some(_) => {
                Err(Error::unsupported("it reads a uniform buffer past the 16 that `nvn2_cs` has room for"))
            }
            None => Ok(place),
        }
    }

    /// A loaded word, with its sign spread if the width says so.
    pub fn extended(&self, word: Value) -> Value {
        match self.inst.option() {
            Some(width @ (Width::S8 | Width::S16)) => {
                self.b.field(word, 0, 8 * width.size().bytes(), Signedness::Signed)
            }
            _ => word,
        }
    }

    pub fn read_constant(&self, operand: Kind, size: Size) -> Result<Values> {
        let Kind::Constant { bank, index, offset } = operand else { return Err(Error::bug("no constant")) };
        let b = self.b;
        let index =
            index.map_or(Ok(b.word(0)), |index| self.read_registers(index, 1).map(|words| words[0]))?;
        let access = |space| Access::new(space, size, Order::ReadOnly);
        match bank {
            Bank::Bound(bank) => {
                let Place { bank, offset } =
                    self.moved(Place { bank: bank.into(), offset: offset as u32 })?;
                let half = |first| b.field(index, first, 16, Signedness::Unsigned);
                let (more_banks, index) = if self.inst.option() == Some(BankIndexing::Segmented) {
                    (half(16), half(0))
                } else {
                    (b.word(0), index)
                };
                let address = b.pack(b.add(index, offset), b.add(more_banks, bank));
                // A fixed word can always be read, and without a guard its reads can be shared.
                let guard = b.set_guard(b.guard().filter(|_| b.as_constant(address).is_none()));
                let words = b.load(access(Space::Constant), address);
                b.set_guard(guard);
                Ok(words)
            }
            Bank::Bindless(handle) => {
                let handle = b.join(&self.read_registers(handle, 2)?);
                let start = b.mul(b.and(handle, (1u64 << BankHandle::ADDRESS_BITS) - 1), BankHandle::UNIT);
                let length = b.mul(b.shr(b.high(handle), BankHandle::ADDRESS_BITS - 32), BankHandle::UNIT);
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
        let size = self.inst.choice::<Width>()?.size();
        let mut words = match space {
            Space::Constant => self.read_constant(self.operand(1).kind, size)?,
            Space::Global if matches!(self.inst.operands.get(2), Some(one) if one.kind != Kind::Absent) => {
                self.load_if(self.predicate(2)?, self.access(space, size), self.address(1, space)?)
            }
            _ => self.b.load(self.access(space, size), self.address(1, space)?),
        };
        words[0] = self.extended(words[0]);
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
        self.b.fence(
            if self.inst.option() == Some(FenceScope::Workgroup) && self.stage() == Stage::Compute {
                Scope::Workgroup
            } else {
                Scope::Device
            },
        );
        Ok(())
    }
}
