//! Variables, loads, stores and copies.

use super::bits::Bits;
use super::pointer::{Pointer, Target};
use super::*;
use crate::provenance::Placed;
use anywarp_ir::{Access, MAX_LOCAL_BYTES, Order, Size, Space};
use rspirv::spirv::{MemoryAccess, StorageClass};
use std::ops::Range;

/// A longer copy is a loop.
const MAX_UNROLLED_PIECES: u64 = 64;

/// The accesses that cover `bytes`, each with its offset.
fn pieces(pointer: Pointer, space: Space, bytes: Range<u32>) -> impl Iterator<Item = (u32, Access)> {
    let mut offset = bytes.start;
    std::iter::from_fn(move || {
        let (fitting, known) = (
            bytes.end.checked_sub(offset)?.checked_ilog2()?.min(4),
            (offset | pointer.alignment).trailing_zeros(),
        );
        let size = Size::ALL
            [if pointer.may_be_wide && fitting >= 2 { fitting } else { fitting.min(known) } as usize];
        let access = Access { unaligned: size as u32 > known, ..Access::new(space, size, pointer.order) };
        offset += size.bytes();
        Some((offset - size.bytes(), access))
    })
}

/// The bytes that the slots cover, in runs without a gap.
fn runs(slots: &[(u32, Slot)]) -> Vec<Range<u32>> {
    let mut runs: Vec<Range<u32>> = Vec::new();
    for &(offset, slot) in slots.iter().filter(|(_, slot)| *slot != Slot::Tag) {
        let end = offset + slot.bits().div_ceil(8);
        match runs.last_mut() {
            Some(last) if last.end == offset => last.end = end,
            _ => runs.push(offset..end),
        }
    }
    runs
}

/// `pointer` with the memory operands from `index` on, and the index after them.
fn with_operands(pointer: Pointer, inst: Instruction, index: usize) -> Result<(Pointer, usize)> {
    let flags = MemoryAccess::from_bits_retain(inst.word(index).unwrap_or(0));
    let order = if flags.contains(MemoryAccess::VOLATILE) { Order::Coherent } else { pointer.order };
    Ok(match flags.contains(MemoryAccess::ALIGNED) {
        true => (Pointer { order, ..pointer.aligned(inst.word(index + 1)?.max(1).into()) }, index + 2),
        false => (Pointer { order, ..pointer }, index + 1),
    })
}

impl<'m, 'a, 'f> Lifter<'m, 'a, 'f> {
    pub(super) fn allocate_local(&mut self, size: u64, alignment: u64) -> Result<u32> {
        let start = u64::from(self.local_top).next_multiple_of(alignment.max(4));
        if start + size > MAX_LOCAL_BYTES.into() {
            return Err(Error::limit(format!(
                "a thread has at most {MAX_LOCAL_BYTES} bytes of private memory"
            )));
        }
        self.local_top = ((start + size) as u32).next_multiple_of(4);
        Ok(start as u32)
    }

    pub(super) fn note_place(&mut self, id: Id, space: Space, start: u32, size: u64) {
        self.shared.placed.push(Placed { id, space, bytes: start..start + size as u32 });
    }

    pub(super) fn variable(&mut self, inst: Instruction<'m>) -> Lifted {
        let (class, ty) = self.module.pointee(self.result_type(inst)?)?;
        require(class == StorageClass::Function)?;
        let initial = inst.id(1).is_ok().then(|| self.operand(inst, 1)).transpose()?;
        if self.frame.cells.contains_key(&inst.result) {
            return initial.map_or(Ok(()), |value| self.set_cell(inst.result, value)).map(|()| None);
        }
        let alignment = self.module.alignment(inst.result, ty);
        let start = self.allocate_local(ty.size, alignment)?;
        self.note_place(inst.result, Space::Local, start, ty.size);
        let address = self.b.word(start);
        if let Some(value) = initial {
            self.store(Pointer::new(Space::Local, address, alignment), &value.ty.slots()?, &value.parts);
        }
        Ok(Some(one(address)))
    }

    fn set_cell(&mut self, id: Id, value: Typed) -> Result<()> {
        let (ty, variables) = self.frame.cells[&id].clone();
        variables
            .into_iter()
            .zip(self.typed(ty, value.parts)?.parts)
            .for_each(|(variable, part)| self.b.set(variable, part));
        Ok(())
    }

