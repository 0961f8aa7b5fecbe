"""The calls on a plan's mesh, and the energy of plain arrays."""

import numpy as np
import poisson_gravity as pg
import pytest
from exact import Ball, assert_second_order, box_energy, error, point_sums

BALL = Ball()
RANDOM = np.random.default_rng(11)
CUBE = 1.88231264  # the mean of 1/distance in a unit cube


def nested(times, faces="open", inner=((9, 7, 11), (21, 22, 20)), **settings):
    """A plan in the unit cube with one unaligned box, and the centres of its boxes' cells."""
    cells = 32 * times
    boxes = [np.array([(0, 0, 0), (cells,) * 3]), 2 * times * np.array(inner)]
    plan = pg.HierarchyPlan(
        [cells] * 3, [[box] for box in boxes], 1 / cells, faces, **settings
    )
    centres = [
        (np.indices((end - first)[::-1])[::-1] + 0.5 + first[:, None, None, None])
        / (cells << level)
        for level, (first, end) in enumerate(boxes)
    ]
    return plan, centres


def sampler_of(plan, density):
    return pg.Sampler(plan, plan.solve(density).potential, density)


def test_a_sampler_is_of_second_order(backend):
    points = RANDOM.random((3, 20000))

    def errors_at(times):
        plan, centres = nested(times, inner=((8, 8, 12), (20, 24, 20)), backend=backend)
        sampler = sampler_of(plan, [BALL.density(each) for each in centres])
        found = sampler(points.T)
        misses = sampler.tides(points.T).T - BALL.tides(points)
        assert np.median(np.abs(misses)) < 1e-3 / times**2
        assert (
            error(misses + BALL.tides(points), BALL.tides(points)) < 0.1 / times
        )  # at edges
        return np.array(
            [
                error(found.potential, BALL.potential(points)),
                error(found.acceleration.T, BALL.acceleration(points)),
            ]
        )

    assert_second_order(errors_at(1), errors_at(2))


def test_it_holds_at_any_distance(backend):
    plan, centres = nested(2, backend=backend)
    sampler = sampler_of(plan, [BALL.density(each) for each in centres])
    points = RANDOM.normal(size=(3, 5000))
    points = 0.5 + points * np.geomspace(1, 1e6, 5000) / np.linalg.norm(points, axis=0)
    found, pull = sampler(points.T), BALL.acceleration(points)
    # No cell there is wider than 1/16 of its distance, and (1/16)² is 0.4%.
    assert np.abs(found.potential / BALL.potential(points) - 1).max() < 0.004
    misses = np.linalg.norm(found.acceleration.T - pull, axis=0)
    assert (misses / np.linalg.norm(pull, axis=0)).max() < 0.01


@pytest.mark.parametrize(
    "faces",
    [
        "open",
        "periodic",
        "mirror",
        "mirror open open mirror open open",
        "periodic periodic periodic periodic open open",
        "open mirror periodic periodic open open",
    ],
)
def test_the_work_along_any_path_is_the_drop_of_the_potential(faces):
    """The density is rough, and the paths cross the level's edges and the faces."""
    plan, centres = nested(1, faces, inner=((0, 7, 11), (21, 22, 32)))
    sampler = sampler_of(plan, [RANDOM.random(each.shape[1:]) ** 8 for each in centres])
    for start, end in RANDOM.uniform(-0.7, 1.7, (5, 2, 3)):
        path = sampler(np.linspace(start, end, 200_001))
        pulls = path.acceleration @ (end - start) / 200_000
        work = np.cumsum(pulls[1:] + pulls[:-1]) / 2
        assert error(work, path.potential[0] - path.potential[1:]) < 1e-5


def test_a_sheet_pulls_alike_at_any_height():
    plan, centres = nested(1, "periodic periodic periodic periodic open open")
    density = [1.0 * (np.abs(z - 0.5) < 0.25) for _, _, z in centres]
    heights = np.array([-1e4, -3, -0.01, 1.2, 50])
    found = sampler_of(plan, density)(np.column_stack([heights] * 3))
    assert (
        error(found.acceleration, np.outer(np.sign(0.5 - heights), [0, 0, np.pi]))
        < 1e-4
    )
    rises = found.potential - found.potential[2]
    assert error(rises, np.pi * (np.abs(heights - 0.5) - 0.51)) < 1e-4


def test_a_sheet_off_the_middle_does_too():
    faces = ["periodic"] * 4 + ["open"] * 2
    plan = pg.HierarchyPlan([32] * 3, [[[(0, 0, 0), (32, 32, 32)]]], 1 / 32, faces)
    density = np.zeros((32, 32, 32))
    density[8:12] = 8
    found = sampler_of(plan, [density])([[0.1, 0.2, z] for z in (-1e3, -0.5, 2, 50)])
    assert error(found.acceleration[:, 2], 2 * np.pi * np.array([1, 1, -1, -1])) < 1e-4


