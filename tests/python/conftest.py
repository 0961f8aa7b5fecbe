import os
import shutil
from pathlib import Path

import poisson_gravity as pg
import pytest
from pages import DOCS


@pytest.fixture(scope="session")
def gpu():
    try:
        pg.device_count()
    except pg.GpuUnavailableError as error:
        if os.environ.get("REQUIRE_GPU") == "1":
            raise
        pytest.skip(str(error))


@pytest.fixture(params=["cpu", "gpu"])
def backend(request):
    if request.param == "gpu":
        request.getfixturevalue("gpu")
    return request.param


@pytest.fixture(scope="session")
def sample_data():
    if not os.environ.get("SAMPLE_DATA"):
        pytest.skip("SAMPLE_DATA is not set")
    return Path(os.environ["SAMPLE_DATA"]).resolve()  # some tests change the folder


@pytest.fixture(scope="session")
def snapshots(sample_data):
    return sample_data / "snapshots"


@pytest.fixture
def unpacked(sample_data, tmp_path):
    """Gives the folder of a fresh copy of a code's output, which a test may change."""

    def unpack(name):
        shutil.unpack_archive(sample_data / f"outputs/{name}.tar.xz", tmp_path / name)
        return tmp_path / name

    return unpack


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs blocks of the manual, which continue one another."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(DOCS.parent / "examples")

    def names_after(*blocks, **names):
        for block in blocks:
            exec(block, names)  # noqa: S102
        return names

    return names_after
