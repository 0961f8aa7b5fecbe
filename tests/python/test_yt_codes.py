"""Each code's conventions, on small files that yt loads."""

import math
import re

import mock_outputs as mock
import numpy as np
import poisson_gravity as pg
import pytest
from exact import error

yt = pytest.importorskip("yt")
yt.set_log_level("error")

GAS = 1 + np.random.default_rng(1).random((8, 8, 8))
G_CGS, MSUN, KPC = 6.674e-8, 1.9884e33, 3.0857e21
CONSTANTS = 3e-4  # each has four or five digits
SLAB = "periodic periodic periodic periodic open open"
OCTANT = "mirror open " * 3
BODY = (2.5, 4.5, 5.5, 300.0)  # at a cell's centre, so that its cloud is that cell
WITH_BODY = GAS.copy()
WITH_BODY[2, 4, 5] += BODY[3]


def assert_gravity(ds, density, faces, G=G_CGS, cell=1.0):
    """Against the solve of an array in cgs, of which the dataset's conventions are no part."""
    expected = pg.solve(density, cell, faces, G)
    grid = ds.covering_grid(0, ds.domain_left_edge, [8] * 3)
    potential = grid["gravity", "potential"].to_value("cm**2/s**2")
    pull = grid["gravity", "acceleration_y"].to_value("cm/s**2")
    assert error(potential, expected.potential) < CONSTANTS
    assert error(pull, expected.acceleration[1]) < CONSTANTS


def asked(ds, **settings):
    with pytest.raises(ValueError, match="give these arguments") as refusal:
        pg.add_fields(ds, **settings)
    return set(re.findall(r"^  (\w+):", str(refusal.value), re.MULTILINE))


@pytest.mark.parametrize(("wraps", "faces"), [("1 1 1", "periodic"), ("1 1 0", SLAB)])
def test_amrex_has_the_periodicity_of_its_inputs(tmp_path, backend, wraps, faces):
    info = mock.job_info("AMReX", parameters=[f"geometry.is_periodic = {wraps}"])
    ds = yt.load(mock.plotfile(tmp_path, {"density": GAS}, job_info=info))
    assert asked(ds) == {"G"}
    setup = pg.add_fields(ds, G=2, backend=backend)
    assert (setup.origins["G"], setup.origins["faces"]) == (
        "given",
        "geometry.is_periodic",
    )
    assert_gravity(ds, GAS, faces, G=2)


def test_amrex_without_job_info_is_asked_about_and_keeps_its_particles(tmp_path):
    path = mock.plotfile(tmp_path, {"density": GAS}, {"stars": (["mass"], [BODY])})
    assert asked(yt.load(path)) == {"G", "faces"}
    ds = yt.load(path)
    assert pg.add_fields(ds, G=1, faces="open").particles == ("stars",)
    assert_gravity(ds, WITH_BODY, "open", G=1)


def test_units_override_settles_g_only_if_it_is_whole(tmp_path):
    path = mock.plotfile(tmp_path, {"density": GAS})
    units = {"length_unit": (1, "kpc"), "mass_unit": (1, "Msun")}
    assert asked(yt.load(path, units_override=units), faces="open") == {"G"}
    ds = yt.load(path, units_override=units | {"time_unit": (1, "Myr")})
    pg.add_fields(ds, faces="open")
    assert_gravity(ds, GAS * MSUN / KPC**3, "open", cell=KPC)


def test_gas_of_an_unknown_name_is_not_left_out(tmp_path):
    ds = yt.load(mock.plotfile(tmp_path, {"rho_g": GAS}, {"stars": (["mass"], [BODY])}))
    assert asked(ds, G=1, faces="open") == {"density"}
    pg.add_fields(ds, G=1, faces="open", density="rho_g")
    assert_gravity(ds, WITH_BODY, "open", G=1)


def test_particles_of_an_unknown_mass_are_not_left_out(tmp_path):
    particles = {"stars": (["weight"], [BODY])}
    info = mock.job_info("AMReX", parameters=["geometry.is_periodic = 0 0 0"])
    ds = yt.load(mock.plotfile(tmp_path, {"density": GAS}, particles, job_info=info))
    assert asked(ds, G=1) == {"particles"}
    with pytest.raises(ValueError, match="'stars' has no known mass"):
        pg.add_fields(ds, G=1, particles=["all"])
    pg.add_fields(ds, G=1, particles=False)
    assert_gravity(ds, GAS, "open", G=1)

    def mass(field, data):
        return data.ds.arr(data["stars", "particle_weight"].d, "g")

    ds.add_field(("stars", "particle_mass"), mass, "particle", units="g")
    pg.add_fields(ds, G=1)
    assert_gravity(ds, WITH_BODY, "open", G=1)


