//! Turns a recording into primitives, for the shapes of one call.

mod convolve;
mod gather;
mod order;
mod pixels;
mod product;
mod reduce;
mod views;

use crate::DataType::{F16, F32};
use crate::blob::Blob;
use crate::infer::{common_type, infer};
use crate::layout::Given;
use crate::node::{Node, NodeId, Nodes, Primitive, Scalar};
use crate::operation::{Binary, Kind, Operation, Unary};
use crate::recording::{Entry, Recording, blame};
use crate::target::Target;
use crate::{Boundary, DataType, emit, malformed};
use anywarp_runtime::Result;
use order::Reordered;
use rustc_hash::FxHashMap;

pub struct Expansion {
    pub nodes: Nodes,
    /// They differ from each other, and each is computed.
    pub outputs: Vec<NodeId>,
    /// Nodes that must be in memory if they are used at all.
    pub held: Vec<NodeId>,
    /// Whether each node depends on no input.
    pub is_constant: Vec<bool>,
}

struct Expander {
    nodes: Nodes,
    held: Vec<NodeId>,
    is_constant: Vec<bool>,
    /// The operand and the order of each node that a permutation gave.
    permuted: FxHashMap<NodeId, (NodeId, Vec<usize>)>,
    target: Target,
    /// Of the operation that is being expanded.
    name: &'static str,
}

pub fn expand(recording: &Recording, inputs: &[Given], target: Target) -> Result<Expansion> {
    let (nodes, held, is_constant, permuted) = Default::default();
    let mut expander = Expander { nodes, held, is_constant, permuted, target, name: "" };
    let mut results: Vec<NodeId> = Vec::new();
    for Entry { name, operation, operands, origin, .. } in &recording.entries {
        expander.name = name;
        let operands: Vec<NodeId> = operands.iter().map(|&entry| results[entry]).collect();
        let kinds: Vec<Kind> = operands.iter().map(|&operand| expander.kind(operand)).collect();
        let kinds: Vec<&Kind> = kinds.iter().collect();
        let result = match operation {
            Operation::Input(number, _) => {
                expander.input(*number, &recording.inputs[*number], &inputs[*number])
            }
            _ => expander.operation(operation, &operands, &kinds),
        };
        results.push(result.map_err(|error| blame(error, origin, name, &kinds))?);
    }
    let (Expander { mut nodes, held, mut is_constant, .. }, mut outputs) = (expander, Vec::new());
    for id in recording.outputs.iter().map(|output| results[output.entry]) {
        let is_taken = nodes[id].operands.is_empty() || outputs.contains(&id);
        let copy = Node { primitive: Primitive::Reshape, operands: vec![id], ..nodes[id].clone() };
        outputs.push(if is_taken { nodes.push(copy, "copy") } else { id });
    }
    is_constant.resize(nodes.len(), false);
    Ok(Expansion { nodes, outputs, held, is_constant })
}

impl Expander {
    fn kind(&self, id: NodeId) -> Kind {
        Kind { ty: self.ty(id), shape: self.shape(id) }
    }

    fn ty(&self, id: NodeId) -> DataType {
        self.nodes[id].ty
    }

    fn shape(&self, id: NodeId) -> Vec<i64> {
        self.nodes[id].shape.clone()
    }

    fn add(&mut self, primitive: Primitive, operands: &[NodeId], ty: DataType, shape: &[i64]) -> NodeId {
        let is_constant =
            !matches!(primitive, Primitive::Input(_)) && operands.iter().all(|&id| self.is_constant[id]);
        let id = self
            .nodes
            .intern(Node { primitive, operands: operands.to_vec(), ty, shape: shape.to_vec() }, self.name);
        self.is_constant.resize(self.nodes.len(), is_constant);
        id
    }

    fn numbers(&mut self, ty: DataType, numbers: &[f64], shape: &[i64]) -> NodeId {
        self.add(Primitive::Constant(Blob::new(ty.encode(numbers))), &[], ty, shape)
    }

