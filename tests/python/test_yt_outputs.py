"""Real outputs, against the potentials that their codes stored, and against physics."""

import re
import shutil

import h5py
import numpy as np
import poisson_gravity as pg
import pytest
from exact import error

yt = pytest.importorskip("yt")
yt.set_log_level("error")

POTENTIAL = ("gravity", "potential")
SINK, SINK_MASS, FINEST = np.array([0.3, 0.6, 0.5]), 0.1, 1 / 64


def rms(values):
    return np.sqrt(np.mean(values**2))


def centres(data):
    return np.column_stack(
        [data["index", axis].to_value("code_length") for axis in "xyz"]
    )


def summed_potential(data, points, density=("gas", "density")):
    """The sum over all leaves with G = 1, where a near one is 64 point masses."""
    places, widths = centres(data), data["index", "dx"].to_value("code_length")
    masses = data[density].to_value("code_mass/code_length**3") * widths**3
    offsets = (np.indices((4, 4, 4)).reshape(3, -1).T - 1.5) / 4

    def at(point):
        distances = np.linalg.norm(places - point, axis=1)
        near = distances < 2.5 * widths
        parts = places[near, None] + offsets * widths[near, None, None]
        inverse = (1 / np.linalg.norm(parts - point, axis=2)).mean(axis=1)
        return -masses[near] @ inverse - masses[~near] @ (1 / distances[~near])

    return np.array([at(point) for point in points])


@pytest.mark.parametrize("hint", ["nyx", "amrex"])
def test_nyx_matches_its_potential(unpacked, backend, hint):
    ds = yt.load(unpacked("nyx-santa-barbara") / "plt00000", hint=hint)
    pg.add_fields(ds, backend=backend)
    data = ds.all_data()
    found = data[POTENTIAL].to_value("km**2/s**2")
    assert error(found, -data["boxlib", "phi_grav"].d) < 0.005
    # Nyx's is the gradient in comoving lengths, at a = 1/64.
    pull = data["gravity", "acceleration_x"].to_value("km**2/s**2/Mpc") / 64
    assert error(pull, data["boxlib", "grav_x"].d) < 0.005


def test_nyx_does_not_count_its_deposit_twice(unpacked):
    ds = yt.load(unpacked("nyx-santa-barbara") / "plt00000", hint="nyx")
    with pytest.raises(ValueError, match="count twice"):
        pg.add_fields(ds, density="particle_mass_density")


@pytest.fixture
def ramses(unpacked):
    pytest.importorskip("pandas")
    return unpacked("ramses-sink") / "output_00002"


def assert_matches_ramses(ds):
    data = ds.all_data()
    far = np.linalg.norm(centres(data) - SINK, axis=1) > 6 * FINEST
    found, stored = (
        data["gravity", name].to_value("code_velocity**2")
        for name in ("potential", "Potential")
    )
    # In the rms: RAMSES's faces have only the monopole, and new octs have their parents' values.
    assert rms((found - stored)[far]) < 0.01 * rms(stored[far])
    force = np.sqrt(sum(data["gravity", f"{axis}-acceleration"] ** 2 for axis in "xyz"))
    peak = data["gravity", "acceleration_magnitude"][~far].max() / force[~far].max()
    assert 1 / 1.5 < peak.to_value("") < 1.5


def test_ramses_matches_its_potential_and_its_sinks_force(ramses, backend):
    ds = yt.load(ramses)
    assert pg.add_fields(ds, backend=backend).faces == ("open",) * 6
    assert_matches_ramses(ds)


def edit(path, old, new):
    content = path.read_bytes()
    assert old in content
    path.write_bytes(content.replace(old, new))


def without_families(folder):
    edit(folder / "part_file_descriptor.txt", b"family", b"label")


def with_massless_clouds(folder):
    mass = np.float64(SINK_MASS / 2109)  # of each particle of the cloud
    edit(folder / "part_00002.out00001", mass.tobytes(), bytes(8))


def without_the_list_of_sinks(folder):
    (folder / "sink_00002.csv").unlink()


def with_the_sink_listed_twice(folder):
    path = folder / "sink_00002.csv"
    lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join([*lines, lines[-1]]))


@pytest.mark.parametrize(
    "change",
    [
        without_families,
        with_massless_clouds,
        without_the_list_of_sinks,
        with_the_sink_listed_twice,
    ],
)
def test_a_sink_counts_once_however_it_is_stored(ramses, change):
    change(ramses)
    ds = yt.load(ramses)
    pg.add_fields(ds)
    assert_matches_ramses(ds)


