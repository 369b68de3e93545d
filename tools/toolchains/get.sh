#!/usr/bin/env bash
# Prints the folder of a pinned tool, after fetching it into TOOLCHAINS if it is not there yet.
# It needs no root. A tool is made in a folder of drafts and moved into place when it is whole, so
# nothing else in TOOLCHAINS is touched. After an interruption it goes on from the last whole step.
# Usage: get.sh NAME              reads TOOLCHAINS and INSTALL_PACKAGES
#        get.sh --present NAME    never fetches
#        get.sh --step FUNCTION [ARGUMENT...] NAME    how it runs one of its own steps
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
tool=${*: -1}
store=$(realpath -m -- "${TOOLCHAINS:-${XDG_CACHE_HOME:-$HOME/.cache}/offbench/toolchains}")
prefix=$store/$tool
work=$store/offbench-drafts/$tool
draft=$work/$tool

give_up() {
    echo "cannot get $tool: $*" >&2
    exit 1
}

# shellcheck source=tools/toolchains/download.sh
source "$here/download.sh"

# step WHAT FUNCTION [ARGUMENT...]
step() {
    [ ! -e "$work/$2.done" ] || return 0
    "$here/../step.sh" "$work/$2.log" "$1" "$0" --step "${@:2}" "$tool"
    touch "$work/$2.done"
}

# get_llvm VERSION UPSTREAM_SHA256 DEBIAN_SHA256    conda-forge has clang, but no offload runtime.
get_llvm() {
    local packages=(clang clangxx clang-tools libclang13 compiler-rt lld llvmdev llvm-openmp)
    step "Fetching clang $1 (400 MB) into $store" conda_create "${packages[@]/%/=$1}" \
        sysroot_linux-64=2.28 libstdcxx-devel_linux-64=13 libgcc-devel_linux-64=13 zlib libffi cmake=4 ninja xz
    step "Fetching LLVM's source (170 MB)" download_llvm_source "$@"
    step "Building LLVM's offload runtime" build_runtime
}

build_runtime() { "$here/build_runtime.sh" "$draft" "$work"; }

get_cuda() {
    step "Fetching the assembler and linker of CUDA $1" conda_create --no-deps \
        "cuda-nvcc-tools=$1" "cuda-nvvm-tools=$1" "cuda-nvvm-impl=$1"
    mkdir -p "$draft/include" # clang knows a CUDA by this folder, but needs nothing from it
}

# offlab's packages, for that Python on any system from glibc 2.28 on. pip matches a platform exactly.
download_wheels() {
    local platforms=(manylinux2014 manylinux_2_{17..28})
    platforms=("${platforms[@]/%/_$(uname -m)}")
    "$store/python/bin/python3" -m pip download --no-cache-dir --dest "$draft" --only-binary=:all: \
        "${platforms[@]/#/--platform=}" --requirement "$here/../../analysis/requirements.lock"
}

# Its makers' own build, which needs nothing beside it.
download_mpich() {
    local python=${PYTHON:-python3}
    "$python" -m venv "$work/venv" || "$("$0" python)/bin/python3" -m venv --clear "$work/venv"
    "$work/venv/bin/python" -m pip install --no-cache-dir --prefix "$draft" --only-binary=:all: mpich==5.0.2
}

fetch() {
    [ "${INSTALL_PACKAGES:-}" != no ] || give_up "it is not in $store, and INSTALL_PACKAGES is no"
    [[ $store =~ ^[[:alnum:]_./+@-]+$ ]] || give_up "compilers cannot lie under '$store'; set TOOLCHAINS to a path without spaces or punctuation"
    { mkdir -p "${work%/*}" 2>/dev/null && [ -w "$store" ]; } ||
        give_up "cannot write to $store; set TOOLCHAINS to another folder"
    exec 8>"$work.lock"
    flock -n 8 || { echo "Waiting for another make, which is getting $tool" && flock 8; } || true
    [ ! -e "$prefix/complete" ] || return 0
    [ ! -e "$prefix" ] || give_up "$prefix is in the way, and is no finished tool of ours. Move it, or set TOOLCHAINS to another folder"
    [ -d "$draft" ] || rm -f "$work"/*.done
    mkdir -p "$work"
    case $tool/$(uname -m) in
        llvm-19/x86_64) get_llvm 19.1.7 \
            82401fea7b79d0078043f7598b835284d6650a75b93e64b6f761ea7b63097501 \
            ae498f3bc58ae2d9f64ef5f0c035c4240152bf015a5b7738b15c22e93bdc97ce ;;
        llvm-21/x86_64) get_llvm 21.1.8 \
            4633a23617fa31a3ea51242586ea7fb1da7140e426bd62fc164261fe036aa142 \
            d983d6b6ffce1d413a1910a9fd00f794bb99a5ae4c4e7d23d18a99254640f4eb ;;
        cuda-12/*) get_cuda 12.8.93 ;;
        cuda-13/*) get_cuda 13.0.88 ;;
        python/*) step "Fetching Python 3.12" conda_create python=3.12 pip ;;
        wheels/*) "$0" python >/dev/null || exit
            step "Fetching offlab's Python packages" download_wheels ;;
        mpich/*) step "Fetching MPICH 5.0.2 (15 MB)" download_mpich ;;
        *) give_up "the pinned tools are llvm-19 and llvm-21 (for x86_64 alone), cuda-12, cuda-13, python, wheels and mpich" ;;
    esac
    touch "$draft/complete"
    mv -T "$draft" "$prefix"
    rm -rf "$work"
}

if [ "$1" = --step ]; then
    "${@:2:$#-2}"
    exit
fi
if [ ! -e "$prefix/complete" ]; then
    [ "$1" != --present ] || exit 1
    fetch >&2
fi
echo "$prefix"
