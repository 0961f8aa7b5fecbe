"""The caller's arrays, of whatever library, on their way to the compiled module and back."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _native
from ._libraries import gpu_of, is_jax, library_of, pooled_array, working_in
from ._plain import plain, require_plain
from ._types import Array, Gravity, Runs, Shape

# DLPack's numbers.
LEGACY_STREAM = 1
WITHOUT_WAITING = -1


def precision_of(array: Array) -> str:
    """Single for floating-point types up to it, and double for all others."""
    kind = str(array.dtype.name if isinstance(array, np.ndarray) else array.dtype)
    return "float32" if kind.endswith(("float16", "float32")) else "float64"


def plan_precision(dtype: DTypeLike) -> str:
    try:
        name = np.dtype(dtype).name
    except TypeError:
        name = str(dtype).removeprefix("torch.")
    if name not in ("float32", "float64"):
        raise TypeError(f"dtype is {dtype!r}; allowed: float32, float64")
    return name


def real_array(name: str, given: Array, precision: str | None = None) -> Array:
    """In that precision, or in its own. It is copied only if the solvers cannot read it."""
    given = plain(name, given)
    library = library_of(given)
    if library is np:
        try:
            array = np.asarray(given)
        except ValueError as error:
            raise ValueError(f"{name} is no array: {error}") from error
        if array.dtype.kind not in "biuf":
            raise TypeError(f"{name} holds {array.dtype}; allowed: real numbers")
        return _forwards(np.require(array, precision or precision_of(array), "A"))
    if "complex" in str(given.dtype):
        raise TypeError(f"{name} holds {given.dtype}; allowed: real numbers")
    dtype = getattr(library, precision or precision_of(given))
    with working_in(library, gpu_of(name, given)):
        return _forwards(
            given if given.dtype == dtype else library.asarray(given, dtype=dtype)
        )


def _is_backwards(array: Array) -> bool:
    return bool(min(getattr(array, "strides", None) or (0,)) < 0)


def _forwards(array: Array) -> Array:
    return array.copy() if _is_backwards(array) else array


def is_readable(arrays: Sequence[Array], precision: str) -> bool:
    """Whether `real_array` would leave all these arrays of one type as they are."""
    library = library_of(arrays[0])
    if library is np and not all(array.flags.aligned for array in arrays):
        return False
    dtypes = {array.dtype for array in arrays}
    is_precise = all(dtype == getattr(library, precision) for dtype in dtypes)
    return is_precise and not any(map(_is_backwards, arrays))


def packed_array(name: str, given: Array, precision: str) -> Array:
    array = real_array(name, given, precision)
    library = library_of(array)
    if library is np:
        return np.asarray(array, order="C")
    with working_in(library, gpu_of(name, array)):
        if library.__name__ == "torch":
            return array.contiguous()
        return library.ascontiguousarray(array) if library.__name__ == "cupy" else array


def host_array(name: str, given: Array) -> NDArray[np.float64]:
    """For the few numbers that describe a mesh or its levels."""
    array = real_array(name, given, "float64")
    return np.asarray(array if gpu_of(name, array) is None else array.tolist())


def cell_widths(name: str, given: Array) -> list[float]:
    """Three, from one or three."""
    widths = host_array(name, given).ravel()
    if len(widths) not in (1, 3) or not (np.isfinite(widths) & (widths > 0)).all():
        raise ValueError(
            f"{name} is {given!r}; allowed: one or three finite numbers above 0"
        )
    return [float(width) for width in np.broadcast_to(widths, 3)]


def patches_in(name: str, array: Array) -> int:
    if not getattr(array, "shape", ()):
        raise TypeError(f"{name} must be an array of patches")
    return int(array.shape[0])


def lent(name: str, array: Array) -> object:
    """The array's own memory. On a GPU, its library has it ready in the stream of our plans."""
    require_plain(name, array)
    return lent_alike(name, [array])[0]


def lent_alike(name: str, arrays: Sequence[Array]) -> list[object]:
    """The same of many plain arrays of one type."""
    library, gpu = library_of(arrays[0]), gpu_of(name, arrays[0])
    if library is np:
        return list(arrays)
    streams = [None if gpu is None else LEGACY_STREAM] * len(arrays)
    if gpu is not None and library.__name__ in ("cupy", "torch"):
        # They wait for their current stream, so once serves all arrays.
        streams[1:] = [WITHOUT_WAITING] * (len(arrays) - 1)
    try:
        with working_in(library, gpu):
            return [
                array.__dlpack__(stream=stream)
                for array, stream in zip(arrays, streams)
            ]
    except (BufferError, RuntimeError) as error:
        raise ValueError(f"{name} cannot pass by DLPack: {error}") from error


def require_mutable(name: str, array: Array) -> None:
    if is_jax(library_of(array)):
        raise TypeError(f"{name} would be written, and JAX's arrays are immutable")


def lent_to_write(name: str, array: Array) -> object:
    require_mutable(name, array)
    return lent(name, array)


def require_gravity(out: object) -> None:
    if not isinstance(out, Gravity | None):
        raise TypeError(f"out is a {type(out).__name__}; allowed: a Gravity")


class Outputs:
    """The arrays that a call writes. New ones are of the library and the place of the density.

    If it writes only a part of them, they start as NaN, or as -1 if they hold integers.
    """

    def __init__(self, density: Array, in_part: bool = False) -> None:
        self._in_part = in_part
        self._library = library_of(density)
        self._gpu = gpu_of("density", density)
        self._given: dict[str, Array] = {}
        self._runs: dict[str, Runs] = {}
        self.lent: dict[str, Any] = {}

    def add(self, name: str, shape: Shape, dtype: str, given: Array = None) -> None:
        if given is None and not self._in_part and math.prod(shape) > 0:
            given = pooled_array(self._library, self._gpu, shape, dtype)
        if given is None:
            self.lent[name] = self._memory(shape, dtype)
        else:
            self.add_given(name, given, lent_to_write(name, given))

    def add_given(self, name: str, given: Array, memory: object) -> None:
        self._given[name], self.lent[name] = given, memory

    def add_list(self, name: str, runs: Runs, dtype: str) -> None:
        """Its arrays share one allocation, since a GPU's are slow."""
        values = sum(count * math.prod(shape) for count, shape in runs)
        self._runs[name], self.lent[name] = runs, (self._memory((values,), dtype),)

    def written(self) -> dict[str, Array]:
        """Once the call has finished."""
        return {
            name: self._given[name] if name in self._given else self._adopted(name)
            for name in self.lent
        }

    def _memory(self, shape: Shape, dtype: str) -> object:
        if self._gpu is not None:
            return _native.device_array(shape, dtype, self._gpu, self._in_part)
        memory = np.empty(shape, dtype)
        if self._in_part:
            memory.fill(-1 if dtype == "int32" else np.nan)
        return memory

    def _adopted(self, name: str) -> Array:
        library, runs = self._library, self._runs.get(name)
        memory = self.lent[name] if runs is None else self.lent[name][0]
        with working_in(library, self._gpu):
            whole = memory if library is np else library.from_dlpack(memory)
            if runs is None:
                return whole
            arrays: list[Array] = []
            end = 0
            for count, shape in runs:
                first, end = end, end + count * math.prod(shape)
                run = whole[first:end]
                if count == 1:
                    arrays.append(library.reshape(run, shape))
                else:
                    arrays.extend(library.reshape(run, (count, *shape)))
            return arrays
