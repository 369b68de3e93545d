"""Where records and tables go, and what happens when they cannot."""

import json
import os
import pty
import re
import resource
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from driver import USAGE, execute, parse_records

RUN = ("run", "saxpy", "--repeats", 1, "--size")
ENDLESS = ("run", "saxpy", "--size", "1e6", "--steps", "1e12", "--force")
PREFIXES = dict(zip(["n", "u", "m", "", "k", "M", "G", "T"], range(-9, 13, 3), strict=True))


def file_size_limit(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def test_out_appends_the_lines_that_json_prints(host, tmp_path):
    out = tmp_path / "records.jsonl"
    runs = [host(*RUN, size, "--json", "--out", out) for size in ("10,20", "30")]
    assert out.read_text() == "".join(done.stdout for done in runs)
    assert [done.stderr for done in runs] == ["", ""]


def test_appending_after_a_line_that_was_cut_off(host, tmp_path):
    out = tmp_path / "records.jsonl"
    host(*RUN, "10,20", "--out", out)
    earlier = out.read_text()[:-100]
    out.write_text(earlier)
    host(*RUN, 30, "--out", out)
    assert out.read_text().startswith(earlier)
    first, _, last = out.read_text().splitlines()
    assert [json.loads(line)["params"]["size"] for line in (first, last)] == [10, 30]


def test_programs_that_share_a_file_do_not_mix_their_lines(host, tmp_path):
    out = tmp_path / "records.jsonl"
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: host(*RUN, "1:50", "--out", out), range(3)))
    assert len(parse_records(out.read_text())) == 150


@pytest.mark.parametrize("option", ["--out", "--save"])
@pytest.mark.parametrize("place", ["{}/a file/below", "/proc/offbench", "/proc"])
def test_a_place_that_cannot_be_written_is_found_before_the_run(host, option, place, tmp_path):
    (tmp_path / "a file").touch()
    path = place.format(tmp_path)
    assert path in host(*ENDLESS, option, path, status=USAGE, timeout=60).stderr


def test_a_write_that_fails_leaves_earlier_records_intact(host, tmp_path):
    out = tmp_path / "records.jsonl"
    host(*RUN, 10, "--out", out)
    earlier = out.read_text()
    limit = file_size_limit(len(earlier) + 100)
    done = host(*RUN, 20, "--out", out, preexec_fn=limit, status=USAGE)
    assert f"cannot write {out}" in done.stderr
    assert out.read_text() == earlier


def test_a_save_that_fails_leaves_earlier_arrays_intact(host, tmp_path):
    host(*RUN, 10, "--save", tmp_path)
    earlier = {path: path.read_bytes() for path in tmp_path.iterdir()}
    done = host(*RUN, 10000, "--save", tmp_path, preexec_fn=file_size_limit(8192), status=USAGE)
    assert f"cannot write {tmp_path}/x.npy" in done.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == earlier


def test_a_full_device(host):
    assert "No space left" in host(*RUN, 10, "--out", "/dev/full", status=USAGE).stderr
    with open("/dev/full", "w") as full:
        assert "No space left" in host(*RUN, 10, "--json", stdout=full, status=USAGE).stderr


@pytest.mark.parametrize("option", ["--out", "--save"])
def test_a_full_disk_is_found_before_the_run(host, option, tmp_path):
    # The tiny disk exists only in this command's own mount namespace.
    fill = 'mount -t tmpfs -o size=4k tmpfs "$0" && echo full >"$0/filler" && exec "$@"'
    on_full_disk = ("unshare", "--map-root-user", "--mount", "sh", "-c", fill, tmp_path)
    if not shutil.which("unshare") or execute(*on_full_disk, "true").returncode:
        pytest.skip("this user cannot mount a private tmpfs")
    done = execute(*on_full_disk, host.path, *ENDLESS, option, tmp_path / "new", timeout=60)
    assert done.returncode == USAGE
    assert "no space" in done.stderr.lower()


@pytest.fixture
def decimal_comma(tmp_path):
    if not shutil.which("localedef"):
        pytest.skip("no localedef")
    source = 'LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n'
    execute("localedef", "--force", tmp_path / "comma", input=source)
    env = {"LOCPATH": tmp_path, "LC_ALL": "", "LANG": "C", "LC_NUMERIC": "comma"}
    if execute("locale", "decimal_point", env=env).stdout != ",\n":
        pytest.skip("localedef cannot make a locale here")
    return env


def test_a_decimal_comma_changes_nothing(host, decimal_comma):
    options = {"size": "1.5k", "alpha": [0.25, 1.5]}
    plain, comma = (
        host.passes("saxpy", **options),
        host.passes("saxpy", env=decimal_comma, **options),
    )
    for field in ("params", "check", "flops"):
        assert [record[field] for record in comma] == [record[field] for record in plain]
    assert not re.search(r"\d,\d", host(*RUN, 1500, env=decimal_comma).stdout)


def test_nor_does_a_workload_that_takes_it_up(extended, decimal_comma):
    assert 0 < extended.passes("unruly", act="print", env=decimal_comma)[0]["seconds"] < 100


def test_the_table_agrees_with_the_records_and_is_aligned(host, tmp_path):
    out = tmp_path / "records.jsonl"
    table = host(*RUN, "1,1e3,1e6", "--variant", "all", "--out", out).stdout
    _, heading, *rows = table.splitlines()
    for row, record in zip(rows, parse_records(out.read_text()), strict=True):
        assert row.index("pass") == heading.index("status")
        rates = record["rates"]
        wanted = {
            "s": record["seconds"],
            "B/s": rates["bytes_per_second"],
            "flop/s": rates["flops_per_second"],
        }
        for unit, value in wanted.items():
            number, prefix = re.search(rf" ([\d.]+) ([numkMGT]?){unit} ", row).groups()
            assert 1 <= float(number) < 1000
            assert float(number) * 10 ** PREFIXES[prefix] == pytest.approx(value, rel=0.006)


def test_progress_shows_on_a_terminal_and_stays_out_of_the_records(host):
    screen, terminal = pty.openpty()
    done = host(*RUN, "10,20", "--json", stdout=subprocess.PIPE, stderr=terminal)
    os.close(terminal)
    shown = b""
    with suppress(OSError), open(screen, "rb", buffering=0) as stream:
        while chunk := stream.read(4096):
            shown += chunk
    assert b"[1/2] saxpy tuned, size 10" in shown
    assert b"[2/2]" in shown
    assert shown.endswith(b"\r\033[K")
    assert len(parse_records(done.stdout)) == 2
