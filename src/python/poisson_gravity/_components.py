"""The gravities that `add_fields` has found for each dataset, by their names."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ._particle_table import ParticleTable
from ._solution import Solution
from ._types import Array, Values
from ._units import Dataset, Units


class Quantity(NamedTuple):
    """The powers of a length, a mass and a time, and yt's name for them if it has one."""

    powers: tuple[int, int, int]
    name: str | None = None

    def unit_in(self, ds: Dataset, units: Units) -> tuple[Any, float]:
        """The unit in which the dataset shows it, and how many of those a code unit is."""
        from unyt import Unit

        def product(bases: tuple[Any, ...]) -> Any:
            return np.prod([base**power for base, power in zip(bases, self.powers)])

        system = ds.unit_system
        shown = (
            system[self.name]
            if self.name
            else product((system["length"], system["mass"], system["time"]))
        )
        # By name: the unit system's own units know nothing of this dataset's.
        unit = Unit(str(shown), registry=ds.unit_registry)
        in_cgs = ds.quan(
            product(units), "cm**({})*g**({})*s**({})".format(*self.powers)
        )
        return unit, float(in_cgs.to_value(unit))

    def of(self, values: Array, ds: Dataset, units: Units) -> Array:
        unit, factor = self.unit_in(ds, units)
        return np.multiply(values, factor) * unit


POTENTIAL = Quantity((2, 0, -2), "specific_energy")
ACCELERATION = Quantity((1, 0, -2), "acceleration")
TIDE = Quantity((0, 0, -2))
SPEED = Quantity((1, 0, -1), "velocity")
ENERGY = Quantity((2, 1, -2), "energy")
FORCE = Quantity((1, 1, -2), "force")


@cache
def _array_type() -> Any:
    from unyt import unyt_array

    return unyt_array


@dataclass(frozen=True)
class Component:
    """It must not hold its dataset, which it would keep alive."""

    solution: Solution
    units: Units
    shown: dict[Quantity, tuple[Any, float]]  # by `unit_in`, which takes long
    code_length: Any
    # The particles that the solution has spread over others, and one in which they are points.
    bodies: Values
    solve_as_points: Callable[[], Solution]
    _others: dict[str, ParticleTable] = field(default_factory=dict)  # by their type

    def with_units(self, values: Values, quantity: Quantity) -> Array:
        """In place, and several times as fast as unyt's own way."""
        unit, factor = self.shown[quantity]
        values *= factor
        with_unit = values.view(_array_type())
        with_unit.units = unit
        return with_unit

    def at_particles(self, points: Values) -> Values:
        return self._at(points, lambda: self.solution.table_of(points))

    def at_some_of(
        self, kind: str, points: Values, read_all: Callable[[], Values]
    ) -> Values:
        """yt asks chunk by chunk, so one solve serves all particles of a type that it lacks."""

        def others() -> ParticleTable:
            if kind not in self._others:
                self._others[kind] = self.solution.table_of(read_all())
            return self._others[kind]

        return self._at(points, others)

    def _at(self, points: Values, others: Callable[[], ParticleTable]) -> Values:
        if not len(self.bodies):
            return self.solution.at_particles(points, others)
        values, is_body = self._body_table.at(points)
        values[~is_body] = self.solution.at_particles(points[~is_body], others)
        return values

    @cached_property
    def _body_table(self) -> ParticleTable:
        values, _ = self.solve_as_points().particle_table.at(self.bodies)
        return ParticleTable(self.bodies, values)


components: WeakKeyDictionary[Dataset, dict[str, Component]] = WeakKeyDictionary()


def component_of(ds: Dataset, argument: str, name: str) -> Component:
    known = components.get(ds, {})
    if name not in known:
        raise ValueError(
            f"{argument} is {name!r}; allowed: a name that add_fields has had for this "
            f"dataset: {sorted(known)}"
        )
    return known[name]
