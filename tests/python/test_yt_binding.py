"""Parts of a dataset alone: their energy, their gravity, and their pull on one another."""

import io
import sys

import numpy as np
import poisson_gravity as pg
import pytest
from exact import Ball, box_energy, centres, error, point_sums
from made_datasets import (
    BALL,
    WALLS,
    at_particles,
    grids,
    leaves_of,
    octree,
    particle_fields,
    unaligned,
    uniform,
    yt,
)
from yt.data_objects.level_sets.api import Clump, find_clumps

RANDOM = np.random.default_rng(12)
ENERGY = "code_mass*code_length**2/code_time**2"
FORCE = "code_mass*code_length/code_time**2"


def cells_of(data):
    """The masses, the centres and the widths."""
    geometry = [
        [data["index", prefix + axis].d for axis in "xyz"] for prefix in ("", "d")
    ]
    return data["gas", "mass"].to_value("code_mass"), *np.transpose(geometry, (0, 2, 1))


def rough(points):
    return RANDOM.lognormal(0, 1, points.shape[1:])


@pytest.mark.parametrize("make", [lambda: unaligned(1, rough), lambda: octree(1)])
def test_objects_of_any_size_match_a_sum_over_cubes(make):
    ds = make()
    objects = [ds.box([0.39] * 3, [0.39 + side] * 3) for side in (0.02, 0.035, 0.055)]
    objects.append(ds.box([0.3, 0.4, 0.45], [0.45, 0.44, 0.48]))
    objects.append(objects[2].include_above(("index", "x"), 0.4))
    energies = pg.potential_energy(objects, G=2).to_value(ENERGY)
    expected = [2 * box_energy(*cells_of(each)) for each in objects]
    assert energies == pytest.approx(expected, rel=3e-3)
    assert pg.potential_energy(objects[0], G=2).to_value(ENERGY) == energies[0]


def test_the_sun_as_a_cube_has_its_energy_in_the_datasets_units():
    ds = uniform(
        np.ones((8, 8, 8)), length_unit="Rsun", mass_unit="Msun", unit_system="mks"
    )
    energy = pg.potential_energy(ds.box([2, 2, 2], [3, 3, 3]))
    assert str(energy.units) == "J"
    assert energy.d == pytest.approx(-1.88231 / 2 * 3.79e41, rel=3e-3)
    assert pg.potential_energy(ds.box([2, 2, 2], [2.1, 2.1, 2.1])) == 0


def test_particles_bind_one_another_and_the_gas():
    mass, position = RANDOM.random(40), RANDOM.uniform(0, 16, (40, 3))
    density = np.zeros((16, 16, 16))
    density[3, 4, 5] = 7
    ds = uniform(density, more=particle_fields("io", mass, position), periodicity=WALLS)
    inside = position[:, 0] < 9
    mass, position = mass[inside], position[inside]
    part = ds.box([0, 0, 0], [9, 16, 16])
    mutual = mass @ point_sums(mass, position)[0] / 2
    assert pg.potential_energy(part, G=1, density=False).d == pytest.approx(
        mutual, rel=2e-3
    )
    with_gas = (
        7 * point_sums(mass, position, np.array([[3.5, 4.5, 5.5]]))[0][0]
        - 49 * 1.88231 / 2
    )
    assert pg.potential_energy(part, G=1).d == pytest.approx(
        mutual + with_gas, rel=2e-3
    )


def test_a_cut_has_the_particles_in_its_cells():
    mass, position = RANDOM.random(2000), RANDOM.uniform(-4, 4, (2000, 3))
    density = RANDOM.random((8, 8, 8))
    fields = {"density": density} | particle_fields("io", mass, position)
    ds = yt.load_uniform_grid(
        fields, (8, 8, 8), bbox=np.array([[-4, 4]] * 3), periodicity=WALLS
    )
    cut = ds.all_data().include_above(("gas", "density"), 0.7)
    held = density[*np.floor(position + 4).astype(int).T] > 0.7
    exact = mass[held] @ point_sums(mass[held], position[held])[0] / 2
    assert pg.potential_energy(cut, G=1, density=False).d == pytest.approx(
        exact, rel=2e-3
    )


