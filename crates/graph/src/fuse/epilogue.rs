//! The element-wise work that a product's kernel does on its sums before it stores them.

use super::{Form, Fuser, operations};
use crate::node::{NodeId, Primitive, Scalar};
use std::collections::BTreeSet;

/// A thread repeats an epilogue for each of its sums.
const MAX_OPERATIONS: f64 = 160.0;
const MAX_NODES: usize = 32;
/// Another operand of an epilogue is stored first, if an element takes more operations than this.
pub const MAX_SIDE_OPERATIONS: f64 = 16.0;

impl Fuser<'_> {
    /// Later products choose first, so that the one which ends a residual block takes its sum.
    pub(super) fn fuse_epilogues(&mut self, live: &[NodeId]) {
        let mut users = vec![BTreeSet::new(); self.nodes.len()];
        for &id in live {
            self.nodes[id].operands.iter().for_each(|&operand| _ = users[operand].insert(id));
        }
        for &product in
            live.iter().rev().filter(|&&id| matches!(self.nodes[id].primitive, Primitive::Product(_)))
        {
            let chain = self.epilogue(product, &users);
            chain.iter().for_each(|&id| self.is_in_epilogue[id] = true);
            self.forms[chain[chain.len() - 1]] = Some(Form::Product(product));
        }
    }

    /// The product, and the most nodes after it of which only the last is used anywhere else.
    fn epilogue(&self, product: NodeId, users: &[BTreeSet<NodeId>]) -> Vec<NodeId> {
        let (mut chain, mut length, mut work) = (vec![product], 1, 0.0);
        let mut waiting = users[product].clone();
        while self.forms[chain[chain.len() - 1]].is_none()
            && let Some(next) = waiting.pop_first()
        {
            let node = &self.nodes[next];
            work += operations(&node.primitive);
            let is_free = matches!(node.primitive, Primitive::Map(_)) && !self.is_in_epilogue[next];
            if !is_free || work > MAX_OPERATIONS || chain.len() == MAX_NODES {
                break;
            }
            chain.push(next);
            let widens = node.primitive == Primitive::Map(Scalar::Cast)
                && node.bytes() > self.nodes[node.operands[0]].bytes();
            if waiting.is_empty() && (!widens || self.forms[next].is_some()) {
                length = chain.len();
            }
            waiting.extend(&users[next]);
        }
        chain.truncate(length);
        chain
    }
}
