"""`offbench run my.c`: compiling on first use, the cache, and what the compiler has to say."""

import shutil

import numpy as np
import pytest
from driver import MACHINE, ROOT, USAGE, WRONG, Offbench, built, configuration, execute, script

EXAMPLES = ROOT / "docs/example"
SMOOTH = (EXAMPLES / "smooth.c").read_text()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    here = shutil.copytree(EXAMPLES, tmp_path / "Ada's $work; here")
    monkeypatch.chdir(here)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "a cache"))
    return here


def compiles(offbench, *arguments):
    return "compiling" in offbench("list", *arguments).stderr


@pytest.mark.parametrize("build", ["host", "emulated"])
def test_the_stencil_gives_numpys_laplacian(build, folder):
    box = np.random.default_rng(1).random((11, 4, 7))
    np.save("in.npy", box)
    rolled = sum(np.roll(box, shift, axis) for shift in (-1, 1) for axis in range(3))
    wanted = np.pad((rolled - 6 * box)[1:-1, 1:-1, 1:-1], 1)
    for variant in ("reference", "naive", "tuned"):
        [record] = built(build).passes("stencil.c", variant=variant, load=".", save=".", block=4)
        np.testing.assert_allclose(np.load("out.npy"), wanted, rtol=0, atol=1e-14)
    assert (record["workload"], record["build"]["source"]) == ("stencil", "stencil.c")


def test_two_files_make_one_workload_and_a_header_counts_as_source(host, folder):
    files = "lookup/lookup.c", "lookup/bisect.c"
    host("run", *files, "--size", 999, "--edges", 37, "--save", ".")
    edges, keys = np.load("edges.npy"), np.load("keys.npy")
    assert (np.load("bins.npy") == np.searchsorted(edges, keys, "right")).all()
    assert not compiles(host, *files)
    with (folder / "lookup/lookup.h").open("a") as header:
        header.write("#error edited\n")
    assert "edited" in host("run", *files, status=USAGE).stderr
    shutil.copy(EXAMPLES / "lookup/lookup.h", "lookup")
    assert "lookup_bisect; name every .c file" in host("run", files[0], status=USAGE).stderr


def test_flags_reach_the_compiler_as_text_and_each_set_has_its_own_digest(host, folder):
    (folder / "my.c").write_text(SMOOTH.replace("(1.0 / 3)", "(FACTOR)"))
    [right] = host.passes("my.c", size=9, cflags="'-DFACTOR=1.0 / 3' -DX=$(touch${IFS}made)")
    [wrong] = host.run("my.c", size=9, cflags="-DFACTOR=0.3", status=WRONG)
    assert wrong["build"]["source_flags"] == "-DFACTOR=0.3"
    assert right["build"]["digest"] != wrong["build"]["digest"]
    assert not (folder / "made").exists()
    assert "quote that is not closed" in host.rejects("my.c", cflags="'-DFACTOR=1")


THIRD = "#define THIRD (1.0 / {})\n"


@pytest.mark.parametrize(
    ("flags", "edited", "text"),
    [
        ("-I inc -include é.h", "inc/é.h", THIRD),
        ("-include outer.h", "inc/é.h", THIRD),
        ("@outer.txt", "inner.txt", "-DTHIRD=(1.0/{})"),
    ],
)
def test_an_edit_that_only_the_flags_lead_to_is_compiled(host, folder, flags, edited, text):
    (folder / "inc").mkdir()
    (folder / "my.c").write_text(SMOOTH.replace("(1.0 / 3)", "THIRD"))
    (folder / "outer.h").write_text('#include "inc/é.h"')
    (folder / "outer.txt").write_text("@inner.txt")
    digests = set()
    for divisor, status in ((3, 0), (4, WRONG)):
        (folder / edited).write_text(text.format(divisor))
        [record] = host.run("my.c", size=9, cflags=flags, status=status)
        digests.add(record["build"]["digest"])
    assert len(digests) == 2


def test_a_new_header_that_comes_first_is_compiled(host, folder):
    (folder / "my.c").write_text('#include "third.h"\n' + SMOOTH.replace("(1.0 / 3)", "THIRD"))
    for place, divisor, status in (("lookup", 3, 0), (".", 4, WRONG)):
        (folder / place / "third.h").write_text(THIRD.format(divisor))
        host.run("my.c", size=9, cflags="-I lookup", status=status)


