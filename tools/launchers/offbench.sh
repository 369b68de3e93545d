#!/bin/sh
# The offbench on PATH: the GPU build where a GPU is usable, and otherwise the CPU build.
# It lies in bin/ beside the builds' folders, and is reached through links.
# OFFBENCH_PROGRAM=host or offload makes the choice, and saves the test of the GPU.
set -eu
self=$(readlink -f "$0")
programs=${self%/*/*}

# Prints why the GPU build will not do, or nothing.
objection() {
    if [ ! -x "$programs/offload/offbench" ]; then
        echo "no GPU build is installed"
        return
    fi
    info=$("$programs/offload/offbench" info --json 2>&1) || true
    case $info in
        *'"usable":true'*) ;;
        *'"reason":"'*)
            reason=${info#*'"reason":"'}
            printf 'no GPU is usable: %s\n' "${reason%%'","'*}"
            ;;
        *) printf 'the GPU build does not start: %s\n' "$info" ;;
    esac
}

case ${OFFBENCH_PROGRAM:-auto}/${1:-help} in
    auto/help | auto/-h | auto/--help | auto/--version) build=host ;;
    auto/compile) # needs no GPU, and the remarks on GPU kernels are what it is for
        build=offload
        [ -x "$programs/offload/offbench" ] || build=host
        ;;
    auto/*)
        why=$(objection)
        if [ -z "$why" ]; then
            build=offload
        else
            build=host
            printf 'offbench: running on the CPU, as %s\n' "$why" >&2
        fi
        ;;
    *) build=$OFFBENCH_PROGRAM ;;
esac
if [ ! -x "$programs/$build/offbench" ]; then
    printf 'offbench: no %s build is installed in %s\n' "$build" "$programs" >&2
    exit 3
fi
exec "$programs/$build/offbench" "$@"
