"""Reads the leaves of a yt dataset, in its code units."""

from collections import defaultdict
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from ._codes.record import FieldName
from ._types import Integers, Values
from ._units import DENSITY_UNITS, Dataset, stored_values

# Of a cell's width. Some codes store the edges of their grids in single precision.
SLACK = 0.01


@dataclass(frozen=True)
class Leaves:
    """They tile a box whose low corner is the origin. Level 0 is that of the coarsest."""

    box_cells: Integers  # on level 0
    cell_size: Values  # likewise, along each axis
    cells: list[Integers]  # (3, n) for each level
    density: list[Values]


def refusal(ds: Dataset, reason: str) -> ValueError:
    return ValueError(f"cannot solve for the gravity of {ds}: {reason}")


def require_mesh(ds: Dataset) -> None:
    from yt.data_objects.static_output import Dataset as YtDataset
    from yt.geometry.grid_geometry_handler import GridIndex
    from yt.geometry.oct_geometry_handler import OctreeIndex

    if not isinstance(ds, YtDataset):
        raise TypeError(
            f"ds is a {type(ds).__name__}; allowed: one dataset, as from yt.load"
        )
    if ds.dimensionality != 3:
        raise refusal(ds, f"it is {ds.dimensionality}-D; allowed: 3-D")
    if str(ds.geometry) != "cartesian":
        raise refusal(ds, f"its geometry is {ds.geometry}; allowed: cartesian")
    if not isinstance(ds.index, GridIndex | OctreeIndex):
        raise refusal(
            ds, f"its index is a {type(ds.index).__name__}; allowed: grids or an octree"
        )


def low_corner(ds: Dataset) -> Values:
    return np.asarray(ds.domain_left_edge.to_value("code_length"), float)


def root_cell_size(ds: Dataset) -> Values:
    """Along each axis. Cubes stay cubes, though their box's edges be rounded."""
    sides = np.asarray(ds.domain_width.to_value("code_length") / ds.domain_dimensions)
    return np.where(np.isclose(sides, sides[0], rtol=1e-5, atol=0), sides[0], sides)


def _locate(ds: Dataset, chunk: Any, root_size: Values) -> tuple[Integers, Integers]:
    """The levels of a chunk's cells, from that of `domain_dimensions`, and their indices there."""
    widths = chunk.fwidth.to_value("code_length").T / root_size[:, None]
    levels = np.rint(-np.log2(widths[0])).astype(np.int64)
    if (np.abs(np.ldexp(widths, levels) - 1) > SLACK).any():
        raise refusal(
            ds, "its cells are stretched, or refined by other than a power of 2"
        )
    sides = ds.domain_width.to_value("code_length") / ds.domain_dimensions
    centres = (chunk.fcoords.to_value("code_length") - low_corner(ds)) / sides
    position = np.ldexp(np.ascontiguousarray(centres.T), levels) - 0.5
    cells = np.rint(position)
    if (np.abs(position - cells) > 10 * SLACK).any():
        raise refusal(ds, "the cells of a grid do not line up with those of the root")
    return levels, cells.astype(np.int64)


def _density(ds: Dataset, chunk: Any, field: FieldName | None, count: int) -> Values:
    from unyt.exceptions import UnitConversionError

    if field is None:
        return np.zeros(count)
    try:
        density = stored_values(chunk, field, DENSITY_UNITS)
    except UnitConversionError as error:
        raise refusal(
            ds, f"density is {field!r}, which is no density: {error}"
        ) from error
    if not np.isfinite(density).all():
        raise refusal(ds, f"density is {field!r}, which is not finite everywhere")
    return density


def read_leaves(ds: Dataset, field: FieldName | None, background: float) -> Leaves:
    root_size = root_cell_size(ds)
    cells: dict[int, list[Integers]] = defaultdict(lambda: [np.empty((3, 0), np.int64)])
    density: dict[int, list[Values]] = defaultdict(lambda: [np.empty(0)])
    for chunk in ds.all_data().chunks([], "io"):
        levels, indices = _locate(ds, chunk, root_size)
        if len(levels) == 0:
            continue
        values = _density(ds, chunk, field, len(levels)) - background
        for level in range(levels.min(), levels.max() + 1):
            chosen = levels == level
            cells[level].append(indices[:, chosen])
            density[level].append(values[chosen])

    volume = sum(
        Fraction(8) ** -level * sum(map(len, density[level])) for level in density
    )
    if (share := volume / int(np.prod(ds.domain_dimensions))) != 1:
        raise refusal(
            ds, f"its leaves fill {float(share):.12g} times its box; allowed: all, once"
        )
    present = range(min(cells), max(cells) + 1)
    return Leaves(
        np.ldexp(ds.domain_dimensions, present[0]).astype(np.int64),
        root_size / 2 ** present[0],
        [np.hstack(cells[level]) for level in present],
        [np.hstack(density[level]) for level in present],
    )
