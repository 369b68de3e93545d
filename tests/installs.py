"""Calling commands as a user's shell would, for the tests of each way to install.

Compiling for the GPU is slow, so these tests do it only with FULL_RELEASE_TEST=1.
"""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
FULL = os.environ.get("FULL_RELEASE_TEST") == "1"
QUICK_CFLAGS = "-O1 -DOFFBENCH_ROLLED_LOOPS"
EMULATED = "-fopenmp -fopenmp-targets=x86_64-pc-linux-gnu"
INHERITED = ("OFFBENCH", "MAKE", "MFLAGS", "PYTHONPATH", "BUILD", "PREFIX", "DESTDIR", "WORKLOADS")

needs_git = pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git checkout")


def call(*command, cwd, status=0, **extra):
    """In the environment of a user's shell, not that of `make test`."""
    plain = {name: value for name, value in os.environ.items() if not name.startswith(INHERITED)}
    variables = plain | {name: str(value) for name, value in extra.items()}
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, env=variables, capture_output=True, text=True
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


def after_env(offlab, script, **options):
    return call("bash", "-ec", f'line=$("$0" env); eval "$line"\n{script}', offlab, **options)


def clone(folder):
    call("git", "clone", "--quiet", ROOT.as_uri(), folder, cwd=folder.parent)
    return folder


def head(checkout):
    return call("git", "rev-parse", "--short=10", "HEAD", cwd=checkout).stdout.strip()


def profile_own_program(offlab, folder, **variables):
    (folder / "relax.c").write_bytes((ROOT / "docs/example/relax.c").read_bytes())
    script = f"clang -g {EMULATED} relax.c -o relax; offlab profile -- ./relax 32 6"
    after_env(offlab, script, cwd=folder, **variables)
    regions = json.loads((folder / "profile/profile.json").read_text())["regions"]
    assert [region["launches"] for region in regions] == [6]