def test_a_periodic_face_does_not_cut_an_object():
    density = RANDOM.random((16, 16, 16))

    def around(centre):
        shift = np.subtract(centre, 8)
        star = particle_fields("io", [5], [(shift + [6.3, 9.1, 8.4]) % 16])
        ds = uniform(np.roll(density, shift, (0, 1, 2)), more=star)
        sphere = ds.sphere(centre, 6)
        pg.add_fields(ds, data_source=sphere, G=1)
        pull = pg.sample(ds, (shift + [[5.2, 9, 10], [1, 2, 14]]) % 16).acceleration.d
        return pg.potential_energy(sphere, G=1).d, pull

    (energy, pull), (cut_energy, cut_pull) = around([8, 8, 8]), around([1, 15, 8])
    assert cut_energy == pytest.approx(energy, rel=1e-3)
    assert error(cut_pull, pull) < 1e-6


@pytest.mark.parametrize("make", [lambda: unaligned(2), lambda: octree(4)])
def test_a_data_source_lies_alone_in_empty_space(make, backend):
    ds = make()
    part = ds.box([0.38, 0.38, 0.33], [0.52, 0.52, 0.47])
    assert (
        pg.add_fields(ds, data_source=part, G=1, backend=backend).faces == ("open",) * 6
    )
    points, potential, acceleration = leaves_of(ds.all_data())
    chosen = RANDOM.permutation(
        np.flatnonzero(np.linalg.norm(points.T - part.center.d, axis=1) > 0.16)
    )[:300]
    mass, position, _ = cells_of(part)
    expected, pull = point_sums(mass, position, points.T[chosen])
    assert np.abs(potential[chosen] / expected - 1).max() < 0.004
    misses = np.linalg.norm(acceleration.T[chosen] - pull, axis=1)
    assert (misses / np.linalg.norm(pull, axis=1)).max() < 0.015
    own = mass @ leaves_of(part)[1] / 2
    assert own == pytest.approx(pg.potential_energy(part, G=1).d, rel=0.02)


LEFT, RIGHT = Ball((0.25, 0.4, 0.5), 0.15), Ball((0.75, 0.6, 0.5), 0.1)


def two_balls(**settings):
    def density(points):
        return LEFT.density(points) + RIGHT.density(points)

    return grids(
        density, np.array([48] * 3), [(1, (28, 20, 16), (44, 36, 32))], **settings
    )


def test_components_add_up():
    stars = particle_fields("stars", RANDOM.random(50) / 1e4, RANDOM.random((50, 3)))
    ds = two_balls(more=stars)
    pg.add_fields(ds, G=1)
    pg.add_fields(ds, G=1, name="gas", particles=False)
    pg.add_fields(ds, G=1, name="stars", density=False)
    data = ds.all_data()
    for field in "potential", "acceleration_y", "tidal_xz":
        assert (
            error(
                (data["gas", field] + data["stars", field]).d, data["gravity", field].d
            )
            < 2e-3
        )
    whole, gas, own = (
        at_particles(data, "stars", name)[2] for name in ("gravity", "gas", "stars")
    )
    assert error(gas + own, whole) < 1e-6
    parts = [pg.sample(ds, [3, 1, 2], name=name).potential for name in ("gas", "stars")]
    assert sum(parts).d == pytest.approx(pg.sample(ds, [3, 1, 2]).potential.d, rel=1e-3)


def test_rough_gas_and_particles_pull_on_each_other_alike():
    stars = particle_fields("io", RANDOM.random(40), 16 * RANDOM.random((40, 3)))
    ds = uniform(RANDOM.lognormal(size=(16, 16, 16)), more=stars)
    pg.add_fields(ds, G=1, name="gas", particles=False)
    pg.add_fields(ds, G=1, name="stars", density=False)
    on_gas = pg.force(ds, on="gas", by="stars").d
    assert error(-pg.force(ds, on="stars", by="gas").d, on_gas) < 1e-6


