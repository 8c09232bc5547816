//! Recording a graph.

use crate::blob::Blob;
use crate::infer::{check_number, infer};
use crate::operation::{Kind, OPEN, Operation};
use crate::recording::{Entry, InputPort, Origin, OutputPort, Recording, blame};
use crate::{DataType, Element, malformed, to_bytes};
use anywarp_runtime::{Error, ErrorKind, Format, Result};
use std::cell::RefCell;
use std::panic::Location;

const MAX_OPERATIONS: usize = 100_000;

/// Operations on named inputs, which give named outputs.
///
/// No operation fails by itself. The graph keeps the first mistake, with its place in the source, for
/// [`Graph::compile`] to report.
#[derive(Default)]
pub struct Graph {
    state: RefCell<State>,
}

/// A value in a [`Graph`]. It has the operators `+ - * / & | !`, and numbers can be their operands.
///
/// A negative axis counts from the end.
#[derive(Clone, Copy)]
#[must_use]
pub struct Tensor<'g> {
    pub(crate) graph: &'g Graph,
    pub(crate) entry: usize,
}

impl std::fmt::Debug for Tensor<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "Tensor({})", self.graph.kind(self.entry))
    }
}

impl Tensor<'_> {
    /// Whether it is a plain constant with no bit set.
    pub(crate) fn is_constant_zero(self) -> bool {
        let state = self.graph.state.borrow();
        let operation = state.recording.entries.get(self.entry).map(|entry| &entry.operation);
        matches!(operation, Some(Operation::Constant(bytes, _)) if bytes.iter().all(|&byte| byte == 0))
    }
}

#[derive(Default)]
struct State {
    recording: Recording,
    mistake: Option<Error>,
    /// Where the reader of a graph file is.
    line: Option<Origin>,
}

impl Graph {
    /// A graph with nothing in it.
    pub fn new() -> Self {
        Self::default()
    }

