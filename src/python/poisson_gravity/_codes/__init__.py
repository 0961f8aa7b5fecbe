"""Each code records its gravity in its own way."""

from collections.abc import Callable

from .._units import Dataset
from . import amrex, cholla, chombo, enzo, flash, gamer, others, ramses
from .general import general
from .record import Record

_OF_CLASS: dict[str, Callable[[Dataset, Record], Record]] = {
    "AMRVACDataset": others.amrvac,
    "ARTDataset": others.art,
    "ARTIODataset": others.art,
    "AthenaDataset": others.athena,
    "AthenaPPDataset": others.athena,
    "BoxlibDataset": amrex.plotfile,
    "CastroDataset": amrex.castro,
    "ChollaDataset": cholla.cholla,
    "ChomboDataset": chombo.chombo,
    "EnzoDataset": enzo.enzo,
    "EnzoEDataset": enzo.enzo_e,
    "FLASHDataset": flash.flash,
    "GAMERDataset": gamer.gamer,
    "MaestroDataset": amrex.maestro,
    "ParthenonDataset": others.parthenon,
    "PlutoDataset": chombo.pluto,
    "RAMSESDataset": ramses.ramses,
    "StreamDataset": others.in_memory,
}


def record_of(ds: Dataset) -> Record:
    """A class's conventions refine those of its bases."""
    record = general(ds)
    for base in reversed(ds.__class__.__mro__):  # a data object has only a proxy of it
        if refine := _OF_CLASS.get(base.__name__):
            record = refine(ds, record)
    return record
