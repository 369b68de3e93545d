"""Saving figures on several cores."""

import gc
import multiprocessing
import os
import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path

from matplotlib.figure import Figure

from offlab.figures import style

Job = tuple[Figure, Path]

BATCH = 16  # figures held at once
MOST_WORKERS = 8
# Workers are started only as far as the whole stays under this much memory.
MOST_BYTES, BYTES_A_WORKER = 1e9, 180e6

_waiting: dict[int, Job] = {}  # forked workers have these without pickling


def affordable_workers() -> int:
    """1 stands for this process alone. Forking is safe only on Linux."""
    if sys.platform != "linux":
        return 1
    used = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    room = int((MOST_BYTES - used) // BYTES_A_WORKER)
    return max(1, min(room, len(os.sched_getaffinity(0)), MOST_WORKERS))


def _save(number: int) -> int:
    style.save(*_waiting.pop(number))
    gc.collect()  # a figure that has been drawn holds its pixels, in a cycle
    return number


def save_all(jobs: list[Job], workers: int) -> None:
    """Empties the list. What the workers leave is saved here, where an error is then met again."""
    _waiting.clear()
    _waiting.update(enumerate(jobs))
    jobs.clear()
    if (workers := min(workers, len(_waiting))) > 1:
        fork = multiprocessing.get_context("fork")
        # Login nodes limit processes, threads and memory.
        with suppress(OSError, RuntimeError), ProcessPoolExecutor(workers, fork) as pool:
            for number in pool.map(_save, list(_waiting)):
                del _waiting[number]
        for child in multiprocessing.active_children():  # of a pool that started only in part
            child.kill()
            child.join()
    for number in list(_waiting):
        _save(number)