    /// An input whose shape may have [`OPEN`] dimensions. With four axes, it also takes an image as
    /// `[1, height, width, channels]`.
    #[track_caller]
    pub fn input(&self, name: &str, ty: DataType, shape: impl AsRef<[i64]>) -> Tensor<'_> {
        self.declare(name, Kind { ty, shape: shape.as_ref().to_vec() }, false)
    }

    /// An input of `[1, OPEN, OPEN, channels]`. If `channels` is [`OPEN`], an image gives its own, without alpha.
    #[track_caller]
    pub fn image(&self, name: &str, ty: DataType, channels: i64) -> Tensor<'_> {
        self.input(name, ty, [1, OPEN, OPEN, channels])
    }

    /// An input that takes an image as `[1, channels, height, width]`.
    #[track_caller]
    pub fn input_nchw(&self, name: &str, ty: DataType, shape: [i64; 4]) -> Tensor<'_> {
        self.declare(name, Kind { ty, shape: shape.to_vec() }, true)
    }

    /// An input that no tensor stands for yet. Gives its number.
    pub(crate) fn add_port(&self, name: &str, kind: Kind, has_channels_first: bool) -> usize {
        let inputs = &mut self.state.borrow_mut().recording.inputs;
        inputs.push(InputPort { name: name.to_owned(), kind, has_channels_first });
        inputs.len() - 1
    }

    #[track_caller]
    fn declare(&self, name: &str, kind: Kind, has_channels_first: bool) -> Tensor<'_> {
        let is_taken = self.state.borrow().recording.inputs.iter().any(|input| input.name == name);
        let number = self.add_port(name, kind.clone(), has_channels_first);
        self.record("input", &[], |_| match is_taken {
            true => Err(malformed(format!("there already is an input `{name}`"))),
            false => Ok(Operation::Input(number, kind)),
        })
    }

    /// A tensor of these values, with the last axis fastest.
    #[track_caller]
    pub fn constant<T: Element>(&self, values: impl AsRef<[T]>, shape: impl AsRef<[i64]>) -> Tensor<'_> {
        let kind = Kind { ty: T::TYPE, shape: shape.as_ref().to_vec() };
        self.record("constant", &[], |_| Ok(Operation::Constant(Blob::new(to_bytes(values.as_ref())), kind)))
    }

    #[track_caller]
    pub(crate) fn stored(&self, bytes: &Blob, kind: &Kind) -> Tensor<'_> {
        if kind.shape.contains(&0) {
            return self.empty(kind.ty, kind.shape.clone());
        }
        self.record("constant", &[], |_| Ok(Operation::Constant(bytes.clone(), kind.clone())))
    }

    pub(crate) fn empty(&self, ty: DataType, shape: Vec<i64>) -> Tensor<'_> {
        self.record("constant", &[], |_| Ok(Operation::Empty(Kind { ty, shape })))
    }

    /// A constant with no axes.
    pub(crate) fn number(&self, ty: DataType, number: f64) -> Tensor<'_> {
        self.numbers("constant", &[], &[number], Kind { ty, shape: Vec::new() })
    }

    /// A constant of `numbers`, for the operation `name` on `others`.
    #[track_caller]
    pub(crate) fn numbers(
        &self,
        name: &'static str,
        others: &[Tensor],
        numbers: &[f64],
        kind: Kind,
    ) -> Tensor<'_> {
        match numbers.iter().try_for_each(|&number| check_number(number, kind.ty)) {
            Ok(()) => {
                self.record(name, &[], |_| Ok(Operation::Constant(Blob::new(kind.ty.encode(numbers)), kind)))
            }
            Err(error) => self.record(name, others, |_| Err(error)),
        }
    }

    /// Joins tensors along an axis, which counts from the end if it is negative.
    #[track_caller]
    pub fn concat<'g>(&'g self, tensors: impl AsRef<[Tensor<'g>]>, axis: i64) -> Tensor<'g> {
        self.record("concat", tensors.as_ref(), |rank| Ok(Operation::Concat(axes(&[axis], rank)?[0])))
    }

    /// Makes `tensor` an output, as an [`Array`](crate::Array).
    #[track_caller]
    pub fn output(&self, name: &str, tensor: Tensor) {
        self.publish(name, tensor, None);
    }

    /// Makes a tensor of `[1, height, width, channels]` an output, as an [`Image`](anywarp_runtime::Image).
    ///
    /// One channel gives grey in a format of four. Other missing colours are 0, and a missing alpha is 1.
    #[track_caller]
    pub fn output_image(&self, name: &str, tensor: Tensor, format: Format) {
        self.publish(name, self.record("output", &[tensor], |_| Ok(Operation::Encode(format))), Some(format));
    }

    #[track_caller]
    fn publish(&self, name: &str, tensor: Tensor, format: Option<Format>) {
        let is_taken = self.state.borrow().recording.outputs.iter().any(|output| output.name == name);
        if is_taken || !std::ptr::eq(tensor.graph, self) {
            _ = self.record("output", &[tensor], |_| {
                Err(malformed(format!("there already is an output `{name}`")))
            });
        }
        let port = OutputPort { name: name.to_owned(), entry: tensor.entry, format };
        self.state.borrow_mut().recording.outputs.push(port);
    }

    pub(crate) fn recording(&self) -> Recording {
        self.state.borrow().recording.clone()
    }

    /// See [`Recording::of_entry`].
    pub(crate) fn recording_of(&self, tensor: Tensor) -> (Recording, Vec<usize>) {
        self.state.borrow().recording.of_entry(tensor.entry)
    }

    /// The numbers of inputs and of outputs.
    pub(crate) fn port_counts(&self) -> [usize; 2] {
        let Recording { inputs, outputs, .. } = &self.state.borrow().recording;
        [inputs.len(), outputs.len()]
    }

    /// Also drops the ports that were declared since there were so many.
    pub(crate) fn forget_mistake(&self, [inputs, outputs]: [usize; 2]) {
        let state = &mut *self.state.borrow_mut();
        state.mistake = None;
        state.recording.inputs.truncate(inputs);
        state.recording.outputs.truncate(outputs);
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.state.borrow().mistake.clone().map_or(Ok(()), Err)
    }

    pub(crate) fn set_line(&self, line: Option<Origin>) {
        self.state.borrow_mut().line = line;
    }

    /// After a mistake, any will do.
    pub(crate) fn kind(&self, entry: usize) -> Kind {
        let state = self.state.borrow();
        let kind = state.recording.entries.get(entry).map(|entry| entry.kind.clone());
        kind.unwrap_or(Kind { ty: DataType::F32, shape: Vec::new() })
    }

    /// `operation` is given the rank of the first operand.
    #[track_caller]
    pub(crate) fn record(
        &self,
        name: &'static str,
        operands: &[Tensor],
        operation: impl FnOnce(usize) -> Result<Operation>,
    ) -> Tensor<'_> {
        let kinds: Vec<Kind> = operands.iter().map(|operand| operand.graph.kind(operand.entry)).collect();
        let kinds: Vec<&Kind> = kinds.iter().collect();
        let State { recording: Recording { entries, .. }, mistake, line } = &mut *self.state.borrow_mut();
        let origin = line.clone().unwrap_or(Origin::Caller(Location::caller()));
        let entry = || {
            if !operands.iter().all(|operand| std::ptr::eq(operand.graph, self)) {
                return Err(malformed("a tensor is from another graph"));
            }
            if entries.len() == MAX_OPERATIONS {
                return Err(Error::new(
                    ErrorKind::Limit,
                    format!("a graph has at most {MAX_OPERATIONS} operations"),
                ));
            }
            let operation = operation(kinds.first().map_or(1, |kind| kind.shape.len()))?;
            let operands = operands.iter().map(|operand| operand.entry).collect();
            Ok(Entry { name, kind: infer(&operation, &kinds)?, operation, operands, origin: origin.clone() })
        };
        match mistake.is_none().then(entry) {
            Some(Ok(entry)) => {
                entries.push(entry);
                return Tensor { graph: self, entry: entries.len() - 1 };
            }
            Some(Err(error)) => *mistake = Some(blame(error, &origin, name, &kinds)),
            None => {}
        }
        Tensor { graph: self, entry: usize::MAX }
    }
}

impl std::fmt::Debug for Graph {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "Graph({} operations)", self.state.borrow().recording.entries.len())
    }
}

/// Counts each axis from the start.
pub fn axes(given: &[i64], rank: usize) -> Result<Vec<usize>> {
    let mut axes = Vec::new();
    for &axis in given {
        match usize::try_from(if axis < 0 { axis + rank as i64 } else { axis }) {
            Ok(axis) if axes.contains(&axis) => return Err(malformed(format!("axis {axis} is named twice"))),
            Ok(axis) if axis < rank => axes.push(axis),
            _ => return Err(malformed(format!("there is no axis {axis}"))),
        }
    }
    Ok(axes)
}
