"""Runs the code of the Python pages. The blocks of each continue one another."""

import re
from pathlib import Path

import numpy as np
import pytest

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def names_after(page):
        names = {}
        text = (DOCS / page).read_text()
        for block in re.findall(
            r"^```python\n(.*?)^```", text, re.DOTALL | re.MULTILINE
        ):
            exec(block, names)  # noqa: S102
        return names

    return names_after


def test_the_tutorial_runs(run):
    names = run("tutorial.md")
    # The ball's potential is -pi^1.5 erf(r) / r. The error is of the order of the root's h^2 / 12.
    deepest = names["step"].potential[2].min()
    assert deepest == pytest.approx(-2 * np.pi, rel=0.25**2 / 12)
    assert names["warm"].convergence.cycles < names["result"].convergence.cycles


def test_the_python_page_runs(run):
    assert run("python.md")["step"].convergence.status == "converged"


def test_the_yt_page_runs(run, tmp_path):
    pytest.importorskip("yt")
    names = run("yt.md")
    assert (tmp_path / "python.png").stat().st_size > 10_000
    # Freeman's formula for a thin disc. This one's thickness is a quarter of its scale length.
    assert np.allclose(names["circular_speed"].to_value("km/s"), [81.6, 84.4], rtol=0.1)
