"""Arguments as plain numbers. A conversion would drop units and masks, so they are refused."""

import math
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np

NO_UNITS = ("", "1", "none", "dimensionless")
BUFFERS = (str, bytes, bytearray, memoryview)  # sequences that NumPy takes whole
NUMBERS = (int, float, np.generic)
MOST_AXES = 5


def require_plain(name: str, given: Any) -> None:
    """Of one array or number."""
    for attribute in "units", "unit":  # unyt's, Pint's and xarray's; Astropy's
        units = getattr(given, attribute, None)
        is_column = hasattr(units, "shape")  # of that name, in a table
        if not is_column and str(units).lower() not in NO_UNITS:
            raise TypeError(
                f"{name} has units ({units}); convert all arguments to one system of units, "
                "and pass their plain values"
            )
    if np.ma.is_masked(given):
        raise ValueError(f"{name} has masked values; fill them first")


def _holds_only_plain_types(items: Sequence[Any]) -> bool:
    """With no step of Python for each item, since a list may have millions."""
    for _ in range(MOST_AXES):
        kinds = set(map(type, items))
        if not kinds or not kinds <= {list, tuple}:
            break
        items = list(chain.from_iterable(items))
    return all(kind is np.ndarray or issubclass(kind, NUMBERS) for kind in kinds)


def is_sequence(given: Any) -> bool:
    return isinstance(given, Sequence) and not isinstance(given, BUFFERS)


def plain(name: str, given: Any) -> Any:
    """An array, a number or nested sequences of them, with nothing that NumPy would drop."""
    if is_sequence(given):
        if _holds_only_plain_types(given):
            return given
        return [plain(name, item) for item in given]
    require_plain(name, given)
    if hasattr(given, "__array__") and not hasattr(given, "__dlpack__"):
        # xarray may wrap a quantity, and netCDF masks values as it reads them.
        require_plain(name, getattr(given, "data", None))
        given = np.asanyarray(given)
        require_plain(name, given)
    return given


def scalar(name: str, given: Any) -> Any:
    """Python's own number or flag, from any library's, or from an array or a list of one."""
    given = plain(name, given)
    if isinstance(given, list | tuple) and len(given) == 1:
        return scalar(name, given[0])
    is_single = hasattr(given, "item") and math.prod(given.shape) == 1
    return given.item() if is_single else given


def flag(name: str, given: Any) -> bool:
    value = scalar(name, given)
    if not isinstance(value, bool):
        raise TypeError(f"{name} is {given!r}; allowed: True or False")
    return value


def require_known(keywords: Iterable[str], typed_dict: Any) -> None:
    if unknown := set(keywords) - typed_dict.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")


def scalars(**given: object) -> dict[str, Any]:
    return {name: scalar(name, value) for name, value in given.items()}
