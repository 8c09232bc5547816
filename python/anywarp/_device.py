"""Devices, and arrays in their memory."""

import functools
import math
from collections.abc import Sequence
from contextvars import ContextVar
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from . import _native
from ._arrays import HostArray, as_array, flat_bytes

_DLPACK_CPU = (1, 0)


class Device:
    """`name` is "cpu", "vulkan", "vulkan:N", "check" or "auto". By default it is `ANYWARP_DEVICE`, or else a GPU if there is one."""

    def __init__(self, name: str | None = None) -> None:
        self._native = _native.Device(name)
        self.name, self.description = self._native.info()

    def zeros(self, shape: int | Sequence[int], dtype: DTypeLike = np.float32) -> "Array":
        """A new array on this device."""
        sizes = (shape,) if isinstance(shape, int) else tuple(shape)
        if any(size < 0 for size in sizes) or np.dtype(dtype).hasobject:
            raise ValueError(f"a device has no array of {np.dtype(dtype)} with the shape {sizes}")
        return Array(self._native.allocate(math.prod(sizes) * np.dtype(dtype).itemsize), np.dtype(dtype), sizes)

    def array(self, source: object, dtype: DTypeLike | None = None) -> "Array":
        """A copy on this device of a list, or of anything with DLPack or the buffer protocol."""
        host = np.asarray(as_array(source, dtype), dtype)
        array = self.zeros(host.shape, host.dtype)
        array.write(host)
        return array

    def __repr__(self) -> str:
        return f"Device({self.name!r})"


class Array:
    """Elements that stay on a device between calls. Other libraries get a copy of them."""

    def __init__(self, memory: _native.Memory, dtype: np.dtype[Any], shape: tuple[int, ...]) -> None:
        self._memory = memory
        self.dtype = dtype
        self.shape = shape

    def write(self, source: object) -> None:
        """Replaces the elements with others of the same type and shape."""
        host = as_array(source, self.dtype)
        if (host.dtype, host.shape) != (self.dtype, self.shape):
            raise ValueError(f"{self!r} cannot take {host.dtype} with the shape {host.shape}")
        self._memory.write(flat_bytes(host))

    def numpy(self) -> HostArray:
        """A copy on the host."""
        data = self._memory.read(math.prod(self.shape) * self.dtype.itemsize)
        return np.frombuffer(data, self.dtype).reshape(self.shape)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> HostArray:
        if copy is False:
            raise ValueError("an array on a device can only be copied")
        return np.asarray(self.numpy(), dtype)

    def __buffer__(self, flags: int) -> memoryview:
        return self.numpy().data.toreadonly()

    def __dlpack__(self, **options: Any) -> object:  # noqa: ANN401
        if options.get("copy") is False:
            raise BufferError("an array on a device can only be copied")
        return self.numpy().__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return _DLPACK_CPU

    def __repr__(self) -> str:
        return f"Array({self.dtype}, {self.shape})"


def devices() -> dict[str, str]:
    """The description of each device that can be used, by its name."""
    return dict(_native.Device.list())


#: Takes the place of the default device inside `check`.
chosen: ContextVar[Device | None] = ContextVar("anywarp.device", default=None)


@functools.cache
def _automatic() -> Device:
    return Device()


def default_device() -> Device:
    """The device for calls that name none."""
    return chosen.get() or _automatic()
