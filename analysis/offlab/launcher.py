"""The `offbench` command that pip installs: it compiles on first use, and hands over."""

import os
import signal
import sys

from offlab import installation
from offlab.errors import OfflabError


def main() -> int:
    chosen = os.environ.get("OFFBENCH_PROGRAM", "auto")
    try:
        installation.require("host/offbench", "host")
        if chosen == "auto":
            installation.provide("offload/offbench", "offload")
        elif chosen in installation.BUILDS:
            installation.require(f"{chosen}/offbench", chosen)
        if "--mpi" in sys.argv:
            installation.provide(installation.MPI_LIBRARY, "mpi", again=True)
        launcher = installation.require("bin/offbench", "host")
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        os.execv(launcher, [str(launcher), *sys.argv[1:]])
    except (OfflabError, OSError) as error:
        print(f"offbench: {error}", file=sys.stderr)
        return 3
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
