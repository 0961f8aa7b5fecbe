"""What a solve of a hierarchy gives, and how it ended."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from . import _native
from ._types import Array, Gravity


@dataclass(frozen=True)
class Convergence:
    """How a composite solve ended. A residual is the largest of any leaf, over the largest source.

    `absolute_residual` is not divided by that source. `level` and `patch`, which counts the boxes of
    that level from 0, are where it is furthest from converging. In a distributed plan, that box is
    one of `rank`'s. `particle` is the first bad one.
    """

    status: Literal[
        "converged",
        "cycle_limit",
        "not_finite",
        "diverged",
        "bad_particle",
        "imprecise",
    ]
    cycles: int
    residual: float
    residual_by_cycle: list[float]
    level: int
    patch: int
    rank: int = 0
    particle: int = 0
    absolute_residual: float = 0.0


class FieldState:
    """What a solve keeps for a range of levels or a warm start.

    That is the mean density, and the potential in cells that the solver adds, also beyond open faces.
    Each result holds that of its field. It stays with its process, so a pickled one is empty.
    """

    def __init__(self) -> None:
        self._values = _native.FieldState()

    def __deepcopy__(self, memo: object = None) -> "FieldState":
        copy = FieldState()
        copy._values = self._values.copy()
        return copy

    __copy__ = __deepcopy__

    def __reduce__(self) -> tuple[type["FieldState"], tuple[()]]:
        return FieldState, ()


@dataclass(frozen=True, eq=False)
class FaceGradients(Sequence[Any]):
    """The potential's derivative through the faces of each box's cells, as [box][axis].

    Axis 0 is x, and an array is one longer than its box along its own axis. `along[axis]` holds
    those of all boxes: one array or a list, like the potential.
    """

    along: tuple[Array, ...]

    def __len__(self) -> int:
        return len(self.along[0])

    def __iter__(self) -> Iterator[Any]:
        return zip(*self.along)  # JAX raises for no index beyond the end

    def __getitem__(self, box: int | slice) -> Any:
        arrays = tuple(field[box] for field in self.along)
        return list(zip(*arrays)) if isinstance(box, slice) else arrays


@dataclass(frozen=True, eq=False)
class HierarchyResult(Gravity):
    """The potential [box][z, y, x], the acceleration [box][component, z, y, x], and more.

    With particles, it has their potential [n] and their acceleration [n, 3]. The composite solve
    gives `convergence`, and on request `face_gradient` and `residual`. Each box has its `iterations`
    and its `status`: 0 if it converged, 1 if not, 2 if it is not finite, 5 if single precision is
    too coarse, and -1 if it was not solved.
    """

    particle_potential: Array = None
    particle_acceleration: Array = None
    convergence: Convergence | None = None
    iterations: Array = None
    status: Array = None
    state: FieldState | None = None
    face_gradient: Sequence[Any] | None = None
    residual: Array = None


@dataclass(frozen=True)
class Messages:
    """What one rank has sent. `collectives` are the reductions and gathers among all, besides."""

    count: int
    bytes: int
    collectives: int


@dataclass(frozen=True)
class Communication:
    """The messages of a solve, and of the last cycle of a composite one.

    `through_nccl` says whether NCCL carried them, in place of MPI.
    """

    solve: Messages
    cycle: Messages
    through_nccl: bool = False
