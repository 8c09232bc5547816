"""Tensor graphs."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Self

from numpy.typing import DTypeLike

from . import _native
from ._arrays import HostArray, as_array, numpy_type, type_name
from ._device import Array, Device, default_device
from ._tensor import OPEN, Tensor, apply, caller, constant


class CompiledGraph:
    """A graph or a model on a device. Its kernels are built at the first run with each set of shapes, and threads can share it."""

    def __init__(self, native: _native.Compiled, device: Device) -> None:
        self._native = native
        self.device = device

    def run_on_device(self, inputs: Mapping[str, object] | None = None, /, **more: object) -> dict[str, Array]:
        """Takes the inputs by name, and leaves the outputs on the device. An `Array` is used without a copy."""
        given = []
        for name, source in [*(inputs or {}).items(), *more.items()]:
            if not isinstance(source, Array):
                wanted = self._native.input_type(name)
                source = self.device.array(as_array(source, numpy_type(wanted or "f32")))
            given.append((name, (source._memory, type_name(source.dtype), source.shape)))
        outputs = self._native.run(given)
        return {name: Array(memory, numpy_type(data_type), tuple(shape)) for name, (memory, data_type, shape) in outputs}

    def run(self, inputs: Mapping[str, object] | None = None, /, **more: object) -> dict[str, HostArray]:
        """Takes the inputs by name, and gives the outputs as NumPy arrays."""
        return {name: array.numpy() for name, array in self.run_on_device(inputs, **more).items()}


class Graph:
    """Operations on named inputs, which give named outputs."""

    def __init__(self) -> None:
        self._native = _native.Graph(None)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Reads a graph file, whose outputs must be arrays."""
        graph = cls()
        graph._native = _native.Graph(path)
        return graph

    def input(self, name: str, dtype: DTypeLike, shape: Sequence[int | None] = ()) -> Tensor:
        """`None` is a size that each run decides. With no shape, the input is one number."""
        sizes = [OPEN if size is None else size for size in shape]
        return Tensor(self._native, self._native.input(caller(), name, type_name(dtype), sizes))

    def constant(self, values: object, dtype: DTypeLike | None = None) -> Tensor:
        """Numbers and lists are `float32` by default."""
        return constant(self._native, values, dtype)

    def concat(self, tensors: Sequence[Tensor], axis: int) -> Tensor:
        """Joins tensors along an axis."""
        return apply(self._native, "concat", list(tensors), axis)

    def output(self, name: str, tensor: Tensor) -> None:
        """Makes a tensor an output."""
        self._native.output(caller(), name, tensor._number_in(self._native))

    def compile(self, device: Device | None = None) -> CompiledGraph:
        """The graph as it is now, ready to run on a device."""
        device = device or default_device()
        return CompiledGraph(self._native.compile(device._native), device)
