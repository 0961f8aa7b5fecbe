"""A dataset's gravity at any point, and on another of its components."""

from typing import Any

import numpy as np

from ._components import (
    ACCELERATION,
    ENERGY,
    FORCE,
    POTENTIAL,
    Component,
    component_of,
    components,
)
from ._datasets import require_served
from ._setup import argument
from ._solution import COLUMNS
from ._types import Array, Gravity, Values
from ._units import Dataset
from ._wrapping import shortest
from ._yt import add_fields


def solved(ds: Dataset, name: str) -> Component:
    """The whole dataset's gravity is found if there has been no call for it."""
    try:
        return components[ds][name]
    except (KeyError, TypeError):
        require_served(ds)
    if name == "gravity":
        add_fields(ds)
    return component_of(ds, "name", name)


def _in_code_lengths(ds: Dataset, component: Component, points: Array) -> Values:
    """The usual kinds of points skip the checks, which take longer than a sample."""
    if type(points) is np.ndarray and points.dtype == float:
        return points
    units, own = getattr(points, "units", None), component.code_length
    if units is not None and getattr(units, "dimensions", None) == own.dimensions:
        return np.asarray(
            np.asarray(points, float) * (units.base_value / own.base_value)
        )
    if type(points) in (list, tuple) and all(type(each) is float for each in points):
        return np.array(points)
    return argument(ds, "points", points, "code_length")


def sample(ds: Dataset, points: Array, name: str = "gravity") -> Gravity:
    """The potential and the acceleration at any points, with units.

    They are one smooth function and its gradient, so an orbit in them keeps its energy.

    Args:
        ds: The dataset.
        points: Of the shape (..., 3), with units or in code lengths. They may lie beyond any face
            but a dirichlet one.
        name: As `add_fields` had it. That is called first if there is no "gravity" yet.

    Returns:
        The potential, of the shape (...), and the acceleration, of the shape (..., 3).
    """
    component = solved(ds, name)
    points = _in_code_lengths(ds, component, points)
    if points.shape[-1:] != (3,):
        raise ValueError(f"points has the shape {points.shape}; allowed: (..., 3)")
    try:
        found = component.solution.sample(points)
    except ValueError as error:
        raise ValueError(f"points cannot be sampled: {error}") from error
    return Gravity(
        component.with_units(found.potential, POTENTIAL),
        component.with_units(found.acceleration, ACCELERATION),
    )


def _forces(ds: Dataset, on: str, by: str) -> tuple[Values, Values, Values]:
    """The mass, the position and the force of each cell and particle."""
    require_served(ds)
    source, pulling = (
        component_of(ds, "on", on).solution.source,
        component_of(ds, "by", by),
    )
    mass, centres, widths = source.cells_with_mass()
    in_cells = [
        pulling.solution.in_cells(name, centres, widths) for name in COLUMNS[1:]
    ]
    at_particles = pulling.at_particles(source.particles.position)[:, 1:]
    mass = np.concatenate([mass, source.particles.mass])
    pull = np.vstack([np.column_stack(in_cells), at_particles])
    return mass, np.vstack([centres, source.positions]), mass[:, None] * pull


def force(ds: Dataset, *, on: str, by: str) -> Array:
    """The force of one component on the mass of another. Both are names that `add_fields` had."""
    total = _forces(ds, on, by)[2].sum(axis=0)
    return FORCE.of(total, ds, components[ds][by].units)


def torque(ds: Dataset, *, on: str, by: str, center: Array = None) -> Array:
    """The same for the torque, about a point or else the centre of mass of `on`."""
    mass, positions, forces = _forces(ds, on, by)
    component = components[ds][on]
    source = component.solution.source

    def arms(about: Any) -> Values:
        return shortest(positions - about, source.domain.period)

    if center is not None:
        about = argument(ds, "center", center, "code_length")
        if about.shape != (3,):
            raise ValueError(f"center has the shape {about.shape}; allowed: (3,)")
        offsets = arms(source.nearest(about))
    elif mass.sum() > 0:
        offsets = arms(positions[mass.argmax()])
        offsets -= mass @ offsets / mass.sum()
    else:
        raise ValueError(f"on is {on!r}, which has no centre of mass; give center")
    return ENERGY.of(np.cross(offsets, forces).sum(axis=0), ds, component.units)
