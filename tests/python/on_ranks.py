"""Every rank of a job runs these, in step. test_ranks.py starts the job."""

import gc
import weakref
from dataclasses import replace

import numpy as np
import poisson_gravity as pg
import pytest
from box_meshes import MESHES, assert_equal
from exact import Ball, corners, patch_centres
from mpi4py import MPI
from poisson_gravity._network import Network

COMM = MPI.COMM_WORLD
LAST = COMM.size - 1
IS_LAST = COMM.rank == LAST
ROOT = (32, 32, 32)
LEVELS = [corners(0, 32), corners(16, 48), corners(56, 72)]
DENSITY = Ball().density(patch_centres(LEVELS, 1 / 32))
ASSIGNMENTS = {
    "balanced": pg.balance_patches(ROOT, LEVELS, COMM.size),
    "scattered": [np.arange(len(level)) % COMM.size for level in LEVELS],
    "all on the last": [np.full(len(level), LAST) for level in LEVELS],
}


def share(assignment):
    """This rank's levels, and which of all patches they are."""
    own = [owners == COMM.rank for owners in ASSIGNMENTS[assignment]]
    return [level[mine] for level, mine in zip(LEVELS, own)], np.concatenate(own)


def plans(levels, **settings):
    return (
        pg.HierarchyPlan(ROOT, LEVELS, 1 / 32, **settings),
        pg.HierarchyPlan(ROOT, levels, 1 / 32, comm=COMM, **settings),
    )


def assert_same_bits(part, whole, own):
    assert part.potential.tobytes() == whole.potential[own].tobytes()
    assert part.acceleration.tobytes() == whole.acceleration[own].tobytes()


@pytest.mark.parametrize("assignment", ASSIGNMENTS)
@pytest.mark.parametrize("faces", ["open", "periodic"])
@pytest.mark.parametrize(
    ("scheme", "dtype"), [("composite", "float64"), ("direct", "float32")]
)
def test_ranks_give_the_bits_of_one_process(backend, assignment, faces, scheme, dtype):
    levels, own = share(assignment)
    alone, shared = plans(
        levels, backend=backend, faces=faces, scheme=scheme, dtype=dtype
    )
    assert shared.patches == own.sum()
    assert_same_bits(shared.solve(DENSITY[own], 3), alone.solve(DENSITY, 3), own)


def test_particles_lie_anywhere_and_a_rank_may_give_none(backend):
    levels, own = share("balanced")
    alone, shared = plans(levels, backend=backend, max_particles=50)
    rng = np.random.default_rng(1)
    stars = {"particle_mass": rng.random(50), "particle_position": rng.random((50, 3))}
    whole = alone.solve(DENSITY, **stars)
    part = shared.solve(DENSITY[own], **(stars if IS_LAST else {}))
    assert_same_bits(part, whole, own)
    if IS_LAST:
        assert np.array_equal(part.particle_acceleration, whole.particle_acceleration)
        assert np.array_equal(part.particle_potential, whole.particle_potential)


@pytest.mark.parametrize("assignment", ["scattered", "all on the last"])
def test_a_regrid_moves_patches_and_ghosts_come_from_other_ranks(backend, assignment):
    alone, shared = plans(share("balanced")[0], backend=backend)
    levels, own = share(assignment)
    shared.regrid(0, levels)
    whole, part = (
        plan.solve(density, out=pg.Gravity(np.zeros((len(density), 12, 12, 12))))
        for plan, density in ((alone, DENSITY), (shared, DENSITY[own]))
    )
    assert_same_bits(part, whole, own)
    assert part.convergence.residual_by_cycle == whole.convergence.residual_by_cycle


