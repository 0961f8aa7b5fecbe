"""Which library an array belongs to, where it lies, and what that library needs to work on it."""

import sys
from contextlib import AbstractContextManager, nullcontext
from types import ModuleType

import numpy as np

from ._types import Array, Shape

# DLPack's numbers.
HOST_MEMORY = (1, 3)  # ordinary and pinned
CUDA_MEMORY = (2, 13)  # ordinary and managed


def library_of(array: Array) -> ModuleType:
    """NumPy takes whatever belongs to no other library that speaks DLPack."""
    if isinstance(array, np.ndarray) or not hasattr(array, "__dlpack__"):
        return np
    if hasattr(array, "__array_namespace__"):
        namespace: ModuleType = array.__array_namespace__()
        return namespace
    packages = (
        sys.modules[base.__module__.partition(".")[0]] for base in type(array).__mro__
    )
    return next(
        (package for package in packages if hasattr(package, "from_dlpack")), np
    )


def gpu_of(name: str, array: Array) -> int | None:
    if library_of(array) is np:
        return None
    kind, number = map(int, array.__dlpack_device__())
    if kind not in HOST_MEMORY + CUDA_MEMORY:
        raise ValueError(f"{name} is neither on the host nor on an NVIDIA GPU")
    return number if kind in CUDA_MEMORY else None


def is_jax(library: ModuleType) -> bool:
    return library.__name__.startswith("jax")


def working_in(library: ModuleType, gpu: int | None) -> AbstractContextManager[object]:
    """Within it, the library converts, exports and adopts arrays in their own type and place."""
    context: AbstractContextManager[object] = nullcontext()
    if is_jax(library):
        # By default, JAX makes float32 of whatever is asked for in float64.
        jax = sys.modules["jax"]
        home = jax if hasattr(jax, "enable_x64") else jax.experimental  # before 0.8
        context = home.enable_x64(True)
    elif gpu is not None and library.__name__ == "torch":
        # It exports only from the current device.
        context = library.cuda.device(gpu)
    elif gpu is not None and library.__name__ == "cupy":
        # It converts onto the current device, and waits for the stream of that one.
        context = library.cuda.Device(gpu)
    return context


def pooled_array(
    library: ModuleType, gpu: int | None, shape: Shape, dtype: str
) -> Array:
    """From the library's pool on a GPU, or None. cudaMalloc takes as long as a small solve."""
    if gpu is None or library.__name__ not in ("cupy", "torch"):
        return None
    place = {"device": f"cuda:{gpu}"} if library.__name__ == "torch" else {}
    with working_in(library, gpu):
        return library.empty(shape, dtype=getattr(library, dtype), **place)
