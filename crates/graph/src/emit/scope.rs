//! Branches and loops, and what has been computed inside each.

use super::Emitter;
use super::index::{Index, Place};
use crate::node::NodeId;
use anywarp_ir::{Block, Builder, Edge, Type, Value, Values};
use rustc_hash::FxHashMap;

pub struct Scope {
    /// While an inner scope is open, the block that leads into it.
    tail: Block,
    pub elements: FxHashMap<(NodeId, Place), Value>,
    /// The place that an index of a gather stands for, by the size of its axis.
    pub indices: FxHashMap<(Value, i64), Index>,
    /// By a buffer, an offset and a size.
    pub loads: FxHashMap<(NodeId, Index, i64), Values>,
}

impl Scope {
    pub fn new(tail: Block) -> Self {
        Scope {
            tail,
            elements: FxHashMap::default(),
            indices: FxHashMap::default(),
            loads: FxHashMap::default(),
        }
    }
}

impl Emitter<'_> {
    pub fn depth(&self) -> usize {
        self.scopes.len() - 1
    }

    pub fn scope(&mut self) -> &mut Scope {
        let depth = self.depth();
        &mut self.scopes[depth]
    }

    /// Builds pure code in an outer scope, ahead of the ones inside it.
    pub fn at_depth<R>(&self, depth: usize, build: impl FnOnce(&Builder) -> R) -> R {
        let current = self.b.block();
        self.b.switch_to(if depth == self.depth() { current } else { self.scopes[depth].tail });
        let result = build(&self.b);
        self.b.switch_to(current);
        result
    }

    /// Builds `body` from `first` on. The caller ends both the block that it left and the last one.
    fn inside<R>(&mut self, first: Block, body: impl FnOnce(&mut Self) -> R) -> R {
        self.scope().tail = self.b.block();
        self.scopes.push(Scope::new(first));
        self.b.switch_to(first);
        let result = body(self);
        self.scopes.pop();
        result
    }

    /// Runs `body` if the condition that it gives holds. That must belong to an outer scope.
    pub fn provided(&mut self, body: impl FnOnce(&mut Self) -> Value) {
        let (before, [first, after]) = (self.b.block(), [(); 2].map(|()| self.b.new_block()));
        let condition = self.inside(first, body);
        self.b.jump(after);
        self.b.switch_to(before);
        self.b.branch(condition, first, after);
        self.b.switch_to(after);
    }

    pub fn when(&mut self, condition: Value, body: impl FnOnce(&mut Self)) {
        match self.b.as_constant(condition) {
            Some(0) => {}
            Some(_) => body(self),
            None => self.provided(|this| {
                body(this);
                condition
            }),
        }
    }

    /// Runs `body` for each index from 0 to `count - 1`.
    pub fn repeat(&mut self, count: i64, body: impl FnOnce(&mut Self, Index)) {
        match count {
            1 => body(self, Index::default()),
            _ => self.repeat_up_to(self.b.word(count as u32), count, body),
        }
    }

    /// `count` is from 1 to `most`.
    pub fn repeat_up_to(&mut self, count: Value, most: i64, body: impl FnOnce(&mut Self, Index)) {
        let [each, after] = [(); 2].map(|()| self.b.new_block());
        let trip = self.b.add_param(each, Type::I32);
        self.b.jump(Edge::new(each, [self.b.word(0)]));
        self.inside(each, |this| {
            let index = this.atom(trip, most - 1);
            body(this, index);
        });
        let next = self.b.add(trip, 1);
        self.b.branch(self.b.ult(next, count), Edge::new(each, [next]), after);
        self.b.switch_to(after);
    }

    /// Runs `body` if `place` is inside `shape`, and gives it the place with the ranges that it then has.
    pub fn when_inside(&mut self, place: &[Index], shape: &[i64], body: impl FnOnce(&mut Self, Place)) {
        let tests = place.iter().zip(shape).map(|(index, &size)| self.is_within(index, size));
        let is_inside = tests.fold(self.b.boolean(true), |all, test| self.b.and(all, test));
        self.when(is_inside, |this| {
            let narrowed = place.iter().zip(shape).map(|(index, &size)| match this.range(index) {
                [(0..), most] if most < size => index.clone(),
                _ => this.atom(this.word(index), size - 1),
            });
            let place = narrowed.collect();
            body(this, place)
        });
    }
}
