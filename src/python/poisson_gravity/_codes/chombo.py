"""Chombo's files, and PLUTO's among them."""

import re
from dataclasses import replace
from pathlib import Path

from .._units import Dataset
from .record import Record, faces_from, periodic_or_open

PLUTO_FACES = {
    "periodic": "periodic",
    "outflow": "open",
    "userdef": "open",
    "eqtsymmetric": "mirror",
}


def chombo(ds: Dataset, record: Record) -> Record:
    root = ds._handle["level_0"].attrs
    wraps = [root.get(f"is_periodic_{axis}") for axis in range(3)]
    if None in wraps:
        return record
    return replace(record, faces=periodic_or_open("level_0's is_periodic", wraps))


def pluto(ds: Dataset, record: Record) -> Record:
    inputs = Path(ds.directory, "pluto.ini").read_text()
    given = dict(re.findall(r"^\s*(X\d-\w+)\s+(\w+)", inputs, re.MULTILINE))
    boundaries = [given.get(f"X{n}-{end}") for n in "123" for end in ("beg", "end")]
    return replace(record, faces=faces_from("pluto.ini", boundaries, PLUTO_FACES))
