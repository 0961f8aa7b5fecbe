"""What holds for a dataset of any code, until that code's own conventions say more."""

from collections.abc import Collection
from dataclasses import replace

from .._datasets import has_mesh
from .._units import CGS, Dataset, physical_G, yt_units
from .record import (
    FieldName,
    Known,
    ParticleType,
    Record,
    Unknown,
    cosmic_mean,
    periodic_or_open,
)

GAS_DENSITY = ("gas", "density")
NO_BACKGROUND = Known(0.0, "the run is not cosmological")

# The names, in lower case, under which codes store their particles' mass on the mesh.
PARTICLE_DENSITIES = {
    "dark_matter_density",
    "star_particle_density",
    "density_particle",
    "pardens",
    "particle_mass_density",
    "pde",
    "pden",
}
TOTAL_DENSITIES = {"density_total", "matter_density", "total_density", "totaldens"}


def mesh_fields(ds: Dataset) -> list[FieldName]:
    return [field for field in ds.field_list if field[0] not in ds.particle_types]


def named(fields: Collection[FieldName], names: Collection[str]) -> list[FieldName]:
    return sorted(field for field in fields if field[1].strip().lower() in names)


def particle_types(ds: Dataset) -> dict[str, ParticleType]:
    present = {kind for kind, _ in ds.field_list}
    with_mass = {
        kind for kind, name in ds.derived_field_list if name == "particle_mass"
    }
    return {
        kind: ParticleType(ds, "particle_mass" if kind in with_mass else None)
        for kind in ds.particle_types_raw
        if kind in present
    }


def without_massless_types(record: Record) -> Record:
    """For a code in which only tracers lack a mass."""
    types = record.particle_types
    return replace(
        record, particle_types={kind: each for kind, each in types.items() if each.mass}
    )


def with_physical_G(ds: Dataset, record: Record, why: str) -> Record:
    G = physical_G(ds, record.units.value)
    return replace(record, G=Known(G, f"the physical constant: {why}"))


def units_were_given(ds: Dataset) -> bool:
    return {"length_unit", "mass_unit", "time_unit"}.issubset(ds.units_override)


def _density(ds: Dataset) -> Known[FieldName | None] | Unknown:
    if not has_mesh(ds):
        return Known(None, "the file has no mesh")
    if GAS_DENSITY in ds.derived_field_list:
        return Known(GAS_DENSITY, "yt's gas density")
    fields = {field for field in mesh_fields(ds) if field[0] != "gravity"}
    if len(plainly_named := named(fields, {"density"})) == 1:
        return Known(plainly_named[0], "its name")
    if others := sorted(fields.difference(named(fields, PARTICLE_DENSITIES))):
        return Unknown(f"none of its fields is known to be the gas: {others}")
    return Known(None, "the file has no gas")


def _background(ds: Dataset, G: float) -> Known[float]:
    if not getattr(ds, "cosmological_simulation", False):  # AMReX's datasets lack it
        return NO_BACKGROUND
    rate = ds.cosmology.hubble_constant.to_value("1/s") * yt_units(ds).time
    today = cosmic_mean(ds.omega_matter, float(rate), G)
    return replace(today, value=today.value * (1 + ds.current_redshift) ** 3)


def general(ds: Dataset) -> Record:
    units = yt_units(ds)
    record = Record(
        units=Known(units, "yt's code units"),
        G=Unknown("it records neither G nor its units"),
        faces=Unknown("it does not record its faces"),
        density=_density(ds),
        background_density=_background(ds, physical_G(ds, units)),
        particle_types=particle_types(ds),
    )
    if not has_mesh(ds) and getattr(ds, "cosmological_simulation", False):
        record = replace(
            record, faces=periodic_or_open("a cosmological box", [True] * 3)
        )
    if units_were_given(ds):
        return with_physical_G(ds, record, "units_override gives the units")
    # Where a file has no units, yt assumes cgs.
    if units != CGS and not ds.units_override:
        return with_physical_G(ds, record, "the file records its units")
    return record
