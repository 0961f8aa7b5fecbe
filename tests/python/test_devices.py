"""Arrays that live on a GPU, and mocks of the libraries that make them."""

import importlib
import os
import sys
from contextlib import contextmanager, nullcontext
from types import ModuleType, SimpleNamespace

import numpy as np
import poisson_gravity as pg
import pytest
from box_meshes import NESTED, assert_equal, flat
from exact import (
    Ball,
    assert_second_order,
    ball_errors,
    centres,
    corners,
    error,
    mode,
    patch_centres,
)

os.environ.setdefault(
    "XLA_PYTHON_CLIENT_PREALLOCATE", "false"
)  # three libraries share the GPU
BALL = Ball()
ROUGH = np.random.default_rng(6).random((40, 64, 30))


def imported(name):
    if os.environ.get("REQUIRE_GPU") == "1":
        return importlib.import_module(name)
    return pytest.importorskip(name)


class CuPy:
    def __init__(self):
        self.xp = imported("cupy")
        self.send, self.fetch = self.xp.asarray, self.xp.asnumpy

    def own_stream(self):
        return self.xp.cuda.Stream(non_blocking=True)

    def most_bytes_taken_by(self, work):
        pool = self.xp.cuda.MemoryPool()
        with self.xp.cuda.using_allocator(pool.malloc):
            work()
        return pool.total_bytes()


class Torch:
    def __init__(self):
        self.xp = imported("torch")

    def send(self, array):
        return self.xp.from_numpy(array).cuda()

    def fetch(self, array):
        return array.cpu().numpy()

    def own_stream(self):
        return self.xp.cuda.stream(self.xp.cuda.Stream())

    def most_bytes_taken_by(self, work):
        self.xp.cuda.reset_peak_memory_stats()
        before = self.xp.cuda.memory_allocated()
        work()
        return self.xp.cuda.max_memory_allocated() - before


class Jax:
    def __init__(self):
        jax = imported("jax")
        jax.config.update("jax_enable_x64", True)
        self.xp, self.send, self.fetch = jax.numpy, jax.numpy.asarray, np.asarray
        self.own_stream = nullcontext  # it always has one


@pytest.fixture(params=[CuPy, Torch, Jax])
def library(request, gpu):
    return request.param()


@pytest.fixture(params=[CuPy, Torch])
def mutable(request, gpu):
    return request.param()


def assert_beside(result, density):
    assert type(result) is type(density)
    assert result.__dlpack_device__() == density.__dlpack_device__()
    assert result.__dlpack_device__()[0] == 2  # CUDA


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_ball_stays_on_the_device(library, dtype):
    def errors_at(times):
        cell_size = 1 / (40 * times)
        points = centres(times * np.array([50, 37, 41]), cell_size)
        density = library.send(BALL.density(points).astype(dtype))
        result = pg.solve(density, cell_size)
        found = result.potential, result.acceleration
        for array in found:
            assert_beside(array, density)
            assert array.dtype == density.dtype
        return ball_errors(BALL, points, *map(library.fetch, found))

    assert_second_order(errors_at(1), errors_at(2))


# cuFFT takes the second shape.
@pytest.mark.parametrize(
    "shape", [(11, 7, 13), (17, 7, 19), (9, 32, 5), (5, 1, 3), (3, 4, 1)]
)
@pytest.mark.parametrize(
    "faces", ["periodic " * 6, "dirichlet mirror mirror dirichlet periodic periodic"]
)
def test_recovers_a_mode(gpu, shape, faces):
    cupy = CuPy()
    potential, eigenvalue, gradient = mode(shape, faces.split())
    result = pg.solve(cupy.send(eigenvalue * potential), 1, faces, G=1 / (4 * np.pi))
    assert error(cupy.fetch(result.potential), potential) < 1e-13
    assert error(cupy.fetch(result.acceleration), -gradient) < 1e-13


@pytest.mark.parametrize("shape", [(11, 7, 13), (9, 32, 6)])
@pytest.mark.parametrize(("dtype", "bound"), [("float32", 1e-5), ("float64", 1e-13)])
def test_a_periodic_potential_alone_keeps_its_density(gpu, shape, dtype, bound):
    cupy = CuPy()
    potential, eigenvalue, _ = mode(shape, ["periodic"] * 6)
    source = (eigenvalue * potential).astype(dtype)
    density = cupy.send(source)
    result = pg.solve(density, 2, "periodic", G=1 / (4 * np.pi), acceleration=False)
    assert error(cupy.fetch(result.potential), 4 * potential) < bound
    assert np.array_equal(cupy.fetch(density), source)