def test_a_sink_counts_once_however_it_is_named(ramses):
    ds = yt.load(ramses)
    point = SINK + [0.3, 0, 0]
    yt.add_particle_filter(
        "massive",
        lambda _, data: data["sink_csv", "particle_mass"] > 0,
        ["particle_mass"],
        "sink_csv",
    )
    ds.add_particle_filter("massive")
    for kinds in ["all"], ["massive"], ["sink_csv"], ["cloud"], ["cloud", "sink_csv"]:
        pg.add_fields(ds, density=False, particles=kinds)
        found = pg.sample(ds, point).potential.to_value("code_velocity**2")
        assert found == pytest.approx(-SINK_MASS / 0.3, rel=0.01), kinds


def test_a_sinks_cloud_is_no_part_of_the_other_particles(ramses):
    ds = yt.load(ramses)
    pg.add_fields(ds, density=False, particles=["io"])
    assert not ds.all_data()[POTENTIAL].any()
    beside_the_sink = ds.sphere(SINK + [0.1, 0, 0], 0.09)
    assert len(beside_the_sink["io", "particle_mass"]) > 1
    assert pg.potential_energy(beside_the_sink, density=False) == 0


def test_the_heat_of_ramses_follows_from_its_pressure(ramses):
    ds = yt.load(ramses)
    gas = ds.sphere(SINK, 0.2)
    cold, hot = (pg.virial_parameter(gas, thermal=each) for each in (False, True))
    heat = (gas["gas", "pressure"] * gas["index", "cell_volume"]).sum() / (ds.gamma - 1)
    assert hot - cold == pytest.approx(
        (-2 * heat / pg.potential_energy(gas)).to_value("")
    )


def test_the_tracers_of_ramses_do_not_attract(ramses):
    without_the_list_of_sinks(ramses)
    edit(ramses / "part_00002.out00001", bytes([3] * 2109), bytes(2109))  # the families
    ds = yt.load(ramses)
    pg.add_fields(ds, density=False)
    assert not ds.all_data()[POTENTIAL].any()


def test_a_sink_feels_neither_itself_nor_its_cloud(ramses):
    ds = yt.load(ramses)
    pg.add_fields(ds)
    data = ds.all_data()
    found = data["sink_csv", "gravity_potential"].to_value("code_velocity**2")
    place = data["sink_csv", "particle_position"].to_value("code_length")
    assert found == pytest.approx(summed_potential(data, place), rel=0.01)
    alone = pg.potential_energy(ds.sphere(SINK, 0.2), density=False)
    assert alone == 0


def test_yt_takes_gradients_on_ramses(ramses):
    ds = yt.load(ramses)
    pg.add_fields(ds)
    data = ds.all_data()
    for axis, gradient in zip("xyz", ds.add_gradient_fields(POTENTIAL)):
        pull = data["gravity", f"acceleration_{axis}"].to_value("cm/s**2")
        assert rms(data[gradient].to_value("cm/s**2") + pull) < 0.03 * rms(pull)


def test_ramses_softens_its_dark_matter_as_the_run_did(ramses):
    without_the_list_of_sinks(ramses)
    edit(ramses / "part_00002.out00001", bytes([3] * 2109), bytes([1] * 2109))
    with (ramses / "namelist.txt").open("a", newline="\r\n") as file:
        file.write("&POISSON_PARAMS\n! cic_levelmax=6\n CIC_LEVELMAX = 4 ! Größe\n/\n")
    ds = yt.load(ramses)

    def depth(**settings):
        setup = pg.add_fields(ds, density=False, **settings)
        return ds.all_data()[POTENTIAL].min(), setup.origins["softening"]

    assert depth() == (depth(softening=1 / 16)[0], "cic_levelmax")
    assert depth(softening=0)[0] < 1.2 * depth()[0]


@pytest.fixture
def enzo(unpacked):
    return unpacked("enzo-moving7") / "DD0010/moving7_0010"


def test_enzo_obeys_gausss_law(enzo, backend):
    ds = yt.load(enzo)
    pg.add_fields(ds, backend=backend)
    centre = ds.find_max(("gas", "density"))[1]
    heights = (np.arange(4000) + 0.5) / 2000 - 1
    angles, rings = np.pi * (3 - 5**0.5) * np.arange(4000), np.sqrt(1 - heights**2)
    normals = np.column_stack([rings * np.cos(angles), rings * np.sin(angles), heights])

    def mass_in(data):
        return data["gas", "mass"].sum() + data["io", "particle_mass"].sum()

    # A periodic box feels only what exceeds its own mean.
    mean = mass_in(ds.all_data()) / ds.domain_width.prod()
    G = ds.units.physical_constants.G
    for radius in ds.arr([0.01, 0.02, 0.05, 0.1, 0.2], "code_length"):
        pull = pg.sample(ds, centre + radius * normals).acceleration
        felt = -(pull * normals).sum(axis=1).mean() * radius**2 / G
        held = mass_in(ds.sphere(centre, radius)) - 4 / 3 * np.pi * radius**3 * mean
        assert felt.to_value("g") == pytest.approx(held.to_value("g"), rel=0.02)