def nyx(folder, particles, *parameters):
    cosmology = [
        " Cosmology Information",
        "Omega_m (comoving): 0.3",
        "h (comoving): 0.7",
    ]
    cosmology.append("Omega_lambda (comoving): 0.7")
    info = mock.job_info(
        "Nyx", "interior " * 6, details=cosmology, parameters=parameters
    )
    path = mock.plotfile(
        folder, {"density": GAS}, particles, job_info=info, comoving_a=[0.25]
    )
    return yt.load(path)


def test_nyx_is_comoving_and_has_particles_that_yt_skips(tmp_path, backend):
    half = (["mass"], [(*BODY[:3], BODY[3] / 2)])
    ds = nyx(tmp_path, {"DM": half, "AGN": half})
    setup = pg.add_fields(ds, backend=backend)
    assert setup.G == pytest.approx(4.301e-9, rel=CONSTANTS)  # Mpc (km/s)² / Msun
    assert setup.background_density == pytest.approx(
        0.3 * 0.7**2 * 2.775e11, rel=CONSTANTS
    )
    cell = 0.25 * 1000 * KPC
    assert_gravity(ds, WITH_BODY * MSUN / cell**3, "periodic", cell=cell)


def test_nyx_without_its_dark_matter_is_asked_about(tmp_path):
    assert asked(nyx(tmp_path, {}, "nyx.do_dm_particles = 1")) == {"particles"}


def test_nyx_without_job_info_needs_a_background_only_at_open_faces(tmp_path):
    ds = yt.load(mock.plotfile(tmp_path, {"density": GAS}, comoving_a=[1]))
    assert asked(ds, faces="open") == {"background_density"}
    pg.add_fields(ds, faces="periodic")
    cell = 1000 * KPC
    assert_gravity(ds, GAS * MSUN / cell**3, "periodic", cell=cell)


def quokka(folder, *metadata):
    components = [f"real_comp{index}" for index in range(4)]
    particles = {
        "CIC_particles": (components, [(*BODY, 7, 8, 9)]),
        "tracer_particles": (components[:3], [(1, 1, 1, 7, 8, 9)]),
    }
    return yt.load(
        mock.plotfile(folder, {"gasDensity": GAS}, particles, metadata_yaml=metadata)
    )


def test_quokka_keeps_its_gas_and_its_older_particles(tmp_path, backend):
    ds = quokka(tmp_path, "{}")
    assert asked(ds) == {"G", "faces"}
    setup = pg.add_fields(
        ds, G=ds.units.physical_constants.G, faces="periodic", backend=backend
    )
    assert setup.particles == ("CIC_particles",)
    assert_gravity(ds, WITH_BODY, "periodic")


def test_quokka_records_g_or_its_units(tmp_path):
    ds = quokka(tmp_path / "a", "units:", "  unit_length: .nan", "constants:", "  G: 3")
    pg.add_fields(ds, faces="open")
    assert_gravity(ds, WITH_BODY, "open", G=3)

    ds = quokka(
        tmp_path / "b", f"unit_length: {KPC}", f"unit_mass: {MSUN}", "unit_time: 1e13"
    )
    pg.add_fields(ds, faces="open")
    assert_gravity(ds, WITH_BODY * MSUN / KPC**3, "open", cell=KPC)


def castro(folder, boundaries, details=(), parameters=(), **texts):
    info = mock.job_info("Castro", boundaries, details=details, parameters=parameters)
    tracers = {"Tracer": (["u", "v", "w"], [(1, 1, 1, 7, 8, 9)])}
    return yt.load(
        mock.plotfile(folder, {"density": GAS}, tracers, job_info=info, **texts)
    )


def test_castros_symmetry_is_a_mirror_and_a_wall_is_not(tmp_path, backend):
    ds = castro(tmp_path, "symmetry outflow interior interior slipwall symmetry")
    pg.add_fields(ds, backend=backend)
    assert_gravity(ds, GAS, "mirror open periodic periodic open mirror")


def test_castros_point_mass_is_the_plotfiles(tmp_path):
    first = ["[*] castro.use_point_mass = 1", "[*] castro.point_mass = 1"]
    centre = ["     center: 2.5 , 4.5 , 5.5"]
    ds = castro(tmp_path, "outflow " * 6, centre, first, point_mass=[BODY[3]])
    assert pg.add_fields(ds).particles == ("point_mass",)
    assert_gravity(ds, WITH_BODY, "open")
    pg.add_fields(ds, particles=False)
    assert_gravity(ds, GAS, "open")