    /// `number` throughout a tensor like `model`.
    fn like(&mut self, model: NodeId, number: f64) -> NodeId {
        let single = self.numbers(self.ty(model), &[number], &[]);
        self.broadcast(single, &self.shape(model))
    }

    fn map(&mut self, scalar: Scalar, operands: &[NodeId], ty: DataType) -> NodeId {
        self.add(Primitive::Map(scalar), operands, ty, &self.shape(operands[0]))
    }

    fn cast(&mut self, id: NodeId, ty: DataType) -> NodeId {
        let node = &self.nodes[id];
        match node.operands[..] {
            _ if node.ty == ty => id,
            [half]
                if node.primitive == Primitive::Map(Scalar::Cast)
                    && [self.ty(half), node.ty, ty] == [F16, F32, F16] =>
            {
                half
            }
            _ => self.map(Scalar::Cast, &[id], ty),
        }
    }

    fn unary(&mut self, unary: Unary, id: NodeId) -> NodeId {
        self.map(Scalar::Unary(unary), &[id], self.ty(id))
    }

    /// The second operand is stretched to the first.
    fn binary(&mut self, binary: Binary, x: NodeId, y: NodeId) -> NodeId {
        let y = self.broadcast(y, &self.shape(x));
        self.map(Scalar::Binary(binary), &[x, y], if binary.compares() { DataType::Bool } else { self.ty(x) })
    }

    fn with_number(&mut self, binary: Binary, x: NodeId, number: f64) -> NodeId {
        let y = self.like(x, number);
        self.binary(binary, x, y)
    }

    fn conform(&mut self, id: NodeId, ty: DataType, shape: &[i64]) -> NodeId {
        let cast = self.cast(id, ty);
        self.broadcast(cast, shape)
    }

    fn sizes(&self, id: NodeId) -> Result<Option<Vec<i64>>> {
        let problem = || malformed("sizes can only depend on shapes and constants, in a few steps");
        emit::fold_integers(&self.nodes, id, self.target).map(Some).ok_or_else(problem)
    }

    fn operation(&mut self, operation: &Operation, operands: &[NodeId], kinds: &[&Kind]) -> Result<NodeId> {
        let operation = match operation {
            Operation::Reshape(None) => &Operation::Reshape(self.sizes(operands[1])?),
            Operation::Resize(method, axes, None) => {
                &Operation::Resize(*method, axes.clone(), self.sizes(operands[1])?)
            }
            other => other,
        };
        let kind = infer(operation, kinds)?;
        if kind.shape.contains(&0) {
            return Ok(self.numbers(kind.ty, &[], &kind.shape));
        }
        // What is left of an empty operand is its padding, or sums of no terms.
        if kinds.iter().any(|operand| operand.shape.contains(&0)) {
            let number =
                if let Operation::Pad(_, Boundary::Constant(number)) = *operation { number } else { 0.0 };
            let single = self.numbers(kind.ty, &[number], &[]);
            return Ok(self.broadcast(single, &kind.shape));
        }
        let Some(Reordered { operation, operands, order }) =
            self.reorder(operation, operands, kind.shape.len())
        else {
            return self.primitives(operation, operands, kinds, &kind);
        };
        let kinds: Vec<Kind> = operands.iter().map(|&operand| self.kind(operand)).collect();
        let kinds: Vec<&Kind> = kinds.iter().collect();
        let result = self.primitives(&operation, &operands, &kinds, &infer(&operation, &kinds)?)?;
        Ok(self.permute(result, &order))
    }

