"""Gravity on all levels of an AMR hierarchy."""

import math
import threading
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Unpack

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _native
from ._arrays import Outputs, lent, library_of, packed_array, plan_precision, real_array
from ._types import Array, Deposit, Faces, Gravity, Options, six_faces

GAS_FACES = ("periodic", "outflow", "reflecting", "diode", "vacuum")
# With this weight, a sum of point masses on a cubic lattice has no error of second order.
ACCURATE_SELF_CELL_WEIGHT = 2.837297


@dataclass(frozen=True)
class Convergence:
    """How a composite solve ended. A residual is the largest of any leaf, over the largest source.

    `level` and `patch`, which counts from 0 on that level, are where it is furthest from converging.
    """

    status: Literal["converged", "cycle_limit"]
    cycles: int
    residual: float
    residual_by_cycle: list[float]
    level: int
    patch: int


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


def _corner_arrays(levels: Sequence[ArrayLike]) -> list[NDArray[np.int64]]:
    arrays = []
    for index, level in enumerate(levels):
        corners = real_array(f"levels[{index}]", level, "float64")
        corners = np.asarray(corners) if corners.size else np.empty((0, 3))
        if corners.shape[1:] != (3,) or not np.all(corners % 1 == 0):
            raise ValueError(
                f"levels[{index}] must hold integers, in the shape (patches, 3)"
            )
        arrays.append(np.ascontiguousarray(corners, np.int64))
    return arrays


def _particle_arguments(mass: Array, position: Array) -> dict[str, object]:
    if mass is None or position is None:
        raise ValueError("particles need both particle_mass and particle_position")
    mass = packed_array("particle_mass", mass, "float64")
    position = real_array("particle_position", position, "float64")
    if mass.ndim != 1 or tuple(position.shape) != (mass.shape[0], 3):
        raise ValueError(
            f"particle_mass and particle_position have the shapes {tuple(mass.shape)} and "
            f"{tuple(position.shape)}; allowed: (n,) and (n, 3)"
        )
    by_axis = library_of(position).reshape(position.T, (3 * mass.shape[0],))
    return {
        "particles": mass.shape[0],
        "particle_mass": lent("particle_mass", mass),
        "particle_position": lent(
            "particle_position", packed_array("particle_position", by_axis, "float64")
        ),
    }


