"""What a peer is given, and what it gives back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Uniform:
    """An input of random numbers. Bounds that are tuples hold one number for each column."""

    shape: tuple[int, ...]
    dtype: str
    low: float | tuple[float, ...] = -1
    high: float | tuple[float, ...] = 1

    def draw(self, random: np.random.Generator) -> NDArray[Any]:
        if self.dtype.startswith("int"):
            limits = np.iinfo(self.dtype)
            whole: NDArray[Any] = random.integers(
                limits.min, limits.max, self.shape, np.dtype(self.dtype), endpoint=True
            )
            return whole
        return random.uniform(self.low, self.high, self.shape).astype(self.dtype, copy=False)


@dataclass(frozen=True)
class Problem:
    size: int
    steps: int = 1
    inputs: Mapping[str, Uniform] = field(default_factory=dict)
    options: Mapping[str, Any] = field(default_factory=dict)  # the values of offbench's
    device: str = "cpu"  # as PyTorch names it
    given: Arrays | None = None  # the inputs of an agreement run; a timed run draws its own
    saved: Path | None = None  # or else it reads those that offbench saved here

    def host_arrays(self) -> Arrays:
        if self.given is not None:
            return self.given
        if self.saved:
            return {path.stem: np.load(path, "r") for path in self.saved.glob("*.npy")}
        random = np.random.default_rng(1)
        return {name: array.draw(random) for name, array in self.inputs.items()}


def nothing() -> None:
    """The wait of a peer that has finished when it returns, or a step that it does not need."""


@dataclass(frozen=True)
class Form:
    """One way for a peer to do the work, with its data in place."""

    run: Callable[[], object]
    wait: Callable[[], object] = nothing
    results: Callable[[], Arrays] = dict  # named as offbench saves them
    reset: Callable[[], object] = nothing  # before each run, outside the clock
    amount: float | None = None  # the bytes that it moves, where they are not ours
    check: Callable[[], object] = nothing  # after the first run; raises if that was wrong
    peer: str | None = None  # the library that does the work, where the forms differ in that
    optional: bool = False  # one of many alike, left out if the search runs out of time


# Forms are made one at a time, so that one's failure does not affect the next.
Forms = Mapping[str, Callable[[], Form]]
