"""Codes of which little more than the faces can be known, and datasets made in memory."""

from dataclasses import replace

from .._units import Dataset
from .general import units_were_given, with_physical_G
from .record import Record, Unknown, faces_from, periodic_or_open


def in_memory(ds: Dataset, record: Record) -> Record:
    # Unlike `periodicity`, this one ignores `force_periodicity`.
    faces = periodic_or_open("the loader's periodicity", ds._periodicity)
    return with_physical_G(ds, replace(record, faces=faces), "the loader has the units")


def athena(ds: Dataset, record: Record) -> Record:
    wraps = ds.specified_parameters.get("periodicity")
    if wraps is None:
        return record
    return replace(record, faces=periodic_or_open("yt.load's periodicity", wraps))


def parthenon(ds: Dataset, record: Record) -> Record:
    boundaries = ds._handle["Info"].attrs.get("BoundaryConditions")
    if boundaries is None:
        return record
    meanings = {"periodic": "periodic", "outflow": "open"}
    return replace(record, faces=faces_from("BoundaryConditions", boundaries, meanings))


def amrvac(ds: Dataset, record: Record) -> Record:
    if not units_were_given(ds):
        record = replace(record, G=Unknown("its units are yt's assumption"))
    if "periodic" not in ds.parameters:
        return record
    faces = periodic_or_open("the header's periodic", ds.parameters["periodic"])
    return replace(record, faces=faces)


def art(ds: Dataset, record: Record) -> Record:
    if not ds.cosmological_simulation:
        return record
    return replace(record, faces=periodic_or_open("a cosmological box", [True] * 3))
