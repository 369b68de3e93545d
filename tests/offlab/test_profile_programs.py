"""`offlab profile` on real programs, on the emulated device."""

import contextlib
import os
import random
import re
import shutil
import signal
import subprocess
import sys
from collections import Counter
from html.parser import HTMLParser

import pytest

from offlab import records
from offlab.profile import runs
from offlab.profile.launch import LIBRARY, find_library
from profiled_programs import ENVIRONMENT, HABITS, OFFLAB, Profiled, build, built, line_of, profile
from study_helpers import offlab, write_script

ARRAY = 50000 * 8
RUN_PATH = "-Wl,-rpath,$ORIGIN"


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return shutil.copy(HABITS, tmp_path_factory.mktemp("a <b> folder"))


@pytest.fixture(scope="module")
def habits(source):
    return build(source.removesuffix(".c"), source, "-gline-tables-only", "-rdynamic", RUN_PATH)


@pytest.fixture(scope="module")
def careless(habits, tmp_path_factory):
    return profile(tmp_path_factory.mktemp("careless"), habits, "careless")


@pytest.fixture(scope="module")
def generic(source, careless):
    """Without debug information, and with its kernel marked as a GPU's in generic mode is."""
    mark = f"-DKERNEL_ENVIRONMENT={careless['regions'][0]['name']}_kernel_environment"
    return build(source.removesuffix(".c") + "-generic", source, mark)


def test_regions_and_transfers_are_counted_exactly_by_line_and_name(careless, source):
    (region,) = careless["regions"]
    assert (region["file"], region["line"], region["launches"]) == (source, line_of("add"), 10)
    assert 0 < region["seconds"] < careless["seconds"]
    assert careless.moved("x", "to") == careless.moved("y", "from") == (10, 10 * ARRAY)
    assert careless.moved("x", "from") == (0, 0)
    assert sum(careless["time"].values()) == pytest.approx(careless["seconds"], rel=0.01)
    assert (careless.done.returncode, careless.done.stdout) == (0, "")


def test_needless_copies_are_found_with_the_clause_that_ends_them(careless):
    found = careless.findings
    (whole,) = (each for each in found.values() if not each["part_of"])
    assert found.keys() > {("repeated_upload", "x"), ("round_trip", "y")}
    assert found["repeated_allocation", "x"]["part_of"] == "repeated_upload"
    assert "`#pragma omp target data map(to: x[0:N]) map(tofrom: y[0:N])`" in whole["advice"]
    assert "`offlab check`" in whole["advice"]
    assert 0 < whole["seconds_saved"] < careless["time"]["copies"] + careless["time"]["allocation"]


def test_the_page_shows_the_source_as_text_and_needs_no_other_file(careless, source):
    tags, texts = Counter(), []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.update([tag, *dict(attributes)])
    parser.handle_data = texts.append
    parser.feed((careless.folder / "report.html").read_text())
    assert "    for (int i = 0; i < N; i++)" in texts
    assert tags["rect"] > 10
    assert source in texts
    assert not tags["b"]  # which is in the folder's name
    assert tags["href"] == 2  # from the finding to its line, and to our example
    assert not tags["script"] + tags["src"] + tags["link"]


@pytest.mark.parametrize("habit", ["careful", "changing"])
def test_a_program_without_the_faults_gets_no_finding(habit, habits, tmp_path):
    found = profile(tmp_path, habits, habit)
    assert found["findings"] == []
    assert found.moved("x", "to")[0] == (1 if habit == "careful" else 10)


def test_an_upload_that_resets_is_told_from_one_that_is_needless(habits, tmp_path):
    found = profile(tmp_path, habits, "resetting")
    overwritten = {each["variable"]: each["overwritten"] for each in found["transfers"]}
    assert (overwritten["x"], overwritten["y"]) == (False, True)
    assert "reset" in found.findings["repeated_upload", "y"]["advice"]


