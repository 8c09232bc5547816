//! Cuts a function into *segments* at its calls, and gives a place in the frame to each value that passes between two.
//!
//! A segment starts at the entry, after a call, or where paths from different segments join. So it has one entry, its *head*,
//! and a loop with no call in it lies within one segment.

use anywarp_ir::analysis::{Cfg, Dominators};
use anywarp_ir::*;
use fixedbitset::FixedBitSet;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

/// Of the expression of a value that a segment computes again.
const MAX_RECOMPUTED_DEPTH: u32 = 4;

pub struct Segments {
    /// The blocks, each after its head.
    pub order: Vec<Block>,
    pub heads: SecondaryMap<Block, Block>,
    /// The call before each head that follows one.
    pub calls: FxHashMap<Block, Inst>,
    /// What each segment uses and does not compute. That includes the parameters of its head.
    pub imports: SecondaryMap<Block, BTreeSet<Value>>,
    /// The first word in the frame of each value that is kept there.
    pub places: SecondaryMap<Value, Option<u32>>,
    pub frame_words: u32,
}

/// Whether the value depends only on the thread and the launch, so that it needs no place.
fn is_recomputable(function: &Function, value: Value, depth: u32) -> bool {
    let Some(inst) = function.producer(value) else { return function.is_literal(value) };
    let is_fixed = inst.op.effect() == Effect::Pure || inst.op.space() == Some(Space::Constant);
    let has_fixed_operands =
        || inst.operands.iter().all(|&operand| is_recomputable(function, operand, depth - 1));
    depth > 0 && is_fixed && inst.guard.is_none() && has_fixed_operands()
}

pub fn words(ty: Type) -> u32 {
    ty.container().bits() / 32
}

/// Makes each call but the `tail_calls` the end of a block. Gives the blocks that follow them.
fn split_at_calls(function: &mut Function, tail_calls: &FxHashSet<Inst>) -> FxHashMap<Block, Inst> {
    let mut calls = FxHashMap::default();
    for block in Cfg::reachable(function) {
        for (index, inst) in function.blocks[block].insts.clone().into_iter().enumerate().rev() {
            if function.insts[inst].op.is_call() && !tail_calls.contains(&inst) {
                let rest = function.split_block(block, index + 1);
                function.blocks[block].terminator = Terminator::Jump(rest.into());
                calls.insert(rest, inst);
            }
        }
    }
    calls
}

/// The joins are the iterated dominance frontier of the calls, as for a variable that each call sets.
fn find_heads(cfg: &Cfg, after_calls: impl Iterator<Item = Block>) -> SecondaryMap<Block, Block> {
    let dominators = Dominators::new(cfg);
    let frontiers = dominators.frontiers(cfg);
    let mut is_head = SecondaryMap::<Block, bool>::new();
    let mut pending: Vec<Block> = after_calls.chain([cfg.order[0]]).collect();
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut is_head[block], true) {
            pending.extend(&frontiers[block]);
        }
    }
    let mut heads = SecondaryMap::with_default(cfg.order[0]);
    for &block in &cfg.order {
        heads[block] = if is_head[block] { block } else { heads[dominators.parent(block)] };
    }
    heads
}

impl Segments {
    /// The function's entry has no predecessor.
    pub fn new(function: &mut Function, tail_calls: &FxHashSet<Inst>) -> Self {
        let calls = split_at_calls(function, tail_calls);
        let cfg = Cfg::new(function);
        let mut segments = Segments {
            order: cfg.order.clone(),
            heads: find_heads(&cfg, calls.keys().copied()),
            calls,
            imports: SecondaryMap::new(),
            places: SecondaryMap::new(),
            frame_words: 0,
        };
        let homes = segments.homes(function);
        segments.find_imports(function, &homes);
        let ranges = segments.live_ranges(function, &cfg, &homes);
        segments.allocate(function, &ranges);
        segments
    }

    pub fn is_head(&self, block: Block) -> bool {
        self.heads[block] == block
    }

    /// The segment in which each value comes to be.
    fn homes(&self, function: &Function) -> SecondaryMap<Value, Block> {
        let mut homes = SecondaryMap::with_default(function.entry);
        for &block in &self.order {
            function.definitions(block).for_each(|value| homes[value] = self.heads[block]);
        }
        for (&after, &call) in &self.calls {
            function.insts[call].results.iter().for_each(|&result| homes[result] = after);
        }
        homes
    }

    fn find_imports(&mut self, function: &Function, homes: &SecondaryMap<Value, Block>) {
        for &block in &self.order {
            let head = self.heads[block];
            let is_import = |&value: &Value| {
                let is_own = homes[value] == head && function.definition(value) != Definition::Param(head);
                !is_own && !function.is_literal(value)
            };
            self.imports[head].extend(function.uses(block).filter(is_import));
        }
    }

    /// For each value that needs a place, the segments at whose end the place must hold it.
    fn live_ranges(
        &self,
        function: &Function,
        cfg: &Cfg,
        homes: &SecondaryMap<Value, Block>,
    ) -> BTreeMap<Value, BTreeSet<Block>> {
        let earlier = |head: Block| cfg.predecessors[head].iter().map(|&from| self.heads[from]);
        let mut importers = BTreeMap::<Value, Vec<Block>>::new();
        for (head, imports) in self.imports.iter() {
            let kept =
                imports.iter().filter(|&&value| !is_recomputable(function, value, MAX_RECOMPUTED_DEPTH));
            kept.for_each(|&value| importers.entry(value).or_default().push(head));
        }
        let range_of = |(value, mut pending): (Value, Vec<Block>)| {
            let home = homes[value];
            let mut range = BTreeSet::new();
            while let Some(head) = pending.pop() {
                if head != home {
                    pending.extend(earlier(head).filter(|&from| range.insert(from)));
                }
            }
            if function.definition(value) == Definition::Param(home) {
                range.extend(earlier(home));
            }
            (value, range)
        };
        importers.into_iter().map(range_of).collect()
    }

    /// A parameter and its argument get one place where they can, which spares the copy.
    fn allocate(&mut self, function: &Function, ranges: &BTreeMap<Value, BTreeSet<Block>>) {
        let mut partners = SecondaryMap::<Value, Vec<Value>>::new();
        let edges = self.order.iter().flat_map(|&block| function.blocks[block].terminator.edges());
        for edge in edges.filter(|edge| self.is_head(edge.target)) {
            for (&param, &argument) in function.blocks[edge.target].params.iter().zip(&edge.args) {
                partners[param].push(argument);
                partners[argument].push(param);
            }
        }
        let mut taken = SecondaryMap::<Block, FixedBitSet>::new();
        for &first in ranges.keys() {
            let mut pending = vec![first];
            while let Some(value) = pending.pop() {
                let (None, Some(range)) = (self.places[value], ranges.get(&value)) else { continue };
                let size = words(function.type_of(value));
                let mut in_use = FixedBitSet::new();
                range.iter().for_each(|&head| in_use.union_with(&taken[head]));
                let is_free =
                    |&place: &u32| (place..place + size).all(|word| !in_use.contains(word as usize));
                let wanted = partners[value].iter().filter_map(|&partner| self.places[partner]);
                let place = wanted.chain(0..self.frame_words).find(is_free).unwrap_or(self.frame_words);
                for &head in range {
                    (place..place + size).for_each(|word| taken[head].grow_and_insert(word as usize));
                }
                self.places[value] = Some(place);
                self.frame_words = self.frame_words.max(place + size);
                pending.extend(&partners[value]);
            }
        }
    }
}
