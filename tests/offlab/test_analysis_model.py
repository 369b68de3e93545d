import json

import pytest

from made_up_records import gpu_ceilings, write
from offlab import program
from offlab.cli import main
from offlab.explain import formulas

WORKED_CASE = (
    "model matmul --size 1024 --element-bytes 1 --cores 1024 --clock 1GHz "
    "--bandwidth 100GB/s --team-bandwidth 1TB/s"
)


@pytest.fixture
def model(capsys):
    def evaluate(command):
        assert main([*command.split(), "--json"]) == 0
        found = json.loads(capsys.readouterr().out)
        return found | {part["name"]: part for part in found["parts"]}

    return evaluate


def test_the_worked_matmul_case(model, capsys):
    found = model(WORKED_CASE)
    milliseconds = [
        {limit: round(1e3 * seconds, 3) for limit, seconds in times.items()}
        for name in ("naive, no cache", "blocked, 32 × 32")
        for times in found[name]["least_seconds"].values()
    ]
    assert milliseconds == [
        {"arithmetic": 2.097, "memory": 21.485},
        {"arithmetic": 2.097, "memory": 0.682, "team memory": 2.147},
    ]
    assert main(WORKED_CASE.split()) == 0
    out = capsys.readouterr().out
    assert all(f" {time} ms" in out for time in ("2.097", "21.49", "0.682", "2.147"))


def test_crunch_has_each_function_and_both_counts(model):
    found = model("model crunch --size 101")
    counts = {
        p["name"]: (p["flops"], p["accesses"], p["formulas"]["limit"]) for p in found["parts"]
    }
    assert counts["function_a"] == (202, 202, "1/8")
    assert counts["function_b"] == (101, 303, "1/24")
    assert counts["function_c"] == (2 * 101**2, 101**2 + 202, "1/4")
    assert counts["function_d"] == (101 + 51, 303, "1/16")
    assert counts["function_c, every access"] == (2 * 101**2, 4 * 101**2 + 101, "1/16")
    assert found["function_c"]["formulas"]["accesses"] == "N² + 2N"


OPTIONS = {
    "matmul": ["--type f32", "--type i8"],
    "fractal": ["--set iterations=77"],
    "tiles": ["--set rows=16 --set accesses=8"],
}


@pytest.mark.parametrize("point", ["--size 17", "--size 4096 --steps 5"])
@pytest.mark.parametrize(
    ("workload", "options"),
    [(name, each) for name in formulas.MODELS for each in ["", *OPTIONS.get(name, [])]],
)
def test_formulas_agree_with_what_the_program_declares(workload, options, point, model):
    found = model(f"model {workload} {point} {options}")
    reference = next(each for each in found["variants"] if each["name"] == "reference")
    build, defaults = formulas.MODELS[workload]
    stated = found[build(defaults).declared]
    assert (stated["flops"], stated["bytes"]) == (
        reference["flops"],
        reference["bytes"],
    )


def test_every_built_in_workload_has_formulas():
    assert set(formulas.MODELS) == set(program.find("host").workloads)


def test_a_workload_without_formulas_gets_the_programs_numbers(model, monkeypatch):
    monkeypatch.delitem(formulas.MODELS, "saxpy")
    found = model("model saxpy --size 1000 --bandwidth 12GB/s")
    assert found["parts"] == []
    assert found["variants"][0]["least_seconds"] == {"the machine described": {"memory": 1e-6}}


def test_formulas_need_no_program(model, monkeypatch):
    monkeypatch.setattr(program, "locate", lambda _: None)
    assert model("model saxpy --size 2^40")["saxpy"]["bytes"] == 12 * 2**40


def test_measured_ceilings_can_stand_for_the_machine(model, tmp_path):
    path = write(tmp_path / "ceilings.jsonl", gpu_ceilings())
    least = model(f"model matmul --size 1000 --ceilings {path}")["least"]["least_seconds"]
    assert least == {"Test GPU": {"arithmetic": 2e9 / 60e12, "memory": 24e6 / 3e12}}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("saxpy --size 0", "whole number"),
        ("saxpy --size 1.5", "whole number"),
        ("saxpy --bandwidth 100", "2.5GB/s"),
        ("saxpy --bandwidth nan", "not a rate"),
        ("saxpy --cores 4", "--clock"),
        ("saxpy --cores 4 --clock 1GHz --peak 1T", "not both"),
        ("saxpy --set alpha", "NAME=VALUE"),
        ("saxpy --tile 8", "no option 'tile'"),
        ("saxby", "saxpy"),
    ],
)
def test_bad_input_names_the_cause(arguments, cause, capsys):
    try:
        status = main(["model", *arguments.split()])
    except SystemExit as stop:
        status = stop.code
    assert status == 2
    assert cause in capsys.readouterr().err


def test_a_variant_that_fuses_steps_gets_its_own_lower_bound(model):
    found = model("model particles --size 1000 --steps 10 --bandwidth 48GB/s")
    fused = next(each for each in found["variants"] if each["name"] == "fused")
    bounds = [
        each["least_seconds"]["the machine described"] for each in (found["particles"], fused)
    ]
    assert bounds == [{"memory": 1e-5}, {"memory": 1e-6}]