@pytest.mark.parametrize("is_part", [False, True])
def test_a_force_acts_on_the_mass_whatever_the_background(is_part):
    ds = two_balls()
    pg.add_fields(ds, G=1, name="right", data_source=ds.sphere(RIGHT.centre, 0.12))
    part = ds.sphere(LEFT.centre, 0.2) if is_part else None

    def pulled(background):
        pg.add_fields(ds, G=1, data_source=part, background_density=background)
        far = pg.sample(ds, [0.25, 0.4, 100.5]).potential.d
        return far, [f(ds, on="gravity", by="right").d for f in (pg.force, pg.torque)]

    (far, plain), (lower_far, with_background) = pulled(0), pulled(0.5)
    assert np.array_equal(plain, with_background)
    volume = (part or ds.all_data())["index", "cell_volume"].sum().d
    assert lower_far - far == pytest.approx(0.5 * volume / 100, rel=2e-3)


def test_empty_space_surrounds_an_object_that_a_face_cuts():
    ds = uniform(np.ones((16, 16, 16)))
    sphere = ds.sphere([0, 8, 8], 3)
    pg.add_fields(ds, data_source=sphere, G=1)
    found = pg.sample(ds, [[-48.0, 8, 8], [16 + 48, 8, 8]]).potential.d
    assert found == pytest.approx(-sphere["gas", "mass"].sum().d / 48, rel=2e-3)


def test_the_meshs_own_fields_stay_as_they_are():
    ds = two_balls()
    with pytest.raises(ValueError, match="name is 'index'"):
        pg.add_fields(ds, G=1, name="index")
    pg.add_fields(ds, G=1)
    assert ds.sphere(RIGHT.centre, 0.1).min("dx").d == pytest.approx(1 / 96)
    with pytest.raises(TypeError, match="YTSurface"):
        pg.potential_energy(ds.surface(ds.all_data(), ("gas", "density"), 0.5), G=1)


def test_a_component_may_have_the_name_of_a_filter():
    ds = two_balls(more=particle_fields("io", [1, 2], [[0.2] * 3, [0.6] * 3]))
    yt.add_particle_filter(
        "heavy",
        lambda _, data: data["io", "particle_mass"] > 1.5,
        ["particle_mass"],
        "io",
    )
    ds.add_particle_filter("heavy")
    pg.add_fields(ds, G=1, name="heavy", particles=["heavy"], density=False)
    points, potential, _ = leaves_of(ds.sphere([0.2] * 3, 0.1), "heavy")
    assert error(potential, -2 / np.linalg.norm(points - 0.6, axis=0)) < 0.005
    assert ds.r["io", "heavy_potential"].d == pytest.approx(
        [-2 / 0.4 / 3**0.5, 0], abs=0.05
    )
    assert ds.r["heavy", "heavy_potential"].d == pytest.approx([0], abs=0.05)


def test_the_force_and_the_torque_of_one_ball_on_another():
    ds = two_balls()
    for name, ball in ("left", LEFT), ("right", RIGHT):
        pg.add_fields(ds, G=1, name=name, data_source=ds.sphere(ball.centre, 0.2))
    masses = [
        ds.sphere(ball.centre, 0.2)["gas", "mass"].sum().d for ball in (LEFT, RIGHT)
    ]
    apart = np.subtract(RIGHT.centre, LEFT.centre)
    exact = np.prod(masses) * apart / np.linalg.norm(apart) ** 3
    assert error(pg.force(ds, on="left", by="right").to_value(FORCE), exact) < 0.003
    assert error(pg.force(ds, on="right", by="left").to_value(FORCE), -exact) < 0.003
    about_origin = pg.torque(ds, on="left", by="right", center=[0, 0, 0]).to_value(
        ENERGY
    )
    assert error(about_origin, np.cross(LEFT.centre, exact)) < 0.003
    spin = pg.torque(ds, on="left", by="right").to_value(ENERGY)
    assert np.abs(spin).max() < 1e-3 * np.abs(about_origin).max()


def test_a_ball_turns_a_pair_of_particles():
    pair = np.array([[0.8, 0.2, 0.3], [0.6, 0.1, 0.2]])
    ds = grids(
        BALL.density, np.array([48] * 3), [], more=particle_fields("io", [1, 1], pair)
    )
    pg.add_fields(ds, G=1, name="ball", particles=False)
    pg.add_fields(ds, G=1, name="pair", density=False)
    pulls = BALL.acceleration(pair.T).T
    assert error(pg.force(ds, on="pair", by="ball").d, pulls.sum(axis=0)) < 0.005
    assert error(pg.force(ds, on="ball", by="pair").d, -pulls.sum(axis=0)) < 0.005
    exact = np.cross(pair - pair.mean(axis=0), pulls).sum(axis=0)
    assert error(pg.torque(ds, on="pair", by="ball").d, exact) < 0.02


