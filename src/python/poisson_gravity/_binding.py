"""How tightly a part of a dataset binds itself."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypedDict, Unpack

import numpy as np

from . import _native
from ._codes import record_of
from ._codes.record import FieldName, Unknown
from ._components import ENERGY
from ._dataset_particles import ParticleReader, Particles
from ._datasets import DataObject, refusal, require_served, volume_of
from ._leaves import cell_geometry, read_density, specific_thermal_energy
from ._plain import flag, require_known, scalar
from ._progress import with_progress
from ._setup import Choices, setup_of
from ._types import Array, Faces, Values
from ._units import SPEED_UNITS, Dataset, stored_vectors
from ._wrapping import wrapping_of


class MassChoices(TypedDict, total=False):
    """As in `add_fields`. The faces only tell whether an object that they cut is one."""

    G: Any
    density: FieldName | str | bool
    particles: Sequence[str] | bool
    faces: Faces | None
    threads: int | None


@dataclass(frozen=True)
class Body:
    """Its cells, and then its particles."""

    data: DataObject
    reader: ParticleReader
    particles: Particles
    mass: Values
    position: Values
    width: Values


class Scales:
    """Weighs objects of one dataset, in its code units."""

    def __init__(self, ds: Dataset, choices: MassChoices) -> None:
        require_served(ds)
        require_known(choices, MassChoices)
        given: dict[str, Any] = dict(choices)
        self._threads = scalar("threads", given.pop("threads", None))
        self.ds, self._record = ds, record_of(ds)
        self._faces = Choices(**given).faces_of(self._record)
        self.setup = setup_of(ds, self._record, Choices(**given), alone=True)

    def read(self, data: DataObject) -> Body:
        if data.ds.index is not self.ds.index:
            raise ValueError(
                f"the objects are of {self.ds} and {data.ds}; allowed: one dataset"
            )
        reader = ParticleReader(self.ds, self._record, self.setup, data)
        particles = reader.read(as_points=True)
        mass, position, width = (
            particles.mass,
            particles.position,
            0 * particles.position,
        )
        if self.setup.density is not None:
            centres, widths = cell_geometry(data)
            volumes = widths[:, 0] * widths[:, 1] * widths[:, 2]
            mass = np.concatenate(
                [read_density(data, self.setup.density) * volumes, mass]
            )
            position, width = np.vstack([centres, position]), np.vstack([widths, width])
        position = wrapping_of(self.ds, self._faces, position, width).joined(position)
        return Body(data, reader, particles, mass, position, width)

    def potential_energies(self, bodies: Sequence[Body]) -> Values:
        groups = [(body.mass, body.position, body.width) for body in bodies]
        G = self.setup.G * self.setup.scale_factor
        return np.array(_native.potential_energies(groups, G, threads=self._threads))

    def kinetic_energy(self, body: Body, thermal: bool) -> float:
        """In the frame of its centre of mass."""
        speed = self._record.speed
        if isinstance(speed, Unknown):
            raise refusal(self.ds, speed.reason)
        if not body.mass.any():
            return 0.0
        gas_mass = body.mass[: len(body.mass) - len(body.particles.mass)]
        gas = np.zeros((len(gas_mass), 3))
        if gas_mass.any():
            with self._reading("the gas's velocity", "density=False"):
                gas = stored_vectors(body.data, "gas", "velocity_{}", SPEED_UNITS)
        with self._reading("the particles' velocity", "particles=False"):
            velocity = np.vstack([gas, body.reader.velocities(body.particles)])
        velocity -= body.mass @ velocity / body.mass.sum()
        energy = body.mass @ (velocity**2).sum(axis=1) / 2
        if thermal:
            with self._reading("the thermal energy", "thermal=False"):
                energy += body.reader.thermal_energy(body.particles)
                if gas_mass.any():
                    energy += gas_mass @ specific_thermal_energy(body.data, "gas")
        return float(
            energy * (1 if speed is None else speed**2 / self.setup.units.potential)
        )

    @contextmanager
    def _reading(self, what: str, without_it: str) -> Iterator[None]:
        from unyt.exceptions import UnitConversionError
        from yt.utilities.exceptions import YTFieldNotFound

        try:
            yield
        except (YTFieldNotFound, UnitConversionError) as error:
            raise refusal(
                self.ds,
                f"{what} cannot be read; add its field, or give {without_it}: {error}",
            ) from error


def _read(objects: Any, choices: MassChoices) -> tuple[Scales, list[Body], bool]:
    """Also tells whether they came as a list."""
    is_list = isinstance(objects, list | tuple | np.ndarray | Iterator)
    volumes = [volume_of("obj", each) for each in (objects if is_list else [objects])]
    if not volumes:
        raise ValueError("obj is an empty list; allowed: one or more of yt's volumes")
    scales = Scales(volumes[0].ds, choices)
    shown = with_progress(volumes, "reading the objects") if is_list else volumes
    return scales, [scales.read(data) for data in shown], is_list


def potential_energy(obj: DataObject, **choices: Unpack[MassChoices]) -> Array:
    """½ Σ m φ of an object alone in empty space, with units, to 1% and mostly 0.1%.

    Cells count as uniform cubes and particles as points, of which none binds itself.

    Args:
        obj: A sphere, region, cut or clump. A list of them gives an array.
        choices: `G`, `density`, `particles`, `faces` and `threads`, as in `add_fields`.
    """
    scales, bodies, is_list = _read(obj, choices)
    energies = scales.potential_energies(bodies)
    return ENERGY.of(
        energies if is_list else energies[0], scales.ds, scales.setup.units
    )


def virial_parameter(
    obj: DataObject, *, thermal: bool = False, **choices: Unpack[MassChoices]
) -> Array:
    """Twice the kinetic energy about the centre of mass, over minus `potential_energy`.

    It is 1 in equilibrium, and below 2 if the object is bound. `thermal` adds the gas's thermal
    energy to the kinetic one. An object that nothing binds has infinity.
    """
    thermal = flag("thermal", thermal)
    scales, bodies, is_list = _read(obj, choices)
    ratios = _virial_parameters(scales, bodies, thermal)
    return ratios if is_list else float(ratios[0])


def _virial_parameters(scales: Scales, bodies: Sequence[Body], thermal: bool) -> Values:
    kinetic = np.array([scales.kinetic_energy(body, thermal) for body in bodies])
    binding = -scales.potential_energies(bodies)
    ratios = np.full(len(bodies), np.inf)
    np.divide(2 * kinetic, binding, out=ratios, where=binding > 0)
    return ratios


def add_bound_validator(
    clump: Any, *, thermal: bool = True, **choices: Unpack[MassChoices]
) -> None:
    """Makes yt's clump finder keep only those whose `virial_parameter` is below 2."""
    from yt.data_objects.level_sets.api import Clump, add_validator

    if not isinstance(clump, Clump):
        raise TypeError(f"clump is a {type(clump).__name__}; allowed: a Clump of yt's")
    scales = Scales(clump.data.ds, choices)
    add_validator("poisson_gravity_bound", _is_bound)
    clump.add_validator("poisson_gravity_bound", scales, flag("thermal", thermal))


def _is_bound(clump: Any, scales: Scales, thermal: bool) -> bool:
    return bool(_virial_parameters(scales, [scales.read(clump.data)], thermal)[0] < 2)
