"""Cholla. yt reads neither its particles nor its cosmology."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from .._units import DENSITY_UNITS, Dataset, physical_G
from .general import GAS_DENSITY, with_physical_G
from .record import (
    Known,
    Record,
    Unknown,
    comoving_units,
    cosmic_mean,
    periodic_or_open,
)

HUBBLE_RATE = 0.1  # in km/s for each kpc/h


def _cosmological(ds: Dataset, record: Record) -> Record:
    from unyt import Msun, km, kpc

    a, H0, omega_matter = (
        np.asarray(ds.parameters[name]).item()
        for name in ("Current_a", "H0", "Omega_M")
    )
    h = H0 / 100
    length, mass = (1 / h * kpc).to_value("cm"), (1 / h * Msun).to_value("g")
    units = comoving_units(length, mass, (1 * km).to_value("cm"), a)
    mean = cosmic_mean(omega_matter, HUBBLE_RATE, physical_G(ds, units))
    record = replace(
        record,
        units=Known(units, "Current_a and H0"),
        background_density=mean,
        speed=Unknown("yt has wrong units for a cosmological run's velocities"),
    )
    if GAS_DENSITY in ds.derived_field_list:
        gas = ds.all_data()[GAS_DENSITY].to_value(DENSITY_UNITS).mean()
        if gas < 0.99 * mean.value:  # the two would differ only by the value of G
            reason = f"the gas is {gas / mean.value:.0%} of Omega_M, and yt reads no particles"
            record = replace(record, unread_particles=Unknown(reason))
    return with_physical_G(ds, record, "the run is cosmological")


def cholla(ds: Dataset, record: Record) -> Record:
    if "periodicity" in ds.parameters:  # users add it, for yt's sake
        faces = periodic_or_open("periodicity", ds.parameters["periodicity"])
        record = replace(record, faces=faces)
    path = Path(ds.parameter_filename)
    particles = path.with_name(path.name.replace(".h5", "_particles.h5"))
    if particles != path and particles.exists():
        reason = f"yt does not read {particles.name}"
        record = replace(record, unread_particles=Unknown(reason))
    return _cosmological(ds, record) if "Current_a" in ds.parameters else record
