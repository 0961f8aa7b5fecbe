"""Gravity for the leaves and particles of a dataset, by one composite solve."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Unpack

import numpy as np

from ._blocks import BLOCK_SHAPE, BLOCK_SIDE, Blocks, within_block
from ._dataset_particles import Particles
from ._datasets import Leaves
from ._field import Field, Levels
from ._hierarchy import HierarchyPlan
from ._types import Discretisation, Gravity, Integers, Options, Values


@dataclass(frozen=True)
class Solution:
    potential: Field
    acceleration: Field
    cell_size: Values  # along each axis, on level 0

    def in_cells(self, points: Values) -> Values:
        """From the shape (3, n), and lengths from the box's low corner."""
        return points / self.cell_size[:, None]


def _blocks_over(leaves: Sequence[Integers], root_cells: Integers) -> list[Blocks]:
    """Covered cells have blocks too, since yt's grids and interpolation need their values."""
    levels: list[Blocks] = []
    for cells in leaves[:0:-1]:
        parents = [finer.first_cells >> 1 for finer in levels[-1:]]
        levels.append(Blocks(np.hstack([cells, *parents])))
    tiling = np.indices(tuple(-(-root_cells // BLOCK_SIDE))).reshape(3, -1)
    return [Blocks(BLOCK_SIDE * tiling), *levels[::-1]]


def _densities(
    levels: Sequence[Blocks], leaves: Sequence[Integers], values: Sequence[Values]
) -> list[Values]:
    """A cell that is no leaf takes its parent's, which conserves the mass."""
    half = BLOCK_SIDE // 2
    fields = [np.zeros((len(levels[0]), *BLOCK_SHAPE))]
    for level, blocks in enumerate(levels):
        if level > 0:
            corners = blocks.first_cells >> 1
            z, y, x = (at // half for at in within_block(corners))
            octants = fields[-1].reshape(-1, *(2, half) * 3)
            coarse = octants[levels[level - 1].find(corners), z, :, y, :, x, :]
            fields.append(coarse.repeat(2, 1).repeat(2, 2).repeat(2, 3))
        cells = leaves[level]
        fields[-1][blocks.find(cells), *within_block(cells)] = values[level]
    return fields


def _boxes(blocks: Blocks, domain_cells: Integers) -> Integers:
    first = blocks.first_cells.T
    return np.stack([first, np.minimum(first + BLOCK_SIDE, domain_cells)], axis=1)


def solve_leaves(
    leaves: Leaves,
    particles: Particles,
    faces: Sequence[str],
    G: float,
    discretisation: Discretisation,
    **options: Unpack[Options],
) -> Solution:
    root_cells = leaves.box_cells
    blocks = _blocks_over(leaves.cells, root_cells)
    plan = HierarchyPlan(
        root_cells.tolist(),
        [_boxes(each, root_cells << level) for level, each in enumerate(blocks)],
        leaves.cell_size.tolist(),
        faces,
        discretisation=discretisation,
        max_particles=len(particles.mass),
        deposit=particles.deposit,
        **options,
    )

    def in_boxes(field: Sequence[Values]) -> list[Values]:
        cubes = (cube for level in field for cube in level)
        return [cube[..., :z, :y, :x] for cube, (z, y, x) in zip(cubes, plan.shapes)]

    potential = [np.zeros((len(each), *BLOCK_SHAPE)) for each in blocks]
    acceleration = [np.zeros((len(each), 3, *BLOCK_SHAPE)) for each in blocks]
    plan.solve(
        in_boxes(_densities(blocks, leaves.cells, leaves.density)),
        G,
        particle_mass=particles.mass,
        particle_position=particles.position,
        out=Gravity(in_boxes(potential), in_boxes(acceleration)),
    )
    levels = Levels(root_cells, faces, blocks)
    return Solution(
        Field(levels, [each[:, None] for each in potential], [None]),
        Field(levels, acceleration, range(3)),
        leaves.cell_size,
    )