def test_a_line_pulls_as_one_over_the_distance():
    plan, centres = nested(1, "open open open open periodic periodic")
    density = [
        1.0 * (np.maximum(abs(x - 0.5), abs(y - 0.5)) < 0.125) for x, y, _ in centres
    ]
    radii = np.array([2, 30, 1e3, 1e5])
    found = sampler_of(plan, density)(0.5 + np.outer(radii, [0.6, 0.8, 3]))
    assert (
        error(found.acceleration * radii[:, None], np.tile([-0.6, -0.8, 0], (4, 1)) / 8)
        < 0.01
    )
    assert error(np.diff(found.potential), np.diff(np.log(radii)) / 8) < 0.01


def test_an_octant_has_its_images():
    ball = Ball((0, 1, 0), 0.6)
    plan, centres = nested(2, "mirror open open mirror mirror open")
    sampler = sampler_of(plan, [ball.density(each) for each in centres])
    points = RANDOM.uniform(-3, 3, (3, 5000))
    assert error(sampler(points.T).acceleration.T, ball.acceleration(points)) < 0.01
    assert error(sampler.tides(points.T).T, ball.tides(points)) < 0.02


@pytest.mark.parametrize(
    ("faces", "point", "words"),
    [
        ("dirichlet", [0.5, 1.1, 0.5], "point 0 lies beyond a dirichlet face"),
        ("open", [0.5, 1.1, 0.5], "point 0 lies beyond an open face"),
        ("periodic", [0.5, np.inf, 0.5], "point 0 is not finite"),
        ("periodic", [0.5, 0.5], "points has the shape"),
    ],
)
def test_a_sampler_refuses_by_name(faces, point, words):
    plan, centres = nested(1, faces)
    sampler = pg.Sampler(plan, plan.solve([each[0] for each in centres]).potential)
    with pytest.raises(ValueError, match=words):
        sampler(point)


def tidal_errors(times, inner, faces="open", ball=BALL, **settings):
    plan, centres = nested(times, faces, inner, **settings)
    result = plan.solve([ball.density(each) for each in centres], face_gradient=True)
    tides = pg.tidal_tensor(plan, result.face_gradient)
    return np.array([error(each, ball.tides(at)) for each, at in zip(tides, centres)])


@pytest.mark.parametrize(
    "inner", [((0, 0, 0), (20, 32, 32)), ((8, 8, 8), (20, 20, 20))]
)
def test_tides_are_of_second_order_up_to_edges(inner, backend):
    coarse, fine = (tidal_errors(times, inner, backend=backend)[1] for times in (1, 2))
    # Where two edges meet, the solution's own error has a part of first order.
    assert fine < min(coarse / (3.5 if inner[0][0] == 0 else 2.5), 0.005)


def test_tides_are_of_second_order_up_to_mirrors_and_open_faces():
    ball, inner = Ball((0, 0.6, 0.5), 0.39), ((0, 16, 0), (32, 32, 32))
    faces = "mirror open open open open open"
    assert_second_order(*(tidal_errors(times, inner, faces, ball) for times in (1, 2)))


def test_the_trace_is_the_source_however_rough():
    plan, centres = nested(1)
    density = [RANDOM.random(each.shape[1:]) for each in centres]
    result = plan.solve(density, face_gradient=True, tolerance=1e-12)
    fine = pg.tidal_tensor(plan, result.face_gradient)[1]
    assert error(fine[[0, 3, 5]].sum(axis=0), -4 * np.pi * density[1]) < 1e-9


@pytest.mark.parametrize("deposit", ["ngp", "cic", "tsc"])
def test_a_lone_particle_has_only_its_own_well(deposit, backend):
    plan, centres = nested(1, max_particles=1, deposit=deposit, backend=backend)
    for position in RANDOM.uniform(0.1, 0.9, (25, 1, 3)):
        result = plan.solve(
            [0 * each[0] for each in centres],
            3,
            particle_mass=[2],
            particle_position=position,
        )
        well = pg.own_potential(plan, [2], position, 3)
        assert result.particle_potential == pytest.approx(well, rel=0.01)


def test_a_well_has_the_shape_of_the_cells():
    plan = pg.HierarchyPlan(
        [32] * 3, [[[(0, 0, 0), (32,) * 3]]], [1, 2, 3], max_particles=1
    )
    position = [[15.2, 33.3, 50.1]]
    result = plan.solve(
        [np.zeros((32,) * 3)], particle_mass=[1], particle_position=position
    )
    assert result.particle_potential == pytest.approx(
        pg.own_potential(plan, [1], position)
    )


