"""Gravity as fields of a yt dataset."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, Unpack
from weakref import WeakKeyDictionary

import numpy as np

from ._codes import record_of
from ._codes.record import FieldName
from ._dataset_particles import read_particles
from ._datasets import low_corner, read_leaves, refusal, require_mesh
from ._field import Field
from ._hierarchy import HierarchyPlan
from ._plain import require_known
from ._setup import Setup, argument, setup_of
from ._solution import Solution, solve_leaves
from ._types import Array, Deposit, Discretisation, Faces, Gravity, Options
from ._units import Dataset

# Each has its name among yt's unit systems, and the units in which a solution is kept.
POTENTIAL = "specific_energy", "cm**2/s**2"
ACCELERATION = "acceleration", "cm/s**2"

_solutions: WeakKeyDictionary[Dataset, Solution] = WeakKeyDictionary()


def _check_settings(
    deposit: Deposit | None, discretisation: Discretisation, options: Options
) -> None:
    """Before the dataset is read, which may take long. A plan of one patch checks the values."""
    if "margin" in options:
        raise TypeError(
            "margin is gone, as the solver adds its own beyond open faces; leave it out"
        )
    require_known(options, Options)
    cloud = "cic" if deposit is None else deposit
    HierarchyPlan(
        (8, 8, 8),
        [[(0, 0, 0)]],
        discretisation=discretisation,
        deposit=cloud,
        **options,
    )


def add_fields(
    ds: Dataset,
    *,
    faces: Faces | None = None,
    density: FieldName | str | bool = True,
    particles: Sequence[str] | bool = True,
    G: Any = None,
    background_density: Any = None,
    deposit: Deposit | None = None,
    discretisation: Discretisation = "polished",
    **options: Unpack[Options],
) -> Setup:
    """Solves for a dataset's gravity on all its levels at once, and adds it as fields.

    They are ("gravity", "potential"), and "acceleration_x", "_y", "_z" and "_magnitude" of the same
    type. A second call replaces them. What is not given is read from the dataset's file, and
    what that does not record must be given.

    Args:
        ds: A Cartesian 3-D dataset of grids or an octree.
        faces: One kind or six, from -x, +x to +z: "open", "periodic", "mirror" or "dirichlet".
        density: The field of the mass on the mesh. True takes the gas, if any, and False nothing.
        particles: The types of particles that add to it. True takes all, and False none.
        G: The gravitational constant, with unyt's or astropy's units, or in code units.
        background_density: Subtracted from the source; likewise. By default it is the cosmic mean
            for all the matter of a cosmological dataset, and otherwise 0.
        deposit: The shape of a particle's cloud.
        discretisation: "polished" keeps the force right at the edges of levels, and "amrex" gives
            the answers of AMReX's MLMG.
        options: Such as `backend="gpu"`, `threads` and `tolerance`.

    Returns:
        The settings that were used, and where each came from.

    Raises:
        ValueError: With the reason, for a dataset that cannot be served, or with the arguments
            that it needs.
    """
    require_mesh(ds)
    _check_settings(deposit, discretisation, options)
    record = record_of(ds)
    setup = setup_of(
        ds, record, faces, density, particles, G, background_density, deposit
    )
    if setup.density is None and not setup.particles:
        raise refusal(
            ds, "there is neither a gas density nor a particle; name a field as density"
        )

    sources = read_particles(ds, record, setup)
    leaves = read_leaves(ds, setup.density, setup.background_density)
    solution = solve_leaves(
        leaves,
        sources,
        setup.faces,
        setup.G * setup.scale_factor,
        discretisation,
        **options,
    )
    solution.potential.scale(setup.units.potential)
    solution.acceleration.scale(setup.units.acceleration)
    if ds in _solutions:
        _forget_derived_values(ds)
    _solutions[ds] = solution
    _register(ds, solution)
    return setup


def sample(ds: Dataset, points: Array) -> Gravity:
    """The potential and the acceleration at any points in a dataset's box, with units.

    It interpolates, to second order, what the latest `add_fields(ds)` found, and calls that first
    if there has been none.

    Args:
        ds: The dataset.
        points: Of the shape (..., 3), with units or in code lengths. Periodic axes wrap.

    Returns:
        The potential, of the shape (...), and the acceleration, of the shape (..., 3).
    """
    require_mesh(ds)
    points = argument(ds, "points", points, "code_length")
    if points.shape[-1:] != (3,):
        raise ValueError(f"points has the shape {points.shape}; allowed: (..., 3)")
    if ds not in _solutions:
        add_fields(ds)
    solution = _solutions[ds]

    offsets = points.reshape(-1, 3) - low_corner(ds)
    inside = (
        np.abs(offsets / ds.domain_width.to_value("code_length") - 0.5) <= 0.5 + 1e-9
    )
    allowed = (inside | solution.potential.levels.periodic & np.isfinite(offsets)).all(
        axis=1
    )
    if not allowed.all():
        stray = points.reshape(-1, 3)[allowed.argmin()]
        raise ValueError(
            f"points holds {stray}, in code lengths, which is outside the box"
        )

    def sampled(field: Field, shape: tuple[int, ...], kind: tuple[str, str]) -> Array:
        values = field.at(solution.in_cells(offsets.T)).reshape(shape)
        # By name: the unit system's own units know nothing of this dataset's.
        return ds.arr(values, kind[1]).to(str(ds.unit_system[kind[0]]))

    return Gravity(
        sampled(solution.potential, points.shape[:-1], POTENTIAL),
        sampled(solution.acceleration, points.shape, ACCELERATION),
    )


def _reader(
    solution: Solution, values: Field, units: str
) -> Callable[[Any, Any], Array]:
    """The function of a derived field. It finds cells by position, so it serves any data object."""
    from yt.data_objects.index_subobjects.octree_subset import OctreeSubset

    def read(field: Any, data: Any) -> Array:
        # yt 4.4 ends the process when it is asked where such cells of RAMSES lie.
        if isinstance(data, OctreeSubset) and data._num_ghost_zones > 0:
            raise ValueError(
                f"{field.name} has no ghost zones on an octree, as gradients need; "
                "take the acceleration fields, or a covering grid"
            )
        x, y, z, width = (
            data["index", name].to_value("code_length")
            for name in ("x", "y", "z", "dx")
        )
        centres = np.reshape([x, y, z], (3, -1)) - low_corner(data.ds)[:, None]
        levels = np.rint(np.log2(solution.cell_size[0] / width.ravel())).astype(
            np.int64
        )
        found = values.of_cells(solution.in_cells(centres), levels)
        return data.ds.arr(found.reshape(x.shape), units)

    return read


def _width(field: Any, data: Any) -> Array:
    return data["index", field.name[1]].copy()


def _magnitude(field: Any, data: Any) -> Array:
    return np.sqrt(sum(data["gravity", f"acceleration_{axis}"] ** 2 for axis in "xyz"))


def _register(ds: Dataset, solution: Solution) -> None:
    def add(
        name: str, function: Callable[[Any, Any], Array], kind: str, log: bool = False
    ) -> None:
        units = ds.unit_system[kind]
        ds.add_field(
            ("gravity", name),
            function,
            "cell",
            units=units,
            take_log=log,
            force_override=True,
        )

    if "gravity" not in ds.fluid_types:
        ds.fluid_types += ("gravity",)
    add("potential", _reader(solution, solution.potential, POTENTIAL[1]), POTENTIAL[0])
    for index, axis in enumerate("xyz"):
        read = _reader(
            solution, solution.acceleration.component(index), ACCELERATION[1]
        )
        add(f"acceleration_{axis}", read, ACCELERATION[0])
        # yt's gradients look for the cells' widths among the fields of the same type.
        add(f"d{axis}", _width, "length")
    add("acceleration_magnitude", _magnitude, ACCELERATION[0], log=True)


def _forget_derived_values(ds: Dataset) -> None:
    """Data objects, `ds.r` among them, keep what they have derived from an earlier solution."""
    derived = ds.field_info.keys() - set(ds.field_list)
    for data in [*ds.objects, *getattr(ds.index, "grids", ())]:
        with suppress(ReferenceError):  # the dataset holds them weakly
            for name in derived & data.field_data.keys():
                del data.field_data[name]
