"""A field on the levels of a dataset, at any point."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ._blocks import ABSENT, Blocks, within_block
from ._types import Integers, Values

POINTS_AT_ONCE = 1 << 16  # each takes about a kilobyte while it is interpolated
OCTANTS = np.arange(8) >> np.arange(3)[:, None] & 1  # their offsets, x fastest


@dataclass(frozen=True)
class Levels:
    """They are refined by 2, and each cell has its parent. Blocks may reach beyond the box."""

    root_cells: Integers
    faces: Sequence[str]
    blocks: Sequence[Blocks]

    @property
    def periodic(self) -> NDArray[np.bool_]:
        return np.array([face == "periodic" for face in self.faces[::2]])

    def finest_at(self, points: Values) -> Integers:
        """Of points in cells of level 0. One outside the box counts as on its face."""
        finest = np.zeros(points.shape[1], np.int64)
        left = np.arange(points.shape[1])
        for level in range(1, len(self.blocks)):
            last = (self.root_cells[:, None] << level) - 1
            cells = np.ldexp(points[:, left], level).clip(0, last).astype(np.int64)
            left = left[self.blocks[level].find(cells) != ABSENT]
            finest[left] = level
        return finest


@dataclass(frozen=True)
class Field:
    """Points are in cells of level 0, in the shape (3, n). Results have a row for each point."""

    levels: Levels
    values: Sequence[Values]  # [level][block, component, z, y, x]
    axes: Sequence[int | None]  # of each component, which a mirror across it turns over

    def component(self, index: int) -> "Field":
        values = [level[:, index : index + 1] for level in self.values]
        return Field(self.levels, values, self.axes[index : index + 1])

    def scale(self, factor: float) -> None:
        for level in self.values:
            level *= factor

    def at(self, points: Values) -> Values:
        """Interpolates linearly between the centres of the finest cells there."""
        periods = self.levels.root_cells[:, None]
        points = np.where(self.levels.periodic[:, None], points % periods, points)
        levels = self.levels.finest_at(points)
        result = np.empty((points.shape[1], len(self.axes)))
        for level in np.flatnonzero(np.bincount(levels)):
            chosen = np.flatnonzero(levels == level)
            for piece in np.array_split(chosen, -(-len(chosen) // POINTS_AT_ONCE)):
                result[piece] = self._interpolated(int(level), points[:, piece])
        return result

    def of_cells(self, centres: Values, levels: Integers) -> Values:
        """The stored value of each cell that the levels have, and an interpolated one for others."""
        result = np.empty((centres.shape[1], len(self.axes)))
        stored = np.zeros(centres.shape[1], bool)
        for level in range(len(self.values)):
            chosen = np.flatnonzero(levels == level)
            position = np.ldexp(centres[:, chosen], level) - 0.5
            cells = np.rint(position).astype(np.int64)
            inside = (cells >= 0) & (cells < self.levels.root_cells[:, None] << level)
            aligned = (inside & (np.abs(position - cells) < 0.01)).all(axis=0)
            chosen = chosen[aligned]
            result[chosen], stored[chosen] = self._stored(level, cells[:, aligned])
        result[~stored] = self.at(centres[:, ~stored])
        return result

    def _stored(self, level: int, cells: Integers) -> tuple[Values, NDArray[np.bool_]]:
        """The values, and where they exist."""
        blocks = self.levels.blocks[level].find(cells)
        z, y, x = within_block(cells)
        return self.values[level][blocks, :, z, y, x], blocks != ABSENT

    def _interpolated(self, level: int, points: Values) -> Values:
        count = self.levels.root_cells[:, None] << level
        # Faces without images have no cell beyond them, so the last two are extrapolated.
        images = np.isin(self.levels.faces, ("periodic", "mirror")).reshape(3, 2, 1)
        position = np.ldexp(points, level) - 0.5
        low = np.floor(position).clip(-1 * images[:, 0], count - 2 + images[:, 1])
        fraction = (position - low)[:, :, None]
        weights = np.where(OCTANTS[:, None, :], fraction, 1 - fraction).prod(axis=0)

        cells = (low.astype(np.int64)[:, :, None] + OCTANTS[:, None, :]).reshape(3, -1)
        inside = np.where(
            self.levels.periodic[:, None], cells % count, cells.clip(0, count - 1)
        )
        values, stored = self._stored(level, inside)
        if not stored.all():
            # Without nesting they may lie many levels below, and repeats would multiply on each.
            missing, repeats = np.unique(
                inside[:, ~stored], axis=1, return_inverse=True
            )
            coarser = self._interpolated(level - 1, np.ldexp(missing + 0.5, -level))
            values[~stored] = coarser[repeats.ravel()]
        for component, axis in enumerate(self.axes):
            if axis is not None and not self.levels.periodic[axis]:
                values[inside[axis] != cells[axis], component] *= -1
        result: Values = np.einsum(
            "po,poc->pc", weights, values.reshape(len(weights), 8, -1)
        )
        return result
