"""The package among other processes and threads."""

import gc
import inspect
import multiprocessing
import pydoc
import subprocess
import sys
import sysconfig
import threading
import typing
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import poisson_gravity as pg
import pytest
from exact import corners
from test_ranks import launch

DENSITY = np.random.default_rng(2).random((8, 8, 8, 8))


def solve_both():
    plan = pg.HierarchyPlan((16, 16, 16), [corners(0, 16)], threads=3)
    grid = pg.solve(DENSITY.reshape(16, 16, 16), threads=3)
    return np.append(plan.solve(DENSITY).potential, grid.potential)


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_child_solves_after_its_parent(method):
    in_parent = solve_both()
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert np.array_equal(pool.apply_async(solve_both).get(timeout=300), in_parent)


def in_forked_child(work):
    """What it returns or raises there."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def report():
        try:
            sender.send(work())
        except RuntimeError as error:
            sender.send(error)

    child = context.Process(target=report)
    child.start()
    try:
        assert receiver.poll(60), "the child hangs or has died"
        return receiver.recv()
    finally:
        child.kill()
        child.join()


@contextmanager
def stopped_within(call, value):
    """Another thread makes the call, and stays where it reads this value."""
    inside, released = threading.Event(), threading.Event()

    class Slow:
        def __array__(self, dtype=None, copy=None):
            inside.set()
            released.wait()
            return np.asarray(value)

    thread = threading.Thread(target=call, args=[Slow()])
    thread.start()
    try:
        assert inside.wait(60)
        yield
    finally:
        released.set()
        thread.join()


def hierarchy_calls():
    plan = pg.HierarchyPlan((16, 16, 16), [corners(0, 16)], threads=1)
    return plan, lambda G: plan.solve(DENSITY, G).potential


def batch_calls():
    plan = pg.BatchPlan(1, threads=1)
    density, coarse = np.ones((1, 16, 16, 16)), np.zeros((1, 12, 12, 12))
    return plan, lambda G: plan.solve(density, coarse, G=G).potential


def kick_calls():
    plan = pg.KickPlan(threads=1)

    def kick(time_step):
        phase = np.zeros_like(DENSITY)
        plan.hybrid(phase, time_step, potential=DENSITY)
        return phase

    return plan, kick


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("calls", [hierarchy_calls, batch_calls, kick_calls])
def test_a_child_refuses_only_the_plan_that_was_in_a_call(calls):
    (_, busy), (_, idle) = calls(), calls()
    expected = idle(2.0)
    with stopped_within(busy, 2.0):
        refusal = in_forked_child(lambda: busy(2.0))
        assert isinstance(refusal, RuntimeError)
        assert "make a new plan" in str(refusal)
        assert np.array_equal(in_forked_child(lambda: idle(2.0)), expected)
        assert np.array_equal(in_forked_child(lambda: calls()[1](2.0)), expected)
    assert np.array_equal(busy(2.0), expected)
    assert np.array_equal(in_forked_child(lambda: busy(2.0)), expected)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_child_and_its_child_refuse_a_plan_that_was_in_a_regrid():
    plan, solve = hierarchy_calls()
    with stopped_within(lambda level: plan.regrid(1, [level]), corners(8, 24)):
        for call in (
            lambda: solve(1.0),
            lambda: plan.regrid(1, []),
            lambda: plan.communication,
            lambda: in_forked_child(lambda: solve(1.0)),
        ):
            assert "forked during a call" in str(in_forked_child(call))
    assert plan.patches == 16


@pytest.mark.filterwarnings("ignore:.*fork")
def test_children_solve_grids_while_a_thread_of_the_parent_does():
    density = np.random.default_rng(3).random((40, 40, 40))
    expected, finished = pg.solve(density, threads=2).potential, threading.Event()

    def keep_solving():
        while not finished.is_set():
            pg.solve(density, threads=2)
            pg.solve(density[1:], threads=2)  # a new plan each time

    def solve():
        gc.collect()
        return pg.solve(density, threads=2).potential

    thread = threading.Thread(target=keep_solving)
    thread.start()
    try:
        for _ in range(10):
            assert np.array_equal(in_forked_child(solve), expected)
    finally:
        finished.set()
        thread.join()


def test_a_rank_takes_numpys_flag_and_its_child_refuses_the_plan():
    code = """if True:
        import numpy as np, poisson_gravity as pg
        from mpi4py import MPI
        from test_process import DENSITY, corners, hierarchy_calls, in_forked_child
        plan = pg.HierarchyPlan(
            (16, 16, 16), [corners(0, 16)], comm=MPI.COMM_WORLD, cuda_aware=np.True_
        )
        assert "without comm" in str(in_forked_child(lambda: plan.solve(DENSITY)))
        assert np.allclose(plan.solve(DENSITY).potential, hierarchy_calls()[1](1))"""
    here = f"import sys; sys.path.insert(0, {str(Path(__file__).parent)!r})\n"
    run = launch(1, "-c", here + code)
    assert run.returncode == 0, run.stderr


@pytest.mark.parametrize("name", pg.__all__)
def test_help_is_readable(name):
    text = pydoc.render_doc(getattr(pg, name), renderer=pydoc.plaintext)
    assert max(map(len, text.splitlines())) < 320  # four lines of a terminal
    assert "numpy._typing" not in text


def test_help_keeps_names_and_defaults_and_the_types_remain():
    signature = str(inspect.signature(pg.HierarchyPlan))
    assert signature.startswith(
        "(root_cells, levels, root_cell_size=1.0, faces='open', *,"
    )
    assert typing.get_type_hints(pg.solve)["G"] is float


def test_a_solve_lets_other_threads_run():
    """The other thread can only see this array half written if it runs during a solve."""
    density = np.ones((96, 96, 96))
    out = pg.solve(density, threads=1)
    ends = out.potential.reshape(-1)[:: density.size - 1].data
    seen, finished = threading.Event(), threading.Event()

    def watch():
        while not finished.is_set():
            first, last = ends.tolist()
            if first * last < 0:
                seen.set()

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        for attempt in range(500):
            pg.solve(density, G=(-1) ** attempt, out=out, threads=1)
            if seen.is_set():
                break
    finally:
        finished.set()
        watcher.join()
    assert seen.is_set()


def test_exits_quietly_and_imports_no_yt():
    code = """if True:
        import sys, numpy, poisson_gravity as pg
        result, plan = pg.solve(numpy.ones((3, 3, 3))), pg.KickPlan()
        assert not {"yt", "matplotlib", "h5py"} & set(sys.modules)"""
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    assert run.stdout + run.stderr == b""


def test_an_absent_gpu_is_named():
    with pytest.raises(pg.GpuUnavailableError):
        pg.KickPlan(backend="gpu", device=999)


def test_the_plot_command_draws_a_dump(tmp_path):
    beside = Path(pg.__file__).parents[1] / "bin"  # as after pip install --target
    folder = beside if beside.exists() else Path(sysconfig.get_path("scripts"))
    dump = Path(__file__).parents[1] / "data/dump-version-1.h5"
    picture = tmp_path / "dump.png"
    subprocess.run([folder / "poisson-gravity-plot", dump, "-o", picture], check=True)
    assert picture.read_bytes().startswith(b"\x89PNG")