def test_castros_point_mass_is_not_multiplied_by_mirrors(tmp_path):
    ds = castro(
        tmp_path, "symmetry outflow " * 3, [" center: 0 , 0 , 0"], point_mass=[1e9]
    )
    pg.add_fields(ds, density=False)
    point = np.array([6.5, 5.5, 4.5])
    # Its cloud is a cube two cells wide, whose next multipole is (1/9.6)⁴ of it.
    exact = -G_CGS * 1e9 / np.linalg.norm(point)
    assert pg.sample(ds, point).potential.d == pytest.approx(exact, rel=3e-3)


@pytest.mark.parametrize("details", [[], [" center: 4 , 4 , -90"]])
def test_castros_point_mass_is_not_lost(tmp_path, details):
    ds = castro(tmp_path, "outflow " * 6, details, point_mass=[1])
    with pytest.raises(ValueError, match="where the point mass lies|outside the box"):
        pg.add_fields(ds)


def test_maestroex_has_rho_and_mirrors(tmp_path):
    info = mock.job_info("MAESTROeX", "symmetry outflow " * 3)
    ds = yt.load(mock.plotfile(tmp_path, {"rho": GAS}, job_info=info))
    pg.add_fields(ds)
    assert_gravity(ds, GAS, OCTANT)


def test_old_maestros_faces_are_not_inverted(tmp_path):
    ends = [f"bc{axis}_{end}" for axis in "xyz" for end in ("lo", "hi")]
    lines = [f"{name} = {kind}" for name, kind in zip(ends, (-1, -1, -1, -1, 14, 12))]
    info = mock.job_info("MAESTRO", parameters=lines)
    ds = yt.load(mock.plotfile(tmp_path, {"density": GAS}, job_info=info))
    pg.add_fields(ds)
    assert_gravity(ds, GAS, SLAB)


def test_cholla_is_asked_for_its_faces(tmp_path, backend):
    ds = yt.load(mock.cholla(tmp_path, GAS))
    assert asked(ds) == {"faces"}
    pg.add_fields(ds, faces="periodic", backend=backend)
    assert_gravity(ds, GAS * MSUN / KPC**3, "periodic", cell=KPC)
    (tmp_path / "0_particles.h5").touch()
    assert asked(ds, faces="periodic") == {"particles"}


def test_a_cosmological_cholla_is_comoving_with_factors_of_h(tmp_path):
    a, h = 0.2, 0.7
    cosmology = {"Current_a": a, "H0": 100 * h, "Omega_M": 0.3}
    mean = 0.3 * 277.5  # h² Msun / kpc³
    gas = GAS * mean / GAS.mean()
    ds = yt.load(mock.cholla(tmp_path, gas, **cosmology))
    setup = pg.add_fields(ds, faces="periodic")
    assert setup.background_density == pytest.approx(mean, rel=CONSTANTS)
    assert_gravity(ds, gas * h**2 / a**3 * MSUN / KPC**3, "periodic", cell=a / h * KPC)

    (tmp_path / "baryons").mkdir()
    baryons = yt.load(mock.cholla(tmp_path / "baryons", gas / 6, **cosmology))
    assert asked(baryons, faces="periodic") == {"particles"}


def gas_faces(kinds):
    names = [f"{axis}{end}_boundary_type" for axis in "xyz" for end in "lr"]
    return dict(zip(names, kinds.split()))


MIXED = {"grav_boundary_type": "mixed", "grav_boundary_type_z": "isolated"}
MIXED |= {f"grav_boundary_type_{axis}": "periodic" for axis in "xy"}
UNUSED_COSMOLOGY = {"usecosmology": False, "scalefactor": 1.0, "omegamatter": 0.3}
UNUSED_COSMOLOGY |= {"cosmologicalconstant": 0.7, "hubbleconstant": 1e-3}


@pytest.mark.parametrize(
    ("parameters", "faces"),
    [
        ({"grav_boundary_type": "isolated"}, "open"),
        ({"grav_boundary_type": "isolated"} | UNUSED_COSMOLOGY, "open"),
        ({"grav_boundary_type": "isolated", "octant": True}, OCTANT),
        ({"grav_boundary_type": "isolated", "usegravity": False}, "periodic"),
        (MIXED, SLAB),
        ({}, "periodic"),
    ],
)
def test_flash_has_gravitys_own_faces(tmp_path, parameters, faces):
    everywhere = gas_faces("periodic " * 6)
    ds = yt.load(mock.flash(tmp_path, {"dens": GAS}, **everywhere, **parameters))
    pg.add_fields(ds)
    assert_gravity(ds, GAS, faces)


