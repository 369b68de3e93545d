"""Saving figures on several cores."""

import gc
import multiprocessing
import os
import resource
import sys
from multiprocessing.process import BaseProcess
from pathlib import Path

from matplotlib.figure import Figure

from offlab import style

Job = tuple[Figure, Path]

BATCH = 16  # figures held at once
MOST_WORKERS = 8
# Children are started only as far as the whole stays under this much memory.
MOST_BYTES, BYTES_A_CHILD = 1e9, 180e6


def affordable_workers() -> int:
    """This process included. Forking is safe only on Linux."""
    if sys.platform != "linux":
        return 1
    used = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    children = max(0, int((MOST_BYTES - used) // BYTES_A_CHILD))
    return min(1 + children, len(os.sched_getaffinity(0)), MOST_WORKERS)


def _save(jobs: list[Job]) -> None:
    """Empties the list as it goes, since a figure that has been drawn holds its pixels."""
    while jobs:
        style.save(*jobs.pop())
        gc.collect()


def _save_or_exit(jobs: list[Job]) -> None:
    try:
        _save(jobs)
    except BaseException:
        sys.exit(1)  # the parent tries again, and so meets the error itself


def _fork(jobs: list[Job]) -> BaseProcess | None:
    child = multiprocessing.get_context("fork").Process(target=_save_or_exit, args=(jobs,))
    try:
        child.start()
    except OSError:  # login nodes limit processes and memory
        return None
    return child


def save_all(jobs: list[Job], workers: int) -> None:
    """Empties the list. Forked children have the figures without pickling.

    The caller waits, because each record that it touched meanwhile would be copied for it.
    """
    own, *shares = (jobs[first::workers] for first in range(max(1, min(workers, len(jobs)))))
    jobs.clear()
    children: list[BaseProcess | None] = []
    try:
        children.extend(map(_fork, shares))
        _save(own)
        for child, share in zip(children, shares, strict=True):
            if child:
                child.join()
            if not child or child.exitcode:
                _save(share)
    finally:
        for child in filter(None, children):
            child.kill()
            child.join()
