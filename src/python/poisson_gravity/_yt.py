"""Gravity as fields of a yt dataset."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Unpack

import numpy as np

from ._codes import record_of
from ._codes.record import FieldName
from ._components import ACCELERATION, POTENTIAL, SPEED, TIDE, Component, components
from ._dataset_particles import ParticleReader
from ._datasets import DataObject, has_mesh, refusal, require_served, volume_of
from ._hierarchy import HierarchyPlan
from ._leaves import read_box, read_volume
from ._plain import require_known
from ._setup import Choices, Setup, setup_of
from ._solution import Solution
from ._source import cropped, whole_box
from ._types import Deposit, Discretisation, Faces, Options
from ._units import Dataset
from ._yt_fields import register, require_free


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
    name: str = "gravity",
    data_source: DataObject = None,
    faces: Faces | None = None,
    density: FieldName | str | bool = True,
    particles: Sequence[str] | bool = True,
    G: Any = None,
    background_density: Any = None,
    deposit: Deposit | None = None,
    softening: Any = None,
    deepest_level: int | Mapping[str, int] | None = None,
    discretisation: Discretisation = "polished",
    **options: Unpack[Options],
) -> Setup:
    """Solves for a dataset's gravity on all its levels at once, and adds it as fields.

    Cells get (name, "potential"), "acceleration_x" and "tidal_xx" and so on, and particles
    (type, name + "_potential") and "_acceleration_x" and so on, without their own wells. A second
    call with the same name replaces them. What is not given is read from the dataset's file, and
    what that does not record must be given.

    Args:
        ds: A Cartesian 3-D dataset of grids, an octree or particles.
        name: The type of the new fields.
        data_source: A sphere, region, cut or clump, whose mass then lies alone in empty space.
        faces: One kind or six, from -x, +x to +z: "open", "periodic", "mirror" or "dirichlet".
        density: The field of the mass on the mesh. True takes the gas, if any, and False nothing.
        particles: The types of particles that add to it. True takes all, and False none.
        G: The gravitational constant, with unyt's or astropy's units, or in code units.
        background_density: Subtracted from the source; likewise. By default it is the cosmic mean
            for all the matter of a cosmological dataset, and otherwise 0.
        deposit: The shape of a particle's cloud.
        softening: A length, or one for each of some types. Their clouds are no finer than the
            cells that are nearest to it. By default it is as the run had it.
        deepest_level: The same, as one of the dataset's levels.
        discretisation: "polished" keeps the force right at the edges of levels, and "amrex" gives
            the answers of AMReX's MLMG.
        options: Such as `backend="gpu"`, `threads` and `tolerance`.

    Returns:
        The settings that were used, and where each came from.

    Raises:
        ValueError: With the reason, for a dataset that cannot be served, or with the arguments
            that it needs.
    """
    require_served(ds)
    require_free(ds, name)
    part = None if data_source is None else volume_of("data_source", data_source)
    if part is not None and part.ds.index is not ds.index:
        raise ValueError(
            f"data_source belongs to {part.ds}; allowed: an object of {ds}"
        )
    _check_settings(deposit, discretisation, options)
    record = record_of(ds)
    choices = Choices(
        faces,
        density,
        particles,
        G,
        background_density,
        deposit,
        softening,
        deepest_level,
    )
    setup = setup_of(ds, record, choices, alone=part is not None)
    if setup.density is None and not setup.particles:
        advice = "name a field as density" if has_mesh(ds) else "choose some particles"
        raise refusal(ds, f"there is neither a gas density nor a particle; {advice}")

    reader = ParticleReader(ds, record, setup, part)
    spread = reader.read()
    background = setup.background_density
    if part is None:
        leaves = read_box(ds, setup.density) if has_mesh(ds) else []
        source = whole_box(ds, leaves, spread, setup.faces, background)
    else:
        cells = read_volume(part, setup.density)
        if cells is None and not len(spread.mass):
            raise refusal(ds, "data_source holds neither a cell nor a particle")
        source = cropped(ds, cells, spread, choices.faces_of(record), background)

    settings = {"deposit": setup.deposit, "discretisation": discretisation, **options}
    solve = partial(Solution, G=setup.G * setup.scale_factor, settings=settings)
    bodies, as_points = np.empty((0, 3)), source
    if record.spreading:
        points = reader.read(as_points=True)
        bodies = points.missing_from(spread)
        as_points = source.with_particles(ds, points)
    component = Component(
        solve(source),
        setup.units,
        {
            each: each.unit_in(ds, setup.units)
            for each in (POTENTIAL, ACCELERATION, TIDE, SPEED)
        },
        ds.quan(1, "code_length").units,
        bodies,
        partial(solve, as_points),
    )
    register(ds, name, component)
    components.setdefault(ds, {})[name] = component
    return setup
