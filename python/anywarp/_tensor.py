"""The values of a graph. Each method is the function of docs/graphs.md with its name."""

import inspect
from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from . import _native
from ._arrays import HostArray, as_array, flat_bytes, numpy_type, type_name

OPEN = -1

Operand: TypeAlias = "Tensor | float | HostArray"
Axes: TypeAlias = int | Sequence[int]
Padding: TypeAlias = Literal["same"] | Sequence[Sequence[int]] | None
Steps: TypeAlias = Sequence[int] | None
Boundary: TypeAlias = float | Literal["clamp", "reflect", "symmetric", "wrap"]


def open_sizes(shape: Sequence[int]) -> tuple[int | None, ...]:
    return tuple(None if size == OPEN else size for size in shape)


def caller() -> str:
    """The line outside this package that led here."""
    frame = inspect.currentframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
    return f"{frame.f_code.co_filename}, line {frame.f_lineno}" if frame else "Python"


def constant(graph: _native.Graph, values: object, dtype: DTypeLike | None) -> "Tensor":
    array = np.asarray(as_array(values, np.float32 if dtype is None else dtype), dtype)
    return Tensor(graph, graph.constant(caller(), flat_bytes(array), type_name(array.dtype), array.shape))


def apply(graph: _native.Graph, name: str, *unnamed: object, **named: object) -> "Tensor":
    """A named argument that is `None` is left out."""

    def convert(argument: object) -> object:
        if isinstance(argument, np.ndarray):
            argument = constant(graph, argument, None)
        if isinstance(argument, Tensor):
            return {"tensor": argument._number_in(graph)}
        if isinstance(argument, str):
            return argument
        if isinstance(argument, Sequence) and any(isinstance(item, Tensor) for item in argument):
            return {"tensors": [item._number_in(graph) for item in argument]}
        numbers = np.asarray(argument)
        if numbers.dtype.kind not in "biuf":
            raise TypeError(f"`{name}` cannot take {argument!r}")
        if numbers.dtype.kind != "f" and np.any(np.abs(numbers.astype(np.float64)) >= 2**53):
            raise ValueError(f"{argument!r} would be rounded; make it a constant of int64")
        return (numbers.ravel().tolist(), numbers.shape) if numbers.ndim else float(numbers)

    keywords = [(key, convert(argument)) for key, argument in named.items() if argument is not None]
    return Tensor(graph, graph.apply(caller(), name, [convert(argument) for argument in unnamed], keywords))


