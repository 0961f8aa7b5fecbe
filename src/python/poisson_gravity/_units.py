"""Between quantities with units and the plain numbers of a dataset's file."""

from typing import Any, NamedTuple

import numpy as np

from ._types import Values

Dataset = Any  # yt's, which has no types

DENSITY_UNITS = "code_mass/code_length**3"
SPEED_UNITS = "code_length/code_time"


class Units(NamedTuple):
    """What 1 in a file stands for, in cm, g and s. They are proper, and not always yt's."""

    length: float
    mass: float
    time: float

    @property
    def G(self) -> float:
        return self.length**3 / (self.mass * self.time**2)

    @property
    def potential(self) -> float:
        return (self.length / self.time) ** 2

    @property
    def acceleration(self) -> float:
        return self.length / self.time**2


CGS = Units(1.0, 1.0, 1.0)
G_IN_CGS = "cm**3/(g*s**2)"


def numbers_in(ds: Dataset, quantity: Any, units: str, size: float = 1.0) -> Any:
    """In multiples of `size` times `units`, as a value without units is already. Lists may nest."""
    from unyt import unyt_array

    if isinstance(quantity, list | tuple):
        return [numbers_in(ds, item, units, size) for item in quantity]
    if getattr(quantity, "unit", None) is not None:
        from astropy.units import Quantity

        quantity = unyt_array.from_astropy(Quantity(quantity).decompose())
    if not hasattr(quantity, "units"):
        return quantity
    if not isinstance(quantity, unyt_array):
        raise TypeError(
            f"a {type(quantity).__name__} is no quantity of unyt or astropy"
        )
    # A unit's name would be looked up in whichever dataset the quantity came from.
    return quantity.astype(float).to_value(ds.quan(1, units).units) / size


def yt_units(ds: Dataset) -> Units:
    return Units(
        float(ds.quan(1, "code_length").to("cm")),
        float(ds.quan(1, "code_mass").to("g")),
        float(ds.quan(1, "code_time").to("s")),
    )


def physical_G(ds: Dataset, units: Units) -> float:
    return float(numbers_in(ds, ds.units.physical_constants.G, G_IN_CGS, units.G))


def stored_values(data: Any, field: tuple[str, str], units: str) -> Values:
    """A field in code units. One that yt reads from the file without units is in them already."""
    values = data[field]
    # By name alone, since a filter of particles has its type's fields.
    as_stored = values.units.is_dimensionless and any(
        name == field[1] for _, name in data.ds.field_list
    )
    numbers = np.asarray(values, float)
    factor = 1.0 if as_stored else data.ds.quan(1.0, values.units).to_value(units)
    return numbers if factor == 1 else np.asarray(numbers * factor)


def stored_vectors(data: Any, kind: str, name: str, units: str) -> Values:
    """In the shape (n, 3). `name` has {} for the axis."""
    columns = (stored_values(data, (kind, name.format(axis)), units) for axis in "xyz")
    return np.column_stack([column.ravel() for column in columns])
