"""Whether offbench and a peer compute the same result from the same inputs."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from offlab.program import Program
from offlab.run.peers.ours import problem_of, run_arguments, verified
from offlab.run.peers.problem import Arrays
from offlab.run.peers.rows import Agreement, Row


@dataclass(frozen=True)
class Saved:
    inputs: Arrays
    results: Arrays


def save_run(program: Program, row: Row, folder: Path, *source: object) -> None:
    once = ("--variant", row.variant, "--repeats", 1, "--save", folder)
    verified(program.call(*run_arguments(row), *source, *once)[0])


def our_results(program: Program, row: Row, size: int) -> Saved:
    inputs = problem_of(program, row, size).host_arrays()
    with tempfile.TemporaryDirectory(prefix="offlab-peers-") as folder:
        given, saved = Path(folder, "given"), Path(folder, "saved")
        given.mkdir()
        for name, array in inputs.items():
            np.save(given / f"{name}.npy", array)
        source = ("--load", given) if inputs else ("--size", size)
        save_run(program, row, saved, *source)
        results = {path.stem: np.load(path) for path in saved.glob("*.npy")}
        return Saved(results if row.matrix else inputs, results)


def share_apart(ours: NDArray[Any], theirs: NDArray[Any], tolerance: float) -> float:
    """The share of the elements that differ by more than the tolerance; a NaN differs."""
    if ours.shape != theirs.shape or ours.dtype != theirs.dtype:
        return 1.0
    wide = ours.astype(np.float64)
    bound = tolerance * (np.abs(wide) + np.abs(wide).mean())
    return float(np.mean(~(np.abs(wide - theirs) <= bound)))


def difference(ours: Arrays, theirs: Arrays, allowed: Agreement) -> str | None:
    """What differs, or None where the results agree."""
    if not theirs:
        return "the peer gave no result"
    for name, array in theirs.items():
        share = share_apart(ours[name], array, allowed.tolerance)
        if share > allowed.outliers:
            return f"{share:.3%} of {name} differs by more than {allowed.tolerance:g}"
    return None
