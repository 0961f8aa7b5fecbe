"""Tides, radial fields, gradients and orbits."""

import numpy as np
import poisson_gravity as pg
import pytest
from exact import assert_second_order, error
from made_datasets import (
    BALL,
    POTENTIAL,
    grids,
    leaves_of,
    octree,
    refined_by_four,
    unaligned,
)

TIDES = [("gravity", f"tidal_{axes}") for axes in ("xx", "xy", "xz", "yy", "yz", "zz")]


@pytest.mark.parametrize(
    ("make", "times"), [(unaligned, 1), (refined_by_four, 1), (octree, 2)]
)
def test_tides_converge(make, times, backend):
    def errors_at(times):
        ds = make(times)
        pg.add_fields(ds, G=1, backend=backend)
        data = ds.all_data()
        exact = BALL.tides(leaves_of(data)[0])
        misses = (
            np.array([data[name].to_value("1/code_time**2") for name in TIDES]) - exact
        )
        return (
            np.array([np.sqrt(np.mean(misses**2)), np.abs(misses).max()])
            / np.abs(exact).max()
        )

    coarse, fine = errors_at(times), errors_at(2 * times)
    assert_second_order(coarse[0], fine[0])
    assert fine[1] < min(
        coarse[1] / 1.7, 0.02
    )  # where edges meet, the order is the first


def test_radial_fields_follow_the_centre_and_the_normal():
    ds = unaligned(2)
    pg.add_fields(ds, G=1)
    disc = ds.disk(BALL.centre, [1, 0, 1], 0.4, 0.1)
    points = leaves_of(disc)[0]
    offsets = points - np.array(BALL.centre)[:, None]
    r = np.linalg.norm(offsets, axis=0)
    inwards = np.linalg.norm(BALL.acceleration(points), axis=0)
    assert error(disc["gravity", "acceleration_radial"].d, -inwards) < 0.005
    stretch = 2 * inwards / r - 4 * np.pi * BALL.density(points)
    assert error(disc["gravity", "tidal_radial"].d, stretch) < 0.02
    across = r**2 - (offsets[0] + offsets[2]) ** 2 / 2
    assert (
        error(disc["gravity", "circular_velocity"].d, np.sqrt(inwards / r * across))
        < 0.005
    )


def test_yt_takes_gradients_on_an_octree():
    def errors_at(times):
        ds = octree(times)
        pg.add_fields(ds, G=1)
        data = ds.all_data()
        gradient = [data[name].d for name in ds.add_gradient_fields(POTENTIAL)[:3]]
        return error(gradient, -BALL.acceleration(leaves_of(data)[0]))

    assert_second_order(errors_at(2), errors_at(4))


@pytest.mark.parametrize("faces", ["open", ["mirror", "open"] + ["periodic"] * 4])
@pytest.mark.parametrize("inset", [0.5, 3, 10.01])
def test_a_sample_does_not_depend_on_earlier_ones(faces, inset):
    random = np.random.default_rng(0)
    boxes = [(1, (8, 8, 8), (28, 24, 24)), (2, (20, 20, 20), (50, 44, 44))]
    ds = grids(lambda at: random.lognormal(size=at[0].shape), [32] * 3, boxes)
    pg.add_fields(ds, G=1, faces=faces)
    point = np.array([1 - inset / 32, 0.5, 0.45])
    first = pg.sample(ds, point)
    pg.sample(ds, [2.0, 0.5, 0.5])
    assert error(pg.sample(ds, point).acceleration.d, first.acceleration.d) < 1e-12


A, B = 0.04, 0.015  # of a Miyamoto-Nagai disc of unit mass


def disc_density(points):
    x, y, z = points - 0.5
    R2, s = x * x + y * y, np.hypot(z, B)
    return (
        B**2
        / (4 * np.pi)
        * (A * R2 + (A + 3 * s) * (A + s) ** 2)
        / ((R2 + (A + s) ** 2) ** 2.5 * s**3)
    )


def circular_speed(R):
    return R / (R * R + (A + B) ** 2) ** 0.75


@pytest.fixture(scope="module")
def disc():
    boxes = [(1, (12, 12, 24), (52, 52, 40)), (2, (44, 44, 56), (84, 84, 72))]
    ds = grids(
        disc_density,
        np.array([64] * 3),
        boxes,
        length_unit=(100, "kpc"),
        mass_unit=(1e11, "Msun"),
        time_unit="Gyr",
    )
    return ds, pg.add_fields(ds).G


