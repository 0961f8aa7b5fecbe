"""Covers any set of leaves with properly nested patches, and finds cells in them.

Lists of cells, places and points have the shape (3, n). A place is a patch's corner over 8.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Values = NDArray[np.float64]

PATCH_BITS = 3  # the smallest patches follow any mesh most closely
PATCH_SIDE = 1 << PATCH_BITS
PATCH_SHAPE = (PATCH_SIDE,) * 3
HALF = PATCH_SIDE // 2
ABSENT = -1
OCTANTS = np.arange(8) >> np.arange(3)[:, None] & 1  # their offsets, x fastest


def _starts_of_runs(places: Integers) -> NDArray[np.bool_]:
    starts = np.ones(places.shape[1], bool)
    starts[1:] = (places[:, 1:] != places[:, :-1]).any(axis=0)
    return starts


def _distinct(places: Integers) -> Integers:
    places = places[
        :, _starts_of_runs(places)
    ]  # neighbours in a list mostly share their patch
    places = places[:, np.lexsort(places)]
    return places[:, _starts_of_runs(places)]


def _octant_of(places: Integers) -> Integers:
    odd = places & 1
    octants: Integers = odd[0] + 2 * odd[1] + 4 * odd[2]
    return octants


def _cells_of(octant: int) -> tuple[slice, ...]:
    return tuple(slice(HALF * at, HALF * (at + 1)) for at in OCTANTS[::-1, octant])


def within_patch(cells: Integers) -> tuple[Integers, ...]:
    """The indices z, y, x."""
    return tuple(cells[::-1] & (PATCH_SIDE - 1))


class Tree:
    """The fewest patches that hold the leaves, with the box tiled on the levels 0 to `root`.

    Patches are numbered level by level. Those of the levels before `root` may reach beyond the box.
    """

    def __init__(
        self,
        cells: Integers,
        faces: Sequence[str],
        leaves: Sequence[Integers],
        root: int,
    ) -> None:
        self.cells = cells  # of the box, on level 0
        self.faces = faces
        self.periodic = np.array([face == "periodic" for face in faces[::2]])
        self.places = [self._tiling(level) for level in range(root + 1)]
        needed = np.empty((3, 0), np.int64)
        for level in range(len(leaves) - 1, root, -1):
            places = _distinct(np.hstack([leaves[level] >> PATCH_BITS, needed]))
            self.places.insert(root + 1, places)
            needed = self._touching(places, level - 1)

        self.first = np.cumsum([0] + [places.shape[1] for places in self.places])
        self.levels = len(self.places)
        self.patches = int(self.first[-1])
        # The extra row makes the children of an absent patch absent.
        self._children = np.full((self.patches + 1, 8), ABSENT)
        for level, places in enumerate(self.places[1:], start=1):
            parents = self.patch_at(level - 1, places >> 1)
            self._children[parents, _octant_of(places)] = np.arange(
                *self.first[level : level + 2]
            )

    def _extent(self, level: int) -> Integers:
        return -(-(self.cells << level) // PATCH_SIDE)

    def _tiling(self, level: int) -> Integers:
        return np.indices(tuple(self._extent(level))).reshape(3, -1)

    def _touching(self, finer: Integers, level: int) -> Integers:
        """The places of all cells of this level that touch those patches of the next."""
        corners = HALF * finer[:, :, None] + np.where(OCTANTS, HALF, -1)[:, None, :]
        places = corners.reshape(3, -1) >> PATCH_BITS
        extent = self._extent(level)[:, None]
        return np.where(
            self.periodic[:, None], places % extent, places.clip(0, extent - 1)
        )

    def patch_at(self, level: int, places: Integers) -> Integers:
        """Of places in the box; ABSENT where the level has none."""
        starts = _starts_of_runs(places)
        distinct = places[:, starts]
        patches = np.ravel_multi_index(tuple(distinct >> level), tuple(self._extent(0)))
        for remaining in reversed(range(level)):
            patches = self._children[patches, _octant_of(distinct >> remaining)]
        return np.take(patches, np.cumsum(starts) - 1)

    def finest_level_at(self, points: Values) -> Integers:
        """Of points in cells of level 0. One outside the box counts as on its face."""
        finest = self.levels - 1
        last = (self.cells[:, None] << finest) - 1
        places = np.ldexp(points, finest).clip(0, last).astype(np.int64) >> PATCH_BITS
        patches = self.patch_at(0, places >> finest)
        levels = np.zeros(points.shape[1], np.int64)
        for remaining in reversed(range(finest)):
            patches = self._children[patches, _octant_of(places >> remaining)]
            levels += patches != ABSENT
        return levels

    def filled(self, leaves: Sequence[Integers], values: Sequence[Values]) -> Values:
        """A cell that is no leaf takes the value of its parent, which conserves the integral."""
        field = np.zeros((self.patches, *PATCH_SHAPE))
        for level in range(self.levels):
            if level < len(leaves):
                patches = self.patch_at(level, leaves[level] >> PATCH_BITS)
                field[patches, *within_patch(leaves[level])] = values[level]
            for parents, (z, y, x), children in self._families(level):
                octants = field[parents, z, y, x]
                field[children] = octants.repeat(2, 1).repeat(2, 2).repeat(2, 3)
        return field

    def average_into(self, level: int, field: Values) -> None:
        """Gives a level's covered cells the means of their children. The field may be a vector."""
        for parents, (z, y, x), children in self._families(level):
            fine = field[children]
            fine = fine.reshape(*fine.shape[:-3], HALF, 2, HALF, 2, HALF, 2)
            field[parents, ..., z, y, x] = fine.mean(axis=(-5, -3, -1))

    def _families(
        self, level: int
    ) -> list[tuple[Integers, tuple[slice, ...], Integers]]:
        """For each octant: the patches that have a child there, its cells, and those children."""
        first, end = self.first[level : level + 2]
        families = []
        for octant, children in enumerate(self._children[first:end].T):
            present = np.flatnonzero(children != ABSENT)
            families.append((first + present, _cells_of(octant), children[present]))
        return families

    def from_grid(self, grid: Values) -> Values:
        """The patches of level 0, from an array with the axes x, y, z."""
        extent = self._extent(0)
        padded = np.pad(grid, [(0, gap) for gap in PATCH_SIDE * extent - self.cells])
        blocks = padded.reshape(
            [side for count in extent for side in (count, PATCH_SIDE)]
        )
        return blocks.transpose(0, 2, 4, 5, 3, 1).reshape(-1, *PATCH_SHAPE)
