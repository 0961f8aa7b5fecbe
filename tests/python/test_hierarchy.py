import numpy as np
import poisson_gravity as pg
import pytest
from exact import Ball, assert_second_order, ball_errors, corners, error, patch_centres

BALL = Ball()
LEVELS = [corners(0, 32), corners(16, 48)]
POINTS = patch_centres(LEVELS, 1 / 32)
DENSITY = BALL.density(POINTS)


def nested_plan(**settings):
    return pg.HierarchyPlan((32, 32, 32), LEVELS, 1 / 32, **settings)


def errors_at(cells, side=8, **settings):
    levels = [corners(0, cells, side), corners(cells // 2, 3 * cells // 2, side)]
    points = patch_centres(levels, 1 / cells, side)
    plan = pg.HierarchyPlan(
        (cells,) * 3, levels, 1 / cells, patch_size=side, **settings
    )
    assert plan.patch_size == side
    result = plan.solve(BALL.density(points), G=3)
    assert result.potential.dtype == settings["dtype"]
    pull = result.acceleration.swapaxes(0, 1)
    return ball_errors(BALL, points, result.potential / 3, pull / 3)


@pytest.mark.parametrize("scheme", ["composite", "direct"])
@pytest.mark.parametrize("dtype", ["float64", np.float32])
def test_a_ball_converges_at_second_order(backend, scheme, dtype):
    settings = {"backend": backend, "scheme": scheme, "dtype": dtype}
    assert_second_order(errors_at(32, **settings), errors_at(64, **settings))


@pytest.mark.parametrize("scheme", ["composite", "direct"])
def test_it_goes_on_converging_with_large_patches(backend, scheme):
    settings = {"backend": backend, "scheme": scheme, "dtype": "float64"}
    assert_second_order(errors_at(32, 16, **settings), errors_at(64, 32, **settings))


def test_large_patches_take_a_regrid_and_ghost_layers(backend):
    levels = [corners(0, 32, 16), corners(16, 48, 16)]
    points = patch_centres(levels, 1 / 32, 16)
    plan = pg.HierarchyPlan(
        (32,) * 3, levels[:1], 1 / 32, patch_size=16, backend=backend
    )
    plan.regrid(1, levels[1:])
    out = pg.Gravity(np.full((16, 20, 20, 20), np.nan))
    plan.solve(BALL.density(points), out=out)
    own = out.potential[:, 2:-2, 2:-2, 2:-2]
    assert error(own, BALL.potential(points)) < 0.01
    assert np.array_equal(out.potential[0, -2:, 2:-2, 2:-2], own[1, :2])
    with pytest.raises(ValueError, match=r"density .* allowed: \(16, 16, 16, 16\)"):
        plan.solve(np.zeros((16, 8, 8, 8)))


def test_the_default_self_cell_weight_is_of_fourth_order():
    def error_at(cells):
        points = patch_centres([corners(0, cells)], 1 / cells)
        plan = pg.HierarchyPlan(
            (cells,) * 3, [corners(0, cells)], 1 / cells, scheme="direct"
        )
        result = plan.solve(BALL.density(points))
        assert not result.status.any() and result.convergence is None
        return error(result.potential, BALL.potential(points))

    assert error_at(64) < error_at(32) / 10


def test_two_particles_obey_newton(backend):
    position = np.array([[0.35, 0.4, 0.55], [0.65, 0.6, 0.45]])
    result = nested_plan(max_particles=2, deposit="tsc", backend=backend).solve(
        0 * DENSITY, particle_mass=[2, 5], particle_position=position
    )
    towards = position[1] - position[0]
    exact = np.outer([5, -2], towards) / np.linalg.norm(towards) ** 3
    assert error(result.particle_acceleration, exact) < 0.02
    assert result.particle_potential.shape == (2,)


def test_dirichlet_faces_give_a_linear_potential(backend):
    cells, slope = (16, 8, 24), np.array([1.0, -2, 3])
    root = 8 * np.indices((2, 1, 3)).reshape(3, -1).T
    faces = []
    for face in range(6):
        lines = [np.arange(count) + 0.5 for count in cells]
        lines[face // 2] = [face % 2 * cells[face // 2]]
        faces.append(
            np.tensordot(slope, np.meshgrid(*lines, indexing="ij"), 1).T.squeeze()
        )
    plan = pg.HierarchyPlan(cells, [root], faces="dirichlet", backend=backend)
    result = plan.solve(np.zeros((6, 8, 8, 8)), face_potential=faces)
    assert (
        error(result.potential, np.tensordot(slope, patch_centres([root], 1), 1)) < 1e-9
    )


def test_a_regrid_equals_a_new_plan(backend):
    plan = pg.HierarchyPlan((32, 32, 32), LEVELS[:1], 1 / 32, backend=backend)
    plan.regrid(1, LEVELS[1:])
    with pytest.raises(ValueError, match="level 2"):
        plan.regrid(2, [[(124, 0, 0)]])
    assert plan.patches == 128
    expected = nested_plan(backend=backend).solve(DENSITY).potential
    assert np.array_equal(plan.solve(DENSITY).potential, expected)
    plan.regrid(1, [])
    with pytest.raises(
        ValueError, match=r"density has the shape \(128, 8, 8, 8\); allowed: \(64,"
    ):
        plan.solve(DENSITY)


def test_a_warm_start_saves_cycles(backend):
    plan = nested_plan(backend=backend)
    cold = plan.solve(DENSITY)
    warm = plan.solve(DENSITY, out=cold, warm_start=True)
    assert warm.convergence.cycles <= 2 < cold.convergence.cycles
    assert warm.convergence.residual < 1e-10


def test_a_range_takes_its_boundary_from_two_times(backend):
    plan = nested_plan(faces="dirichlet", backend=backend)
    now = plan.solve(DENSITY)
    exact = now.potential.copy()
    now.potential[:64] += 1  # and the earlier one is 3 below it
    now.potential[64:] = 0
    plan.solve(
        DENSITY,
        out=now,
        first_level=1,
        earlier_potential=exact - 3,
        earlier_weight=0.25,
    )
    assert error(now.potential[64:], exact[64:]) < 1e-8
    assert np.array_equal(now.potential[:64], exact[:64] + 1)


def test_fills_the_ghost_layers_of_out(backend):
    out = pg.Gravity(np.full((128, 12, 12, 12), np.nan))
    nested_plan(backend=backend).solve(DENSITY, out=out)
    own = out.potential[:, 2:-2, 2:-2, 2:-2]
    assert error(own, BALL.potential(POINTS)) < 0.01
    assert np.array_equal(
        out.potential[0, -2:, 2:-2, 2:-2], own[1, :2]
    )  # the next along z


def test_the_source_has_the_scale_factor_and_the_background():
    plan = nested_plan()
    found = plan.solve(DENSITY + 7, scale_factor=0.25, background_density=7)
    assert error(4 * found.potential, plan.solve(DENSITY).potential) < 1e-8


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"scheme": "fft"}, "scheme is 'fft'; allowed: sor, mg, direct, composite"),
        ({"dtype": int}, "dtype"),
        ({"tolerence": 1}, "unexpected keyword argument 'tolerence'"),
        ({"max_particles": -1}, "max_particles"),
        ({"gas_faces": "open"}, "gas_faces"),
        ({"scheme": "direct", "faces": "mirror"}, "patch method"),
        ({"patch_size": 12}, "patch size is 12"),
        ({"patch_size": 16.5}, "patch_size"),
        (
            {"patch_size": 16, "root_cells": (32, 32, 40), "scheme": "sor"},
            "a multiple of 16",
        ),
        ({"root_cells": (32, 32)}, "root_cells"),
        ({"levels": [[(0.5, 0, 0)]]}, r"levels\[0\]"),
    ],
)
def test_refuses_settings_by_name(settings, words):
    with pytest.raises((TypeError, ValueError), match=words):
        pg.HierarchyPlan(**{"root_cells": (32, 32, 32), "levels": LEVELS} | settings)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"density": DENSITY * np.nan}, "density .* not finite on level"),
        ({"particle_mass": [1]}, "particle_position"),
        ({"particle_mass": [1], "particle_position": [[0, 0]]}, "particle_position"),
        ({"particle_mass": [1], "particle_position": [[0, 0, 2]]}, "particle 0"),
        ({"scale_factor": [1, 1, 1]}, "scale_factor"),
        ({"warm_start": True}, "out"),
        ({"out": pg.Gravity(DENSITY)}, "density and potential"),
        ({"face_potential": [np.zeros((32, 32))] * 6}, "not dirichlet"),
    ],
)
def test_refuses_fields_by_name(fields, words):
    with pytest.raises(ValueError, match=words):
        nested_plan(max_particles=1).solve(**{"density": DENSITY} | fields)


def test_the_discretisation_decides_a_particles_force_on_itself(backend):
    """It lies in the last fine cell before an edge, and G m / h² is 1."""
    levels = [[[(0, 0, 0), (16, 16, 16)]], [[(8, 8, 8), (24, 24, 24)]]]
    star = {"particle_mass": [0.25], "particle_position": [(11.75, 8.1, 7.8)]}

    def self_force(**choice):
        plan = pg.HierarchyPlan(
            (16,) * 3, levels, max_particles=1, backend=backend, **choice
        )
        empty = [np.zeros(shape) for shape in plan.shapes]
        return np.linalg.norm(plan.solve(empty, **star).particle_acceleration)

    assert self_force() == self_force(discretisation="polished") < 5e-3
    assert self_force(discretisation="amrex") > 5e-2
    with pytest.raises(ValueError, match="discretisation"):
        self_force(discretisation="mlmg")
