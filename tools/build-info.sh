#!/usr/bin/env bash
# Writes the definition of BUILD (src/base/build.h), touching the file only when it changes.
# Usage: build-info.sh FILE VERSION COMPILER FLAGS CUDA ARCHITECTURES USER_OBJECTS
set -euo pipefail
file=$1

# shellcheck disable=SC2001
quoted() { printf '"%s"' "$(sed 's/[\\"]/\\&/g' <<<"$1")"; }

read -ra compiler <<<"$3"
# Where the toolchain lies says nothing about the code, and records get shared.
flags=$(sed -E 's/ (--cuda-path=|--libomptarget-nvptx-bc-path=|-I|-idirafter)[^ ]*//g' <<<"$4")
text="// Generated. User workloads: $(cksum <<<"$7")
#include \"base/build.h\"
const Build BUILD = {$(quoted "$2"), $(quoted "$(tools/commit.sh)"),
    $(quoted "$("${compiler[@]}" --version | sed -n 1p)"), $(quoted "$flags"), $(quoted "$5"), $(quoted "$6")};"
[ "$(cat "$file" 2>/dev/null)" = "$text" ] || echo "$text" >"$file"