def test_timing_only_counts_the_copies_and_does_not_compare_them(habits, tmp_path):
    found = profile(tmp_path, habits, "resetting", options=["--timing-only"])
    assert (found.moved("x", "to"), found["findings"]) == ((10, 10 * ARRAY), [])


def test_allocation_in_a_loop_is_found_where_nothing_is_copied(habits, tmp_path):
    (finding,) = profile(tmp_path, habits, "scratch")["findings"]
    assert (finding["kind"], finding["line"]) == ("repeated_allocation", line_of("scratch"))
    name, value = re.search(r"`(LIBOMPTARGET_\w+)=(\d+)`", finding["advice"]).groups()
    assert int(value) >= ARRAY
    assert name == "LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD"


def expected_repeats(script):
    """By keeping every byte, where the library keeps a fingerprint."""
    host, device, last, made_by_device = [0] * 100, None, None, False
    counts = Counter()
    for step, letter in enumerate(script, 1):
        if letter in "hd":
            (host if letter == "h" else device)[step % 100] = step
            continue
        host, device = (host, list(host)) if letter == "t" else (list(device), device)
        if host == last:
            counts[letter, "returned" if letter == "t" and made_by_device else "repeated"] += 1
        made_by_device = letter == "f" and (host != last or made_by_device)
        last = list(host)
    return counts


def test_repeats_in_a_random_program_are_those_of_a_model_that_keeps_the_bytes(habits, tmp_path):
    script = "t" + "".join(random.Random(1).choices("hdtf", k=3000))
    counted = Counter()
    for each in profile(tmp_path, habits, "scripted", given=script)["transfers"]:
        counted.update(
            {(each["direction"][0], k): each[k]["count"] for k in ("repeated", "returned")}
        )
    assert +counted == expected_repeats(script)
    assert len(+counted) == 3


def test_members_and_routines_are_named(habits, tmp_path):
    found = profile(tmp_path, "sh", "-c", '"$0" members; "$0" routines', habits)
    assert found.moved("grid.cells", "to") == (1, ARRAY / 4)
    assert found.moved("y", "from") == (1, 8)
    line = line_of("memcpy") if shutil.which("addr2line") else None
    assert any((each["line"], each["bytes"]) == (line, 50000) for each in found["transfers"])
    assert len(found["processes"]) == 2


def test_threads_on_several_devices_lose_nothing(habits, tmp_path):
    found = profile(tmp_path, habits, "threads")
    assert [(each["launches"], each["devices"]) for each in found["regions"]] == [
        (400, [0, 1, 2, 3])
    ]
    assert found.moved("mine", "from") == (400, 400 * 800)


def test_the_trace_shows_nowait_regions_side_by_side(habits, tmp_path):
    found = profile(
        tmp_path, habits, "overlapping", variables={"LIBOMP_USE_HIDDEN_HELPER_TASK": "0"}
    )
    first, second = (span for span in found.spans if span["cat"] == "launch")
    assert first["tid"] != second["tid"]
    assert max(first["ts"], second["ts"]) < min(s["ts"] + s["dur"] for s in (first, second))


def test_a_forked_child_has_a_log_of_its_own(habits, tmp_path):
    found = profile(tmp_path, habits, "forking")
    launches = {each["line"]: each["launches"] for each in found["regions"]}
    assert launches == {line_of("add"): 2, line_of("scratch"): 10}
    assert len({span["pid"] for span in found.spans}) == 2


def test_ranks_are_summed_or_else_each_has_its_folder(habits, tmp_path):
    launcher = 'for rank in 0 1 2; do PMI_RANK=$rank PMI_SIZE=3 "$@" & done; wait'
    found = profile(tmp_path / "all", "sh", "-c", launcher, "sh", habits, "careless")
    assert found["regions"][0]["launches"] == 30
    assert sorted(each["rank"] for each in found["processes"]) == ["0", "1", "2"]
    third = profile(tmp_path, habits, "scratch", variables={"PMI_RANK": "2", "PMI_SIZE": "3"})
    assert third.said == ""
    profile(tmp_path / "batch", "true", variables={"SLURM_PROCID": "0", "SLURM_NTASKS": "4"})
    assert (tmp_path / "rank-2/profile.json").exists()
    assert (tmp_path / "batch/profile.json").exists()


