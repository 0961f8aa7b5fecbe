"""The mass of a dataset or of a part of it, on the blocks on which its gravity is solved."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._codes.record import Known, Unknown
from ._dataset_particles import Particles
from ._datasets import SLACK, box_size, low_corner, refusal, root_cell_size
from ._leaves import Cells, Grid
from ._types import Integers, Values
from ._units import Dataset
from ._walls import Domain
from ._wrapping import Wrapping, wrapping_of

BLOCK_SIDE = 8  # as in the solver, which would add the rest of each block anyway
BLOCK_SHAPE = (BLOCK_SIDE,) * 3
CROP_MARGIN = 3  # root cells, so that the potential is smooth at the faces
DEEPEST_FOR_PARTICLES = 20  # particles in one place would ask for ever more levels


@dataclass(frozen=True)
class Source:
    """A field has the shape [block, ..., z, y, x], with the blocks of one level after another."""

    domain: Domain
    blocks: _native.Blocks
    density: Values
    particles: Particles  # where the dataset has them
    positions: Values  # the same in the domain
    background: Values | float  # one density, or a field
    wrapping: Wrapping | None = None  # of a part

    @cached_property
    def contrast(self) -> Values:
        """What attracts, of the mass on the mesh."""
        return (
            self.density - self.background if np.any(self.background) else self.density
        )

    def with_particles(self, ds: Dataset, particles: Particles) -> "Source":
        """Others, which lie among its own."""
        positions = (
            _in_box(ds, particles, self.domain)
            if self.wrapping is None
            else self.wrapping.joined(particles.position)
        )
        return replace(self, particles=particles, positions=positions)

    def holds(self, points: Values) -> NDArray[np.bool_]:
        cells = (points - self.domain.origin) / self.domain.root_cell_size
        inside = (0 <= cells) & (cells <= self.domain.root_cells)
        return np.asarray((inside | self.domain.wraps).all(axis=1))

    @cached_property
    def corners(self) -> list[Integers]:
        return [BLOCK_SIDE * level for level in self.blocks.coords()]

    @property
    def is_padded(self) -> bool:
        """Whether its last blocks reach beyond the domain."""
        return any(cells % BLOCK_SIDE for cells in self.domain.root_cells)

    @property
    def period(self) -> Values:
        """Of the dataset's axes, and 0 for one that has none."""
        return self.domain.period if self.wrapping is None else self.wrapping.period

    def nearest(self, points: Values) -> Values:
        return points if self.wrapping is None else self.wrapping.nearest(points)

    def level_of(self, widths: Values) -> Integers:
        """Whose cells are nearest to these widths along x."""
        return np.rint(np.log2(self.domain.root_cell_size[0] / widths)).astype(np.int64)

    def find(self, centres: Values, widths: Values) -> Integers:
        """Where a flat field has each of these cells, or -1."""
        numbers = np.empty(len(widths), np.int64)
        self.blocks.find_centres(centres, widths, numbers)
        return numbers

    def cells_with_mass(self) -> tuple[Values, Values, Values]:
        """Their masses, their centres and their widths along x."""
        density = self.density.copy()
        self.blocks.clear_covered(density)
        block, *within = np.nonzero(density)
        levels = np.arange(len(self.corners)).repeat(list(map(len, self.corners)))[
            block
        ]
        cells = np.vstack(self.corners)[block] + np.transpose(within[::-1])
        widths = np.outer(np.exp2(-levels), self.domain.root_cell_size)
        centres = self.domain.origin + (cells + 0.5) * widths
        return density[block, *within] * widths.prod(axis=1), centres, widths[:, 0]


def _softest_level(cell_size: float, particles: Particles) -> float:
    """That of the widest clouds, or infinity."""
    softening = particles.softening.max(initial=0)
    return round(math.log2(cell_size / softening)) if softening else math.inf


def _root_blocks(domain: Domain) -> _native.Blocks:
    return _native.Blocks(
        domain.root_cells, domain.root_cell_size, domain.origin, domain.wraps
    )


def _filled(
    blocks: _native.Blocks, leaves: Sequence[Cells | Grid], root: int
) -> Values:
    for piece in leaves:
        piece.cover(blocks, root)
    blocks.nest()
    density = np.full((sum(map(len, blocks.coords())), *BLOCK_SHAPE), np.nan)
    for piece in leaves:
        piece.put(blocks, root, density)
    blocks.fill_gaps(density)
    return density


