#!/usr/bin/env bash
# Chooses the compiler and flags of one build, and writes them to BUILD/NAME/config.mk.
# Usage: configure.sh NAME BUILD    reads CC, HOST_ARCH, EXTRA_CFLAGS, CUDA_HOME and GPU_ARCH
set -euo pipefail
name=$1
build=$2
mkdir -p "$build/$name"

# Builds that run side by side must not install side by side.
exec 9>"$build/configure.lock"
flock 9 2>/dev/null || true

refuse() {
    echo "make $name: $*" >&2
    exit 1
}

# shellcheck source=host/toolchain.sh
source host/toolchain.sh
# shellcheck source=offload/toolchain.sh
source offload/toolchain.sh

compiler=
machine=host
flags=
libraries=
cuda_version=
architectures=
"configure_$name"

warnings="-Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers"
if is_clang "$compiler"; then
    warnings+=" -Wno-pass-failed"
else
    warnings+=" -Wno-prio-ctor-dtor -Wno-format-truncation -Wno-psabi"
fi
[ "$name" != gprof ] || warnings+=" -Wno-unknown-pragmas -Wno-unused-variable"

config="COMPILER := $compiler
MACHINE := $machine
FLAGS := $flags -fno-math-errno${EXTRA_CFLAGS:+ $EXTRA_CFLAGS}
WARNINGS := $warnings
LIBRARIES := $libraries -lm -ldl -lpthread
CUDA_VERSION := $cuda_version
ARCHITECTURES := $architectures"
[ "$(cat "$build/$name/config.mk" 2>/dev/null)" = "$config" ] || echo "$config" >"$build/$name/config.mk"