class Tensor:
    """A value in a `Graph`. Its operators broadcast as NumPy's do, but `/` of integers gives an integer.

    Axes that are reduced stay, with a size of 1. `None` in `shape` is a size that each run decides.
    """

    # NumPy then leaves `array + tensor` to this class.
    __array_ufunc__ = None
    __hash__ = object.__hash__

    def __init__(self, graph: _native.Graph, recorded: tuple[int, str, list[int]]) -> None:
        self._graph = graph
        self._number, data_type, shape = recorded
        self.dtype = numpy_type(data_type)
        self.shape = open_sizes(shape)

    def _number_in(self, graph: _native.Graph) -> int:
        if graph is not self._graph:
            raise ValueError("a tensor is from another graph")
        return self._number

    def _apply(self, name: str, *unnamed: object, **named: object) -> "Tensor":
        return apply(self._graph, name, self, *unnamed, **named)

    def __repr__(self) -> str:
        return f"Tensor({self.dtype}, {self.shape})"

    def __bool__(self) -> bool:
        raise TypeError("a tensor has no value until its graph runs; use `&`, `|` and `select`")

    def __getitem__(self, key: int | slice | tuple[int | slice, ...]) -> "Tensor":
        """Takes numbers, and slices that step forward."""
        result = self
        for axis, part in reversed(list(enumerate(key if isinstance(key, tuple) else (key,)))):
            if not isinstance(part, slice):
                result = result._apply("slice", axis, part, end=part + 1 or None).squeeze(axis)
                continue
            size = self.shape[axis] if axis < len(self.shape) else None
            start, end, step = (part.start, part.stop, part.step) if size is None else part.indices(size)
            result = result._apply("slice", axis, start=start, end=end, step=step)
        return result

    def __iter__(self) -> None:
        raise TypeError("a tensor cannot be iterated over")

    def __add__(self, other: Operand) -> "Tensor":
        return self._apply("+", other)

    def __radd__(self, other: Operand) -> "Tensor":
        return apply(self._graph, "+", other, self)

    def __sub__(self, other: Operand) -> "Tensor":
        return self._apply("-", other)

    def __rsub__(self, other: Operand) -> "Tensor":
        return apply(self._graph, "-", other, self)

    def __mul__(self, other: Operand) -> "Tensor":
        return self._apply("*", other)

    def __rmul__(self, other: Operand) -> "Tensor":
        return apply(self._graph, "*", other, self)

    def __truediv__(self, other: Operand) -> "Tensor":
        return self._apply("/", other)

    def __rtruediv__(self, other: Operand) -> "Tensor":
        return apply(self._graph, "/", other, self)

    def __pow__(self, other: Operand) -> "Tensor":
        return self._apply("**", other)

    def __rpow__(self, other: Operand) -> "Tensor":
        return apply(self._graph, "**", other, self)

    def __matmul__(self, other: Operand) -> "Tensor":
        return self._apply("@", other)

    def __rmatmul__(self, other: Operand) -> "Tensor":
        return apply(self._graph, "@", other, self)

    def __and__(self, other: Operand) -> "Tensor":
        return self._apply("&", other)

    def __rand__(self, other: Operand) -> "Tensor":
        return apply(self._graph, "&", other, self)

    def __or__(self, other: Operand) -> "Tensor":
        return self._apply("|", other)

    def __ror__(self, other: Operand) -> "Tensor":
        return apply(self._graph, "|", other, self)

    def __eq__(self, other: Operand) -> "Tensor":  # type: ignore[override]
        return self._apply("==", other)

    def __ne__(self, other: Operand) -> "Tensor":  # type: ignore[override]
        return self._apply("!=", other)

    def __lt__(self, other: Operand) -> "Tensor":  # type: ignore[misc]
        return self._apply("<", other)

    def __le__(self, other: Operand) -> "Tensor":  # type: ignore[misc]
        return self._apply("<=", other)

    def __gt__(self, other: Operand) -> "Tensor":  # type: ignore[misc]
        return self._apply(">", other)

    def __ge__(self, other: Operand) -> "Tensor":  # type: ignore[misc]
        return self._apply(">=", other)

    def __neg__(self) -> "Tensor":
        return self._apply("-")

    def __invert__(self) -> "Tensor":
        return self._apply("!")

    def __abs__(self) -> "Tensor":
        return self._apply("abs")

    def floor(self) -> "Tensor":
        return self._apply("floor")

    def ceil(self) -> "Tensor":
        return self._apply("ceil")

    def round(self) -> "Tensor":
        return self._apply("round")

    def rint(self) -> "Tensor":
        return self._apply("rint")

    def saturate(self) -> "Tensor":
        return self._apply("saturate")

    def sqrt(self) -> "Tensor":
        return self._apply("sqrt")

    def square(self) -> "Tensor":
        return self._apply("square")

    def exp(self) -> "Tensor":
        return self._apply("exp")

    def log(self) -> "Tensor":
        return self._apply("log")

    def sin(self) -> "Tensor":
        return self._apply("sin")

    def cos(self) -> "Tensor":
        return self._apply("cos")

    def tanh(self) -> "Tensor":
        return self._apply("tanh")

    def erf(self) -> "Tensor":
        return self._apply("erf")

    def sigmoid(self) -> "Tensor":
        return self._apply("sigmoid")

    def decode_srgb(self) -> "Tensor":
        return self._apply("decode_srgb")

    def encode_srgb(self) -> "Tensor":
        return self._apply("encode_srgb")

    def shape_of(self) -> "Tensor":
        return self._apply("shape_of")

    def to_nchw(self) -> "Tensor":
        return self._apply("to_nchw")

    def to_nhwc(self) -> "Tensor":
        return self._apply("to_nhwc")

    def sum(self, axes: Axes | None = None) -> "Tensor":
        return self._apply("sum", axes=axes)

    def product(self, axes: Axes | None = None) -> "Tensor":
        return self._apply("product", axes=axes)

    def min(self, axes: Axes | None = None) -> "Tensor":
        return self._apply("min", axes=axes)

    def max(self, axes: Axes | None = None) -> "Tensor":
        return self._apply("max", axes=axes)

    def mean(self, axes: Axes | None = None) -> "Tensor":
        return self._apply("mean", axes=axes)

    def variance(self, axes: Axes | None = None) -> "Tensor":
        return self._apply("variance", axes=axes)

    def argmin(self, axes: Axes | None = None) -> "Tensor":
        return self._apply("argmin", axes=axes)

    def argmax(self, axes: Axes | None = None) -> "Tensor":
        return self._apply("argmax", axes=axes)

    def squeeze(self, axes: Axes | None = None) -> "Tensor":
        return self._apply("squeeze", axes=axes)

    def minimum(self, other: Operand) -> "Tensor":
        return self._apply("minimum", other)

    def maximum(self, other: Operand) -> "Tensor":
        return self._apply("maximum", other)

    def remainder(self, other: Operand) -> "Tensor":
        return self._apply("remainder", other)

    def reverse(self, axis: int) -> "Tensor":
        return self._apply("reverse", axis)

    def sort(self, axis: int) -> "Tensor":
        return self._apply("sort", axis)

    def coordinates(self, axis: int) -> "Tensor":
        return self._apply("coordinates", axis)

    def convolve(
        self, weights: Operand, padding: Padding = None, strides: Steps = None, dilations: Steps = None, groups: int = 1
    ) -> "Tensor":
        return self._apply("convolve", weights, padding=padding, strides=strides, dilations=dilations, groups=groups)

    def convolve_transposed(
        self, weights: Operand, padding: Padding = None, strides: Steps = None, dilations: Steps = None, groups: int = 1
    ) -> "Tensor":
        return self._apply("convolve_transposed", weights, padding=padding, strides=strides, dilations=dilations, groups=groups)

    def max_pool(self, size: Sequence[int], padding: Padding = None, strides: Steps = None, dilations: Steps = None) -> "Tensor":
        return self._apply("max_pool", size, padding=padding, strides=strides, dilations=dilations)

    def average_pool(
        self, size: Sequence[int], padding: Padding = None, strides: Steps = None, dilations: Steps = None
    ) -> "Tensor":
        return self._apply("average_pool", size, padding=padding, strides=strides, dilations=dilations)

    def stencil(
        self, weights: Operand, padding: Padding = None, strides: Steps = None, dilations: Steps = None, boundary: Boundary = 0
    ) -> "Tensor":
        return self._apply("stencil", weights, padding=padding, strides=strides, dilations=dilations, boundary=boundary)

    def gather(self, indices: "Tensor | Axes | HostArray", axis: int) -> "Tensor":
        return self._apply("gather", indices, axis)

    def gather_elements(self, indices: "Tensor | Axes | HostArray", axis: int) -> "Tensor":
        return self._apply("gather_elements", indices, axis)

    def clamp(self, least: Operand, most: Operand) -> "Tensor":
        return self._apply("clamp", least, most)

    def select(self, then: Operand, otherwise: Operand) -> "Tensor":
        return self._apply("select", then, otherwise)

    def cast(self, dtype: DTypeLike) -> "Tensor":
        return self._apply("cast", type_name(dtype))

    def softmax(self, axes: Axes = -1) -> "Tensor":
        return self._apply("softmax", axes)

    def normalize(self, axes: Axes = -1, epsilon: float = 1e-5) -> "Tensor":
        return self._apply("normalize", axes, epsilon)

    def normalize_by(self, mean: Operand, variance: Operand, epsilon: float = 1e-5) -> "Tensor":
        return self._apply("normalize_by", mean, variance, epsilon)

    def normalize_groups(self, groups: int, epsilon: float = 1e-5) -> "Tensor":
        return self._apply("normalize_groups", groups, epsilon)

    def reshape(self, shape: "Sequence[int] | Tensor") -> "Tensor":
        return self._apply("reshape", shape)

    def broadcast(self, shape: Sequence[int]) -> "Tensor":
        return self._apply("broadcast", shape)

    def permute(self, order: Sequence[int]) -> "Tensor":
        return self._apply("permute", order)

    def swap_axes(self, first: int, second: int) -> "Tensor":
        return self._apply("swap_axes", first, second)

    def unsqueeze(self, axes: Axes) -> "Tensor":
        return self._apply("unsqueeze", axes)

    def pad(self, amounts: Sequence[Sequence[int]], boundary: Boundary = 0) -> "Tensor":
        return self._apply("pad", amounts, boundary)

    def resize(self, method: Literal["nearest", "bilinear"], size: "Sequence[int] | Tensor", axes: Axes = (1, 2)) -> "Tensor":
        return self._apply("resize", method, size, axes)
