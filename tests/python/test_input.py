"""Every argument of every call, in the forms that are refused and in those that change nothing."""

from collections import deque
from copy import deepcopy
from functools import partial

import numpy as np
import poisson_gravity as pg
import pytest
from exact import corners

RANDOM = np.random.default_rng(7).random
MESH = {"root_cells": [16, 16, 16], "levels": [corners(0, 16), corners(8, 16)]}
STARS = {"particle_mass": RANDOM(3), "particle_position": 2 + 4 * RANDOM((3, 3))}


def cubes(*shape, side=8):
    return 1 + RANDOM((*shape, side, side, side))


def grid(_backend, potential, **arguments):
    result = pg.solve(out=pg.Gravity(potential), **arguments)
    return result.potential, result.acceleration


def hierarchy_setup(backend, **settings):
    plan = pg.HierarchyPlan(backend=backend, **settings)
    return [plan.solve(np.ones((9, 8, 8, 8)), **STARS).acceleration]


def hierarchy_regrid(backend, first, levels):
    plan = pg.HierarchyPlan((16, 16, 16), [corners(0, 16)], backend=backend)
    plan.regrid(first, levels)
    return [plan.solve(np.ones((9, 8, 8, 8))).potential]


def hierarchy_solve(backend, potential, **fields):
    plan = pg.HierarchyPlan(**MESH, faces="dirichlet", max_particles=3, backend=backend)
    result = plan.solve(out=pg.Gravity(potential), **fields)
    return result.potential, result.acceleration, result.particle_acceleration


def hierarchy_range(backend, **fields):
    plan = pg.HierarchyPlan(**MESH, scheme="direct", backend=backend)
    density = np.ones((9, 8, 8, 8))
    return [plan.solve(density, out=plan.solve(density), **fields).potential]


def batch(backend, max_patches, cells, pot_ghost, gra_ghost, kick, **fields):
    plan = pg.BatchPlan(
        max_patches, cells, pot_ghost, gra_ghost, kick=kick, backend=backend
    )
    return plan.solve(**fields).potential, fields["fluid"]


def kick(method, backend, cells, **fields):
    getattr(pg.KickPlan(cells, backend=backend), method)(**fields)
    return [fields[name] for name in WRITTEN if name in fields]


def balance(_backend, **arguments):
    return pg.balance_patches(**arguments)


WRITTEN = ("momentum", "energy", "took_new_energy", "real", "imaginary", "phase")
STEP = {"cells": 8, "time_step": 0.25}
GAS = STEP | {
    "density": cubes(1),
    "momentum": cubes(1, 3),
    "energy": 9 * cubes(1),
    "cell_size": 0.5,
}
WAVES = STEP | {"eta": 2.0, "self_interaction": 0.5, "external_potential": cubes(1)}
# Each call, and clean values of its arguments. The numbers are exact in float32.
CALLS = {
    "solve": (
        grid,
        {
            "density": cubes(),
            "cell_size": 0.5,
            "G": 2.0,
            "acceleration": True,
            "threads": 1,
            "potential": cubes(),
        },
    ),
    "setup": (
        hierarchy_setup,
        MESH
        | {
            "root_cell_size": 0.5,
            "ratios": [2],
            "origin": [0.5, 0.25, -1.0],
            "patch_size": 8,
            "max_particles": 3,
            "self_cell_weight": 3.0,
            "limiter": 2.0,
            "tolerance": 2.0**-20,
            "max_cycles": 30,
            "threads": 1,
        },
    ),
    "regrid": (hierarchy_regrid, {"first": 1, "levels": MESH["levels"][1:]}),
    "hierarchy": (
        hierarchy_solve,
        STARS
        | {
            "density": cubes(9),
            "G": 2.0,
            "scale_factor": [0.5, 0.5],
            "background_density": 0.25,
            "face_potential": list(RANDOM((6, 16, 16))),
            "acceleration": True,
            "warm_start": True,
            "potential": cubes(9),
        },
    ),
    "boxes": (
        hierarchy_solve,
        STARS
        | {
            "density": list(cubes(9)),
            "wall_values": list(cubes(9, side=10)),
            "plain_source": True,
            "tolerance": 2.0**-20,
            "absolute_tolerance": 2.0**-10,
            "face_gradient": True,
            "average_face_gradients": False,
            "residual": True,
            "evaluate_only": False,
            "potential_ghost": 1,
            "potential": list(cubes(9, side=10)),
        },
    ),
    "range": (
        hierarchy_range,
        {
            "first_level": 1,
            "last_level": 1,
            "density_floor": 0.5,
            "earlier_potential": cubes(9),
            "earlier_weight": 0.25,
        },
    ),
    "batch": (
        batch,
        STEP
        | {
            "max_patches": 1,
            "pot_ghost": 5,
            "gra_ghost": 1,
            "kick": True,
            "density": cubes(1, side=16),
            "coarse_potential": cubes(1, side=12),
            "cell_size": 0.5,
            "G": 2.0,
            "fluid": cubes(1, 5),
            "out": cubes(1, side=10),
        },
    ),
    "split": (
        partial(kick, "split"),
        GAS | {"acceleration": cubes(1, 3), "external_potential": cubes(1, side=10)},
    ),
    "unsplit": (
        partial(kick, "unsplit"),
        GAS
        | {
            "acceleration": cubes(1, 3),
            "old_acceleration": cubes(1, 3),
            "old_density": cubes(1),
            "old_momentum": cubes(1, 3),
            "energy_floor": 0.125,
            "magnetic_energy": cubes(1),
            "keep_internal_energy": cubes(1) > 1.5,
            "took_new_energy": cubes(1) > 1.5,
        },
    ),
    "wave": (partial(kick, "wave"), WAVES | {"real": cubes(1), "imaginary": cubes(1)}),
    "hybrid": (
        partial(kick, "hybrid"),
        WAVES | {"phase": cubes(1), "density": cubes(1)},
    ),
    "balance": (balance, MESH | {"ranks": 3, "patch_size": 8}),
}
ARGUMENTS = [(call, name) for call, (_, clean) in CALLS.items() for name in clean]
SCALARS = [
    (call, name) for call, name in ARGUMENTS if np.isscalar(CALLS[call][1][name])
]
CONVERTED = [
    ("solve", "density"),
    ("hierarchy", "density"),
    ("hierarchy", "particle_position"),
    ("batch", "coarse_potential"),
    ("split", "acceleration"),
]