@pytest.mark.parametrize("flags", ["-L. -L lookup -lthird", "-Wl,-L.,-Llookup,-l:libthird.a"])
def test_a_static_library_that_is_new_is_linked(host, folder, flags):
    (folder / "my.c").write_text("double third(void);" + SMOOTH.replace("(1.0 / 3)", "third()"))
    for place, divisor, status in (("lookup", 3, 0), ("lookup", 4, WRONG), (".", 3, 0)):
        (folder / "third.c").write_text(f"double third(void) {{ return 1.0 / {divisor}; }}")
        execute(configuration("host")["COMPILER"], "-fPIC", "-c", "third.c")
        execute("ar", "rc", f"{place}/libthird.a", "third.o")
        host.run("my.c", size=9, cflags=flags, status=status)


def test_a_damaged_library_in_the_cache_is_made_again(host, tmp_path):
    host("compile", "smooth.c")
    [library] = (tmp_path / "a cache").rglob("*.so")
    whole = library.read_bytes()
    for damaged in (whole[:100], whole[:64] + bytes(4096) + whole[4160:]):
        library.write_bytes(damaged)
        host.passes("smooth.c", size=9)


def test_the_cache_serves_a_node_without_the_compiler(host, folder):
    compiler = folder / "cc"
    real = configuration("host")["COMPILER"]
    script(compiler, f'exec {real} "$@"')
    recipe = host.path.with_suffix(".compile").read_text().replace(real, "./cc", 1)
    (folder / "offbench.compile").write_text(recipe)
    (folder / "offbench.compile").chmod(0o755)
    copy = Offbench(shutil.copy(host.path, folder))
    copy("compile", "smooth.c")
    compiler.unlink()
    copy.passes("smooth.c", size=9)
    (folder / "smooth.c").write_text(SMOOTH + "// Edited.")
    copy("run", "smooth.c", status=MACHINE)


def test_a_compilers_error_comes_through_with_its_line(host, folder):
    (folder / "my.c").write_text(SMOOTH.replace("random_unit(p->seed", "random_unit(seed"))
    said = host.rejects("my.c")
    assert "my.c:11:" in said
    assert said.endswith("my.c did not compile\n")


@pytest.mark.parametrize(
    ("name", "complaint"),
    [("my.cpp", "does not compile C++"), ("absent.c", "No such file"),
     ("lookup/lookup.h", "name the workload's .c files"), ("lookup/bisect.c", "REGISTER_WORKLOAD"),
     ("other.so", "was not made by offbench compile")],
)  # fmt: skip
def test_what_is_no_workload_is_refused_in_plain_words(host, folder, name, complaint):
    (folder / "other.so").touch()
    assert complaint in host.rejects(name)


def test_a_library_runs_where_nothing_can_compile_but_only_in_its_own_build(host, emulated, folder):
    host("compile", "smooth.c", "--out", "smooth.so")
    alone = Offbench(shutil.copy(host.path, folder))
    assert "cannot compile" in alone("run", "smooth.c", status=MACHINE).stderr
    alone.passes("smooth.so", size=9)
    assert "another build of offbench" in emulated.rejects("smooth.so")


SLOW_KERNELS = """
#include "workload.h"
double *volatile elsewhere;
#pragma omp declare target(elsewhere)

static double through_a_local(double local) {
    elsewhere = &local;
    return *elsewhere;
}

void shares_a_local(double *a, int n) {
#pragma omp target teams distribute parallel for
    for (int i = 0; i < n; i++)
        a[i] = through_a_local(a[i]);
}

void runs_in_generic_mode(double *a, int n) {
#pragma omp target teams
    {
        __asm__ volatile("" ::: "memory");
        a[0] = (double)clock_ns();
#pragma omp parallel for
        for (int i = 1; i < n; i++)
            a[i] = a[0];
    }
}

void spills(double *a, int n) {
#pragma omp target teams distribute parallel for thread_limit(n) REGISTERS_AT_MOST(64)
    for (int i = 0; i < n; i++) {
        double held[64];
        REGISTER_FOR (int k = 0; k < 64; k++)
            held[k] = a[i + k];
        for (int round = 0; round < n; round++)
            REGISTER_FOR (int k = 0; k < 64; k++)
                held[k] *= held[(k + 1) % 64];
        REGISTER_FOR (int k = 0; k < 64; k++)
            a[i + k] = held[k];
    }
}
"""


