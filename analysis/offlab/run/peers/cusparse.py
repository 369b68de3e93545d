"""cuSPARSE's SpMV through ctypes, on compressed rows with 32-bit indices, its fastest form."""

import ctypes
from collections.abc import Callable
from ctypes import byref, c_double, c_int, c_int64, c_size_t, c_void_p
from dataclasses import dataclass
from functools import partial
from typing import Any

from offlab.run.peers.cublaslt import R_64F, require_success

# From cusparse.h.
INDEX_32I, INDEX_BASE_ZERO, NON_TRANSPOSE = 2, 0, 0
ALGORITHMS = {"CSR_ALG1": 2, "CSR_ALG2": 3}


@dataclass(frozen=True)
class Product:
    """With the addresses of its arrays on the device, which the caller keeps alive."""

    shape: tuple[int, int]
    entries: int
    row_starts: int
    columns: int
    values: int
    x: int
    y: int


class CuSparse:
    """Its descriptors are a few bytes each, and last as long as the process."""

    def __init__(self, path: str, stream: int) -> None:
        self.library = ctypes.CDLL(path)
        self.handle = self.create("")
        self.function("SetStream")(self.handle, c_void_p(stream))

    def function(self, name: str) -> Any:
        function: Any = self.library[f"cusparse{name}"]
        function.errcheck = require_success
        return function

    def create(self, kind: str, *arguments: object) -> c_void_p:
        made = c_void_p()
        self.function(f"Create{kind}")(byref(made), *arguments)
        return made

    def launch(
        self, product: Product, algorithm: str, preprocess: bool, allocate: Callable[[int], int]
    ) -> Callable[[], object]:
        """Each has a descriptor of its own, since preprocessing ties that to a workspace."""
        real, index = c_int(R_64F), c_int(INDEX_32I)
        rows, columns = map(c_int64, product.shape)
        arrays = map(c_void_p, (product.row_starts, product.columns, product.values))
        matrix = self.create(
            "Csr", rows, columns, c_int64(product.entries), *arrays,
            index, index, c_int(INDEX_BASE_ZERO), real,
        )  # fmt: skip
        x = self.create("DnVec", columns, c_void_p(product.x), real)
        y = self.create("DnVec", rows, c_void_p(product.y), real)
        arguments = (
            self.handle, c_int(NON_TRANSPOSE), byref(c_double(1)), matrix, x, byref(c_double(0)), y,
            real, c_int(ALGORITHMS[algorithm]),
        )  # fmt: skip
        needed = c_size_t()
        self.function("SpMV_bufferSize")(*arguments, byref(needed))
        workspace = c_void_p(allocate(needed.value))
        if preprocess:
            self.function("SpMV_preprocess")(*arguments, workspace)
        return partial(self.function("SpMV"), *arguments, workspace)
