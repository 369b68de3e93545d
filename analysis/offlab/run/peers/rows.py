"""The comparisons, as data: what we run, against which peer, and the ratio aimed for."""

from dataclasses import dataclass, replace

from offlab.errors import UsageError
from offlab.records import peer_rows
from offlab.records.record import CEILINGS


@dataclass(frozen=True)
class Library:
    """A Python peer. `module.function` in this package takes a Problem and gives its forms."""

    name: str
    module: str
    function: str
    packages: tuple[str, ...] = ("torch",)
    kind: str = peer_rows.LIBRARY


@dataclass(frozen=True)
class Likwid:
    kernels: tuple[str, ...]  # families, without the instruction set
    name: str = "likwid-bench"
    kind: str = peer_rows.LIBRARY


@dataclass(frozen=True)
class Variant:
    """Another of our own."""

    variant: str
    name: str
    kind: str = peer_rows.OWN


@dataclass(frozen=True)
class Agreement:
    """Where the two results are compared, and how far apart they may be."""

    size: int
    tolerance: float = 0.0  # of an element's size plus the array's mean size
    outliers: float = 0.0  # the share of elements that may be further apart


@dataclass(frozen=True)
class Row:
    name: str
    peer: Library | Likwid | Variant
    goal: float
    workload: str = CEILINGS
    size: int = 0
    variant: str = "tuned"
    steps: int = 1
    type: str | None = None
    matrix: str | None = None  # offbench generates it, and saves its arrays for the peer
    threads: int = 0  # of the CPU; 0 is all
    part: str | None = None  # a ceiling, a function or a transfer, in place of the whole run
    repeats: int | None = None  # our timed runs; None leaves that to offbench
    standard: bool = True  # also run the best variant in standard OpenMP
    standard_repeats: int | None = None  # where that is too slow for `repeats`
    odd: bool = False  # also run one below the size
    agreement: Agreement | None = None
    advantage: str | None = None  # where our algorithm is better than the peer's


def torch(function: str) -> Library:
    return Library("PyTorch", "torch_eager", function)


def compiled(function: str) -> Library:
    return Library("torch.compile", "torch_compiled", function, kind=peer_rows.COMPILED)


def gpu_matmul(kind: str, goal: float, repeats: int, tolerance: float) -> Row:
    return Row(
        f"matmul {kind}", CUBLASLT, goal, "matmul", 8192, type=kind, repeats=repeats,
        odd=True, agreement=Agreement(1024, tolerance),
    )  # fmt: skip


def gpu_spmv(matrix: str, goal: float, repeats: int) -> Row:
    return Row(
        f"spmv {matrix.replace('-', ' ')}", CUSPARSE, goal, "spmv", 256, matrix=matrix,
        repeats=repeats, odd=True, agreement=Agreement(64, 1e-12),
    )  # fmt: skip


def smaller(row: Row, goal: float, size: int, repeats: int) -> Row:
    name = f"{peer_rows.SMALL} {row.name} {size if size < 2**16 else f'2^{size.bit_length() - 1}'}"
    return replace(row, name=name, goal=goal, size=size, repeats=repeats, standard=False, odd=False)


def ozaki(row: Row, goal: float, repeats: int) -> Row:
    name = f"{row.name} ozaki"
    return replace(row, name=name, goal=goal, variant="ozaki", repeats=repeats, standard=False)


def tasks(size: int, repeats: int) -> Row:
    return Row(
        f"tasks {size}", TUNED, 0.97, "crunch", size, "tasks", repeats=repeats, standard=False
    )


CUBLASLT = Library("cuBLASLt", "torch_matmul", "matmul")
CUSPARSE = Library("cuSPARSE", "torch_spmv", "spmv")
TRITON = Library("Triton", "triton_fractal", "fractal", ("torch", "triton"), peer_rows.COMPILED)
CUPY = Library("CuPy", "cupy_sort", "sort", ("cupy",))
NUMPY = Library("NumPy", "numpy_matmul", "matmul", ("numpy",))
STREAMS = Likwid(("load", "copy", "update", "daxpy"))
PEAK = Likwid(("peakflops",))
REFERENCE = Variant("reference", "sequential reference")
TUNED = Variant("tuned", "our tuned variant")

# A GPU reaches its power limit after some tens of milliseconds, and offbench, left to itself, may
# stop sooner. So the repeats are as many as last 0.3 s on an H100, up to offbench's limit of 1000.
# Heat has fewer, because its plate is filled and uploaded anew for each.
# fmt: off
MATMUL_F64 = gpu_matmul("f64", 1.0, 15, 1e-12)
MATMUL_F32 = gpu_matmul("f32", 0.97, 15, 5e-5)  # TF32 would miss this tolerance
POWER_LAW = gpu_spmv("power-law", 0.9, 50)
SORT = Row("sort", CUPY, 1.0, "sort", 2**27, repeats=100, standard_repeats=60,
           odd=True, agreement=Agreement(2**22))