def test_each_axis_has_its_own_cell_width(gpu):
    cupy, faces, widths = CuPy(), ["periodic"] * 6, (0.5, 3, 1)
    potential, eigenvalue, gradient = mode((11, 7, 13), faces, widths)
    result = pg.solve(cupy.send(eigenvalue * potential), widths, faces, 1 / (4 * np.pi))
    assert error(cupy.fetch(result.acceleration), -gradient) < 1e-13


def test_integers_become_double(library):
    counts = np.int32(10 * ROUGH)
    found = library.fetch(pg.solve(library.send(counts)).potential)
    assert error(found, pg.solve(counts).potential) < 1e-13


def test_a_view_is_not_copied(mutable):
    view, results = mutable.send(ROUGH)[1:, :, ::2].swapaxes(0, 2), []
    taken = mutable.most_bytes_taken_by(lambda: results.append(pg.solve(view)))
    assert taken == 4 * view.nbytes  # the potential and the acceleration alone
    expected = pg.solve(ROUGH[1:, :, ::2].swapaxes(0, 2)).acceleration
    assert error(mutable.fetch(results[0].acceleration), expected) < 1e-12


def test_a_result_outlives_its_plan(library):
    potential = pg.solve(library.send(ROUGH)).potential
    pg.clear_cache()
    pg.solve(library.send(0 * ROUGH))
    assert error(library.fetch(potential), pg.solve(ROUGH).potential) < 1e-13


def late_multiple(library, array, factor):
    """It comes at the end of a long queue of work, long after this returns."""
    matrix = library.send(np.full((4096, 4096), 1 / 4096))  # its own square, exactly
    for _ in range(40):
        matrix = matrix @ matrix
    return array * (matrix[0, 0] * (4096 * factor))


def test_waits_for_the_callers_stream(library):
    density = library.send(ROUGH)
    plan = pg.HierarchyPlan((32, 32, 32), [corners(0, 32)], memory="device")
    patches = library.send(ROUGH.ravel()[: 64 * 512].reshape(64, 8, 8, 8))
    for solve, given in (pg.solve, density), (plan.solve, patches):
        results = [solve(given)]  # kept, since freeing one would wait for the whole GPU
        plain = library.fetch(results[0].potential)
        for factor in 2, 4, 8:
            with library.own_stream():
                results.append(solve(late_multiple(library, given, factor)))
                assert (
                    error(library.fetch(results[-1].potential), factor * plain) < 1e-8
                )


@pytest.mark.parametrize("scheme", ["composite", "direct"])
def test_a_hierarchy_with_particles_is_regridded(library, scheme):
    levels = [corners(0, 32), corners(16, 48)]
    plan = pg.HierarchyPlan(
        (32, 32, 32),
        levels[:1],
        1 / 32,
        scheme=scheme,
        memory="device",
        max_particles=2,
    )
    plan.regrid(1, levels[1:])
    points = patch_centres(levels, 1 / 32)
    position = np.array([[0.4, 0.5, 0.6], [0.6, 0.45, 0.52]])
    density = library.send(np.ascontiguousarray(BALL.density(points)))
    result = plan.solve(
        density,
        particle_mass=library.send(np.zeros(2)),
        particle_position=library.send(position),
    )
    assert_beside(result.particle_acceleration, density)
    assert error(library.fetch(result.potential), BALL.potential(points)) < 0.01
    pull = library.fetch(result.particle_acceleration).T
    assert error(pull, BALL.acceleration(position.T)) < 0.03


def test_boxes_stay_on_the_device(library):
    density = [library.send(box) for box in NESTED.rough()]
    asked = {"wall_values": lambda x, y, z: x * y, "face_gradient": True}
    result = NESTED.plan("dirichlet", memory="device").solve(density, **asked)
    assert_beside(result.acceleration[-1], density[0])
    gradient = [list(map(library.fetch, box)) for box in result.face_gradient]
    source = 4 * np.pi * NESTED.on_leaves(NESTED.rough())
    assert error(NESTED.on_leaves(NESTED.laplacian(gradient)), source) < 1e-9
    on_host = NESTED.plan("dirichlet").solve(NESTED.rough(), **asked).potential
    assert error(flat(map(library.fetch, result.potential)), flat(on_host)) < 1e-9


