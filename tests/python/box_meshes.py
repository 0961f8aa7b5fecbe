"""Meshes of unequal, unaligned boxes. Triples are x, y, z, and a box's cells z, y, x."""

from dataclasses import dataclass, replace
from itertools import pairwise, product

import numpy as np
import poisson_gravity as pg


def cut(first, end, *planes):
    """The boxes into which planes across x, y and z cut a region."""
    edges = [[low, *at, high] for low, at, high in zip(first, planes, end)]
    spans = product(*map(pairwise, edges))
    return np.array(list(spans)).swapaxes(1, 2)


@dataclass(frozen=True)
class BoxMesh:
    root: tuple
    levels: list
    ratios: tuple = (2, 2)
    widths: tuple = (1 / 16,) * 3
    origin: tuple = (-0.5, 0.25, 3)

    def plan(self, faces="open", **settings):
        return pg.HierarchyPlan(
            self.root,
            self.levels,
            self.widths,
            faces,
            ratios=self.ratios,
            origin=self.origin,
            **settings,
        )

    def finer(self, times):
        return replace(
            self,
            root=times * np.array(self.root),
            levels=[times * np.array(level) for level in self.levels],
            widths=np.divide(self.widths, times),
        )

    def boxes(self):
        """Each one's refinement from the root, first cell and end."""
        refinements = np.cumprod([1, *self.ratios])
        return [
            (refinement, *np.array(box))
            for refinement, level in zip(refinements, self.levels)
            for box in level
        ]

    def cell_widths(self):
        return [np.divide(self.widths, box[0]) for box in self.boxes()]

    def centres(self, ghost=0):
        """For each box, in the shape (3, z, y, x)."""
        found = []
        for (_, first, end), widths in zip(self.boxes(), self.cell_widths()):
            cells = np.indices((end - first + 2 * ghost)[::-1])[::-1].T + first - ghost
            found.append(((cells + 0.5) * widths + self.origin).T)
        return found

    def leaves(self):
        """For each box, whether no finer one covers a cell."""
        masks = []
        for refinement, first, end in self.boxes():
            masks.append(np.ones((end - first)[::-1], bool))
            for finer, *span in self.boxes():
                if finer > refinement:
                    low, high = (np.array(span) * refinement // finer - first).clip(0)
                    masks[-1].T[tuple(map(slice, low, high))] = False
        return masks

    def on_leaves(self, field):
        leaves = zip(field, self.leaves(), strict=True)
        return np.concatenate([np.asarray(box)[..., mask] for box, mask in leaves], -1)

    def laplacian(self, face_gradient):
        """What flows out of each cell, over its volume."""
        return [
            sum(np.diff(box[axis], axis=2 - axis) / widths[axis] for axis in range(3))
            for box, widths in zip(face_gradient, self.cell_widths(), strict=True)
        ]

    def rough(self, seed=0):
        random = np.random.default_rng(seed).random
        return [1 + random((end - first)[::-1]) for _, first, end in self.boxes()]


ROOT = cut((0, 0, 0), (16, 16, 16), [5], [], [3, 11])
NESTED = BoxMesh(
    (16, 16, 16),
    [
        ROOT,
        cut((6, 8, 4), (24, 22, 26), [13], [], [9]),
        cut((20, 22, 18), (38, 36, 44), [], [27], []),
    ],
)
BY_FOUR = BoxMesh(
    (16, 16, 16), [ROOT, cut((16, 20, 12), (44, 40, 48), [], [], [29])], (4,)
)
LEAVES = BoxMesh(
    (16, 8, 8),
    [
        [[(0, 0, 0), (13, 8, 8)], [(13, 0, 0), (16, 5, 8)]],
        [[(26, 10, 0), (32, 16, 14)]],
        [[(104, 40, 56), (128, 64, 64)]],
    ],
    (2, 4),
)
UNEQUAL = replace(NESTED, widths=(1 / 16, 3 / 32, 1 / 14))
ODD = BoxMesh(
    (18, 13, 15),
    [cut((0, 0, 0), (18, 13, 15), [7], [], []), [[(20, 0, 16), (48, 36, 44)]]],
    (4,),
)
MESHES = {
    "nested": NESTED,
    "by four": BY_FOUR,
    "leaves": LEAVES,
    "unequal widths": UNEQUAL,
    "odd root": ODD,
}


def flat(field):
    return np.concatenate([np.ravel(box) for box in field])


def assert_equal(found, expected):
    assert [np.shape(box) for box in found] == [np.shape(box) for box in expected]
    assert flat(found).tobytes() == flat(expected).tobytes()
