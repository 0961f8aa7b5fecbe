"""Reads the leaves of a yt dataset, in its code units.

Levels count in ratios of 2 from that of `domain_dimensions`, and cells from the box's low corner.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from . import _native
from ._codes.record import FieldName
from ._datasets import (
    SLACK,
    DataObject,
    box_size,
    has_grids,
    has_mesh,
    low_corner,
    refusal,
)
from ._progress import with_progress
from ._types import Integers, Values
from ._units import DENSITY_UNITS, SPEED_UNITS, Dataset, stored_values


@dataclass(frozen=True)
class Cells:
    """Leaves in any order. `root` is the level that is the first of the blocks."""

    levels: Integers
    indices: Integers  # (n, 3)
    density: Values

    @property
    def coarsest(self) -> int:
        return int(self.levels.min())

    def counts(self) -> Iterable[tuple[int, int]]:
        return enumerate(
            np.bincount(self.levels - self.coarsest).tolist(), self.coarsest
        )

    def cover(self, blocks: _native.Blocks, root: int) -> None:
        blocks.cover_cells(self.levels - root, self.indices)

    def put(self, blocks: _native.Blocks, root: int, field: Values) -> None:
        numbers = np.empty_like(self.levels)
        blocks.find(self.levels - root, self.indices, numbers)
        field.reshape(-1)[numbers] = self.density

    def moved(self, root_cells: Integers, root: int) -> "Cells":
        """By so many cells of the level `root`, for all or for each."""
        return replace(
            self, indices=self.indices + (root_cells << (self.levels - root)[:, None])
        )


@dataclass(frozen=True)
class Grid:
    """The same of a grid, which is far quicker."""

    coarsest: int  # and only level
    first: Integers
    density: Values  # [x, y, z], and NaN where a cell is no leaf
    leaves: int

    def counts(self) -> Iterable[tuple[int, int]]:
        return [(self.coarsest, self.leaves)]

    def cover(self, blocks: _native.Blocks, root: int) -> None:
        end = self.first + self.density.shape
        blocks.cover_box(self.coarsest - root, self.first.tolist(), end.tolist())

    def put(self, blocks: _native.Blocks, root: int, field: Values) -> None:
        blocks.put(field, self.coarsest - root, self.first.tolist(), self.density)


def _locate(ds: Dataset, corners: Values, widths: Values) -> tuple[Integers, Integers]:
    """The level and the index of cells, from their low corners."""
    sides = box_size(ds) / ds.domain_dimensions
    per_root = sides / widths
    levels = np.rint(np.log2(per_root[:, 0])).astype(np.int64)
    exact = np.exp2(levels)[:, None]
    if np.abs(per_root / exact - 1).max() > SLACK:
        raise refusal(
            ds, "its cells are stretched, or refined by other than a power of 2"
        )
    position = (corners - low_corner(ds)) / sides * exact
    cells = np.rint(position)
    if np.abs(position - cells).max() > 10 * SLACK:
        raise refusal(ds, "the cells of a grid do not line up with those of the root")
    return levels, np.ascontiguousarray(cells, np.int64)


def read_density(data: DataObject, field: FieldName | None) -> Values:
    from unyt.exceptions import UnitConversionError

    if field is None:
        return np.zeros(data["index", "ones"].size)
    try:
        density = stored_values(data, field, DENSITY_UNITS).ravel()
    except UnitConversionError as error:
        raise refusal(
            data.ds, f"density is {field!r}, which is no density: {error}"
        ) from error
    if not np.isfinite(density).all():
        raise refusal(data.ds, f"density is {field!r}, which is not finite everywhere")
    return density


def specific_thermal_energy(data: DataObject, kind: str) -> Values:
    """The thermal energy for each unit of mass. Where yt lacks it, it is that of an ideal gas."""
    ds, units = data.ds, f"({SPEED_UNITS})**2"
    stored, pressure = (kind, "specific_thermal_energy"), (kind, "pressure")
    gamma = getattr(ds, "gamma", 1)
    if stored in ds.field_info or pressure not in ds.field_info or gamma <= 1:
        return stored_values(data, stored, units).ravel()
    energy = stored_values(data, pressure, f"{DENSITY_UNITS}*{units}") / (gamma - 1)
    return (energy / stored_values(data, (kind, "density"), DENSITY_UNITS)).ravel()


def cell_geometry(data: DataObject) -> tuple[Values, Values]:
    """The centres and the widths, each of the shape (n, 3)."""
    names = [("index", f"{prefix}{axis}") for prefix in ("", "d") for axis in "xyz"]
    data.get_data(names)  # a cut makes its selection once for all of them
    columns = [stored_values(data, name, "code_length").ravel() for name in names]
    return np.column_stack(columns[:3]), np.column_stack(columns[3:])


def _cells(
    ds: Dataset, centres: Values, widths: Values, density: Values
) -> Iterator[Cells]:
    if len(density):
        yield Cells(*_locate(ds, centres - widths / 2, widths), density)


def _grids(ds: Dataset, grids: list[Any], density: Values) -> Iterator[Grid]:
    """The density has the leaves of one after another."""
    ids = [grid.id - grid._id_offset for grid in grids]
    low, high = (
        edges[ids].to_value("code_length")
        for edges in (ds.index.grid_left_edge, ds.index.grid_right_edge)
    )
    levels, firsts = _locate(ds, low, (high - low) / ds.index.grid_dimensions[ids])
    end = 0
    for grid, level, first in zip(grids, levels.tolist(), firsts):
        is_leaf = grid.child_mask
        count = int(np.count_nonzero(is_leaf))
        values = density[end : (end := end + count)]
        if 0 < count < is_leaf.size:
            dense = np.full(is_leaf.shape, np.nan)
            dense[is_leaf] = values
            values = dense
        if count:
            yield Grid(level, first, values.reshape(is_leaf.shape), count)


def read_box(ds: Dataset, field: FieldName | None) -> list[Cells | Grid]:
    leaves: list[Cells | Grid] = []
    for chunk in with_progress(ds.all_data().chunks([], "io"), "reading the mesh"):
        density = read_density(chunk, field)
        if has_grids(ds):
            leaves += _grids(ds, list(chunk._current_chunk.objs), density)
        else:
            centres, widths = (
                each.to_value("code_length") for each in (chunk.fcoords, chunk.fwidth)
            )
            leaves += _cells(ds, centres, widths, density)

    counts = (each for piece in leaves for each in piece.counts())
    volume = sum(Fraction(8) ** -level * count for level, count in counts)
    if (share := volume / int(np.prod(ds.domain_dimensions))) != 1:
        raise refusal(
            ds, f"its leaves fill {float(share):.12g} times its box; allowed: all, once"
        )
    return leaves


def read_volume(data: DataObject, field: FieldName | None) -> Cells | None:
    if not has_mesh(data.ds):
        return None
    density = read_density(data, field)
    return next(_cells(data.ds, *cell_geometry(data), density), None)
