"""FLASH, whose parameters yt has in lower case."""

from dataclasses import replace

from .._units import Dataset
from .general import NO_BACKGROUND, with_physical_G, without_massless_types
from .record import Known, Record, Unknown, faces_from

GRAVITY_FACES = {"periodic": "periodic", "isolated": "open", "dirichlet": "dirichlet"}
GAS_FACES = {"periodic": "periodic", "outflow": "open", "diode": "open", "user": "open"}


def _word(ds: Dataset, name: str) -> str:
    return str(ds.parameters.get(name, "no value")).strip("'\" ").lower()


def _faces(ds: Dataset) -> Known[tuple[str, ...]] | Unknown:
    given = ds.parameters
    if "grav_boundary_type" not in given or not given.get("usegravity", True):
        names = [f"{axis}{end}_boundary_type" for axis in "xyz" for end in "lr"]
        return faces_from(
            "the gas's boundary_type", (_word(ds, name) for name in names), GAS_FACES
        )
    kind = _word(ds, "grav_boundary_type")
    if kind == "mixed":
        kinds = [_word(ds, f"grav_boundary_type_{axis}") for axis in "xxyyzz"]
        return faces_from("grav_boundary_type_x, _y and _z", kinds, GRAVITY_FACES)
    if kind == "isolated" and given.get("octant"):
        return Known(("mirror", "open") * 3, "grav_boundary_type and octant")
    return faces_from("grav_boundary_type", [kind] * 6, GRAVITY_FACES)


def flash(ds: Dataset, record: Record) -> Record:
    record = without_massless_types(replace(record, faces=_faces(ds)))
    # yt calls a run cosmological if it has this parameter, whatever its value.
    if not ds.parameters.get("usecosmology"):
        record = replace(record, background_density=NO_BACKGROUND)
    if _word(ds, "pc_unitsbase") == "mks":
        return record
    return with_physical_G(ds, record, "FLASH works in cgs")
