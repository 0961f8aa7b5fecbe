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

    def tides(self, points):
        """As xx, xy, xz, yy, yz and zz."""
        offsets, r, s = self._offsets(points)
        mean = self._mass_within(s) / r**3
        along = (3 * mean - 4 * np.pi * self.density(points)) / r**2
        pairs = zip(*np.triu_indices(3))
        return np.array(
            [along * offsets[i] * offsets[j] - mean * (i == j) for i, j in pairs]
        )


def point_sums(mass, position, points=None):
    """The potential and the acceleration of point masses, in rows, by default on one another."""
    offsets = position - (position if points is None else points)[:, None]
    distances = np.linalg.norm(offsets, axis=2)
    inverse = np.divide(1, distances, out=0 * distances, where=distances > 0)
    return -inverse @ mass, np.einsum("pq,pqi->pi", mass * inverse**3, offsets)


def _sixfold_integral(x, y, z):
    """Its second derivatives along all three axes together give 1/r. They are 0 or more."""
    r = np.sqrt(x * x + y * y + z * z)
    total = (
        r
        * (x**4 + y**4 + z**4 - 3 * (x * x * y * y + y * y * z * z + z * z * x * x))
        / 60
    )
    for a, b, c in (x, y, z), (y, z, x), (z, x, y):
        across = np.hypot(b, c) + 1e-300
        total += a * (b * b * c * c / 4 - (b**4 + c**4) / 24) * np.arcsinh(a / across)
        total -= a**3 * b * c / 6 * np.arctan2(b * c, a * r)
    return total


def box_energy(mass, centres, widths):
    """Of uniform boxes, each pair in closed form. Rows of `widths` have three."""
    offsets = centres[:, None] - centres
    total = 0
    for signs in np.ndindex((2,) * 6):
        one, other = np.array(signs).reshape(2, 3) - 0.5
        ends = np.abs(offsets + one * widths[:, None] + other * widths)
        total += (-1) ** sum(signs) * _sixfold_integral(*np.moveaxis(ends, 2, 0))
    density = mass / widths.prod(axis=1)
    return -density @ total @ density / 2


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
