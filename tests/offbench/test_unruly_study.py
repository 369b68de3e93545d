"""`offlab run` on a workload that is being debugged: workloads/unruly.c."""

import subprocess
import sys

from driver import WRONG, parse_records

STUDY = """format = 1
repeats = 1
max_seconds = 0.1

[[sweep]]
workload = "unruly"
act = ["print", "exit", "segfault", "hang", "none"]

[[sweep]]
workload = "saxpy"
size = 100
"""


def test_each_mishap_costs_its_own_point_and_is_named(extended, tmp_path):
    (tmp_path / "mine.toml").write_text(STUDY)
    command = [sys.executable, "-m", "offlab", "run", "mine.toml", "--program", extended.path]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    (file,) = tmp_path.glob("results/mine/*.jsonl")
    statuses = [record["status"] for record in parse_records(file.read_text())]
    assert statuses == ["pass", "fail", "fail", "skipped", "pass", "pass"]
    assert done.returncode == WRONG
    for text in ("called exit", "Segmentation fault", "hung or outlasted", "last words"):
        assert text in done.stderr
