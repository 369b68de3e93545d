"""The matrix product by cuBLASLt's algorithms, and by PyTorch's own calls of cuBLAS."""

from collections.abc import Callable
from functools import cache, partial
from itertools import zip_longest

import torch

from offlab.errors import MachineError, warn
from offlab.run.peers.cublaslt import CublasLt, Product
from offlab.run.peers.libraries import cause
from offlab.run.peers.problem import Form, Forms, Problem
from offlab.run.peers.tensors import Tensor, inputs, on_host, waiter

WORKSPACE_BYTES = 2**30
CHECKED_ROWS = 64
LAYOUTS = {"NN": "row-major", "TN": "B column-major", "NT": "A column-major"}
INT8_LAYOUTS = ("TN",)  # only this one reaches the tensor cores

Launch = Callable[[], object]


@cache
def cublaslt(device: str) -> CublasLt | None:
    """By its soname, which gives the copy that PyTorch has loaded."""
    soname = f"libcublasLt.so.{str(torch.version.cuda).partition('.')[0]}"
    return CublasLt(soname) if device == "cuda" else None


class Operands:
    """A and B in each layout, and the one C that all forms write."""

    def __init__(self, problem: Problem) -> None:
        data = inputs(problem)
        a, b = data["A"], data["B"]
        self.problem, self.whole = problem, not a.is_floating_point()
        self.layouts = {
            layout: (stored(a, layout[1]), stored(b, layout[0]))
            for layout in (INT8_LAYOUTS if self.whole else LAYOUTS)
        }
        self.c = torch.empty_like(a, dtype=torch.int32 if self.whole else a.dtype)
        self.workspace = torch.empty(WORKSPACE_BYTES, dtype=torch.uint8, device=a.device)
        self.rows = (torch.arange(CHECKED_ROWS) * (len(a) - 1) // (CHECKED_ROWS - 1)).to(a.device)
        self.expected = a[self.rows].double() @ b.double()

    def check(self) -> None:
        """Rounding gives a tenth of this bound; TF32 gives more than ten times it."""
        bound = 0 if self.whole else 2 * torch.finfo(self.c.dtype).eps * len(self.c) ** 0.5
        error = float((self.c[self.rows].double() - self.expected).norm() / self.expected.norm())
        if not error <= bound:
            raise MachineError(f"its product has a relative error of {error:.2g}")

    def form(self, launch: Launch, peer: str, optional: bool = False) -> Form:
        self.c.zero_()  # it holds the last form's product
        return Form(
            launch, waiter(self.problem), lambda: on_host(C=self.c),
            check=self.check, peer=peer, optional=optional,
        )  # fmt: skip

    def algorithms(self, layout: str) -> list[Launch]:
        (a, b), room = self.layouts[layout], self.workspace
        stream = torch.cuda.current_stream().cuda_stream if a.is_cuda else 0
        product = Product(
            len(a), self.problem.inputs["A"].dtype, layout, a.data_ptr(), b.data_ptr(),
            self.c.data_ptr(), room.data_ptr(), len(room), stream,
        )  # fmt: skip
        try:
            library = cublaslt(self.problem.device)
            return library.algorithms(product) if library else []
        except Exception as error:  # PyTorch's forms may work
            warn(f"cuBLASLt {layout} is left out: {cause(error)}")
            return []


def stored(matrix: Tensor, letter: str) -> Tensor:
    return matrix.t().contiguous().t() if letter == "T" else matrix


def matmul(problem: Problem) -> Forms:
    torch.set_float32_matmul_precision("highest")  # no TF32
    operands = Operands(problem)
    multiply, peer = (torch._int_mm, "torch._int_mm") if operands.whole else (torch.mm, "cuBLAS")
    forms = {
        LAYOUTS[layout]: partial(operands.form, partial(multiply, a, b, out=operands.c), peer)
        for layout, (a, b) in operands.layouts.items()
    }
    # Rank by rank, so that a search which runs out of time has seen the best of each layout.
    offered = map(operands.algorithms, operands.layouts)
    for rank, launches in enumerate(zip_longest(*offered), 1):
        for layout, launch in zip(operands.layouts, launches, strict=True):
            if launch:
                make = partial(operands.form, launch, "cuBLASLt", optional=rank > 1)
                forms[f"layout {layout}, algorithm {rank}"] = make
    return forms