    fn primitives(
        &mut self,
        operation: &Operation,
        operands: &[NodeId],
        kinds: &[&Kind],
        result: &Kind,
    ) -> Result<NodeId> {
        let Kind { ty, shape } = result;
        let (ty, first) = (*ty, operands.first().copied().unwrap_or_default());
        Ok(match operation {
            Operation::Input(..) | Operation::Empty(_) => first,
            Operation::Constant(bytes, _) => self.add(Primitive::Constant(bytes.clone()), &[], ty, shape),
            Operation::Unary(unary) if unary.rounds() && !ty.is_float() => first,
            Operation::Unary(unary) => self.unary(*unary, first),
            Operation::Binary(binary) => {
                let common = if binary.compares() { common_type(kinds)? } else { ty };
                let [x, y] = [first, operands[1]].map(|operand| self.conform(operand, common, shape));
                self.binary(*binary, x, y)
            }
            Operation::Select => {
                let typed = [(first, DataType::Bool), (operands[1], ty), (operands[2], ty)];
                let operands = typed.map(|(operand, ty)| self.conform(operand, ty, shape));
                self.map(Scalar::Select, &operands, ty)
            }
            Operation::Cast(_) => self.cast(first, ty),
            Operation::Reduce(reduction, axes) => self.reduction(*reduction, first, axes),
            Operation::MatMul => self.matmul([first, operands[1]], ty, shape),
            Operation::Stencil(stencil) => {
                let result =
                    self.stencil(stencil, [first, operands[1]], common_type(kinds)?.widened(), shape);
                self.cast(result, ty)
            }
            Operation::Unrounded => match &self.nodes[first] {
                Node { primitive: Primitive::Map(Scalar::Cast), operands, .. }
                    if self.ty(operands[0]) == ty =>
                {
                    operands[0]
                }
                _ => self.cast(first, ty),
            },
            Operation::Convolve(windows) => self.convolve([first, operands[1]], windows, ty, shape),
            Operation::ConvolveTransposed(windows) => {
                self.convolve_transposed([first, operands[1]], windows, ty, shape)
            }
            Operation::Pool(pool, taps, windows) => {
                let result = self.pool(first, *pool, taps, windows, shape);
                self.cast(result, ty)
            }
            Operation::Gather(axis) => self.gather([first, operands[1]], *axis, shape)?,
            Operation::GatherElements(axis) => self.gather_elements([first, operands[1]], *axis)?,
            Operation::Coordinates(axis) => self.coordinates(*axis, shape),
            Operation::Broadcast(_) => self.broadcast(first, shape),
            Operation::ShapeOf => {
                let sizes: Vec<f64> = kinds[0].shape.iter().map(|&size| size as f64).collect();
                self.numbers(ty, &sizes, shape)
            }
            Operation::Reshape(_) | Operation::Squeeze(_) | Operation::Unsqueeze(_) => {
                self.reshape(first, shape)
            }
            Operation::Resize(method, ..) => self.resize(first, *method, shape),
            Operation::Permute(order) => self.permute(first, order),
            Operation::Slice(slice) => {
                let start = slice.range(kinds[0].shape[slice.axis]).start;
                self.stride(first, slice.axis, start, slice.step, shape[slice.axis])
            }
            Operation::Reverse(axis) => self.stride(first, *axis, shape[*axis] - 1, -1, shape[*axis]),
            Operation::Pad(amounts, boundary) => self.pad(first, amounts, *boundary),
            Operation::Concat(axis) => {
                let pieces: Vec<NodeId> = operands.iter().map(|&piece| self.cast(piece, ty)).collect();
                self.concat(&pieces, *axis)
            }
            Operation::Sort(axis) => self.sort(first, *axis),
            Operation::Encode(format) => self.encode(first, *format, ty),
        })
    }

    fn sort(&mut self, id: NodeId, axis: usize) -> NodeId {
        let (shape, keys) = (self.shape(id), self.map(Scalar::ToKey, &[id], DataType::U32));
        let runs = (0..).map(|step| 1 << step).take_while(|&run| run < shape[axis]);
        let sorted = runs
            .fold(keys, |keys, run| self.add(Primitive::Merge(axis, run), &[keys], DataType::U32, &shape));
        self.map(Scalar::FromKey, &[sorted], self.ty(id))
    }
}
