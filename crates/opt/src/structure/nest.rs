//! Lays a graph whose loops are in shape out as nested regions of new blocks.
//!
//! A block is placed in the innermost region that holds all the edges to it. If lanes bound for
//! other blocks pass there too, it is wrapped in an `if` on a flag that those edges set.

use super::shape_loops::Shape;
use anywarp_ir::analysis::{Cfg, Node, Region};
use anywarp_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// Deeper code is laid out flat, with flags. That bounds recursion here, in later passes and in drivers.
const MAX_IF_DEPTH: usize = 48;
/// Flat code is itself this much deeper. Flattening it again would double it.
const FLAT_DEPTH: usize = 2;

/// For each old block that is not placed yet, the new blocks whose lanes are bound for it.
type Pending = BTreeMap<Block, Vec<Block>>;

struct Nester<'f> {
    function: &'f mut Function,
    loops: FxHashMap<Block, Shape>,
    /// The blocks whose edges belong to a loop, and so end a region.
    ends: FxHashSet<Block>,
    forward_edges: SecondaryMap<Block, usize>,
    flags: Vec<Variable>,
    max_depth: usize,
}

/// Gives the body, and the variables that must start as false.
pub fn nest(function: &mut Function, loops: FxHashMap<Block, Shape>) -> (Region, Vec<Variable>) {
    let cfg = Cfg::new(function);
    let mut forward_edges = SecondaryMap::new();
    cfg.order.iter().for_each(|&block| {
        forward_edges[block] = cfg.predecessors[block].len() - usize::from(loops.contains_key(&block))
    });
    let ends = loops.values().flat_map(|shape| [shape.test, shape.latch]).collect();
    let max_depth = MAX_IF_DEPTH + FLAT_DEPTH * function.times_structured;
    function.times_structured += 1;
    let mut nester = Nester { function, loops, ends, forward_edges, flags: Vec::new(), max_depth };
    let body = nester.whole_region(cfg.order[0], 0);
    nester.function.entry = body.first;
    (body, nester.flags)
}

impl Nester<'_> {
    /// The region from `start` to the one block that all its paths reach.
    fn whole_region(&mut self, start: Block, depth: usize) -> Region {
        let mut region = Region::new(self.function.new_block());
        let pending = self.place(&mut region, start, depth);
        self.place_ready(&mut region, pending, depth);
        region
    }

    /// Places each block of which `pending` has all the edges, and gives the rest.
    fn place_ready(&mut self, region: &mut Region, mut pending: Pending, depth: usize) -> Pending {
        while let Some((&next, _)) =
            pending.iter().find(|(block, sources)| sources.len() == self.forward_edges[**block])
        {
            let sources = pending.remove(&next).unwrap_or_default();
            if pending.is_empty() {
                pending = self.place(region, next, depth);
                continue;
            }
            let flag = self.function.variables.push(Type::Bool);
            self.flags.push(flag);
            sources.into_iter().for_each(|source| Builder::new(self.function, source).set(flag, true));
            let condition = Builder::new(self.function, region.last()).get(flag);
            let [mut then, otherwise] = [(); 2].map(|()| Region::new(self.function.new_block()));
            let onward = self.place(&mut then, next, depth + 1);
            merge(&mut pending, self.continue_arm(&mut then, onward, depth + 1));
            self.append_if(region, condition, [then, otherwise]);
        }
        pending
    }

    fn continue_arm(&mut self, arm: &mut Region, pending: Pending, depth: usize) -> Pending {
        if depth < self.max_depth { self.place_ready(arm, pending, depth) } else { pending }
    }

    /// Appends `block`, or the loop that it heads, and gives the edges that leave it.
    fn place(&mut self, region: &mut Region, block: Block, depth: usize) -> Pending {
        if let Some(shape) = self.loops.remove(&block) {
            return self.place_loop(region, block, &shape, depth);
        }
        let insts = std::mem::take(&mut self.function.blocks[block].insts);
        self.function.blocks[region.last()].insts.extend(insts);
        match self.function.blocks[block].terminator.clone() {
            _ if self.ends.contains(&block) => Pending::new(),
            Terminator::Exit | Terminator::Return(_) => Pending::new(),
            Terminator::Jump(edge) => Pending::from([(edge.target, vec![region.last()])]),
            Terminator::Branch(condition, edges) => {
                let mut pending = Pending::new();
                let arms = edges.map(|edge| {
                    let mut arm = Region::new(self.function.new_block());
                    let onward = Pending::from([(edge.target, vec![arm.first])]);
                    merge(&mut pending, self.continue_arm(&mut arm, onward, depth + 1));
                    arm
                });
                self.append_if(region, condition, arms);
                pending
            }
        }
    }

    fn place_loop(&mut self, region: &mut Region, header: Block, shape: &Shape, depth: usize) -> Pending {
        let head = self.whole_region(header, depth);
        let mut test = self.function.blocks[shape.test].terminator.clone();
        let edges = test.edges_mut();
        let tail = self.whole_region(edges[shape.stay].target, depth);
        let after = self.function.new_block();
        edges[shape.stay].target = tail.first;
        let exit = std::mem::replace(&mut edges[1 - shape.stay].target, after);
        self.function.blocks[head.last()].terminator = test;
        for from in [region.last(), tail.last()] {
            self.function.blocks[from].terminator = Terminator::Jump(head.first.into());
        }
        region.rest.push((Node::Loop { head, tail }, after));
        Pending::from([(exit, vec![after])])
    }

    fn append_if(&mut self, region: &mut Region, condition: Value, arms: [Region; 2]) {
        let after = self.function.new_block();
        self.function.blocks[region.last()].terminator =
            Terminator::Branch(condition, arms.each_ref().map(|arm| arm.first.into()));
        arms.iter()
            .for_each(|arm| self.function.blocks[arm.last()].terminator = Terminator::Jump(after.into()));
        region.rest.push((Node::If(arms), after));
    }
}

fn merge(pending: &mut Pending, more: Pending) {
    more.into_iter().for_each(|(block, sources)| pending.entry(block).or_default().extend(sources));
}