def test_enzos_matter_density_is_all_of_its_matter(enzo):
    ds = yt.load(enzo)
    matter = {"density": ("gas", "matter_density")}
    with pytest.raises(ValueError, match="count twice"):
        pg.add_fields(ds, **matter)
    # Enzo's unit of density is the cosmic mean.
    setup = pg.add_fields(ds, **matter, particles=False)
    assert setup.background_density == pytest.approx(1, rel=1e-3)


def load_with(path, **parameters):
    text = path.read_text()
    for name, value in parameters.items():
        text, count = re.subn(rf"(?m)^{name} *=.*$", f"{name} = {value}", text)
        assert count == 1
    path.write_text(text)
    return yt.load(path)


def test_enzo_follows_its_parameters(enzo):
    isolated = {"TopGridGravityBoundary": 1, "GravitationalConstant": 8 * np.pi}
    setup = pg.add_fields(load_with(enzo, ComovingCoordinates=0, **isolated))
    assert (setup.G, setup.faces) == (pytest.approx(2), ("open",) * 6)


def test_enzo_softens_its_particles_as_the_run_did(enzo):
    ds = load_with(enzo, MaximumParticleRefinementLevel=3)
    assert pg.add_fields(ds).softening == {"io": 1 / 128}
    softened = ds.all_data()[POTENTIAL].min()
    pg.add_fields(ds, softening=0)
    assert ds.all_data()[POTENTIAL].min() < 1.2 * softened


def test_enzo_without_gravity_is_asked_about_a_wall(enzo):
    ds = load_with(enzo, SelfGravity=0, LeftFaceBoundaryCondition="3 3 0")
    with pytest.raises(ValueError, match="faces: .* FaceBoundaryCondition has 0"):
        pg.add_fields(ds)


def test_athena_is_asked_about_and_then_matches(unpacked, backend):
    ds = yt.load(unpacked("athena-collapse") / "collapse.athdf")
    with pytest.raises(ValueError, match=r"\n  G: .*\n  faces: "):
        pg.add_fields(ds)

    def masked(field, data):
        radius = np.sqrt(sum(data["index", axis].d ** 2 for axis in "xyz"))
        return data["gas", "density"] * (radius < 6.45)

    source = ("gas", "source")
    ds.add_field(source, masked, "cell", units="code_mass/code_length**3")
    pg.add_fields(ds, G=1 / (4 * np.pi), faces="open", density=source, backend=backend)
    data = ds.all_data()
    found, stored = data[POTENTIAL].d, data["athena_pp", "phi"].d
    assert rms(found - stored) < 0.002 * np.abs(stored).max()
    assert found.min() == pytest.approx(stored.min(), rel=0.002)
    # They differ most where the levels meet, and there ours is the nearer to the truth.
    worst = np.argsort(np.abs(found - stored))[-50:]
    exact = summed_potential(data, centres(data)[worst], source) / (4 * np.pi)
    assert error(found[worst], exact) < error(stored[worst], exact)


@pytest.mark.parametrize(
    "name",
    ["mixed-edges-double", "elbdm-user-faces-single", "external-potential-single"],
)
def test_gamers_odd_potentials_are_not_the_self_gravity(snapshots, name):
    """Refined patches on a face see gas beyond it in GAMER, and the third has an external term."""
    ds = yt.load(snapshots / f"{name}.h5")
    G = pg.add_fields(ds).G
    data = ds.all_data()
    found, stored = data[POTENTIAL].d, data["gamer", "Pote"].d
    worst = np.argsort(np.abs(found - stored))[-20:]
    exact = G * summed_potential(data, centres(data)[worst])
    assert error(found[worst], exact) < 0.02
    assert error(stored[worst], exact) > 0.2


def test_gamers_tracers_do_not_attract(snapshots, tmp_path):
    path = shutil.copyfile(snapshots / "plummer-particles-single.h5", tmp_path / "copy")
    with h5py.File(path, "r+") as file:
        file["Particle/ParType"][:] = 0
    ds = yt.load(path)
    pg.add_fields(ds, density=False)
    assert not ds.all_data()[POTENTIAL].any()


def test_gamers_extra_mass_is_asked_about(snapshots):
    ds = yt.load(snapshots / "patch16-single.h5")
    ds.parameters["Opt__GravityExtraMass"] = 1
    with pytest.raises(ValueError, match="density: .* Opt__GravityExtraMass"):
        pg.add_fields(ds)


def test_a_comoving_gamer_has_its_scale_factor_and_background(snapshots):
    ds = yt.load(snapshots / "patch16-single.h5")
    pg.add_fields(ds, background_density=1)
    unscaled = ds.all_data()[POTENTIAL].d
    ds.parameters.update(Comoving=1, Time=[0.25])
    assert pg.add_fields(ds).origins["G"] == "NewtonG"
    assert error(ds.all_data()[POTENTIAL].d, 0.25 * unscaled) < 1e-9
