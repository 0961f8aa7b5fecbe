"""Values of particles, found by their positions, since yt numbers them anew in each data object."""

import numpy as np
from numpy.typing import NDArray

from ._types import Values

OBLIQUE = np.array([1, 2**0.5, np.pi])  # no two points of a lattice are level along it
ROUND_OFF = 1e-14  # of a position that yt has converted between units


class ParticleTable:
    def __init__(self, positions: Values, values: Values) -> None:
        heights = positions @ OBLIQUE
        order = np.argsort(heights)
        self._heights, self._positions, self._values = (
            each[order] for each in (heights, positions, values)
        )
        self._slack = ROUND_OFF * np.abs(positions).max(initial=0)

    def at(self, points: Values) -> tuple[Values, NDArray[np.bool_]]:
        """A row for each point, and whether a particle is there."""
        values = np.empty((len(points), self._values.shape[1]))
        found = np.zeros(len(points), bool)
        heights, slack = points @ OBLIQUE, 2 * OBLIQUE.sum() * self._slack
        left = np.argsort(heights)  # a search in order is far faster
        rows = np.searchsorted(self._heights, heights[left] - slack)
        while True:
            is_level = rows < len(self._heights)
            is_level[is_level] = (
                self._heights[rows[is_level]] <= heights[left[is_level]] + slack
            )
            left, rows = left[is_level], rows[is_level]
            if not len(left):
                return values, found
            same = (np.abs(self._positions[rows] - points[left]) <= self._slack).all(
                axis=1
            )
            values[left[same]], found[left[same]] = self._values[rows[same]], True
            left, rows = left[~same], rows[~same] + 1