    pub(super) fn memory(&mut self, inst: Instruction<'m>) -> Lifted {
        match inst.op {
            Op::Load => {
                let id = inst.id(0)?;
                if let Some((_, variables)) = self.frame.cells.get(&id) {
                    return Ok(Some(variables.iter().map(|&variable| self.b.get(variable)).collect()));
                }
                if let Some(parts) = self.builtin(id, self.result_type(inst)?)? {
                    return Ok(Some(parts));
                }
                let (pointer, _) = with_operands(self.pointer_operand(inst, 0)?.0, inst, 1)?;
                return Ok(Some(self.load(pointer, &self.result_type(inst)?.slots()?)));
            }
            Op::Store if self.frame.cells.contains_key(&inst.id(0)?) => {
                let value = self.operand(inst, 1)?;
                self.set_cell(inst.id(0)?, value)?
            }
            Op::Store => {
                let ((pointer, _), value) =
                    (with_operands(self.pointer_operand(inst, 0)?.0, inst, 2)?, self.operand(inst, 1)?);
                self.store(pointer, &value.ty.slots()?, &value.parts)
            }
            Op::CopyMemory | Op::CopyMemorySized => {
                let ((to, ty), (from, _)) = (self.pointer_operand(inst, 0)?, self.pointer_operand(inst, 1)?);
                let (size, first) = match inst.op {
                    Op::CopyMemory => (self.b.constant(Type::I64, ty.size), 2),
                    _ => (self.index(inst, 2, Type::I64)?, 3),
                };
                // One set of operands serves both.
                let (to, second) = with_operands(to, inst, first)?;
                let (from, _) =
                    with_operands(from, inst, if second < inst.operands.len() { second } else { first })?;
                self.copy(to, from, size)
            }
            _ => return Ok(None),
        }
        Ok(Some(Values::new()))
    }

    pub(super) fn load(&self, pointer: Pointer, slots: &[(u32, Slot)]) -> Values {
        let mut bits = Bits::new(self.b);
        runs(slots).into_iter().for_each(|run| self.read(pointer, run, &mut bits));
        bits.unpack(slots, 8)
    }

    pub(super) fn store(&self, pointer: Pointer, slots: &[(u32, Slot)], parts: &[Value]) {
        let bits = Bits::pack(self.b, slots, 8, parts);
        runs(slots).into_iter().for_each(|run| self.write(pointer, run, &bits));
    }

    fn read(&self, pointer: Pointer, bytes: Range<u32>, bits: &mut Bits) {
        let b = self.b;
        let words = |(offset, access): (u32, Access)| {
            (offset..offset + access.size.bytes())
                .step_by(4)
                .map(move |start| (start, access.size.bytes().min(4)))
        };
        let loaded = pointer.access(b, |space, address| {
            let fixed = |(start, count)| {
                let offset = self.variable_offset(address)?.checked_add(u64::from(start))?;
                self.module.fixed_bytes(offset, count).map(|word| b.word(word))
            };
            let load = |piece @ (offset, access)| {
                words(piece)
                    .map(fixed)
                    .collect::<Option<Values>>()
                    .unwrap_or_else(|| b.load(access, b.add(address, offset)))
            };
            pieces(pointer, space, bytes.clone()).flat_map(load).collect()
        });
        let places = pieces(pointer, Space::Global, bytes.clone()).flat_map(words);
        places.zip(loaded).for_each(|((start, count), word)| bits.push(8 * start, 8 * count, word));
    }

    pub(super) fn write(&self, pointer: Pointer, bytes: Range<u32>, bits: &Bits) {
        let b = self.b;
        let pointer = if pointer.order == Order::ReadOnly {
            Pointer { order: Order::Plain, ..pointer }
        } else {
            pointer
        };
        pointer.access(b, |space, address| {
            for (offset, access) in pieces(pointer, space, bytes.clone()) {
                let word = |index| bits.integer(8 * offset + 32 * index, (8 * access.size.bytes()).min(32));
                b.store(
                    access,
                    b.add(address, offset),
                    &(0..access.size.words() as u32).map(word).collect::<Values>()[..],
                );
            }
            Values::new()
        });
    }

    /// As aligned as its address plainly is.
    fn sharpened(&self, pointer: Pointer) -> Pointer {
        let known = match pointer.target {
            Target::In(Space::Global) => self.variable_offset(pointer.address),
            _ => Some(self.b.known(pointer.address).possible),
        };
        Pointer { alignment: pointer.aligned(known.unwrap_or(1)).alignment.max(pointer.alignment), ..pointer }
    }

    pub(super) fn copy_bytes(&self, to: Pointer, from: Pointer, count: u32) {
        let mut bits = Bits::new(self.b);
        self.read(from, 0..count, &mut bits);
        self.write(to, 0..count, &bits);
    }

    /// `size` is an `i64`.
    pub(super) fn copy(&self, to: Pointer, from: Pointer, size: Value) {
        let (b, [to, from]) = (self.b, [to, from].map(|pointer| self.sharpened(pointer)));
        let alignment = to.alignment.min(from.alignment);
        if let Some(size) =
            b.as_constant(size).filter(|&size| size <= MAX_UNROLLED_PIECES * u64::from(alignment))
        {
            return self.copy_bytes(to, from, size as u32);
        }
        let step = alignment.min(to.aligned(b.known(size).possible).alignment);
        let count = b.shr(size, step.ilog2());
        b.repeat_while(
            [b.constant(Type::I64, 0)],
            |[index]| b.ult(index, count),
            |[index]| {
                let [to, from] = [to, from].map(|pointer| pointer.advanced(b, index, step.into()));
                self.copy_bytes(to, from, step);
                [b.add(index, 1)]
            },
        );
    }
}
