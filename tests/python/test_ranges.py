"""What a range of levels takes from its field's earlier result, and what it leaves unsolved."""

import copy
import pickle

import numpy as np
import poisson_gravity as pg
import pytest
from exact import corners, error

LEVELS = [corners(0, 32), corners(0, 32) + (0, 16, 16)]
DENSITY = 1 + np.random.default_rng(0).random((128, 8, 8, 8))
STAR = {"particle_mass": [1e-3], "particle_position": [(0.1, 0.251, 0.45)]}


def plan_of(faces="periodic", levels=LEVELS, **settings):
    return pg.HierarchyPlan((32,) * 3, levels, 1 / 32, faces, **settings)


@pytest.mark.parametrize("scheme", ["composite", "direct"])
@pytest.mark.parametrize("faces", ["periodic", "open"])
def test_the_state_travels_with_the_result(backend, scheme, faces):
    plan = plan_of(faces, scheme=scheme, backend=backend)
    whole = plan.solve(DENSITY)
    right = whole.potential.copy()
    plan.solve(1e-3 * DENSITY)
    assert error(plan.solve(DENSITY, out=whole, first_level=1).potential, right) < 1e-8
    out = pg.Gravity(right.copy())
    plan.solve(DENSITY, out=out, state=whole.state, first_level=1)
    assert error(out.potential, right) < 1e-8


def test_a_copied_result_has_a_state_of_its_own(backend):
    plan = plan_of("open", backend=backend)
    whole = plan.solve(DENSITY)
    right, kept = whole.potential.copy(), copy.deepcopy(whole)
    plan.solve(1e-3 * DENSITY, out=whole)
    assert error(plan.solve(DENSITY, out=kept, first_level=1).potential, right) < 1e-8


def test_a_range_without_its_state_is_refused(backend):
    plan = plan_of(backend=backend)
    whole = plan.solve(DENSITY)
    pickled = pickle.loads(pickle.dumps(whole))
    assert np.array_equal(pickled.potential, whole.potential)
    for out in pg.Gravity(whole.potential), pickled:
        with pytest.raises(ValueError, match="give both the same state"):
            plan.solve(DENSITY, out=out, first_level=1)
    with pytest.raises(TypeError, match="state is a HierarchyResult"):
        plan.solve(DENSITY, out=whole, state=whole, first_level=1)


@pytest.mark.parametrize("scheme", ["composite", "direct"])
def test_new_arrays_mark_what_is_not_solved(backend, scheme):
    plan = plan_of(scheme=scheme, backend=backend)
    root = plan.solve(DENSITY, out=pg.Gravity(np.zeros_like(DENSITY)), last_level=0)
    assert np.isfinite(root.acceleration[:64]).all()
    assert np.isnan(root.acceleration[64:]).all()
    fine = plan.solve(DENSITY, out=root, first_level=1)
    assert fine.status.tolist() == [-1] * 64 + [0] * 64
    assert (fine.iterations[:64] == -1).all()


def test_particles_need_the_coarser_acceleration(backend):
    plan = plan_of(levels=[*LEVELS, []], max_particles=1, backend=backend)
    whole = plan.solve(DENSITY, **STAR)
    bare = {"out": pg.Gravity(whole.potential.copy()), "state": whole.state}
    with pytest.raises(ValueError, match="out has no acceleration"):
        plan.solve(DENSITY, first_level=1, **bare, **STAR)
    part = plan.solve(DENSITY, out=whole, first_level=1, **STAR)
    assert error(part.particle_acceleration, whole.particle_acceleration) < 1e-6
    empty = plan.solve(DENSITY, out=whole, first_level=2, **STAR)
    assert np.isnan(empty.particle_acceleration).all()


@pytest.mark.parametrize("discretisation", ["polished", "amrex"])
def test_the_polish_reads_the_density_under_a_range(backend, discretisation):
    plan = plan_of(discretisation=discretisation, backend=backend)
    whole = plan.solve(DENSITY)
    right = whole.acceleration.copy()
    part = plan.solve(list(DENSITY), out=whole, first_level=1)
    assert error(part.acceleration[64:], right[64:]) < 1e-6
    fine_alone = [None] * 64 + list(DENSITY[64:])
    if discretisation == "amrex":
        part = plan.solve(fine_alone, out=whole, first_level=1)
        assert error(part.acceleration[64:], right[64:]) < 1e-6
    else:
        with pytest.raises(ValueError, match="density"):
            plan.solve(fine_alone, out=whole, first_level=1)
