"""The sparse product by cuSPARSE, on the very arrays that offbench saved. PyTorch holds them."""

import warnings
from functools import partial
from pathlib import Path

import torch

from offlab.errors import MachineError
from offlab.run.peers.cusparse import ALGORITHMS, CuSparse, Product
from offlab.run.peers.problem import Form, Forms, Problem
from offlab.run.peers.tensors import Tensor, on_host, waiter

TOLERANCE = 1e-13  # in norm


def loaded_cusparse() -> str:
    """The copy that PyTorch has loaded. Its soname does not follow CUDA's version."""
    for line in Path("/proc/self/maps").read_text().splitlines():
        if "/libcusparse.so" in line:
            return line[line.index("/") :]
    raise MachineError("this PyTorch has no cuSPARSE")


class Operands:
    def __init__(self, problem: Problem) -> None:
        with warnings.catch_warnings(action="ignore"):  # that a mapped file cannot be written
            held = {k: torch.from_numpy(a).cuda() for k, a in problem.host_arrays().items()}
        self.problem, self.ours = problem, held["y"]
        self.y = torch.empty_like(self.ours)
        self.kept = [held["row_starts"].int(), held["columns"], held["values"], held["x"], self.y]
        shape = len(self.y), len(held["x"])
        self.product = Product(shape, len(held["values"]), *(a.data_ptr() for a in self.kept))
        self.library = CuSparse(loaded_cusparse(), torch.cuda.current_stream().cuda_stream)

    def allocate(self, size: int) -> int:
        workspace: Tensor = torch.empty(max(size, 1), dtype=torch.uint8, device="cuda")
        self.kept.append(workspace)
        return int(workspace.data_ptr())

    def check(self) -> None:
        error = float((self.y - self.ours).norm() / self.ours.norm())
        if not error <= TOLERANCE:
            raise MachineError(f"its product differs from ours by {error:.2g} in norm")

    def form(self, algorithm: str, preprocess: bool) -> Form:
        self.y.zero_()  # it holds the last form's product
        launch = self.library.launch(self.product, algorithm, preprocess, self.allocate)
        return Form(launch, waiter(self.problem), lambda: on_host(y=self.y), check=self.check)


def spmv(problem: Problem) -> Forms:
    operands = Operands(problem)
    return {
        f"{algorithm}{suffix}": partial(operands.form, algorithm, preprocess)
        for algorithm in ALGORITHMS
        for preprocess, suffix in ((True, ", preprocessed"), (False, ""))
    }
