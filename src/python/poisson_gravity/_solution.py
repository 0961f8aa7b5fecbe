"""The gravity of a source, by one composite solve. What few ask for is found when they do."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from ._analysis import TIDAL_AXES, Sampler, add_softened, own_potential, tidal_tensor
from ._hierarchy import HierarchyPlan
from ._particle_table import ParticleTable
from ._source import BLOCK_SHAPE, BLOCK_SIDE, Source
from ._types import Array, Gravity, Values

COLUMNS = ("potential", "acceleration_x", "acceleration_y", "acceleration_z")
TIDES = tuple(f"tidal_{axes}" for axes in TIDAL_AXES)
SPLINE_REACH = 10  # root cells: five on each level, of halving widths


class Solution:
    """All is in the dataset's code units, and points have the shape (n, 3)."""

    def __init__(self, source: Source, G: float, settings: Mapping[str, Any]) -> None:
        self.source, self._G, self._settings = source, G, settings
        self._finest = len(source.corners) - 1
        softening = source.particles.softening
        self._deepest = np.full(len(softening), self._finest)
        self._deepest[softening > 0] = source.level_of(softening[softening > 0]).clip(
            0, self._finest
        )
        self._sharp = self._deepest == self._finest

        plan = self._plan(self._finest, int(self._sharp.sum()))
        self._layout = plan._whole_layout()
        self._shapes = plan.shapes if source.is_padded else None
        self._density = source.contrast if self._sharp.all() else source.contrast.copy()
        for level in np.unique(self._deepest[~self._sharp]):
            chosen = self._deepest == level
            mass, position = source.particles.mass[chosen], source.positions[chosen]
            add_softened(plan, self._boxes(self._density), mass, position, level)

        self._potential, self._acceleration = self._field(), self._field(3)
        out = Gravity(self._boxes(self._potential), self._boxes(self._acceleration))
        result = plan.solve(
            self._boxes(self._density), G, out=out, **self._sharp_particles()
        )
        self._at_sharp = Gravity(
            result.particle_potential, result.particle_acceleration
        )
        self._reaches_beyond = "open" not in source.domain.faces

    def in_cells(self, name: str, centres: Values, widths: Values) -> Values:
        """One of COLUMNS or TIDES. Cells that the source's mesh lacks are sampled."""
        numbers = self.source.find(self.source.nearest(centres), widths)
        block, cell = np.divmod(numbers, BLOCK_SIDE**3)
        if name in TIDES:
            field, component = self._tides, TIDES.index(name)
        elif name == "potential":
            field, component = self._potential, 0
        else:
            field, component = self._acceleration, COLUMNS.index(name) - 1
        values: Values = field.reshape(len(field), -1, BLOCK_SIDE**3)[
            block, component, cell
        ]
        if (lacking := numbers < 0).any():
            values[lacking] = self.at_points(name, centres[lacking])
        return values

    def at_points(self, name: str, points: Values) -> Values:
        if name in TIDES:
            tides = np.empty((len(points), len(TIDES)))
            self.sample(points, tides)
            return tides[:, TIDES.index(name)]
        return _columns(self.sample(points))[:, COLUMNS.index(name)]

    def sample(self, points: Values, tides: Values | None = None) -> Gravity:
        """At points of the shape (..., 3)."""
        points = self.source.nearest(points)
        if not self._reaches_beyond and self._is_near_open_faces(points):
            # The space beyond them takes a solve, which few need.
            potential, density = map(self._boxes, (self._potential, self._density))
            self._sampler = Sampler(
                self._layout, potential, density, self._G, **self._sharp_particles()
            )
            self._reaches_beyond = True
        return self._sampler._gravity(points, tides)

    def at_particles(
        self, points: Values, others: Callable[[], ParticleTable]
    ) -> Values:
        """COLUMNS for each: of the source's own particles without their wells, of the `others`, or
        else of a sample.
        """
        values, found = self.particle_table.at(points)
        if len(left := np.flatnonzero(~found)):
            values[left], found[left] = others().at(points[left])
        if not found.all():
            values[~found] = _columns(self.sample(points[~found]))
        return values

    def table_of(self, points: Values) -> ParticleTable:
        """For particles without mass. Those in the domain get the clouds that the source's own
        have, so that components add up and pull on one another alike.
        """
        places = self.source.nearest(points)
        inside = self.source.holds(places)
        values = (
            self._in_clouds(places[inside])
            if inside.any()
            else np.empty((0, len(COLUMNS)))
        )
        return ParticleTable(points[inside], values[len(self._deepest) :])

    @cached_property
    def particle_table(self) -> ParticleTable:
        particles, positions = self.source.particles, self.source.positions
        if not len(positions):
            values = np.empty((0, len(COLUMNS)))
        elif self._sharp.all():
            values = _columns(self._at_sharp)
            values[:, 0] -= own_potential(
                self._layout, particles.mass, positions, self._G
            )
        else:
            values = self._in_clouds(np.empty((0, 3)))
        return ParticleTable(particles.position, values)

    def _in_clouds(self, more: Values) -> Values:
        """COLUMNS at the source's particles, and then at more. A well is known only on a mesh that
        ends at its cloud's level, so each such level has a solve.
        """
        positions = np.vstack([self.source.positions, more])
        values = np.zeros((len(positions), len(COLUMNS)))
        for level in {*self._deepest.tolist(), self._finest}:
            plan = self._plan(level, len(positions))
            mass = np.where(self._deepest == level, self.source.particles.mass, 0)
            mass = np.pad(mass, (0, len(more)))
            gas = self.source.contrast[: plan.patches] * (level == self._finest)
            result = plan.solve(
                self._boxes(gas),
                self._G,
                particle_mass=mass,
                particle_position=positions,
            )
            values += _columns(
                Gravity(result.particle_potential, result.particle_acceleration)
            )
            values[:, 0] -= own_potential(plan, mass, positions, self._G)
        return values

    @cached_property
    def _sampler(self) -> Sampler:
        return Sampler(self._layout, self._boxes(self._potential))

    def _is_near_open_faces(self, points: Values) -> bool:
        middle, half = self._interior
        return bool(np.count_nonzero(np.abs(points - middle) > half))

    @cached_property
    def _interior(self) -> tuple[Values, Values]:
        """The middle and the half-widths of the box in which no sample feels an open face."""
        domain = self.source.domain
        is_open = np.equal(domain.faces, "open").reshape(3, 2)
        first, end = SPLINE_REACH * is_open.T * [[1], [-1]]
        end += domain.root_cells
        half = np.where(is_open.any(axis=1), (end - first) / 2, np.inf)
        size = np.array(domain.root_cell_size)
        return domain.origin + (first + end) / 2 * size, half * size

    @cached_property
    def _tides(self) -> Values:
        plan = self._plan(self._finest, int(self._sharp.sum()))
        result = plan.solve(
            self._boxes(self._density),
            self._G,
            acceleration=False,
            face_gradient=True,
            **self._sharp_particles(),
        )
        tides = self._field(len(TIDES))
        tidal_tensor(plan, result.face_gradient, self._boxes(tides))
        return tides

    def _plan(self, finest: int, particles: int) -> HierarchyPlan:
        domain, levels = self.source.domain, self.source.corners[: finest + 1]
        if self.source.is_padded:
            levels = [
                np.stack(
                    [
                        first,
                        np.minimum(
                            first + BLOCK_SIDE, np.left_shift(domain.root_cells, level)
                        ),
                    ],
                    1,
                )
                for level, first in enumerate(levels)
            ]
        return HierarchyPlan(
            domain.root_cells,
            levels,
            domain.root_cell_size,
            domain.faces,
            origin=domain.origin,
            max_particles=particles,
            **self._settings,
        )

    def _field(self, *components: int) -> Values:
        return np.zeros((len(self.source.density), *components, *BLOCK_SHAPE))

    def _boxes(self, field: Values) -> Array:
        """Blocks may reach beyond the domain, and boxes may not."""
        if self._shapes is None:
            return field
        return [cube[..., :z, :y, :x] for cube, (z, y, x) in zip(field, self._shapes)]

    def _sharp_particles(self) -> dict[str, Any]:
        return {
            "particle_mass": self.source.particles.mass[self._sharp],
            "particle_position": self.source.positions[self._sharp],
        }


def _columns(gravity: Gravity) -> Values:
    return np.column_stack([gravity.potential, gravity.acceleration])
