"""The profiler's log: its reader agrees with src/profile/log.h, and opens what a release stored."""

import json
import subprocess
from pathlib import Path

import msgspec

from offlab.profile import log
from offlab.profile.schema import Profile
from profiled_programs import compiler_of
from study_helpers import offlab

HEADER = Path(__file__).parents[2] / "src/profile/log.h"
STORED = Path(__file__).parent / "data/format-1/profile"
# The reader flattens the structs inside a Tally.
SHAPE = "fewest_teams mode registers local_bytes shared_bytes thread_limit resident_teams"
NESTED = {
    **{part: f"all.{part}" for part in ("count", "bytes")},
    **{f"{a}_{b}": f"{a}.{b}" for a in ("repeated", "returned") for b in ("count", "bytes")},
    **{name: f"shape.most_{name}" for name in ("teams", "threads", "trips")},
    **{name: f"shape.{name}" for name in SHAPE.split()},
}


def test_every_field_and_constant_is_where_the_library_has_it():
    facts = [f"{kind.name} == {kind.value}" for kind in log.Kind]
    constants = ("LOG_FORMAT", "TEXT", "DEVICE", "TALLY", "EVENT", "LINK", "TRAITS", "SAMPLE")
    constants += ("INTACT", "OVERWRITTEN", "FREED")
    facts += [f"{name} == {getattr(log, name)}" for name in constants]
    for entry in (log.Header, log.Device, log.Tally, log.Event, log.Link, log.Traits, log.Sample):
        facts.append(f"sizeof({entry.__name__}) == {8 * len(entry._fields)}")
        for index, name in enumerate(entry._fields):
            facts.append(f"offsetof({entry.__name__}, {NESTED.get(name, name)}) == {8 * index}")
    source = "".join(f'_Static_assert({fact}, "");\n' for fact in facts)
    command = [compiler_of("host")[0], "-fsyntax-only", "-include", HEADER, "-xc", "-"]
    compiled = subprocess.run(command, input=source, capture_output=True, text=True)
    assert (compiled.returncode, compiled.stderr) == (0, "")


def test_a_stored_profile_opens_and_its_logs_give_the_same_measurements(tmp_path):
    stored = json.loads((STORED / "profile.json").read_text())
    assert msgspec.convert(stored, Profile).regions[0].launches == 10
    assert offlab("profile", "--from", STORED / "offlab-logs", "--out", tmp_path) == 0
    again = json.loads((tmp_path / "profile.json").read_text())
    for name in ("regions", "transfers", "allocations", "processes"):
        for old, new in zip(stored[name], again[name], strict=True):
            assert old.items() <= new.items()
    assert (again["seconds"], again["time"]) == (stored["seconds"], stored["time"])
