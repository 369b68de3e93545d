"""Saving figures on several cores, while the next ones are put together."""

import multiprocessing
import os
import sys
from collections import deque
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Self

from matplotlib.figure import Figure

from offlab import style

MOST_AT_ONCE = 4  # each adds about 50 MB, and more would wait for their figures anyway


def _spare_cores() -> int:
    """None where a process cannot be forked safely, as on macOS."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1
    return min(cores, MOST_AT_ONCE) if cores > 1 else 0


def _save_or_exit(figure: Figure, stem: Path) -> None:
    try:
        style.save(figure, stem)
    except BaseException:
        sys.exit(1)  # the parent tries again, and so meets the error itself


class FigureSaver:
    """Each figure is saved by a forked child, which has it without pickling.

    All files are whole when the `with` block ends.
    """

    def __init__(self) -> None:
        self.room = _spare_cores()
        self.warm = False
        self.running: deque[tuple[BaseProcess, Figure, Path]] = deque()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        try:
            while self.running and not error:
                self._finish_oldest()
        finally:
            for child, _figure, _stem in self.running:
                child.kill()
                child.join()

    def save(self, figure: Figure, stem: Path) -> None:
        # The first is saved here, so that the children inherit loaded fonts and backends.
        if not (self.warm and self.room and self._start(figure, stem)):
            style.save(figure, stem)
        self.warm = True

    def _start(self, figure: Figure, stem: Path) -> bool:
        if len(self.running) == self.room:
            self._finish_oldest()
        child = multiprocessing.get_context("fork").Process(
            target=_save_or_exit, args=(figure, stem)
        )
        try:
            child.start()
        except OSError:  # login nodes limit processes and memory
            return False
        self.running.append((child, figure, stem))
        return True

    def _finish_oldest(self) -> None:
        child, figure, stem = self.running[0]
        child.join()
        self.running.popleft()
        if child.exitcode:
            style.save(figure, stem)