@pytest.mark.parametrize("name", MESHES)
def test_boxes_give_the_bits_of_one_process(backend, name):
    """Then all go to the last rank, and the others give bare lists."""
    mesh, density = MESHES[name], MESHES[name].rough()
    asked = {
        "wall_values": lambda x, y, z: x * y - z,
        "face_gradient": True,
        "residual": True,
        "potential_ghost": 1,
    }
    whole = mesh.plan("dirichlet", backend=backend).solve(density, **asked)
    balanced = pg.balance_patches(mesh.root, mesh.levels, COMM.size, ratios=mesh.ratios)
    shared = None
    for owners in balanced, [np.full_like(level, LAST) for level in balanced]:
        levels = [
            np.array(boxes)[ranks == COMM.rank].tolist()
            for boxes, ranks in zip(mesh.levels, owners)
        ]
        if shared is None:
            own_mesh = replace(mesh, levels=levels)
            shared = own_mesh.plan("dirichlet", backend=backend, comm=COMM)
        else:
            shared.regrid(0, levels)
        own = np.flatnonzero(np.concatenate(owners) == COMM.rank)
        part = shared.solve([density[box] for box in own], **asked)
        assert len(part.potential) == len(part.face_gradient) == len(own)
        for at, box in enumerate(own):
            for field in "potential", "acceleration", "residual", "face_gradient":
                assert_equal(getattr(part, field)[at], getattr(whole, field)[box])


def test_messages_are_counted_and_miss_the_callers(backend):
    levels, own = share("balanced")
    waiting = COMM.Irecv(np.empty(1), MPI.ANY_SOURCE, MPI.ANY_TAG)
    shared = plans(levels, backend=backend)[1]
    cycles = shared.solve(DENSITY[own]).convergence.cycles
    assert not waiting.Test()
    waiting.Cancel()
    waiting.Wait()
    sent = shared.communication
    assert (sent.cycle.bytes > sent.cycle.count > 0) == (COMM.size > 1)
    assert sent.solve.bytes >= cycles * sent.cycle.bytes / 2
    assert sent.solve.collectives > cycles


@pytest.mark.parametrize(
    ("mistake", "kind", "cause"),
    [
        ({"dtype": "int8"}, TypeError, "dtype"),
        ({"colour": 1}, TypeError, "unexpected keyword argument 'colour'"),
        ({"cuda_aware": "no"}, TypeError, "cuda_aware is 'no'"),
        ({"faces": "ajar"}, ValueError, "faces is 'ajar'"),
        ({"limiter": -1}, ValueError, "the limiter is -1"),
    ],
)
def test_a_bad_plan_on_one_rank_raises_on_all(backend, mistake, kind, cause):
    settings = {"backend": backend} | (mistake if IS_LAST else {})
    with pytest.raises(kind, match=f"^rank {LAST}: {cause}"):
        pg.HierarchyPlan(ROOT, share("balanced")[0], comm=COMM, **settings)


@pytest.mark.parametrize(
    ("mistake", "kind", "cause"),
    [
        ({"density": "gas"}, TypeError, "density holds"),
        ({"density": np.ones(3)}, ValueError, r"density has the shape \(3,\)"),
        ({"warm_start": True}, ValueError, "warm_start"),
        ({"scale_factor": -1}, ValueError, ".*scale factor"),
    ],
)
def test_a_bad_solve_on_one_rank_raises_on_all(backend, mistake, kind, cause):
    levels, own = share("balanced")
    alone, shared = plans(levels, backend=backend)
    with pytest.raises(kind, match=f"^rank {LAST}: {cause}"):
        shared.solve(**{"density": DENSITY[own]} | (mistake if IS_LAST else {}))
    assert_same_bits(shared.solve(DENSITY[own]), alone.solve(DENSITY), own)


@pytest.mark.parametrize(
    ("first", "level", "cause"),
    [
        (-1, [], "first is -1"),
        (1, [(0.5, 0, 0)], "integers"),
        (1, [(60, 0, 0)], "patch 0"),
    ],
)
def test_a_bad_regrid_on_one_rank_keeps_the_mesh(backend, first, level, cause):
    levels, own = share("balanced")
    alone, shared = plans(levels, backend=backend)
    with pytest.raises(ValueError, match=f"^rank {LAST}: .*{cause}"):
        shared.regrid(*((first, [level]) if IS_LAST else (1, [[]])))
    assert_same_bits(shared.solve(DENSITY[own]), alone.solve(DENSITY), own)