@pytest.mark.parametrize(
    ("radius", "steps"), [(0.1, 200), (0.18, 200), (0.8, 200), (0.6, 400)]
)
def test_a_circular_orbit_keeps_its_energy(disc, radius, steps):
    """The second crosses a level's edge eight times in a turn, and the last the open faces,
    where the density jumps.
    """
    ds, G = disc

    def gravity(x):
        found = pg.sample(ds, x)
        return found.potential.to_value(
            "code_length**2/code_time**2"
        ), found.acceleration.to_value("code_length/code_time**2")

    x = np.array([0.5 + radius, 0.5, 0.5])
    potential, pull = gravity(x)
    speed = np.sqrt(-pull[0] * radius)
    if radius < 0.5:
        assert speed == pytest.approx(G**0.5 * circular_speed(radius), rel=0.02)
    else:  # the formula has the mass beyond the box too
        data = ds.all_data()
        offsets = leaves_of(data)[0] - x[:, None]
        mass = data["gas", "mass"].to_value("code_mass")
        summed = G * mass @ (offsets[0] / np.linalg.norm(offsets, axis=0) ** 3)
        assert pull[0] == pytest.approx(summed, rel=0.005)
    v, step = np.array([0, speed, 0]), 2 * np.pi * radius / speed / steps
    energies, radii = [speed**2 / 2 + potential], []
    for _ in range(10 * steps):
        v += pull * step / 2
        x += v * step
        potential, pull = gravity(x)
        v += pull * step / 2
        energies.append(v @ v / 2 + potential)
        radii.append(np.linalg.norm(x - 0.5))
    assert np.ptp(energies) < 1e-4 * abs(energies[0])
    assert np.ptp(radii) < 0.03 * radius


def test_galpy_takes_the_potential_as_its_own(disc):
    potentials = pytest.importorskip("galpy.potential")
    from astropy import units
    from galpy.orbit import Orbit

    ours = pg.galpy_potential(disc[0])
    exact = potentials.MiyamotoNagaiPotential(
        1e11 * units.Msun, 100 * A / 8, 100 * B / 8, ro=8, vo=220
    )
    R, z = np.array([0.6, 1.1, 2.5]), np.array([0.3, -0.25, 0.5])
    for name in "__call__", "Rforce", "zforce", "R2deriv", "z2deriv", "Rzderiv":
        found, expected = (
            getattr(each, name)(R, z, phi=0.4, use_physical=False)
            for each in (ours, exact)
        )
        assert error(found, expected) < 0.05, name
    assert potentials.vcirc(ours, 1, phi=0) == pytest.approx(exact.vcirc(1), rel=0.01)

    times = np.linspace(0, 20 * np.pi / exact.omegac(1, use_physical=False), 2001)
    orbit = Orbit([1, 0, exact.vcirc(1, use_physical=False), 0, 0, 0], ro=8, vo=220)
    orbit.integrate(times, ours, method="leapfrog")
    energies = orbit.E(times, pot=ours)
    assert np.ptp(energies) < 1e-4 * abs(energies[0])


def test_galpy_has_the_derivatives_round_any_axis():
    pytest.importorskip("galpy")
    ds = grids(
        BALL.density, np.array([64] * 3), [], length_unit=(8, "kpc"), time_unit="Gyr"
    )
    pg.add_fields(ds, G=1)
    ours = pg.galpy_potential(ds, center=[0.4, 0.5, 0.45], normal=[1, 2, 2])
    ours.turn_physical_off()

    def slope(name, step):
        ahead, behind = (
            getattr(ours, name)(*(np.array([0.2, 0.1, 1.0]) + side * np.array(step)))
            for side in (0.01, -0.01)
        )
        return -(ahead - behind) / 0.02

    at = 0.2, 0.1, 1.0
    assert ours.phitorque(*at) == pytest.approx(slope("__call__", (0, 0, 1)), rel=0.01)
    for name, force in (
        ("phi2deriv", "phitorque"),
        ("Rphideriv", "Rforce"),
        ("phizderiv", "zforce"),
    ):
        assert getattr(ours, name)(*at) == pytest.approx(
            slope(force, (0, 0, 1)), rel=0.05
        ), name