@pytest.mark.parametrize("deposit", ["ngp", "cic", "tsc"])
def test_softened_particles_pull_as_on_the_coarser_mesh(deposit):
    mass, position = RANDOM.random(300), RANDOM.uniform(0.1, 0.9, (300, 3))
    plan, centres = nested(1, deposit=deposit)
    density = [np.ones(each.shape[1:]) for each in centres]
    pg.add_softened(plan, density, mass, position, deepest_level=0)
    assert density[0].mean() == pytest.approx(1 + mass.sum())
    under = density[0][11:20, 7:22, 9:21]
    assert (
        error(density[1].reshape(9, 2, 15, 2, 12, 2).mean(axis=(1, 3, 5)), under)
        < 1e-14
    )
    assert 1 - 1e-9 < density[1].min() and density[1].max() <= density[0].max()

    root = pg.HierarchyPlan(
        [32] * 3, [[[(0, 0, 0), (32,) * 3]]], 1 / 32, max_particles=300, deposit=deposit
    )
    expected = root.solve(
        [0 * density[0]], particle_mass=mass, particle_position=position
    )
    assert (
        error(root.solve([density[0] - 1]).potential[0], expected.potential[0]) < 1e-8
    )


def test_a_softened_lattice_stays_uniform_across_levels():
    plan, centres = nested(1, "periodic", inner=((8, 8, 8), (20, 20, 20)))
    coarse, fine = (each.reshape(3, -1).T for each in centres)
    coarse = coarse[~((coarse > 8 / 32) & (coarse < 20 / 32)).all(axis=1)]
    mass = np.repeat([32.0**-3, 64.0**-3], [len(coarse), len(fine)])
    density = [np.zeros(each.shape[1:]) for each in centres]
    pg.add_softened(plan, density, mass, np.vstack([coarse, fine]), deepest_level=1)
    assert all(error(each, np.ones_like(each)) < 1e-12 for each in density)


def test_a_cube_of_any_number_of_cells_has_a_cubes_energy():
    for side in 1, 2, 3, 5, 40:
        centres = np.indices((side,) * 3).reshape(3, -1).T / side
        energy = pg.self_energy(np.full(side**3, side**-3.0), centres, 1 / side)
        assert energy == pytest.approx(-CUBE / 2, rel=1e-3), side


@pytest.mark.parametrize(
    "shape", [(1, 1, 1), (1, 1.2, 1), (1, 2, 3), (16, 1, 1), (16, 16, 1)]
)
@pytest.mark.parametrize("count", [1, 2, 3, 12, 63, 300])
def test_cells_of_two_sizes_match_a_sum_over_pairs(count, shape):
    coarse = np.indices((3, 6, 6)).reshape(3, -1).T + 0.5
    fine = np.indices((6, 8, 8)).reshape(3, -1).T / 2 + [3.25, 1.25, 1.25]
    centres, sizes = (
        np.vstack([coarse, fine]),
        np.repeat([1, 0.5], [len(coarse), len(fine)]),
    )
    chosen = np.argsort(np.linalg.norm(centres - [2.85, 3.4, 3.3], axis=1))[:count]
    bodies = (
        RANDOM.lognormal(0, 1.5, count),
        centres[chosen] * shape,
        np.outer(sizes[chosen], shape),
    )
    assert pg.self_energy(*bodies) == pytest.approx(box_energy(*bodies), rel=3e-3)


def test_points_match_a_direct_sum_on_any_number_of_threads():
    mass = RANDOM.lognormal(0, 2, 3000)
    position = RANDOM.standard_cauchy((3000, 3))
    position[1] = position[0]
    energy = pg.self_energy(mass, position, G=2, threads=1)
    assert energy == pytest.approx(mass @ point_sums(mass, position)[0], rel=1e-3)
    assert pg.self_energy(mass, position, G=2, threads=3) == energy


def test_a_point_at_a_cubes_centre():
    """A unit cube's potential there is 3 ln(2 + √3) - π/2."""
    energy = pg.self_energy([1, 5], np.zeros((2, 3)), [1, 0])
    assert energy == pytest.approx(
        -CUBE / 2 - 5 * (3 * np.log(2 + 3**0.5) - np.pi / 2), rel=1e-5
    )


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (([-1], [0, 0, 0]), "negative mass"),
        (([1], [0, np.nan, 0]), "not finite"),
        (([1], [0, 0, 0], [[1, 0, 1]]), "width"),
        (([1, 2], [0, 0, 0]), "shapes"),
    ],
)
def test_self_energy_refuses_by_name(arguments, words):
    with pytest.raises(ValueError, match=words):
        pg.self_energy(*arguments)
