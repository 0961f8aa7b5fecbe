"""Many independent patches, each with its own boundary values."""

from dataclasses import dataclass
from typing import Literal, Unpack

from numpy.typing import DTypeLike

from . import _native
from ._arrays import (
    Outputs,
    lent,
    lent_to_write,
    packed_array,
    patches_in,
    plan_precision,
)
from ._lock import PlanLock
from ._plain import flag, scalar, scalars
from ._types import Array, Options


@dataclass(frozen=True, eq=False)
class BatchResult:
    """The potential [patch, z, y, x], with its ghost layers, and how each patch's solve ended.

    A status is 0 if the patch converged, 1 at the iteration limit, and 2 if it is not finite.
    """

    potential: Array
    iterations: Array
    status: Array


class BatchPlan:
    """Solves batches of patches whose boundary values are interpolated from a coarser potential.

    Args:
        max_patches: The most that a batch may have.
        cells: Along a patch's side, without ghosts: 8, 16 or 32.
        pot_ghost: Ghost layers of the solve, the boundary included: 1 to 5.
        gra_ghost: Ghost layers of the result: 0 to 2.
        dtype: float64 or float32.
        scheme: A sine transform, SOR or multigrid.
        kick: Whether each solve also kicks a fluid.
        options: The solver's settings, and where it runs.

    Attributes:
        density_side, coarse_side, potential_side: Of the concentric cubes of a patch.
    """

    def __init__(
        self,
        max_patches: int,
        cells: int = 8,
        pot_ghost: int = 5,
        gra_ghost: int = 1,
        *,
        dtype: DTypeLike = "float64",
        scheme: Literal["direct", "sor", "mg"] = "direct",
        kick: bool = False,
        **options: Unpack[Options],
    ) -> None:
        self._precision = plan_precision(dtype)
        self._kicks = scalar("kick", kick)
        self._lock = PlanLock()
        self._plan = (
            _native.Batch32 if self._precision == "float32" else _native.Batch64
        )(
            operation="solve_and_kick" if self._kicks else "solve",
            **scalars(
                max_patches=max_patches,
                cells=cells,
                pot_ghost=pot_ghost,
                gra_ghost=gra_ghost,
                scheme=scheme,
                **options,
            ),
        )
        self.density_side, self.coarse_side, self.potential_side = self._plan.sides()

    def solve(
        self,
        density: Array,
        coarse_potential: Array,
        cell_size: float = 1.0,
        G: float = 1.0,
        *,
        fluid: Array = None,
        time_step: float = 0.0,
        out: Array = None,
        status: bool = False,
    ) -> BatchResult:
        """Solves ∇²φ = 4πGρ in each patch, and returns when it is done.

        Args:
            density: Cubes of `density_side`, in the order patch, z, y, x.
            coarse_potential: Cubes of `coarse_side`, whose cells are twice as wide.
            cell_size: The width of the density's cells.
            G: The gravitational constant.
            fluid: Of a plan that kicks, and updated in place: for each patch, five cubes of
                `cells` with the density, the momentum along x, y and z, and the total energy.
            time_step: Of that kick.
            out: A contiguous array to write the potential into.
            status: True leaves it to you to read each patch's status, and raises for none.

        Raises:
            ValueError: Also if a patch is not finite.
            RuntimeError: If a patch has not converged, unless its count of iterations is fixed.
        """
        if fluid is not None and not self._kicks:
            raise ValueError("fluid needs a plan that was made with kick=True")
        density = packed_array("density", density, self._precision)
        coarse_potential = packed_array(
            "coarse_potential", coarse_potential, self._precision
        )
        patches = patches_in("density", density)
        outputs = Outputs(density)
        outputs.add(
            "potential", (patches, *[self.potential_side] * 3), self._precision, out
        )
        outputs.add("iterations", (patches,), "int32")
        outputs.add("status", (patches,), "int32")
        with self._lock.turn():
            self._plan.solve(
                patches,
                not flag("status", status),
                density=lent("density", density),
                coarse_potential=lent("coarse_potential", coarse_potential),
                fluid=lent_to_write("fluid", fluid),
                **scalars(cell_size=cell_size, G=G, time_step=time_step),
                **outputs.lent,
            )
        return BatchResult(**outputs.written())
