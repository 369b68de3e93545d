"""Reading the .npy files of `offbench run --save`, however large."""

import math
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from offlab.errors import UsageError

Array = NDArray[Any]


def open_matrix(path: Path) -> Array:
    """Maps the file, so that only the elements that are drawn are read."""
    try:
        array: Array = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, EOFError, SyntaxError, OverflowError, TokenError) as error:
        cause = "it is cut short" if "mmap length" in str(error) else error
        raise UsageError(f"{path}: not a readable .npy array: {cause}") from None
    if array.dtype.kind not in "iuf":
        raise UsageError(f"{path}: holds {array.dtype}, not real numbers")
    if array.ndim != 2 or not array.size:
        raise UsageError(f"{path}: its shape {array.shape} is not that of a matrix")
    return array


def finite(array: Array, path: Path) -> Array:
    values = np.array(array, dtype=np.float64)
    if not np.isfinite(values).all():
        raise UsageError(f"{path}: holds NaN or infinity")
    return values


def stride_for(length: int, most: int) -> int:
    return math.ceil(length / most)