def test_boxes_may_be_views_that_are_not_ready_yet(mutable):
    plan = NESTED.plan(memory="device")
    held = [mutable.send(np.stack([box, 0 * box], -1)) for box in NESTED.rough()]
    density, potential = ([box[..., at] for box in held] for at in (0, 1))
    plain = plan.solve(density)
    with mutable.own_stream():
        late = late_multiple(mutable, held[0][0, 0, 0, 1] + 1, 2)
        for box in density:
            box *= late
        plan.solve(density, out=pg.Gravity(potential))
    expected = 2 * flat(map(mutable.fetch, plain.potential))
    assert error(flat(map(mutable.fetch, potential)), expected) < 1e-8


def test_a_batch_and_a_kick(mutable):
    plan = pg.BatchPlan(2, memory="device")
    slope = np.broadcast_to(
        2.0 * np.arange(12), (2, 12, 12, 12)
    ).copy()  # 1 a fine cell, along x
    result = plan.solve(mutable.send(np.zeros((2, 16, 16, 16))), mutable.send(slope))
    assert not mutable.fetch(result.status).any()
    fluid = mutable.send(np.ones((2, 5, 8, 8, 8)))
    kicks = pg.KickPlan(memory="device")
    kicks.split(
        fluid[:, 0], fluid[:, 1:4], fluid[:, 4], 0.5, potential=result.potential
    )
    expected = np.broadcast_to([1, 0.5, 1, 1, 0.625], (2, 8, 8, 8, 5))
    assert error(np.moveaxis(mutable.fetch(fluid), 1, -1), expected) < 1e-12


def test_writes_into_out(mutable):
    out = pg.Gravity(mutable.send(0 * ROUGH))
    assert (
        pg.solve(mutable.send(ROUGH), out=out, acceleration=False).potential
        is out.potential
    )
    assert error(mutable.fetch(out.potential), pg.solve(ROUGH).potential) < 1e-13


def test_refuses_by_name(library):
    patch = np.ones((1, 8, 8, 8))
    with pytest.raises(ValueError, match="density is on GPU 0; it must be on the host"):
        pg.HierarchyPlan((8, 8, 8), [corners(0, 8)]).solve(library.send(patch))
    with pytest.raises(ValueError, match="density is on the host; it must be on GPU 0"):
        pg.HierarchyPlan((8, 8, 8), [corners(0, 8)], memory="device").solve(patch)
    with pytest.raises(ValueError, match="density is not finite"):
        pg.solve(library.send(np.where(ROUGH > 0.999, np.nan, ROUGH)))


def test_jax_arrays_are_never_written(gpu):
    density = Jax().send(ROUGH)
    with pytest.raises(TypeError, match="immutable"):
        pg.solve(density, out=pg.solve(density))


PATCH = ROUGH[:8, :8, :8].astype(np.float32)[None]
STARS = np.array([[2.3, 4.1, 5.2, 3], [6.4, 3.3, 1.9, 5]], np.float32)  # x, y, z, mass


def solve_stars(density, stars, **settings):
    plan = pg.HierarchyPlan((8, 8, 8), [corners(0, 8)], max_particles=2, **settings)
    return plan.solve(
        density, particle_mass=stars[:, 3:], particle_position=stars[:, :3]
    )


def test_particles_may_be_columns_of_a_table_or_an_empty_list(library):
    density = library.send(PATCH)
    found = solve_stars(density, library.send(STARS), memory="device")
    expected = solve_stars(PATCH, STARS).particle_acceleration
    assert error(library.fetch(found.particle_acceleration), expected) < 1e-6
    plan = pg.HierarchyPlan((8, 8, 8), [corners(0, 8)], memory="device")
    empty = plan.solve(density, particle_mass=[], particle_position=[])
    assert tuple(empty.particle_acceleration.shape) == (0, 3)
    gas_alone = plan.solve(density).potential
    assert np.array_equal(library.fetch(empty.potential), library.fetch(gas_alone))


class Setting:
    def __init__(self, value):
        self.value = value

    @contextmanager
    def __call__(self, value):
        before, self.value = self.value, value
        try:
            yield
        finally:
            self.value = before


def mock_library(name, stored, dlpack_device, before_export=lambda: None):
    """NumPy under another name. `stored` is what the library does to each array that it makes."""
    module = ModuleType(name)

    class MockArray:
        def __init__(self, values):
            self.values = values
            self.shape, self.dtype = values.shape, values.dtype

        def __array_namespace__(self):
            return module

        def __dlpack_device__(self):
            return dlpack_device

        def __dlpack__(self, stream=None):
            before_export()
            return self.values.__dlpack__()

        def __getitem__(self, index):
            return MockArray(self.values[index])

        def contiguous(self):
            return module.ascontiguousarray(self)

        @property
        def T(self):
            return made(self.values.T)

    def made(values):
        return MockArray(stored(values))

    vars(module).update(
        float32=np.float32,
        float64=np.float64,
        holding=MockArray,
        asarray=lambda array, dtype: made(array.values.astype(dtype)),
        ascontiguousarray=lambda array: made(array.values.copy()),
        reshape=lambda array, shape: made(array.values.reshape(shape)),
        from_dlpack=lambda memory: made(np.from_dlpack(memory)),
    )
    return module


