"""Gives each further run of a program the input that its first run had."""

import os
import stat
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager

STDIN = 0


@contextmanager
def _recorded_pipe() -> Iterator[Callable[[], None]]:
    """tee stands in the pipe. It writes to the file first, so that has all that was read."""
    original, (reading, writing) = os.dup(STDIN), os.pipe()
    with tempfile.TemporaryFile() as copy:
        command = ["tee", f"/dev/fd/{writing}"]
        tee = subprocess.Popen(command, stdout=copy, stderr=subprocess.DEVNULL, pass_fds=[writing])
        os.dup2(reading, STDIN)
        os.close(reading)
        os.close(writing)

        def rewind() -> None:
            tee.kill()
            tee.wait()
            os.dup2(copy.fileno(), STDIN)
            os.lseek(STDIN, 0, os.SEEK_SET)

        try:
            yield rewind
        finally:
            rewind()
            os.dup2(original, STDIN)
            os.close(original)


@contextmanager
def repeatable_input() -> Iterator[Callable[[], None]]:
    """Enter it before the first run, and call what it gives before each further one."""
    try:
        mode = os.fstat(STDIN).st_mode
    except OSError:  # it is closed
        mode = 0
    if stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode):
        with _recorded_pipe() as rewind_pipe:
            yield rewind_pipe
        return
    position = os.lseek(STDIN, 0, os.SEEK_CUR) if stat.S_ISREG(mode) else None

    def rewind() -> None:
        if position is not None:
            os.lseek(STDIN, position, os.SEEK_SET)
        elif os.isatty(STDIN):
            print("If the program reads the terminal, type the same input again.", file=sys.stderr)

    yield rewind
