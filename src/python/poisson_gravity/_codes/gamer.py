"""GAMER."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .._types import Deposit
from .._units import Dataset
from .record import Known, Masses, Record, Unknown, faces_from, periodic_or_open

CLOUDS: dict[int, Deposit] = {1: "ngp", 2: "cic", 3: "tsc"}
GAS_FACES = {1: "periodic", 2: "open", 4: "open", 5: "open"}
FIRST_FORMAT_WITH_TRACERS = 2447
FIRST_FORMAT_WITH_THESE_FACES = 2106


def _without_tracers(data: Any, masses: Masses, kinds: Sequence[str]) -> Masses:
    return {
        kind: np.where(data[kind, "ParType"].d == 0, 0, mass)
        for kind, mass in masses.items()
    }


def _faces(given: Mapping[str, Any]) -> Known[tuple[str, ...]] | Unknown:
    if given["FormatVersion"] < FIRST_FORMAT_WITH_THESE_FACES:
        return Unknown("its format numbers the faces in an older way")
    if "NewtonG" not in given:  # a run without gravity
        return faces_from("Opt__BC_Flu", given["Opt__BC_Flu"], GAS_FACES)
    return periodic_or_open("Opt__BC_Pot", [given["Opt__BC_Pot"] == 1] * 3)


def gamer(ds: Dataset, record: Record) -> Record:
    given = ds.parameters
    version = given["FormatVersion"]
    if version >= FIRST_FORMAT_WITH_TRACERS and ("io", "ParType") in ds.field_list:
        record = replace(record, gravitating=_without_tracers)
    if "Par_Interp" in given:
        cloud = CLOUDS[int(given["Par_Interp"])]
        record = replace(record, deposit=Known(cloud, "Par_Interp"))
    if given["Comoving"]:
        record = replace(
            record,
            scale_factor=Known(float(given["Time"][0]), "Time"),
            background_density=Known(1.0, "the cosmic mean"),
        )
    if "NewtonG" in given:
        record = replace(record, G=Known(float(given["NewtonG"]), "NewtonG"))
    if given.get("Opt__GravityExtraMass"):
        reason = "Opt__GravityExtraMass adds mass that the file does not hold"
        record = replace(record, density=Unknown(reason))
    return replace(record, faces=_faces(given))