def test_input_output_and_status_pass_through(habits, tmp_path):
    done = profile(tmp_path, habits, "echoing", "--out", "-h", given="one\n\ttwo").done
    assert (done.returncode, done.stdout) == (7, "one\n\ttwo")
    assert done.stderr.startswith("to stderr\n")


def test_the_program_still_opens_libraries_from_its_own_run_path(habits, tmp_path):
    shutil.copy(find_library(), os.path.join(os.path.dirname(habits), "libbeside.so"))
    assert profile(tmp_path, habits, "opening").done.returncode == 0


def test_a_library_in_a_folder_with_spaces_is_loaded(habits, tmp_path):
    (bundle := tmp_path / "my bundle").mkdir()
    shutil.copy(find_library(), bundle / LIBRARY)
    found = profile(tmp_path, habits, "scratch", variables={"OFFBENCH_BUILD": str(bundle)})
    assert found["regions"][0]["launches"] == 10


def test_a_crash_leaves_what_was_gathered_and_names_the_construct(habits, tmp_path):
    found = profile(tmp_path, habits, "crashing")
    assert found.done.returncode == -signal.SIGSEGV
    assert found["regions"][0]["launches"] == 10
    assert f"habits.c:{line_of('crash')}" in found.said
    assert "offlab check" in found.said


@pytest.mark.parametrize("everything", [False, True])
def test_a_killed_job_leaves_what_was_gathered(everything, habits, tmp_path):
    with subprocess.Popen(
        [*OFFLAB, "profile", "--out", tmp_path, "--", habits, "waiting"],
        env=ENVIRONMENT, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, start_new_session=True,
    ) as job:  # fmt: skip
        assert job.stdout.readline() == b"ready\n"
        os.killpg(job.pid, signal.SIGKILL) if everything else job.terminate()
    assert job.returncode == -(signal.SIGKILL if everything else signal.SIGTERM)
    if everything:
        assert offlab("profile", "--from", *tmp_path.glob("offlab-logs-*"), "--out", tmp_path) == 0
    assert Profiled(None, tmp_path).moved("x", "to") == (10, 10 * ARRAY)


def test_a_file_that_takes_over_a_descriptor_is_left_alone(habits, tmp_path):
    found = profile(tmp_path, habits, "closing", variables={"OUT": str(tmp_path / "own")})
    assert (found.done.returncode, (tmp_path / "own").read_text()) == (0, "done")
    assert found["regions"][0]["launches"] == 500


def test_exit_in_a_handler_that_interrupts_the_profiler_does_not_hang(habits, tmp_path):
    assert profile(tmp_path, habits, "interrupted").done.returncode == 0


def test_a_limit_on_the_size_of_files_ends_only_the_log(habits, tmp_path):
    found = profile(tmp_path, "sh", "-c", 'ulimit -f 64; exec "$0" careless', habits)
    assert (found.done.returncode, found["regions"][0]["launches"]) == (0, 10)
    os.truncate(*tmp_path.glob("offlab-logs/process-*"), 0)  # as a full disk leaves it
    assert offlab("profile", "--from", tmp_path / "offlab-logs", "--out", tmp_path) == 0
    assert ["disk" in note for note in found["notes"]] == [True]


@pytest.fixture
def with_ncu(tmp_path):
    """Runs the program, and counts nothing."""
    skip = 'while [ "$1" != --log-file ]; do shift; done; echo "==ERROR== ERR_NVGPUCTRPERM" >"$2"'
    write_script(tmp_path / "ncu", f'{skip}; shift 2; exec "$@"')
    return {"PATH": f"{tmp_path}:{os.environ['PATH']}"}


