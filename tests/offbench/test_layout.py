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


def symbols(path, which):
    done = execute("nm", "--extern-only", "--format=posix", which, path)
    assert done.returncode == 0, done.stderr
    return {line.split()[0] for line in done.stdout.splitlines()}


def test_no_two_files_call_each_other(host):
    """Nor do more than two, in a circle."""
    sources = [path for layer in LAYERS for path in (ROOT / "src" / layer).rglob("*.c")]
    objects = [host.path.parent / path.relative_to(ROOT).with_suffix(".o") for path in sources]
    objects = [path for path in objects if path.exists()]
    homes = {name: path for path in objects for name in symbols(path, "--defined-only")}
    callees = {
        path: {homes[name] for name in symbols(path, "--undefined-only") if name in homes}
        for path in objects
    }
    assert any(callees.values())
    TopologicalSorter(callees).prepare()  # raises an error that lists the files of a cycle


def test_kernels_see_only_the_public_headers():
    assert folders_included_from("workloads") | folders_included_from("ceilings") == set()


def test_every_source_file_lies_in_a_folder_with_a_role():
    beside = {"workloads", "ceilings", "profile", "mpi"}
    assert {path.name for path in (ROOT / "src").iterdir()} == {*LAYERS, *beside}
