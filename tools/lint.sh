#!/usr/bin/env bash
# Runs every linter, even after one has failed, and names those that found something.
# Usage: lint.sh VENV [LINTER...]    from the project's root; VENV holds ruff and mypy.
# The machine must have shellcheck, and likwid's headers.
set -euo pipefail
venv=${1:?usage: lint.sh VENV [LINTER...]}
linters=("${@:2}")
[ ${#linters[@]} -gt 0 ] || linters=(clang-format clang-tidy ruff mypy shellcheck)
FOLDERS=(analysis docs host jobs offload src tests tools)

# files PATTERN... prints the source files with such names, each ending in a NUL.
files() {
    local pattern
    for pattern in "$@"; do
        find "${FOLDERS[@]}" -name build -prune -o -type f -name "$pattern" -print0
    done
}

# Other versions would format and judge the code otherwise.
pinned() { echo "$(tools/toolchains/get.sh llvm-19)/bin/$1"; }

# Each file is read as the build that it belongs to compiles it.
tidy_file() {
    local flags report
    case $1 in
        host/serial/*) flags=(-Ihost -Ihost/serial) ;;
        host/markers.c) flags=(-Ihost -fopenmp -DLIKWID_PERFMON -idirafter /usr/include) ;;
        offload/gpu.c | offload/*/* | tests/offbench/amd_card.c | tests/offbench/mock_wave.c) flags=(-Ioffload -fopenmp) ;;
        offload/*) flags=(-Ioffload -fopenmp -DOFFBENCH_EMULATED) ;;
        src/commands/classic.c) flags=(-Ihost -fopenmp '-DCLASSIC_VARIANT="tuned"') ;;
        src/mpi/*) flags=(-isystem "$(tools/toolchains/get.sh mpich)/include") ;;
        *) flags=(-Ihost -fopenmp) ;;
    esac
    # Printed in one piece, because several run side by side.
    report=$("$CLANG_TIDY" --quiet "$1" -- -std=gnu11 -D_GNU_SOURCE -Isrc/include -Isrc -Ioffload/primitives "${flags[@]}" 2>&1) && return
    grep -v 'warnings\? generated' <<<"$report"
    return 1
}
export -f tidy_file

lint_clang-format() {
    files '*.c' '*.h' '*.cpp' | xargs -0 "$(pinned clang-format)" --dry-run -Werror
}

lint_clang-tidy() {
    # shellcheck disable=SC2016 # $1 is the inner shell's
    files '*.c' | CLANG_TIDY=$(pinned clang-tidy) xargs -0 -n 1 -P "$(nproc)" bash -c 'tidy_file "$1"' tidy
}

lint_ruff() {
    local status=0
    "$venv/bin/ruff" check --quiet "${FOLDERS[@]}" || status=1
    files '*.py' | xargs -0 "$venv/bin/ruff" format --quiet --check || status=1
    return $status
}

lint_mypy() { "$venv/bin/mypy" --no-error-summary; }

lint_shellcheck() {
    files '*.sh' '*.sbatch' | xargs -0 shellcheck -x .ci/run
}

failed=()
for linter in "${linters[@]}"; do
    echo "== $linter"
    "lint_$linter" || failed+=("$linter")
done
if [ ${#failed[@]} -gt 0 ]; then
    echo "make lint: failed: ${failed[*]}" >&2
    exit 1
fi
