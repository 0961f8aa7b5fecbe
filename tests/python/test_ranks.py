"""Plans across the ranks of mpi4py. The cases are in on_ranks.py, which every rank runs."""

import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import poisson_gravity as pg
import pytest
from exact import corners

HERE = Path(__file__).parent
# Open MPI is told to accept root and few cores, and to stay on this machine.
OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_plm_rsh_agent": "false",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMP_NUM_THREADS": "1",
}


def launch(ranks, *arguments):
    if not (shutil.which("mpiexec") and find_spec("mpi4py")):
        pytest.skip("needs mpiexec and mpi4py")
    return subprocess.run(
        ["mpiexec", "-n", str(ranks), sys.executable, "-m", "mpi4py", *arguments],
        env=os.environ | OPEN_MPI,
        capture_output=True,
        text=True,
        timeout=240,
        check=False,
    )


@pytest.mark.parametrize("ranks", [1, 3])
def test_the_cases_pass_on_every_rank(backend, ranks):
    job = launch(
        ranks,
        *("-m", "pytest", "-xq", "-p", "no:cacheprovider", "-k", backend),
        str(HERE / "on_ranks.py"),
    )
    assert job.returncode == 0, job.stdout + job.stderr
    assert len(re.findall(r"\d+ passed", job.stdout)) == ranks
    assert "skipped" not in job.stdout


@pytest.mark.parametrize("method", ["Isend", "allreduce"])
def test_an_exception_amid_the_messages_ends_the_job(method):
    script = f"""
import numpy as np, poisson_gravity as pg
from mpi4py import MPI

class Interrupted(MPI.Intracomm):
    def {method}(self, *arguments):
        if armed and self.rank == 1:
            raise KeyboardInterrupt
        return super().{method}(*arguments)

armed, comm = False, Interrupted(MPI.COMM_WORLD)
plan = pg.HierarchyPlan((16, 8, 8), [[(8 * comm.rank, 0, 0)]], comm=comm)
armed = True
try:
    plan.solve(np.ones((1, 8, 8, 8)))
except KeyboardInterrupt:
    comm.Barrier()
"""
    job = launch(2, "-c", script)
    assert job.returncode == 3
    assert "PoissonGravity: rank 1:" in job.stderr
    assert "KeyboardInterrupt" in job.stderr


def test_a_plan_works_until_mpi_ends():
    script = """
import atexit, numpy as np, poisson_gravity as pg
from mpi4py import MPI

@atexit.register
def last_steps():
    print(plan.solve(np.ones((1, 8, 8, 8))).convergence.status)
    MPI.Finalize()
    plan.solve(np.ones((1, 8, 8, 8)))

plan = pg.HierarchyPlan((16, 8, 8), [[(8 * MPI.COMM_WORLD.rank, 0, 0)]], comm=MPI.COMM_WORLD)
"""
    job = launch(2, "-c", script)
    assert job.stdout.count("converged") == 2, job.stderr
    assert job.stderr.count("only between MPI.Init and MPI.Finalize") >= 2


def test_the_example_of_the_manual_runs():
    page = (HERE.parents[1] / "docs/distributed.md").read_text()
    (script,) = re.findall(r"^```python\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    job = launch(3, "-c", script + "print(result.convergence.status)")
    assert job.stdout.count("converged") == 3, job.stderr


def test_the_package_does_not_start_mpi():
    script = "import sys, poisson_gravity; sys.exit('mpi4py' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@pytest.mark.parametrize("side", [8, 16])
def test_balancing_shares_every_level_evenly(side):
    levels = [corners(0, 64, side), corners(32, 96, side), []]
    owners = pg.balance_patches((64,) * 3, levels, 5, patch_size=side)
    assert [len(level) for level in owners] == [len(level) for level in levels]
    for level in owners[:2]:
        assert np.ptp(np.bincount(level, minlength=5)) == 1
    with pytest.raises(ValueError, match="ranks is 0"):
        pg.balance_patches((64,) * 3, levels, 0)


def test_a_plan_without_ranks_sends_nothing():
    plan = pg.HierarchyPlan((8, 8, 8), [[(0, 0, 0)]])
    assert plan.solve(np.ones((1, 8, 8, 8))).convergence.rank == 0
    assert plan.communication.solve == pg.Messages(0, 0, 0)
    assert plan.communication.through_nccl is False
    with pytest.raises(ValueError, match="first is 2; allowed: 0 to 1"):
        plan.regrid(2, [[(0, 0, 0)]])
