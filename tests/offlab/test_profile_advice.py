"""Followed to the letter, the advice of `offlab profile` keeps a program's result."""

import random
import re
import subprocess
from typing import NamedTuple

import pytest

from profiled_programs import build, profile

DIRECTIVE = re.compile(r"`(#pragma omp target data [^`]*)`")
PRELUDE = """#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
enum { N = 512, STEPS = 6 };
#define ARRAY(x) unsigned *x = malloc(N * sizeof *x); for (int i = 0; i < N; i++) x[i] = i;
#define EACH for (int i = 0; i < N; i++)
unsigned sum(unsigned *x) { unsigned s = 0; EACH s = 3 * s + x[i]; return s; }
"""
READS, WRITES = "EACH seen = 5 * seen + x[i];", "EACH x[i] = 7 * x[i] + step + 1;"
REGIONS = {  # a map type, and what the region does
    "reads": ("to", READS),
    "updates": ("tofrom", WRITES),
    "copies for nothing": ("tofrom", READS),
    "fills": ("from", "EACH x[i] = i + step / 2;"),
    "scribbles": ("to", WRITES),
}


class Statement(NamedTuple):
    what: str
    steps: int  # a bit for each in which it runs

    def code(self, followed):
        """`followed` is the advice, whose updates are added only if it asks for them."""
        fetch, send = (
            f"#pragma omp target update {way}(x[0:N])\n" if f"update {way}`" in followed else ""
            for way in ("from", "to")
        )
        if self.what in REGIONS:
            body = "#pragma omp target map({}: x[0:N]) map(tofrom: seen)\n{}\n"
            body = body.format(*REGIONS[self.what])
        elif self.what == "nested update":
            body = "#pragma omp target data map(alloc: x[0:N])\n{\n"
            body += (
                f"#pragma omp target update to(x[0:N])\n#pragma omp target map(seen)\n{READS}\n}}\n"
            )
        elif self.what == "host reads":
            body = f"{fetch}seen += sum(x);\n"
        else:
            body = f"{fetch}x[step] += 100;\n{send}"
        return f"if ({self.steps} >> step & 1) {{\n{body}}}\n"


def random_loop(chance):
    kinds = [*REGIONS, "nested update", "host reads", "host writes"]
    chosen = chance.choices(kinds, [4, 4, 1, 2, 1, 1, 3, 3], k=chance.randint(2, 4))
    return [Statement(what, chance.choice([63, 63, chance.randrange(64)])) for what in chosen]


def source_of(loops, advice):
    text = PRELUDE
    for index, loop in enumerate(loops):
        followed = advice.get(f"loop{index}", "")
        text += f"void loop{index}(void) {{\nARRAY(x) unsigned seen = 0;\n"
        text += (
            f"{''.join(DIRECTIVE.findall(followed))}\nfor (int step = 0; step < STEPS; step++) {{\n"
        )
        text += "".join(statement.code(followed) for statement in loop)
        text += '}\nprintf("%u %u\\n", seen, sum(x));\n}\n'
    return text + f"int main(void) {{ {' '.join(f'loop{i}();' for i in range(len(loops)))} }}\n"


def compiled(folder, text):
    (folder / "app.c").write_text(text)
    return build(folder / "app", folder / "app.c", "-gline-tables-only")


def test_random_loops_keep_their_results_and_move_fewer_bytes(tmp_path):
    chance = random.Random(1)
    loops = [random_loop(chance) for _ in range(60)]
    before = profile(tmp_path / "before", compiled(tmp_path, source_of(loops, {})))
    advice = {}
    for finding in before["findings"]:
        loop = loops[int(finding["function"].removeprefix("loop"))]
        is_ruled_out = "safe only if" in finding["advice"] and "scribbles" in dict(loop)
        if DIRECTIVE.search(finding["advice"]) and not is_ruled_out:
            advice[finding["function"]] = finding["advice"]
    after = profile(tmp_path / "after", compiled(tmp_path, source_of(loops, advice)))
    assert after.done.stdout.splitlines() == before.done.stdout.splitlines()
    assert len(advice) > len(loops) / 3
    moved = [sum(each["bytes"] for each in found["transfers"]) for found in (before, after)]
    assert moved[1] < moved[0]


