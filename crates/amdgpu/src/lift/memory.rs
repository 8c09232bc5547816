//! Loads and stores: scalar, LDS, global, scratch and flat. Vector accesses may be at any address.

use super::{Lifter, refuse, unsupported};
use crate::decode::{Data, Format, M0, Operand, Place};
use anywarp_ir::*;

impl Lifter<'_, '_> {
    /// A store is never marked, not even an atomic one; the passes drop ordering that nothing observes.
    pub fn order(self, space: Space, is_store: bool) -> Order {
        let may_race = space == Space::Shared
            || space != Space::Local && (is_store || self.inst.flags.glc || self.context.acquires);
        if may_race { Order::Coherent } else { Order::Plain }
    }

    pub fn scalar_load(self) -> Result<()> {
        let (b, inst) = (self.b, self.inst);
        let offset = || b.add(b.zero_extend(self.bits(inst.sources[1])), inst.offset);
        let word = Access::new(Space::Global, Size::B4, self.order(Space::Global, false));
        match inst.stem() {
            // Word by word, since a compiler may load more than it uses and than there is.
            "load" => self.write_words(
                inst.results[0],
                &b.in_pieces(word, inst.row.data.bits / 8, b.add(self.bits(inst.sources[0]), offset()), &[]),
            ),
            "buffer_load" => self.scalar_buffer_load(word, offset()),
            // Nothing is cached or prefetched.
            _ => {}
        }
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

    /// The words that a store writes from source `index`, if this is a store.
    pub fn stored(self, index: usize) -> Values {
        match self.inst.stem() {
            "store_d16_hi" => Values::from_slice(&[self.b.shr(self.bits(self.inst.sources[index]), 16)]),
            stem if stem.starts_with("store") => self.words(self.inst.sources[index]),
            _ => Values::new(),
        }
    }

    /// Writes what a load or an atomic found, if the instruction has a result.
    pub fn finish_access(self, found: &[Value]) {
        let (inst, Some(&result)) = (self.inst, self.inst.results.first()) else { return };
        if inst.row.data.bits >= 32 {
            return self.write_words(result, found);
        }
        let value = self.number(inst.row.data, found[0], false);
        let word = match inst.stem() {
            "load_d16" | "load_d16_hi" => {
                self.insert_half(self.bits(result), value, inst.stem() == "load_d16_hi")
            }
            _ => value,
        };
        self.write_words(result, &[word]);
    }

    pub fn flat(self) -> Result<()> {
        let (b, inst) = (self.b, self.inst);
        let (vector, base) = (inst.sources[0], inst.sources[inst.sources.len() - 1]);
        let (own, data) = (
            if inst.stem().ends_with("addtid") { b.shl(self.r.lane, 2) } else { self.bits(vector) },
            self.stored(1),
        );
        let access = |space, address| {
            let address = b.add(address, inst.offset);
            match inst.stem().strip_prefix("atomic_") {
                Some(name) => self.atomic(name, space, address, &self.words(inst.sources[1])),
                None => Ok(self.transfer(space, address, inst.row.data.bits / 8, &data)),
            }
        };
        let found = b.guarded(self.r.exec(), || match inst.row.format {
            Format::Scratch if let Some(found) = self.spill(self.bits(base), &data) => Ok(found),
            Format::Scratch => access(Space::Local, b.add(self.bits(base), own)),
            Format::Flat => access(Space::Generic, own),
            _ if base.place == Place::Off && b.type_of(own) == Type::I64 => access(Space::Global, own),
            _ => access(
                Space::Global,
                b.add(self.bits(Operand { data: Data::words(2), ..base }), b.zero_extend(own)),
            ),
        })?;
        self.finish_access(&found);
        Ok(())
    }

    pub fn data_share(self) -> Result<()> {
        let (b, inst, bytes) = (self.b, self.inst, self.inst.row.data.bits / 8);
        if inst.flags.gds {
            return refuse("the global data share is not supported");
        }
        let (base, data) = match inst.stem() {
            "nop" => return Ok(()),
            "permute" | "bpermute" | "swizzle" => {
                self.permute();
                return Ok(());
            }
            "load_addtid" | "store_addtid" => {
                (b.add(b.and(self.r.word(M0), 0xffff), b.shl(self.r.lane, 2)), 0)
            }
            _ if inst.sources.is_empty() => return unsupported(),
            _ => (self.bits(inst.sources[0]), 1),
        };
        let (name, shape) = inst.stem().split_once('_').unwrap_or((inst.stem(), ""));
        let access = |offset: i32, data: std::ops::Range<usize>| match name {
            "load" | "store" => {
                Ok(self.transfer(Space::Shared, b.add(base, offset), bytes, &self.stored(data.start)))
            }
            _ => self.atomic(
                name,
                Space::Shared,
                b.add(base, offset),
                &inst.sources[data].iter().flat_map(|&source| self.words(source)).collect::<Values>(),
            ),
        };
        let found = b.guarded(self.r.exec(), || {
            if !shape.starts_with("2addr") {
                return access(inst.offset, data..inst.sources.len());
            }
            let step = bytes as i32 * if shape.contains("stride64") { 64 } else { 1 };
            Ok(access((inst.offset & 0xff) * step, 1..2)?
                .into_iter()
                .chain(access((inst.offset >> 8) * step, 2..3)?)
                .collect())
        })?;
        self.finish_access(&found);
        Ok(())
    }
}
