"""ONNX models."""

from dataclasses import dataclass
from os import PathLike
from typing import Any, Literal

import numpy as np

from . import _native
from ._arrays import numpy_type
from ._device import Device, default_device
from ._graph import CompiledGraph
from ._tensor import open_sizes


@dataclass(frozen=True)
class Port:
    """An input or an output of a model. `None` stands for what the model leaves open."""

    name: str
    dtype: np.dtype[Any] | None
    shape: tuple[int | None, ...] | None


def _port(name: str, data_type: str | None, shape: list[int] | None) -> Port:
    return Port(name, None if data_type is None else numpy_type(data_type), None if shape is None else open_sizes(shape))


class Model:
    """An ONNX model, from its path or its bytes. `unsupported` names each operator and type that keeps it from running."""

    def __init__(self, source: str | PathLike[str] | bytes) -> None:
        self._native = _native.Model.from_bytes(source) if isinstance(source, bytes) else _native.Model.load(source)
        self.inputs, self.outputs = ([_port(*port) for port in ports] for ports in self._native.ports())
        self.unsupported = self._native.unsupported()

    def compile(self, device: Device | None = None, precision: Literal["f16", "f32"] | None = None) -> CompiledGraph:
        """With "f16", convolutions and matrix products are in half precision. With "f32", nothing is. Inputs and outputs keep their types."""
        if precision not in (None, "f16", "f32"):
            raise ValueError(f'the precision is "f16", "f32" or None, not {precision!r}')
        device = device or default_device()
        return CompiledGraph(self._native.compile(device._native, None if precision is None else precision == "f16"), device)