CASES = PRELUDE + """
void struct_and_member(void) {
    ARRAY(x) struct { unsigned scale[32], *values; } v = {{1}, x};
    // struct_and_member
    for (int step = 0; step < STEPS; step++)
#pragma omp target map(to: v) map(tofrom: v.values[0:N])
        EACH v.values[i] += v.scale[0];
    printf("%u\\n", sum(x));
}
static void finish(unsigned *other_name) {
#pragma omp target map(tofrom: other_name[0:N])
    EACH other_name[i]++;
}
void downloaded_elsewhere(void) {
    ARRAY(x) unsigned seen = 0;
    // downloaded_elsewhere
    for (int step = 0; step < STEPS; step++) {
#pragma omp target map(to: x[0:N]) map(seen)
        EACH seen += x[i];
        if (step == STEPS - 1) finish(x);
    }
    printf("%u %u\\n", seen, sum(x));
}
void made_on_device(void) {
    ARRAY(x) unsigned seen = 0;
    // made_on_device
    {
#pragma omp target map(from: x[0:N])
        EACH x[i] = 3;
#pragma omp target map(to: x[0:N]) map(seen)
        EACH seen += x[i];
    }
    printf("%u %u\\n", seen, sum(x));
}
void in_parts(void) {
    ARRAY(x)
    for (int step = 0; step < STEPS; step++) {
        const int n = step < 4 ? N / 2 : N;
#pragma omp target map(x[0:n])
        x[0]++;
    }
}
void late_reset(void) {
    ARRAY(x)
#pragma omp target data map(alloc: x[0:N])
    for (int step = 0; step < STEPS; step++) {
#pragma omp target update to(x[0:N])
#pragma omp target
        x[0] += step == 3;
    }
}
void freed_between(void) {
    ARRAY(x)
    for (int step = 0; step < STEPS; step++) {
#pragma omp target enter data map(alloc: x[0:N])
#pragma omp target update to(x[0:N])
#pragma omp target exit data map(delete: x[0:N])
    }
}
void many_buffers(void) {
    ARRAY(x)
    for (int step = 0; step < STEPS; step++)
        omp_target_memcpy(omp_target_alloc(N, 0), x, N, 0, 0, 0, omp_get_initial_device());
}
int main(void) {
    struct_and_member(); downloaded_elsewhere(); made_on_device();
    in_parts(); late_reset(); freed_between(); many_buffers();
}
"""  # fmt: skip


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cases")
    return profile(folder, compiled(folder, CASES))


def directives_for(cases, function):
    found = (each["advice"] for each in cases["findings"] if each["function"] == function)
    return {directive for advice in found for directive in DIRECTIVE.findall(advice)}


def test_the_directive_follows_from_every_use_of_the_array(cases, tmp_path):
    text = CASES
    for function, clauses in {
        "struct_and_member": "map(to: v) map(tofrom: v.values[0:N])",
        "downloaded_elsewhere": "map(tofrom: x[0:N])",
        "made_on_device": "map(from: x[0:N])",
    }.items():
        assert directives_for(cases, function) == {f"#pragma omp target data {clauses}"}
        text = text.replace(f"// {function}", f"#pragma omp target data {clauses}")
    assert subprocess.check_output([compiled(tmp_path, text)], text=True) == cases.done.stdout
    assert "in_parts" in {each["function"] for each in cases["findings"]}
    assert directives_for(cases, "in_parts") == set()


def test_an_upload_is_needless_only_if_its_buffer_still_held_the_bytes(cases):
    uploads = {
        t["function"]: t for t in cases["transfers"] if t["direction"] == "to" and t["section"]
    }
    assert [uploads[name]["overwritten"] for name in ("late_reset", "freed_between")] == [
        True,
        None,
    ]
    (routine,) = (t for t in cases["transfers"] if t["bytes"] == 6 * 512)
    assert (routine["count"], routine["repeated"]["count"]) == (6, 0)
