"""The cubic blocks that hold any cells of one level. Lists of cells have the shape (3, n)."""

import numpy as np

from ._types import Integers

BLOCK_BITS = 3  # as in the solver, which would add the rest of each block anyway
BLOCK_SIDE = 1 << BLOCK_BITS
BLOCK_SHAPE = (BLOCK_SIDE,) * 3
ABSENT = -1


def _without_repeats(cells: Integers) -> tuple[Integers, Integers]:
    """The coordinates of their blocks, and which each cell has. Neighbours mostly share one."""
    coords = cells >> BLOCK_BITS
    starts = np.ones(coords.shape[1], bool)
    starts[1:] = (coords[:, 1:] != coords[:, :-1]).any(axis=0)
    return coords[:, starts], starts.cumsum() - 1


def within_block(cells: Integers) -> tuple[Integers, ...]:
    """The indices z, y, x."""
    return tuple(cells[::-1] & (BLOCK_SIDE - 1))


class Blocks:
    def __init__(self, cells: Integers) -> None:
        coords, _ = _without_repeats(cells)
        # Three coordinates of a deep level do not fit into one integer, but their ranks do.
        self._known = [np.unique(along) for along in coords]
        self._keys, chosen = np.unique(self._key_of(coords), return_index=True)
        self._coords = coords[:, chosen]
        self.first_cells = self._coords << BLOCK_BITS

    def __len__(self) -> int:
        return len(self._keys)

    def _key_of(self, coords: Integers) -> Integers:
        ranks = list(map(np.searchsorted, self._known, coords))
        counts = list(map(len, self._known))
        return np.asarray(np.ravel_multi_index(ranks, counts, mode="clip"))

    def find(self, cells: Integers) -> Integers:
        """The block of each cell, or ABSENT."""
        coords, repeats = _without_repeats(cells)
        found = np.searchsorted(self._keys, self._key_of(coords)).clip(0, len(self) - 1)
        present = (self._coords[:, found] == coords).all(axis=0)
        return np.take(np.where(present, found, ABSENT), repeats)
