"""What the calls have in common: their results, their options and the faces of a box."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypedDict

import numpy as np
from numpy.typing import NDArray

Array = Any  # NumPy's, or any that speaks DLPack, such as CuPy's, PyTorch's and JAX's
Integers = NDArray[np.int64]
Values = NDArray[np.float64]
Shape = tuple[int, ...]
Runs = list[tuple[int, Shape]]  # so many arrays in a row, all of this shape
Faces = str | Sequence[str]
Gradient = Literal["three_point", "five_point"]
Deposit = Literal["ngp", "cic", "tsc"]
Discretisation = Literal["polished", "amrex"]

GRAVITY_FACES = ("open", "periodic", "mirror", "dirichlet")


@dataclass(frozen=True, eq=False)
class Gravity:
    """A potential and its acceleration, which is None where it was not asked for."""

    potential: Array
    acceleration: Array = None


class Execution(TypedDict, total=False):
    """Where a plan runs. `memory="device"` takes arrays on the GPU, and implies that backend."""

    backend: Literal["cpu", "gpu"]
    memory: Literal["host", "device"]
    threads: int | None
    device: int
    streams: int | None
    chunk_patches: int | None
    device_memory_limit: int | None


class Options(Execution, total=False):
    """The solvers' settings. `tolerance` and `max_cycles` serve `composite` and `mg`.

    With `tolerance="mesh"`, `composite` stops once the force is as good as the mesh allows.
    """

    tolerance: float | Literal["mesh"] | None
    max_cycles: int | None
    interpolation: Literal["cquad", "quad"]
    gradient: Gradient
    kernel: Literal["automatic", "shared", "registers", "global"]
    omega: float | None
    min_iterations: int | None
    max_iterations: int | None
    pre_smoothing: int | None
    post_smoothing: int | None


def six_faces(
    faces: Faces, name: str = "faces", kinds: Sequence[str] = GRAVITY_FACES
) -> tuple[str, ...]:
    """From one kind or six, in a sequence or in one string."""
    try:
        words = (
            faces.replace(",", " ").split()
            if isinstance(faces, str)
            else np.ravel(list(faces)).tolist()
        )
    except (TypeError, ValueError):
        words = []
    six = tuple(str(word).lower() for word in words) * (6 if len(words) == 1 else 1)
    if len(six) != 6 or not set(six) <= set(kinds):
        raise ValueError(
            f"{name} is {faces!r}; allowed: one or six of {', '.join(kinds)}"
        )
    for axis in range(3):
        if six[2 * axis : 2 * axis + 2].count("periodic") == 1:
            raise ValueError(
                f"{name} has one periodic face along axis {axis}; allowed: both or neither"
            )
    return six
