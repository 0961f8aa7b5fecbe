"""The gravity at particles, their softening, and datasets without a mesh."""

import numpy as np
import poisson_gravity as pg
import pytest
from exact import error, point_sums
from made_datasets import (
    BALL,
    WALLS,
    at_particles,
    leaves_of,
    particle_fields,
    unaligned,
    yt,
)

RANDOM = np.random.default_rng(13)
# They lie on each level, and one at an edge.
PLACES = np.array(
    [[0.1, 0.8, 0.2], [0.3, 0.3, 0.58], [0.5, 0.45, 0.5], [0.751, 0.4, 0.4]]
)
MASSES = np.array([0.02, 0.01, 0.03, 0.02])


def ball_with(*kinds):
    fields = {}
    for kind in kinds:
        fields |= particle_fields(*kind)
    return unaligned(1, more=fields)


@pytest.mark.parametrize(
    "settings", [{}, {"deposit": "tsc"}, {"deepest_level": 0}, {"deepest_level": 1}]
)
def test_particles_feel_all_but_themselves(settings, backend):
    ds = ball_with(("io", MASSES, PLACES))
    pg.add_fields(ds, G=1, backend=backend, **settings)
    for kind, data in ("io", ds.all_data()), ("all", ds.sphere(PLACES[2], 0.05)):
        points, potential, acceleration = at_particles(data, kind)
        others, pull = point_sums(MASSES, PLACES, points)
        # The own wells are 10 to 40 times as deep.
        assert error(potential, others + BALL.potential(points.T)) < 0.03
        # At an edge it pushes itself, with up to 1.5e-3 Gm/h².
        assert (
            np.abs(acceleration - pull - BALL.acceleration(points.T).T).max()
            < 1.5e-3 * 0.02 * 64**2
        )


def test_particles_outside_the_source_feel_all_of_it():
    ds = ball_with(("io", MASSES, PLACES))
    pg.add_fields(ds, G=1, name="ball", particles=False)
    points, potential, acceleration = at_particles(ds.all_data(), "io", "ball")
    assert error(potential, BALL.potential(points.T)) < 0.005
    assert error(acceleration, BALL.acceleration(points.T).T) < 0.02


def test_each_type_has_its_own_softening():
    ds = ball_with(
        ("dark", [1], [[0.45, 0.45, 0.5]]), ("star", [1], [[0.55, 0.5, 0.5]])
    )

    def depth(kind, **settings):
        pg.add_fields(ds, G=1, density=False, particles=[kind], **settings)
        return -leaves_of(ds.all_data())[1].min()

    assert depth("star", deepest_level={"dark": 0}) == depth("star")
    assert depth("dark", softening={"dark": 1 / 30}) == depth("dark", deepest_level=0)
    # A well's depth goes as one over its width.
    assert (
        depth("dark", deepest_level=0)
        < 0.7 * depth("dark", deepest_level=1)
        < 0.49 * depth("dark")
    )
    assert pg.add_fields(ds, G=1, deepest_level={"dark": 1}).softening == {
        "dark": 1 / 64
    }
    far = pg.sample(ds, [0.5, 20.5, 0.5]).potential.d
    assert far == pytest.approx(-(2 + BALL._mass_within(1)) / 20, rel=0.005)


def plummer(count, scale=0.02):
    radii = scale / np.sqrt(RANDOM.uniform(0, 0.99, count) ** (-2 / 3) - 1)
    directions = RANDOM.normal(size=(count, 3))
    return directions * (radii / np.linalg.norm(directions, axis=1))[:, None]


def only_particles(mass, position, periodicity=WALLS):
    return yt.load_particles(
        particle_fields("io", mass, position), periodicity=periodicity
    )


def test_a_mesh_follows_particles_alone(backend):
    mass, position = np.full(4000, 1 / 4000), 0.5 + plummer(4000)
    ds = only_particles(mass, position)
    pg.add_fields(ds, G=1, backend=backend)
    points, potential, acceleration = at_particles(ds.all_data(), "io")
    expected, pull = point_sums(mass, position, points)
    assert np.median(np.abs(potential / expected - 1)) < 0.003
    assert mass @ potential / 2 == pytest.approx(
        pg.potential_energy(ds.all_data(), G=1).d, rel=0.005
    )
    misses = np.linalg.norm(acceleration - pull, axis=1) / np.linalg.norm(pull, axis=1)
    assert np.median(misses) < 0.1  # the direct sum has the near neighbours unsoftened
    assert pg.sample(ds, [0.5, 0.5, 4.5]).potential.d == pytest.approx(
        -1 / 4, rel=0.005
    )