def changed(call, name, change, backend="cpu"):
    function, clean = CALLS[call]
    arguments = deepcopy(clean)
    arguments[name] = change(arguments[name])
    return function(backend, **arguments)


def assert_no_change(call, name, change, backend):
    expected = changed(call, name, lambda value: value, backend)
    for found, clean in zip(
        changed(call, name, change, backend), expected, strict=True
    ):
        assert np.array_equal(found, clean)


def in_last_item(change):
    return lambda value: (
        [*value[:-1], change(value[-1])] if isinstance(value, list) else change(value)
    )


def in_last_number(change):
    def nested(value):
        return [*value[:-1], nested(value[-1])] if np.ndim(value) else change(value)

    return nested


def masked(value):
    mask = np.zeros(np.shape(value), bool)
    mask.flat[-1] = True
    return np.ma.array(value, mask=mask)


def in_unyt(value, units="kpc"):
    return pytest.importorskip("unyt").unyt_array(np.asarray(value), units)


def in_astropy(value, units="kpc"):
    return pytest.importorskip("astropy.units").Quantity(value, units)


def in_pint(value):
    return pytest.importorskip("pint").Quantity(np.asarray(value), "km")


class Quantity(np.ndarray):
    unit = "kpc"  # as Astropy names it


class Stored:
    """As h5py's, netCDF's and xarray's: no array, but it gives one."""

    def __init__(self, values, **attributes):
        self.values = values
        vars(self).update(attributes)

    def __array__(self, dtype=None, copy=None):
        return self.values


SPOILERS = {
    "unyt": (in_unyt, TypeError, "units.*one system"),
    "unit": (
        lambda value: np.asarray(value).view(Quantity),
        TypeError,
        "units.*one system",
    ),
    "mask": (masked, ValueError, "masked values; fill"),
}


@pytest.mark.parametrize("spoiler", SPOILERS)
@pytest.mark.parametrize(("call", "name"), ARGUMENTS)
def test_every_argument_refuses_units_and_masks(call, name, spoiler):
    spoil, kind, words = SPOILERS[spoiler]
    called = "potential" if name == "out" else name
    with pytest.raises(kind, match=rf"^{called}(\[\d\])? has {words}"):
        changed(call, name, in_last_item(spoil))


@pytest.mark.parametrize("spoiler", SPOILERS)
@pytest.mark.parametrize(
    "hidden",
    [
        in_last_number,
        lambda spoil: lambda value: deque(map(spoil, value)),
        lambda spoil: lambda value: Stored(spoil(value)),
        lambda spoil: lambda value: [Stored(spoil(row)) for row in value],
        lambda spoil: lambda value: Stored(value, data=spoil(value)),
    ],
)
@pytest.mark.parametrize(("call", "name"), CONVERTED)
def test_no_container_hides_units_or_masks(call, name, hidden, spoiler):
    spoil, kind, words = SPOILERS[spoiler]
    with pytest.raises(kind, match=rf"^{name}(\[\d\])? has {words}"):
        changed(call, name, hidden(spoil))


def in_xarray(value, **attributes):
    return pytest.importorskip("xarray").DataArray(value, attrs=attributes)