@pytest.mark.parametrize("name", ["torch", "cupy"])
def test_arrays_need_not_be_on_the_current_gpu(name):
    """The mock's memory is the host's, so plans on the CPU can use what it exports."""
    current = Setting(0)

    def require_current(values=None):
        if current.value != 1:
            raise BufferError("Can't export tensors on a different CUDA device index.")
        return values

    library = mock_library(name, require_current, (2, 1), require_current)
    library.cuda = SimpleNamespace(
        **{"device" if name == "torch" else "Device": current}
    )
    phase = np.zeros(PATCH.shape)
    pg.KickPlan().hybrid(library.holding(phase), 0.5, potential=library.holding(PATCH))
    assert np.array_equal(phase, -0.5 * PATCH)
    found = solve_stars(PATCH, library.holding(STARS)).particle_acceleration
    assert np.array_equal(found, solve_stars(PATCH, STARS).particle_acceleration)
    assert current.value == 0


@pytest.fixture(params=["mock", "mock before 0.8", "real"])
def jax_in_32_bits(request, monkeypatch):
    """How to send an array to JAX on the host, and how to fetch one."""
    if request.param == "real":
        jax = pytest.importorskip("jax", minversion="0.8")
        with jax.enable_x64(False), jax.default_device(jax.devices("cpu")[0]):
            yield jax.numpy.asarray, np.asarray
            assert not jax.config.jax_enable_x64
        return
    x64 = Setting(False)
    switch = SimpleNamespace(enable_x64=x64)
    jax = switch if request.param == "mock" else SimpleNamespace(experimental=switch)
    monkeypatch.setitem(sys.modules, "jax", jax)

    def stored(values):
        truncated = values.dtype == np.float64 and not x64.value
        return values.astype(np.float32 if truncated else values.dtype, order="C")

    yield mock_library("jax.numpy", stored, (1, 0)).holding, lambda array: array.values
    assert not x64.value


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_jax_in_32_bits_gets_the_precision_of_the_plan(jax_in_32_bits, backend, dtype):
    send, fetch = jax_in_32_bits
    found = solve_stars(send(PATCH), send(STARS), dtype=dtype, backend=backend)
    expected = solve_stars(PATCH, STARS, dtype=dtype, backend=backend)
    for name in "potential", "acceleration", "particle_acceleration":
        assert fetch(getattr(found, name)).dtype == dtype
        assert np.array_equal(fetch(getattr(found, name)), getattr(expected, name))
    phase = np.zeros(PATCH.shape, dtype)
    pg.KickPlan(dtype=dtype, backend=backend).hybrid(
        phase, 1, potential=found.potential
    )
    assert np.array_equal(phase, -expected.potential)


def test_jax_in_32_bits_solves_boxes_and_reads_a_given_potential(jax_in_32_bits):
    send, fetch = jax_in_32_bits
    plan, density = NESTED.plan(), [np.float32(box) for box in NESTED.rough()]
    found, expected = plan.solve(list(map(send, density))), plan.solve(density)
    assert_equal(list(map(fetch, found.acceleration)), expected.acceleration)
    given = {"out": pg.Gravity(found.potential), "state": found.state}
    again = plan.solve(density, evaluate_only=True, **given)
    assert error(flat(again.acceleration), flat(expected.acceleration)) < 1e-9
    with pytest.raises(TypeError, match="immutable"):
        plan.solve(density, **given)


def test_jax_in_32_bits_solves_integers_in_double(jax_in_32_bits):
    send, fetch = jax_in_32_bits
    counts = np.int32(2**30 * ROUGH)  # more digits than float32 has
    found = fetch(pg.solve(send(counts)).potential)
    assert np.array_equal(found, pg.solve(counts).potential)


def test_jax_in_32_bits_stays_on_the_gpu(gpu):
    jax = imported("jax")
    with jax.enable_x64(False):
        density = jax.numpy.asarray(PATCH)
        found = solve_stars(density, jax.numpy.asarray(STARS), memory="device")
    assert_beside(found.particle_acceleration, density)
    assert found.potential.dtype == np.float64
    expected = solve_stars(PATCH, STARS, backend="gpu").particle_acceleration
    assert error(np.asarray(found.particle_acceleration), expected) < 1e-12
