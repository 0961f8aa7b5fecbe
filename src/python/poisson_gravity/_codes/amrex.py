"""AMReX's plotfiles: those of Castro, MAESTRO, Nyx, Quokka and any other code."""

import math
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from .._units import Dataset, Units, physical_G
from .general import particle_types, with_physical_G
from .record import (
    Known,
    ParticleType,
    PointMass,
    Record,
    Unknown,
    comoving_units,
    cosmic_mean,
    faces_from,
    periodic_or_open,
)

FACES = {"interior": "periodic", "symmetry": "mirror"} | dict.fromkeys(
    ("inflow", "outflow", "slipwall", "noslipwall"), "open"
)
OLD_MAESTRO_FACES = {-1: "periodic", 13: "mirror"} | dict.fromkeys(
    (11, 12, 14, 15), "open"
)
TRUE = (1, "true")
QUOKKA_GAS = ("boxlib", "gasDensity")
TRACERS = {"Tracer", "tracer_particles", "Rad_particles"}
QUOKKA_BODIES = {
    f"{name}_particles" for name in ("CIC", "CICRad", "Sink", "StochasticStellarPop")
}


def _entries(ds: Dataset) -> dict[str, str]:
    """The lines "name: value" of job_info and Quokka's metadata.yaml, most of which yt skips."""
    paths = ds.cparam_filename, *Path(ds.output_dir).glob("job_info")
    text = "\n".join(Path(path).read_text() for path in paths if path)
    return dict(re.findall(r"^ *([^:=\n]+): +(\S.*?) *$", text, re.MULTILINE))


def _faces(ds: Dataset, record: Record) -> Record:
    entries = _entries(ds)
    boundaries = [entries.get(f"{side}{axis}") for axis in "xyz" for side in "-+"]
    wraps = ds.parameters.get("geometry.is_periodic")
    if all(boundaries):
        return replace(record, faces=faces_from("job_info", boundaries, FACES))
    if wraps is not None:
        return replace(record, faces=periodic_or_open("geometry.is_periodic", wraps))
    return record


def _gas(ds: Dataset, record: Record, name: str) -> Record:
    """For a code's own name, which yt does not know."""
    if ("boxlib", name) not in ds.field_list:
        return record
    return replace(record, density=Known(("boxlib", name), "the code's gas density"))


def _particle_types(ds: Dataset) -> dict[str, ParticleType]:
    """Only yt's class for plain AMReX reads every folder of particles."""
    from yt.frontends.amrex.data_structures import AMReXDataset

    types = particle_types(ds)
    folders = {path.parent.name for path in Path(ds.output_dir).glob("*/Header")}
    if folders - types.keys() - TRACERS:
        types = particle_types(AMReXDataset(ds.output_dir)) | types
    return {kind: each for kind, each in types.items() if kind not in TRACERS}


def _nyx(ds: Dataset, record: Record, a: float) -> Record:
    from unyt import Mpc, Msun, km

    sizes = (1 * Mpc).to_value("cm"), (1 * Msun).to_value("g"), (1 * km).to_value("cm")
    units = comoving_units(*sizes, a)
    record = replace(
        record,
        units=Known(units, "Nyx's, and comoving_a"),
        background_density=Unknown("it does not record its cosmology"),
        speed=sizes[2],
        particle_velocity="particle_{}vel",
    )
    entries = _entries(ds)
    if "h (comoving)" in entries:
        omega, h = (float(entries[f"{name} (comoving)"]) for name in ("Omega_m", "h"))
        mean = cosmic_mean(omega, 100 * h, physical_G(ds, units))
        record = replace(record, background_density=mean)
    if ds.parameters.get("nyx.do_hydro") == 0:
        record = replace(record, density=Known(None, "nyx.do_hydro"))
    if ds.parameters.get("nyx.do_dm_particles") and "DM" not in record.particle_types:
        reason = "the run has dark matter, and the plotfile has no folder DM"
        record = replace(record, unread_particles=Unknown(reason))
    return with_physical_G(ds, record, "Nyx's units are fixed")


def _quokka(ds: Dataset, record: Record) -> Record:
    types = dict(record.particle_types)
    for kind in QUOKKA_BODIES & types.keys():
        reader, mass = types[kind]
        if mass is None and (kind, "particle_real_comp0") in reader.field_list:
            types[kind] = ParticleType(reader, "particle_real_comp0")
    record = replace(_gas(ds, record, QUOKKA_GAS[1]), particle_types=types)

    entries = _entries(ds)
    G, *units = (
        float(entries.get(name, "nan").replace(".nan", "nan"))
        for name in ("G", "unit_length", "unit_mass", "unit_time")
    )
    if not math.isnan(sum(units)):
        record = replace(record, units=Known(Units(*units), "metadata.yaml"))
        record = with_physical_G(ds, record, "the file records its units")
    return record if math.isnan(G) else replace(record, G=Known(G, "metadata.yaml"))


def plotfile(ds: Dataset, record: Record) -> Record:
    """Nyx and Quokka are known by their contents, whichever class yt has chosen."""
    record = replace(_faces(ds, record), particle_types=_particle_types(ds))
    scale_factor = Path(ds.output_dir, "comoving_a")
    if scale_factor.exists():
        return _nyx(ds, record, float(scale_factor.read_text()))
    if QUOKKA_GAS in ds.field_list or Path(ds.output_dir, "metadata.yaml").exists():
        return _quokka(ds, record)
    return record


def castro(ds: Dataset, record: Record) -> Record:
    record = with_physical_G(ds, record, "Castro works in cgs")
    given, path = ds.parameters, Path(ds.output_dir, "point_mass")
    mass = 0.0
    if (
        path.exists()
    ):  # it grows by accretion, and the parameter is only its first value
        mass = float(path.read_text())
    elif given.get("castro.use_point_mass") in TRUE:
        mass = float(given["castro.point_mass"])
    if mass == 0:
        return record
    centre = _entries(ds).get("center")
    if centre is None:
        reason = "job_info does not say where the point mass lies"
        return replace(record, unread_particles=Unknown(reason))
    position = np.array(centre.replace(",", " ").split(), float)
    if given.get("castro.point_mass_offset_is_true") in TRUE:
        position[2] -= given["castro.point_mass_location_offset"]
    return replace(record, point_masses={"point_mass": PointMass(mass, position)})


def maestro(ds: Dataset, record: Record) -> Record:
    record = with_physical_G(ds, _gas(ds, record, "rho"), "MAESTRO works in cgs")
    if "bcx_lo" not in ds.parameters:
        return record
    names = [f"bc{axis}_{end}" for axis in "xyz" for end in ("lo", "hi")]
    boundaries = [ds.parameters.get(name) for name in names]
    faces = faces_from("bcx_lo to bcz_hi", boundaries, OLD_MAESTRO_FACES)
    return replace(record, faces=faces)