@pytest.mark.parametrize(
    "spoil",
    [
        in_astropy,
        in_pint,
        partial(in_unyt, units="km/m"),
        partial(in_xarray, units="g/cm**3"),
        lambda value: in_xarray(in_pint(value)),
        lambda value: pytest.importorskip("astropy.utils.masked").Masked(
            value, mask=True
        ),
    ],
)
@pytest.mark.parametrize("name", ["density", "G", "particle_mass", "scale_factor"])
def test_refuses_the_units_and_masks_of_other_libraries(name, spoil):
    with pytest.raises((TypeError, ValueError), match=f"^{name} has (units|masked)"):
        changed("hierarchy", name, spoil)


@pytest.mark.parametrize(
    "change",
    [
        np.ndarray.tolist,
        list,
        np.ma.masked_invalid,
        Stored,
        partial(Stored, units=None),
        partial(Stored, units=""),
        partial(Stored, unit=np.arange(3)),
        partial(in_unyt, units="dimensionless"),
        partial(in_astropy, units=""),
        in_xarray,
        partial(in_xarray, units="1"),
    ],
)
@pytest.mark.parametrize(("call", "name"), CONVERTED)
def test_what_has_no_units_and_hides_nothing_passes(call, name, change, backend):
    assert_no_change(call, name, change, backend)


def test_a_dataset_of_h5py_passes(tmp_path, backend):
    with pytest.importorskip("h5py").File(tmp_path / "gas.h5", "w") as file:
        stored = lambda density: file.create_dataset("density", data=density)
        assert_no_change("hierarchy", "density", stored, backend)


def short_numpy_scalar(value):
    return {bool: np.bool_, int: np.uint8, float: np.float32}[type(value)](value)


@pytest.mark.parametrize(
    "change",
    [
        short_numpy_scalar,
        np.array,
        np.atleast_1d,
        np.atleast_2d,
        lambda value: [[value]],
    ],
)
@pytest.mark.parametrize(("call", "name"), SCALARS)
def test_a_number_or_a_flag_may_be_numpys(call, name, change, backend):
    assert_no_change(call, name, change, backend)


@pytest.mark.parametrize("false", [np.False_, np.array([False]), [False]])
def test_a_false_flag_stays_false(false, backend):
    for call in "solve", "hierarchy":
        assert changed(call, "acceleration", lambda _: false, backend)[1] is None
    with pytest.raises(ValueError, match="kick=True"):
        changed("batch", "kick", lambda _: false, backend)


def column(vector):
    return np.asarray(vector)[..., None]


@pytest.mark.parametrize(
    "change",
    [
        column,
        lambda vector: column(vector).tolist(),
        lambda vector: np.float64([vector]),
    ],
)
@pytest.mark.parametrize(
    ("call", "name"),
    [
        ("setup", "root_cells"),
        ("balance", "root_cells"),
        ("hierarchy", "particle_mass"),
        ("hierarchy", "particle_position"),
        ("hierarchy", "scale_factor"),
    ],
)
def test_a_vector_may_be_a_column_or_a_row(call, name, change, backend):
    assert_no_change(call, name, change, backend)


def test_corners_and_faces_may_be_columns(backend):
    assert_no_change("setup", "levels", lambda levels: map(column, levels), backend)
    faces = ["open", "mirror", "periodic", "periodic", "open", "open"]
    found, clean = (
        pg.solve(np.ones((4, 5, 6)), 1, kinds) for kinds in (column(faces), faces)
    )
    assert np.array_equal(found.potential, clean.potential)


@pytest.mark.parametrize(
    ("mass", "position"),
    [((2, 2), (4, 3)), ((4,), (3, 4)), ((4,), (12,)), ((0,), (1, 3)), ((1,), (0,))],
)
def test_particles_of_other_shapes_are_refused(mass, position):
    plan = pg.HierarchyPlan(**MESH, max_particles=4)
    with pytest.raises(ValueError, match=r"allowed: \(n,\) and \(n, 3\)"):
        plan.solve(
            cubes(9), particle_mass=np.ones(mass), particle_position=np.ones(position)
        )


@pytest.mark.parametrize("scheme", ["composite", "direct"])
@pytest.mark.parametrize("max_particles", [0, 2])
@pytest.mark.parametrize(
    ("mass", "position"),
    [([], []), ((), np.empty((0, 3))), (np.empty((0, 1)), [[], [], []])],
)
def test_no_particles_leave_the_gas_alone(
    mass, position, max_particles, scheme, backend
):
    plan = pg.HierarchyPlan(
        **MESH, scheme=scheme, max_particles=max_particles, backend=backend
    )
    density = cubes(9)
    result = plan.solve(density, particle_mass=mass, particle_position=position)
    assert np.array_equal(result.acceleration, plan.solve(density).acceleration)
    assert result.particle_potential.shape == (0,)
    assert result.particle_acceleration.shape == (0, 3)
