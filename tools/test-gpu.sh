#!/bin/sh
# Runs the tests that need a GPU, and fails without one. It builds nothing, so with a bundle it
# needs only a Python with pytest, pytest-xdist, pytest-timeout, hypothesis, NumPy and SciPy.
# Usage: test-gpu.sh FOLDER [PYTEST_ARGUMENT...]    FOLDER is a bundle, or the Makefile's BUILD
set -eu
folder=$(cd "${1:?usage: test-gpu.sh FOLDER [PYTEST_ARGUMENT...]}" && pwd)
shift
cd "$(dirname "$0")/.."

# Says once why no GPU is usable.
"$folder/offload/offbench" hello --block 1 >/dev/null

OFFBENCH_BUILD=$folder OFFBENCH_NEEDS_GPU=1 exec "${PYTHON:-python3}" -m pytest tests/offbench \
    -m gpu -n auto --maxprocesses 16 --dist worksteal -p no:cacheprovider "$@"