GPU_ROWS = (
    Row("crunch", torch("crunch"), 1.0, "crunch", 40960, repeats=70,
        odd=True, agreement=Agreement(2048, 1e-10)),
    Row("function_c", torch("row_sum"), 0.98, "crunch", 40960, part="function_c", repeats=70),
    Row("saxpy", torch("saxpy"), 0.99, "saxpy", 2**28, repeats=280,
        odd=True, agreement=Agreement(2**20, 1e-6)),
    Row("particles 1 step", compiled("particles"), 1.0, "particles", 2**26, repeats=280,
        odd=True, agreement=Agreement(2**18, 1e-6)),
    Row("particles fused", compiled("particles"), 10, "particles", 2**26, "fused", steps=100,
        repeats=190, odd=True, agreement=Agreement(2**16, 1e-4),
        advantage=peer_rows.FUSION),
    Row("heat", compiled("heat"), 2.5, "heat", 16384, steps=96, repeats=7,
        odd=True, agreement=Agreement(1024, 1e-12), advantage=peer_rows.TEMPORAL_BLOCKING),
    Row("nbody", compiled("nbody"), 1.7, "nbody", 131072, repeats=30,
        odd=True, agreement=Agreement(4096, 1e-10), advantage="each pair once, not twice"),
    # Another order of roundings moves a few pixels on the boundary of the set.
    Row("fractal", TRITON, 1.3, "fractal", 8192, repeats=70,
        odd=True, agreement=Agreement(1024, outliers=1e-3), advantage=peer_rows.BATCHES),
    MATMUL_F64,
    MATMUL_F32,
    replace(gpu_matmul("i8", 1.0, 350, 0), standard_repeats=7),
    SORT,
    gpu_spmv("stencil", 1.0, 150),
    POWER_LAW,
    replace(POWER_LAW, name="spmv power law panels", goal=1.9, variant="panels", odd=False),
    ozaki(MATMUL_F64, 1.3, 22),
    ozaki(MATMUL_F32, 2.5, 48),
    *(smaller(row, 0.9, size, repeats) for row in (MATMUL_F64, MATMUL_F32)
      for size, repeats in ((1024, 1000), (2048, 1000), (4096, 120))),
    *(smaller(SORT, 0.85, size, 1000) for size in (2**16, 2**20, 2**24)),
    tasks(10**4, 1000),
    tasks(40960, 70),
    Row("memory", torch("device_copy"), 0.95, size=2**31, part="memory"),
    Row("launch", torch("launch"), 1.0, size=1, part="launch"),
    Row("upload", torch("upload"), 0.9, "saxpy", 2**26, part="upload"),
    Row("download", torch("download"), 0.9, "saxpy", 2**26, part="download"),
)

CPU_ROWS = (
    Row("crunch", Likwid(("load", "sum")), 0.9, "crunch", 16384),
    Row("saxpy", Likwid(("daxpy_sp",)), 0.9, "saxpy", 2**28),
    Row("memory one core", STREAMS, 0.95, part="memory", threads=1),
    Row("memory all cores", STREAMS, 0.95, part="memory"),
    Row("f64 one core", PEAK, 0.95, part="f64", threads=1),
    Row("f64 all cores", PEAK, 0.95, part="f64"),
    Row("nbody one core", REFERENCE, 2.5, "nbody", 8192, threads=1),
    Row("nbody per core", REFERENCE, 2.5, "nbody", 8192),
    Row("fractal one core", REFERENCE, 2.5, "fractal", 768, threads=1),
    Row("fractal per core", REFERENCE, 2.5, "fractal", 768),
    Row("matmul f64", NUMPY, 0.85, "matmul", 3072, type="f64", repeats=5,
        agreement=Agreement(512, 1e-12)),
    tasks(10**4, 40),
)
# fmt: on

SMALL_SIZE = 64


def shrunk(row: Row) -> Row:
    check = row.agreement and replace(row.agreement, size=SMALL_SIZE)
    repeats = row.repeats and 3
    return replace(row, size=SMALL_SIZE, steps=min(row.steps, 5), repeats=repeats, agreement=check)


def select(rows: tuple[Row, ...], names: list[str]) -> list[Row]:
    """A name stands for each row that begins with its words: `matmul`, or `matmul-f32`."""

    def matches(row: Row, name: str) -> bool:
        return f"{row.name} ".startswith(f"{name.replace('-', ' ')} ")

    for name in names:
        if not any(matches(row, name) for row in rows):
            known = ", ".join(row.name.replace(" ", "-") for row in rows)
            raise UsageError(f"no row {name!r} on this device; the rows are: {known}")
    return [row for row in rows if not names or any(matches(row, name) for name in names)]
