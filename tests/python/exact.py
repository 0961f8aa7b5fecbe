"""Exact solutions with G = 1, and meshes to put them on. Points have the shape (3, ...)."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Ball:
    """The density (1 - r²/R²)³, which is smooth enough for second order."""

    centre: tuple = (0.52, 0.47, 0.5)
    radius: float = 0.3

    def _offsets(self, points):
        offsets = np.moveaxis(np.moveaxis(points, 0, -1) - self.centre, -1, 0)
        r = np.linalg.norm(offsets, axis=0)
        return offsets, r, np.minimum(r / self.radius, 1)

    def _mass_within(self, s):
        shells = s**3 / 3 - 3 * s**5 / 5 + 3 * s**7 / 7 - s**9 / 9
        return 4 * np.pi * self.radius**3 * shells

    def density(self, points):
        return (1 - self._offsets(points)[2] ** 2) ** 3

    def potential(self, points):
        _, r, s = self._offsets(points)
        return -self._mass_within(s) / r - np.pi / 2 * self.radius**2 * (1 - s**2) ** 4

    def acceleration(self, points):
        offsets, r, s = self._offsets(points)
        return -self._mass_within(s) * offsets / r**3


def centres(shape, cell_size):
    return (np.indices(shape) + 0.5) * cell_size


def error(found, exact):
    """The largest, over the largest exact value. NaN passes no bound."""
    assert np.shape(found) == np.shape(exact)
    return np.abs(np.asarray(found) - exact).max() / np.abs(exact).max()


def ball_errors(ball, points, potential, acceleration):
    return np.array(
        [
            error(potential, ball.potential(points)),
            error(acceleration, ball.acceleration(points)),
        ]
    )


def assert_second_order(coarse, fine):
    """Errors at a cell width and at half of it. Second order quarters them, and first halves them."""
    assert np.all(fine < coarse / 3), (coarse, fine)
    assert np.all(fine < 0.02), fine


def corners(low, high, side=8):
    """Of the patches that fill a cube of cells."""
    count = (high - low) // side
    return low + side * np.indices((count,) * 3).reshape(3, -1).T


def patch_centres(levels, root_cell_size, side=8):
    """In the shape (3, patch, z, y, x)."""
    cells = np.indices((side,) * 3)[::-1, None] + 0.5
    return np.concatenate(
        [
            (level.T[:, :, None, None, None] + cells) * root_cell_size / 2**number
            for number, level in enumerate(levels)
        ],
        axis=1,
    )


def mode(shape, faces, widths=(1, 1, 1)):
    """An eigenvector of the seven-point Laplacian, for closed faces.

    Returns it, its eigenvalue and its central differences.
    """
    lines, slopes, eigenvalue = [], [], 0
    for cells, width, low, high in zip(shape, widths, faces[::2], faces[1::2]):
        k = np.pi / cells * (2 if low == "periodic" else 1 if low == high else 0.5)
        phase = {"periodic": 0.7, "mirror": 0, "dirichlet": -np.pi / 2}[low]
        angle = k * (np.arange(cells) + 0.5) + phase
        lines.append(np.cos(angle))
        slopes.append(-np.sin(k) * np.sin(angle) / width)
        eigenvalue += (2 * np.cos(k) - 2) / width**2

    def product(factors):
        return np.einsum("i,j,k", *factors)

    gradient = [product([*lines[:i], slopes[i], *lines[i + 1 :]]) for i in range(3)]
    return product(lines), eigenvalue, np.array(gradient)
