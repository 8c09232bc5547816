//! Loads and stores, as wide as alignment allows.

use super::Emitter;
use super::index::{Index, Place};
use crate::DataType;
use crate::node::{Layout, NodeId, Primitive};
use anywarp_ir::*;
use std::collections::BTreeMap;

const WORD_BYTES: i64 = 4;

pub fn access(space: Space, bytes: i64, order: Order) -> Access {
    Access::new(space, Size::ALL[bytes.ilog2() as usize], order)
}

/// The greatest power of two up to `most` that divides each number.
fn alignment(most: i64, numbers: impl IntoIterator<Item = i64>) -> i64 {
    1 << numbers.into_iter().fold(most, |all, number| all | number).trailing_zeros()
}

impl<'a> Emitter<'a> {
    /// Slot 0 is the launch's word.
    pub fn argument(&self, slot: usize) -> Values {
        let word = access(Space::Constant, WORD_BYTES, Order::ReadOnly);
        self.at_depth(0, |b| b.in_pieces(word, 8, b.constant(Type::I64, 8 * slot as u64), &[]))
    }

    /// The offset of an element, and what its variable part is aligned to.
    fn offset(&self, id: NodeId, place: &[Index]) -> (Index, i64, i64) {
        let node = &self.context.nodes[id];
        let dense = || Layout::dense(node.ty, &node.shape);
        let layout = self.context.layouts.get(id).cloned().flatten().unwrap_or_else(dense);
        let strides =
            layout.strides.iter().zip(&node.shape).map(|(&stride, &size)| if size == 1 { 0 } else { stride });
        let offset = self.rejoin(Index::weighted(place.iter().zip(strides)));
        let aligned = alignment(layout.alignment, offset.terms.iter().map(|term| term.1));
        (offset, aligned, layout.length)
    }

    fn address(&mut self, id: NodeId, offset: &Index) -> Value {
        let slot = self.buffers.iter().position(|&other| other == id).unwrap_or_else(|| {
            self.buffers.push(id);
            self.buffers.len() - 1
        });
        let (variable, base) = (offset.variable_part(), self.argument(1 + slot));
        let [least, most] = self.range(&variable);
        let is_narrow = most - least <= u32::MAX.into();
        let distance = self.number(&(variable - least), if is_narrow { Type::I32 } else { Type::I64 });
        let b = &self.b;
        let start = b.add(b.join(&base), if is_narrow { b.zero_extend(distance) } else { distance });
        b.add(start, (least + offset.constant) as u64)
    }

    /// An element of a constant, if its place is known.
    pub fn literal(&self, id: NodeId, place: &[Index]) -> Option<Value> {
        let node = &self.context.nodes[id];
        let Primitive::Constant(bytes) = &node.primitive else { return None };
        let start = usize::try_from(self.offset(id, place).0.as_constant()?).ok()?;
        let element = bytes.get(start..start + node.ty.bytes())?;
        let bits = element.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        Some(self.unpack(node.ty, &self.b.split(self.b.constant(Type::I64, bits)), 0))
    }

    pub fn load(&mut self, id: NodeId, place: &[Index]) -> Value {
        let (words, within) = self.load_around(id, place);
        self.unpack(
            self.context.nodes[id].ty,
            &words[(within / WORD_BYTES) as usize..],
            8 * (within % WORD_BYTES) as u32,
        )
    }

    /// The word that two 16-bit elements fill, if they do.
    pub fn load_pair(&mut self, id: NodeId, places: [&[Index]; 2]) -> Option<Value> {
        let [(low, aligned, _), (high, ..)] = places.map(|place| self.offset(id, place));
        if alignment(aligned, [low.constant]) < WORD_BYTES || high != low + WORD_BYTES / 2 {
            return None;
        }
        let [(words, within), (_, next)] = places.map(|place| self.load_around(id, place));
        (next > within).then(|| words[(within / WORD_BYTES) as usize])
    }

