"""Gravity on all levels of an AMR hierarchy."""

import math
import operator
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Literal, TypedDict, Unpack

from numpy.typing import ArrayLike, DTypeLike

from . import _native
from ._arrays import (
    Outputs,
    cell_widths,
    host_array,
    lent,
    packed_array,
    plan_precision,
    real_array,
    require_gravity,
)
from ._box_arrays import BoxArrays, first_array
from ._layout import Layout
from ._lock import PlanLock
from ._mesh import Mesh, cell_counts, has_boxes, level_arrays, ratio_list
from ._particles import lent_particles
from ._plain import flag, is_sequence, require_known, require_plain, scalar, scalars
from ._results import Communication, Convergence, FieldState, HierarchyResult, Messages
from ._types import (
    Array,
    Deposit,
    Discretisation,
    Faces,
    Gravity,
    Options,
    Shape,
    six_faces,
)
from ._walls import Domain, WallFunction, wall_ghosts

if TYPE_CHECKING:
    from mpi4py.MPI import Comm

GAS_FACES = ("periodic", "outflow", "reflecting", "diode", "vacuum")
# With this weight, a sum of point masses on a cubic lattice has no error of second order.
ACCURATE_SELF_CELL_WEIGHT = 2.837297479
MOST_GHOST_LAYERS = 4


class PlanOptions(Options, total=False):
    """`HierarchyPlan` describes those that only it has."""

    limiter: float
    source_as_in_gamer: bool


class SolveOptions(TypedDict, total=False):
    """`HierarchyPlan.solve` describes them."""

    face_gradient: bool
    average_face_gradients: bool
    residual: bool
    potential_ghost: int | None
    evaluate_only: bool
    tolerance: float | Literal["mesh"] | None
    absolute_tolerance: float
    plain_source: bool
    wall_values: WallFunction | Array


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


def _ghost_layers(given: int | None) -> int | None:
    layers = scalar("potential_ghost", given)
    if layers is not None and layers not in range(MOST_GHOST_LAYERS + 1):
        raise ValueError(
            f"potential_ghost is {given!r}; allowed: 0 to {MOST_GHOST_LAYERS}"
        )
    return None if layers is None else int(layers)


