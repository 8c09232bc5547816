"""Runs GPU kernels, tensor graphs and ONNX models on any Vulkan GPU, or on the CPU.

    import anywarp, numpy as np

    x, y = np.arange(256, dtype=np.float32), np.ones(256, np.float32)
    anywarp.Module("kernels.hsaco").kernel("saxpy").launch(1, 256, np.float32(2), x, y)

    outputs = anywarp.Model("model.onnx").compile().run({"input": x})

docs/python.md describes the whole interface.
"""

from ._checking import Finding, FindingsError, check
from ._device import Array, Device, default_device, devices
from ._errors import Error
from ._graph import CompiledGraph, Graph
from ._kernel import Kernel, Local, Module
from ._model import Model, Port
from ._native import VERSION as __version__
from ._tensor import Tensor

__all__ = [
    "Array",
    "CompiledGraph",
    "Device",
    "Error",
    "Finding",
    "FindingsError",
    "Graph",
    "Kernel",
    "Local",
    "Model",
    "Module",
    "Port",
    "Tensor",
    "__version__",
    "check",
    "default_device",
    "devices",
]
