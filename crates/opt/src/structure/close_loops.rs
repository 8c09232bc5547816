//! Makes each value that leaves a loop a parameter of the block after it. Lanes leave on different
//! trips, so the value outside is not the value inside.

use anywarp_ir::analysis::{Node, Region};
use anywarp_ir::*;
use rustc_hash::FxHashMap;

#[derive(Default)]
struct Closer {
    /// The blocks after the loops that enclose the current block, outermost first.
    open: Vec<Block>,
    /// For the block after each loop: the loop's test, and the block after the loop around it.
    loops: FxHashMap<Block, (Block, Option<Block>)>,
    /// The block after the innermost loop that defines each value.
    home: SecondaryMap<Value, Option<Block>>,
    exported: FxHashMap<Value, Value>,
}

pub fn close_loops(function: &mut Function, body: &Region) {
    Closer::default().region(function, body);
}

impl Closer {
    fn region(&mut self, function: &mut Function, region: &Region) {
        self.block(function, region.first);
        for (node, after) in &region.rest {
            let depth = self.open.len();
            if let Node::Loop { head, .. } = node {
                self.loops.insert(*after, (head.last(), self.open.last().copied()));
                self.open.push(*after);
            }
            node.regions().into_iter().for_each(|inner| self.region(function, inner));
            self.open.truncate(depth);
            self.block(function, *after);
        }
    }

    fn block(&mut self, function: &mut Function, block: Block) {
        function.definitions(block).for_each(|value| self.home[value] = self.open.last().copied());
        function.map_uses(block, |function, mut value| {
            while let Some(after) = self.home[value].filter(|after| !self.open.contains(after)) {
                let (test, outer) = self.loops[&after];
                value = *self.exported.entry(value).or_insert_with(|| {
                    let edges = function.blocks[test].terminator.edges_mut().iter_mut();
                    edges.filter(|edge| edge.target == after).for_each(|edge| edge.args.push(value));
                    function.add_param(after, function.type_of(value))
                });
                self.home[value] = outer;
            }
            value
        });
    }
}
