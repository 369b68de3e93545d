"""Standard output and error, whatever the shell has made of them."""

import io
import os
import sys
from typing import Any, TextIO


class _Outlet(io.FileIO):
    """A reader that leaves, as `head` does, neither stops a study nor hides its exit status."""

    given_up = False

    def write(self, data: Any) -> int:
        if not self.given_up:
            try:
                return super().write(data)
            except OSError as error:
                self.given_up = True
                if self.fileno() == 1 and not isinstance(error, BrokenPipeError):
                    raise OSError(error.errno, error.strerror, "standard output") from None
        return len(data)


def _tolerant(stream: TextIO | None, *, by_line: bool) -> TextIO:
    outlet = _Outlet(stream.fileno(), "w", closefd=False) if stream else _Outlet(os.devnull, "w")
    return io.TextIOWrapper(
        io.BufferedWriter(outlet),
        stream.encoding if stream else "utf-8",
        errors="backslashreplace",
        line_buffering=by_line or outlet.isatty(),
    )


def prepare() -> None:
    """Streams that a calling program has put in their place are left alone."""
    if sys.stdout is sys.__stdout__:
        sys.stdout = _tolerant(sys.stdout, by_line=False)
    if sys.stderr is sys.__stderr__:
        sys.stderr = _tolerant(sys.stderr, by_line=True)
