"""Modules of GPU code, and launches of their kernels."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from os import PathLike
from typing import SupportsIndex, TypeAlias

import numpy as np

from . import _native
from ._arrays import HostArray, view
from ._device import Array, Device, default_device

Size: TypeAlias = SupportsIndex | Sequence[SupportsIndex]


@dataclass(frozen=True)
class Local:
    """The argument for an OpenCL `local` pointer, with the size of its array in bytes."""

    size: int


def _three(size: Size) -> list[int]:
    sizes = [operator.index(one) for one in (size if isinstance(size, Sequence) else [size])]
    if not 1 <= len(sizes) <= 3:
        raise ValueError(f"a grid or a workgroup has 1 to 3 sizes, not {sizes}")
    return [*sizes, 1, 1][:3]


class _Copies:
    """The device's copies of the host's arrays, for one launch."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self.pairs: list[tuple[HostArray, Array]] = []

    def of(self, host: HostArray) -> Array:
        if not host.flags.c_contiguous:
            raise ValueError("a kernel needs an array without gaps and with its last axis fastest; use numpy.ascontiguousarray")
        for other, copy in self.pairs:
            if other.__array_interface__ == host.__array_interface__:
                return copy
            if np.may_share_memory(other, host):
                raise ValueError("two arrays overlap, and their copies on the device would not")
        self.pairs.append((host, self.device.array(host)))
        return self.pairs[-1][1]

    def bring_back(self) -> None:
        results = [(host, copy.numpy()) for host, copy in self.pairs]
        if any(not host.flags.writeable and host.tobytes() != result.tobytes() for host, result in results):
            raise ValueError("the kernel changed an array that is read-only")
        for host, result in results:
            if host.flags.writeable:
                host[...] = result


class Kernel:
    """A kernel on a device. It is compiled at its first launch with each workgroup size."""

    def __init__(self, native: _native.Kernel, device: Device) -> None:
        self._native = native
        self.device = device

    def launch(
        self,
        grid: Size,
        workgroup: Size,
        *arguments: object,
        shared_bytes: int = 0,
        offset: int = 0,
        timeout: float | None = None,
    ) -> None:
        """Runs `grid` workgroups of `workgroup` threads, and waits for them.

        An argument is a NumPy scalar such as `np.float32(2)`, an `Array`, `None` for a null pointer, a `Local`, or an array of the host.
        That is copied to the device and back. NVIDIA code needs the `offset` of its arguments in constant bank 0. `timeout` is in seconds.
        """
        copies = _Copies(self.device)

        def convert(argument: object) -> object:
            if isinstance(argument, np.generic):
                return argument.tobytes(), argument.dtype.alignment
            if isinstance(argument, Array):
                return argument._memory
            if isinstance(argument, Local):
                return argument.size
            if argument is None:
                return None
            if (host := view(argument)) is not None:
                return copies.of(host)._memory
            raise TypeError(f"a kernel cannot take the {type(argument).__name__} {argument!r}; give it a type, as in np.int32(7)")

        shape = _three(grid), _three(workgroup), shared_bytes
        limit = None if timeout is None else timedelta(seconds=timeout)
        self._native.launch(shape, [convert(argument) for argument in arguments], offset, limit)
        copies.bring_back()


class Module:
    """PTX, an AMD code object or offload bundle, OpenCL's SPIR-V, or a JSON job that describes NVIDIA code."""

    def __init__(self, path: str | PathLike[str]) -> None:
        self._native = _native.Module(path)
        self.kernel_names = self._native.kernel_names()

    def kernel(self, name: str, device: Device | None = None) -> Kernel:
        """One of its kernels, for launching on a device."""
        device = device or default_device()
        return Kernel(self._native.kernel(device._native, name), device)
