//! Accesses through a buffer's descriptor. One that is out of range reads 0 and writes nothing.

use super::{Lifter, refuse};
use anywarp_ir::sampler::{TexelCodec, buffer_field::*};
use anywarp_ir::*;

struct Descriptor {
    base: Value,
    stride: Value,
    records: Value,
    is_swizzled: Value,
    adds_lane: Value,
    /// Which of four ways its range is checked in.
    check: Value,
}

impl Descriptor {
    fn new(b: &Builder, words: &[Value]) -> Self {
        Descriptor {
            base: ADDRESS.read(b, words),
            stride: STRIDE.read(b, words),
            is_swizzled: b.ne(SWIZZLING.read(b, words), 0),
            records: RECORDS.read(b, words),
            adds_lane: b.ne(ADDS_LANE.read(b, words), 0),
            check: RANGE_CHECK.read(b, words),
        }
    }

    fn holds(&self, b: &Builder, index: Value, offset: Value, bytes: Value) -> Value {
        let fits = |size| b.and(b.ule(bytes, size), b.ule(offset, b.sub(size, bytes)));
        let has_record = b.ult(index, self.records);
        let checks = [b.and(has_record, fits(self.stride)), has_record, b.ne(self.records, 0)];
        (0u32..).zip(checks).fold(fits(self.records), |found, (number, holds)| {
            b.select(b.eq(self.check, number), holds, found)
        })
    }
}

impl Lifter<'_, '_> {
    /// `offset` is an `i64`.
    pub fn scalar_buffer_load(self, word: Access, offset: Value) {
        let (b, result) = (self.b, self.inst.results[0]);
        let descriptor = Descriptor::new(b, &self.words(self.inst.sources[0]));
        let size = b.mul(b.zero_extend(descriptor.records), b.zero_extend(b.umax(descriptor.stride, 1)));
        let load = |index: u32| {
            let offset = b.and(b.add(offset, 4 * index), -4);
            let holds = b.ult(offset, size);
            b.select(holds, b.guarded(holds, || b.load(word, b.add(descriptor.base, offset))[0]), 0)
        };
        self.write_words(result, &(0..result.data.registers()).map(load).collect::<Values>());
    }

    pub fn buffer(self) -> Result<()> {
        let (b, inst, stem) = (self.b, self.inst, self.inst.stem());
        let [.., vector, descriptor, scalar] = inst.sources[..] else {
            b.fence(if stem == "gl1_inv" { Scope::Device } else { Scope::Workgroup });
            return Ok(());
        };
        if stem.contains("format") && stem.contains("d16") || stem.contains("lds") {
            return refuse("buffer accesses that convert to 16 bits or fill LDS are not supported");
        }
        let (words, parts) = (self.words(descriptor), self.words(vector));
        let descriptor = Descriptor::new(b, &words);
        self.context.fail_if(b.and(self.r.exec(), descriptor.is_swizzled), self.address);
        let part = |is_there: bool, index: usize| if is_there { parts[index] } else { b.word(0) };
        let index = b.add(part(inst.flags.has_index, 0), b.select(descriptor.adds_lane, self.r.lane, 0));
        let offset = b.add(part(inst.flags.has_offset, parts.len() - 1), inst.offset);
        // The scalar offset is left out of the check.
        let record = b.add(
            b.add(descriptor.base, b.zero_extend(self.bits(scalar))),
            b.zero_extend(b.mul(index, descriptor.stride)),
        );
        let checked = |offset, bytes, access: &dyn Fn(Value) -> Result<Values>| -> Result<Values> {
            let holds = b.and(descriptor.holds(b, index, offset, bytes), b.not(descriptor.is_swizzled));
            let found =
                b.guarded(b.and(self.r.exec(), holds), || access(b.add(record, b.zero_extend(offset))))?;
            Ok(found.into_iter().map(|word| b.select(holds, word, 0)).collect())
        };
        let (bytes, data, mut found) = (inst.row.data.bits / 8, self.stored(0), Values::new());
        if stem.contains("format") {
            let (codec, order) = (
                TexelCodec::new(b, FORMAT.read(b, &words), &words),
                self.order(Space::Global, !data.is_empty()),
            );
            let is_valid = if data.is_empty() { codec.is_valid } else { codec.can_store() };
            self.context.fail_if(b.and(self.r.exec(), b.not(is_valid)), self.address);
            found = checked(offset, codec.bytes, &|address| {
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
        } else if let Some(name) = stem.strip_prefix("atomic_") {
            found = checked(offset, b.word(bytes), &|address| {
                self.atomic(name, Space::Global, address, &self.words(inst.sources[0]))
            })?;
        } else {
            // Each word has a check of its own.
            for word in 0..bytes.div_ceil(4) {
                let (bytes, data) =
                    (bytes.min(4), data.get(word as usize..=word as usize).unwrap_or_default());
                found.extend(checked(b.add(offset, 4 * word), b.word(bytes), &|address| {
                    Ok(self.transfer(Space::Global, address, bytes, data))
                })?);
            }
        }
        self.finish_access(&found);
        Ok(())
    }
}
