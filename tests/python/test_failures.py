"""A solve that fails raises, unless its caller has asked for the status or fixed the count."""

import numpy as np
import poisson_gravity as pg
import pytest
from exact import Ball, corners, error, patch_centres

LEVELS = [corners(0, 32), corners(16, 48)]
DENSITY = Ball().density(patch_centres(LEVELS, 1 / 32))
LIMITS = {
    "composite": ({"max_cycles": 1}, {"tolerance": 0}),
    "mg": ({"max_cycles": 1}, {"tolerance": 0}),
    "sor": ({"max_iterations": 1}, {"min_iterations": 1}),
}


def plan_of(backend, scheme, **settings):
    return pg.HierarchyPlan(
        (32,) * 3, LEVELS, 1 / 32, backend=backend, scheme=scheme, **settings
    )


def batch_for(plan):
    random = np.random.default_rng(0).random
    return random((3, *[plan.density_side] * 3)), random((3, *[plan.coarse_side] * 3))


@pytest.mark.parametrize("scheme", LIMITS)
def test_a_hierarchy_at_its_limit(backend, scheme):
    limit, fixed = LIMITS[scheme]
    plan = plan_of(backend, scheme, **limit)
    with pytest.raises(RuntimeError, match=r"level \d, patch \d+.* ask for status"):
        plan.solve(DENSITY)
    assert plan.solve(DENSITY, status=True).status[-1] == 1
    assert plan_of(backend, scheme, **limit, **fixed).solve(DENSITY).iterations[-1] == 1


@pytest.mark.parametrize("scheme", ["mg", "sor"])
def test_a_batch_at_its_limit(backend, scheme):
    limit, fixed = LIMITS[scheme]
    plan = pg.BatchPlan(3, scheme=scheme, backend=backend, **limit)
    with pytest.raises(RuntimeError, match="patch 0 has not converged"):
        plan.solve(*batch_for(plan))
    assert plan.solve(*batch_for(plan), status=True).status.tolist() == [1, 1, 1]
    plan = pg.BatchPlan(3, scheme=scheme, backend=backend, **limit, **fixed)
    assert plan.solve(*batch_for(plan)).iterations.tolist() == [1, 1, 1]


def test_a_batch_that_is_not_finite(backend):
    plan = pg.BatchPlan(3, backend=backend)
    density, coarse = batch_for(plan)
    density[1, 8, 8, 8] = np.nan
    with pytest.raises(ValueError, match="patch 1 has a value that is not finite"):
        plan.solve(density, coarse)
    assert plan.solve(density, coarse, status=True).status.tolist() == [0, 2, 0]


def test_a_kick_that_is_not_finite(backend):
    gas = np.ones((2, 5, 8, 8, 8))
    pull = np.zeros((2, 3, 8, 8, 8))
    pull[1, 0, 0, 0, 0] = np.inf
    with pytest.raises(ValueError, match="patch 1 has a value that is not finite"):
        pg.KickPlan(backend=backend).split(
            gas[:, 0], gas[:, 1:4], gas[:, 4], 0.1, acceleration=pull
        )


@pytest.mark.parametrize("scheme", ["composite", "direct"])
def test_bad_input_to_a_hierarchy(backend, scheme):
    plan = plan_of(backend, scheme, max_particles=2)
    lost = {"particle_mass": [1, 1], "particle_position": [[0.5] * 3, [-0.3, 0.5, 0.5]]}
    for density, particles, words in (
        (DENSITY * np.nan, {}, "not finite on level 0"),
        (DENSITY, lost, "particle 1 "),
    ):
        with pytest.raises(ValueError, match=words):
            plan.solve(density, **particles)
        assert (plan.solve(density, status=True, **particles).status == 2).all()


def test_the_patch_method_ignores_covered_cells_unless_told(backend):
    leaves = DENSITY.copy()
    leaves[:64][(abs(LEVELS[0] - 12) <= 4).all(1)] = 0
    plan = plan_of(backend, "direct")
    right = plan.solve(DENSITY).acceleration
    assert np.array_equal(plan.solve(leaves).acceleration, right)
    as_given = plan_of(backend, "direct", source_as_in_gamer=True).solve(leaves)
    assert error(as_given.acceleration, right) > 0.5


@pytest.mark.parametrize("deposit", ["ngp", "cic", "tsc"])
@pytest.mark.parametrize("corner", [0.0, 0.01, 1.0])
def test_the_patch_method_keeps_a_cloud_at_an_open_corner(backend, deposit, corner):
    plan = pg.HierarchyPlan(
        (32, 32, 32),
        LEVELS[:1],
        1 / 32,
        "open",
        scheme="direct",
        max_particles=1,
        deposit=deposit,
        backend=backend,
    )
    potential = plan.solve(
        np.zeros((64, 8, 8, 8)), particle_mass=[1.0], particle_position=[(corner,) * 3]
    ).potential
    # The furthest cell. The cloud lies within a cell, of 32, of the corner's own.
    assert potential.max() == pytest.approx(-1 / (31 / 32 * 3**0.5), rel=1 / 32)
