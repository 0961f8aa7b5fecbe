"""The equation for a dataset: what the caller gives, else what the file records, else a question."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

import numpy as np

from ._arrays import real_array
from ._codes.general import PARTICLE_DENSITIES, TOTAL_DENSITIES, mesh_fields, named
from ._codes.record import FieldName, Known, Record, Unknown
from ._datasets import has_mesh, refusal, root_cell_size
from ._types import Deposit, Faces, Values, six_faces
from ._units import DENSITY_UNITS, G_IN_CGS, Dataset, Units, numbers_in

GIVEN = "given"
HOW_TO_ANSWER = {
    "G": "a number in code units, or a quantity",
    "faces": '"periodic", "open", or six kinds with "mirror" among the choices',
    "density": "the field of the mass on the mesh, or False",
    "particles": "the types that count, or False",
    "background_density": "a number in code units, or a quantity",
}


@dataclass(frozen=True)
class Setup:
    """The equation of a dataset, ∇²φ = 4πGa(ρ - background_density), in its code units.

    `scale_factor` is a, which is 1 but in a comoving run of GAMER. `softening` has the width of the
    finest clouds of some types. `units` has the `length`, `mass` and `time` that code units stand
    for, in cgs. `origins` says where each setting came from.
    """

    G: float
    faces: tuple[str, ...]
    density: FieldName | None
    particles: tuple[str, ...]
    deposit: Deposit
    scale_factor: float
    background_density: float
    units: Units
    softening: Mapping[str, float] = field(hash=False)
    origins: Mapping[str, str] = field(compare=False)


@dataclass(frozen=True)
class Choices:
    """The arguments of `add_fields` that choose the mass and its equation."""

    faces: Faces | None = None
    density: FieldName | str | bool = True
    particles: Sequence[str] | bool = True
    G: Any = None
    background_density: Any = None
    deposit: Deposit | None = None
    softening: Any = None
    deepest_level: int | Mapping[str, int] | None = None

    def faces_of(self, record: Record) -> Known[tuple[str, ...]] | Unknown:
        return (
            record.faces if self.faces is None else Known(six_faces(self.faces), GIVEN)
        )


def argument(
    ds: Dataset, name: str, given: Any, units: str, size: float = 1.0
) -> Values:
    from unyt.exceptions import UnitConversionError

    try:
        converted = numbers_in(ds, given, units, size)
    except UnitConversionError as error:
        raise ValueError(f"{name} has the wrong units: {error}") from error
    except TypeError as error:
        raise TypeError(f"{name} cannot be converted: {error}") from error
    return np.asarray(real_array(name, converted, "float64"))


def _number(
    ds: Dataset, name: str, given: Any, units: str, size: float = 1.0
) -> Known[float]:
    value = argument(ds, name, given, units, size)
    if value.size != 1 or not np.isfinite(value):
        raise ValueError(f"{name} is {given!r}; allowed: one finite number")
    return Known(float(value.item()), GIVEN)


def _field_name(ds: Dataset, density: Any) -> FieldName:
    from yt.utilities.exceptions import YTFieldNotFound, YTFieldNotParseable

    try:
        name: FieldName = ds._get_field_info(density).name
    except (YTFieldNotFound, YTFieldNotParseable) as error:
        raise refusal(
            ds, f"density is {density!r}, which is no density: {error}"
        ) from error
    return name


def _ingredients(ds: Dataset, field: FieldName | None) -> set[FieldName]:
    """The field, and all that it derives from."""
    if field is None:
        return set()
    read = ds.field_dependencies.get(field)
    return {field} if read is None else {field, *read.keys(), *read.requested}


def deposited_types(
    ds: Dataset, record: Record, density: FieldName | None
) -> list[str]:
    """The types, unions and filters of particles whose mass a density holds already."""
    fields = _ingredients(ds, density)
    masses = {kind: mass for kind, (_, mass) in record.particle_types.items() if mass}
    if named(fields & set(ds.field_list), PARTICLE_DENSITIES | TOTAL_DENSITIES):
        return list(masses)
    names = {name for mass in masses.items() for _, name in _ingredients(ds, mass)}
    kinds = {
        kind for kind, name in fields if name in names and kind in ds.particle_types
    }
    # A filter reads all of its type, and passes on only some.
    filters = [ds.known_filters[kind] for kind in kinds if ds.known_filters.get(kind)]
    return sorted(kinds - {each.filtered_type for each in filters})


def _holds_all_matter(ds: Dataset, record: Record, density: FieldName | None) -> bool:
    fields = _ingredients(ds, density)
    if named(fields, TOTAL_DENSITIES):
        return True
    gas = record.density.value if isinstance(record.density, Known) else None
    deposited = {
        member
        for kind in deposited_types(ds, record, density)
        for member in ds.particle_unions.get(kind, [kind])
    }
    has_gas = gas is None or bool(fields & _ingredients(ds, gas))
    return has_gas and bool(deposited) and deposited >= record.particle_types.keys()


def _all_types(
    ds: Dataset, record: Record, density: FieldName | None
) -> Known[tuple[str, ...]] | Unknown:
    if record.unread_particles:
        return record.unread_particles
    types = record.particle_types
    if unweighed := [kind for kind, each in types.items() if each.mass is None]:
        return Unknown(
            f"of its types {list(types)}, {unweighed} have no field 'particle_mass'"
        )
    deposits = named(mesh_fields(ds), PARTICLE_DENSITIES)
    if not types and not _ingredients(ds, density).intersection(deposits):
        for deposit in deposits:
            if ds.all_data()[deposit].any():
                return Unknown(
                    f"it lacks the particles of {deposit}, which a density may include"
                )
    return Known((*types, *record.point_masses), "every type with a mass")


def _given_types(particles: Any) -> Known[tuple[str, ...]]:
    if isinstance(particles, str):
        particles = [particles]
    if not isinstance(particles, Iterable | bool):
        raise TypeError(f"particles is {particles!r}; allowed: types, True or False")
    return Known(tuple(particles) if isinstance(particles, Iterable) else (), GIVEN)


def _answered(ds: Dataset, settings: Mapping[str, Known[Any] | Unknown]) -> Setup:
    known = {name: each for name, each in settings.items() if isinstance(each, Known)}
    if questions := [
        f"\n  {name}: {HOW_TO_ANSWER[name]}, since {each.reason}"
        for name, each in settings.items()
        if isinstance(each, Unknown)
    ]:
        raise refusal(ds, "give these arguments:" + "".join(questions))
    return Setup(
        **{name: each.value for name, each in known.items()},
        origins={name: each.origin for name, each in known.items()},
    )


def _softening(
    ds: Dataset, record: Record, choices: Choices
) -> Known[Mapping[str, float]]:
    """A value for all types replaces the run's, and one for a type only that type's."""

    def of_length(length: Any) -> float:
        if (width := _number(ds, "softening", length, "code_length").value) < 0:
            raise ValueError(f"softening is {length!r}; allowed: 0 or more")
        return width

    def of_level(level: Any) -> float:
        if not has_mesh(ds):
            raise refusal(
                ds, "it has no levels; give softening in place of deepest_level"
            )
        if not isinstance(level, Integral) or level < 0:
            raise ValueError(
                f"deepest_level is {level!r}; allowed: an integer, 0 or more"
            )
        return float(root_cell_size(ds)[0]) / float(
            ds.relative_refinement(0, int(level))
        )

    found = record.softening
    for given, width_of in (
        (choices.softening, of_length),
        (choices.deepest_level, of_level),
    ):
        if isinstance(given, Mapping):
            widths = {kind: width_of(each) for kind, each in given.items()}
            found = Known({**found.value, **widths}, GIVEN)
        elif given is not None:
            found = Known({"all": width_of(given)}, GIVEN)
    return found


def setup_of(
    ds: Dataset, record: Record, choices: Choices, alone: bool = False
) -> Setup:
    """A part that is `alone` lies in empty space."""
    density, particles = choices.density, choices.particles
    if not isinstance(density, bool) and not has_mesh(ds):
        raise refusal(
            ds, f"density is {density!r}, but it has no mesh; choose particles"
        )
    box = Known(("open",) * 6, "empty space") if alone else choices.faces_of(record)
    gas = record.density
    if density is not True:
        gas = Known(_field_name(ds, density) if density else None, GIVEN)
    on_mesh = gas.value if isinstance(gas, Known) else None

    background = record.background_density
    if choices.background_density is not None:
        background = _number(
            ds, "background_density", choices.background_density, DENSITY_UNITS
        )
    elif alone:
        background = Known(0.0, "empty space")
    elif isinstance(background, Unknown):
        if not isinstance(box, Known) or {"periodic", "mirror"} >= set(box.value):
            background = Known(0.0, "these faces remove the mean")
    elif background.value and not (
        density and particles is True or _holds_all_matter(ds, record, on_mesh)
    ):
        # Some of the matter, less the mean of all of it, would repel.
        background = Known(0.0, "only some of the matter was chosen")

    G, deposit, unit_of_G = choices.G, choices.deposit, record.units.value.G
    return _answered(
        ds,
        {
            "G": record.G if G is None else _number(ds, "G", G, G_IN_CGS, unit_of_G),
            "faces": box,
            "density": gas,
            "particles": _all_types(ds, record, on_mesh)
            if particles is True
            else _given_types(particles),
            "deposit": record.deposit if deposit is None else Known(deposit, GIVEN),
            "scale_factor": record.scale_factor,
            "background_density": background,
            "units": record.units,
            "softening": _softening(ds, record, choices),
        },
    )
