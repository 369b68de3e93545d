"""The layout that docs/architecture.md describes."""

import re
from graphlib import TopologicalSorter

from driver import ROOT, execute

LAYERS = ["include", "base", "run", "check", "measure", "output", "commands"]


def folders_included_from(folder):
    return {
        (included, str(path.relative_to(ROOT)))
        for path in (ROOT / "src" / folder).rglob("*.[ch]")
        for included in re.findall(r'#include "([^"/]+)/', path.read_text())
    }


def test_a_layer_includes_only_those_below_it():
    assert folders_included_from("commands")
    for height, layer in enumerate(LAYERS[:-1]):
        assert [
            each for each in folders_included_from(layer) if each[0] not in LAYERS[:height]
        ] == []


def symbols(objects, which):
    """Pairs of an object file and a name."""
    done = execute("nm", "--extern-only", "--format=posix", "--print-file-name", which, *objects)
    assert done.returncode == 0, done.stderr
    return re.findall(r"^(.*): (\S+)", done.stdout, re.MULTILINE)


def test_no_two_files_call_each_other(host):
    """Nor do more than two, in a circle."""
    sources = [
        path.relative_to(ROOT) for each in LAYERS for path in (ROOT / "src" / each).glob("*.c")
    ]
    objects = [host.path.parent / path.with_suffix(".o") for path in sources]
    objects = [path for path in objects if path.exists()]
    homes = {name: path for path, name in symbols(objects, "--defined-only")}
    calls = [(path, homes[name]) for path, name in symbols(objects, "-u") if name in homes]
    assert calls
    graph = TopologicalSorter()
    for caller, callee in calls:
        graph.add(caller, callee)
    graph.prepare()  # raises an error that lists the files of a cycle


def test_kernels_see_only_the_public_headers():
    assert folders_included_from("workloads") | folders_included_from("ceilings") == set()


def test_every_source_file_lies_in_a_folder_with_a_role():
    beside = {"workloads", "starters", "ceilings", "profile", "sanitizer", "runtime", "mpi"}
    assert {path.name for path in (ROOT / "src").iterdir()} == {*LAYERS, *beside}
