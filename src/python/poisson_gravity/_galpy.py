"""A dataset's gravity as a potential of galpy's."""

from functools import cache
from typing import Any

import numpy as np

from ._analysis import TIDAL_AXES
from ._datasets import box_size, low_corner
from ._sampling import solved
from ._setup import argument
from ._solution import Solution
from ._types import Array, Values
from ._units import Dataset


class Cylindrical:
    """Lengths and speeds are in galpy's natural units, which are `length` and `speed` in code units."""

    def __init__(
        self,
        solution: Solution,
        centre: Values,
        axes: Values,
        length: float,
        speed: float,
    ) -> None:
        self._solution, self._centre, self._axes = solution, centre, axes
        self._length, self._speed = length, speed

    def at(
        self, R: Array, z: Array, phi: Array, with_tides: bool = False
    ) -> tuple[Values, ...]:
        """The potential, and its first and second derivatives along the local R, φ and z."""
        R, z, phi = np.broadcast_arrays(R, z, 0.0 if phi is None else phi)
        cos, sin = np.cos(phi)[..., None], np.sin(phi)[..., None]
        x, y, up = self._axes
        outwards = cos * x + sin * y
        local = np.stack([outwards, cos * y - sin * x, up + 0 * cos], axis=-2)
        points = self._centre + self._length * (
            R[..., None] * outwards + z[..., None] * up
        )
        tides = np.empty((R.size, len(TIDAL_AXES))) if with_tides else None
        found = self._solution.sample(points, tides)
        scale = self._length / self._speed**2
        first = -scale * (local @ found.acceleration[..., None])[..., 0]
        if tides is None:
            return found.potential / self._speed**2, first
        tensor = tides[:, [[0, 1, 2], [1, 3, 4], [2, 4, 5]]].reshape(local.shape)
        return first, -scale * self._length * local @ tensor @ local.swapaxes(-1, -2)


@cache
def _potential_class() -> Any:
    from galpy.potential import Potential

    def method(find: Any, with_tides: bool = False) -> Any:
        def of_position(
            self: Any, R: Array, z: Array, phi: Array = 0.0, t: Array = 0.0
        ) -> Array:
            return find(R, *self._field.at(R, z, phi, with_tides))[()]

        return of_position

    of_second = {
        "_R2deriv": lambda R, first, second: second[..., 0, 0],
        "_z2deriv": lambda R, first, second: second[..., 2, 2],
        "_Rzderiv": lambda R, first, second: second[..., 0, 2],
        "_phi2deriv": lambda R, first, second: (
            R * (R * second[..., 1, 1] - first[..., 0])
        ),
        "_Rphideriv": lambda R, first, second: R * second[..., 0, 1] + first[..., 1],
        "_phizderiv": lambda R, first, second: R * second[..., 1, 2],
    }
    methods = {
        "_evaluate": method(lambda R, potential, first: potential),
        "_Rforce": method(lambda R, potential, first: -first[..., 0]),
        "_phitorque": method(lambda R, potential, first: -R * first[..., 1]),
        "_zforce": method(lambda R, potential, first: -first[..., 2]),
        **{name: method(find, with_tides=True) for name, find in of_second.items()},
    }
    return type("DatasetPotential", (Potential,), methods)


def galpy_potential(
    ds: Dataset,
    name: str = "gravity",
    *,
    center: Array = None,
    normal: Array = (0, 0, 1),
    ro: float = 8.0,
    vo: float = 220.0,
) -> Any:
    """What `sample` gives, as a `galpy.potential.Potential` with physical units.

    Args:
        ds: The dataset.
        name: As `add_fields` had it.
        center: galpy's origin, by default the middle of the box.
        normal: galpy's z. Its x is the part of the box's x, or else y, that is at right angles.
        ro: galpy's unit of length, in kpc.
        vo: Its unit of speed, in km/s.
    """
    from unyt import km, kpc

    component = solved(ds, name)
    centre = low_corner(ds) + box_size(ds) / 2
    if center is not None:
        centre = argument(ds, "center", center, "code_length")
    up = np.asarray(normal, float)
    if centre.shape != (3,) or up.shape != (3,) or not 0 < np.linalg.norm(up) < np.inf:
        raise ValueError(
            "center and normal must each be three numbers, and normal not 0"
        )
    up = up / np.linalg.norm(up)
    x = np.eye(3)[0 if abs(up[0]) < 0.999 else 1]
    x = (x - (x @ up) * up) / np.sqrt(1 - (x @ up) ** 2)

    potential = _potential_class()(amp=1.0, ro=ro, vo=vo)
    units = component.units
    length = potential._ro * (1 * kpc).to_value("cm") / units.length
    speed = potential._vo * (1 * km).to_value("cm") * units.time / units.length
    axes = np.array([x, np.cross(up, x), up])
    potential._field = Cylindrical(component.solution, centre, axes, length, speed)
    potential.isNonAxi = True
    return potential
