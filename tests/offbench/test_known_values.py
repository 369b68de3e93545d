"""Values that other programs computed; data/README.md says which."""

import shutil

import numpy as np
import pytest
from driver import GPU, HERE, usable


@pytest.fixture(params=["host", GPU])
def result_of(request, tmp_path):
    def run(workload, array, **options):
        usable(request.param).passes(workload, save=tmp_path, **options)
        return np.load(tmp_path / f"{array}.npy")

    return run


@pytest.mark.parametrize(
    ("size", "iterations", "total"), [(256, 100, 2917448), (1024, 500, 206269764)]
)
def test_fractal(result_of, size, iterations, total):
    counts = result_of("fractal", "counts", size=size, iterations=iterations)
    assert counts.sum(dtype=np.int64) == pytest.approx(total, rel=2e-4)


@pytest.mark.parametrize(
    ("size", "steps", "total"), [(64, 10, 16445.990413), (256, 1000, 611381.948798)]
)
def test_heat(result_of, size, steps, total):
    assert result_of("heat", "grid", size=size, steps=steps).sum() == pytest.approx(total, abs=1e-6)


def test_nbody(result_of, tmp_path):
    shutil.copyfile(HERE / "data/nbody-100.npy", tmp_path / "bodies.npy")
    bodies = result_of("nbody", "bodies", load=tmp_path, steps=10)
    assert bodies[:, :2].sum() == pytest.approx(102886.555460, abs=1e-6)


def test_crunch_on_ones(result_of, tmp_path):
    z = result_of("crunch", "z", size=101, init="ones")
    assert z.tolist() == [404, 204] * 50 + [404]
    assert [set(np.load(tmp_path / f"{name}.npy")) for name in "sxy"] == [{101}, {2}, {202}]


@pytest.mark.parametrize(
    ("rows", "write", "degrees"), [(32, "col", [32, 1, 2]), (16, "row", [16, 2, 1])]
)
def test_reading_a_tile_by_column(host, rows, write, degrees):
    records = host.run("tiles", rows=rows, write=write, read="col", pad=[0, 1, 2], dry_run=True)
    assert [record["facts"]["read_conflict_degree"] for record in records] == degrees


def test_the_conflict_degree_is_shown_beside_the_time(host):
    table = host("run", "tiles", "--size=1", "--write=col", "--read=col", "--repeats=1").stdout
    assert any(" pass " in row and "read_conflict_degree=32" in row for row in table.splitlines())