@pytest.mark.parametrize(("options", "count"), [(["--counters"], 1), (["--repeats", "3"], 3)])
def test_it_runs_as_often_as_asked_with_the_same_input(options, count, habits, with_ncu, tmp_path):
    given = "a line\n" * 50000
    for _ in range(2):  # the second call meets an earlier profile
        found = profile(
            tmp_path, habits, "echoing", options=options, variables=with_ncu, given=given
        )
        assert (found.done.returncode, found.done.stdout) == (7, given * count)
        assert len(found["samples"]) == (count if count > 1 else 0)


def test_counters_are_added_only_to_a_profile_of_the_same_build(habits, tmp_path):
    program = shutil.copy(habits, tmp_path)
    earlier = profile(tmp_path, program, "careless").folder / "offlab-logs"
    assert runs.is_timed_run_of([program, "careless"], earlier)
    assert not runs.is_timed_run_of([program, "careful"], earlier)
    os.utime(program)
    assert not runs.is_timed_run_of([program, "careless"], earlier)


def test_no_profile_is_lost_and_none_is_open_to_others(habits, tmp_path):
    for habit in ("careless", "scratch", "careful"):
        profile(tmp_path, habits, habit)
    assert offlab("profile", "--from", tmp_path / "offlab-logs", "--out", tmp_path) == 0
    folders = [*sorted(tmp_path.glob("earlier/*")), tmp_path]
    kept = [Profiled(None, folder)["command"][1] for folder in folders]
    assert kept == ["careless", "scratch", "careful"]
    assert all((folder / "offlab-logs/run.json").exists() for folder in folders)
    assert [path for path in tmp_path.iterdir() if path.stat().st_mode & 0o077] == []


REGION = "void work(void) {\n#pragma omp target\n{}\n} // of %s\n"
OPENER = """#include <dlfcn.h>
int main(int count, char **paths) {
    for (int each = 1; each < count; each++) {
        void *plugin = dlopen(paths[each], RTLD_NOW);
        ((void (*)(void))dlsym(plugin, "work"))();
        dlclose(plugin);
    }
}"""


def built_from(text, path, *flags):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    with contextlib.chdir(path.parent):
        build(path.stem, path.name, "-gline-tables-only", *flags)
    return path.with_suffix("")


def test_plugins_that_take_turns_at_one_address_are_told_apart(tmp_path):
    plugins = [built_from(REGION, tmp_path / f"{name}.c", "-fPIC", "-shared") for name in "ab"]
    found = profile(tmp_path, built_from(OPENER, tmp_path / "opener.c"), *plugins, plugins[0])
    assert {each["file"]: each["launches"] for each in found["regions"]} == {"a.c": 2, "b.c": 1}


def test_only_the_source_that_was_compiled_is_shown(tmp_path, monkeypatch):
    def shown():
        page = (profile(tmp_path, app).folder / "report.html").read_text()
        return [name for name in ("old", "new") if f"// of {name}" in page]

    source, main = tmp_path / "new/main.c", "int main(void) { work(); }"
    app = built_from(REGION % "new" + main, source)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "main.c").write_text(REGION % "old" + main)
    assert shown() == ["new"]
    os.replace(shutil.copy(source, "copy"), source)
    assert shown() == []
    (tmp_path / "main.c").write_text("\n// of old\n")
    assert shown() == ["new"]


def test_a_program_with_its_own_tool_or_without_its_library_is_told_so(tmp_path):
    tool = "void *ompt_start_tool(void) { return 0; } int main(void) { work(); }"
    found = profile(tmp_path, built_from(REGION + tool, tmp_path / "own.c"))
    assert "ompt_start_tool" in " ".join(found["notes"])
    built_from(REGION, tmp_path / "libgone.c", "-fPIC", "-shared", "-Wl,-soname,libgone.so")
    main = "void work(void); int main(void) { work(); }"
    found = profile(tmp_path, built_from(main, tmp_path / "app.c", "./libgone"))
    assert (found.done.returncode, "LD_LIBRARY_PATH" in found["notes"][0]) == (127, True)


