"""Gravity on all levels of an AMR hierarchy."""

import math
import operator
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Literal, Unpack

from numpy.typing import ArrayLike, DTypeLike

from . import _native
from ._arrays import Outputs, host_array, lent, packed_array, plan_precision, real_array
from ._lock import PlanLock
from ._mesh import cell_counts, corner_arrays
from ._particles import lent_particles
from ._plain import flag, require_plain, scalar, scalars
from ._results import Communication, Convergence, FieldState, HierarchyResult, Messages
from ._types import Array, Deposit, Faces, Gravity, Options, six_faces

if TYPE_CHECKING:
    from mpi4py.MPI import Comm

GAS_FACES = ("periodic", "outflow", "reflecting", "diode", "vacuum")
# With this weight, a sum of point masses on a cubic lattice has no error of second order.
ACCURATE_SELF_CELL_WEIGHT = 2.837297479


def _state_of(given: FieldState | None, out: Gravity | None) -> FieldState:
    if not isinstance(given, FieldState | None):
        raise TypeError(f"state is a {type(given).__name__}; allowed: a result's state")
    return given or getattr(out, "state", None) or FieldState()


def _require_coarser_acceleration(out: Gravity | None) -> None:
    if getattr(out, "acceleration", None) is None:
        raise ValueError(
            "particles' clouds reach into the level under first_level, and out has no "
            "acceleration there; give one, or acceleration=False"
        )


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
        source_as_in_gamer: The patch method takes covered cells as they are, which spares a copy,
            drops what a cloud has beyond the box, and takes any background_density but 0 as given.
        comm: A communicator of mpi4py, whose ranks share the hierarchy. Each gives the same box and
            settings, and its own patches and particles, of which it may have none. All make the
            same calls in the same order, and what one refuses raises the same error on all.
        cuda_aware: True gives MPI device memory. Otherwise messages pass through pinned memory.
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
        source_as_in_gamer: bool = False,
        comm: "Comm | None" = None,
        cuda_aware: bool = False,
        **options: Unpack[Options],
    ) -> None:
        self._lock = PlanLock(distributed=comm is not None)
        self._network = None
        if comm is not None:
            from ._network import Network  # importing mpi4py starts MPI

            self._network = Network(comm, cuda_aware)
        with self._together():
            self._precision = plan_precision(dtype)
            setup = _native.HierarchySetup(
                corner_arrays(levels),
                root_cells=cell_counts(root_cells),
                faces=six_faces(faces),
                gas_faces=None
                if gas_faces is None
                else six_faces(gas_faces, "gas_faces", GAS_FACES),
                **scalars(
                    patch_size=patch_size,
                    root_cell_size=root_cell_size,
                    scheme=scheme,
                    max_particles=max_particles,
                    deposit=deposit,
                    self_cell_weight=self_cell_weight,
                    limiter=limiter,
                    source_as_in_gamer=source_as_in_gamer,
                    **options,
                ),
            )
        single = self._precision == "float32"
        plan = _native.Hierarchy32 if single else _native.Hierarchy64
        self._plan = plan(setup, self._network)

    @property
    def patches(self) -> int:
        """Of all levels together, and in a distributed plan of this rank."""
        return self._plan.patches()

    @property
    def patch_size(self) -> int:
        """The cells along a patch's side."""
        return self._plan.patch_size()

    @property
    def communication(self) -> Communication:
        """What this rank sent in the latest solve. It is all zero without `comm`."""
        with self._lock.turn():
            return Communication(
                *(Messages(*sent) for sent in self._plan.communication())
            )

    def regrid(self, first: int, levels: Sequence[ArrayLike]) -> None:
        """Replaces all levels from `first` on, which is at least 1, by as many, more or none.

        If they are refused, the plan keeps its mesh. A distributed plan takes 0 too, to move the
        root's patches among its ranks.
        """
        least = 1 if self._network is None else 0
        with self._lock.turn():
            with self._together():
                first = operator.index(scalar("first", first))
                if not least <= first <= self._plan.levels():
                    raise ValueError(
                        f"first is {first}; allowed: {least} to {self._plan.levels()}"
                    )
                corners = corner_arrays(levels)
            self._plan.regrid(first, corners)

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
        state: FieldState | None = None,
        status: bool = False,
    ) -> HierarchyResult:
        """Solves ∇²φ = 4πGa(ρ - background_density), and returns when it is done.

        Args:
            density: Of the shape (patches, P, P, P).
            G: The gravitational constant.
            particle_mass: Of the shape (n,).
            particle_position: Of the shape (n, 3), from the box's low corner.
            scale_factor: a, for all levels or for each.
            background_density: Without an open or dirichlet face, the mean takes its place.
            density_floor: For the patch method's refined levels.
            face_potential: Six arrays with a value for each root cell on a dirichlet face, in the
                order z, y, x without the face's own axis. None stands for 0.
            acceleration: False leaves it out.
            out: Arrays to write into, such as an earlier result. If its potential has up to four
                ghost layers around each patch, they are filled.
            warm_start: Starts from the potential in `out`. Patches that a regrid has brought
                since this field's last solve start from their parents.
            first_level: Above the root, the next coarser level of `out` is an input.
            last_level: It counts as all leaves. Other levels of `out` stay as they are.
            earlier_potential: The input level is blended with this one, laid out as in `out`.
            earlier_weight: Its weight.
            state: That of this field, if `out` is not its earlier result. A solve that includes
                the root fills it, and a range above the root reads it.
            status: True leaves it to you to read the result's status, and raises for none.

        Raises:
            ValueError: Also for a value that is not finite, a particle outside the box, or a
                level whose force single precision cannot hold.
            RuntimeError: If it does not converge, unless its count of cycles is fixed.
        """
        with self._lock.turn():
            with self._together():
                acceleration = scalar("acceleration", acceleration)
                warm_start = scalar("warm_start", warm_start)
                first_level = scalar("first_level", first_level)
                is_range = first_level != 0 or last_level is not None
                if out is None and (warm_start or is_range):
                    raise ValueError(
                        "warm_start, first_level and last_level need the arrays in out"
                    )
                density = real_array("density", density, self._precision)
                inputs = {"density": lent("density", density)}
                inputs |= self._face_arguments(face_potential)
                if earlier_potential is not None:
                    inputs["earlier_potential"] = lent(
                        "earlier_potential", earlier_potential
                    )
                outputs = Outputs(density, in_part=is_range)
                if particle_mass is not None or particle_position is not None:
                    count, particles = lent_particles(particle_mass, particle_position)
                    inputs |= {"particles": count, **particles}
                    self._add_particle_outputs(outputs, count, acceleration)
                    if count > 0 and acceleration and first_level != 0:
                        _require_coarser_acceleration(out)
                self._add_patch_outputs(outputs, acceleration, out)
                state = _state_of(state, out)
                submission = self._plan.submission(
                    state._values,
                    raises=not flag("status", status),
                    scale_factor=host_array("scale_factor", scale_factor)
                    .ravel()
                    .tolist(),
                    warm_start=warm_start,
                    first_level=first_level,
                    **scalars(
                        G=G,
                        background_density=background_density,
                        density_floor=density_floor,
                        last_level=last_level,
                        earlier_weight=earlier_weight,
                    ),
                    **inputs,
                    **outputs.lent,
                )
            ending = self._plan.solve(submission)
        convergence = None if ending is None else Convergence(**ending)
        return HierarchyResult(
            convergence=convergence, state=state, **outputs.written()
        )

    def _together(self) -> AbstractContextManager[None]:
        return nullcontext() if self._network is None else self._network

    def _add_particle_outputs(
        self, outputs: Outputs, count: int, acceleration: bool
    ) -> None:
        outputs.add("particle_potential", (count,), self._precision)
        if acceleration:
            outputs.add("particle_acceleration", (count, 3), self._precision)

    def _add_patch_outputs(
        self, outputs: Outputs, acceleration: bool, out: Gravity | None
    ) -> None:
        patches, cube = self.patches, (self.patch_size,) * 3
        shapes = (patches, *cube), (patches, 3, *cube)
        outputs.add_gravity(*shapes, self._precision, acceleration, out)
        outputs.add("iterations", (patches,), "int32")
        outputs.add("status", (patches,), "int32")

    def _face_arguments(self, faces: Sequence[Array] | None) -> dict[str, object]:
        if faces is None:
            return {}
        require_plain("face_potential", faces)
        if len(faces) != 6:
            raise ValueError(f"face_potential has {len(faces)} items; allowed: six")
        named = {f"face_potential[{face}]": values for face, values in enumerate(faces)}
        return {
            name: lent(name, packed_array(name, values, self._precision))
            for name, values in named.items()
            if values is not None
        }
