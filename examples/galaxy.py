"""A made-up galaxy for docs/gallery.md: a disc of gas with clouds, a bulge and a halo."""

from typing import Any

import numpy as np
import yt
from numpy.typing import NDArray

Values = NDArray[np.float64]

# Each has x and y in kpc, its peak in solar masses per pc³, and its gas's dispersion in km/s.
CLOUDS = [
    (2.5, 1, 6, 10),
    (-1.5, 3, 4, 70),
    (-3, -1.5, 8, 15),
    (1, -3, 3, 8),
    (3.5, -2, 3, 60),
]


def gas(level: int, half_width: float, random: np.random.Generator) -> dict[Any, Any]:
    x, y, z = half_width * (np.indices((64, 64, 64)) - 31.5) / 32
    density = 0.5 * np.exp(-np.hypot(x, y) / 2.5 - (z / 0.6) ** 2)
    dispersion = np.zeros_like(x)
    for at_x, at_y, peak, speed in CLOUDS:
        shape = np.exp(-((x - at_x) ** 2 + (y - at_y) ** 2 + z**2) / 0.4**2)
        density += peak * shape
        dispersion += speed * (shape > 0.01)
    return {
        "level": level,
        "dimensions": density.shape,
        "left_edge": [-half_width] * 3,
        "right_edge": [half_width] * 3,
        "density": (density, "Msun/pc**3"),
        **{
            f"velocity_{axis}": (random.normal(0, dispersion), "km/s") for axis in "xyz"
        },
    }


def hernquist(
    kind: str, mass: float, scale: float, random: np.random.Generator
) -> dict[Any, Values]:
    """Of particles at rest, within 20 kpc."""
    root = np.sqrt(random.random(50_000)) * 20 / (20 + scale)
    directions = random.normal(size=(3, len(root)))
    position = (
        directions * scale * root / (1 - root) / np.linalg.norm(directions, axis=0)
    )
    fields = {
        (kind, f"particle_position_{axis}"): each for axis, each in zip("xyz", position)
    }
    fields |= {(kind, f"particle_velocity_{axis}"): 0 * root for axis in "xyz"}
    return fields | {(kind, "particle_mass"): np.full(len(root), mass / len(root))}


def load() -> Any:
    random = np.random.default_rng(1)
    particles = hernquist("bulge", 8e9, 0.7, random) | hernquist(
        "halo", 1.5e11, 15, random
    )
    return yt.load_amr_grids(
        [gas(0, 20, random) | particles, gas(1, 10, random), gas(2, 5, random)],
        [64, 64, 64],
        bbox=np.array([[-20.0, 20.0]] * 3),
        length_unit="kpc",
        mass_unit="Msun",
        periodicity=(False, False, False),
    )
