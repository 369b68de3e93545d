"""Gives a program's second run, for the counters, the input that its first run had."""

import os
import stat
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager

STDIN = 0


@contextmanager
def _recorded_pipe() -> Iterator[Callable[[], int]]:
    """tee stands in the pipe. It writes to the file first, so that has all that was read."""
    original, (reading, writing) = os.dup(STDIN), os.pipe()
    with tempfile.TemporaryFile() as copy:
        command = ["tee", f"/dev/fd/{writing}"]
        tee = subprocess.Popen(command, stdout=copy, stderr=subprocess.DEVNULL, pass_fds=[writing])
        os.dup2(reading, STDIN)
        os.close(reading)
        os.close(writing)

        def rewound() -> int:
            tee.kill()
            tee.wait()
            copy.seek(0)
            return copy.fileno()

        try:
            yield rewound
        finally:
            rewound()
            os.dup2(original, STDIN)
            os.close(original)


@contextmanager
def repeatable_input() -> Iterator[Callable[[], int]]:
    """Enter it before the first run. It gives a function that returns the second run's input."""
    try:
        mode = os.fstat(STDIN).st_mode
    except OSError:  # it is closed
        mode = 0
    if stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode):
        with _recorded_pipe() as recorded:
            yield recorded
        return
    position = os.lseek(STDIN, 0, os.SEEK_CUR) if stat.S_ISREG(mode) else None

    def rewound() -> int:
        if position is not None:
            os.lseek(STDIN, position, os.SEEK_SET)
        elif os.isatty(STDIN):
            print("If the program reads the terminal, type the same input again.", file=sys.stderr)
        return STDIN if mode else subprocess.DEVNULL

    yield rewound
