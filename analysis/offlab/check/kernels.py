"""A user's workload or variant has no main function, so the emulated offbench runs it."""

import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from offlab import program
from offlab.check import building
from offlab.errors import UsageError

REGISTRATION = re.compile(rb"^REGISTER_(WORKLOAD|VARIANT)\(\s*(\w+)", re.MULTILINE)


def registration(sources: Sequence[Path]) -> re.Match[bytes] | None:
    texts = (source.read_bytes() for source in sources if source.is_file())
    return next(filter(None, map(REGISTRATION.search, texts)), None)


def command(
    found: re.Match[bytes],
    sources: Sequence[Path],
    own_flags: Sequence[str],
    options: Sequence[str],
) -> list[str]:
    """`sources` may begin with the workload's name, as they do for `offbench run`."""
    is_variant, workload = found[1] == b"VARIANT", found[2].decode()
    files = sources[1:] if is_variant and str(sources[0]) == workload else sources
    if is_variant and len(files) > 1:
        raise UsageError(f"check one variant at a time, as in `offlab check {workload} mine.c`")
    building.require_files(files)
    named = list(map(building.as_file, files))
    what = [workload, f"mine={named[0]}"] if is_variant else named
    usual = {"--variant": "mine" if is_variant else "all", "--steps": "2"}
    given = {option.partition("=")[0] for option in options}
    rest = [f"{name}={value}" for name, value in usual.items() if name not in given]
    flags = f"--cflags={shlex.join([*building.instrumentation(), *own_flags])}"
    return [str(program.find("emulated").path), "run", *what, flags, *rest, *options, "--run-once"]


def variables() -> dict[str, str]:
    """ThreadSanitizer cannot be loaded later. LD_PRELOAD is split at spaces, so it gets names."""
    libraries = building.libraries()
    folders = [*(str(each.parent) for each in libraries), os.environ.get("LD_LIBRARY_PATH")]
    return {
        "LD_PRELOAD": ":".join(each.name for each in libraries),
        "LD_LIBRARY_PATH": ":".join(filter(None, folders)),
    }
