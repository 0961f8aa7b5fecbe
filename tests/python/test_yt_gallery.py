"""The gallery's tasks, on its own galaxy and on real outputs."""

import numpy as np
import poisson_gravity as pg
import pytest
from exact import error
from made_datasets import yt
from pages import blocks_of

START, CLUMPS, *TASKS = blocks_of("gallery.md")
PICTURES = "rotation.png", "tides.png", "orbit.png"


def test_the_gallery_shows_what_it_says(run, tmp_path):
    names = run(START, CLUMPS, *TASKS)
    assert all(
        (tmp_path / each).stat().st_size > 10_000 for each in ("clumps.png", *PICTURES)
    )
    assert len(names["virial"]) == 3
    # The last curve is the halo's, of which (15/30)² over (20/35)² lies within 15 kpc.
    exact = np.sqrt(4.301e-6 * 1.5e11 * (35 / 40) ** 2 / 15)
    assert np.sqrt(names["squared"][-1]).to_value("km/s") == pytest.approx(
        exact, rel=0.01
    )
    assert np.abs(names["path"]).max() > 20


@pytest.mark.parametrize(
    ("folder", "path", "given", "has_clumps"),
    [
        ("enzo-moving7", "DD0010/moving7_0010", {}, True),
        (
            "athena-collapse",
            "collapse.athdf",
            {"G": 1 / (4 * np.pi), "faces": "open"},
            True,
        ),
        ("ramses-sink", "output_00002", {}, False),
        ("nyx-santa-barbara", "plt00000", {}, False),
    ],
)
def test_its_tasks_run_on_real_outputs(run, unpacked, folder, path, given, has_clumps):
    import matplotlib.pyplot as plt

    ds = yt.load(unpacked(folder) / path, hint="nyx" if "nyx" in folder else None)
    pg.add_fields(ds, **given)
    centre, size = ds.find_min(("gravity", "potential"))[1], ds.domain_width[0] / 10
    names = {"ds": ds, "given": given, "centre": centre, "size": size}
    names = run(*[CLUMPS] * has_clumps, *TASKS, **names, np=np, pg=pg, plt=plt, yt=yt)
    assert np.isfinite(names["path"]).all() and names["strong"] > 0
    point = centre + size
    parts = [
        pg.sample(ds, point, name).acceleration
        for name in ("gas", *names["setup"].particles)
    ]
    assert error(sum(parts).d, pg.sample(ds, point).acceleration.d) < 0.01
    well = ds.sphere(centre, size)
    assert 0 <= pg.virial_parameter(well, density="nyx" not in folder, **given) < np.inf
