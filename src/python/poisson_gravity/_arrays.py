"""The caller's arrays, of whatever library, on their way to the compiled module and back."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _native
from ._libraries import gpu_of, is_jax, library_of, working_in
from ._plain import plain, require_plain
from ._types import Array, Gravity

LEGACY_STREAM = 1  # DLPack's number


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


def _forwards(array: Array) -> Array:
    backwards = min(getattr(array, "strides", ()), default=0) < 0
    return array.copy() if backwards else array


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


def patches_in(name: str, array: Array) -> int:
    if not getattr(array, "shape", ()):
        raise TypeError(f"{name} must be an array of patches")
    return int(array.shape[0])


def lent(name: str, array: Array) -> object:
    """The array's own memory. On a GPU, its library has it ready in the stream of our plans."""
    require_plain(name, array)
    library, gpu = library_of(array), gpu_of(name, array)
    if library is np:
        return array
    try:
        with working_in(library, gpu):
            return array.__dlpack__(stream=None if gpu is None else LEGACY_STREAM)
    except (BufferError, RuntimeError) as error:
        raise ValueError(f"{name} cannot pass by DLPack: {error}") from error


def lent_to_write(name: str, array: Array) -> object:
    if is_jax(library_of(array)):
        raise TypeError(f"{name} would be written, and JAX's arrays are immutable")
    return lent(name, array)


class Outputs:
    """The arrays that a call writes. New ones are of the library and the place of the density.

    If it writes only a part of them, they start as NaN, or as -1 if they hold integers.
    """

    def __init__(self, density: Array, in_part: bool = False) -> None:
        self._in_part = in_part
        self._library = library_of(density)
        self._gpu = gpu_of("density", density)
        self._given: dict[str, Array] = {}
        self.lent: dict[str, Any] = {}

    def add(
        self, name: str, shape: tuple[int, ...], dtype: str, given: Array = None
    ) -> None:
        if given is not None:
            self._given[name] = given
            self.lent[name] = lent_to_write(name, given)
        elif self._gpu is None:
            self.lent[name] = np.empty(shape, dtype)
            if self._in_part:
                self.lent[name].fill(-1 if dtype == "int32" else np.nan)
        else:
            self.lent[name] = _native.device_array(
                shape, dtype, self._gpu, self._in_part
            )

    def add_gravity(
        self,
        scalar: tuple[int, ...],
        vector: tuple[int, ...],
        dtype: str,
        acceleration: bool,
        out: Gravity | None,
    ) -> None:
        if not isinstance(out, Gravity | None):
            raise TypeError(f"out is a {type(out).__name__}; allowed: a Gravity")
        self.add("potential", scalar, dtype, out and out.potential)
        if acceleration:
            self.add("acceleration", vector, dtype, out and out.acceleration)

    def written(self) -> dict[str, Array]:
        """Once the call has finished."""
        return {
            name: self._given[name] if name in self._given else self._adopted(memory)
            for name, memory in self.lent.items()
        }

    def _adopted(self, memory: object) -> Array:
        if self._library is np:
            return memory
        with working_in(self._library, self._gpu):
            return self._library.from_dlpack(memory)
