"""cuBLASLt through ctypes: every algorithm that its heuristics offer for one square product.

cuBLAS reads matrices by columns, so it is given C = A B as Cᵀ = Bᵀ Aᵀ. A layout has its names for
the two operands, in that order: N for one that is stored by rows, T for one stored by columns.
"""

import ctypes
from collections.abc import Callable
from ctypes import byref, c_int, c_int32, c_int64, c_size_t, c_uint64, c_void_p
from dataclasses import dataclass
from functools import partial
from typing import Any

from offlab.errors import MachineError

MOST_ALGORITHMS = 64

# From cublasLt.h, cublas_api.h and library_types.h.
DESC_TRANSA, DESC_TRANSB, PREF_MAX_WORKSPACE_BYTES = 3, 4, 1
OPERATIONS = {"N": 0, "T": 1}
R_32F, R_64F, R_8I, R_32I = 0, 1, 3, 10
COMPUTE_32F, COMPUTE_64F, COMPUTE_32I = 68, 70, 72  # COMPUTE_32F does not allow TF32


@dataclass(frozen=True)
class Precision:
    operand: int
    total: int
    compute: int
    scalar: Callable[[int], Any]  # the C type of alpha and beta


PRECISIONS = {
    "float64": Precision(R_64F, R_64F, COMPUTE_64F, ctypes.c_double),
    "float32": Precision(R_32F, R_32F, COMPUTE_32F, ctypes.c_float),
    "int8": Precision(R_8I, R_32I, COMPUTE_32I, c_int32),
}


class HeuristicResult(ctypes.Structure):
    _fields_ = (
        ("algorithm", c_uint64 * 8),
        ("workspace_bytes", c_size_t),
        ("state", c_int),
        ("waves", ctypes.c_float),
        ("reserved", c_int * 4),
    )


@dataclass(frozen=True)
class Product:
    """With the addresses of its arrays on the device, which the caller keeps alive."""

    n: int
    dtype: str  # of A and B
    layout: str
    a: int
    b: int
    c: int
    workspace: int
    workspace_bytes: int
    stream: int = 0


def require_success(status: int, function: Any, _: object) -> int:
    if status:
        raise MachineError(f"{function.__name__} gave status {status}")
    return status


class CublasLt:
    """Its descriptors are a few bytes each, and last as long as the process."""

    def __init__(self, path: str) -> None:
        self.library = ctypes.CDLL(path)
        self.handle = self.create("")

    def function(self, name: str) -> Any:
        """Without argtypes, whose conversions would be timed: arguments carry their own C types."""
        function: Any = self.library[f"cublasLt{name}"]
        function.errcheck = require_success
        return function

    def create(self, kind: str, *arguments: object) -> c_void_p:
        made = c_void_p()
        self.function(f"{kind}Create")(byref(made), *arguments)
        return made

    def set(self, kind: str, owner: c_void_p, attribute: int, value: c_int32 | c_uint64) -> None:
        size = c_size_t(ctypes.sizeof(value))
        self.function(f"{kind}SetAttribute")(owner, c_int(attribute), byref(value), size)

    def algorithms(self, product: Product) -> list[Callable[[], object]]:
        """A launch for each, with its arguments built; first the one expected to be fastest."""
        precision, n = PRECISIONS[product.dtype], product.n
        operation = self.create("MatmulDesc", c_int(precision.compute), c_int(precision.total))
        for attribute, letter in zip((DESC_TRANSA, DESC_TRANSB), product.layout, strict=True):
            self.set("MatmulDesc", operation, attribute, c_int32(OPERATIONS[letter]))
        operand, total = (
            self.create("MatrixLayout", c_int(kind), c_uint64(n), c_uint64(n), c_int64(n))
            for kind in (precision.operand, precision.total)
        )
        preference, room = self.create("MatmulPreference"), product.workspace_bytes
        self.set("MatmulPreference", preference, PREF_MAX_WORKSPACE_BYTES, c_uint64(room))
        results, count = (HeuristicResult * MOST_ALGORITHMS)(), c_int()
        self.function("MatmulAlgoGetHeuristic")(
            self.handle, operation, operand, operand, total, total, preference,
            c_int(MOST_ALGORITHMS), results, byref(count),
        )  # fmt: skip
        a, b, c = (c_void_p(address) for address in (product.a, product.b, product.c))
        one, zero = byref(precision.scalar(1)), byref(precision.scalar(0))
        first = (self.handle, operation, one, b, operand, a, operand, zero, c, total, c, total)
        last = (c_void_p(product.workspace), c_size_t(room), c_void_p(product.stream))
        return [
            partial(self.function("Matmul"), *first, byref(result.algorithm), *last)
            for result in results[: count.value]
            if result.state == 0
        ]
