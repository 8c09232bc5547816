//! Block order, predecessors and dominators.

use crate::{Block, Function, PrimaryMap, SecondaryMap};
use smallvec::SmallVec;

pub struct Cfg {
    /// The reachable blocks in reverse postorder.
    pub order: Vec<Block>,
    /// One entry for each edge from a reachable block.
    pub predecessors: SecondaryMap<Block, SmallVec<[Block; 2]>>,
}

impl Cfg {
    pub fn new(function: &Function) -> Self {
        let order = Self::reachable(function);
        let mut predecessors =
            SecondaryMap::<Block, SmallVec<[Block; 2]>>::with_capacity(function.blocks.len());
        for &block in &order {
            function.successors(block).for_each(|successor| predecessors[successor].push(block));
        }
        Cfg { order, predecessors }
    }

    /// The reachable blocks in reverse postorder.
    pub fn reachable(function: &Function) -> Vec<Block> {
        // Packed first: in a large function, a search through the blocks themselves misses the processor's cache at each step.
        let mut unvisited: PrimaryMap<Block, SmallVec<[Block; 2]>> =
            function.blocks.keys().map(|block| function.successors(block).collect()).collect();
        let mut order = Vec::with_capacity(function.blocks.len());
        let mut seen = SecondaryMap::<Block, bool>::with_capacity(function.blocks.len());
        seen[function.entry] = true;
        let mut stack = Vec::with_capacity(function.blocks.len());
        stack.push(function.entry);
        while let Some(&block) = stack.last() {
            match unvisited[block].pop() {
                Some(next) if !std::mem::replace(&mut seen[next], true) => stack.push(next),
                Some(_) => {}
                None => order.extend(stack.pop()),
            }
        }
        order.reverse();
        order
    }

    /// The predecessors of `block`, each once.
    pub fn distinct_predecessors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.predecessors[block].chunk_by(|a, b| a == b).map(|run| run[0])
    }

    /// The arguments that `block`'s parameter number `index` receives.
    pub fn arguments<'a>(
        &'a self,
        function: &'a Function,
        block: Block,
        index: usize,
    ) -> impl Iterator<Item = crate::Value> {
        let edges =
            self.distinct_predecessors(block).flat_map(|from| function.blocks[from].terminator.edges());
        edges.filter(move |edge| edge.target == block).map(move |edge| edge.args[index])
    }
}

/// By the iteration of Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm".
pub struct Dominators {
    /// The entry is its own parent.
    parents: SecondaryMap<Block, Block>,
    /// A number that is smaller for a dominator: first the reverse postorder, then the preorder of the tree.
    ranks: SecondaryMap<Block, u32>,
    subtree_sizes: SecondaryMap<Block, u32>,
    /// The blocks in preorder of the tree.
    pub preorder: Vec<Block>,
}

impl Dominators {
    pub fn new(cfg: &Cfg) -> Self {
        let (entry, rest) = (cfg.order[0], &cfg.order[1..]);
        let mut tree = Dominators {
            parents: SecondaryMap::with_default(entry),
            ranks: SecondaryMap::new(),
            subtree_sizes: SecondaryMap::with_default(1),
            preorder: cfg.order.clone(),
        };
        cfg.order.iter().zip(0..).for_each(|(&block, rank)| tree.ranks[block] = rank);
        for round in 0.. {
            let mut changed = round == 0;
            for &block in rest {
                let visited = |from: &Block| round > 0 || tree.ranks[*from] < tree.ranks[block];
                let parent = tree.common(cfg.predecessors[block].iter().copied().filter(visited));
                changed |= std::mem::replace(&mut tree.parents[block], parent) != parent;
            }
            if !changed {
                break;
            }
        }
        for &block in rest.iter().rev() {
            tree.subtree_sizes[tree.parents[block]] += tree.subtree_sizes[block];
        }
        let mut next_rank = SecondaryMap::<Block, u32>::with_default(1);
        for &block in rest {
            let rank = next_rank[tree.parents[block]];
            next_rank[tree.parents[block]] += tree.subtree_sizes[block];
            next_rank[block] = rank + 1;
            tree.ranks[block] = rank;
            tree.preorder[rank as usize] = block;
        }
        tree
    }

    pub fn parent(&self, block: Block) -> Block {
        self.parents[block]
    }

    /// The nearest block that dominates all of `blocks`, of which there must be one.
    fn common(&self, blocks: impl Iterator<Item = Block>) -> Block {
        // The lowest climbs first, so that no path is climbed twice, however many blocks there are.
        let rank = |block: &Block| self.ranks[*block];
        let mut front: SmallVec<[Block; 4]> = blocks.collect();
        front.sort_unstable_by_key(rank);
        front.dedup();
        while let [_, .., lowest] = front[..] {
            front.pop();
            let parent = self.parents[lowest];
            if let Err(place) = front.binary_search_by_key(&rank(&parent), rank) {
                front.insert(place, parent);
            }
        }
        front[0]
    }

    /// A block dominates itself.
    #[inline]
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        self.ranks[b].wrapping_sub(self.ranks[a]) < self.subtree_sizes[a]
    }

    /// For each block, the joins at which its dominance ends.
    pub fn frontiers(&self, cfg: &Cfg) -> SecondaryMap<Block, SmallVec<[Block; 2]>> {
        let mut frontiers: SecondaryMap<Block, SmallVec<[Block; 2]>> = SecondaryMap::new();
        for &join in cfg.order.iter().filter(|&&block| cfg.predecessors[block].len() > 1) {
            for mut runner in cfg.predecessors[join].iter().copied() {
                while runner != self.parents[join] && frontiers[runner].last() != Some(&join) {
                    frontiers[runner].push(join);
                    runner = self.parents[runner];
                }
            }
        }
        frontiers
    }
}
