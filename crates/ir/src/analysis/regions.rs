//! The nested form of a function's control flow, which `anywarp_opt::structure` produces.

use crate::Block;

/// A run of blocks with a construct between each two. Control enters at the first block and leaves
/// from the last.
#[derive(Clone, Debug)]
pub struct Region {
    pub first: Block,
    /// Each construct, with the block that follows it.
    pub rest: Vec<(Node, Block)>,
}

#[derive(Clone, Debug)]
pub enum Node {
    /// The block before branches to the two arms, without arguments. Both jump to the block after.
    If([Region; 2]),
    /// `loop { head; if !condition { break } tail }`.
    ///
    /// The block before, and the end of `tail`, jump to `head`. The end of `head` branches to `tail`,
    /// without arguments, or else to the block after. That block's parameters are the only way for
    /// a value to leave the loop.
    Loop { head: Region, tail: Region },
}

impl Node {
    /// The block whose branch decides it, given the block before it.
    pub fn deciding(&self, before: Block) -> Block {
        match self {
            Node::If(_) => before,
            Node::Loop { head, .. } => head.last(),
        }
    }

    pub fn regions(&self) -> [&Region; 2] {
        match self {
            Node::If([then, otherwise]) => [then, otherwise],
            Node::Loop { head, tail } => [head, tail],
        }
    }
}

impl Region {
    pub fn new(first: Block) -> Self {
        Region { first, rest: Vec::new() }
    }

    pub fn last(&self) -> Block {
        self.rest.last().map_or(self.first, |(_, block)| *block)
    }

    /// Each construct with the blocks before and after it.
    pub fn constructs(&self) -> impl Iterator<Item = (Block, &Node, Block)> {
        let befores = std::iter::once(self.first).chain(self.rest.iter().map(|(_, block)| *block));
        befores.zip(&self.rest).map(|(before, (node, after))| (before, node, *after))
    }

    /// [`Region::constructs`] and those nested in them, outer ones first.
    pub fn all_constructs(&self) -> Vec<(Block, &Node, Block)> {
        let mut all: Vec<_> = self.constructs().collect();
        let mut next = 0;
        while let Some(&(_, node, _)) = all.get(next) {
            all.extend(node.regions().into_iter().flat_map(Region::constructs));
            next += 1;
        }
        all
    }

    /// Every block, nested ones too, in program order.
    pub fn blocks(&self) -> Vec<Block> {
        fn collect(region: &Region, blocks: &mut Vec<Block>) {
            blocks.push(region.first);
            for (node, after) in &region.rest {
                node.regions().into_iter().for_each(|inner| collect(inner, blocks));
                blocks.push(*after);
            }
        }
        let mut blocks = Vec::new();
        collect(self, &mut blocks);
        blocks
    }
}
