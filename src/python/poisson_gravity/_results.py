"""What a solve of a hierarchy gives, and how it ended."""

from dataclasses import dataclass
from typing import Literal

from . import _native
from ._types import Array, Gravity


@dataclass(frozen=True)
class Convergence:
    """How a composite solve ended. A residual is the largest of any leaf, over the largest source.

    `level` and `patch`, which counts from 0 on that level, are where it is furthest from converging.
    In a distributed plan, that patch is one of `rank`'s. `particle` is the first bad one.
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


class FieldState:
    """What a range of levels takes from the root: the mean density and the potential on open faces.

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
class HierarchyResult(Gravity):
    """The potential [patch, z, y, x], the acceleration [patch, component, z, y, x], and more.

    With particles, it has their potential [n] and their acceleration [n, 3]. The composite solve
    gives `convergence`. Each patch has its `iterations` and its `status`: 0 if it converged, 1 if
    not, 2 if it is not finite, 5 if single precision is too coarse, and -1 if it was not solved.
    """

    particle_potential: Array = None
    particle_acceleration: Array = None
    convergence: Convergence | None = None
    iterations: Array = None
    status: Array = None
    state: FieldState | None = None


@dataclass(frozen=True)
class Messages:
    """What one rank has sent. `collectives` are the reductions and gathers among all, besides."""

    count: int
    bytes: int
    collectives: int


@dataclass(frozen=True)
class Communication:
    """The messages of a solve, and of each cycle of a composite one."""

    solve: Messages
    cycle: Messages
