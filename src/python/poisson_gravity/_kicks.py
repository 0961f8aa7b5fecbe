"""Applies gravity to gas or waves."""

from collections.abc import Callable, Mapping
from typing import TypedDict, Unpack

from numpy.typing import DTypeLike

from . import _native
from ._arrays import lent, lent_to_write, patches_in, plan_precision, real_array
from ._lock import PlanLock
from ._plain import scalars
from ._types import Array, Execution, Gradient


class Potentials(TypedDict, total=False):
    """Waves feel the sum of these."""

    potential: Array
    external_potential: Array


class Forces(Potentials, total=False):
    """Gas feels `acceleration`, or else the gradient of `potential`, and the external ones too."""

    acceleration: Array
    external_acceleration: Array


class UnsplitFields(Forces, total=False):
    """Gravity at the end of the step and at its start, and the part of E that is not internal."""

    old_potential: Array
    old_acceleration: Array
    old_external_potential: Array
    old_external_acceleration: Array
    magnetic_energy: Array


class KickPlan:
    """Kicks patches in place, in your arrays as they are: views and ghost layers are welcome.

    A scalar has the axes patch, z, y, x, and a vector patch, component, z, y, x. A potential may
    have ghost layers, and its gradient needs one, or two with five points. Each call returns when
    it is done.

    Args:
        cells: Along a patch's side, without ghosts: 8, 16 or 32.
        dtype: float64 or float32.
        gradient: How a potential is differentiated.
        execution: Where it runs.
    """

    def __init__(
        self,
        cells: int = 8,
        *,
        dtype: DTypeLike = "float64",
        gradient: Gradient = "three_point",
        **execution: Unpack[Execution],
    ) -> None:
        self._precision = plan_precision(dtype)
        self._lock = PlanLock()
        self._plan = (
            _native.Kicks32 if self._precision == "float32" else _native.Kicks64
        )(**scalars(cells=cells, gradient=gradient, **execution))

    def split(
        self,
        density: Array,
        momentum: Array,
        energy: Array,
        time_step: float,
        *,
        cell_size: float = 1.0,
        **gravity: Unpack[Forces],
    ) -> None:
        """p += ρ a dt, and the total energy changes so that the internal energy stays."""
        self._kick(
            self._plan.split,
            {"density": density, **gravity},
            {"momentum": momentum, "energy": energy},
            time_step=time_step,
            cell_size=cell_size,
        )

    def unsplit(
        self,
        density: Array,
        momentum: Array,
        energy: Array,
        time_step: float,
        *,
        old_density: Array,
        old_momentum: Array,
        cell_size: float = 1.0,
        energy_floor: float = 0.0,
        keep_internal_energy: Array = None,
        took_new_energy: Array = None,
        **fields: Unpack[UnsplitFields],
    ) -> None:
        """p += (ρ₀a₀ + ρa) dt/2, then E += (p₀·a₀ + p·a) dt/2, with 0 for the old values.

        A cell keeps its internal energy instead if `keep_internal_energy` is true there, or if
        that energy would end below `energy_floor`. `took_new_energy` is set to false in those
        cells and to true in the others. Both masks hold bool or uint8.
        """
        self._kick(
            self._plan.unsplit,
            {
                "density": density,
                "old_density": old_density,
                "old_momentum": old_momentum,
                **fields,
            },
            {
                "momentum": momentum,
                "energy": energy,
                "took_new_energy": took_new_energy,
            },
            flags={"keep_internal_energy": keep_internal_energy},
            time_step=time_step,
            cell_size=cell_size,
            energy_floor=energy_floor,
        )

    def wave(
        self,
        real: Array,
        imaginary: Array,
        time_step: float,
        *,
        eta: float = 1.0,
        self_interaction: float = 0.0,
        **gravity: Unpack[Potentials],
    ) -> None:
        """ψ *= exp(-iη(φ + λ|ψ|²) dt), with η = m/ħ and λ the self-interaction.

        For a complex array, pass `psi.real` and `psi.imag`.
        """
        self._kick(
            self._plan.wave,
            gravity,
            {"real": real, "imaginary": imaginary},
            time_step=time_step,
            eta=eta,
            self_interaction=self_interaction,
        )

    def hybrid(
        self,
        phase: Array,
        time_step: float,
        *,
        density: Array = None,
        eta: float = 1.0,
        self_interaction: float = 0.0,
        **gravity: Unpack[Potentials],
    ) -> None:
        """S -= η(φ + λρ) dt. The density is needed only with a self-interaction λ."""
        self._kick(
            self._plan.hybrid,
            {"density": density, **gravity},
            {"phase": phase},
            time_step=time_step,
            eta=eta,
            self_interaction=self_interaction,
        )

    def _kick(
        self,
        kick: Callable[..., None],
        read: Mapping[str, Array],
        written: Mapping[str, Array],
        flags: Mapping[str, Array] | None = None,
        **numbers: float,
    ) -> None:
        inputs = {
            name: lent(name, real_array(name, array, self._precision))
            for name, array in read.items()
            if array is not None
        }
        inputs |= {name: lent(name, array) for name, array in (flags or {}).items()}
        outputs = {name: lent_to_write(name, array) for name, array in written.items()}
        with self._lock.turn():
            kick(
                patches_in(*next(iter(written.items()))),
                **inputs,
                **outputs,
                **scalars(**numbers),
            )
