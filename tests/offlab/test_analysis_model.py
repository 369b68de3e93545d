import json
import math

import pytest

from made_up_records import gpu_ceilings, write
from offlab import program
from offlab.cli import main
from offlab.commands._arguments import count
from offlab.model import formulas
from offlab.records.listing import Cost

WORKED_CASE = (
    "model matmul --size 1024 --element-bytes 1 --cores 1024 --clock 1GHz "
    "--bandwidth 100GB/s --shared-bandwidth 1TB/s"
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
        {"arithmetic": 2.097, "memory": 0.682, "shared memory": 2.147},
    ]
    assert main(WORKED_CASE.split()) == 0
    out = capsys.readouterr().out
    assert "shared memory" in out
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


# For each way to call it: the count that the reference follows, and its flops and bytes in a step.
KNOWN = {
    "crunch": ("all", lambda n: (2 * n**2 + 4 * n + (n + 1) // 2, 8 * n**2 + 80 * n)),
    "saxpy": ("saxpy", lambda n: (2 * n, 12 * n)),
    "particles": ("particles", lambda n: (9 * n, 48 * n)),
    "tiles": ("tiles", lambda n: (0, 4096 * n)),
    "tiles --set rows=16 --set accesses=8": ("tiles", lambda n: (0, 2048 * n)),
    "matmul": ("least", lambda n: (2 * n**3, 24 * n**2)),
    "matmul --type f32": ("least", lambda n: (2 * n**3, 12 * n**2)),
    "matmul --type i8": ("least", lambda n: (2 * n**3, 6 * n**2)),
    "sort": ("least", lambda n: (0, 8 * n)),
    "fractal": ("worst case", lambda n: (3500 * n**2, 4 * n**2)),
    "fractal --set iterations=77": ("worst case", lambda n: (539 * n**2, 4 * n**2)),
    "heat": ("heat", lambda n: (6 * (n - 2) ** 2, 16 * n**2)),
    "nbody": ("nbody", lambda n: (12 * n**2, 72 * n)),
}


@pytest.mark.parametrize(("size", "steps"), [(17, 1), (4096, 5)])
@pytest.mark.parametrize("workload", KNOWN)
def test_the_model_and_the_reference_have_the_known_costs(workload, size, steps, model):
    found = model(f"model {workload} --size {size} --steps {steps}")
    name, law = KNOWN[workload]
    for stated in (found[name], found["variants"][0]):
        assert (stated["flops"], stated["bytes"]) == tuple(steps * each for each in law(size))


@pytest.mark.parametrize("workload", program.find("host").workloads)
def test_every_built_in_workload_has_formulas(workload, model):
    for part in model(f"model {workload}")["parts"]:
        assert {"accesses", "flops", "bytes", "intensity", "limit"} <= part["formulas"].keys()


def test_formulas_follow_the_options(model):
    blocked = model("model matmul --type i8 --tile 48 --steps 3")["blocked, 48 × 48"]["formulas"]
    assert (blocked["accesses"], blocked["bytes"]) == ("N³/24 + N²", "N³/24 + 4N²")
    assert (blocked["shared_bytes"], blocked["limit"]) == ("2N³", "48")


def test_a_cost_that_is_no_polynomial_gets_no_formula():
    def costs_at(n):
        return [Cost("saxpy", flops=n * math.log2(n), bytes=8 * n)]

    found = formulas.fit(program.find("host").workloads["saxpy"], costs_at)["saxpy"]
    assert formulas.formula_text(found["bytes"]) == "8N"
    assert not {"flops", "intensity"} & found.keys()


def test_every_variant_gets_its_bounds(model):
    found = model("model saxpy --size 1000 --bandwidth 12GB/s")
    assert found["variants"][0]["least_seconds"] == {"the machine described": {"memory": 1e-6}}


def test_a_size_need_not_fit_in_memory(model):
    assert model("model saxpy --size 2^40")["saxpy"]["bytes"] == 12 * 2**40


@pytest.mark.parametrize("text", ["7", "1e4", "1.1k", "3K", "64Ki", "2M", "1.5Gi", "2^20", "1Ti"])
def test_a_count_means_what_it_means_to_offbench(text):
    listed = program.find("host").listing("saxpy", {"size": text})
    assert [count(text)] == listed.parameter("size").values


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
        ("saxpy --tile 8", "unknown option '--tile"),
        ("saxpy --set alpha=1,2", "one value"),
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
