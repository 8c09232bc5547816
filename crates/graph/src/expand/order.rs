//! Moves permutations towards the outputs, so that work is done in the order in which its data lies.
//!
//! ```text
//! relu(to_nchw(x) + y)      becomes      to_nchw(relu(x + to_nhwc(y)))
//! ```
//!
//! A model that is written with its channels first is then computed with them last, and the permutations between its layers cancel.

use super::Expander;
use crate::node::NodeId;
use crate::operation::{Operation, Slice};
use crate::{Reduction, Resize};

fn inverse(order: &[usize]) -> Vec<usize> {
    let mut inverse = vec![0; order.len()];
    order.iter().enumerate().for_each(|(axis, &from)| inverse[from] = axis);
    inverse
}

/// The same operation on tensors whose axis `order[n]` stands for axis `n`, and how many of its operands are such tensors.
fn reordered(operation: &Operation, order: &[usize]) -> Option<(Operation, usize)> {
    let moved = |axes: &[usize]| axes.iter().map(|&axis| order[axis]).collect();
    let of_first = match operation {
        Operation::Unary(_) | Operation::Binary(_) | Operation::Select | Operation::Cast(_) => {
            return Some((operation.clone(), usize::MAX));
        }
        Operation::Concat(axis) => return Some((Operation::Concat(order[*axis]), usize::MAX)),
        // These count places along several axes, and a blend rounds after each axis.
        Operation::Reduce(Reduction::ArgMin | Reduction::ArgMax, axes) if axes.len() > 1 => return None,
        Operation::Resize(Resize::Nearest, axes, sizes) => {
            Operation::Resize(Resize::Nearest, moved(axes), sizes.clone())
        }
        Operation::Reduce(reduction, axes) => Operation::Reduce(*reduction, moved(axes)),
        Operation::Slice(slice) => Operation::Slice(Slice { axis: order[slice.axis], ..*slice }),
        Operation::Reverse(axis) => Operation::Reverse(order[*axis]),
        Operation::Gather(axis) => Operation::Gather(order[*axis]),
        Operation::Pad(amounts, boundary) => {
            Operation::Pad(inverse(order).into_iter().map(|axis| amounts[axis]).collect(), *boundary)
        }
        _ => return None,
    };
    Some((of_first, 1))
}

/// An operation to expand in place of another, and the permutation of its result.
pub struct Reordered {
    pub operation: Operation,
    pub operands: Vec<NodeId>,
    pub order: Vec<usize>,
}

impl Expander {
    /// Axis `n` of the result is axis `order[n]` of the operand. Later operations will not look through it.
    pub(super) fn transposed(&mut self, id: NodeId, order: &[usize]) -> NodeId {
        let source = self.shape(id);
        self.spread(id, inverse(order), &order.iter().map(|&from| source[from]).collect::<Vec<_>>())
    }

    pub(super) fn permute(&mut self, id: NodeId, order: &[usize]) -> NodeId {
        let (source, order) = match self.permuted.get(&id) {
            Some((source, earlier)) => (*source, order.iter().map(|&axis| earlier[axis]).collect()),
            None => (id, order.to_vec()),
        };
        let result = self.transposed(source, &order);
        if result != source {
            self.permuted.insert(result, (source, order));
        }
        result
    }

    /// It follows its largest operand, if that is a permutation of the result's rank.
    pub(super) fn reorder(
        &mut self,
        operation: &Operation,
        operands: &[NodeId],
        rank: usize,
    ) -> Option<Reordered> {
        let size = |id: &NodeId| (self.nodes[*id].elements(), self.permuted.contains_key(id));
        let leader = operands.iter().copied().max_by_key(size)?;
        let order = self.permuted.get(&leader).filter(|(_, order)| order.len() == rank)?.1.clone();
        let (operation, count) = reordered(operation, &order)?;
        if count == 1
            && (leader != operands[0] || operands.iter().skip(1).any(|&id| self.nodes[id].shape.len() != 1))
        {
            return None;
        }
        let mut operands = operands.to_vec();
        for id in operands.iter_mut().take(count) {
            let shape = self.shape(*id);
            if !shape.is_empty() {
                let whole = self.reshape(*id, &[vec![1; rank - shape.len()], shape].concat());
                *id = self.permute(whole, &inverse(&order));
            }
        }
        Some(Reordered { operation, operands, order })
    }
}
