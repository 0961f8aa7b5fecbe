"""The boxes or patches of a hierarchy, and how to share them among ranks."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import host_array
from ._plain import require_plain, scalar, scalars
from ._types import Integers, Runs

MOST_RATIOS = 31


def cell_counts(root_cells: ArrayLike) -> list[int]:
    counts = host_array("root_cells", root_cells).ravel().tolist()
    if len(counts) != 3 or not all(count.is_integer() for count in counts):
        raise TypeError(f"root_cells is {root_cells!r}; allowed: three integers")
    return [int(count) for count in counts]


def ratio_list(ratios: int | Sequence[int]) -> list[int]:
    """One number, which is in no list, serves all levels."""
    values = host_array("ratios", ratios)
    if not np.isin(values, (2, 4, 8)).all():
        raise ValueError(f"ratios is {ratios!r}; allowed: 2, 4 or 8 for each level")
    count = MOST_RATIOS if values.ndim == 0 else 1
    return [int(ratio) for ratio in values.repeat(count)]


def level_arrays(levels: Iterable[ArrayLike]) -> list[Integers]:
    """Each has the shape (boxes, 2, 3) or (patches, 3)."""
    require_plain("levels", levels)
    arrays = []
    for index, level in enumerate(levels):
        cells = host_array(f"levels[{index}]", level)
        if cells.shape[1:] != (2, 3) and (
            cells.size == 0 or cells.shape[1:] in ((3, 1), (1, 3))
        ):
            cells = cells.reshape(-1, 3)
        if cells.shape[1:] not in ((3,), (2, 3)) or not np.all(cells % 1 == 0):
            raise ValueError(
                f"levels[{index}] must hold integers, in the shape (boxes, 2, 3) or (patches, 3)"
            )
        arrays.append(np.ascontiguousarray(cells, np.int64))
    return arrays


def has_boxes(levels: Iterable[Integers]) -> bool:
    return any(level.ndim == 3 for level in levels)


@dataclass(frozen=True)
class Mesh:
    """A rank's levels, as `level_arrays` gives them."""

    levels: list[Integers]
    patch_size: int

    def __len__(self) -> int:
        return sum(map(len, self.levels))

    def as_boxes(self) -> "Mesh":
        levels = [
            level if level.ndim == 3 else np.stack([level, level + self.patch_size], 1)
            for level in self.levels
        ]
        return Mesh(levels, self.patch_size)

    @cached_property
    def boxes(self) -> Integers:
        return np.concatenate(self.as_boxes().levels)

    @cached_property
    def runs(self) -> Runs:
        """Of the boxes' shapes: z, y, x."""
        if not has_boxes(self.levels):
            return [(len(self), (self.patch_size,) * 3)]
        shapes = (self.boxes[:, 1, ::-1] - self.boxes[:, 0, ::-1]).tolist()
        return [(len(list(run)), tuple(shape)) for shape, run in groupby(shapes)]


def balance_patches(
    root_cells: Sequence[int],
    levels: Sequence[ArrayLike],
    ranks: int,
    *,
    patch_size: int = 8,
    ratios: int | Sequence[int] = 2,
) -> list[NDArray[np.int32]]:
    """A rank for each box or patch of each level, which is shared evenly along a Hilbert curve.

    It takes the whole mesh, as `HierarchyPlan` describes it, and needs no MPI.
    """
    mesh = Mesh(level_arrays(levels), scalar("patch_size", patch_size))
    owners = _native.balance_patches(
        (mesh.as_boxes() if has_boxes(mesh.levels) else mesh).levels,
        root_cells=cell_counts(root_cells),
        ratios=ratio_list(ratios),
        patch_size=mesh.patch_size,
        **scalars(ranks=ranks),
    )
    return [np.array(level, np.int32) for level in owners]
