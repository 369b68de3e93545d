"""The comparisons, as data: what we run, against which peer, and the ratio aimed for."""

from dataclasses import dataclass

from offlab.errors import UsageError
from offlab.records.record import CEILINGS


@dataclass(frozen=True)
class Library:
    """A Python peer. `module.function` in this package takes a Problem and gives its forms."""

    name: str
    module: str
    function: str


@dataclass(frozen=True)
class Likwid:
    kernels: tuple[str, ...]  # families, without the instruction set
    name: str = "likwid-bench"


@dataclass(frozen=True)
class Reference:
    name: str = "sequential reference"


@dataclass(frozen=True)
class Agreement:
    """Where the two results are compared, and how far apart they may be."""

    size: int
    tolerance: float = 0.0  # of an element's size plus the array's mean size
    outliers: float = 0.0  # the share of elements that may be further apart


@dataclass(frozen=True)
class Row:
    name: str
    peer: Library | Likwid | Reference
    goal: float
    workload: str = CEILINGS
    size: int = 0
    variant: str = "tuned"
    steps: int = 1
    type: str | None = None
    threads: int = 0  # of the CPU; 0 is all
    part: str | None = None  # a ceiling, a function or a transfer, in place of the whole run
    odd: bool = False  # also run one below the size
    agreement: Agreement | None = None


def torch(function: str, name: str = "PyTorch") -> Library:
    return Library(name, "torch_eager", function)


def compiled(function: str) -> Library:
    return Library("torch.compile", "torch_compiled", function)


def gpu_matmul(kind: str, goal: float, tolerance: float) -> Row:
    # PyTorch's int8 product is slower than the best that cuBLASLt offers, so it has its own name.
    peer = torch("matmul", "torch._int_mm" if kind == "i8" else "cuBLAS")
    check = Agreement(1024, tolerance)
    return Row(f"matmul {kind}", peer, goal, "matmul", 8192, type=kind, odd=True, agreement=check)


TRITON = Library("Triton", "triton_fractal", "fractal")
CUPY = Library("CuPy", "cupy_sort", "sort")
NUMPY = Library("NumPy", "numpy_matmul", "matmul")
STREAMS = Likwid(("load", "copy", "update", "daxpy"))
PEAK = Likwid(("peakflops",))

# fmt: off
GPU_ROWS = (
    Row("crunch", torch("crunch"), 1.0, "crunch", 40960,
        odd=True, agreement=Agreement(2048, 1e-10)),
    Row("function_c", torch("row_sum"), 0.98, "crunch", 40960, part="function_c"),
    Row("saxpy", torch("saxpy"), 0.99, "saxpy", 2**28,
        odd=True, agreement=Agreement(2**20, 1e-6)),
    Row("particles 1 step", compiled("particles"), 1.0, "particles", 2**26,
        odd=True, agreement=Agreement(2**18, 1e-6)),
    Row("particles fused", compiled("particles"), 10, "particles", 2**26, "fused", steps=100,
        odd=True, agreement=Agreement(2**16, 1e-4)),
    Row("heat", compiled("heat"), 2.5, "heat", 16384, steps=100,
        odd=True, agreement=Agreement(1024, 1e-12)),
    Row("nbody", compiled("nbody"), 1.7, "nbody", 131072,
        odd=True, agreement=Agreement(4096, 1e-10)),
    # Another order of roundings moves a few pixels on the boundary of the set.
    Row("fractal", TRITON, 1.3, "fractal", 8192,
        odd=True, agreement=Agreement(1024, outliers=1e-3)),
    gpu_matmul("f64", 0.9, 1e-12),
    gpu_matmul("f32", 0.85, 5e-5),  # TF32 would miss this tolerance
    gpu_matmul("i8", 0.6, 0),
    Row("sort", CUPY, 0.6, "sort", 2**27, odd=True, agreement=Agreement(2**22)),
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
    Row("nbody one core", Reference(), 2.5, "nbody", 8192, threads=1),
    Row("nbody per core", Reference(), 2.5, "nbody", 8192),
    Row("fractal one core", Reference(), 2.5, "fractal", 768, threads=1),
    Row("fractal per core", Reference(), 2.5, "fractal", 768),
    Row("matmul f64", NUMPY, 0.5, "matmul", 3072, type="f64", agreement=Agreement(512, 1e-12)),
)
# fmt: on

SMALL_SIZE = 64


def select(rows: tuple[Row, ...], names: list[str]) -> list[Row]:
    """A name stands for each row that begins with its words: `matmul`, or `matmul-f32`."""

    def matches(row: Row, name: str) -> bool:
        return f"{row.name} ".startswith(f"{name.replace('-', ' ')} ")

    for name in names:
        if not any(matches(row, name) for row in rows):
            known = ", ".join(row.name.replace(" ", "-") for row in rows)
            raise UsageError(f"no row {name!r} on this device; the rows are: {known}")
    return [row for row in rows if not names or any(matches(row, name) for name in names)]
