"""Peers that are a few calls of PyTorch's own kernels."""

from collections.abc import Callable
from functools import partial

import torch

from offlab.run.peers.problem import Form, Forms, Problem
from offlab.run.peers.tensors import Tensor, inputs, on_host, waiter


def row_sums(matrix: Tensor) -> dict[str, Callable[[], Tensor]]:
    ones = matrix.new_ones(matrix.shape[1])
    return {"sum": lambda: matrix.sum(1), "mv": lambda: torch.mv(matrix, ones)}


def row_sum(problem: Problem) -> Forms:
    ways = row_sums(inputs(problem)["A"])
    return {name: partial(Form, way, waiter(problem)) for name, way in ways.items()}


def crunch(problem: Problem) -> Forms:
    data = inputs(problem)
    u, v, one = data["u"], data["v"], data["u"].new_ones(())
    even = torch.arange(problem.size, device=problem.device) % 2 == 0
    outputs: dict[str, Tensor] = {}

    def run(sum_rows: Callable[[], Tensor]) -> None:
        y = sum_rows()  # first, so that the other launches are made while it runs
        s, x = torch.dot(u, v), u + v
        y.mul_(x)
        outputs.update(s=s.reshape(1), x=x, y=y, z=torch.addcmul(y, torch.where(even, s, one), x))

    return {
        name: partial(Form, partial(run, way), waiter(problem), lambda: on_host(**outputs))
        for name, way in row_sums(data["A"]).items()
    }


def saxpy(problem: Problem) -> Forms:
    data = inputs(problem)
    x, y, alpha = data["x"], data["y"], float(problem.options["alpha"])
    form = Form(lambda: y.add_(x, alpha=alpha), waiter(problem), lambda: on_host(y=y))
    return {"add_": lambda: form}


def device_copy(problem: Problem) -> Forms:
    source = torch.rand(problem.size // 4, device=problem.device)
    target = torch.empty_like(source)
    form = Form(lambda: target.copy_(source), waiter(problem), amount=2 * source.nbytes)
    return {"copy_": lambda: form}


def launch(problem: Problem) -> Forms:
    cell = torch.zeros(1, device=problem.device)
    kernels = {"neg_": cell.neg_, "fill_": partial(cell.fill_, 1.0)}
    return {name: partial(Form, run, waiter(problem)) for name, run in kernels.items()}


def transfer(problem: Problem, to_device: bool) -> Forms:
    device = torch.rand(problem.size, device=problem.device)
    host = torch.empty(problem.size, pin_memory=problem.device == "cuda").copy_(device)
    target, source = (device, host) if to_device else (host, device)
    run = partial(target.copy_, source, non_blocking=True)
    return {"pinned copy_": partial(Form, run, waiter(problem), amount=host.nbytes)}


upload = partial(transfer, to_device=True)
download = partial(transfer, to_device=False)