def test_a_region_that_falls_back_is_found_with_the_reason(habits, tmp_path):
    found = profile(tmp_path, habits, "careless", variables={"OMP_TARGET_OFFLOAD": "disabled"})
    (finding,) = found["findings"]
    assert (finding["kind"], finding["line"]) == ("host_fallback", line_of("add"))
    assert finding["seconds_saved"] > 0
    assert "disabled" in finding["advice"]
    assert found["transfers"] == []


def test_without_debug_information_it_goes_by_the_kernels_name(generic, tmp_path):
    found = profile(tmp_path, generic, "careless")
    (region,) = found["regions"]
    assert (region["file"], region["function"], region["line"]) == (None, "add", line_of("add"))
    assert "-gline-tables-only" in found.said
    assert {"repeated_upload", "round_trip", "generic_mode"} < {kind for kind, _ in found.findings}


def test_denied_counters_are_said_and_the_rest_goes_on(habits, with_ncu, tmp_path):
    found = profile(tmp_path, habits, "careless", options=["--counters"], variables=with_ncu)
    assert found.done.returncode == 0
    assert "ERR_NVGPUCTRPERM" in found.said
    assert "round_trip" in {kind for kind, _ in found.findings}


def test_a_program_without_offload_gets_a_plain_explanation(tmp_path):
    assert "no use of OpenMP offload" in profile(tmp_path, "true").said
    (tmp_path / "plain.c").write_text("int main(void) {\n#pragma omp parallel\n;\n}\n")
    plain = build(tmp_path / "plain", tmp_path / "plain.c", "-O0", like="host")
    assert "no code for a device" in profile(tmp_path, plain).said
    if shutil.which("gcc"):
        subprocess.run(["gcc", "-fopenmp", tmp_path / "plain.c", "-o", plain], check=True)
        found = profile(tmp_path, plain)
        assert "libgomp" in found.said
        assert (found["regions"], found["findings"], found.spans) == ([], [], [])


def test_bad_usage_runs_nothing_and_keeps_the_last_profile(tmp_path, capsys):
    (tmp_path / "profile.json").write_text("kept")
    assert offlab("profile", "--out", tmp_path, "--", tmp_path / "missing") == 127
    assert offlab("profile", "--out", tmp_path) == 2
    assert offlab("profile", "--out", tmp_path, "--from", tmp_path) == 2
    assert (
        offlab("profile", "--out", tmp_path / "profile.json", "--", "touch", tmp_path / "ran") == 2
    )
    assert [path.read_text() for path in tmp_path.iterdir()] == ["kept"]
    assert "missing" in capsys.readouterr().err


def test_a_million_launches_take_little_memory_and_little_disk(habits, tmp_path):
    peak = (
        "import resource as r, subprocess as s, sys; s.run(sys.argv[1:]); print(r.getrusage(-1)[2])"
    )
    command = [sys.executable, "-c", peak, *OFFLAB, "profile", "--out", tmp_path]
    command += ["--", habits, "many"]
    done = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True, check=True)
    assert Profiled(done, tmp_path)["regions"][0]["launches"] == 1_000_000
    assert int(done.stdout) * 1024 < 100e6
    assert sum(path.stat().st_size for path in tmp_path.rglob("*")) < 30e6


def test_explain_keeps_the_variants_kernels_and_no_others(tmp_path):
    options = ["--variant", "naive", "--size", 16, "--steps", 3, "--block", 4, "--out", tmp_path]
    assert offlab("explain", "heat", "--program", built("emulated").path, *options) == 0
    (record,) = records.read([tmp_path])
    launches = {kernel.function: kernel.launches for kernel in record.kernels}
    assert (record.status, launches) == ("pass", {"naive_step": 3, "pin": 3, "clear_border": 3})
