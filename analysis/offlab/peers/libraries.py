"""Loading, timing and releasing the Python peers."""

import gc
import importlib
import sys
import time
from collections.abc import Callable

from offlab.errors import warn
from offlab.peers.problem import Arrays, Form, Forms, Problem
from offlab.peers.rows import Library

WARMUP_SECONDS = 0.02
FEWEST_SAMPLES, MOST_SAMPLES = 3, 50


class MissingPeerError(Exception):
    """Peers are optional: a row without its peer is reported and passed over."""


def cause(error: Exception) -> str:
    return f"{type(error).__name__}: {str(error).strip()[:1500]}"


def load(library: Library) -> Callable[[Problem], Forms]:
    try:
        module = importlib.import_module(f"{__package__}.{library.module}")
    except ModuleNotFoundError as error:
        raise MissingPeerError(f"the Python package {error.name} is not installed") from None
    forms: Callable[[Problem], Forms] = getattr(module, library.function)
    return forms


def run_once(form: Form) -> float:
    run, wait = form.run, form.wait
    form.reset()
    wait()
    start = time.perf_counter()
    run()
    wait()
    return time.perf_counter() - start


def sample(form: Form, budget: float) -> list[float]:
    run_once(form)  # compiles
    start = time.perf_counter()
    while time.perf_counter() - start < min(WARMUP_SECONDS, budget):
        run_once(form)
    samples: list[float] = []
    start = time.perf_counter()
    while len(samples) < FEWEST_SAMPLES or (
        len(samples) < MOST_SAMPLES and time.perf_counter() - start < budget
    ):
        samples.append(run_once(form))
    return samples


def time_forms(forms: Forms, amount: float, budget: float) -> dict[str, list[float]]:
    """The samples of each form that works, as seconds for our `amount` of work."""
    timed = {}
    for name, make in forms.items():
        try:
            form = make()
            scale = amount / form.amount if form.amount else 1
            timed[name] = [seconds * scale for seconds in sample(form, budget)]
        except Exception as error:  # a library may raise anything, and the next form may work
            warn(f"the peer's form {name!r} failed: {cause(error)}")
    return timed


def results_of(form: Form) -> Arrays:
    run_once(form)
    return form.results()


def release_memory() -> None:
    """The libraries keep freed device memory in pools, where offbench cannot use it."""
    gc.collect()
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        torch.cuda.empty_cache()
    if cupy := sys.modules.get("cupy"):
        cupy.get_default_memory_pool().free_all_blocks()
