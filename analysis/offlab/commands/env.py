"""Put offbench, offlab and a clang that can offload on PATH.

It prints a line for your shell to run. After it, clang and clang++ need no further path or
variable, to build a program or to run it:

  eval "$(offlab env)"
  clang -O3 -fopenmp -fopenmp-targets=nvptx64-nvidia-cuda --offload-arch=sm_90 app.c   # a GPU
  clang -O3 -fopenmp -fopenmp-targets=x86_64-pc-linux-gnu app.c          # the emulated device
"""

import argparse
import os
import shlex
import sys

from offlab import installation
from offlab.errors import warn
from offlab.files import replacing


def configure(parser: argparse.ArgumentParser) -> None:
    pass


def commands() -> dict[str, str]:
    """Each command's name, and the line of shell that runs it."""
    python = shlex.join([sys.executable, "-I" if sys.flags.isolated else "-P", "-m"])
    launcher = installation.require("bin/offbench", "host")
    if installation.builds_on_first_use():  # each kind of node finds its own build
        lines = {"offlab": f"exec {python} offlab", "offbench": f"exec {python} offlab.launcher"}
    else:
        folder = shlex.quote(str(launcher.parents[1]))
        lines = {
            "offlab": f"OFFBENCH_BUILD=${{OFFBENCH_BUILD:-{folder}}} exec {python} offlab",
            "offbench": f"exec {shlex.quote(str(launcher))}",
        }
    clang = installation.existing("bin/clang")
    if clang := clang or installation.provide("bin/clang", "offload", again=True):
        for name in ("clang", "clang++"):
            lines[name] = f"exec {shlex.quote(str(clang.with_name(name)))}"
    else:
        warn(
            "clang is left as it was, since this offbench has no clang that can offload. "
            "A bundle brings none; in a checkout, `make offload` gets one or says why it cannot"
        )
    return lines


def main(args: argparse.Namespace) -> int:
    scripts = {name: os.fsencode(f'#!/bin/sh\n{line} "$@"\n') for name, line in commands().items()}
    folder = installation.cache_folder() / "env" / installation.digest(scripts.values())
    folder.mkdir(parents=True, exist_ok=True)
    for name, script in scripts.items():
        with replacing(folder / name) as file:
            file.buffer.write(script)
            os.fchmod(file.fileno(), 0o755)
    print(f'export PATH={shlex.quote(str(folder))}:"$PATH"')
    return 0
