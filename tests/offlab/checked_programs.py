"""Running `offlab check`, and reading what a program of cases expects of it."""

import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from offlab.check.faults import KINDS
from profiled_programs import ENVIRONMENT, OFFLAB

PROGRAMS = Path(__file__).parent / "programs"
MARK = re.compile(rf"// ({'|'.join(KINDS)}) (\S+)$")


@dataclass
class Checked:
    done: subprocess.CompletedProcess
    folder: Path

    def __getitem__(self, name):
        return json.loads((self.folder / "check.json").read_text())[name]

    @property
    def faults(self):
        return sorted((each["kind"], each["variable"], each["line"]) for each in self["faults"])


def check(folder, *arguments, variables=None, given="", out="out"):
    done = subprocess.run(
        [*OFFLAB, "check", "--out", out, *arguments], cwd=folder,
        env=ENVIRONMENT | (variables or {}), input=given, capture_output=True, text=True,
    )  # fmt: skip
    assert "Traceback" not in done.stderr
    return Checked(done, folder / out)


def cases_of(name):
    """For each case, its marked faults."""
    found, faults = {}, []
    for number, line in enumerate((PROGRAMS / name).read_text().splitlines(), 1):
        if case := re.match(r"CASE\((\w+)\)", line):
            faults = found[case[1]] = []
        if mark := MARK.search(line):
            faults.append((mark[1], mark[2], number))
    return found
