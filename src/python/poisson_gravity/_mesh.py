"""The corners of a hierarchy's patches, and how to share them among ranks."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import host_array
from ._plain import require_plain, scalars


def cell_counts(root_cells: ArrayLike) -> list[int]:
    counts = host_array("root_cells", root_cells).ravel().tolist()
    if len(counts) != 3 or not all(count.is_integer() for count in counts):
        raise TypeError(f"root_cells is {root_cells!r}; allowed: three integers")
    return [int(count) for count in counts]


def corner_arrays(levels: Sequence[ArrayLike]) -> list[NDArray[np.int64]]:
    require_plain("levels", levels)
    arrays = []
    for index, level in enumerate(levels):
        corners = host_array(f"levels[{index}]", level)
        if corners.size == 0 or corners.shape[1:] in ((3, 1), (1, 3)):
            corners = corners.reshape(-1, 3)
        if corners.shape[1:] != (3,) or not np.all(corners % 1 == 0):
            raise ValueError(
                f"levels[{index}] must hold integers, in the shape (patches, 3)"
            )
        arrays.append(np.ascontiguousarray(corners, np.int64))
    return arrays


def balance_patches(
    root_cells: Sequence[int],
    levels: Sequence[ArrayLike],
    ranks: int,
    *,
    patch_size: int = 8,
) -> list[NDArray[np.int32]]:
    """A rank for each patch of each level, which is shared evenly along a Hilbert curve.

    It takes the whole mesh, as `HierarchyPlan` describes it, and needs no MPI.
    """
    owners = _native.balance_patches(
        corner_arrays(levels),
        root_cells=cell_counts(root_cells),
        **scalars(ranks=ranks, patch_size=patch_size),
    )
    return [np.array(level, np.int32) for level in owners]
