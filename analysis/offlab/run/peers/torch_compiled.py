"""Peers that torch.compile turns into a fused kernel for each step."""

import math
from collections.abc import Callable
from functools import cache, partial

import torch

from offlab.run.peers.problem import Arrays, Form, Forms, Problem
from offlab.run.peers.tensors import Tensor, inputs, on_host, waiter

Kernel = Callable[..., Tensor]

FORCE_PERIOD = 16
GRAVITY = 1e7


@cache
def compiled(kernel: Kernel) -> Kernel:
    fused: Kernel = torch.compile(kernel, dynamic=False, fullgraph=True)
    return fused


def start_compiler(device: str) -> None:
    """Most of a first compilation is spent once. Without autotuning, this leaves the GPU idle."""
    options = {"triton.autotune_pointwise": False}
    torch.compile(lambda x: 2 * x + 1, options=options)(torch.ones(8, device=device))


def prepared(kernel: Kernel, problem: Problem) -> Kernel:
    """An agreement run takes the function as it is, which saves compiling for a second size."""
    return compiled(kernel) if problem.given is None else kernel


def move_arrays(position: Tensor, velocity: Tensor, force: Tensor) -> None:
    velocity.mul_(0.99).add_(force)
    position.add_(velocity)


def move_structures(state: Tensor, force: Tensor) -> None:
    velocity = 0.99 * state[:, 3:] + force
    state.copy_(torch.cat((state[:, :3] + velocity, velocity), dim=1))


def particles(problem: Problem) -> Forms:
    state = inputs(problem)["particles"]

    def form(
        kernel: Kernel, data: list[Tensor], shape: tuple[int, int], gather: Callable[[], Tensor]
    ) -> Form:
        move = prepared(kernel, problem)
        # Tensors, not numbers: a new number would compile the step again.
        forces = [
            state.new_tensor([((t + 7 * c) % FORCE_PERIOD - 7.5) / 64 for c in range(3)])
            .reshape(shape)
            .clone()
            for t in range(FORCE_PERIOD)
        ]

        def run() -> None:
            for t in range(problem.steps):
                move(*data, forces[t % FORCE_PERIOD])

        return Form(run, waiter(problem), lambda: on_host(particles=gather()))

    def arrays() -> Form:
        data = [state[:, :3].t().contiguous(), state[:, 3:].t().contiguous()]
        return form(move_arrays, data, (3, 1), lambda: torch.cat(data).t())

    return {
        "structure of arrays": arrays,
        "array of structures": partial(form, move_structures, [state], (1, 3), lambda: state),
    }


def relax_padded(new: Tensor, old: Tensor) -> None:
    around = old[:-2, 1:-1] + old[2:, 1:-1] + old[1:-1, :-2] + old[1:-1, 2:]
    new.copy_(torch.nn.functional.pad(0.5 * old[1:-1, 1:-1] + 0.125 * around, (1, 1, 1, 1)))


def relax_flat(inner_rows: Tensor, old: Tensor) -> None:
    """Needs no masks. What it leaves in the outer columns, the next step's pins replace."""
    n, cells = old.shape[0], old.view(-1)
    around = cells[: -2 * n] + cells[2 * n :] + cells[n - 1 : -n - 1] + cells[n + 1 : -n + 1]
    inner_rows.copy_(0.5 * cells[n:-n] + 0.125 * around)


def heat_pins(n: int) -> dict[int, float]:
    """The pinned temperatures, by flat index."""
    pins = {i * n: 25.0 for i in range(n)} | {i * n + n - 1: 0.0 for i in range(n)}
    for angle in (k / 100 for k in range(315)):
        row, column = (int(n // 2 + n // 4 * f(angle)) for f in (math.cos, math.sin))
        pins[row * n + column] = 100.0
    return pins


def heat(problem: Problem) -> Forms:
    n, pins = problem.size, heat_pins(problem.size)
    grids = [torch.zeros(n, n, dtype=torch.float64, device=problem.device) for _ in range(2)]
    cells = [grid.view(-1) for grid in grids]
    places = torch.tensor(list(pins), device=problem.device)
    temperatures = grids[0].new_tensor(list(pins.values()))
    last = grids[problem.steps % 2]

    def form(kernel: Kernel, targets: list[Tensor]) -> Form:
        relax = prepared(kernel, problem)

        def run() -> None:
            for t in range(problem.steps):
                cells[t % 2].index_copy_(0, places, temperatures)
                relax(targets[1 - t % 2], grids[t % 2])
            last[:, :: n - 1] = 0

        return Form(run, waiter(problem), lambda: on_host(grid=last), grids[0].zero_)

    return {
        "flat": partial(form, relax_flat, [each[n:-n].detach() for each in cells]),
        "padded": partial(form, relax_padded, grids),
    }


def pull(own_x: Tensor, own_y: Tensor, x: Tensor, y: Tensor, mass: Tensor) -> tuple[Tensor, Tensor]:
    """Compiled, the table of pairs is summed as it is made and never stored."""
    dx, dy = x[None, :] - own_x[:, None], y[None, :] - own_y[:, None]
    squared = dx * dx + dy * dy
    inverse = torch.rsqrt(squared)
    weight = torch.where(squared > 0, mass[None, :] * inverse * inverse * inverse, 0.0)
    return (weight * dx).sum(1), (weight * dy).sum(1)


def nbody(problem: Problem) -> Forms:
    bodies, dt = inputs(problem)["bodies"], problem.options["dt"]

    def form(pieces: int) -> Form:
        columns = [bodies[:, k].contiguous() for k in range(5)]
        x, y, vx, vy, mass = columns
        kernel = prepared(pull, problem)
        parts = list(zip(*(column.chunk(pieces) for column in (x, y, vx, vy)), strict=True))

        def run() -> None:
            for _ in range(problem.steps):
                for own_x, own_y, own_vx, own_vy in parts:
                    ax, ay = kernel(own_x, own_y, x, y, mass)
                    own_vx.add_(ax, alpha=2 * GRAVITY * dt)
                    own_vy.add_(ay, alpha=2 * GRAVITY * dt)
                x.add_(vx, alpha=dt)
                y.add_(vy, alpha=dt)

        def results() -> Arrays:
            return on_host(bodies=torch.stack(columns, dim=1))

        return Form(run, waiter(problem), results)

    # A piece has fewer than 2^31 pairs, which lets the compiler use 32-bit indices.
    return {"all rows at once": partial(form, 1), "rows in 16 pieces": partial(form, 16)}
