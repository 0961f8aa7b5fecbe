"""No mass is left out or counted twice, and no unit is dropped."""

import numpy as np
import poisson_gravity as pg
import pytest
from exact import error

yt = pytest.importorskip("yt")
yt.set_log_level("error")

POTENTIAL = ("gravity", "potential")
STARS = [(2.5, 4.5, 5.5, 10.0), (5.5, 1.5, 3.5, 20.0), (5.5, 1.5, 3.5, 40.0)]


def dataset(stars=STARS, fields=None, periodic=False, **units):
    data = {"density": (np.ones((8, 8, 8)), "code_mass/code_length**3")} | (
        fields or {}
    )
    *position, mass = np.array(stars).T
    data |= {f"particle_position_{axis}": at for axis, at in zip("xyz", position)}
    data["particle_mass"] = (mass, "code_mass")
    box = np.array([[0, 8]] * 3)
    return yt.load_uniform_grid(
        data, (8, 8, 8), bbox=box, periodicity=[periodic] * 3, **units
    )


def assert_holds(ds, stars, gas=1.0, faces="open"):
    """The stars lie at cells' centres, so each adds to one cell, which may be beyond an upper face."""
    density = np.pad(np.full((8, 8, 8), gas), (0, int(faces == "open")))
    for *position, mass in stars:
        density[tuple(map(int, position))] += mass
    found = ds.index.grids[0][POTENTIAL].d
    assert error(found, pg.solve(density, faces=faces).potential[:8, :8, :8]) < 1e-9


def with_filters(ds, of="io", **ranges):
    for name, (least, most) in ranges.items():

        def passes(chosen, data, least=least, most=most):
            mass = data[chosen.filtered_type, "particle_mass"].d
            return (least <= mass) & (mass <= most)

        yt.add_particle_filter(name, passes, ["particle_mass"], of)
        ds.add_particle_filter(name)
    return ds


@pytest.mark.parametrize("of", ["io", "all"])
def test_filters_may_not_overlap(of, backend):
    ds = with_filters(dataset(), of, light=(0, 25), heavy=(15, 50), giant=(30, 50))
    pg.add_fields(ds, G=1, particles=["heavy"], backend=backend)
    assert_holds(ds, STARS[1:])
    pg.add_fields(ds, G=1, particles=["light", "giant"], backend=backend)
    assert_holds(ds, STARS)
    for kinds in ["light", "heavy"], ["giant", "all"], ["io", "all"], ["io", "io"]:
        with pytest.raises(ValueError, match="counts 'io' twice"):
            pg.add_fields(ds, particles=kinds)


def test_a_filter_of_a_filter_overlaps_with_it():
    ds = with_filters(with_filters(dataset(), heavy=(15, 50)), "heavy", giant=(30, 50))
    pg.add_fields(ds, G=1, particles=["giant"])
    assert_holds(ds, STARS[2:])
    with pytest.raises(ValueError, match="twice"):
        pg.add_fields(ds, particles=["giant", "heavy"])


@pytest.mark.parametrize("deposit", ["io_cic", "all_density"])
@pytest.mark.parametrize("particles", [True, ["io"]])
def test_a_deposit_is_not_counted_beside_its_particles(deposit, particles):
    ds = dataset()

    def total(field, data):
        return data["gas", "density"] + data["deposit", deposit]

    ds.add_field(("gas", "total"), total, "cell", units="g/cm**3")
    for density in ("deposit", deposit), ("gas", "total"):
        with pytest.raises(ValueError, match="count twice; give particles=False"):
            pg.add_fields(ds, density=density, particles=particles)
    pg.add_fields(ds, G=1, density=("gas", "total"), particles=False)
    assert_holds(ds, STARS)


def test_a_deposit_may_stand_beside_other_particles():
    ds = with_filters(dataset(), light=(0, 25), giant=(30, 50))
    pg.add_fields(ds, G=1, density=("deposit", "light_density"), particles=["giant"])
    assert_holds(ds, STARS, gas=0.0)
    with pytest.raises(ValueError, match="count twice"):
        pg.add_fields(ds, density=("deposit", "light_density"))


@pytest.mark.parametrize("periodic", [False, True])
def test_a_particle_on_an_upper_face_counts(periodic, backend):
    ds = dataset([(8.0, 4.5, 5.5, 10.0)], periodic=periodic)
    pg.add_fields(ds, G=1, backend=backend)
    if periodic:
        halves = [(7.5, 4.5, 5.5, 5.0), (0.5, 4.5, 5.5, 5.0)]
        assert_holds(ds, halves, faces="periodic")
    else:
        assert_holds(ds, [(7.5, 4.5, 5.5, 5.0), (8.5, 4.5, 5.5, 5.0)])


def test_astropys_units_count():
    u = pytest.importorskip("astropy.units")
    constants = pytest.importorskip("astropy.constants")
    ds = dataset(length_unit="pc", mass_unit="Msun", time_unit="Myr")
    setup = pg.add_fields(ds, G=constants.G, background_density=5e8 * u.Msun / u.kpc**3)
    # The two libraries' constants agree to four digits.
    assert setup.G == pytest.approx(4.4985e-3, rel=1e-4)
    assert setup.background_density == pytest.approx(0.5, rel=1e-4)

    expected = pg.sample(ds, [[1, 2, 3]]).potential.d
    for points in [[0.001, 0.002, 0.003]] * u.kpc, [[1 * u.pc, 0.002 * u.kpc, 3]]:
        assert error(pg.sample(ds, points).potential.d, expected) < 1e-6
    with pytest.raises(ValueError, match="^points has the wrong units"):
        pg.sample(ds, [1, 2, 3] * u.s)


@pytest.mark.parametrize("system", ["cgs", "galactic", "code"])
def test_a_sample_knows_the_datasets_units(system):
    ds = dataset(
        length_unit="kpc", mass_unit="Msun", time_unit="Myr", unit_system=system
    )
    pg.add_fields(ds, G=1)
    found = pg.sample(ds, [0.5, 0.5, 0.5])
    grid = ds.index.grids[0]
    for values, field, units in (
        (found.potential, POTENTIAL, "code_length**2/code_time**2"),
        (
            found.acceleration[0],
            ("gravity", "acceleration_x"),
            "code_length/code_time**2",
        ),
    ):
        assert values.units == grid[field].units
        # The spline does not pass through the cell's value.
        expected = grid[field].to_value(units)[0, 0, 0]
        assert values.to_value(units) == pytest.approx(expected, rel=0.02)
