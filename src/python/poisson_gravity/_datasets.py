"""The kinds of yt datasets and data objects that can be served, and their geometry in code units."""

from typing import Any

import numpy as np

from ._types import Values
from ._units import Dataset

DataObject = Any  # yt's, such as a sphere

# Of a cell's width. Some codes store the edges of their grids in single precision.
SLACK = 0.01


def refusal(ds: Dataset, reason: str) -> ValueError:
    return ValueError(f"cannot solve for the gravity of {ds}: {reason}")


def has_grids(ds: Dataset) -> bool:
    from yt.geometry.grid_geometry_handler import GridIndex

    return isinstance(ds.index, GridIndex)


def has_mesh(ds: Dataset) -> bool:
    from yt.geometry.oct_geometry_handler import OctreeIndex

    return has_grids(ds) or isinstance(ds.index, OctreeIndex)


def sph_types(ds: Dataset) -> list[str]:
    """The types of particles that yt calls the gas."""
    return [
        kind for kind in getattr(ds, "_sph_ptypes", ()) if kind in ds.particle_types_raw
    ]


def require_served(ds: Dataset) -> None:
    from yt.data_objects.static_output import Dataset as YtDataset
    from yt.geometry.particle_geometry_handler import ParticleIndex

    if not isinstance(ds, YtDataset):
        raise TypeError(
            f"ds is a {type(ds).__name__}; allowed: one dataset, as from yt.load"
        )
    if ds.dimensionality != 3:
        raise refusal(ds, f"it is {ds.dimensionality}-D; allowed: 3-D")
    if str(ds.geometry) != "cartesian":
        raise refusal(ds, f"its geometry is {ds.geometry}; allowed: cartesian")
    if not has_mesh(ds) and not isinstance(ds.index, ParticleIndex):
        kind = type(ds.index).__name__
        raise refusal(
            ds, f"its index is a {kind}; allowed: grids, an octree or particles"
        )


def volume_of(name: str, given: Any) -> DataObject:
    """A clump's data object, or the given one."""
    from yt.data_objects.level_sets.api import Clump
    from yt.data_objects.selection_objects.data_selection_objects import (
        YTSelectionContainer3D,
    )

    data = given.data if isinstance(given, Clump) else given
    if not isinstance(data, YTSelectionContainer3D) or data._type_name == "surface":
        raise TypeError(
            f"{name} is a {type(given).__name__}; "
            "allowed: a volume of yt's, such as a sphere, a region, a cut or a clump"
        )
    return data


def low_corner(ds: Dataset) -> Values:
    return np.asarray(ds.domain_left_edge.to_value("code_length"), float)


def box_size(ds: Dataset) -> Values:
    return np.asarray(ds.domain_width.to_value("code_length"), float)


def root_cell_size(ds: Dataset) -> Values:
    """Along each axis. Cubes stay cubes, though their box's edges be rounded."""
    sides = np.asarray(box_size(ds) / ds.domain_dimensions)
    return np.where(np.isclose(sides, sides[0], rtol=1e-5, atol=0), sides[0], sides)
