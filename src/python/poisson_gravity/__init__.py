"""Gravity for arrays, AMR hierarchies and yt datasets, on CPUs and GPUs.

`solve` takes a uniform grid, and `add_fields` a yt dataset. `HierarchyPlan`, `BatchPlan` and
`KickPlan` are the library's plans, for use inside a simulation.
"""

from importlib.metadata import version

from ._analysis import Sampler, add_softened, own_potential, self_energy, tidal_tensor
from ._batch import BatchPlan, BatchResult
from ._binding import add_bound_validator, potential_energy, virial_parameter
from ._galpy import galpy_potential
from ._grid import clear_cache, solve
from ._hierarchy import HierarchyPlan
from ._kicks import KickPlan
from ._mesh import balance_patches
from ._native import GpuUnavailableError, device_count
from ._results import (
    Communication,
    Convergence,
    FaceGradients,
    FieldState,
    HierarchyResult,
    Messages,
)
from ._sampling import force, sample, torque
from ._setup import Setup
from ._signatures import hide_annotations
from ._types import Gravity
from ._yt import add_fields

__version__ = version("poisson-gravity")
__all__ = [
    "BatchPlan",
    "BatchResult",
    "Communication",
    "Convergence",
    "FaceGradients",
    "FieldState",
    "GpuUnavailableError",
    "Gravity",
    "HierarchyPlan",
    "HierarchyResult",
    "KickPlan",
    "Messages",
    "Sampler",
    "Setup",
    "add_bound_validator",
    "add_fields",
    "add_softened",
    "balance_patches",
    "clear_cache",
    "device_count",
    "force",
    "galpy_potential",
    "own_potential",
    "potential_energy",
    "sample",
    "self_energy",
    "solve",
    "tidal_tensor",
    "torque",
    "virial_parameter",
]

for _name in __all__:
    hide_annotations(globals()[_name])
