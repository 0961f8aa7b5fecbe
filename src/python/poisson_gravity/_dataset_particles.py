"""Reads the particles of a yt dataset, in its code units, and each of them once."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._codes.record import Masses, PointMass, Record
from ._datasets import SLACK, DataObject, refusal, root_cell_size, sph_types
from ._leaves import cell_geometry, specific_thermal_energy
from ._setup import Setup, deposited_types
from ._types import Integers, Values
from ._units import SPEED_UNITS, Dataset, stored_values, stored_vectors


@dataclass(frozen=True)
class Particles:
    """Those that have a mass, type after type."""

    mass: Values
    position: Values  # (n, 3)
    softening: Values  # the width of its finest cloud, or 0
    chosen: Mapping[str, Integers]  # of each type, as the reader has them

    def kind_of(self, particle: int) -> str:
        ends = np.cumsum([len(each) for each in self.chosen.values()])
        return list(self.chosen)[np.searchsorted(ends, particle, "right")]

    def missing_from(self, others: "Particles") -> Values:
        """The positions of those that the others, from the same reader, lack."""
        missing = [
            ~np.isin(rows, others.chosen[kind]) for kind, rows in self.chosen.items()
        ]
        return self.position.compress(
            np.concatenate([np.empty(0, bool), *missing]), axis=0
        )


def all_particles(ds: Dataset) -> Any:
    """`all_data` alone leaves out those on an upper face, and beyond any."""
    from yt.geometry.selection_routines import AlwaysSelector

    data = ds.all_data()
    data._selector = AlwaysSelector(data)
    return data


def positions_in(data: Any, kind: str) -> Values:
    return stored_vectors(data, kind, "particle_position_{}", "code_length")


def _likeness(particles: Values) -> Integers:
    """The same number for rows that differ only by round-off."""
    rounded = (particles.view(np.int64) + (1 << 11)) >> 12
    return np.unique(rounded, axis=0, return_inverse=True)[1].ravel()


def _without_cuts(data: DataObject) -> DataObject:
    """yt 4.4 fails to select a cut's particles in a box that has negative coordinates."""
    while data._type_name == "cut_region":
        data = data.base_object
    return data


def _holds(data: DataObject, points: Values) -> NDArray[np.bool_]:
    """Whether its cells hold each point."""
    centres, widths = cell_geometry(data)
    held = np.zeros(len(points), bool)
    for width in np.unique(widths[:, 0]):
        alike = widths[:, 0] == width
        size = widths[alike.argmax()]
        low, high = (
            centres[alike].min(axis=0) - size / 2,
            centres[alike].max(axis=0) + size / 2,
        )
        near = np.flatnonzero((low[0] <= points[:, 0]) & (points[:, 0] < high[0]))
        near = near[((low <= points[near]) & (points[near] < high)).all(axis=1)]
        cells = ((np.vstack([centres[alike], points[near]]) - low) // size).astype(
            np.int64
        )
        rows = cells.view(f"V{3 * cells.itemsize}").ravel()
        held[near] |= np.isin(rows[len(rows) - len(near) :], rows[: alike.sum()])
    return held


