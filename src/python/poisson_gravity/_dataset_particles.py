"""Reads the particles of a yt dataset, in its code units, and each of them once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._codes.record import Masses, PointMass, Record
from ._datasets import SLACK, low_corner, refusal, root_cell_size
from ._setup import Setup, deposited_types
from ._types import Deposit, Integers, Values
from ._units import Dataset, stored_values


@dataclass(frozen=True)
class Particles:
    mass: Values
    position: Values  # (n, 3), from the box's low corner
    deposit: Deposit


def _all_particles(ds: Dataset) -> Any:
    """`all_data` alone leaves out those on an upper face, and beyond any."""
    from yt.geometry.selection_routines import AlwaysSelector

    data = ds.all_data()
    data._selector = AlwaysSelector(data)
    return data


def _positions(data: Any, kind: str) -> Values:
    fields = [(kind, f"particle_position_{axis}") for axis in "xyz"]
    return np.column_stack(
        [stored_values(data, each, "code_length") for each in fields]
    )


def _likeness(particles: Values) -> Integers:
    """The same number for rows that differ only by round-off."""
    rounded = (particles.view(np.int64) + (1 << 11)) >> 12
    return np.unique(rounded, axis=0, return_inverse=True)[1].ravel()


class _Reader:
    """Traces unions and filters back to the file's own types, where overlaps show."""

    def __init__(self, ds: Dataset, record: Record) -> None:
        self._ds, self._types = ds, record.particle_types
        self.data = _all_particles(ds)
        self._sources = {
            kind: self.data if reader is ds else _all_particles(reader)
            for kind, (reader, _) in self._types.items()
        }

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
        return _positions(self._sources[kind], kind)

    def shares(self, kind: str) -> dict[str, Values]:
        """For each particle of the file's types, 1 if it is of this kind and 0 if not."""
        ds = self._ds
        if kind in self._types:
            return {kind: np.ones_like(self.mass(kind))}
        if kind == "all":  # yt's own lacks the types that it skips
            return self.summed_shares(self._types)
        if kind in ds.particle_unions:
            union = ds.particle_unions[kind]
            return self.summed_shares(each for each in union if each in self._types)
        if ds.known_filters.get(kind):
            among = list(self.shares(ds.known_filters[kind].filtered_type))
            return self._filtered(kind, among) if among else {}
        known = sorted({*self._types, *ds.particle_unions, *ds.known_filters})
        raise refusal(ds, f"particles names {kind!r}; allowed: {known}")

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
            _positions(self.data, kind),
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


def _masses(ds: Dataset, reader: _Reader, record: Record, setup: Setup) -> Masses:
    kinds = [kind for kind in setup.particles if kind not in record.point_masses]
    shares = reader.summed_shares(kinds)
    for member, share in shares.items():
        if (share > 1 + 1e-9).any():
            raise refusal(ds, f"particles is {kinds}, which counts {member!r} twice")
    chosen = {member: share * reader.mass(member) for member, share in shares.items()}
    masses = record.gravitating(reader.data, chosen)

    deposited = deposited_types(ds, record, setup.density) if masses else []
    for member, share in reader.summed_shares(deposited).items():
        if (share * masses.get(member, 0)).any():
            raise refusal(
                ds,
                f"density already holds particles of {member!r}, which would count twice; "
                "give particles=False, or types that it does not hold",
            )
    return masses


def _share_in_box(ds: Dataset, body: PointMass, faces: Sequence[str]) -> float:
    """Each mirror that it lies on supplies half of it."""
    edges = np.column_stack([ds.domain_left_edge.d, ds.domain_right_edge.d]).ravel()
    slack = SLACK * root_cell_size(ds).repeat(2)
    on_face = np.abs(edges - body.position.repeat(2)) < slack
    return 0.5 ** int((on_face & np.equal(faces, "mirror")).sum())


def _within_box(ds: Dataset, kind: str, points: Values, faces: Sequence[str]) -> Values:
    """From the low corner. One that round-off alone puts outside comes back in."""
    cell = root_cell_size(ds)
    offsets = points - low_corner(ds)
    inside = offsets.clip(0, (1 - 1e-14) * cell * ds.domain_dimensions)
    inside = np.where(np.equal(faces[::2], "periodic"), offsets, inside)
    stray = ~(np.abs(inside - offsets) <= SLACK * cell).all(axis=1)
    if stray.any():
        raise refusal(
            ds,
            f"{kind!r} has mass at {points[stray.argmax()]}, outside the box; "
            "give particles without it, by type or by a filter",
        )
    return inside


def read_particles(ds: Dataset, record: Record, setup: Setup) -> Particles:
    reader = _Reader(ds, record)
    found = {
        kind: (mass[mass != 0], reader.positions(kind)[mass != 0])
        for kind, mass in _masses(ds, reader, record, setup).items()
    }
    for kind, body in record.point_masses.items():
        if kind in setup.particles or "all" in setup.particles:
            mass = body.mass * _share_in_box(ds, body, setup.faces)
            found[kind] = np.array([mass]), body.position[None]

    masses, positions = [np.empty(0)], [np.empty((0, 3))]
    for kind, (each, points) in found.items():
        masses.append(each)
        positions.append(_within_box(ds, kind, points, setup.faces))
    return Particles(np.concatenate(masses), np.concatenate(positions), setup.deposit)
