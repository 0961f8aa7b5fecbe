"""The caller's particles, laid out for the compiled module."""

import math
from typing import Any

from ._arrays import lent, packed_array, real_array
from ._libraries import gpu_of, library_of, working_in
from ._types import Array


def _long_axes(shape: tuple[int, ...]) -> list[int]:
    return [length for length in shape if length != 1]


def _lent_by_column(name: str, array: Array, rows: int, columns: int) -> object:
    library = library_of(array)
    with working_in(library, gpu_of(name, array)):
        table = library.reshape(array, (rows, columns))
        by_column = library.reshape(table.T, (rows * columns,))
    return lent(name, packed_array(name, by_column, "float64"))


def lent_particles(mass: Array, position: Array) -> dict[str, Any]:
    """Their arrays, and their number as "particles".

    Axes of length 1 do not count, as in a column of masses.
    """
    if mass is None or position is None:
        raise ValueError("particles need both particle_mass and particle_position")
    mass = real_array("particle_mass", mass, "float64")
    position = real_array("particle_position", position, "float64")
    count = math.prod(mass.shape)
    if count == 0 and 0 in position.shape:
        return {"particles": 0}  # an empty list lies on the host, but suits any plan
    if len(_long_axes(mass.shape)) > 1 or _long_axes(position.shape) != _long_axes(
        (count, 3)
    ):
        raise ValueError(
            f"particle_mass and particle_position have the shapes {tuple(mass.shape)} and "
            f"{tuple(position.shape)}; allowed: (n,) and (n, 3)"
        )
    return {
        "particles": count,
        "particle_mass": _lent_by_column("particle_mass", mass, count, 1),
        "particle_position": _lent_by_column("particle_position", position, count, 3),
    }
