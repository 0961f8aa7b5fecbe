"""What else a solve on a plan's mesh can tell. These calls take and give NumPy's arrays, in double."""

import operator
from collections.abc import Sequence

import numpy as np

from . import _native
from ._arrays import Outputs, host_array
from ._box_arrays import BoxArrays
from ._hierarchy import HierarchyPlan
from ._layout import Layout
from ._particles import lent_particles
from ._plain import scalar, scalars
from ._results import FaceGradients
from ._types import Array, Gravity, Values

TIDAL_AXES = ("xx", "xy", "xz", "yy", "yz", "zz")


def _layout_of(plan: HierarchyPlan | Layout) -> Layout:
    if not isinstance(plan, HierarchyPlan | Layout):
        raise TypeError(f"plan is a {type(plan).__name__}; allowed: a HierarchyPlan")
    return plan if isinstance(plan, Layout) else plan._whole_layout()


def _rows_of_three(name: str, given: Array) -> Values:
    array = host_array(name, given)
    if array.shape[-1:] != (3,):
        raise ValueError(f"{name} has the shape {array.shape}; allowed: (..., 3)")
    return array


class Sampler:
    """One smooth potential over all levels, whose gradient is the acceleration.

    It holds beyond all faces but dirichlet ones, and copies what it needs.

    Args:
        plan: That of the solve.
        potential: The solve's result.
        density: It and the rest are as that solve had them. With them, the sampler solves once
            more, on a mesh that reaches far beyond open faces. Without, it stays within those.
    """

    def __init__(
        self,
        plan: HierarchyPlan | Layout,
        potential: Array,
        density: Array = None,
        G: float = 1.0,
        *,
        particle_mass: Array = None,
        particle_position: Array = None,
        scale_factor: float | Sequence[float] = 1.0,
        background_density: float = 0.0,
    ) -> None:
        layout = _layout_of(plan)
        arrays = BoxArrays(layout.mesh, "float64", None, Outputs(None))
        arrays.read("potential", potential)
        if density is not None:
            arrays.read("density", density)
        if particle_mass is not None or particle_position is not None:
            arrays.inputs |= lent_particles(particle_mass, particle_position)
        self._sampler = _native.Sampler(
            layout.on_host(),
            density is not None,
            as_boxes=True,
            evaluate_only=True,
            scale_factor=host_array("scale_factor", scale_factor).ravel().tolist(),
            **scalars(G=G, background_density=background_density),
            **arrays.inputs,
        )

    def __call__(self, points: Array) -> Gravity:
        """At points (..., 3), the potential (...) and the acceleration (..., 3)."""
        return self._gravity(_rows_of_three("points", points))

    def tides(self, points: Array) -> Values:
        """At points (..., 3), the derivatives ∂aᵢ/∂xⱼ (..., 6): xx, xy, xz, yy, yz and zz."""
        points = _rows_of_three("points", points)
        tides = np.empty((points.size // 3, len(TIDAL_AXES)))
        self._gravity(points, tides)
        return tides.reshape(*points.shape[:-1], len(TIDAL_AXES))

    def _gravity(self, points: Values, tides: Values | None = None) -> Gravity:
        potential, acceleration = np.empty(points.shape[:-1]), np.empty(points.shape)
        self._sampler.sample(
            points.reshape(-1, 3),
            potential.reshape(-1),
            acceleration.reshape(-1, 3),
            tides,
        )
        return Gravity(potential, acceleration)


def tidal_tensor(
    plan: HierarchyPlan | Layout, face_gradient: Array, out: Array = None
) -> Array:
    """The derivatives ∂aᵢ/∂xⱼ as [box][component, z, y, x]: xx, xy, xz, yy, yz and zz.

    `face_gradient` is that of a solve. Their trace is minus its source.
    """
    if not isinstance(face_gradient, FaceGradients):
        raise TypeError(
            f"face_gradient is a {type(face_gradient).__name__}; "
            "allowed: that of a solve with face_gradient=True"
        )
    layout = _layout_of(plan)
    outputs = Outputs(None)
    arrays = BoxArrays(layout.mesh, "float64", None, outputs)
    for axis, field in enumerate(face_gradient.along):
        arrays.read(f"face_gradient.along[{axis}]", field)
    arrays.write("tides", out, lambda shape: (len(TIDAL_AXES), *shape))
    _native.tidal_tensor(layout.on_host(), **arrays.inputs, **outputs.lent)
    return outputs.written()["tides"]


def add_softened(
    plan: HierarchyPlan | Layout,
    density: Array,
    particle_mass: Array,
    particle_position: Array,
    deepest_level: int,
) -> None:
    """Adds particles to a density, with clouds no finer than the cells of `deepest_level`."""
    level = operator.index(scalar("deepest_level", deepest_level))
    if level < 0:
        raise ValueError(f"deepest_level is {level}; allowed: 0 or more")
    if density is None:
        raise TypeError("density is None; allowed: a field")
    layout = _layout_of(plan)
    outputs = Outputs(None)
    BoxArrays(layout.mesh, "float64", None, outputs).write("density", density, tuple)
    particles = lent_particles(particle_mass, particle_position)
    _native.add_softened(layout.on_host(), level, **outputs.lent, **particles)


def own_potential(
    plan: HierarchyPlan | Layout,
    particle_mass: Array,
    particle_position: Array,
    G: float = 1.0,
) -> Values:
    """The part of a solve's `particle_potential` that is each particle's own well."""
    particles = lent_particles(particle_mass, particle_position)
    wells = np.empty(particles["particles"])
    _native.own_potential(
        _layout_of(plan).on_host(), scalar("G", G), wells, **particles
    )
    return wells


def self_energy(
    mass: Array,
    position: Array,
    width: Array = 0.0,
    G: float = 1.0,
    *,
    threads: int | None = None,
) -> float:
    """½ Σ m φ of uniform cells and point masses, alone in empty space.

    Args:
        mass: Of the shape (n,).
        position: Their centres, of the shape (n, 3).
        width: One, one for each body, or of the shape (n, 3). A point has 0, and does not bind
            itself.
        G: The gravitational constant.
        threads: By default, OpenMP's number.
    """
    position = _rows_of_three("position", position).reshape(-1, 3)
    mass, width = host_array("mass", mass).ravel(), host_array("width", width)
    if len(mass) != len(position) or width.shape not in (
        (),
        mass.shape,
        position.shape,
    ):
        raise ValueError(
            f"mass, position and width have the shapes {mass.shape}, {position.shape} and "
            f"{width.shape}; allowed: (n,), (n, 3), and one number, (n,) or (n, 3)"
        )
    widths = np.broadcast_to(
        width[:, None] if width.ndim == 1 else width, position.shape
    )
    group = mass, position, np.ascontiguousarray(widths)
    return _native.potential_energies(
        [group], scalar("G", G), threads=scalar("threads", threads)
    )[0]
