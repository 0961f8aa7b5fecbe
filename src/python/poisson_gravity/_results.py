"""What a solve of a hierarchy gives, and how it ended."""

import warnings
from dataclasses import dataclass
from typing import Literal

from ._types import Array, Gravity


@dataclass(frozen=True)
class Convergence:
    """How a composite solve ended. A residual is the largest of any leaf, over the largest source.

    `level` and `patch`, which counts from 0 on that level, are where it is furthest from converging.
    In a distributed plan, that patch is one of `rank`'s.
    """

    status: Literal["converged", "cycle_limit"]
    cycles: int
    residual: float
    residual_by_cycle: list[float]
    level: int
    patch: int
    rank: int = 0


@dataclass(frozen=True, eq=False)
class HierarchyResult(Gravity):
    """The potential [patch, z, y, x], the acceleration [patch, component, z, y, x], and more.

    With particles, it has their potential [n] and their acceleration [n, 3]. The composite solve
    gives `convergence`. The patch method gives each patch's `iterations` and `status`, which is
    0 if it converged, 1 at the iteration limit, and 2 if it is not finite.
    """

    particle_potential: Array = None
    particle_acceleration: Array = None
    convergence: Convergence | None = None
    iterations: Array = None
    status: Array = None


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


def checked(
    distributed: bool, status: str, particle: int, **ending: object
) -> Convergence:
    of_rank = f" of rank {ending['rank']}" if distributed else ""
    where = f"level {ending['level']}, patch {ending['patch']}{of_rank}"
    if status == "bad_particle":
        raise ValueError(
            f"particle {particle}{of_rank} has a particle_mass or particle_position that is not finite, "
            "or lies beyond a face that is not periodic"
        )
    if status == "not_finite":
        raise ValueError(f"density or the potential is not finite on {where}")
    if status == "diverged":
        raise RuntimeError(f"the solve diverged on {where}")
    if status == "cycle_limit":
        message = f"the solve stopped at max_cycles, with the residual {ending['residual']:.2g}"
        warnings.warn(f"{message} on {where}", RuntimeWarning, stacklevel=3)
    return Convergence(status, **ending)  # type: ignore[arg-type]
