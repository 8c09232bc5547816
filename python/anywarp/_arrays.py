"""Arrays of other libraries, as NumPy sees them."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

HostArray: TypeAlias = NDArray[Any]

_TYPES = {
    "bool": "?",
    "u8": "u1",
    "i8": "i1",
    "u16": "u2",
    "i16": "i2",
    "u32": "u4",
    "i32": "i4",
    "i64": "i8",
    "f16": "f2",
    "f32": "f4",
}


def numpy_type(name: str) -> np.dtype[Any]:
    return np.dtype(_TYPES[name])


def type_name(dtype: DTypeLike) -> str:
    """A graph's name for a type."""
    for name in _TYPES:
        if np.dtype(dtype) == numpy_type(name):
            return name
    known = ", ".join(str(numpy_type(name)) for name in _TYPES)
    raise TypeError(f"graphs have no {np.dtype(dtype)}; convert it to one of {known}")


def view(source: object) -> HostArray | None:
    """The memory of an object that has DLPack or the buffer protocol, without a copy."""
    if isinstance(source, np.ndarray | np.generic):
        return np.asarray(source)
    if hasattr(source, "__dlpack__"):
        return np.from_dlpack(source)
    try:
        return np.asarray(memoryview(source))  # type: ignore[arg-type]
    except TypeError:
        return None


def as_array(source: object, dtype: DTypeLike | None = None) -> HostArray:
    """Numbers and lists have no type of their own, and take `dtype` if it can stand for them."""
    array = view(source)
    if array is not None:
        return array
    if dtype is not None and np.dtype(dtype).kind != "f" and np.asarray(source).dtype.kind == "f" and np.size(source):  # type: ignore[arg-type]
        raise TypeError(f"floats cannot be given as {np.dtype(dtype)}")
    return np.asarray(source, dtype)


def flat_bytes(array: HostArray) -> memoryview:
    """The elements with the last axis fastest."""
    if array.dtype.hasobject or not array.dtype.isnative:
        raise TypeError(f"a device cannot use elements of {array.dtype.str}")
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8).data
