//! The primitives that a graph becomes once its shapes are known.

use crate::DataType;
use crate::blob::Blob;
use crate::blocking::Blocking;
use crate::operation::{Binary, Unary, element_count};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// Operands have lower numbers than their users.
pub type NodeId = usize;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    pub primitive: Primitive,
    pub operands: Vec<NodeId>,
    pub ty: DataType,
    pub shape: Vec<i64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Primitive {
    Input(usize),
    Constant(Blob),
    /// One axis, whose elements are their own places.
    Iota,
    /// Element by element. The operands have the result's shape.
    Map(Scalar),
    /// Says for each axis of the operand where an element comes from.
    View(Vec<AxisMap>),
    Reshape,
    /// The first operand within this part of an axis, and the second outside it.
    Choose(usize, Range<i64>),
    /// The first of these axes keeps one element for each part that the work is split into, and the others one.
    Reduce(Combine, Vec<usize>),
    /// `[batch.., rows.., terms..]` times `[batch.., terms, columns]`, which may have zeros beyond the terms and the result's columns.
    Product(Blocking),
    /// The first operand, with the second as its place along this axis. That has the result's shape.
    Gather {
        axis: usize,
        is_tested: bool,
    },
    /// Along an axis of `u32` that is sorted in runs of this length, merges each pair of runs.
    Merge(usize, i64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Unary(Unary),
    /// Both operands have one type.
    Binary(Binary),
    Select,
    Cast,
    /// Between `u8` or `u16` and the `f32` from 0 to 1 that it stands for.
    FromUnorm,
    ToUnorm,
    /// Between any type and a `u32` in the same order.
    ToKey,
    FromKey,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Combine {
    Sum,
    Product,
    Min,
    Max,
    /// The sum of two operands' products, which are not rounded.
    Dot,
}

impl Combine {
    /// What joins two partial results.
    pub fn of_parts(self) -> Combine {
        if self == Combine::Dot { Combine::Sum } else { self }
    }
}

/// The place `(terms + offset) / divisor + shift`, folded into the axis. The dividend is never negative
/// unless the divisor is 1.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AxisMap {
    /// Axes of the result, each with its factor.
    pub terms: Vec<(usize, i64)>,
    pub offset: i64,
    pub divisor: i64,
    pub shift: i64,
    pub fold: Option<Fold>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fold {
    Clamp,
    Reflect,
    Symmetric,
    Wrap,
}

impl AxisMap {
    pub fn linear(terms: impl IntoIterator<Item = (usize, i64)>, offset: i64) -> Self {
        AxisMap { terms: terms.into_iter().collect(), offset, divisor: 1, shift: 0, fold: None }
    }

    pub fn axis(axis: usize) -> Self {
        Self::linear([(axis, 1)], 0)
    }

    pub fn folded(self, fold: Fold) -> Self {
        AxisMap { fold: Some(fold), ..self }
    }
}

impl Node {
    pub fn elements(&self) -> i64 {
        element_count(&self.shape)
    }

    pub fn bytes(&self) -> i64 {
        self.elements().saturating_mul(self.ty.bytes() as i64)
    }
}

/// Where a tensor's elements lie in memory.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    /// In bytes.
    pub strides: Vec<i64>,
    /// The bytes that may be read.
    pub length: i64,
    /// A power of two that divides the first one's address.
    pub alignment: i64,
}

impl Layout {
    /// The widest access.
    pub const MOST_ALIGNMENT: i64 = 16;

    pub fn dense(ty: DataType, shape: &[i64]) -> Self {
        let bytes = |shape: &[i64]| element_count(shape) * ty.bytes() as i64;
        let strides = (1..=shape.len()).map(|axis| bytes(&shape[axis..])).collect();
        Layout { strides, length: bytes(shape), alignment: Self::MOST_ALIGNMENT }
    }
}

/// Equal nodes are one.
#[derive(Default)]
pub struct Nodes {
    list: Vec<Node>,
    /// What the user called the operation that each came from.
    pub names: Vec<&'static str>,
    known: FxHashMap<Node, NodeId>,
}

impl Nodes {
    pub fn intern(&mut self, node: Node, name: &'static str) -> NodeId {
        self.known.get(&node).copied().unwrap_or_else(|| {
            self.known.insert(node.clone(), self.list.len());
            self.push(node, name)
        })
    }

    /// A node of its own, whatever it equals.
    pub fn push(&mut self, node: Node, name: &'static str) -> NodeId {
        self.list.push(node);
        self.names.push(name);
        self.list.len() - 1
    }

    /// How many elements go into one of a reduction, counting all its parts as one.
    pub fn reduced_count(&self, id: NodeId) -> i64 {
        let Primitive::Reduce(_, axes) = &self[id].primitive else { return 1 };
        let source = &self[self[id].operands[0]].shape;
        element_count(&axes.iter().map(|&axis| source[axis]).collect::<Vec<_>>())
    }

    /// How many go into each of its parts, which lie along its first reduced axis.
    pub fn reduced_per_part(&self, id: NodeId) -> i64 {
        let Primitive::Reduce(_, axes) = &self[id].primitive else { return 1 };
        self.reduced_count(id) / self[id].shape[axes[0]]
    }
}

impl std::ops::Deref for Nodes {
    type Target = [Node];

    fn deref(&self) -> &[Node] {
        &self.list
    }
}
