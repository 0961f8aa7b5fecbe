"""Gravity for the leaves of any mesh of cubic cells, by the composite solve on patches over them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Unpack

import numpy as np

from ._field import Field
from ._grid import clear_cache, solve
from ._hierarchy import HierarchyPlan
from ._tree import PATCH_SHAPE, PATCH_SIDE, Integers, Tree, Values
from ._types import Deposit, Gravity, Options


@dataclass(frozen=True)
class Leaves:
    """They tile a box whose low corner is the origin. Level 0 is that of the coarsest."""

    box_cells: Integers  # on level 0
    cell_size: float  # likewise
    cells: list[Integers]  # (3, n) for each level
    density: list[Values]


@dataclass(frozen=True)
class Particles:
    mass: Values
    position: Values  # (n, 3)
    deposit: Deposit


@dataclass(frozen=True)
class Solution:
    potential: Field
    acceleration: Field
    cell_size: float
    offset: Integers  # the cells of empty space before the box

    def in_cells(self, points: Values) -> Values:
        """From the shape (3, n), and lengths from the box's low corner."""
        return points / self.cell_size + self.offset[:, None]


def _padding(
    box_cells: Integers, faces: Sequence[str], margin: int
) -> tuple[Integers, Integers]:
    """The empty cells below and above the box. They make an open axis whole patches long."""
    is_open = np.equal(faces, "open").reshape(3, 2)
    below, above = margin * is_open.T
    missing = -(box_cells + below + above) % PATCH_SIDE
    return below + missing * (
        is_open[:, 0] & ~is_open[:, 1]
    ), above + missing * is_open[:, 1]


def _solve_uniform(
    tree: Tree, cells: Integers, leaves: Leaves, G: float, threads: int | None
) -> Gravity:
    density = np.zeros(tree.cells)
    density[tuple(cells)] = leaves.density[0]
    gravity = solve(density, leaves.cell_size, tree.faces, G, threads=threads)
    clear_cache()
    components = [tree.from_grid(component) for component in gravity.acceleration]
    return Gravity(tree.from_grid(gravity.potential), np.stack(components, axis=1))


def solve_leaves(
    leaves: Leaves,
    particles: Particles,
    faces: Sequence[str],
    G: float,
    margin: int,
    **options: Unpack[Options],
) -> Solution:
    below, above = _padding(leaves.box_cells, faces, margin)
    box_cells = below + leaves.box_cells + above
    cells = [
        each + (below[:, None] << level) for level, each in enumerate(leaves.cells)
    ]
    # An axis that cannot be padded is whole patches long on a finer level, which becomes the root.
    root = next(
        level for level in range(4) if not ((box_cells << level) % PATCH_SIDE).any()
    )

    if root > 0 and len(cells) == 1 and len(particles.mass) == 0:
        tree = Tree(box_cells, faces, cells, 0)
        gravity = _solve_uniform(tree, cells[0], leaves, G, options.get("threads"))
    else:
        tree = Tree(box_cells, faces, cells, root)
        plan = HierarchyPlan(
            (box_cells << root).tolist(),
            [PATCH_SIDE * places.T for places in tree.places[root:]],
            leaves.cell_size / 2**root,
            faces,
            patch_size=PATCH_SIDE,
            max_particles=len(particles.mass),
            deposit=particles.deposit,
            **options,
        )
        gravity = Gravity(
            np.zeros((tree.patches, *PATCH_SHAPE)),
            np.zeros((tree.patches, 3, *PATCH_SHAPE)),
        )
        solved = slice(tree.first[root], None)
        plan.solve(
            tree.filled(cells, leaves.density)[solved],
            G,
            particle_mass=particles.mass,
            particle_position=particles.position + below * leaves.cell_size,
            out=Gravity(gravity.potential[solved], gravity.acceleration[solved]),
        )
        for level in reversed(range(root)):
            tree.average_into(level, gravity.potential)
            tree.average_into(level, gravity.acceleration)

    return Solution(
        Field(tree, gravity.potential[:, None], [None]),
        Field(tree, gravity.acceleration, range(3)),
        leaves.cell_size,
        below,
    )
