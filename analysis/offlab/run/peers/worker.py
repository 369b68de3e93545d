"""The process in which the Python peers run.

A library may crash, or leave its CUDA context unusable. That costs one row, and the next starts a
new process. The parent never loads the libraries, so it can be forked.
"""

import multiprocessing
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from offlab.errors import MachineError
from offlab.run.peers import libraries
from offlab.run.peers.problem import Arrays, Problem
from offlab.run.peers.rows import Library
from offlab.run.peers.timing import FormSearch, Outcome, results_of

T = TypeVar("T")


def preload(chosen: list[Library]) -> None:
    for library in chosen:
        with suppress(Exception):  # its row reports it
            libraries.load(library)


def start_compiler(device: str) -> None:
    with suppress(Exception):  # likewise
        from offlab.run.peers import torch_compiled

        torch_compiled.start_compiler(device)


def time_library(
    library: Library, problem: Problem, amount: float, total_seconds: float
) -> Outcome:
    return FormSearch(amount, total_seconds).outcome(libraries.load(library)(problem))


def library_results(library: Library, problem: Problem, form: str) -> Arrays:
    """By that form or, as another size may offer other algorithms, one with the same layout."""
    forms = libraries.load(library)(problem)
    nearest = max(forms, key=lambda name: (name == form, name.startswith(form.partition(",")[0])))
    return results_of(forms[nearest]())


def _run_job(job: Callable[[], T]) -> T:
    try:
        result = job()
        libraries.release_memory()
    except Exception as error:  # the parent could not unpickle a library's own
        raise MachineError(libraries.cause(error)) from None
    return result


def _end_with_parent() -> None:
    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


class Worker:
    def __init__(self) -> None:
        self.pool: ProcessPoolExecutor | None = None
        self.last: Future[Any] | None = None

    def begin(self, job: Callable[..., T], *arguments: object) -> Future[T]:
        """Jobs are done in order."""
        if not self.pool:
            self.pool = ProcessPoolExecutor(
                1, multiprocessing.get_context("fork"), _end_with_parent
            )
        future = self.pool.submit(_run_job, partial(job, *arguments))
        self.last = future
        return future

    def call(self, job: Callable[..., T], *arguments: object) -> T:
        if self.last and self.last.exception():
            self.close()
        try:
            return self.begin(job, *arguments).result()
        except (BrokenProcessPool, MachineError) as error:
            self.close()
            crashed = isinstance(error, BrokenProcessPool)
            raise MachineError("the peer's process crashed" if crashed else error) from None

    def close(self) -> None:
        if self.pool:
            self.pool.shutdown(cancel_futures=True)
        self.pool = self.last = None