def _checked(status: str, particle: int, **ending: object) -> Convergence:
    where = f"level {ending['level']}, patch {ending['patch']}"
    if status == "bad_particle":
        raise ValueError(
            f"particle {particle} has a particle_mass or particle_position that is not finite, "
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


class HierarchyPlan:
    """Builds the tables of a mesh of cubic patches once, then solves any number of densities.

    Triples and components are in the order x, y, z, and a patch's cells in the order z, y, x.

    Args:
        root_cells: The root level's cells along each axis: multiples of the patch size.
        levels: For each level from the root on, the first cell of each patch, counted in cells of
            that level: multiples of the patch size, in the shape (patches, 3). Arrays hold the
            patches in this order.
        root_cell_size: It halves on each level.
        faces: One kind or six, from -x, +x to +z: "open", "periodic", "mirror" or "dirichlet".
        patch_size: P, the cells along a patch's side: 8, 16 or 32.
        dtype: float64 or float32.
        scheme: "composite" solves one equation over all levels. The others are the patch method.
        max_particles: The most that a solve may have.
        deposit: The shape of a particle's cloud.
        gas_faces: The patch method's ghost cells: "periodic", "outflow", "reflecting", "diode" or
            "vacuum". By default they are periodic where gravity is, and otherwise outflow.
        self_cell_weight: The patch method's 1/distance at distance 0. GAMER's default is 3.8.
        limiter: The steepness that the patch method allows when it interpolates the density.
        options: The solver's settings, and where it runs.
    """

    def __init__(
        self,
        root_cells: Sequence[int],
        levels: Sequence[ArrayLike],
        root_cell_size: float = 1.0,
        faces: Faces = "open",
        *,
        patch_size: int = 8,
        dtype: DTypeLike = "float64",
        scheme: Literal["composite", "direct", "sor", "mg"] = "composite",
        max_particles: int = 0,
        deposit: Deposit = "cic",
        gas_faces: Faces | None = None,
        self_cell_weight: float = ACCURATE_SELF_CELL_WEIGHT,
        limiter: float = 2.0,
        **options: Unpack[Options],
    ) -> None:
        self._precision = plan_precision(dtype)
        self._composite = scheme == "composite"
        self._lock = threading.Lock()
        self._plan = (
            _native.Hierarchy32 if self._precision == "float32" else _native.Hierarchy64
        )(
            _corner_arrays(levels),
            patch_size=patch_size,
            root_cells=root_cells,
            root_cell_size=root_cell_size,
            faces=six_faces(faces),
            scheme=scheme,
            max_particles=max_particles,
            deposit=deposit,
            gas_faces=None
            if gas_faces is None
            else six_faces(gas_faces, "gas_faces", GAS_FACES),
            self_cell_weight=self_cell_weight,
            limiter=limiter,
            **options,
        )

    @property
    def patches(self) -> int:
        """Of all levels together."""
        return self._plan.patches()

    @property
    def patch_size(self) -> int:
        """The cells along a patch's side."""
        return self._plan.patch_size()

    def regrid(self, first: int, levels: Sequence[ArrayLike]) -> None:
        """Replaces all levels from `first` on, which is at least 1, by as many, more or none.

        If they are refused, the plan keeps its mesh.
        """
        if first < 1:
            raise ValueError(
                f"first is {first}; allowed: 1 or more, since the root stays"
            )
        with self._lock:
            self._plan.regrid(first, _corner_arrays(levels))

    def solve(
        self,
        density: Array,
        G: float = 1.0,
        *,
        particle_mass: Array = None,
        particle_position: Array = None,
        scale_factor: float | Sequence[float] = 1.0,
        background_density: float = 0.0,
        density_floor: float = -math.inf,
        face_potential: Sequence[Array] | None = None,
        acceleration: bool = True,
        out: Gravity | None = None,
        warm_start: bool = False,
        first_level: int = 0,
        last_level: int | None = None,
        earlier_potential: Array = None,
        earlier_weight: float = 0.0,
    ) -> HierarchyResult:
        """Solves ∇²φ = 4πGa(ρ - background_density), and returns when it is done.

        Args:
            density: Of the shape (patches, P, P, P).
            G: The gravitational constant.
            particle_mass: Of the shape (n,).
            particle_position: Of the shape (n, 3), from the box's low corner.
            scale_factor: a, for all levels or for each.
            background_density: With periodic gravity, 0 stands for the mean.
            density_floor: For the patch method's refined levels.
            face_potential: Six arrays with a value for each root cell on a dirichlet face, in the
                order z, y, x without the face's own axis. None stands for 0.
            acceleration: False leaves it out.
            out: Arrays to write into, such as an earlier result. If its potential has up to four
                ghost layers around each patch, they are filled.
            warm_start: Starts from the potential in `out`. Patches that a regrid has brought
                start from their parents.
            first_level: Above the root, the next coarser level of `out` is an input.
            last_level: It counts as all leaves. Other levels of `out` stay as they are.
            earlier_potential: The input level is blended with this one, laid out as in `out`.
            earlier_weight: Its weight.

        Raises:
            ValueError: Also if the composite solve meets a value that is not finite, or a
                particle outside the box. At its cycle limit it only warns.
        """
        if out is None and (warm_start or first_level != 0 or last_level is not None):
            raise ValueError(
                "warm_start, first_level and last_level need the arrays in out"
            )
        density = real_array("density", density, self._precision)
        inputs = {"density": lent("density", density)} | self._face_arguments(
            face_potential
        )
        if earlier_potential is not None:
            inputs["earlier_potential"] = lent("earlier_potential", earlier_potential)
        outputs = Outputs(density)
        if particle_mass is not None or particle_position is not None:
            inputs |= _particle_arguments(particle_mass, particle_position)
            count = np.shape(particle_mass)[0]
            outputs.add("particle_potential", (count,), self._precision)
            if acceleration:
                outputs.add("particle_acceleration", (count, 3), self._precision)

        with self._lock:
            self._add_patch_outputs(outputs, acceleration, out)
            ending = self._plan.solve(
                G=G,
                scale_factor=np.ravel(scale_factor).tolist(),
                background_density=background_density,
                density_floor=density_floor,
                warm_start=warm_start,
                first_level=first_level,
                last_level=last_level,
                earlier_weight=earlier_weight,
                **inputs,
                **outputs.lent,
            )
        convergence = None if ending is None else _checked(**ending)
        return HierarchyResult(convergence=convergence, **outputs.written())

    def _add_patch_outputs(
        self, outputs: Outputs, acceleration: bool, out: Gravity | None
    ) -> None:
        patches, cube = self.patches, (self.patch_size,) * 3
        scalar, vector = (patches, *cube), (patches, 3, *cube)
        outputs.add_gravity(scalar, vector, self._precision, acceleration, out)
        if not self._composite:
            outputs.add("iterations", (patches,), "int32")
            outputs.add("status", (patches,), "int32")

    def _face_arguments(self, faces: Sequence[Array] | None) -> dict[str, object]:
        if faces is None:
            return {}
        if len(faces) != 6:
            raise ValueError(f"face_potential has {len(faces)} items; allowed: six")
        named = {f"face_potential[{face}]": values for face, values in enumerate(faces)}
        return {
            name: lent(name, packed_array(name, values, self._precision))
            for name, values in named.items()
            if values is not None
        }
