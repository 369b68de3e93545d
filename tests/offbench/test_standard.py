"""A variant whose record says `standard` launches only kernels with no PTX and no `ompx`.

The emulated device tells which kernels a variant launches. Their source is compiled for an NVIDIA
card without the OpenMP runtime, so any assembly or intrinsic in the result is the kernel's own.
"""

import re
from functools import cache

import pytest
from driver import NARROW_TEAMS, ROOT, catalogue, configuration, execute, parse_records, usable

BEYOND_OPENMP = re.compile(r"\basm\b|@llvm\.nvvm\.|ompx_|@llvm_omp_")
FLAGS = [
    *("-O1", "-fopenmp", "--offload-arch=sm_90", "--offload-device-only", "-nogpulib", "-w"),
    *("-DOFFBENCH_ROLLED_LOOPS", "-D_GNU_SOURCE", "-fno-math-errno", "-o", "-"),
    *(f"-I{ROOT / name}" for name in ("src/include", "offload", "offload/primitives")),
]
KERNEL = r"__omp_offloading_[0-9a-f]+_[0-9a-f]+_(\w+_l\d+)"  # its function and its line

# Beside the defaults: the options that lead to other kernels.
OPTIONS = {
    "crunch": ["--panel-rows", "0,7"],
    "heat": ["--steps", "1,2"],
    "matmul": ["--type", "f64,f32,i8"],
    "spmv": ["--matrix", "power-law", "--size", "9"],
}


def compiled(source, *flags):
    done = execute(configuration("emulated")["COMPILER"], *FLAGS, *flags, source)
    assert done.returncode == 0, done.stderr
    return done.stdout


def with_callees(name, bodies):
    reached, waiting = set(), {name}
    while waiting:
        reached |= waiting
        named = {each for one in waiting for each in re.findall(r"@([\w.]+)", bodies[one])}
        waiting = (named & bodies.keys()) - reached
    return "".join(bodies[each] for each in reached)


def directives_by_line(source):
    """The `target` directives, with their macros expanded."""
    found, line = {}, 0
    for text in compiled(source, "-E").splitlines():
        marker = re.match(r'# (\d+) "', text)
        line = int(marker[1]) - 1 if marker else line + 1
        if text.startswith("#pragma omp target"):
            found[line] = found.get(line, "") + text
    return found


@cache
def kernels_of(workload):
    """The directive and the code of each kernel."""
    folder = ROOT / "src/workloads" / workload
    kernels = {}
    for source in folder.glob("*.c") if folder.is_dir() else [folder.with_suffix(".c")]:
        code = compiled(source, "-S", "-emit-llvm")
        bodies = dict(re.findall(r"^define [^@]*@([\w.]+)(.*?)^}", code, re.MULTILINE | re.DOTALL))
        entries = [found for name in bodies if (found := re.fullmatch(KERNEL, name))]
        directives = directives_by_line(source) if entries else {}
        for entry in entries:
            directive = directives[int(entry[1].rpartition("_l")[2])]
            text = directive + with_callees(entry[0], bodies)
            kernels[entry[1]] = kernels.get(entry[1], "") + text
    return kernels


def beyond_openmp(workload, variant):
    """What the variant's kernels use. Narrow teams are quick, and launch the same kernels."""
    options = ["--variant", variant, "--repeats", 1, "--json", *OPTIONS.get(workload, [])]
    done = usable("emulated")(
        "run", workload, *options, env=NARROW_TEAMS | {"LIBOMPTARGET_INFO": 16}
    )
    assert parse_records(done.stdout)
    launched = set(re.findall(f"Launching kernel {KERNEL}", done.stderr))
    own = launched & kernels_of(workload).keys()
    assert own, "the emulated build is older than the source"
    return {use for name in own for use in BEYOND_OPENMP.findall(kernels_of(workload)[name])}


@pytest.mark.parametrize("workload", catalogue())
def test_standard_variants_use_nothing_beyond_openmp(workload):
    for variant in catalogue()[workload]["variants"][1:]:  # the reference has no kernel
        if variant["standard"]:
            assert beyond_openmp(workload, variant["name"]) == set(), variant["name"]


def test_assembly_and_ompx_are_found_where_they_are():
    assert "asm" in beyond_openmp("nbody", "tuned")
    assert "ompx_" in beyond_openmp("sort", "tuned")


@pytest.mark.parametrize(
    ("workload", "variant", "options"),
    [
        ("crunch", "tuned", {"size": 67}),
        ("particles", "fused", {"size": 1031, "steps": 35}),
        ("spmv", "tuned", {"size": 9, "matrix": "power-law"}),
        ("spmv", "panels", {"size": 9, "matrix": "power-law"}),
        ("nbody", "fused", {"size": 67, "steps": 2}),
        ("nbody", "symmetric", {"size": 263}),
        ("sort", "counting", {"size": 259}),
        ("sort", "radix", {"size": 1259}),
    ],
)
@pytest.mark.parametrize("width", [1, 5, 33])
def test_they_are_right_at_any_width_that_is_granted(emulated, workload, variant, options, width):
    env = {"KMP_TEAMS_THREAD_LIMIT": 2 * width}  # shared by two teams
    for record in emulated.passes(workload, variant=variant, env=env, budget=0, **options):
        assert record["team"]["threads"] <= 2 * width
