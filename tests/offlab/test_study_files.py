"""Reading studies: values, errors, limits, and the shipped ones."""

import itertools
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from offlab import program
from offlab.errors import UsageError
from offlab.run.studies import plan, shipped, study
from offlab.run.studies.points import Batch, points_of
from offlab.run.studies.target import Target
from study_helpers import HEADER, offlab, stand_in, write_study

FULL_STUDIES = [name for name in shipped.names("studies") if name != "quick"]


@pytest.fixture(scope="module")
def host():
    return program.find("host")


def points(host, *names):
    """Each point as a dict, on a machine that has a GPU."""
    machine = Target("test", {"gpu": host, "host": host}, {})
    plans = plan.make_all([str(name) for name in names], machine)
    found = points_of(batch for each in plans for batch in each.batches)
    return [{"kind": p.kind, "workload": p.workload, **dict(p.values)} for p in found]


@pytest.mark.parametrize(
    "text", ["64Ki", "1.1k", "2^10", "1e3:5e3:1e3", "1Ki:1Mi:x4", "3:7", "10:1000:x1.5", "1:9:x1.1"]
)
def test_sizes_mean_what_they_mean_to_offbench(host, tmp_path, text):
    theirs = [r.size for r in host.call("run", "saxpy", "--size", text, "--dry-run")]
    assert [p["size"] for p in points(host, write_study(tmp_path, {"size": text}))] == theirs


@pytest.mark.parametrize("text", ["2^-3", "0.01:1:x1.1", "0.1:0.3:0.1"])
def test_fractions_mean_what_they_mean_to_offbench(host, tmp_path, text):
    theirs = [r.params["alpha"] for r in host.call("run", "saxpy", "--alpha", text, "--dry-run")]
    assert [p["alpha"] for p in points(host, write_study(tmp_path, {"alpha": text}))] == theirs


def test_a_range_of_fractions_reaches_its_end_however_it_is_spaced(host, tmp_path):
    found = points(host, write_study(tmp_path, {"alpha": " 0.1 : 0.3 :0.1, default"}))
    assert [p["alpha"] for p in found] == [0.1, 0.2, 0.3, 2]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_study_saved_on_windows_in_a_folder_with_spaces(host, tmp_path, encoding):
    clean = write_study(tmp_path, {"size": [100, 200]})
    path = tmp_path / "My Studies" / "first try.TOML"
    path.parent.mkdir()
    path.write_text("# größer\n" + clean.read_text(), encoding=encoding, newline="\r\n")
    assert points(host, path) == points(host, clean) != []


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        ({"sizes": 3}, "'size'"),
        ({"alhpa": 3}, "'alpha'"),
        ({"workload": "saxpi"}, "'saxpy'"),
        ({"variant": "tunned"}, "'tuned'"),
        ({"on": "cpu"}, "on: "),
        ({"data": "copied"}, "'copy'"),
        ({"size": []}, "size: "),
        ({"size": 0}, "size: "),
        ({"size": 1.5}, "size: "),
        ({"size": True}, "size: "),
        ({"size": "9:3"}, "size: "),
        ({"size": "1:9:x1"}, "size: "),
        ({"size": "1:9:0"}, "size: "),
        ({"block": "max"}, "block: "),
        ({"budget": -1}, "budget: "),
        ({"repeats": 1.5}, "repeats: "),
        ({"spin": "no"}, "spin: "),
        ({"workload": "ceilings", "size": 9}, "'size'"),
        ({"size": "1:1e15"}, "size: "),
        ({"size": list(range(1, 10002))}, "10001"),
        ({"size": "1\x002"}, "size: "),
        ({"size": "1:5000", "steps": "1:5000"}, "25000000"),
    ],
)
def test_a_bad_sweep_names_the_file_and_the_cause(host, tmp_path, sweep, message):
    path = write_study(tmp_path, sweep)
    with pytest.raises(UsageError, match=f"{re.escape(str(path))}.*{re.escape(message)}"):
        points(host, path)


PAST_INT64 = ["1e100", 1e100, 2**63, "2^63", "1e7T", "8388608Ti", "1:1e30:x1e10", [1, "1e19"]]


