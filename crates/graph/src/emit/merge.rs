//! One pass of a merge sort. Each key finds its new place by a binary search of the other run.
//!
//! The length of a run is an argument, so that all passes are one kernel.

use super::Emitter;
use crate::node::{NodeId, Primitive};
use anywarp_ir::Type;

impl Emitter<'_> {
    pub fn merge(&mut self, id: NodeId) {
        let node = &self.context.nodes[id];
        let Primitive::Merge(axis, run) = node.primitive else { return };
        let (keys, size) = (node.operands[0], node.shape[axis]);
        self.word = run as u32;
        let run = self.argument(0)[0];
        self.for_each_item(&node.shape, None, |this, place| {
            let moved = |this: &mut Self, index| {
                let mut moved = place.clone();
                moved[axis] = this.atom(index, size - 1);
                moved
            };
            let (key, own) = (this.element(keys, &place), this.word(&place[axis]));
            let b = &this.b;
            let other = b.xor(b.and(own, b.sub(0, run)), run);
            let (earlier, steps) = (b.new_variable(Type::I32), b.add(b.highest_bit(run), 1));
            b.set(earlier, 0);
            this.repeat_up_to(steps, 32, |this, step| {
                let b = &this.b;
                let count = b.add(b.get(earlier), b.shr(run, this.word(&step)));
                let last = b.add(other, b.sub(count, 1));
                let exists = b.and(b.ule(count, run), b.ult(last, size as u32));
                let place = moved(this, b.umin(last, size as u32 - 1));
                let (found, b) = (this.element(keys, &place), &this.b);
                // Of equal keys, those of the first run go first.
                let precedes = b.select(b.ult(other, own), b.ule(found, key), b.ult(found, key));
                b.set(earlier, b.select(b.and(exists, precedes), count, b.get(earlier)));
            });
            let b = &this.b;
            let place = moved(this, b.add(b.and(own, b.not(run)), b.get(earlier)));
            this.store(id, [(&place, key)]);
        });
    }
}
