"""Enzo and Enzo-E."""

import math
from dataclasses import replace
from typing import Any

from .._datasets import root_cell_size
from .._units import Dataset
from .general import GAS_DENSITY, with_physical_G, without_massless_types
from .record import Known, Record, Unknown, faces_from, periodic_or_open

ENZO_GAS_FACES = {1: "open", 2: "open", 3: "periodic"}
ENZO_E_FACES = {"periodic": "periodic", "outflow": "open", "inflow": "open"}


def enzo(ds: Dataset, record: Record) -> Record:
    given = ds.parameters
    if GAS_DENSITY not in ds.derived_field_list:
        record = replace(record, density=Known(None, "the file has no gas"))
    name = "MaximumParticleRefinementLevel"
    if given.get(name, -1) >= 0:
        width = float(root_cell_size(ds)[0]) / ds.refine_by ** given[name]
        # The limit does not hold for active particles.
        kinds = {"io", "DarkMatter"} & record.particle_types.keys()
        record = replace(record, softening=Known(dict.fromkeys(kinds, width), name))
    if not given.get("SelfGravity"):
        sides = (
            given.get(f"{side}FaceBoundaryCondition", [None] * 3)
            for side in ("Left", "Right")
        )
        boundaries = [face for axis in zip(*sides) for face in axis]
        faces = faces_from("FaceBoundaryCondition", boundaries, ENZO_GAS_FACES)
        return replace(record, faces=faces)
    wraps = [given.get("TopGridGravityBoundary", 0) == 0] * 3
    record = replace(record, faces=periodic_or_open("TopGridGravityBoundary", wraps))
    if ds.cosmological_simulation:
        return record
    G = given["GravitationalConstant"] / (4 * math.pi)
    return replace(record, G=Known(G, "GravitationalConstant"))


def _enzo_e_faces(group: Any) -> Known[tuple[str, ...]] | Unknown:
    """The group is one boundary, or lists several. Each may be for one axis or one side."""
    listed = [group[name] for name in group["list"]] if "list" in group else [group]
    boundaries = []
    for axis in "xyz":
        for side in "lower", "upper":
            types = {
                each.get("type", "no type")
                for each in listed
                if each.get("axis", "all") in ("all", axis)
                and each.get("face", "all") in ("all", side)
            }
            unsettled = types - ENZO_E_FACES.keys()
            boundaries.append(min(unsettled or types, default="no type"))
    return faces_from("Boundary", boundaries, ENZO_E_FACES)


def enzo_e(ds: Dataset, record: Record) -> Record:
    given = ds.parameters
    if "Boundary" in given:
        record = replace(record, faces=_enzo_e_faces(given["Boundary"]))
    if "Particle" in given:
        record = without_massless_types(record)
    for group, name in ("Physics", "grav_const_codeU"), ("Method", "grav_const"):
        G = given.get(group, {}).get("gravity", {}).get(name)
        if G is not None:
            return replace(record, G=Known(float(G), f"{group}:gravity:{name}"))
    if "gravity" in given.get("Method", {}).get("list", ()):
        return with_physical_G(ds, record, "it is Enzo-E's default")
    return record