    /// Loads the whole aligned piece around an element, which its neighbours then share. Also gives the element's offset in it.
    fn load_around(&mut self, id: NodeId, place: &[Index]) -> (Values, i64) {
        let (node, (offset, aligned, length)) = (&self.context.nodes[id], self.offset(id, place));
        let pixel = node.shape.last().filter(|&&size| size <= crate::target::MOST_CHANNELS).unwrap_or(&1);
        let wanted = self
            .context
            .target
            .load_bytes
            .max((*pixel as u64 * node.ty.bytes() as u64).next_power_of_two() as i64)
            .min(Layout::MOST_ALIGNMENT);
        let (mut bytes, last) = (aligned.min(wanted), self.range(&offset)[1].min(length - 1));
        while bytes > node.ty.bytes() as i64 && last - last.rem_euclid(bytes) + bytes > length {
            bytes /= 2;
        }
        let within = offset.constant.rem_euclid(bytes);
        let key = (id, offset - within, bytes);
        let words =
            self.scopes.iter().find_map(|scope| scope.loads.get(&key)).cloned().unwrap_or_else(|| {
                let address = self.address(id, &key.1);
                let words = self.b.load(access(Space::Global, bytes, Order::ReadOnly), address);
                self.scope().loads.insert(key, words.clone());
                words
            });
        (words, within)
    }

    fn unpack(&self, ty: DataType, words: &[Value], first_bit: u32) -> Value {
        let (b, word) = (&self.b, words[0]);
        if ty == DataType::I64 {
            return b.join(&words[..2]);
        }
        let field = b.field(word, first_bit, 8 * ty.bytes() as u32, super::scalar::signedness(ty));
        match ty {
            DataType::Bool => b.bit(b.ne(field, 0)),
            DataType::F16 => b.resize(Type::F32, b.bitcast(Type::F16, b.shr(word, first_bit))),
            DataType::F32 => b.bitcast(Type::F32, word),
            _ => field,
        }
    }

    /// Its bits in memory, extended with zeros.
    pub fn pack(&self, ty: DataType, value: Value) -> Value {
        let b = &self.b;
        if ty == DataType::I64 {
            return value;
        }
        let bits = b.bits_of(if ty == DataType::F16 { b.resize(Type::F16, value) } else { value });
        b.field(bits, 0, 8 * ty.bytes() as u32, Signedness::Unsigned)
    }

    /// Joins elements that fill an aligned piece into one store.
    pub fn store<'p>(&mut self, id: NodeId, elements: impl IntoIterator<Item = (&'p Place, Value)>) {
        let ty = self.context.nodes[id].ty;
        let (size, mut pending) = (ty.bytes() as i64, BTreeMap::new());
        for (place, value) in elements {
            let (offset, aligned, _) = self.offset(id, place);
            pending.insert(offset, (self.pack(ty, value), aligned));
        }
        while let Some((start, &(_, aligned))) = pending.first_key_value() {
            let (start, mut bytes) = (start.clone(), alignment(aligned, [start.constant]));
            let steps = |bytes: i64| (0..bytes).step_by(size as usize);
            while !steps(bytes).all(|step| pending.contains_key(&(start.clone() + step))) {
                bytes /= 2;
            }
            let (address, b) = (self.address(id, &start), &self.b);
            let mut words = vec![b.word(0); (bytes as usize).div_ceil(WORD_BYTES as usize)];
            for (step, (bits, _)) in
                steps(bytes).filter_map(|step| Some((step, pending.remove(&(start.clone() + step))?)))
            {
                for (word, bits) in words[(step / WORD_BYTES) as usize..].iter_mut().zip(b.split(bits)) {
                    *word = b.or(*word, b.shl(bits, 8 * (step % WORD_BYTES) as u32));
                }
            }
            b.store(access(Space::Global, bytes, Order::Plain), address, &words[..]);
        }
    }
}
