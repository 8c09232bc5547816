//! Two `f16` elements in one word, as a matrix unit takes them.

use crate::DataType;
use crate::emit::Emitter;
use crate::emit::index::{Index, Place};
use crate::node::{NodeId, Primitive};
use anywarp_ir::Value;

impl Emitter<'_> {
    /// An element that does not exist is 0.
    pub(super) fn halves(
        &mut self,
        id: NodeId,
        [(low, has_low), (high, has_high)]: [&(Place, Value); 2],
    ) -> Value {
        let word = self.pair(id, [low, high]);
        self.either_half([*has_low, *has_high], word, self.b.word(0))
    }

    fn either_half(&self, conditions: [Value; 2], then: Value, otherwise: Value) -> Value {
        let b = &self.b;
        let [low, high] = conditions.map(|condition| b.select(condition, then, otherwise));
        if conditions[0] == conditions[1] {
            low
        } else {
            b.or(b.and(low, 0xffffu32), b.and(high, 0xffff_0000u32))
        }
    }

    /// If the two lie side by side in memory, behind views and padding, their word is never taken apart.
    fn pair(&mut self, id: NodeId, places: [&[Index]; 2]) -> Value {
        let node = &self.context.nodes[id];
        let whole = match &node.primitive {
            _ if self.is_in_memory(id) => self.load_pair(id, places),
            Primitive::View(_) | Primitive::Reshape => {
                let [low, high] = places.map(|place| self.source_place(id, place));
                Some(self.pair(node.operands[0], [&low, &high]))
            }
            Primitive::Choose(axis, part) => {
                let are_inside = places
                    .map(|place| self.is_within(&(place[*axis].clone() - part.start), part.end - part.start));
                let [inside, outside] = [0, 1].map(|side| self.pair(node.operands[side], places));
                let same = if places[0][*axis] == places[1][*axis] { are_inside[0] } else { are_inside[1] };
                Some(self.either_half([are_inside[0], same], inside, outside))
            }
            _ => None,
        };
        whole.unwrap_or_else(|| {
            let [low, high] = places.map(|place| {
                let value = self.element(id, place);
                self.pack(DataType::F16, value)
            });
            self.b.or(low, self.b.shl(high, 16))
        })
    }
}
