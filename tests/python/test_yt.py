import os
import subprocess

import h5py
import numpy as np
import poisson_gravity as pg
import pytest
from exact import Ball, assert_second_order, ball_errors, centres, error, mode
from made_datasets import (
    ACCELERATION,
    BALL,
    POTENTIAL,
    WALLS,
    grids,
    leaves_of,
    octree,
    refined_by_four,
    unaligned,
    uniform,
    yt,
)

testing = pytest.importorskip("yt.testing")


@pytest.mark.parametrize("make", [unaligned, refined_by_four, octree])
def test_a_ball_converges_at_second_order(make):
    points = np.random.default_rng(4).random((3, 20000)) * [[1], [0.88], [0.96]]

    def errors_at(times):
        ds = make(times)
        assert pg.add_fields(ds, G=1).faces == ("open",) * 6
        sampled = pg.sample(ds, points.T)
        leaves, potential, acceleration = leaves_of(ds.all_data())
        on_leaves = ball_errors(BALL, leaves, potential, acceleration)
        if make is octree:
            # Along a concave edge of a level, the coarse slope is one-sided and the force is of
            # first order. Edges hold a share h² of the cells, so the rms is still of second order.
            exact = BALL.acceleration(leaves)
            on_leaves[1] = np.linalg.norm(acceleration - exact) / np.linalg.norm(exact)
        return np.append(
            on_leaves,
            ball_errors(BALL, points, sampled.potential.d, sampled.acceleration.d.T),
        )

    assert_second_order(errors_at(2), errors_at(4))


def test_cells_of_unequal_widths_converge_at_second_order():
    """They are refined by 8, and a box of them starts away from the origin."""
    low, box = np.array([-0.125, 0.125, 0]), np.array([1.25, 0.75, 1])
    points = low[:, None] + np.random.default_rng(4).random((3, 5000)) * box[:, None]

    def errors_at(root):
        listed = []
        for level, first, end in (0, 0, 1), (1, 3 / 8, 4 / 8):
            shape = np.int64((end - first) * root * 8**level)
            cells = np.indices(shape).T + 0.5
            centre = (low + box * (first + cells / (root * 8**level))).T
            edges = {"left_edge": low + first * box, "right_edge": low + end * box}
            gas = BALL.density(centre), "code_mass/code_length**3"
            listed.append(
                {"level": level, "dimensions": shape, "density": gas, **edges}
            )
        bbox = np.column_stack([low, low + box])
        ds = yt.load_amr_grids(listed, root, bbox, refine_by=8, periodicity=WALLS)
        pg.add_fields(ds, G=1)
        sampled = pg.sample(ds, points.T)
        return np.append(
            ball_errors(BALL, *leaves_of(ds.all_data())),
            ball_errors(BALL, points, sampled.potential.d, sampled.acceleration.d.T),
        )

    root = np.array([32, 48, 32])
    assert_second_order(errors_at(root), errors_at(2 * root))


def test_a_particle_lies_among_cells_of_unequal_widths():
    star = {f"particle_position_{axis}": np.array([0.5]) for axis in "xyz"}
    data = star | {"particle_mass": np.array([2.0]), "density": np.zeros((64, 32, 48))}
    ds = yt.load_uniform_grid(data, (64, 32, 48), periodicity=WALLS)
    pg.add_fields(ds, G=1)
    pull = pg.sample(ds, [0.74, 0.18, 0.5]).acceleration.d
    assert error(pull, 2 / 0.4**2 * np.array([-0.6, 0.8, 0])) < 0.02


def test_the_gpu_serves_too(backend):
    ds = unaligned(2)
    pg.add_fields(ds, G=1, backend=backend)
    assert np.all(ball_errors(BALL, *leaves_of(ds.all_data())) < 0.02)


def test_a_rough_density_keeps_its_mass():
    """Between periodic sides, Gauss's law gives the pull on the empty layers at both ends.

    It holds to round-off for the equation's own gradients, which the polish would replace.
    """
    random = np.random.default_rng(5)

    def rough(points):
        return random.random(points.shape[1:]) * (np.abs(points[2] - 0.5) < 0.3)

    boxes = [(1, (0, 3, 5), (7, 12, 9)), (2, (0, 7, 11), (5, 24, 16))]
    ds = grids(rough, np.array([12, 12, 13]), boxes, periodicity=(True, True, False))
    pg.add_fields(ds, G=1, discretisation="amrex")
    data = ds.all_data()
    height, pull = data["index", "z"].d, data[ACCELERATION[2]].d
    flux = pull[height < 1 / 12].mean() - pull[height > 1].mean()
    assert flux == pytest.approx(4 * np.pi * data["gas", "mass"].d.sum(), rel=1e-9)


