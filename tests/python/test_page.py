"""Runs the code of the Python pages. The blocks of each continue one another."""

import numpy as np
import pytest
from pages import blocks_of


def test_the_tutorial_runs(run):
    names = run(*blocks_of("tutorial.md"))
    # The ball's potential is -pi^1.5 erf(r) / r. The error is of the order of the root's h^2 / 12.
    deepest = names["step"].potential[2].min()
    assert deepest == pytest.approx(-2 * np.pi, rel=0.25**2 / 12)
    assert names["warm"].convergence.cycles < names["result"].convergence.cycles


def test_the_python_page_runs(run):
    assert run(*blocks_of("python.md"))["step"].convergence.status == "converged"


def test_the_analysis_page_runs(run):
    assert run(*blocks_of("analysis.md"))["far"] == pytest.approx([-0.1], rel=1e-3)


def test_the_yt_page_runs(run, tmp_path):
    pytest.importorskip("yt")
    names = run(*blocks_of("yt.md"))
    assert (tmp_path / "python.png").stat().st_size > 10_000
    # Freeman's formula for a thin disc. This one's thickness is a quarter of its scale length.
    assert np.allclose(names["circular_speed"].to_value("km/s"), [81.6, 84.4], rtol=0.1)
