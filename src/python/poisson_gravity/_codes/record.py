"""What a dataset's file says about its gravity, and what it leaves open."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

from .._types import Deposit, Values
from .._units import Dataset, Units

FieldName = tuple[str, str]
Masses = dict[str, Values]  # of each particle of some types; 0 for one that is left out
T_co = TypeVar("T_co", covariant=True)


@dataclass(frozen=True)
class Known(Generic[T_co]):
    value: T_co
    origin: str


@dataclass(frozen=True)
class Unknown:
    """A setting that the caller must give."""

    reason: str


class ParticleType(NamedTuple):
    ds: Dataset  # that reads it
    mass: str | None  # its field, if one is known


class PointMass(NamedTuple):
    """A body that is no particle of yt's. On a mirror it has its whole mass, not the box's share."""

    mass: float
    position: Values


@dataclass(frozen=True)
class Record:
    """Numbers are in the file's units. `particle_types` is without types that are only tracers.

    `unread_particles` tells of mass that the run had and the dataset lacks. `gravitating` takes a
    data object, the masses of its chosen particles and the kinds that chose them, and gives those
    that attract.
    `spreading` then gives the mass of bodies to the particles that stand for their extent.
    `softening` has the width of the finest clouds of some types. `speed` is in cm/s what yt takes
    for 1 in code units, if that is not the ratio of the units.
    """

    units: Known[Units]
    G: Known[float] | Unknown
    faces: Known[tuple[str, ...]] | Unknown
    density: Known[FieldName | None] | Unknown
    background_density: Known[float] | Unknown
    particle_types: Mapping[str, ParticleType]
    point_masses: Mapping[str, PointMass] = field(default_factory=dict)
    unread_particles: Unknown | None = None
    gravitating: Callable[[Any, Masses, Sequence[str]], Masses] = (
        lambda data, masses, kinds: masses
    )
    spreading: Callable[[Any, Masses], Masses] | None = None
    softening: Known[Mapping[str, float]] = Known({}, "the default")
    speed: float | Unknown | None = None
    particle_velocity: str = "particle_velocity_{}"  # with the axis
    deposit: Known[Deposit] = Known("cic", "the default")
    scale_factor: Known[float] = Known(1.0, "the default")


def faces_from(
    origin: str, boundaries: Iterable[Any], meanings: Mapping[Any, str]
) -> Known[tuple[str, ...]] | Unknown:
    """From a code's six boundaries.

    A wall that reflects the gas may or may not be a plane of symmetry, so it has no meaning.
    """
    boundaries = list(boundaries)
    for boundary in boundaries:
        if boundary not in meanings:
            return Unknown(f"{origin} has {boundary}, which does not settle gravity's")
    return Known(tuple(meanings[boundary] for boundary in boundaries), origin)


def periodic_or_open(origin: str, wraps: Iterable[Any]) -> Known[tuple[str, ...]]:
    kinds = ["periodic" if axis else "open" for axis in wraps]
    return Known(tuple(kind for kind in kinds for _ in range(2)), origin)


def cosmic_mean(omega_matter: float, hubble_rate: float, G: float) -> Known[float]:
    """Today's density of matter, which is the comoving one."""
    mean = 3 * omega_matter * hubble_rate**2 / (8 * math.pi * G)
    return Known(mean, "the cosmic mean")


def comoving_units(length: float, mass: float, speed: float, a: float) -> Units:
    """The proper units in which G is what it is in these comoving ones."""
    return Units(a * length, mass, a**1.5 * length / speed)
