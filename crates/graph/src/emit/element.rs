//! One element of a node.

use super::Emitter;
use super::index::{Index, Place};
use crate::DataType;
use crate::node::{AxisMap, Combine, Fold, NodeId, Primitive};
use anywarp_ir::{TrapReason, Type, Value, Values};
use smallvec::{SmallVec, smallvec};

pub fn register_type(ty: DataType) -> Type {
    match ty {
        DataType::F16 | DataType::F32 => Type::F32,
        DataType::I64 => Type::I64,
        _ => Type::I32,
    }
}

impl Emitter<'_> {
    /// An `f16` is held as an `f32`, and a narrow integer is extended to a word.
    pub fn element(&mut self, id: NodeId, place: &[Index]) -> Value {
        let key = (id, Place::from(place));
        if let Some(&known) = self.scopes.iter().find_map(|scope| scope.elements.get(&key)) {
            return known;
        }
        let value = self.literal(id, place).unwrap_or_else(|| match self.is_in_memory(id) {
            true => self.load(id, place),
            false => self.compute(id, place),
        });
        self.scope().elements.insert(key, value);
        value
    }

    pub fn is_in_memory(&self, id: NodeId) -> bool {
        self.context.layouts.get(id).is_some_and(Option::is_some) && !self.own.contains(&id)
    }

    /// Where an element of a view or of a reshaped node lies in its operand.
    pub fn source_place(&mut self, id: NodeId, place: &[Index]) -> Place {
        let node = &self.context.nodes[id];
        let source = &self.context.nodes[node.operands[0]].shape;
        self.computed.insert(id);
        match &node.primitive {
            Primitive::View(maps) => {
                maps.iter().zip(source).map(|(map, &size)| self.mapped(map, place, size)).collect()
            }
            _ => self.reshaped(place, &node.shape, source),
        }
    }

    /// The place that an element of `indices` gives along an axis of `size`.
    fn gathered(&mut self, indices: NodeId, place: &[Index], size: i64, is_tested: bool) -> Index {
        let index = self.element(indices, place);
        if let Some(known) = self.scopes.iter().find_map(|scope| scope.indices.get(&(index, size))) {
            return known.clone();
        }
        let (b, is_signed) = (&self.b, self.context.nodes[indices].ty.is_signed());
        let counted =
            b.select(b.and(b.boolean(is_signed), b.slt(index, 0)), b.add(index, size as u64), index);
        let is_inside = b.ult(counted, size as u64);
        if is_tested {
            b.set_origin(Some(super::BAD_INDEX));
            b.trap_if(b.not(is_inside), TrapReason::Guest);
            b.set_origin(None);
        }
        let word = b.select(is_inside, b.split(counted)[0], 0);
        let found =
            b.as_constant(word).map_or_else(|| self.atom(word, size - 1), |known| (known as i64).into());
        self.scope().indices.insert((index, size), found.clone());
        found
    }

    fn compute(&mut self, id: NodeId, place: &[Index]) -> Value {
        let (nodes, node) = (self.context.nodes, &self.context.nodes[id]);
        let Some(&first) = node.operands.first() else { return self.word(&place[0]) };
        self.computed.insert(id);
        match &node.primitive {
            Primitive::Map(scalar) => {
                let operands: SmallVec<[Value; 3]> =
                    node.operands.iter().map(|&id| self.element(id, place)).collect();
                self.scalar(*scalar, node, &operands)
            }
            Primitive::Gather { axis, is_tested } => {
                let mut source = Place::from(place);
                source[*axis] = self.gathered(node.operands[1], place, nodes[first].shape[*axis], *is_tested);
                self.element(first, &source)
            }
            Primitive::Choose(axis, part) => {
                let is_inside =
                    self.likely_within(&(place[*axis].clone() - part.start), part.end - part.start);
                if let Some(is_inside) = self.b.as_constant(is_inside) {
                    return self.element(node.operands[usize::from(is_inside == 0)], place);
                }
                let [inside, outside] = [0, 1].map(|side| self.element(node.operands[side], place));
                self.b.select(is_inside, inside, outside)
            }
            Primitive::Reduce(combine, axes) => {
                let mut total = self.identity(*combine, node.ty);
                let sizes: Vec<i64> = axes.iter().map(|&axis| nodes[first].shape[axis]).collect();
                for item in 0..nodes.reduced_count(id) {
                    let mut source = Place::from(place);
                    axes.iter()
                        .zip(self.place_in(item.into(), &sizes))
                        .for_each(|(&axis, index)| source[axis] = index);
                    let Some(term) = self.term(id, *combine, &source) else { continue };
                    total = match term[..] {
                        [only] if item == 0 => only,
                        _ => self.combine(*combine, node.ty, total, &term),
                    };
                }
                total
            }
            _ => {
                let source = self.source_place(id, place);
                self.element(first, &source)
            }
        }
    }

    /// The operands of a reduction at one place, or `None` where they change nothing: a dot product starts
    /// at +0 and is never -0, so zero times a finite number leaves it as it is.
    fn term(&mut self, id: NodeId, combine: Combine, place: &[Index]) -> Option<SmallVec<[Value; 2]>> {
        let operands = &self.context.nodes[id].operands;
        let last = self.element(operands[operands.len() - 1], place);
        if combine != Combine::Dot {
            return Some(smallvec![last]);
        }
        let is_finite = self.context.bounds.get(operands[0]).is_some_and(|bounds| bounds.is_finite());
        (!is_finite || self.b.as_constant(last) != Some(0))
            .then(|| smallvec![self.element(operands[0], place), last])
    }

    fn mapped(&mut self, map: &AxisMap, place: &[Index], size: i64) -> Index {
        if size == 1 {
            return Index::default();
        }
        let dividend =
            Index::weighted(map.terms.iter().map(|&(axis, factor)| (&place[axis], factor))) + map.offset;
        let guess = match map.terms[..] {
            [(axis, factor)] => self.guess_quotient(&place[axis], factor, map),
            _ => None,
        };
        let index = guess.unwrap_or_else(|| self.divide(&dividend, map.divisor).0) + map.shift;
        let Some(fold) = map.fold else { return index };
        let is_inside = self.likely_within(&index, size);
        match fold {
            _ if self.b.as_constant(is_inside) == Some(1) => index,
            Fold::Clamp => self.clamp(&index, size - 1),
            Fold::Wrap => self.divide(&index, size).1,
            Fold::Reflect => {
                let phase = self.divide(&index, 2 * size - 2).1;
                self.mirror(&phase, 2 * size - 2)
            }
            Fold::Symmetric => {
                let phase = self.divide(&index, 2 * size).1;
                self.mirror(&phase, 2 * size - 1)
            }
        }
    }

    /// Only runs of axes that the two shapes cut differently are joined and divided.
    fn reshaped(&mut self, place: &[Index], shape: &[i64], source: &[i64]) -> Place {
        let (mut found, mut axes) = (Place::new(), place.iter().zip(shape));
        let (mut run, mut count) = (Index::default(), 1);
        for end in 1..=source.len() {
            let sizes = &source[found.len()..end];
            let wanted: i64 = sizes.iter().product();
            while count < wanted
                && let Some((index, &size)) = axes.next()
            {
                (run, count) = (if size == 1 { run } else { run * size + index.clone() }, count * size);
            }
            if count == wanted {
                let whole = self.rejoin(std::mem::take(&mut run));
                found.extend(self.place_in(whole, sizes));
                count = 1;
            }
        }
        found
    }

    pub fn register_type(&self, id: NodeId) -> Type {
        register_type(self.context.nodes[id].ty)
    }

    pub fn words_of(&self, value: Value) -> Values {
        self.b.split(self.b.bits_of(value))
    }

    /// An element of a node from its [words](Self::words_of).
    pub fn of_words(&self, id: NodeId, words: &[Value]) -> Value {
        let (bits, ty) = (self.b.join(words), self.register_type(id));
        if ty == Type::F32 { self.b.bitcast(ty, bits) } else { bits }
    }
}
