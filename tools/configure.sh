#!/usr/bin/env bash
# Chooses the compiler and flags of one build, and writes them to BUILD/NAME/config.mk.
# Usage: configure.sh NAME BUILD    reads CC, HOST_ARCH, EXTRA_CFLAGS, CUDA_HOME, GPU_ARCH and BUNDLE
set -euo pipefail
name=$1
build=$2
out=$build/$name
choice=$build/compiler.txt # of the GPU build's search; empty if that found none
tools/folder.sh make "$out"

# The clang that we offer to users only calls an earlier choice. If it were chosen, it would call itself.
is_our_wrapper() { [[ $1 == */offbench/env/*/clang ]] || head -c 4096 -- "$1" 2>/dev/null | grep -aq '^libraries=('; }
PATH=$(tr : '\n' <<<"$PATH" | while read -r folder; do is_our_wrapper "$folder/clang" || echo "$folder"; done | paste -sd:)
if is_our_wrapper "${CC:-}"; then CC=$(cat "$choice" 2>/dev/null) || true; fi

refuse() {
    [ -n "${ONLY_CHOOSE:-}" ] || echo "make $name: $*" >&2
    forget_failures # the user may now mend them
    exit 1
}

# The candidate that is being tried. A setup function sets these from `compiler`.
compiler=
machine=host
flags=
libraries=
vendor=
device_link=
link_flags=
cuda_home=
cuda_version=
architectures=

config() {
    local warnings="-Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers"
    if is_clang; then
        warnings+=" -Wno-pass-failed"
    else
        warnings+=" -Wno-prio-ctor-dtor -Wno-format-truncation -Wno-psabi -Wno-enum-compare"
        # gcc overlooks a variable's use in an OpenMP clause, and what other threads have written.
        warnings+=" -Wno-unused-variable -Wno-maybe-uninitialized"
    fi
    [ "$name" != gprof ] || warnings+=" -Wno-unknown-pragmas -Wno-unused-variable"
    cat <<END
# $(call --version | sed -n 1p)
COMPILER := $compiler
MACHINE := $machine
FLAGS := $flags -fno-math-errno${EXTRA_CFLAGS:+ $EXTRA_CFLAGS}
WARNINGS := $warnings
LIBRARIES := $libraries -lm -ldl -lpthread
VENDOR := $vendor
DEVICE_LINK := $device_link
LINK_FLAGS := $link_flags
CUDA_VERSION := $cuda_version
ARCHITECTURES := $architectures
END
}

is_configured() { [ "$(cat "$out/config.mk" 2>/dev/null)" = "$(config)" ]; }

# shellcheck source=tools/toolchains/choose.sh
source tools/toolchains/choose.sh
# shellcheck source=host/toolchain.sh
source host/toolchain.sh
# shellcheck source=offload/toolchain.sh
source offload/toolchain.sh

"configure_$name"
[ -z "${ONLY_CHOOSE:-}" ] || [ ! -e "$out/config.mk" ] || exit 0
is_configured || config >"$out/config.mk"
