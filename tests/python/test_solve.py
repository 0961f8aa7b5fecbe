from concurrent.futures import ThreadPoolExecutor

import numpy as np
import poisson_gravity as pg
import pytest
from exact import Ball, assert_second_order, ball_errors, centres, error, mode

ROUGH = np.random.default_rng(1).integers(0, 100, (13, 6, 9)).astype(float)


def errors_of(ball, shape, cell_size, faces="open", dtype=float):
    points = centres(shape, cell_size)
    result = pg.solve(ball.density(points).astype(dtype), cell_size, faces, G=2)
    assert result.potential.dtype == result.acceleration.dtype == dtype
    return ball_errors(ball, points, result.potential / 2, result.acceleration / 2)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_ball_converges_at_second_order(dtype):
    assert_second_order(
        errors_of(Ball(), (50, 37, 41), 1 / 40, dtype=dtype),
        errors_of(Ball(), (100, 74, 82), 1 / 80, dtype=dtype),
    )


def test_mirrors_complete_a_ball():
    ball = Ball((0, 0.55, 0.5))
    faces = "mirror open, open mirror, open open"
    assert_second_order(
        errors_of(ball, (17, 22, 37), 1 / 40, faces),
        errors_of(ball, (34, 44, 74), 1 / 80, faces),
    )


@pytest.mark.parametrize(
    "shape", [(11, 7, 13), (17, 7, 19), (16, 16, 16), (5, 1, 3), (3, 4, 1)]
)
@pytest.mark.parametrize(
    "faces",
    [
        ["periodic"] * 6,
        ["mirror", "mirror", "periodic", "periodic", "dirichlet", "dirichlet"],
        ["dirichlet", "mirror", "mirror", "dirichlet", "periodic", "periodic"],
    ],
)
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_recovers_a_mode(shape, faces, dtype):
    potential, eigenvalue, gradient = mode(shape, faces)
    density = eigenvalue * potential / (4 * np.pi * 0.5**2)
    result = pg.solve(density.astype(dtype), 0.5, faces)
    bound = 100 * np.finfo(dtype).eps
    assert error(result.potential, potential) < bound
    assert error(result.acceleration, -gradient / 0.5) < bound


def test_each_axis_has_its_own_cell_width():
    def errors_at(times):
        widths = np.array([1 / 64, 1 / 32, 1 / 44]) / times
        shape = times * np.array([60, 29, 41])
        return errors_of(Ball(), shape, widths.reshape(3, 1, 1, 1))

    assert_second_order(errors_at(1), errors_at(2))


def test_recovers_a_mode_as_the_widths_change():
    faces = ["dirichlet", "mirror", "periodic", "periodic", "mirror", "mirror"]
    for widths in (0.5, 3, 1), (3, 1, 0.5), (6, 2, 1), (1, 1000, 1):
        potential, eigenvalue, gradient = mode((11, 7, 13), faces, widths)
        result = pg.solve(eigenvalue * potential, widths, faces, G=1 / (4 * np.pi))
        assert error(result.potential, potential) < 1e-13
        assert error(result.acceleration, -gradient) < 1e-13


@pytest.mark.parametrize("shape", [(1, 1, 1), (1, 11, 2), (23, 5, 13)])
def test_a_cell_has_the_potential_of_watsons_integral(shape):
    density = np.zeros(shape)
    density[-1, 0, -1] = 1
    potential = pg.solve(density).potential[-1, 0, -1]
    assert potential == pytest.approx(-4 * np.pi * 0.252731009858663, rel=1e-7)


def test_a_sheet_pulls_evenly():
    density = np.zeros((5, 11, 3))
    density[:, 4] = 1
    result = pg.solve(density, faces="periodic periodic open open periodic periodic")
    height = np.arange(11) - 4
    assert error(result.potential[2, :, 1], 2 * np.pi * np.abs(height)) < 1e-7
    assert error(result.acceleration[1, 2, :, 1], -2 * np.pi * np.sign(height)) < 1e-7


def test_single_precision_keeps_a_weak_force_beside_a_strong_one():
    x, _, z = np.indices((16, 16, 2048)) + 0.5
    density = np.exp(-(((z - 1024) / 64) ** 2)) * (1 + 0.01 * np.cos(np.pi * x / 8))
    density = density.astype(np.float32)
    faces = "periodic periodic periodic periodic open open"
    single = pg.solve(density, faces=faces).acceleration
    double = pg.solve(density.astype(np.float64), faces=faces).acceleration
    assert single.dtype == np.float32
    assert error(single[0], double[0]) < np.finfo(np.float32).eps


