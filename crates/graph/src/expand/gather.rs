//! Elements at places that a tensor gives.

use super::Expander;
use crate::node::{NodeId, Primitive};
use crate::{DataType, malformed};
use anywarp_runtime::Result;

impl Expander {
    /// Whether a kernel must test the indices. A constant's are tested here.
    fn needs_test(&self, indices: NodeId, size: i64) -> Result<bool> {
        let Primitive::Constant(bytes) = &self.nodes[indices].primitive else { return Ok(true) };
        match self.ty(indices).decode::<i64>(bytes).into_iter().find(|index| !(-size..size).contains(index)) {
            Some(index) => Err(malformed(format!("index {index} is out of range for an axis of {size}"))),
            None => Ok(false),
        }
    }

    pub(super) fn gather_elements(&mut self, [data, indices]: [NodeId; 2], axis: usize) -> Result<NodeId> {
        let is_tested = self.needs_test(indices, self.nodes[data].shape[axis])?;
        Ok(self.add(
            Primitive::Gather { axis, is_tested },
            &[data, indices],
            self.ty(data),
            &self.shape(indices),
        ))
    }

    pub(super) fn gather(
        &mut self,
        [data, indices]: [NodeId; 2],
        axis: usize,
        shape: &[i64],
    ) -> Result<NodeId> {
        let mut flat = self.shape(data);
        let is_tested = self.needs_test(indices, flat[axis])?;
        flat[axis] = self.nodes[indices].elements();
        let list = self.reshape(indices, &flat[axis..=axis]);
        let indices = self.spread(list, [axis], &flat);
        let gathered =
            self.add(Primitive::Gather { axis, is_tested }, &[data, indices], self.ty(data), &flat);
        Ok(self.reshape(gathered, shape))
    }

    pub(super) fn coordinates(&mut self, axis: usize, shape: &[i64]) -> NodeId {
        let places = self.add(Primitive::Iota, &[], DataType::I32, &shape[axis..=axis]);
        self.spread(places, [axis], shape)
    }
}