def test_remarks_on_slow_gpu_kernels_need_no_gpu_and_a_sound_kernel_gets_none(folder):
    if "--cuda-path" not in configuration("offload")["FLAGS"]:
        pytest.skip("the remarks are clang's, for NVIDIA's cards")
    (folder / "slow.c").write_text(SMOOTH + SLOW_KERNELS)
    for _ in range(2):  # the second time from the cache
        said = built("offload")("compile", "slow.c").stderr
        assert [each for each in ("globalization", "SPMD-mode", "spill") if each not in said] == []
    (folder / "sound.c").write_text(SMOOTH.replace("parallel for", "parallel for simd"))
    said = built("offload")("compile", "sound.c", "lookup/bisect.c", "stencil.c").stderr
    assert len(said.splitlines()) == 1, said


def with_fields(count):
    """smooth.c, with its list of arrays filled up to `count`."""
    more = "".join(f', {{"more_{a}", F64, INPUT, p->n}}' for a in range(count - 2))
    return SMOOTH.replace("OUTPUT, p->n}", "OUTPUT, p->n}" + more)


@pytest.mark.parametrize("build", ["host", "emulated"])
def test_a_workload_has_up_to_32_arrays(build, folder):
    (folder / "wide.c").write_text(with_fields(32))
    built(build).passes("wide.c", size=50, block=4)
    for count in (33, 40):
        (folder / "wide.c").write_text(with_fields(count))
        assert "at most 32 arrays" in built(build).rejects("wide.c")


def test_a_ninth_variant_is_refused_and_not_dropped(host, folder):
    more = "".join(f', {{"v{v}", "", naive}}' for v in range(8))
    (folder / "many.c").write_text(SMOOTH.replace(", naive}", ", naive}" + more))
    assert "too many variants" in host.rejects("many.c")


TOTAL = """#include "workload.h"
static Arrays arrays(const Problem *p) {
    return (Arrays){{{"x", I64, INPUT, p->n}, {"total", I64, ROLE, 1}}};
}
static double fill(const Problem *p, int array, int64_t i) { return (double)i + 1; }
static Cost cost(const Problem *p) { return (Cost){.bytes = 8.0 * p->n * p->steps}; }
static void reference(Problem *p) {
    for (int64_t step = 0; step < p->steps; step++)
        *(int64_t *)p->array[1] ASSIGN p->n * (p->n + 1) / 2;
}
static void reduced(Problem *p) {
    const int64_t *x = p->array[0], n = p->n;
    for (int64_t step = 0; step < p->steps; step++) {
        int64_t sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum) thread_limit(p->block)
        for (int64_t i = FIRST; i < n; i++)
            sum += x[i];
        *(int64_t *)p->array[1] ASSIGN sum;
    }
}
static const Workload total = {.name = "total", .size = {.initial = 100}, .arrays = arrays,
    .fill = fill, .cost = cost, .reference = reference, .variants = {{"reduced", "", reduced}}};
REGISTER_WORKLOAD(total)
"""


@pytest.mark.parametrize(("role", "assign"), [("OUTPUT", "="), ("UPDATED", "+=")])
def test_the_host_may_store_the_result_of_a_reduction(emulated, folder, role, assign):
    (folder / "total.c").write_text(TOTAL)
    point = {"size": 100, "steps": 3, "block": 4, "repeats": 3}
    flags = f"-DROLE={role} -DASSIGN={assign} -DFIRST="
    emulated.passes("total.c", cflags=f"{flags}0", data=["resident", "copy"], **point)
    emulated.passes("total.c", cflags=f"{flags}0", save=".", **point)
    assert np.load("total.npy").item() == (5050 if role == "OUTPUT" else 1 + 3 * 5050)
    emulated.run("total.c", cflags=f"{flags}1", status=WRONG, **point)