def test_a_periodic_box_of_any_shape():
    potential, eigenvalue, gradient = mode((11, 7, 13), ["periodic"] * 6)
    ds = uniform(eigenvalue * potential, nprocs=4)
    pg.add_fields(ds, G=1 / (4 * np.pi), tolerance=1e-13)
    _, *found = leaves_of(
        ds.covering_grid(0, ds.domain_left_edge, ds.domain_dimensions)
    )
    assert error(found[0], potential) < 1e-12
    assert error(found[1], -gradient) < 1e-12
    inside, beyond = pg.sample(ds, [[0, 0.5, 0.5], [11, 0.5 + 7, 0.5 - 26]]).potential.d
    assert beyond == pytest.approx(inside, rel=1e-12)
    # The mode has the phase 0.7 on each low face. A quartic spline damps it by sinc⁵, and its
    # coefficients make up for the leading term. Its aliases are below 6⁻⁵.
    exact = np.cos(0.7) * np.cos(0.7 + np.pi / 7) * np.cos(0.7 + np.pi / 13)
    waves = 1 / np.array([11, 7, 13])
    gain = np.prod(np.sinc(waves) ** 5) * (
        1 + 5 / 6 * np.sum(np.sin(np.pi * waves) ** 2)
    )
    assert inside == pytest.approx(gain * exact, rel=1e-3)


