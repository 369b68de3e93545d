"""The fractal's loop as a Triton kernel in float64."""

from functools import partial

import torch
import triton
import triton.language as tl

from offlab.run.peers.problem import Form, Forms, Problem
from offlab.run.peers.tensors import on_host, waiter

# Pixels in a block, its warps, and the iterations between its votes on whether all have escaped.
SHAPES = ((64, 1, 1), (64, 1, 10), (128, 1, 20), (256, 4, 20))


@triton.jit  # type: ignore[untyped-decorator]
def escape(  # type: ignore[no-untyped-def]
    counts, reals, imaginaries, n, iterations, pixels: tl.constexpr, batch: tl.constexpr
):
    row = tl.program_id(1)
    columns = tl.program_id(0) * pixels + tl.arange(0, pixels)
    inside = columns < n
    c_real = tl.load(reals + row)
    c_imaginary = tl.load(imaginaries + columns, mask=inside, other=0.0)
    real = tl.zeros([pixels], dtype=tl.float64)
    imaginary = tl.zeros([pixels], dtype=tl.float64)
    count = tl.zeros([pixels], dtype=tl.int32)
    alive = inside.to(tl.int32)
    done = 0
    while (done < iterations) & (tl.max(alive, axis=0) > 0):
        for _ in tl.static_range(batch):
            real_squared = real * real
            imaginary_squared = imaginary * imaginary
            alive = tl.where(real_squared + imaginary_squared < 16.0, alive, 0)
            count += alive
            imaginary = 2.0 * real * imaginary + c_imaginary
            real = real_squared - imaginary_squared + c_real
        done += batch
    tl.store(counts + row * n + columns, tl.minimum(count, iterations), mask=inside)


def fractal(problem: Problem) -> Forms:
    n, options = problem.size, problem.options
    offsets = options["span"] * torch.arange(n, dtype=torch.float64, device=problem.device) / n
    reals, imaginaries = offsets + options["left"], offsets + options["bottom"]
    counts = torch.empty(n, n, dtype=torch.int32, device=problem.device)

    def form(pixels: int, warps: int, batch: int) -> Form:
        kernel = escape[(triton.cdiv(n, pixels), n)]
        arguments = (counts, reals, imaginaries, n, options["iterations"], pixels, batch)
        run = partial(kernel, *arguments, num_warps=warps)
        return Form(run, waiter(problem), lambda: on_host(counts=counts))

    return {
        f"{pixels} pixels, {32 * warps} threads, vote every {batch}": partial(
            form, pixels, warps, batch
        )
        for pixels, warps, batch in SHAPES
    }