@pytest.mark.parametrize(
    ("key", "value"),
    [("size", value) for value in PAST_INT64]
    + [(key, 2**63) for key in ("steps", "seed", "block", "repeats", "budget", "max_seconds")],
    ids=str,
)
def test_a_number_past_int64_is_bad_usage_that_names_its_key(tmp_path, capsys, key, value):
    path = write_study(tmp_path, {key: value})
    assert offlab("run", path, "--program", "host", "--out", tmp_path / "out") == 2
    assert f"sweep 1: {key}: " in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "format: missing"),
        ("format = 2\nnovel = 1", "reads format 1, not 2"),
        ("format = 1\nbuget = 1", "'budget'"),
        ("format = 1\n[[sweeps]]", "'sweep'"),
        ("format = 1\nsweep = 3", "one or more"),
        ("format = 1\n[[sweep]]\nsize = 3", "workload: missing"),
        ("format = 1\n[[sweep]]\nworklaod = 'saxpy'", "'workload'"),
        ("format = 1\n[[sweep]]\nsize = 64Ki", "not valid TOML.*line 3"),
    ],
)
def test_a_bad_file_names_the_cause(host, tmp_path, text, message):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(UsageError, match=f"bad.toml.*{message}"):
        points(host, tmp_path / "bad.toml")


def test_an_unknown_name_suggests_a_shipped_study(host):
    with pytest.raises(UsageError, match="'quick'"):
        points(host, "quik")


def test_two_studies_of_one_name_are_refused(host, tmp_path):
    with pytest.raises(UsageError, match="2 studies are named 'saxpy'"):
        points(host, "saxpy", write_study(tmp_path, {}, name="saxpy"))


@settings(derandomize=True, max_examples=200, deadline=None)
@given(text=st.text("0123456789:x^.e-,KiM ", max_size=12))
def test_any_size_gives_points_or_a_usage_error(host, tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "fuzzed.toml"
    path.write_text(f'{HEADER}[[sweep]]\nworkload = "saxpy"\nsize = "{text}"')
    try:
        (sweep,) = study.load(str(path), Target("", {"host": host}, {})).sweeps
    except UsageError as error:
        assert "size" in str(error)
    else:
        assert all(size == int(size) >= 1 for size in sweep.axes["size"])


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.data())
def test_the_rest_of_a_batch_is_exactly_what_is_not_done(data):
    axes = {"variant": ["free", "fixed"], "size": [1, 2, "max"], "block": [16, 32], "steps": [1, 2]}
    batch = Batch("gpu", "any", axes, [], ["fixed"], {})
    done = data.draw(st.sets(st.sampled_from(batch.points())))
    rest = batch.without(done)
    assert len(points_of(rest)) == len(set(points_of(rest)))
    assert set(points_of(rest)) == set(batch.points()) - done


def test_a_whole_sweep_is_one_call():
    axes = {"variant": ["free", "fixed"], "size": [1, 2, 3], "block": [16, 32]}
    batch = Batch("gpu", "any", axes, [], ["fixed"], {})
    assert batch.without(set()) == [batch]


def test_the_reference_runs_once_and_on_the_host(host, tmp_path):
    sweep = {"on": "gpu", "variant": "all", "block": [32, 64], "data": ["resident", "copy"]}
    found = points(host, write_study(tmp_path, sweep, sweep))
    assert [p["kind"] for p in found if p["variant"] == "reference"] == ["host"]
    assert len(found) == 1 + 3 * 2 * 2


def test_quick_covers_every_variant_of_every_workload_and_a_users_own(host, tmp_path):
    twice = """sed '/^{"name":"saxpy"/{p; s/saxpy/mine/}'"""
    extended = program.find(str(stand_in(tmp_path, 'set -- "${@/#mine/saxpy}"', twice)))
    covered = {(p["workload"], p.get("variant")) for p in points(extended, "quick")}
    assert ("ceilings", None) in covered
    for name, workload in extended.workloads.items():
        missing = {(name, variant.name) for variant in workload.variants} - covered
        assert missing <= {("tiles", "reference")}


def test_the_full_studies_put_every_variant_on_every_roofline(host):
    found = [p for p in points(host, *FULL_STUDIES) if p.get("data") == "resident"]
    covered = {(p["workload"], p["variant"], p["kind"], p["threads"]) for p in found}
    for name in {p["workload"] for p in found}:
        reference, *variants = (variant.name for variant in host.workloads[name].variants)
        assert (name, reference, "host", 0) in covered
        for variant, place in itertools.product(variants, [("gpu", 0), ("host", 0), ("host", 1)]):
            assert (name, variant, *place) in covered


@pytest.mark.parametrize(
    "name", ["saxpy", "particles", "fractal", "matmul", "heat", "nbody", "sort"]
)
def test_a_full_study_has_matching_points_to_compare(host, name):
    def problems(kind, variant, data):
        wanted = {"kind": kind, "variant": variant, "data": data}
        return {(p["size"], p["steps"]) for p in points(host, name) if wanted.items() <= p.items()}

    on_gpu = problems("gpu", "tuned", "resident") & problems("gpu", "tuned", "copy")
    on_host = problems("host", "tuned", "resident") & problems("host", "reference", "resident")
    assert len(on_gpu & on_host) >= 4
