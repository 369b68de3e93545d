"""Loading and releasing the Python peers."""

import gc
import importlib
import importlib.util
import sys
from collections.abc import Callable

from offlab.errors import OfflabError
from offlab.run.peers.problem import Forms, Problem
from offlab.run.peers.rows import Library


class MissingPeerError(Exception):
    """Peers are optional: a row without its peer is reported and passed over."""


def cause(error: Exception) -> str:
    if isinstance(error, OfflabError):
        return str(error)
    return f"{type(error).__name__}: {str(error).strip()[:1500]}"


def require(library: Library) -> None:
    for package in library.packages:
        if not importlib.util.find_spec(package):
            raise MissingPeerError(f"the Python package {package} is not installed")


def load(library: Library) -> Callable[[Problem], Forms]:
    module = importlib.import_module(f"{__package__}.{library.module}")
    forms: Callable[[Problem], Forms] = getattr(module, library.function)
    return forms


def release_memory() -> None:
    """The libraries keep freed device memory in pools, where offbench cannot use it."""
    gc.collect()
    gc.freeze()  # what is left is the libraries' own, and slow to search again
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        torch.cuda.empty_cache()
    if cupy := sys.modules.get("cupy"):
        cupy.get_default_memory_pool().free_all_blocks()
