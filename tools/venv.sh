#!/usr/bin/env bash
# Makes the virtual environment and installs offlab into it, editable.
# Usage: venv.sh FOLDER [EXTRA]    where EXTRA is test or lint
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
venv=$1
python=${PYTHON:-python3}

if ! "$venv/bin/python" -m pip --version >/dev/null 2>&1; then
    if ! "$python" -c 'import ensurepip' 2>/dev/null; then
        "$root/tools/packages.sh" python3 python3-venv || true
    fi
    if ! "$python" -c 'import sys, ensurepip; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
        echo "missing: Python 3.11 or later with its venv module; load one, or set PYTHON" >&2
        exit 1
    fi
    "$python" -m venv --clear "$venv"
fi
echo "Installing Python packages into $venv"
"$venv/bin/python" -m pip install --quiet --editable "$root/analysis${2:+[$2]}"
