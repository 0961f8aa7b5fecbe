"""RAMSES."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .._types import Integers
from .._units import G_IN_CGS, Dataset, numbers_in
from .record import Known, Masses, Record, periodic_or_open

SINKS = {"sink", "sink_csv"}
CLOUD_FAMILY = 3  # those of tracers are 0 or less


def _has_identities(data: Any) -> bool:
    return ("io", "particle_identity") in data.ds.field_list


def _sink_of_each_particle(data: Any) -> Integers:
    """The id of the sink whose cloud it belongs to, and 0 or less for others."""
    sinks: Integers = -data["io", "particle_identity"].d.astype(np.int64)
    if ("io", "particle_family") in data.ds.field_list:
        sinks[data["io", "particle_family"].d != CLOUD_FAMILY] = 0
    return sinks


def _clouds(data: Any, masses: Masses, kind: str) -> tuple[Integers, Integers]:
    """The particles in the clouds of the chosen sinks, and the sink of each."""
    if not _has_identities(data):
        return np.empty(0, np.int64), np.empty(0, np.int64)
    chosen = np.flatnonzero(masses[kind])
    ids = data[kind, "particle_identifier"].d[chosen]
    owners, order = _sink_of_each_particle(data), np.argsort(ids)
    clouds = np.flatnonzero(np.isin(owners, ids))
    return clouds, chosen[order[np.searchsorted(ids, owners[clouds], sorter=order)]]


def _gravitating(data: Any, masses: Masses, kinds: Sequence[str]) -> Masses:
    """A sink counts once, as a point. If the dataset lists it, its cloud is no part of "io"."""
    masses = dict(masses)
    if "io" in kinds and SINKS & set(data.ds.particle_types) and _has_identities(data):
        masses["io"] = np.where(_sink_of_each_particle(data) > 0, 0, masses["io"])
    if "io" in masses and ("io", "particle_family") in data.ds.field_list:
        masses["io"] = np.where(data["io", "particle_family"].d > 0, masses["io"], 0)
    if "sink_csv" in masses:  # the binary list has the same sinks
        masses.pop("sink", None)
    for kind in masses.keys() & SINKS:
        # yt joins the binary lists of a run's processes, each of which has every sink.
        _, first = np.unique(data[kind, "particle_identifier"].d, return_index=True)
        points = np.zeros_like(masses[kind])
        points[first] = masses[kind][first]
        masses[kind] = points
        if "io" in masses:
            masses["io"] = masses["io"].copy()
            masses["io"][_clouds(data, masses, kind)[0]] = 0
    return masses


def _spread_sinks(data: Any, masses: Masses) -> Masses:
    """Moves the sinks' mass into their clouds. A sink without one stays a point."""
    for kind in masses.keys() & SINKS:
        clouds, sinks = _clouds(data, masses, kind)
        if not len(clouds):
            continue
        stored = data["io", "particle_mass"].d
        # The cloud of a sink that RAMSES leaves out of its Poisson solve has no mass.
        weights = np.where(
            np.bincount(sinks, stored[clouds])[sinks] > 0, stored[clouds], 1.0
        )
        points, others = masses[kind].copy(), masses.get("io", 0 * stored).copy()
        others[clouds] = points[sinks] * weights / np.bincount(sinks, weights)[sinks]
        points[sinks] = 0
        masses = masses | {"io": others, kind: points}
    return masses


def _with_softening(ds: Dataset, record: Record) -> Record:
    path = Path(ds.parameter_filename).with_name("namelist.txt")
    if "io" not in record.particle_types or not path.exists():
        return record
    settings = re.sub("!.*", "", path.read_text("latin-1"))
    levels = re.findall(r"\bcic_levelmax\s*=\s*(\d+)", settings, re.IGNORECASE)
    if not levels or int(levels[-1]) == 0:
        return record
    width = float(ds.domain_width[0].to_value("code_length")) / 2 ** int(levels[-1])
    kind = "DM" if ds.known_filters.get("DM") else "io"
    return replace(record, softening=Known({kind: width}, "cic_levelmax"))


def ramses(ds: Dataset, record: Record) -> Record:
    # yt calls every box periodic. One that is not has more than one coarse cell along that axis.
    wraps = [cells == 1 for cells in ds.index.domains[0].amr_header["nx"]]
    faces = periodic_or_open("the boundary regions", wraps)
    record = replace(record, faces=faces, gravitating=_gravitating)
    if record.particle_types.keys() & SINKS:
        record = replace(record, spreading=_spread_sinks)
    record = _with_softening(ds, record)
    if ds.cosmological_simulation or "gravity" not in dict(ds.field_list):
        return record
    G = 1 / (ds.density_unit * ds.time_unit**2)
    in_code_units = float(numbers_in(ds, G, G_IN_CGS, record.units.value.G))
    return replace(record, G=Known(in_code_units, "1 in the units of RAMSES"))
