"""RAMSES."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._types import Integers
from .._units import G_IN_CGS, Dataset, numbers_in
from .record import Known, Masses, Record, periodic_or_open

CLOUD_FAMILY = 3  # those of tracers are 0 or less


def _sink_of_each_particle(data: Any) -> Integers:
    """The id of the sink whose cloud it belongs to, and 0 or less for others."""
    sinks: Integers = -data["io", "particle_identity"].d.astype(np.int64)
    if ("io", "particle_family") in data.ds.field_list:
        sinks[data["io", "particle_family"].d != CLOUD_FAMILY] = 0
    return sinks


def _spread_sinks(data: Any, masses: Masses, kind: str) -> Masses:
    """Moves the chosen sinks' mass into their clouds. A sink without one stays a point."""
    # yt joins the binary lists of a run's processes, each of which has every sink.
    ids, first = np.unique(data[kind, "particle_identifier"].d, return_index=True)
    points = np.zeros_like(masses[kind])
    points[first] = masses[kind][first]
    if ("io", "particle_identity") not in data.ds.field_list:
        return masses | {kind: points}

    owners = _sink_of_each_particle(data)
    clouds = np.flatnonzero(np.isin(owners, ids[points[first] != 0]))
    sinks = first[np.searchsorted(ids, owners[clouds])]
    # The cloud of a sink that RAMSES leaves out of its Poisson solve has no mass.
    weights = data["io", "particle_mass"].d[clouds]
    weights = np.where(np.bincount(sinks, weights)[sinks] > 0, weights, 1.0)
    others = masses.get("io", np.zeros(len(owners))).copy()
    others[clouds] = points[sinks] * weights / np.bincount(sinks, weights)[sinks]
    points[sinks] = 0
    return masses | {"io": others, kind: points}


def _gravitating(data: Any, masses: Masses) -> Masses:
    masses = dict(masses)
    if "io" in masses and ("io", "particle_family") in data.ds.field_list:
        masses["io"] = np.where(data["io", "particle_family"].d > 0, masses["io"], 0)
    if "sink_csv" in masses:  # the binary list has the same sinks
        masses.pop("sink", None)
    for kind in masses.keys() & {"sink", "sink_csv"}:
        masses = _spread_sinks(data, masses, kind)
    return masses


def ramses(ds: Dataset, record: Record) -> Record:
    # yt calls every box periodic. One that is not has more than one coarse cell along that axis.
    wraps = [cells == 1 for cells in ds.index.domains[0].amr_header["nx"]]
    faces = periodic_or_open("the boundary regions", wraps)
    record = replace(record, faces=faces, gravitating=_gravitating)
    if ds.cosmological_simulation or "gravity" not in dict(ds.field_list):
        return record
    G = 1 / (ds.density_unit * ds.time_unit**2)
    in_code_units = float(numbers_in(ds, G, G_IN_CGS, record.units.value.G))
    return replace(record, G=Known(in_code_units, "1 in the units of RAMSES"))
