"""What the peers that keep their data in PyTorch tensors share."""

import os
from collections.abc import Callable
from typing import Any

# A pool of compiler processes would start up beside the timed runs, and we compile few kernels.
os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")

import torch

from offlab.run.peers.problem import Arrays, Problem, Uniform, nothing

Tensor = Any  # PyTorch is optional, so its types are not there to check against


def draw(array: Uniform, device: str) -> Tensor:
    tensor = torch.empty(array.shape, dtype=getattr(torch, array.dtype), device=device)
    if not tensor.is_floating_point():
        limits = torch.iinfo(tensor.dtype)
        return tensor.random_(limits.min, limits.max + 1)
    low, high = tensor.new_tensor(array.low), tensor.new_tensor(array.high)
    return tensor.uniform_().mul_(high - low).add_(low)


def inputs(problem: Problem) -> dict[str, Tensor]:
    if problem.given is None:
        return {name: draw(array, problem.device) for name, array in problem.inputs.items()}
    return {name: torch.tensor(a, device=problem.device) for name, a in problem.given.items()}


def on_host(**tensors: Tensor) -> Arrays:
    return {name: tensor.cpu().numpy() for name, tensor in tensors.items()}


def waiter(problem: Problem) -> Callable[[], object]:
    """All work goes to one stream, and waiting for it costs less than for the device."""
    return torch.cuda.current_stream().synchronize if problem.device == "cuda" else nothing
