"""The potential on dirichlet faces, from a function of the position."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ._arrays import host_array
from ._mesh import Mesh
from ._types import Array, Integers, Values

WallFunction = Callable[[Values, Values, Values], Array]


@dataclass(frozen=True)
class Domain:
    """What a regrid keeps. Triples are in the order x, y, z."""

    root_cells: Sequence[int]
    root_cell_size: Sequence[float]
    origin: Sequence[float]
    ratios: Sequence[int]
    faces: Sequence[str]

    @property
    def wraps(self) -> list[bool]:
        return [face == "periodic" for face in self.faces[::2]]

    @property
    def size(self) -> Values:
        return np.multiply(self.root_cells, self.root_cell_size)

    @property
    def period(self) -> Values:
        """0 along an axis that has none."""
        return self.size * self.wraps

    def refinements(self, mesh: Mesh) -> Integers:
        """From the root to each box."""
        count = len(mesh.levels)
        of_levels = np.cumprod([1, *self.ratios, *[2] * count][:count])
        return of_levels.repeat([len(level) for level in mesh.levels])


def _counted_through(sizes: Integers) -> tuple[Integers, Integers]:
    """For each cell of boxes of these sizes (n, 3): its box, and its place there, x fastest."""
    counts = sizes.prod(axis=1)
    box = np.arange(len(sizes)).repeat(counts)
    rest, x = np.divmod(
        np.arange(len(box)) - (counts.cumsum() - counts)[box], sizes[box, 0]
    )
    z, y = np.divmod(rest, sizes[box, 1])
    return box, np.column_stack([x, y, z])


def wall_ghosts(domain: Domain, mesh: Mesh, function: WallFunction) -> Values:
    """The boxes one after another, each with a ghost layer. Beyond a wall, it has that wall's values."""
    first, end = mesh.boxes.swapaxes(0, 1)
    padded = end - first + 2
    starts = np.append(0, padded.prod(axis=1).cumsum())
    refinements = domain.refinements(mesh)
    indices, points = [], []
    for face in np.flatnonzero(np.equal(domain.faces, "dirichlet")).tolist():
        axis, side = divmod(face, 2)
        wall = side * domain.root_cells[axis] * refinements
        touching = np.flatnonzero(mesh.boxes[:, side, axis] == wall)
        layers = padded[touching] - 2
        layers[:, axis] = 1
        layer, cells = _counted_through(layers)
        box = touching[layer]

        centres = first[box] + cells + 0.5
        centres[:, axis] = wall[box]
        points.append(centres / refinements[box, None])
        cells += 1
        cells[:, axis] = side * (padded[box, axis] - 1)
        (x, y, z), (along_x, along_y, _) = cells.T, padded[box].T
        indices.append(starts[box] + x + along_x * (y + along_y * z))

    index = np.concatenate(indices)
    x, y, z = (np.concatenate(points) * domain.root_cell_size + domain.origin).T
    found = host_array("wall_values", function(x, y, z))
    if found.shape not in ((), index.shape):
        raise ValueError(
            f"wall_values gave the shape {found.shape}; allowed: that of x, {index.shape}"
        )
    values = np.zeros(starts[-1])
    values[index] = found
    return values
