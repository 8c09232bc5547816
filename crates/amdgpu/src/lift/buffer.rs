//! Accesses through a buffer's descriptor. One that is out of range reads 0 and writes nothing.

use super::{Lifter, unsupported};
use crate::opcode::{AccessKind, Part};
use anywarp_devicelib::sampler::Field;
use anywarp_devicelib::sampler::{TexelCodec, buffer_field::*, image_field::SWIZZLE};
use anywarp_ir::*;

/// 0 for a buffer.
const RESOURCE_TYPE: Field = Field(126, 2);
/// In place of a channel.
const SWIZZLE_ONE: u32 = 1;

struct Descriptor {
    base: Value,
    stride: Value,
    records: Value,
    /// It is not swizzled, and no image's.
    is_plain: Value,
    /// Without a format, all of it is out of range for a vector access.
    is_bound: Value,
    adds_lane: Value,
    /// Which of four ways its range is checked in.
    check: Value,
}

/// The parts of a vector access's address.
#[derive(Clone, Copy)]
struct Position {
    index: Value,
    /// The sum of the lane's and the instruction's, which wraps.
    offset: Value,
    scalar_offset: Value,
}

impl Descriptor {
    fn new(b: &Builder, words: &[Value]) -> Self {
        Descriptor {
            base: ADDRESS.read(b, words),
            stride: STRIDE.read(b, words),
            is_plain: b.and(b.eq(SWIZZLING.read(b, words), 0), b.eq(RESOURCE_TYPE.read(b, words), 0)),
            is_bound: b.ne(FORMAT.read(b, words), 0),
            records: RECORDS.read(b, words),
            adds_lane: b.ne(ADDS_LANE.read(b, words), 0),
            check: RANGE_CHECK.read(b, words),
        }
    }

    fn address(&self, b: &Builder, at: Position) -> Value {
        let start = b.add(self.base, b.zero_extend(at.scalar_offset));
        let record = b.add(start, b.mul(b.zero_extend(at.index), b.zero_extend(self.stride)));
        b.add(record, b.zero_extend(at.offset))
    }

    /// Whether so many bytes from `at` are in range, by table 56 of the ISA guide. Only the check of a raw buffer
    /// counts the scalar offset, which it takes from the size. Neither that nor the end of the bytes wraps: rocBLAS
    /// switches a lane off with an offset of -1.
    fn holds(&self, b: &Builder, at: Position, bytes: Value) -> Value {
        let fits = |size| b.and(b.ule(bytes, size), b.ule(at.offset, b.sub(size, bytes)));
        let raw_size = b.sub(self.records, b.umin(self.records, at.scalar_offset));
        let has_record = b.ult(at.index, self.records);
        let checks =
            [b.and(has_record, fits(self.stride)), has_record, b.ne(self.records, 0), fits(raw_size)];
        b.and(b.pick(self.check, &checks), self.is_bound)
    }
}

impl Lifter<'_, '_> {
    pub fn scalar_buffer_load(self) -> Result<()> {
        let (word, offset) = self.scalar_access();
        let (b, result) = (self.b, self.inst.results[0]);
        let descriptor = Descriptor::new(b, &self.words(self.inst.sources[0]));
        let size = b.mul(b.zero_extend(descriptor.records), b.zero_extend(b.umax(descriptor.stride, 1)));
        let load = |index: u32| {
            let offset = b.and(b.add(offset, 4 * index), -4);
            let holds = b.ult(offset, size);
            b.select(holds, b.guarded(holds, || b.load(word, b.add(descriptor.base, offset))[0]), 0)
        };
        self.write_words(result, &(0..result.data.registers()).map(load).collect::<Values>());
        Ok(())
    }

    /// Without a `kind` it is a formatted access.
    pub fn buffer(self, kind: Option<AccessKind>) -> Result<()> {
        let (b, inst) = (self.b, self.inst);
        let [ref data @ .., vector, descriptor, scalar] = inst.sources[..] else { return unsupported() };
        let is_formatted = kind.is_none();
        let kind = kind.unwrap_or(if data.is_empty() {
            AccessKind::Load(Part::Whole)
        } else {
            AccessKind::Store(Part::Whole)
        });
        let (words, parts) = (self.words(descriptor), self.words(vector));
        let descriptor = Descriptor::new(b, &words);
        // The guide adds a lane's number to its index, and AMD's simulator does not.
        let is_ambiguous = b.and(descriptor.adds_lane, inst.flags.has_index);
        let is_understood = b.and(descriptor.is_plain, b.not(is_ambiguous));
        b.trap_if(b.and(self.r.exec(), b.not(is_understood)), TrapReason::Guest);
        let own_offset = if inst.flags.has_offset { parts[parts.len() - 1] } else { b.word(0) };
        let at = Position {
            index: if inst.flags.has_index {
                parts[0]
            } else {
                b.select(descriptor.adds_lane, self.r.lane, 0)
            },
            offset: b.add(own_offset, inst.offset),
            scalar_offset: self.bits(scalar),
        };
        let address = descriptor.address(b, at);
        let holds = |bytes| b.and(descriptor.holds(b, at, bytes), is_understood);
        let checked = |bytes, access: &dyn Fn() -> Result<Values>| -> Result<Values> {
            let holds = holds(bytes);
            let found = b.guarded(b.and(self.r.exec(), holds), access)?;
            Ok(found.into_iter().map(|word| b.select(holds, word, 0)).collect())
        };
        let bytes = inst.row.data.bits / 8;
        let data = self.data(kind, data);
        let mut found = Values::new();
        if is_formatted {
            let (codec, order) = (
                TexelCodec::new(b, FORMAT.read(b, &words), &words),
                self.order(Space::Global, !data.is_empty()),
            );
            let is_valid = if data.is_empty() { codec.is_valid } else { codec.can_store() };
            b.trap_if(b.and(self.r.exec(), b.not(is_valid)), TrapReason::Guest);
            found = checked(codec.bytes, &|| {
                Ok(match inst.results.first() {
                    Some(result) => {
                        Values::from_slice(&codec.load(address, order)[..result.data.registers() as usize])
                    }
                    None => {
                        codec.store(
                            address,
                            order,
                            std::array::from_fn(|index| data.get(index).copied().unwrap_or(b.word(0))),
                        );
                        Values::new()
                    }
                })
            })?;
            // A channel that the descriptor sets to 1 is so out of range too.
            for (word, swizzle) in found.iter_mut().zip(SWIZZLE) {
                *word = b.select(b.eq(swizzle.read(b, &words), SWIZZLE_ONE), codec.one(), *word);
            }
        } else if let AccessKind::Atomic(atomic) = kind {
            found = checked(b.word(bytes), &|| self.atomic(atomic, Space::Global, address, &data))?;
        } else {
            // Each word has a check of its own.
            for word in 0..bytes.div_ceil(4) {
                let (bytes, data) =
                    (bytes.min(4), data.get(word as usize..=word as usize).unwrap_or_default());
                found.extend(checked(b.word(4 * word + bytes), &|| {
                    Ok(self.transfer(Space::Global, b.add(address, 4 * word), bytes, data))
                })?);
            }
        }
        self.finish_access(kind, &found);
        Ok(())
    }
}