class HierarchyPlan:
    """Builds the tables of a mesh of boxes once, then solves any number of densities.

    Boxes of one level do not overlap, and those of all levels together cover the domain. The finest
    box at a point gives its density, and finer boxes cover a cell wholly or not at all. Triples
    and components are in the order x, y, z, and a box's cells in the order z, y, x.

    Args:
        root_cells: The root level's cells along each axis.
        levels: For each level from the root on, the first cell and the end of each box, counted in
            cells of that level, in the shape (boxes, 2, 3). Patches are cubic boxes that are given
            by their first cells alone, in the shape (patches, 3). Fields have them in this order.
        root_cell_size: The width of a root cell, or its width along each axis.
        faces: One kind or six, from -x, +x to +z: "open", "periodic", "mirror" or "dirichlet".
        ratios: From each level to the next: 2, 4 or 8. One number serves all levels, and those
            that a list leaves out are 2.
        origin: The domain's low corner, for the positions of particles and walls.
        patch_size: P, the cells along a patch's side: 8, 16 or 32.
        dtype: float64 or float32.
        scheme: "composite" solves one equation over all levels. The others are the patch method,
            which takes only aligned and nested patches of cubic cells, refined by 2.
        discretisation: How the composite solve treats the edges of levels. "polished" keeps the
            force right there, and "amrex" gives the answers of AMReX's MLMG.
        max_particles: The most that a solve may have.
        deposit: The shape of a particle's cloud.
        gas_faces: The patch method's ghost cells: "periodic", "outflow", "reflecting", "diode" or
            "vacuum". By default they are periodic where gravity is, and otherwise outflow.
        self_cell_weight: The patch method's 1/distance at distance 0. GAMER's default is 3.8.
        limiter: The steepness that the patch method allows when it interpolates the density; 2 by
            default.
        source_as_in_gamer: The patch method takes covered cells as they are, which spares a copy,
            drops what a cloud has beyond the box, and takes any background_density but 0 as given.
        comm: A communicator of mpi4py, whose ranks share the hierarchy. Each gives the same domain
            and settings, and its own boxes and particles, of which it may have none. All make the
            same calls in the same order, and what one refuses raises the same error on all.
        cuda_aware: True gives MPI device memory. Otherwise messages pass through pinned memory.
        options: The solver's settings, and where it runs.
    """

    def __init__(
        self,
        root_cells: Sequence[int],
        levels: Sequence[ArrayLike],
        root_cell_size: float | Sequence[float] = 1.0,
        faces: Faces = "open",
        *,
        ratios: int | Sequence[int] = 2,
        origin: Sequence[float] = (0, 0, 0),
        patch_size: int = 8,
        dtype: DTypeLike = "float64",
        scheme: Literal["composite", "direct", "sor", "mg"] = "composite",
        discretisation: Discretisation = "polished",
        max_particles: int = 0,
        deposit: Deposit = "cic",
        gas_faces: Faces | None = None,
        self_cell_weight: float = ACCURATE_SELF_CELL_WEIGHT,
        comm: "Comm | None" = None,
        cuda_aware: bool = False,
        **options: Unpack[PlanOptions],
    ) -> None:
        self._lock = PlanLock(distributed=comm is not None)
        self._network = None
        if comm is not None:
            from ._network import Network  # importing mpi4py starts MPI

            self._network = Network(comm, cuda_aware)
        with self._together():
            self._precision = plan_precision(dtype)
            self._is_composite = scalar("scheme", scheme) == "composite"
            self._mesh = Mesh(level_arrays(levels), scalar("patch_size", patch_size))
            self._domain = Domain(
                root_cells=cell_counts(root_cells),
                root_cell_size=cell_widths("root_cell_size", root_cell_size),
                origin=host_array("origin", origin).ravel().tolist(),
                ratios=ratio_list(ratios),
                faces=six_faces(faces),
            )
        is_of_boxes = self._on_any_rank(has_boxes(self._mesh.levels))
        with self._together():
            if is_of_boxes:
                self._mesh = self._mesh.as_boxes()
            self._settings = scalars(
                patch_size=patch_size,
                scheme=scheme,
                discretisation=discretisation,
                max_particles=max_particles,
                deposit=deposit,
                self_cell_weight=self_cell_weight,
                **options,
            )
            if gas_faces is not None:
                self._settings["gas_faces"] = six_faces(
                    gas_faces, "gas_faces", GAS_FACES
                )
            setup = Layout(self._mesh, self._domain, self._settings).compiled()
        single = self._precision == "float32"
        plan = _native.Hierarchy32 if single else _native.Hierarchy64
        self._plan = plan(setup, self._network)

    @property
    def patches(self) -> int:
        """The patches or boxes of all levels together, and in a distributed plan of this rank."""
        return len(self._mesh)

    @property
    def patch_size(self) -> int:
        """The cells along a patch's side."""
        return self._mesh.patch_size

    @property
    def shapes(self) -> list[Shape]:
        """The cells of each of those boxes along z, y and x."""
        return [shape for count, shape in self._mesh.runs for _ in range(count)]

    @property
    def communication(self) -> Communication:
        """What this rank sent in the latest solve. It is all zero without `comm`."""
        with self._lock.turn():
            solve, cycle, through_nccl = self._plan.communication()
        return Communication(Messages(*solve), Messages(*cycle), through_nccl)

    def regrid(self, first: int, levels: Sequence[ArrayLike]) -> None:
        """Replaces all levels from `first` on by as many, more or none, of boxes or patches.

        If they are refused, the plan keeps its mesh.
        """
        with self._lock.turn():
            kept = self._mesh.levels
            with self._together():
                first = operator.index(scalar("first", first))
                if not 0 <= first <= len(kept):
                    raise ValueError(f"first is {first}; allowed: 0 to {len(kept)}")
                mesh = Mesh(kept[:first] + level_arrays(levels), self.patch_size)
            if self._on_any_rank(has_boxes(mesh.levels)):
                mesh = mesh.as_boxes()
            self._plan.regrid(first, mesh.levels[first:])
            self._mesh = mesh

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
        **more: Unpack[SolveOptions],
    ) -> HierarchyResult:
        """Solves ∇²φ = 4πGa(ρ - background_density), and returns when it is done.

        A field is a list with one array (z, y, x) for each box, of any strides, or one array
        (box, z, y, x) if all boxes have one shape. New results are lists, unless the mesh is of
        patches or the density is one array. A list may have None for a box that a range skips,
        but give the density and the wall values of the level under the range too.

        Args:
            density: A field.
            G: The gravitational constant.
            particle_mass: Of the shape (n,).
            particle_position: Of the shape (n, 3), in the domain, which starts at `origin`.
            scale_factor: a, for all levels or for each.
            background_density: Without an open or dirichlet face, the mean takes its place.
            density_floor: For the patch method's refined levels.
            face_potential: Six arrays with a value for each root cell on a dirichlet face, in the
                order z, y, x without the face's own axis. None stands for 0.
            acceleration: False leaves it out.
            out: Fields to write into, such as an earlier result. Those that it lacks are new.
            warm_start: Starts from the potential in `out`. Cells that a regrid has brought
                since this field's last solve start from their parents.
            first_level: Above the root, the next coarser level of `out` is an input.
            last_level: It counts as all leaves. Other levels of `out` stay as they are.
            earlier_potential: The input level is blended with this one, laid out as in `out`.
            earlier_weight: Its weight.
            state: That of this field, if `out` is not its earlier result. A solve that includes
                the root fills it, and a range above the root reads it.
            status: True leaves it to you to read the result's status, and raises for none.

        Keyword Args:
            face_gradient: Also gives the equation's own derivative through each face.
            average_face_gradients: False gives a face under finer ones its own level's
                difference, and not their mean.
            residual: Also gives the source minus the Laplacian of the potential, in each leaf.
            potential_ghost: Up to four layers to fill around each box of the potential. By default,
                as many as the potential in `out` has.
            evaluate_only: Solves nothing, and finds the other results for the potential in `out`,
                which is only read.
            wall_values: In place of face_potential, at each level's resolution: a function of
                NumPy's arrays x, y and z, or a field whose first ghost cells beyond a dirichlet
                face hold the potential on that face. It may be the potential in `out`.
            plain_source: Solves ∇²φ = density.
            tolerance: In place of the plan's.
            absolute_tolerance: The solve also ends once no leaf's residual exceeds this.

        Raises:
            ValueError: Also for a value that is not finite, a particle outside the domain, or a
                level whose force single precision cannot hold.
            RuntimeError: If it does not converge, unless its count of cycles is fixed.
        """
        with self._lock.turn():
            with self._together():
                require_known(more, SolveOptions)
                require_gravity(out)
                acceleration = scalar("acceleration", acceleration)
                warm_start = scalar("warm_start", warm_start)
                first_level = scalar("first_level", first_level)
                ghost = _ghost_layers(more.pop("potential_ghost", None))
                is_range = first_level != 0 or last_level is not None
                wall_values = more.pop("wall_values", None)
                asked = self._composite_only(
                    face_gradient=more.pop("face_gradient", False),
                    residual=more.pop("residual", False),
                    evaluate_only=more.pop("evaluate_only", False),
                    wall_values=wall_values is not None,
                )
                potential: Array = out and out.potential
                if potential is None and (
                    warm_start or is_range or "evaluate_only" in asked
                ):
                    raise ValueError(
                        "warm_start, evaluate_only, first_level and last_level need the "
                        "arrays in out"
                    )

                if not (self._is_composite and is_sequence(density)):
                    density = real_array("density", density, self._precision)
                beside = first_array(density)
                outputs = Outputs(particle_mass if beside is None else beside, is_range)
                arrays = BoxArrays(self._mesh, self._precision, density, outputs)
                arrays.read("density", density)
                inputs = self._face_arguments(face_potential)
                if wall_values is not None:
                    self._read_walls(arrays, wall_values, beside)
                if earlier_potential is not None:
                    arrays.read("earlier_potential", earlier_potential)
                if particle_mass is not None or particle_position is not None:
                    particles = lent_particles(particle_mass, particle_position)
                    inputs |= particles
                    count = particles["particles"]
                    self._add_particle_outputs(outputs, count, acceleration)
                    if count > 0 and acceleration and first_level != 0:
                        _require_coarser_acceleration(out)

                if "evaluate_only" in asked:
                    arrays.read("potential", potential)
                else:
                    arrays.write_potential(potential, ghost or 0)
                if acceleration:
                    arrays.write(
                        "acceleration",
                        out and out.acceleration,
                        lambda shape: (3, *shape),
                    )
                if "face_gradient" in asked:
                    arrays.write_face_gradients(getattr(out, "face_gradient", None))
                if "residual" in asked:
                    arrays.write("residual", getattr(out, "residual", None), tuple)
                outputs.add("iterations", (self.patches,), "int32")
                outputs.add("status", (self.patches,), "int32")

                state = _state_of(state, out)
                submission = self._plan.submission(
                    state._values,
                    raises=not flag("status", status),
                    scale_factor=host_array("scale_factor", scale_factor)
                    .ravel()
                    .tolist(),
                    as_boxes=bool(asked) or arrays.need_views(),
                    evaluate_only="evaluate_only" in asked,
                    potential_ghost=ghost,
                    warm_start=warm_start,
                    first_level=first_level,
                    **scalars(
                        G=G,
                        background_density=background_density,
                        density_floor=density_floor,
                        last_level=last_level,
                        earlier_weight=earlier_weight,
                        **more,
                    ),
                    **inputs,
                    **arrays.inputs,
                    **outputs.lent,
                )
            ending = self._plan.solve(submission)
        convergence = None if ending is None else Convergence(**ending)
        fields: dict[str, Array] = {"potential": potential} | arrays.written()
        return HierarchyResult(convergence=convergence, state=state, **fields)

    def _whole_layout(self) -> Layout:
        if self._network is not None:
            raise ValueError(
                "plan is distributed; allowed: one that has the whole mesh"
            )
        return Layout(self._mesh, self._domain, self._settings)

    def _on_any_rank(self, holds: bool) -> bool:
        """A rank's empty levels do not tell whether the mesh is of boxes."""
        return holds if self._network is None else self._network.on_any_rank(holds)

    def _composite_only(self, **asked: bool) -> list[str]:
        names = [name for name, is_asked in asked.items() if flag(name, is_asked)]
        if names and not self._is_composite:
            raise ValueError(f"only the composite scheme has {names[0]}")
        return names

    def _read_walls(self, arrays: BoxArrays, walls: Array, beside: Array) -> None:
        if "dirichlet" not in self._domain.faces:
            raise ValueError("wall_values is given, but no face is dirichlet")
        if callable(walls):
            values = wall_ghosts(self._domain, self._mesh, walls)
            arrays.read_flat("wall_values", values, beside)
        else:
            arrays.read("wall_values", walls)

    def _together(self) -> AbstractContextManager[None]:
        return nullcontext() if self._network is None else self._network

    def _add_particle_outputs(
        self, outputs: Outputs, count: int, acceleration: bool
    ) -> None:
        outputs.add("particle_potential", (count,), self._precision)
        if acceleration:
            outputs.add("particle_acceleration", (count, 3), self._precision)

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
