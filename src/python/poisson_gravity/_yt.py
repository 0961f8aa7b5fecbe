"""Gravity as fields of a yt dataset."""

import numbers
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Unpack
from weakref import WeakKeyDictionary

import numpy as np

from ._arrays import real_array
from ._conventions import (
    DENSITY_UNITS,
    G_UNITS,
    Dataset,
    FieldName,
    Setup,
    in_code_units,
    setup_of,
)
from ._datasets import low_corner, read_leaves, read_particles, refusal, require_mesh
from ._field import Field
from ._hierarchy import HierarchyPlan
from ._leaves import Solution, solve_leaves
from ._tree import PATCH_SHAPE, Values
from ._types import Array, Deposit, Faces, Gravity, Options, six_faces

# Each has its name among yt's unit systems, and its code units.
POTENTIAL = "specific_energy", "code_length**2/code_time**2"
ACCELERATION = "acceleration", "code_length/code_time**2"

_solutions: WeakKeyDictionary[Dataset, Solution] = WeakKeyDictionary()


def _check_settings(deposit: Deposit | None, margin: int, options: Options) -> None:
    """Not every dataset gets a plan, so one of a single patch checks the values."""
    if not isinstance(margin, numbers.Integral) or margin < 0:
        raise ValueError(f"margin is {margin!r}; allowed: an integer, 0 or more")
    if unknown := options.keys() - Options.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    cloud = Setup.deposit if deposit is None else deposit
    HierarchyPlan(PATCH_SHAPE, [[(0, 0, 0)]], deposit=cloud, **options)


def _argument(ds: Dataset, name: str, given: Any, units: str) -> Values:
    from unyt.exceptions import UnitConversionError

    try:
        converted = in_code_units(ds, given, units)
    except UnitConversionError as error:
        raise ValueError(f"{name} has the wrong units: {error}") from error
    return np.asarray(real_array(name, converted, "float64"))


def _number(ds: Dataset, name: str, given: Any, units: str, default: float) -> float:
    value = _argument(ds, name, default if given is None else given, units)
    if value.size != 1 or not np.isfinite(value):
        raise ValueError(f"{name} is {given!r}; allowed: one finite number")
    return float(value.item())


def add_fields(
    ds: Dataset,
    *,
    faces: Faces | None = None,
    density: FieldName | str | bool = True,
    particles: Sequence[str] | bool = True,
    G: Any = None,
    background_density: Any = None,
    deposit: Deposit | None = None,
    margin: int = 0,
    **options: Unpack[Options],
) -> Setup:
    """Solves for a dataset's gravity on all its levels at once, and adds it as fields.

    They are ("gravity", "potential"), and "acceleration_x", "_y", "_z" and "_magnitude" of the same
    type. A second call replaces them. What is not given is taken from the dataset.

    Args:
        ds: A Cartesian 3-D dataset of grids or an octree, with cubic cells.
        faces: One kind or six, from -x, +x to +z: "open", "periodic", "mirror" or "dirichlet".
        density: The field of the mass on the mesh. True takes the gas, if any, and False nothing.
        particles: The types of particles that add to it. True takes all, and False none.
        G: The gravitational constant, with units or in the dataset's code units.
        background_density: Subtracted from the source; likewise. By default it is the cosmic mean
            for all the matter of a cosmological dataset, and otherwise 0.
        deposit: The shape of a particle's cloud.
        margin: Cells of empty space to add beyond each open face, of the coarsest leaves' width.
            Give 8 if fine structure lies within a few such cells of one.
        options: Such as `backend="gpu"`, `threads` and `tolerance`.

    Returns:
        The settings that were used.

    Raises:
        ValueError: With the reason, for a dataset that cannot be served.
    """
    require_mesh(ds)
    _check_settings(deposit, margin, options)
    setup = setup_of(ds)
    if isinstance(particles, str):
        particles = [particles]
    if not isinstance(particles, Iterable | bool):
        raise TypeError(f"particles is {particles!r}; allowed: types, True or False")
    # Some of the matter, less the mean of all of it, would repel.
    background = setup.background_density if density and particles is True else 0.0
    setup = replace(
        setup,
        G=_number(ds, "G", G, G_UNITS, setup.G),
        background_density=_number(
            ds, "background_density", background_density, DENSITY_UNITS, background
        ),
        faces=setup.faces if faces is None else six_faces(faces),
        density=setup.density if density is True else density or None,
        particles=setup.particles if particles is True else tuple(particles or ()),
        deposit=deposit or setup.deposit,
    )
    if setup.density is None and not setup.particles:
        raise refusal(
            ds, "there is neither a gas density nor a particle; name a field as density"
        )

    leaves, sources = read_leaves(ds, setup), read_particles(ds, setup)
    solution = solve_leaves(
        leaves, sources, setup.faces, setup.G * setup.scale_factor, margin, **options
    )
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
    points = _argument(ds, "points", points, "code_length")
    if points.shape[-1:] != (3,):
        raise ValueError(f"points has the shape {points.shape}; allowed: (..., 3)")
    if ds not in _solutions:
        add_fields(ds)
    solution = _solutions[ds]

    offsets = points.reshape(-1, 3) - low_corner(ds)
    inside = (
        np.abs(offsets / ds.domain_width.to_value("code_length") - 0.5) <= 0.5 + 1e-9
    )
    allowed = (inside | solution.potential.tree.periodic & np.isfinite(offsets)).all(
        axis=1
    )
    if not allowed.all():
        stray = points.reshape(-1, 3)[allowed.argmin()]
        raise ValueError(
            f"points holds {stray}, in code lengths, which is outside the box"
        )

    def sampled(field: Field, shape: tuple[int, ...], kind: tuple[str, str]) -> Array:
        values = field.at(solution.in_cells(offsets.T)).reshape(shape)
        return ds.arr(values, kind[1]).to(ds.unit_system[kind[0]])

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
        levels = np.rint(np.log2(solution.cell_size / width.ravel())).astype(np.int64)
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
