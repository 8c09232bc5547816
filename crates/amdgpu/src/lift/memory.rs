//! Loads and stores: scalar, LDS, global, scratch and flat. Vector accesses may be at any address.

use super::{Lifter, unsupported};
use crate::decode::{Data, Format, M0, Operand, Place};
use crate::opcode::{self, AccessKind, Addressing, Part};
use anywarp_ir::*;

impl Lifter<'_, '_> {
    /// A store is never marked, not even an atomic one; the passes drop ordering that nothing observes.
    pub fn order(self, space: Space, is_store: bool) -> Order {
        let may_race = space == Space::Shared
            || space != Space::Local && (is_store || self.inst.flags.glc || self.context.acquires);
        if may_race { Order::Coherent } else { Order::Plain }
    }

    /// The access to each word of a scalar load, and the `i64` offset of the first.
    pub fn scalar_access(self) -> (Access, Value) {
        let b = self.b;
        let word = Access::new(Space::Global, Size::B4, self.order(Space::Global, false));
        (word, b.add(b.zero_extend(self.bits(self.inst.sources[1])), self.inst.offset))
    }

    /// Word by word, since a compiler may load more than it uses and than there is.
    pub fn scalar_load(self) -> Result<()> {
        let (b, inst) = (self.b, self.inst);
        let (word, offset) = self.scalar_access();
        let address = b.add(self.bits(inst.sources[0]), offset);
        self.write_words(inst.results[0], &b.in_pieces(word, inst.row.data.bits / 8, address, &[]));
        Ok(())
    }

    /// Stores `data`, or loads if there is none.
    pub fn transfer(self, space: Space, address: Value, bytes: u32, data: &[Value]) -> Values {
        let (b, piece) = (self.b, 1u32 << bytes.ilog2());
        self.avoid_spills(space, address, piece);
        let access = Access {
            unaligned: bytes > 1,
            ..Access::new(space, Size::ALL[piece.ilog2() as usize], self.order(space, !data.is_empty()))
        };
        let (first, rest) = data.split_at(data.len().min(access.size.words()));
        let mut loaded = b.in_pieces(access, piece, address, first);
        if bytes > piece {
            loaded.extend(self.transfer(space, b.add(address, piece), bytes - piece, rest));
        }
        loaded
    }

    /// The words that an access takes from these sources.
    pub fn data(self, kind: AccessKind, sources: &[Operand]) -> Values {
        match kind {
            AccessKind::Load(_) => Values::new(),
            AccessKind::Store(Part::HighHalf) => Values::from_slice(&[self.b.shr(self.bits(sources[0]), 16)]),
            AccessKind::Store(_) | AccessKind::Atomic(_) => {
                sources.iter().flat_map(|&source| self.words(source)).collect()
            }
        }
    }

    /// Gives what a load or an atomic found.
    fn access(self, kind: AccessKind, space: Space, address: Value, data: &[Value]) -> Result<Values> {
        match kind {
            AccessKind::Atomic(atomic) => self.atomic(atomic, space, address, data),
            AccessKind::Load(_) | AccessKind::Store(_) => {
                Ok(self.transfer(space, address, self.inst.row.data.bits / 8, data))
            }
        }
    }

    /// Writes what a load or an atomic found, if the instruction has a result.
    pub fn finish_access(self, kind: AccessKind, found: &[Value]) {
        let data = self.inst.row.data;
        let Some(&result) = self.inst.results.first() else { return };
        if data.bits >= 32 {
            return self.write_words(result, found);
        }
        let value = self.number(data, found[0], false);
        let word = match kind {
            AccessKind::Load(Part::LowHalf) => self.insert_half(self.bits(result), value, false),
            AccessKind::Load(Part::HighHalf) => self.insert_half(self.bits(result), value, true),
            _ => value,
        };
        self.write_words(result, &[word]);
    }

    /// The sources are a vector address, any data, and a scalar address.
    pub fn flat(self, opcode::Access { kind, addressing }: opcode::Access) -> Result<()> {
        let (b, inst) = (self.b, self.inst);
        let [vector, ref data @ .., base] = inst.sources[..] else { return unsupported() };
        let own = if addressing == Addressing::ByLane { b.shl(self.r.lane, 2) } else { self.bits(vector) };
        let data = self.data(kind, data);
        let access = |space, address| self.access(kind, space, b.add(address, inst.offset), &data);
        let found = b.guarded(self.r.exec(), || match inst.row.format {
            Format::Scratch if let Some(found) = self.spill(self.bits(base), &data) => Ok(found),
            Format::Scratch => access(Space::Local, b.add(self.bits(base), own)),
            Format::Flat => access(Space::Generic, own),
            _ if base.place == Place::Off && b.type_of(own) == Type::I64 => access(Space::Global, own),
            _ => {
                let base = self.bits(Operand { data: Data::words(2), ..base });
                access(Space::Global, b.add(base, b.zero_extend(own)))
            }
        })?;
        self.finish_access(kind, &found);
        Ok(())
    }

    pub fn data_share(self, opcode::Access { kind, addressing }: opcode::Access) -> Result<()> {
        let (b, inst) = (self.b, self.inst);
        let (base, data) = match addressing {
            Addressing::ByLane => {
                (b.add(b.and(self.r.word(M0), 0xffff), b.shl(self.r.lane, 2)), &inst.sources[..])
            }
            Addressing::Plain | Addressing::Pair { .. } => (self.bits(inst.sources[0]), &inst.sources[1..]),
        };
        let access = |offset: i32, data: &[Operand]| {
            self.access(kind, Space::Shared, b.add(base, offset), &self.data(kind, data))
        };
        let found = b.guarded(self.r.exec(), || {
            let Addressing::Pair { stride } = addressing else { return access(inst.offset, data) };
            let step = (stride * inst.row.data.bits / 8) as i32;
            let (first_data, second_data) = data.split_at(data.len() / 2);
            let mut found = access((inst.offset & 0xff) * step, first_data)?;
            found.extend(access((inst.offset >> 8) * step, second_data)?);
            Ok(found)
        })?;
        self.finish_access(kind, &found);
        Ok(())
    }
}