def test_an_interrupt_is_shared_and_no_cycle_keeps_the_plan(backend):
    class Interrupting:
        def __array__(self, *arguments, **keywords):
            raise KeyboardInterrupt

    levels, own = share("balanced")
    shared = plans(levels, backend=backend)[1]
    alive, interrupted = weakref.ref(shared), False
    gc.disable()
    try:
        shared.solve(Interrupting() if IS_LAST else DENSITY[own])
    except KeyboardInterrupt:
        interrupted = True
    del shared
    assert interrupted and alive() is None
    gc.enable()


def test_a_bad_value_is_named_on_all_ranks(backend):
    levels, own = share("balanced")
    shared = plans(levels, backend=backend, max_particles=2)[1]
    density = DENSITY[own]
    outside = {"particle_mass": [1, 1], "particle_position": [(0.5,) * 3, (2, 0, 0)]}
    with pytest.raises(ValueError, match=f"particle 1 of rank {LAST} "):
        shared.solve(density, **(outside if IS_LAST else {}))
    if IS_LAST:
        density[-1] = np.nan
    with pytest.raises(ValueError, match=r"not finite on level \d, patch \d+ of rank"):
        shared.solve(density)


def test_what_is_no_communicator_is_refused(backend):
    with pytest.raises(TypeError, match="comm is 0"):
        pg.HierarchyPlan(ROOT, LEVELS, comm=0, backend=backend)
    with pytest.raises(ValueError, match="COMM_NULL"):
        pg.HierarchyPlan(ROOT, LEVELS, comm=MPI.COMM_NULL, backend=backend)


@pytest.mark.parametrize("assignment", ["balanced", "all on the last"])
def test_arrays_stay_on_the_gpu(gpu, assignment):
    import cupy

    levels, own = share(assignment)
    alone, shared = plans(levels, memory="device")
    part = shared.solve(cupy.asarray(DENSITY[own]))
    assert isinstance(part.potential, cupy.ndarray)
    assert_same_bits(part, alone.solve(cupy.asarray(DENSITY)), own)


def test_a_cuda_aware_mpi_gets_the_memory_of_the_gpu(gpu, monkeypatch):
    """This MPI need not be aware, so the communicator copies as one that is would."""
    from cupy.cuda import runtime

    arriving, addresses = [], []

    def copy(to, source, size):
        runtime.memcpy(to, source, size, runtime.memcpyDefault)
        runtime.deviceSynchronize()

    class Aware(MPI.Intracomm):
        def Isend(self, message, *route):
            staged = MPI.buffer.allocate(len(message[0]))
            addresses.append(message[0].address)
            copy(staged.address, message[0].address, len(staged))
            return super().Isend(staged, *route)

        def Irecv(self, message, *route):
            arriving.append((message[0], MPI.buffer.allocate(len(message[0]))))
            return super().Irecv(arriving[-1][1], *route)

    def finish_and_copy(network, finish=Network.finish):
        finish(network)
        while arriving:
            to, staged = arriving.pop()
            copy(to.address, staged.address, len(staged))

    monkeypatch.setattr(Network, "finish", finish_and_copy)
    levels, own = share("balanced")
    alone = pg.HierarchyPlan(ROOT, LEVELS, backend="gpu")
    shared = pg.HierarchyPlan(
        ROOT, levels, backend="gpu", comm=Aware(COMM), cuda_aware=True
    )
    addresses.clear()
    assert_same_bits(shared.solve(DENSITY[own]), alone.solve(DENSITY), own)
    kinds = {runtime.pointerGetAttributes(address).type for address in addresses}
    assert kinds == ({runtime.memoryTypeDevice} if COMM.size > 1 else set())
