#!/usr/bin/env bash
# Makes a virtual environment, and installs offlab into it with the versions in the lock file.
# Usage: venv.sh FOLDER [EXTRA]          editable, from this checkout; EXTRA is test or lint
#        venv.sh --copy FOLDER           a copy, for `make install`
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
get=$root/tools/toolchains/get.sh
python=${PYTHON:-python3}
if [ "$1" = --copy ]; then
    is_copy=yes venv=$2 offlab=("$root/analysis")
else
    is_copy='' venv=$1 offlab=(--editable "$root/analysis${2:+[$2]}")
fi

make_venv() {
    local pinned=
    if [ -n "$wheels" ] || ! "$python" -c 'import sys, ensurepip; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
        pinned=$("$get" python) ||
            { echo "missing: Python 3.11 or later with its venv module; load one, or set PYTHON" >&2 && exit 1; }
        python=$pinned/bin/python3
    fi
    "$root/tools/folder.sh" remove "$venv" # one whose Python is gone
    "$root/tools/folder.sh" make "$venv"
    # An installed offlab must not lean on the cache of whoever installed it.
    if [ -n "$is_copy" ] && [ -n "$pinned" ]; then cp -RT "$pinned" "$venv"; else "$python" -m venv "$venv"; fi
}

# On a machine that is offline, what `make toolchain` fetched elsewhere.
wheels=$([ "${INSTALL_PACKAGES:-}" != no ] || "$get" --present wheels || true)
[ -z "$wheels" ] || export PIP_NO_INDEX=1 PIP_FIND_LINKS=$wheels
"$venv/bin/python" -m pip --version >/dev/null 2>&1 || make_venv

# The build backend comes first, so that offlab itself is built with the locked one.
export PIP_CACHE_DIR=${PIP_CACHE_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/offbench/pip}
# shellcheck disable=SC2016 # the inner shell's
"$root/tools/step.sh" "$venv/pip.log" "Installing Python packages into $venv" bash -c '
    pip() { "$0" -m pip install --constraint "$lock" "$@"; }
    lock=$1 && pip setuptools && pip --no-build-isolation "${@:2}"' \
    "$venv/bin/python" "$root/analysis/requirements.lock" "${offlab[@]}"