@pytest.mark.parametrize(
    "parameters", [gas_faces("reflect outflow " * 3), {"grav_boundary_type": "mixed"}]
)
def test_flash_is_asked_about_faces_that_it_leaves_open(tmp_path, parameters):
    assert asked(yt.load(mock.flash(tmp_path, {"dens": GAS}, **parameters))) == {
        "faces"
    }


def test_a_flash_plotfile_without_its_particles_is_asked_about(tmp_path):
    fields = {"dens": GAS, "pden": WITH_BODY - GAS}
    ds = yt.load(mock.flash(tmp_path, fields, grav_boundary_type="isolated"))
    assert asked(ds) == {"particles"}

    def total(field, data):
        return data["flash", "dens"] + data["flash", "pden"]

    ds.add_field(("gas", "total"), total, "cell", units="g/cm**3")
    pg.add_fields(ds, density=("gas", "total"))
    assert_gravity(ds, WITH_BODY, "open")


def test_pluto_has_the_faces_of_its_ini_file(tmp_path):
    boundaries = "periodic periodic eqtsymmetric outflow outflow userdef"
    ds = yt.load(mock.chombo(tmp_path, GAS, boundaries))
    assert asked(ds) == {"G"}
    pg.add_fields(ds, G=1)
    assert_gravity(ds, GAS, "periodic periodic mirror open open open", G=1)


def test_pluto_is_asked_about_a_wall_and_without_its_ini_file(tmp_path):
    path = mock.chombo(tmp_path, GAS, "reflective outflow " * 3)
    assert asked(yt.load(path), G=1) == {"faces"}
    bare = path.rename(tmp_path / "bare.hdf5")
    (tmp_path / "pluto.ini").unlink()
    assert "faces" in asked(yt.load(bare), G=1)


def test_chombo_may_record_its_periodicity(tmp_path):
    ds = yt.load(
        mock.chombo(tmp_path, GAS, is_periodic_0=1, is_periodic_1=1, is_periodic_2=0)
    )
    pg.add_fields(ds, G=1)
    assert_gravity(ds, GAS, SLAB, G=1)


ENZO_E_SLAB = """
Boundary: { list = ("sides", "ends", "more");
    sides: { type = "periodic"; axis = "x"; }; more: { type = "periodic"; axis = "y"; };
    ends: { type = "outflow"; axis = "z"; }; };
Physics: { gravity: { grav_const_codeU = 0.5; }; };
"""
ENZO_E_BOX = 'Boundary: { type = "outflow"; }; Method: { list = ("gravity"); };'


@pytest.mark.parametrize(
    ("libconfig", "faces", "G"), [(ENZO_E_SLAB, SLAB, 0.5), (ENZO_E_BOX, "open", G_CGS)]
)
def test_enzo_e_has_the_faces_and_g_of_its_parameters(tmp_path, libconfig, faces, G):
    pytest.importorskip("libconf")
    ds = yt.load(mock.enzo_e(tmp_path, GAS, libconfig))
    pg.add_fields(ds)
    assert_gravity(ds, GAS, faces, G)


@pytest.mark.parametrize("libconfig", [None, 'Boundary: { type = "reflecting"; };'])
def test_enzo_e_is_asked_about_without_them(tmp_path, libconfig):
    pytest.importorskip("libconf")
    assert asked(yt.load(mock.enzo_e(tmp_path, GAS, libconfig))) == {"G", "faces"}


def test_athena_takes_what_yt_load_was_told(tmp_path):
    path = mock.athena_pp(tmp_path, GAS)
    assert asked(yt.load(path)) == {"G", "faces"}
    ds = yt.load(path, parameters={"periodicity": (True, True, False)})
    pg.add_fields(ds, G=1 / (4 * math.pi))
    assert_gravity(ds, GAS, SLAB, G=1 / (4 * math.pi))


def test_force_periodicity_changes_no_physics(tmp_path):
    in_memory = yt.load_uniform_grid(
        {"density": GAS},
        GAS.shape,
        bbox=np.array([[0, 8]] * 3),
        periodicity=[False] * 3,
    )
    for ds in in_memory, castro(tmp_path, "outflow " * 6):
        ds.force_periodicity()
        pg.add_fields(ds)
        assert_gravity(ds, GAS, "open")
    unrecorded = yt.load(mock.cholla(tmp_path, GAS))
    unrecorded.force_periodicity()
    assert asked(unrecorded) == {"faces"}
