"""Gravity on a uniform grid."""

import atexit
import math
from collections.abc import Sequence

from . import _native
from ._arrays import (
    Outputs,
    cell_widths,
    lent,
    precision_of,
    real_array,
    require_gravity,
)
from ._libraries import gpu_of
from ._plain import scalar, scalars
from ._types import Array, Faces, Gravity, six_faces

MOST_ASPECT = 1000  # at 100,000, the Green's function of open faces loses five digits

# The latest settings and plan of the host and of each GPU. A solve takes its plan out while it
# runs, so that neither another thread nor a forked child meets one in use.
_idle_plans: dict[int | None, tuple[dict[str, object], _native.Grid32]] = {}


@atexit.register
def clear_cache() -> None:
    """Frees the plan and the work space that `solve` keeps from its latest call."""
    _idle_plans.clear()


def solve(
    density: Array,
    cell_size: float | Sequence[float] = 1.0,
    faces: Faces = "open",
    G: float = 1.0,
    *,
    acceleration: bool = True,
    out: Gravity | None = None,
    threads: int | None = None,
) -> Gravity:
    """Solves ∇²φ = 4πGρ on a uniform grid, to second order, where the density lies.

    Args:
        density: Any real 3-D array. Float32 and float16 give results in single precision, and all
            other types in double.
        cell_size: The width of a cell, or its width along each axis.
        faces: One kind, or six: the low and the high face of axis 0, then of axes 1 and 2. Beyond
            an "open" face lies empty space, a "mirror" is a plane of symmetry, and the potential
            is 0 on a "dirichlet" face, which does not mix with open ones. With only "periodic"
            faces and mirrors, the mean density drops out.
        G: The gravitational constant.
        acceleration: False leaves it out, and lets single precision take a faster transform.
        out: Contiguous arrays to write into, such as an earlier result.
        threads: On the CPU; by default, OpenMP's number.

    Returns:
        The potential, of the density's shape, and the acceleration, of the shape (3, *shape) with
        component i along axis i. They are of the density's library, and on its device.
    """
    require_gravity(out)
    widths = cell_widths("cell_size", cell_size)
    if max(widths) > MOST_ASPECT * min(widths):
        raise ValueError(
            f"cell_size is {cell_size!r}; allowed: widths within a factor of {MOST_ASPECT}"
        )
    numbers = scalars(cell_size=min(widths), G=G)
    acceleration = scalar("acceleration", acceleration)
    density = real_array("density", density)
    shape = tuple(density.shape)
    if len(shape) != 3 or 0 in shape:
        raise ValueError(
            f"density has the shape {shape}; allowed: three axes, none empty"
        )
    precision, gpu = precision_of(density), gpu_of("density", density)
    settings: dict[str, object] = {
        "shape": shape,
        "aspect": [width / min(widths) for width in widths],
        "faces": six_faces(faces),
        "for_force": precision == "float64" or bool(acceleration),
        "threads": scalar("threads", threads),
    }
    if gpu is not None:
        settings |= {"memory": "device", "device": gpu}

    key = settings | {"precision": precision}
    idle_key, plan = _idle_plans.pop(gpu, (None, None))
    if plan is None or idle_key != key:
        del plan  # its memory goes first
        plan = (_native.Grid32 if precision == "float32" else _native.Grid64)(
            **settings
        )

    outputs = Outputs(density)
    outputs.add("potential", shape, precision, out and out.potential)
    if acceleration:
        outputs.add("acceleration", (3, *shape), precision, out and out.acceleration)
    first = plan.solve(density=lent("density", density), **numbers, **outputs.lent)
    _idle_plans[gpu] = key, plan
    if not math.isfinite(first):
        raise ValueError(
            f"density is not finite, or its potential is too large for {precision}"
        )
    return Gravity(**outputs.written())