def unaligned(array):
    return np.frombuffer(b"x" + array.tobytes(), offset=1).reshape(array.shape)


@pytest.mark.parametrize(
    "stored",
    [
        np.asfortranarray,
        lambda a: a.astype(">f8"),
        lambda a: a.astype(np.uint8),
        lambda a: a.astype(">i4"),
        lambda a: a.astype(np.longdouble),
        lambda a: a[::-1, :, ::-1].copy()[::-1, :, ::-1],
        lambda a: a.repeat(2, axis=2)[:, :, ::2],
        lambda a: np.broadcast_to(a, a.shape),  # which is read-only
        np.ma.masked_invalid,
        np.ndarray.tolist,
        unaligned,
    ],
)
def test_storage_changes_no_bit(stored):
    result, plain = pg.solve(stored(ROUGH)), pg.solve(ROUGH)
    assert np.array_equal(result.potential, plain.potential)
    assert np.array_equal(result.acceleration, plain.acceleration)


@pytest.mark.parametrize("dtype", [">f4", "f2"])
def test_short_types_stay_single(dtype):
    assert pg.solve(ROUGH.astype(dtype)).potential.dtype == np.float32


def test_cgs_units_fit_single_precision():
    result = pg.solve(np.float32(1e-27 * ROUGH), 3e22, G=6.674e-8)
    exact = pg.solve(ROUGH).acceleration * 1e-27 * 3e22 * 6.674e-8
    assert error(result.acceleration, exact) < 1e-5


def test_writes_into_out():
    out = pg.solve(ROUGH)
    twice = 2 * out.potential
    assert pg.solve(2 * ROUGH, out=out).potential is out.potential
    assert np.array_equal(out.potential, twice)
    assert pg.solve(ROUGH, acceleration=False).acceleration is None


def test_threads_share_nothing():
    plain = pg.solve(ROUGH).potential
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda n: pg.solve(ROUGH * 2**n).potential, range(40)))
    assert all(np.array_equal(found, plain * 2**n) for n, found in enumerate(results))


def test_another_library_gets_its_own_arrays():
    library = pytest.importorskip("array_api_strict")
    result = pg.solve(library.asarray(ROUGH, dtype=library.int32))
    assert result.acceleration.__array_namespace__() is library
    assert np.array_equal(np.from_dlpack(result.potential), pg.solve(ROUGH).potential)


@pytest.mark.parametrize(
    ("name", "value", "kind"),
    [
        ("density", ROUGH[0], ValueError),
        ("density", ROUGH[:0], ValueError),
        ("density", ROUGH * 1j, TypeError),
        ("density", None, TypeError),
        ("density", np.where(ROUGH == 7, np.nan, ROUGH), ValueError),
        ("density", np.where(ROUGH == 7, np.inf, ROUGH), ValueError),
        ("density", np.ma.masked_equal(ROUGH, 7), ValueError),
        ("cell_size", 0, ValueError),
        ("cell_size", (1, 2), ValueError),
        ("cell_size", (1, 2, np.inf), ValueError),
        ("cell_size", (1, 2, 1e4), ValueError),
        ("cell_size", None, TypeError),
        ("G", np.nan, ValueError),
        ("faces", "isolated", ValueError),
        ("faces", ["open"] * 3, ValueError),
        ("faces", ["periodic"] + ["open"] * 5, ValueError),
        ("faces", ["dirichlet"] + ["open"] * 5, ValueError),
        ("threads", 0, ValueError),
        ("out", ROUGH, TypeError),
    ],
)
def test_errors_name_the_argument(name, value, kind):
    with pytest.raises(kind, match=rf"\b{name}\b"):
        pg.solve(**{"density": ROUGH, name: value})


@pytest.mark.parametrize(
    "potential",
    [
        np.empty((13, 6, 8)),
        np.empty(ROUGH.shape, np.float32),
        np.empty(ROUGH.shape, ">f8"),
        np.empty(ROUGH.shape, order="F"),
        np.broadcast_to(ROUGH, ROUGH.shape),
    ],
)
def test_refuses_an_output_that_does_not_fit(potential):
    with pytest.raises((TypeError, ValueError), match="^potential"):
        pg.solve(ROUGH, out=pg.Gravity(potential))


def test_a_side_that_no_transform_takes_is_refused_at_once():
    with pytest.raises(ValueError, match="the number of cells along an axis"):
        pg.solve(np.broadcast_to(1.0, (1, 1, 2**30)))
