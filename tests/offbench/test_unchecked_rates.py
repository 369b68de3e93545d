"""No rate without a real check. Each case is an edit of the example smooth.c."""

import pytest
from driver import ROOT, WRONG

SMOOTH = (ROOT / "docs/example/smooth.c").read_text()
WRONG_FACTOR = ("(1.0 / 3)", "77")
VARIANT_LOOP = "step < p->steps; step++) {\n#pragma"


@pytest.fixture
def edited(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))

    def write(*replacements):
        text = SMOOTH
        for old, new in replacements:
            assert old in text
            text = text.replace(old, new)
        (tmp_path / "edited.c").write_text(text)
        return tmp_path / "edited.c"

    return write


def test_a_workload_without_a_result_is_refused(host, edited):
    assert "OUTPUT" in host.rejects(edited(("F64, OUTPUT", "F64, SCRATCH")), size=99)


@pytest.mark.parametrize(
    ("edits", "array"),
    [
        ([('"in", F64', '"in", I32'), ("const double *in", "const int32_t *in")], "in"),
        ([("return random_unit(p->seed, array, index)", "return 0")], "in"),
        ([("{(in[i - 1] + in[i] + in[i + 1]) / 3, 2 * DBL_EPSILON", "{0, INFINITY")], "out"),
    ],
)
def test_a_check_that_cannot_fail_names_the_array(host, edited, edits, array):
    [record] = host.passes(edited(WRONG_FACTOR, *edits), size=99)
    assert array in record["check"]["warning"].split()


def test_an_audit_does_not_vouch_for_a_second_result(host, edited):
    source = edited(
        ("{ IN, OUT }", "{ IN, FLAG, OUT };\n"
         "static int64_t audit(const Problem *p) { return *(double *)p->array[FLAG] ? 0 : -1; }"),
        ("[OUT] = {", '[FLAG] = {"flag", F64, OUTPUT, 1}, [OUT] = {'),
        ("double *out =", "*(double *)p->array[FLAG] = 0; double *out ="),
        (".expect = expect", ".audit = audit, .tolerance = 1e-15"),
        WRONG_FACTOR,
    )  # fmt: skip
    [record] = host.run(source, size=2e6, status=WRONG)
    assert record["reason"].startswith("out[1] ")


def test_more_steps_do_not_hide_what_one_step_shows(host, edited):
    source = edited(
        ("out[i] = i == 0 ||", "out[i] = i == 0 || i == 54321 && p->seed == 2 ||"),
        ("static const Workload", "static double slow(const Problem *p) { return 1e4 * p->steps; }"
         "static const Workload"),
        (".expect = expect", ".expect = expect, .expect_cost = slow"),
    )  # fmt: skip
    right, wrong = host.run(source, size=1e5, steps=8, seed=[1, 2], status=WRONG)
    assert (right["check"]["method"], right["check"]["steps"]) == ("sampled", 8)
    assert (wrong["reason"].split()[0], wrong["rate"]) == ("out[54321]", None)


@pytest.mark.parametrize("build", ["host", "emulated"])
def test_a_variant_that_ignores_the_steps_gets_no_rate_for_them(request, build, edited):
    source = edited((VARIANT_LOOP, VARIANT_LOOP.replace("p->steps", "1")))
    sweep = {"size": 99, "block": 4, "steps": [1, 50], "data": ["resident", "copy"]}
    records = request.getfixturevalue(build).run(source, **sweep, status=WRONG)
    assert [record["status"] for record in records] == ["pass", "pass", "fail", "pass"]


def test_a_variant_may_clear_its_output_before_its_steps(host, edited):
    clearing = "const int64_t n = p->n; __builtin_memset(out, 0, 8 * n);"
    host.passes(edited(("const int64_t n = p->n;", clearing)), size=[1, 99], steps=3)
