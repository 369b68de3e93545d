import itertools
import json
import os

import numpy as np
import pytest

from made_up_records import write
from offlab import program
from offlab.cli import main
from offlab.commands import draw
from offlab.figures import pictures
from offlab.model.banks import ORDERS, Tile

GRID = np.arange(64.0).reshape(8, 8)


@pytest.mark.parametrize(
    ("workload", "options"),
    [
        ("fractal", "--size 40 --iterations 30"),
        ("heat", "--size 32 --steps 5"),
        ("nbody", "--size 1"),
        ("tiles", "--size 2 --rows 16 --write row --read col --pad 1 --accesses 1"),
    ],
)
def test_what_offbench_saves_can_be_drawn(workload, options, tmp_path):
    saving = ("--save", tmp_path, "--out", tmp_path / "run.jsonl", "--repeats", 1)
    program.find("host").call("run", workload, *options.split(), *saving)
    assert main(["draw", str(tmp_path)]) == 0
    assert (tmp_path / f"{workload}.png").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / f"{workload}.pdf").read_bytes().startswith(b"%PDF")


def run_tiles(*options):
    program.find("host").call("run", "tiles", "--size=1", "--accesses=1", "--repeats=1", *options)


def test_a_tiles_corner_is_printed_as_written_and_as_read(tmp_path, capsys):
    run_tiles("--write=row", "--read=col", "--save", tmp_path)
    assert main(["draw", str(tmp_path), "--write", "row"]) == 0
    _, written, read, _ = (part.splitlines() for part in capsys.readouterr().out.split("\n\n"))
    assert np.array_equal(np.loadtxt(written[1:]), 32 * np.arange(6)[:, None] + np.arange(6))
    saved = np.load(tmp_path / "out.npy").reshape(32, 32)
    assert np.array_equal(np.loadtxt(read[1:]), saved[:6, :6])


def layouts_in(folder, **options):
    array = folder / "out.npy"
    found = draw.saved_layouts(array, draw.saving_runs(array, "tiles"), options)
    return {(tile.write, tile.read, tile.pad) for tile in found}


def test_no_layout_is_ruled_out_that_may_be_the_saved_one(tmp_path):
    save, record = ("--save", tmp_path), ("--out", tmp_path / "run.jsonl")
    run_tiles("--write=col", "--read=col", "--pad=1", *save, *record)
    assert layouts_in(tmp_path) == {("col", "col", 1)}
    assert main(["draw", str(tmp_path), "--pad", "0"]) == 2
    run_tiles("--pad=0", *record)  # a later run that saves nothing
    assert ("col", "col", 1) in layouts_in(tmp_path)
    run_tiles("--pad=2", *save)  # and one that leaves the records stale
    assert layouts_in(tmp_path) == {(order, order, pad) for order in ORDERS for pad in (0, 1, 2)}
    assert layouts_in(tmp_path, write="row", pad=2) == {("row", "row", 2)}


def test_of_several_runs_the_one_that_ended_as_the_array_was_saved_is_taken(tmp_path):
    run_tiles("--pad=0,1,2", "--out", tmp_path / "run.jsonl")
    stored = map(json.loads, (tmp_path / "run.jsonl").read_text().splitlines())
    dated = [run | {"date": f"1970-01-01T00:0{minute}:00Z"} for minute, run in enumerate(stored)]
    write(tmp_path / "run.jsonl", dated)
    np.save(tmp_path / "out.npy", [np.arange(1024)])
    os.utime(tmp_path / "out.npy", (60, 60))
    assert layouts_in(tmp_path) == {("row", "row", 1)}


def test_the_bank_map_predicts_what_the_program_predicts():
    sweep = "--rows 16,32 --write row,col --read row,col --pad 0,1,2 --dry-run"
    runs = program.find("host").call("run", "tiles", *sweep.split())
    assert len(runs) == 24
    for run in runs:
        params = run.params
        tile = Tile(int(params["rows"]), params["write"], params["read"], params["pad"])
        for access in ("write", "read"):
            assert (
                tile.conflict_degree(access)
                == json.loads(run.text)["facts"][f"{access}_conflict_degree"]
            )


def test_known_conflict_degrees():
    assert [Tile(32, "col", "col", pad).conflict_degree("write") for pad in (0, 1)] == [32, 1]
    assert [Tile(16, "row", "col", pad).conflict_degree("read") for pad in (0, 1, 2)] == [16, 2, 1]


@pytest.mark.parametrize(("write", "read"), list(itertools.product(ORDERS, ORDERS)))
def test_one_order_and_the_saved_tile_give_the_other(write, read, tmp_path):
    ids = np.arange(512)
    np.save(tmp_path / "out.npy", [ids if write == read else ids % 16 * 32 + ids // 16])
    for given in ({"write": write}, {"read": read}):
        assert layouts_in(tmp_path, **given, pad=0) == {(write, read, 0)}


def test_options_that_contradict_the_saved_tile_are_refused(tmp_path):
    np.save(tmp_path / "out.npy", [np.arange(1024)])
    assert main(["draw", str(tmp_path), "--write", "row", "--read", "col"]) == 2


def test_the_fractals_first_index_is_the_real_axis(tmp_path):
    np.save(tmp_path / "counts.npy", GRID)
    window = {"left": -1.5, "bottom": -1, "span": 2}
    (image,) = pictures.fractal(tmp_path / "counts.npy", window).axes[0].images
    assert list(image.get_extent()) == [-1.5, 0.5, -1, 1]
    assert image.get_array()[0, 7] == GRID[7, 0]


@pytest.mark.parametrize("array", [np.asfortranarray(GRID), GRID.astype(">f8"), GRID.astype("i8")])
def test_other_layouts_give_the_same_picture(array, tmp_path):
    with (tmp_path / "grid.npy").open("wb") as file:
        np.lib.format.write_array(file, array, version=(2, 0))
    assert (pictures.square_image(tmp_path / "grid.npy")[0] == GRID).all()


def test_a_huge_array_is_sampled_not_loaded(tmp_path):
    np.lib.format.open_memmap(tmp_path / "grid.npy", "w+", "i1", (5000, 5000))
    sample, side = pictures.square_image(tmp_path / "grid.npy")
    assert (side, sample.shape) == (5000, (1250, 1250))


@pytest.mark.parametrize(
    ("name", "array", "kept", "cause"),
    [
        ("grid", GRID, 200, "cut short"),
        ("grid", GRID, 0, "not a readable"),
        ("grid", GRID[:3], None, "not square"),
        ("grid", GRID[0], None, "not that of a matrix"),
        ("grid", GRID * np.nan, None, "NaN"),
        ("grid", GRID.astype(object), None, "Python objects"),
        ("bodies", GRID, None, "not n × 5"),
        ("out", GRID, None, "not tiles ×"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(name, array, kept, cause, tmp_path, capsys):
    path = tmp_path / f"{name}.npy"
    np.save(path, array)
    path.write_bytes(path.read_bytes()[:kept])
    assert main(["draw", str(tmp_path)]) == 2
    error = capsys.readouterr().err
    assert str(path) in error
    assert cause in error


def test_a_folder_with_nothing_to_draw_lists_what_it_looked_for(tmp_path, capsys):
    assert main(["draw", str(tmp_path)]) == 2
    assert "counts.npy (fractal)" in capsys.readouterr().err
