#!/bin/sh
# The installed offlab, with the programs that were installed beside it.
set -eu
self=$(readlink -f "$0")
prefix=${self%/*/*}
export OFFBENCH_BUILD="${OFFBENCH_BUILD:-$prefix/libexec/offbench}"
# -I keeps out the current folder, and the PYTHONPATH that a cluster's modules set.
exec "$prefix/lib/offbench/venv/bin/python" -I -m offlab "$@"