def _follow(domain: Domain, particles: Particles, positions: Values) -> _native.Blocks:
    """Refines each eighth of a block that holds many particles, unless they are softer than that."""
    # Few particles can afford more cells each.
    most = np.clip(len(positions) // 256, 1, 128)
    blocks = _root_blocks(domain)
    in_cells = (positions - domain.origin) / domain.root_cell_size
    in_cells %= domain.root_cells
    softening = particles.softening
    for level in range(1, DEEPEST_FOR_PARTICLES + 1):
        is_sharp = softening < domain.root_cell_size[0] * 2 ** (0.5 - level)
        in_cells, softening = in_cells[is_sharp], softening[is_sharp]
        corners = (in_cells * 2**level).astype(np.int64) // BLOCK_SIDE * BLOCK_SIDE
        levels, octants = np.full(len(corners), level), np.empty(len(corners), np.int64)
        blocks.find(levels - 1, corners // 2, octants)
        _, alike, counts = np.unique(octants, return_inverse=True, return_counts=True)
        crowded = counts[alike] > most
        if not crowded.any():
            break
        blocks.cover_cells(levels[crowded], corners[crowded])
        in_cells, softening = in_cells[crowded], softening[crowded]
    return blocks


def _in_box(ds: Dataset, particles: Particles, domain: Domain) -> Values:
    """One that round-off alone puts outside comes back in."""
    offsets = particles.position - domain.origin
    inside = offsets.clip(0, (1 - 1e-14) * domain.size)
    inside = np.where(domain.wraps, offsets, inside)
    slack = SLACK * np.array(domain.root_cell_size)
    if (stray := ~(np.abs(inside - offsets) <= slack).all(axis=1)).any():
        raise refusal(
            ds,
            f"{particles.kind_of(int(stray.argmax()))!r} has mass at "
            f"{particles.position[stray.argmax()]}, outside the box; "
            "give particles without it, by type or by a filter",
        )
    return np.asarray(domain.origin + inside)


def _domain(
    origin: Values, cells: Integers, cell_size: Values, faces: Sequence[str]
) -> Domain:
    return Domain(cells.tolist(), cell_size.tolist(), origin.tolist(), [], faces)


def _particle_domain(
    origin: Values, size: Values, particles: Particles, faces: Sequence[str]
) -> Domain:
    """With nearly cubic cells, about one for each particle."""
    bits = np.clip(math.ceil(math.log2(max(len(particles.mass), 1)) / 3), 5, 9)
    bits = max(0, min(bits, _softest_level(size.max(), particles)))
    cells = np.maximum(np.rint(2**bits * size / size.max()), 1).astype(np.int64)
    return _domain(origin, cells, size / cells, faces)


def whole_box(
    ds: Dataset,
    leaves: Sequence[Cells | Grid],
    particles: Particles,
    faces: Sequence[str],
    background: float,
) -> Source:
    if not leaves:
        domain = _particle_domain(low_corner(ds), box_size(ds), particles, faces)
        positions = _in_box(ds, particles, domain)
        blocks = _follow(domain, particles, positions)
        return Source(
            domain, blocks, _filled(blocks, [], 0), particles, positions, background
        )

    size = root_cell_size(ds)
    root = int(
        min(_softest_level(size[0], particles), *(each.coarsest for each in leaves))
    )
    cells = np.ldexp(ds.domain_dimensions, root)
    if (cells % 1).any():
        raise refusal(
            ds,
            f"softening is {particles.softening.max():.3g} in code lengths, and its box is no "
            "whole number of cells of that width",
        )
    domain = _domain(low_corner(ds), cells.astype(np.int64), size / 2**root, faces)
    blocks = _root_blocks(domain)
    positions = _in_box(ds, particles, domain)
    return Source(
        domain, blocks, _filled(blocks, leaves, root), particles, positions, background
    )


def cropped(
    ds: Dataset,
    cells: Cells | None,
    particles: Particles,
    faces: Known[tuple[str, ...]] | Unknown,
    background: float,
) -> Source:
    """In empty space. `faces` are the dataset's, and the background fills only its cells."""
    all_open = ["open"] * 6
    if cells is None:
        if background:
            raise refusal(
                ds, "data_source has no cells that background_density could fill"
            )
        wrapping = wrapping_of(ds, faces, particles.position, 0 * particles.position)
        positions = wrapping.joined(particles.position)
        low, high = positions.min(axis=0), positions.max(axis=0)
        side = (
            1.25 * max((high - low).max(), particles.softening.max())
            or box_size(ds).max()
        )
        domain = _particle_domain(
            (low + high - side) / 2, np.full(3, side), particles, all_open
        )
        blocks = _follow(domain, particles, positions)
        return Source(
            domain, blocks, _filled(blocks, [], 0), particles, positions, 0.0, wrapping
        )

    size, low = root_cell_size(ds), low_corner(ds)
    widths = np.outer(np.exp2(-cells.levels), size)
    centres = np.vstack([low + (cells.indices + 0.5) * widths, particles.position])
    wrapping = wrapping_of(
        ds, faces, centres, np.vstack([widths, 0 * particles.position])
    )
    periods = wrapping.periods_to_join(centres[: len(widths)])
    cells = cells.moved(
        periods * np.ldexp(ds.domain_dimensions, cells.coarsest).astype(np.int64),
        cells.coarsest,
    )
    centres = wrapping.joined(centres)

    # Scattered cells would leave a root of their own level nearly empty.
    root = int(min(_softest_level(size[0], particles), cells.coarsest))
    ends = (np.array([centres.min(axis=0), centres.max(axis=0)]) - low) / size
    while np.prod(np.ptp(ends, axis=0) * 2**root + 1) > 4 * len(centres) + 16**3:
        root -= 1
    first, last = np.floor(ends * 2**root).astype(np.int64) + [
        [-CROP_MARGIN],
        [CROP_MARGIN],
    ]
    count = (last - first) // BLOCK_SIDE * BLOCK_SIDE + BLOCK_SIDE
    domain = _domain(low + first * size / 2**root, count, size / 2**root, all_open)
    blocks = _root_blocks(domain)
    cells = cells.moved(-first, root)
    density = _filled(blocks, [cells], root)
    under: Values | float = 0.0
    if background:
        uniform = replace(cells, density=np.full(len(widths), background))
        under = _filled(blocks, [uniform], root)
    positions = centres[len(widths) :]
    return Source(domain, blocks, density, particles, positions, under, wrapping)