class ParticleReader:
    """Traces unions and filters back to the file's own types, where overlaps show."""

    def __init__(
        self, ds: Dataset, record: Record, setup: Setup, part: DataObject = None
    ) -> None:
        self._ds, self._record, self._setup, self._part = ds, record, setup, part
        self._types = record.particle_types
        self.data: DataObject = None
        if self._types:
            self.data = all_particles(ds) if part is None else _without_cuts(part)
        self._sources = {
            kind: self.data if reader is ds else all_particles(reader)
            for kind, (reader, _) in self._types.items()
        }

    def read(self, as_points: bool = False) -> Particles:
        """A body that the run spreads over other particles may stay a point."""
        masses = self._masses
        if self._record.spreading and not as_points:
            masses = self._record.spreading(self.data, masses)
        found = {kind: (mass, self.positions(kind)) for kind, mass in masses.items()}
        for kind, body in self._record.point_masses.items():
            if kind in self._setup.particles or "all" in self._setup.particles:
                share = _share_in_box(self._ds, body, self._setup.faces)
                found[kind] = np.array([share * body.mass]), body.position[None]

        chosen, tables = {}, [np.empty((0, 5))]
        for kind, (mass, points) in found.items():
            counts = mass != 0
            if self._part is not None and self._sources.get(kind) is not self._part:
                counts &= _holds(self._part, points)
            chosen[kind] = np.flatnonzero(counts)
            widths = np.broadcast_to(self._softening.get(kind, 0.0), mass.shape)
            tables.append(np.column_stack([mass, points, widths])[counts])
        table = np.vstack(tables)
        return Particles(
            table[:, 0].copy(), table[:, 1:4].copy(), table[:, 4].copy(), chosen
        )

    def velocities(self, particles: Particles) -> Values:
        """A point mass is at rest."""
        found = [np.empty((0, 3))]
        for kind, rows in particles.chosen.items():
            if kind in self._types and len(rows):
                data = self._sources[kind]
                found.append(
                    stored_vectors(
                        data, kind, self._record.particle_velocity, SPEED_UNITS
                    )[rows]
                )
            else:
                found.append(np.zeros((len(rows), 3)))
        return np.vstack(found)

    def thermal_energy(self, particles: Particles) -> float:
        """That of the gas of SPH."""
        return sum(
            float(
                self._masses[kind][rows]
                @ specific_thermal_energy(self._sources[kind], kind)[rows]
            )
            for kind, rows in particles.chosen.items()
            if kind in sph_types(self._ds) and len(rows)
        )

    @cached_property
    def _softening(self) -> dict[str, Values]:
        """Later entries go before earlier ones."""
        widths: dict[str, Values] = {}
        for kind, width in self._setup.softening.items():
            for body in self._record.point_masses:
                if kind in (body, "all"):
                    widths[body] = np.array([width])
            if kind not in self._record.point_masses:
                for member, share in self.shares(kind, "softening").items():
                    widths[member] = np.where(share > 0, width, widths.get(member, 0.0))
        return widths

    @cached_property
    def _masses(self) -> Masses:
        ds, record = self._ds, self._record
        kinds = [
            kind for kind in self._setup.particles if kind not in record.point_masses
        ]
        shares = self.summed_shares(kinds)
        for member, share in shares.items():
            if (share > 1 + 1e-9).any():
                raise refusal(
                    ds, f"particles is {kinds}, which counts {member!r} twice"
                )
        chosen = {member: share * self.mass(member) for member, share in shares.items()}
        masses = record.gravitating(self.data, chosen, kinds)

        deposited = deposited_types(ds, record, self._setup.density) if masses else []
        for member, share in self.summed_shares(deposited).items():
            if (share * masses.get(member, 0)).any():
                raise refusal(
                    ds,
                    f"density already holds particles of {member!r}, which would count twice; "
                    "give particles=False, or types that it does not hold",
                )
        return masses

    def mass(self, kind: str) -> Values:
        field = self._types[kind].mass
        if field is None:
            raise refusal(
                self._ds,
                f"{kind!r} has no known mass; add the field ({kind!r}, 'particle_mass'), "
                "or give particles without it",
            )
        return stored_values(self._sources[kind], (kind, field), "code_mass")

    def positions(self, kind: str) -> Values:
        return positions_in(self._sources[kind], kind)

    def shares(self, kind: str, argument: str = "particles") -> dict[str, Values]:
        """For each particle of the file's types, 1 if it is of this kind and 0 if not."""
        ds = self._ds
        if kind in self._types:
            return {kind: np.ones_like(self.mass(kind))}
        if kind == "all":  # yt's own lacks the types that it skips
            return self.summed_shares(self._types)
        if kind == "gas" and sph_types(ds):
            return self.summed_shares(sph_types(ds))
        if kind in ds.particle_unions:
            union = ds.particle_unions[kind]
            return self.summed_shares(each for each in union if each in self._types)
        if ds.known_filters.get(kind):
            among = list(self.shares(ds.known_filters[kind].filtered_type))
            return self._filtered(kind, among) if among else {}
        known = sorted({*self._types, *ds.particle_unions, *ds.known_filters})
        raise refusal(ds, f"{argument} names {kind!r}; allowed: {known}")

    def summed_shares(self, kinds: Iterable[str]) -> dict[str, Values]:
        total: dict[str, Values] = {}
        for kind in kinds:
            for member, share in self.shares(kind).items():
                total[member] = total.get(member, 0) + share
        return total

    def _filtered(self, kind: str, members: list[str]) -> dict[str, Values]:
        """yt does not tell which particles pass a filter, so they are known by mass and place."""
        field = kind, str(self._types[members[0]].mass)
        passed = (
            stored_values(self.data, field, "code_mass"),
            positions_in(self.data, kind),
        )
        tables = [(self.mass(member), self.positions(member)) for member in members]
        alike = _likeness(
            np.vstack([np.column_stack(each) for each in (*tables, passed)])
        )
        *of_members, of_filter = np.split(
            alike, np.cumsum([len(mass) for mass, _ in tables])
        )
        chosen = np.bincount(of_filter, minlength=len(alike))
        stored = np.bincount(alike, minlength=len(alike)) - chosen
        if (chosen > stored).any():
            raise refusal(
                self._ds, f"the particles of {kind!r} are not those of {members}"
            )
        return {
            member: chosen[each] / stored[each]
            for member, each in zip(members, of_members)
        }


def _share_in_box(ds: Dataset, body: PointMass, faces: Sequence[str]) -> float:
    """Each mirror that it lies on supplies half of it."""
    edges = np.column_stack([ds.domain_left_edge.d, ds.domain_right_edge.d]).ravel()
    slack = SLACK * root_cell_size(ds).repeat(2)
    on_face = np.abs(edges - body.position.repeat(2)) < slack
    return 0.5 ** int((on_face & np.equal(faces, "mirror")).sum())