def test_a_few_particles_are_resolved():
    position = np.array([[0.3, 0.3, 0.3], [0.302, 0.301, 0.3], [0.8, 0.6, 0.1]])
    ds = only_particles([1, 2, 3], position)
    pg.add_fields(ds, G=1)
    points, potential, _ = at_particles(ds.all_data(), "io")
    assert potential == pytest.approx(
        point_sums(np.array([1, 2, 3]), position, points)[0], rel=0.05
    )


def test_softening_limits_that_mesh():
    ds = only_particles(np.full(500, 1 / 500), 0.5 + plummer(500, 1e-4))
    depths = []
    for softening in 1 / 16, 1 / 64:
        pg.add_fields(ds, G=1, softening=softening)
        depths.append(pg.sample(ds, [0.5] * 3).potential.d * softening)
    assert depths[0] == pytest.approx(depths[1], rel=0.01)


def test_a_halo_at_a_periodic_face_is_whole():
    mass, offsets = np.full(2000, 1 / 2000), plummer(2000, 0.01)
    position = np.vstack([(offsets + [0.01, 0.5, 0.99]) % 1, [[0.5] * 3]])
    ds = only_particles([*mass, 100], position, periodicity=(True,) * 3)
    halo = ds.sphere([0.01, 0.5, 0.99], 0.2)
    exact = mass @ point_sums(mass, offsets)[0] / 2
    assert pg.potential_energy(halo, G=1).d == pytest.approx(exact, rel=2e-3)
    pg.add_fields(ds, data_source=halo, G=1)
    assert mass @ at_particles(halo, "io")[1] / 2 == pytest.approx(exact, rel=0.01)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"softening": -1}, "softening is -1"),
        ({"softening": {"dust": 1e-3}}, "softening names 'dust'"),
        ({"softening": 0.2}, "no whole number of cells"),
        ({"deepest_level": 0.5}, "deepest_level is 0.5"),
    ],
)
def test_refuses_by_name(settings, words):
    with pytest.raises(ValueError, match=words):
        pg.add_fields(ball_with(("io", MASSES, PLACES)), G=1, **settings)


def test_particles_alone_lose_a_background_too():
    ds = only_particles(MASSES, PLACES, periodicity=(False,) * 3)
    pg.add_fields(ds, G=1, background_density=3)
    far = pg.sample(ds, [0.5, 0.5, 1000.5]).potential.d
    assert far == pytest.approx((3 - np.sum(MASSES)) / 1000, rel=2e-3)
    with pytest.raises(ValueError, match="no cells that background_density"):
        pg.add_fields(ds, G=1, background_density=3, data_source=ds.all_data())


@pytest.mark.parametrize("kind", ["io", "gas"])
def test_the_gas_of_sph_counts_as_its_particles(kind):
    ds = pytest.importorskip("yt.testing").fake_sph_grid_ds()
    assert pg.add_fields(ds, G=1, faces="open", particles=[kind]).density is None
    points, potential, _ = at_particles(ds.all_data(), kind)
    assert potential == pytest.approx(point_sums(np.ones(27), points)[0], rel=0.01)


def test_the_gas_of_sph_has_its_heat():
    pair = particle_fields(
        "io", [1, 1], [[0.4, 0.5, 0.5], [0.6, 0.5, 0.5]], np.zeros((2, 3))
    )
    for name, units in (
        ("density", "g/cm**3"),
        ("smoothing_length", "cm"),
        ("specific_thermal_energy", "erg/g"),
    ):
        pair["io", name] = np.array([0.1, 0.2]), units
    gas = yt.load_particles(pair, bbox=np.array([[0.0, 1]] * 3)).all_data()
    assert pg.virial_parameter(gas, G=1) == 0
    assert pg.virial_parameter(gas, G=1, thermal=True) == pytest.approx(2 * 0.3 * 0.2)