def test_a_periodic_root_that_is_not_whole_patches():
    def wave(points):
        return np.sin(2 * np.pi * points.sum(axis=0))

    def errors_at(cells):
        box = (1, 0, (cells // 2, cells // 5, cells))
        ds = grids(wave, np.array([cells] * 3), [box], periodicity=(True,) * 3)
        pg.add_fields(ds, G=1)
        points, potential, acceleration = leaves_of(ds.all_data())
        pull = 2 / 3 * np.cos(2 * np.pi * points.sum(axis=0))
        return np.array(
            [
                error(potential, -wave(points) / (3 * np.pi)),
                error(acceleration[1], pull),
            ]
        )

    assert_second_order(errors_at(30), errors_at(60))


def test_mirrors_complete_a_ball():
    ball = Ball((0, 0.55, 0.5))
    points = np.array([[0, 0.55, 0.45], [0.002, 0.548, 0.6], [0.4, 0, 0.9]]).T

    def errors_at(times):
        shape, width = times * np.array([17, 22, 37]), 1 / (40 * times)
        ds = uniform(ball.density(centres(shape, width)), width)
        pg.add_fields(ds, G=1, faces="mirror open open mirror open open")
        sampled = pg.sample(ds, points.T)
        return np.append(
            ball_errors(ball, *leaves_of(ds.all_data())),
            ball_errors(ball, points, sampled.potential.d, sampled.acceleration.d.T),
        )

    assert_second_order(errors_at(1), errors_at(2))


@pytest.mark.parametrize("discretisation", ["polished", "amrex"])
def test_structure_at_an_open_face_is_right(discretisation):
    ball = Ball((0.06, 0.5, 0.5), 0.05)
    boxes = [
        (1, (0, 4, 4), (4, 12, 12)),
        (2, (0, 12, 12), (6, 20, 20)),
        (3, (0, 26, 26), (10, 38, 38)),
    ]
    ds = grids(ball.density, np.array([16] * 3), boxes)
    pg.add_fields(ds, G=1, discretisation=discretisation)
    assert ball_errors(ball, *leaves_of(ds.all_data()))[0] < 0.02


def test_particles_and_g_have_the_datasets_units():
    """The sun pulls with 5.93 mm/s² at one astronomical unit."""
    sun = {f"particle_position_{axis}": np.array([1.5]) for axis in "xyz"}
    sun["particle_mass"] = (np.array([1.0]), "Msun")
    ds = uniform(
        np.zeros((30, 30, 30)),
        0.1,
        more=sun,
        periodicity=WALLS,
        length_unit="AU",
        mass_unit="Mjup",
        time_unit="yr",
        unit_system="mks",
    )
    assert pg.add_fields(ds).particles == ("io",)
    point = ds.arr([2.1, 2.3, 1.5], "AU").to("km")
    pull = pg.sample(ds, point).acceleration
    assert str(pull.units) == str(ds.r[ACCELERATION[0]].units) == "m/s**2"
    assert error(pull.d, -5.930e-3 * np.array([0.6, 0.8, 0])) < 0.01
    assert pg.sample(ds, list(point)).acceleration.tolist() == pull.tolist()

    pg.add_fields(ds, particles=False)
    assert not ds.r[POTENTIAL].any()


def test_takes_another_density_and_g_with_units():
    ds = unaligned(1)
    ds.add_field(
        ("gas", "dust"),
        lambda field, data: data["gas", "density"] / 4,
        "cell",
        units="kg/m**3",
    )
    pg.add_fields(ds, density=("gas", "dust"), G=yt.YTQuantity(4e-3, "m**3/kg/s**2"))
    assert ball_errors(BALL, *leaves_of(ds.all_data()))[0] < 0.02


def test_points_keep_their_own_units():
    ds = uniform(CUBE, periodicity=WALLS, length_unit="kpc")
    other = uniform(CUBE, length_unit="pc")
    expected = pg.sample(ds, [[0.004] * 3]).potential.d
    for points in other.arr([[4] * 3], "code_length"), [[yt.YTQuantity(4, "pc")] * 3]:
        assert error(pg.sample(ds, points).potential.d, expected) < 1e-12


def test_solve_refuses_numbers_with_units():
    with pytest.raises(TypeError, match="cell_size has units"):
        pg.solve(CUBE, yt.YTQuantity(1, "kpc"))


def test_a_cosmological_box_feels_only_its_overdensity():
    ds = uniform(np.ones((8, 8, 8)), periodicity=WALLS)
    ds.cosmological_simulation, ds.current_redshift, ds.omega_matter = 1, 1.0, 0.3
    ds.cosmology = yt.utilities.cosmology.Cosmology(0.7, 0.3, 0.7)
    mean = 1.878e-29 * 0.7**2 * 0.3 * 2**3
    ds.add_field(
        ("gas", "mean"),
        lambda field, data: data["gas", "density"] * mean,
        "cell",
        units="g/cm**3",
    )
    pg.add_fields(ds, density=("gas", "mean"), G=1)
    assert (
        np.abs(ds.r[POTENTIAL].d).max()
        < 1e-3 * mean * np.abs(pg.solve(np.ones((8, 8, 8))).potential).max()
    )
    plain = mean * pg.solve(np.ones((8, 8, 8))).potential.min()
    for choice in {"particles": False}, {"background_density": 0}:
        pg.add_fields(ds, density=("gas", "mean"), G=1, **choice)
        assert ds.r[POTENTIAL].d.min() / plain == pytest.approx(1, rel=0.01)


def test_serves_every_kind_of_data_object():
    ds = unaligned(2)
    pg.add_fields(ds, G=1)
    for data in (
        ds.slice("z", 0.5),
        ds.sphere("c", 0.2),
        ds.ray([0.1, 0.2, 0.3], [0.8, 0.7, 0.6]),
        ds.index.grids[0],
        ds.index.grids[1].retrieve_ghost_zones(2, []),
        ds.covering_grid(2, [0.25] * 3, [40] * 3),
        ds.arbitrary_grid([0.1] * 3, [0.8] * 3, [9, 20, 31]),
    ):
        assert np.all(ball_errors(BALL, *leaves_of(data)) < 0.02), data
    image = yt.SlicePlot(ds, "z", ("gravity", "acceleration_magnitude")).frb
    strongest = np.linalg.norm(
        BALL.acceleration(leaves_of(ds.all_data())[0]), axis=0
    ).max()
    assert image["gravity", "acceleration_magnitude"].d.max() == pytest.approx(
        strongest, rel=0.02
    )


def test_yt_takes_the_gradient_of_the_potential():
    ds = uniform(np.random.default_rng(7).random((16, 8, 8)), nprocs=2)
    pg.add_fields(ds)
    gradient = ds.add_gradient_fields(POTENTIAL)[0]
    assert error(-ds.r[gradient].to_value("cm/s**2"), ds.r[ACCELERATION[0]].d) < 1e-8


CUBE = np.ones((8, 8, 8))


@pytest.mark.parametrize(
    ("make", "settings", "words"),
    [
        (lambda: uniform(CUBE[:, :, :1]), {}, "2-D"),
        (lambda: uniform(CUBE, 0.1, geometry="spherical"), {}, "spherical"),
        (
            lambda: yt.load_uniform_grid(
                {"density": CUBE}, (8, 8, 8), bbox=np.outer([1, 1, 100], [0, 1])
            ),
            {},
            "100 times as long as they are wide",
        ),
        (
            lambda: grids(BALL.density, [8] * 3, [(1, 2, 4)], refine_by=3),
            {},
            "power of 2",
        ),
        (
            lambda: grids(BALL.density, [8] * 3, [(1, 2, 5), (1, 4, 6)]),
            {},
            "times its box",
        ),
        (lambda: testing.fake_hexahedral_ds(), {}, "grids, an octree or particles"),
        (lambda: uniform(CUBE * np.nan), {}, "not finite"),
        (lambda: uniform(CUBE), {"density": ("gas", "mass")}, "no density"),
        (lambda: uniform(CUBE), {"density": "dust"}, "no density"),
        (lambda: uniform(CUBE), {"density": False}, "neither"),
        (lambda: uniform(CUBE), {"particles": ["stars"]}, "particles names 'stars'"),
        (lambda: uniform(CUBE), {"density": ["gas", "density"]}, "no density"),
        (lambda: uniform(CUBE), {"particles": 1}, "particles is 1"),
        (lambda: uniform(CUBE), {"G": "x"}, "^G"),
        (lambda: uniform(CUBE), {"G": yt.units.G}, "^G cannot be converted"),
        (
            lambda: uniform(CUBE),
            {"G": yt.YTQuantity(1, "cm")},
            "^G has the wrong units",
        ),
        (lambda: uniform(CUBE), {"background_density": np.nan}, "^background_density"),
        (lambda: uniform(CUBE), {"faces": "closed"}, "faces"),
        (lambda: uniform(CUBE), {"discretisation": "mlmg"}, "discretisation"),
        (lambda: "Data_000000", {}, "ds is a str"),
    ],
)
def test_refuses_by_name(make, settings, words):
    ds = make()
    with pytest.raises((TypeError, ValueError), match=words):
        pg.add_fields(ds, **settings)


@pytest.mark.parametrize("points", [[4, 4], [np.nan, 4, 4], yt.YTArray([4, 4, 4], "s")])
def test_refuses_points_by_name(points):
    with pytest.raises(ValueError, match="^points"):
        pg.sample(uniform(CUBE, periodicity=(True, True, False)), points)


@pytest.mark.parametrize(
    "name",
    [
        "clumps-periodic-quad-double",
        "hernquist-isolated-single",
        "plummer-particles-single",
        "mixed-edges-double",
        "patch16-single",
    ],
)
def test_a_snapshot_matches_the_programs_composite_solve(snapshots, name, tmp_path):
    program = os.environ.get("PROGRAM") or pytest.skip("PROGRAM is not set")
    path, dump_path = snapshots / f"{name}.h5", tmp_path / "dump.h5"
    flags = ["--scheme", "composite", "--precision", "double", "--repeat", "1"]
    subprocess.run(
        [program, "--input", path, "--output", dump_path, *flags], check=True
    )
    with h5py.File(dump_path) as dump:
        result = {
            key: values[:] for key, values in dump["results/composite/cpu"].items()
        }
        places = zip(dump["hierarchy/level"][:], dump["hierarchy/corner"][:])
        row_of = {(level, *corner): row for row, (level, corner) in enumerate(places)}

    ds = yt.load(path)
    pg.add_fields(ds)
    found, expected = [], []
    for grid in ds.index.grids[::5]:  # each is a group of eight patches
        _, potential, acceleration = leaves_of(grid)
        row = row_of[grid.Level, *grid.get_global_startindex()]
        first = (..., *(slice(side // 2) for side in potential.shape))
        found.append([potential[first], *acceleration[first]])
        expected.append(
            [result["potential"][row].T, *result["acceleration"][row].swapaxes(1, 3)]
        )
    found, expected = np.array(found), np.array(expected)
    # Each is within 1e-9 of the same equation's solution.
    assert error(found[:, 0], expected[:, 0]) < 2e-9
    assert error(found[:, 1:], expected[:, 1:]) < 2e-9


def test_a_second_call_replaces_what_was_read():
    ds = uniform(np.ones((8, 8, 8)), periodicity=WALLS)
    pg.add_fields(ds, G=1)
    held = ds.r, ds.all_data(), ds.index.grids[0]
    ds.add_field(
        ("gas", "binding"), lambda field, data: -data[POTENTIAL], "cell", units="erg/g"
    )
    fields = POTENTIAL, ("gravity", "acceleration_magnitude"), ("gas", "binding")
    before = [data[field].d.copy() for data in held for field in fields]
    pg.add_fields(ds, G=2)
    after = [data[field].d for data in held for field in fields]
    assert all(error(new, 2 * old) < 1e-9 for old, new in zip(before, after))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("treads", 2),
        ("dtype", "float32"),
        ("deposit", "cloud"),
        ("margin", 8),
        ("backend", "tpu"),
    ],
)
def test_refuses_a_setting_by_name(name, value):
    with pytest.raises((TypeError, ValueError), match=name):
        pg.add_fields(uniform(CUBE), faces="periodic", **{name: value})
