"""Records of different compilers are never mixed, and are shown side by side."""

from pathlib import Path

import pytest

from offlab import records
from offlab.records.comparison import compare
from offlab.records.machines import compiler_name
from offlab.report import results
from offlab.report.document import table_markdown
from offlab.report.findings.compilers import compilers
from report_records import named, numbers, run, write

CLANG, GCC = "Debian clang version 19.1.7 (3~deb12u1)", "gcc (Debian 12.2.0-14+deb12u1) 12.2.0"


def built_by(compiler, second=0, **options):
    record = named(run(study="quick", **options), digest=compiler[:3], second=second)
    return record | {"build": record["build"] | {"compiler": compiler}}


@pytest.mark.parametrize(
    ("version", "name"),
    [
        (CLANG, "clang 19"),
        ("clang version 21.1.8 (conda-forge 9a4ff4b1)", "clang 21"),
        (GCC, "gcc 12"),
        ("cc (GCC) 13.3.1 20240611 (Red Hat 13.3.1-2)", "gcc 13"),
        ("x86_64-linux-gnu-gcc-14 (Ubuntu 14.2.0-4ubuntu2~24.04) 14.2.0", "gcc 14"),
        ("another 1.0", "another 1.0"),
        (None, ""),
    ],
)
def test_a_compiler_is_known_by_family_and_major_version(version, name):
    assert compiler_name(version) == name


def test_a_later_run_by_another_compiler_replaces_nothing(tmp_path):
    both = [
        *(built_by(CLANG, on=on) for on in ("gpu", "host")),
        built_by(GCC, 9, slowness=4),
        built_by(GCC, 9, slowness=2, block=32),
        built_by(GCC, 9, slowness=0.5, on="host"),
    ]
    found = results.load([write(tmp_path / "r.jsonl", both)])
    assert not found.outdated
    assert [machine.name for machine in found.machines] == ["Card A (clang 19)", "Card A (gcc 12)"]
    assert [{r.build.compiler for r in each} for each in found.passed.values()] == [{CLANG}, {GCC}]

    finding = compilers(found)
    assert numbers(finding.summary)[:5] == [2, 19, 1, 12, 1]
    shares = [[cell.rpartition(" ")[2] for cell in row[4:]] for row in finding.table.rows]
    assert shares == [["(1.00×)", "(0.500×)"], ["(0.500×)", "(1.00×)"]]


def test_one_compiler_for_the_card_and_another_for_the_cpu_are_one_machine(tmp_path):
    found = results.load([write(tmp_path / "r.jsonl", [built_by(CLANG), built_by(GCC, on="host")])])
    assert [machine.name for machine in found.machines] == ["Card A"]
    assert compilers(found) is None


def test_compare_pairs_across_compilers_only_where_each_set_has_one(tmp_path):
    def speeds(before, after):
        sides = (records.read([write(tmp_path / n, s)]) for n, s in (("a", before), ("b", after)))
        return sorted(round(each.change.speed, 2) for each in compare(*sides))

    clang, gcc = built_by(CLANG), built_by(GCC, 9, slowness=4)
    assert speeds([clang], [gcc]) == [0.25]
    assert speeds([clang, gcc], [built_by(GCC, slowness=2), built_by(CLANG, 9)]) == [1, 2]


def test_the_published_table_is_that_of_the_committed_records():
    root = Path(__file__).resolve().parents[2]
    table = compilers(results.load([root / "analysis/records/compilers"])).table
    assert table_markdown(table) in (root / "docs/results/compilers.md").read_text()
