"""Which bank of shared memory each access of the tiles workload falls in."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.int64]

BANKS = WARP = WIDTH = 32
ORDERS, PADS = ("row", "col"), (0, 1, 2)


@dataclass(frozen=True)
class Tile:
    rows: int  # of threads
    write: str
    read: str
    pad: int

    @property
    def shape(self) -> tuple[int, int]:
        """Without the padding."""
        return (self.rows, WIDTH) if self.write == "row" else (WIDTH, self.rows)

    def cells(self, access: str) -> tuple[Array, Array]:
        """The row and column that each thread reaches in its `write` or its `read`."""
        thread = np.arange(WIDTH * self.rows)
        crossed = access == "read" and self.read != self.write
        slow, fast = np.divmod(thread, self.rows if crossed else WIDTH)
        return (slow, fast) if getattr(self, access) == "row" else (fast, slow)

    def banks(self) -> Array:
        """Of every cell, the padding too."""
        height, width = self.shape
        return np.arange(height * (width + self.pad)).reshape(height, -1) % BANKS

    def conflict_degree(self, access: str) -> int:
        """The most addresses that one warp wants from one bank."""
        warps = self.banks()[self.cells(access)].reshape(-1, WARP)
        return int(max(np.bincount(warp).max() for warp in warps))

    def prediction(self, access: str) -> str:
        degree = self.conflict_degree(access)
        conflict = f"{degree}-way conflict" if degree > 1 else "no conflict"
        return f"{access} by {getattr(self, access)}, pad {self.pad}: {conflict} predicted"

    def written(self) -> Array:
        """Each thread writes its own number."""
        tile = np.empty(self.shape, dtype=np.int64)
        tile[self.cells("write")] = np.arange(WIDTH * self.rows)
        return tile

    def result(self) -> Array:
        """What each thread reads back."""
        return self.written()[self.cells("read")]
