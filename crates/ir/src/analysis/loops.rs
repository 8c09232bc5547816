//! The loops of any graph, irreducible ones too.
//!
//! A loop is a strongly connected component, and its headers are the blocks entered from outside.
//! The loops inside it are those left once the edges to its headers are removed (Steensgaard).

use super::Cfg;
use crate::{Block, Error, Function, Result, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

/// Passes recurse over loops, so their nesting is bounded.
const MAX_DEPTH: usize = 64;

pub struct Loop {
    pub headers: Vec<Block>,
    /// The loop's blocks in [`Loops::order`], those of inner loops included.
    pub span: Range<usize>,
    pub parent: Option<usize>,
}

pub struct Loops {
    /// Each loop is contiguous, and only an edge from inside a loop to its header goes backward.
    pub order: Vec<Block>,
    pub positions: SecondaryMap<Block, usize>,
    /// Outer loops first.
    pub loops: Vec<Loop>,
    pub innermost: SecondaryMap<Block, Option<usize>>,
}

impl Loops {
    pub fn new(function: &Function, cfg: &Cfg) -> Result<Self> {
        let mut loops = Loops {
            order: Vec::new(),
            positions: SecondaryMap::new(),
            loops: Vec::new(),
            innermost: SecondaryMap::new(),
        };
        loops.lay_out(function, cfg, &cfg.order, None, 0)?;
        Ok(loops)
    }

    fn lay_out(
        &mut self,
        function: &Function,
        cfg: &Cfg,
        blocks: &[Block],
        parent: Option<usize>,
        depth: usize,
    ) -> Result<()> {
        if depth > MAX_DEPTH {
            return Err(Error::limit(format!("loops are nested more than {MAX_DEPTH} deep")));
        }
        let headers = parent.map_or(&[][..], |parent| &self.loops[parent].headers);
        for component in components(function, blocks, headers) {
            if !component.is_cycle {
                self.positions[component.blocks[0]] = self.order.len();
                self.innermost[component.blocks[0]] = parent;
                self.order.push(component.blocks[0]);
                continue;
            }
            let members: FxHashSet<Block> = component.blocks.iter().copied().collect();
            let is_entered =
                |block: &Block| cfg.predecessors[*block].iter().any(|from| !members.contains(from));
            let headers = component.blocks.iter().copied().filter(is_entered).collect();
            let span = self.order.len()..self.order.len() + component.blocks.len();
            self.loops.push(Loop { headers, span, parent });
            self.lay_out(function, cfg, &component.blocks, Some(self.loops.len() - 1), depth + 1)?;
        }
        Ok(())
    }

    pub fn contains(&self, index: usize, block: Block) -> bool {
        self.loops[index].span.contains(&self.positions[block])
    }

    pub fn blocks(&self, index: usize) -> &[Block] {
        &self.order[self.loops[index].span.clone()]
    }

    /// The loop that the edge goes around again.
    pub fn repeated_by(&self, from: Block, to: Block) -> Option<usize> {
        // A header lies on no cycle of an inner loop, so the loop that it heads is its innermost.
        self.innermost[to]
            .filter(|&index| self.contains(index, from) && self.loops[index].headers.contains(&to))
    }
}

struct Component {
    blocks: Vec<Block>,
    is_cycle: bool,
}

/// Tarjan's strongly connected components, in topological order.
fn components(function: &Function, blocks: &[Block], cut: &[Block]) -> Vec<Component> {
    const UNSEEN: usize = 0;
    const DONE: usize = usize::MAX;
    // For a block on the stack, the lowest stack height that it is known to reach.
    let mut lowest: FxHashMap<Block, usize> = blocks.iter().map(|&block| (block, UNSEEN)).collect();
    let cut: FxHashSet<Block> = cut.iter().copied().collect();
    let successors = |block| function.successors(block).rev().filter(|next| !cut.contains(next));
    let (mut stack, mut path, mut found) = (Vec::new(), Vec::new(), Vec::new());
    for &root in blocks {
        let mut discovered = (lowest[&root] == UNSEEN).then_some(root);
        loop {
            if let Some(block) = discovered.take() {
                stack.push(block);
                lowest.insert(block, stack.len());
                path.push((block, stack.len(), successors(block).peekable()));
            }
            let Some((block, height, rest)) = path.last_mut() else { break };
            match rest.peek().map(|next| (*next, lowest.get(next).copied().unwrap_or(DONE))) {
                Some((next, UNSEEN)) => discovered = Some(next),
                Some((_, reached)) => {
                    lowest.insert(*block, reached.min(lowest[block]));
                    rest.next();
                }
                None => {
                    if lowest[block] == *height {
                        let blocks = stack.split_off(*height - 1);
                        lowest.extend(blocks.iter().map(|&member| (member, DONE)));
                        let is_cycle = blocks.len() > 1 || successors(*block).any(|next| next == *block);
                        found.push(Component { blocks, is_cycle });
                    }
                    path.pop();
                }
            }
        }
    }
    found.reverse();
    found
}