def moving_balls(speeds, heat=0.0):
    """Each ball's two halves move against each other, and all drifts along y."""
    points = centres((48,) * 3, 1 / 48)
    sides = [
        np.sign(points[2] - 0.5) * (ball.density(points) > 0) for ball in (LEFT, RIGHT)
    ]
    velocity = {
        "x": np.tensordot(speeds, sides, 1),
        "y": 0 * points[0] + 9,
        "z": 0 * points[0],
    }
    more = {f"velocity_{axis}": (values, "cm/s") for axis, values in velocity.items()}
    more["specific_thermal_energy"] = 0 * points[0] + heat, "erg/g"
    density = LEFT.density(points) + RIGHT.density(points) + 1e-6
    return uniform(density, 1 / 48, more=more, periodicity=WALLS)


def test_the_virial_parameter():
    ds = moving_balls([0.1, 0], heat=0.01)
    ball = ds.sphere(LEFT.centre, 0.15)
    mass, binding = ball["gas", "mass"].sum().d, -pg.potential_energy(ball, G=1).d
    assert pg.virial_parameter(ball, G=1) == pytest.approx(mass * 0.1**2 / binding)
    with_heat = pg.virial_parameter([ball], G=1, thermal=True)
    assert with_heat == pytest.approx([mass * (0.1**2 + 0.02) / binding])


def test_a_binary_on_a_circle_is_in_equilibrium():
    pair = particle_fields(
        "io", [2, 2], [[2, 4, 4], [6, 4, 4]], [[0, 3.5, 0], [0, 2.5, 0]]
    )
    ds = uniform(np.zeros((8, 8, 8)), more=pair, periodicity=WALLS)
    assert pg.virial_parameter(ds.all_data(), G=1, density=False) == pytest.approx(1)


@pytest.mark.parametrize(("speeds", "bound"), [([0, 0], 2), ([0.02, 1], 1)])
def test_the_clump_finder_keeps_bound_clumps(speeds, bound):
    ds = moving_balls(speeds)
    master = Clump(ds.all_data(), ("gas", "density"))
    pg.add_bound_validator(master, G=1)
    find_clumps(master, 0.1, 1.5, 20)
    assert len(master.children) == (2 if bound == 2 else 0)
    children = Clump(ds.all_data(), ("gas", "density"))
    children.find_children(0.1)
    assert (pg.virial_parameter(children.children, G=1) < 2).sum() == bound


def test_refuses_by_name():
    ds, other = two_balls(), two_balls(length_unit="km")
    for call, words in (
        (lambda: pg.potential_energy(ds), "obj is a StreamDataset"),
        (lambda: pg.potential_energy(ds.slice("z", 0.5)), "obj is a YTSlice"),
        (lambda: pg.potential_energy([ds.all_data(), other.all_data()]), "one dataset"),
        (lambda: pg.potential_energy(ds.all_data(), g=1), "'g'"),
        (lambda: pg.virial_parameter(ds.all_data()), "velocity_x"),
        (
            lambda: pg.add_fields(ds, data_source=other.all_data()),
            "data_source belongs",
        ),
        (
            lambda: pg.add_fields(ds, data_source=ds.box([0] * 3, [1e-3] * 3)),
            "neither a cell",
        ),
        (lambda: pg.add_fields(ds, name="a b"), "name is"),
        (lambda: pg.force(ds, on="gas", by="stars"), "on is 'gas'"),
        (lambda: pg.sample(ds, [0, 0, 0], name="stars"), "name is 'stars'"),
    ):
        with pytest.raises((TypeError, ValueError), match=words):
            call()


def test_long_work_shows_its_progress_on_a_terminal(monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    ds = two_balls()
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    pg.potential_energy([ds.all_data()])
    assert terminal.getvalue() == ""
    monkeypatch.setattr(pg._progress, "PATIENCE", 0)
    pg.potential_energy([ds.all_data()])
    pg.add_fields(ds)
    for words in "reading the objects", "reading the mesh":
        assert words in terminal.getvalue()
